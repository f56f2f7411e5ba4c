"""Converts between the names of modules and the paths of their files."""


def module_of(file: str) -> str:
    """The module in a file: `pkg.words` for `pkg/words.py`, and `pkg` for `pkg/__init__.py`."""
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def file_of(module: str) -> str:
    """The file of a module that is not a package: `pkg/words.py` for `pkg.words`."""
    return module.replace(".", "/") + ".py"


def possible_files_of(module: str) -> list[str]:
    """The two files that an import may load: a plain module, or a package's `__init__.py`."""
    return [file_of(module), file_of(f"{module}.__init__")]


def absolute_name(module: str, importer: str) -> str:
    """The full name of an imported module: `.common` in `tests/test_a.py` is `tests.common`."""
    name = module.lstrip(".")
    dots = len(module) - len(name)
    if dots == 0:
        return module
    package = importer.split("/")[:-dots]
    return ".".join(part for part in [*package, name] if part)
