"""Builds the students' handout from a list of what belongs in it, so nothing else can slip in."""

import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder import harness
from autograder.authoring.sync import generated
from autograder.course import Assignment
from autograder.data import manifest
from autograder.harness.spec import UsageError


def contents(assignment: Assignment) -> dict[str, bytes | Path]:
    kit = Path(harness.__file__).parent
    files: dict[str, bytes | Path] = {"autograder/__init__.py": b""}
    files |= {f"autograder/harness/{path.name}": path for path in kit.glob("*.py")}
    spec = assignment.spec
    for name in ("assignment.toml", "requirements.txt", "checks", *spec.given, *spec.data):
        files |= dict(_walk(name, assignment.path(name)))
    # The stubs are made afresh: someone may have worked in the ones in the course.
    files |= {name: text.encode() for name, text in generated(assignment).items()}
    del files[".gitignore"]
    return files | {"DATA.md": _data_notice(assignment).encode()}


def release(assignment: Assignment, out: Path, allow_samples: bool) -> Path:
    """Write `out/<id>` and the zip beside it, and return the zip."""
    samples = [name for name, real in assignment.datasets().items() if not real]
    if samples and not allow_samples:
        raise UsageError(
            f"Only synthetic samples are here. Run `autograder data {' '.join(samples)}` first, "
            "or pass --sample to hand out the samples."
        )
    files, folder = contents(assignment), out / assignment.id
    if folder.exists() and not (folder / "autograder" / "harness").is_dir():
        raise UsageError(f"{folder} exists and is not an earlier release. Choose another --out.")
    shutil.rmtree(folder, ignore_errors=True)
    for parent in sorted({parent for name in files for parent in (folder / name).parents}):
        parent.mkdir(0o755, exist_ok=True)
    archive = out / f"{assignment.id}.zip"
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in sorted(files.items()):
            data = content.read_bytes() if isinstance(content, Path) else content
            (folder / name).write_bytes(data)
            (folder / name).chmod(0o644)
            entry = zipfile.ZipInfo(f"{assignment.id}/{name}")
            entry.external_attr = 0o100644 << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive


def _walk(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    if not path.exists():
        raise UsageError(f"{path} belongs in the handout, but does not exist.")
    if path.is_file():
        yield name, path
    for inner in path.rglob("*"):
        if inner.is_file() and "__pycache__" not in inner.parts:
            yield f"{name}/{inner.relative_to(path).as_posix()}", inner


def _data_notice(assignment: Assignment) -> str:
    parts = ["# The data in this handout"]
    for name, real in assignment.datasets().items():
        about = manifest(assignment.course, name)
        if real:
            parts.append(f"## {about.title}\n\nReal data. {about.credit}\n\nTerms: {about.licence}")
        else:
            parts.append(
                f"## {name}: a synthetic sample\n\n{about.sample} "
                "Figures that the handout gives for the real data do not apply."
            )
    return "\n\n".join(parts) + "\n"
