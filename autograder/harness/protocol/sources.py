"""How both sides read a student's files, so that they agree on kinds and on line numbers."""


def is_notebook(name: str) -> bool:
    return name.endswith(".ipynb")


def notebook_of(module: str) -> str:
    """The notebook that a module's name stands for. It may also be given by its file's name."""
    return module if is_notebook(module) else module.replace(".", "/") + ".ipynb"


def is_code(name: str) -> bool:
    return name.endswith((".py", ".ipynb"))


def is_within(path: str, library: str) -> bool:
    """Whether a dotted name is a library's own, or that of a part of it."""
    return path == library or path.startswith(f"{library}.")


def source_text(data: bytes) -> str:
    text = data.decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def safe_text(value: str) -> str:
    """A plain str that UTF-8 can hold, for use in messages."""
    return str.encode(value, "utf-8", "replace").decode()
