"""Builds the students' handout. Only listed files go into it, so none is included by accident."""

import ast
import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder import harness
from autograder.authoring.assigned import assigned_reference
from autograder.authoring.dropped import read_dropped
from autograder.authoring.handout import for_students
from autograder.authoring.leaks import as_bytes, leaks
from autograder.authoring.markers import reference_line
from autograder.authoring.stubs import kept_after_end
from autograder.authoring.sync import generated, wrong_total
from autograder.course import Assignment, files_in
from autograder.course.data import OWN_MARK, is_own, manifest
from autograder.files import digest, write_atomically
from autograder.harness.checking.suite import Suite
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import UsageError
from autograder.judge.judge import Settings
from autograder.judge.pool import Pool
from autograder.sandbox import can_sandbox

OWN_DATA = "Your course's own data. Figures that the handout gives for other data do not apply."


def contents(assignment: Assignment) -> dict[str, bytes | Path]:
    """Return the files of the handout. Raises UsageError if they would give a solution away."""
    if fault := wrong_total(assignment.spec):
        raise UsageError(fault)
    files = _unchecked_contents(assignment)
    # No grade is given here, so the course's secret seed is not needed.
    settings = Settings(assignment.course.root, assignment.id, "release", can_sandbox())
    with Pool(1) as pool:
        faults = leaks(assignment, files, settings, pool)
    if faults:
        heading = f"Nothing was written, because {assignment.id} would give solutions away:"
        raise UsageError("\n    ".join([heading, *faults]))
    return files


def refusals(assignment: Assignment, settings: Settings, pool: Pool) -> list[str]:
    """Return the reasons why `release` would refuse this assignment, if there are any."""
    return leaks(assignment, _unchecked_contents(assignment), settings, pool)


def _unchecked_contents(assignment: Assignment) -> dict[str, bytes | Path]:
    harness_folder = Path(harness.__file__).parent
    files: dict[str, bytes | Path] = {"autograder/__init__.py": b""}
    for path in harness_folder.rglob("*.py"):
        files[f"autograder/harness/{path.relative_to(harness_folder).as_posix()}"] = path
    spec = assignment.spec
    for name in ("assignment.toml", "requirements.txt", "checks", *spec.given, *spec.data):
        files |= dict(_walk(name, assignment.path(name)))
    # The stubs are made again, because someone may have worked in the ones in the course.
    texts = generated(assignment)
    texts["README.md"] = for_students(texts["README.md"])
    del texts[".gitignore"]
    files |= {name: text.encode() for name, text in texts.items()}
    return files | {"DATA.md": _data_notice(assignment).encode()}


def release(assignment: Assignment, out: Path, allow_samples: bool) -> Iterator[str]:
    """Write `out/<id>` and its zip, and yield the messages for the teacher.

    From the second version on, also write an update for students who have an earlier one.
    """
    samples = assignment.samples()
    if samples and not allow_samples:
        raise UsageError(
            f"Only synthetic samples are here. Run `autograder data {' '.join(samples)}` first, "
            "or pass --sample to hand out the samples."
        )
    Suite(assignment.spec, assignment.folder / "checks")  # refuses checks that do not load
    _refuse_unusable_data(assignment)
    id, folder = assignment.id, out / assignment.id
    if folder.exists() and not (folder / "autograder" / "harness").is_dir():
        raise UsageError(f"{folder} exists and is not an earlier release. Choose another --out.")
    files = {name: as_bytes(content) for name, content in contents(assignment).items()}
    digests = {name: digest([data])[:12] for name, data in files.items()}
    log = out / f".{id}.versions.json"
    versions: list[dict[str, str]] = json.loads(log.read_bytes()) if log.exists() else []
    if not versions or versions[-1] != digests:
        versions.append(digests)
    files["VERSION"] = f"{len(versions)} ({digest(sorted(digests.values()))[:6]})\n".encode()
    _write_folder(folder, files)
    _zip(out / f"{id}.zip", {f"{id}/{name}": data for name, data in files.items()})
    write_atomically(log, json.dumps(versions).encode())
    yield from read_dropped(assignment).notes()
    yield from _notes_on_code_after_end(assignment)
    yield f"Hand out {out / id}.zip, version {len(versions)}."
    if len(versions) > 1:
        _zip(out / f"{id}-update.zip", _update_files(assignment, files, versions))
        yield (
            f"Give {id}-update.zip to students who have already begun. They unzip it inside "
            "their folder, and their own work is kept."
        )


def _write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Replace the folder by one that holds these files."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for parent in sorted({parent for name in files for parent in Path(name).parents}):
        (folder / parent).mkdir(0o755, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
        (folder / name).chmod(0o644)


def _update_files(
    assignment: Assignment, files: dict[str, bytes], versions: list[dict[str, str]]
) -> dict[str, bytes]:
    """Return the files in which the latest version differs from any earlier version."""
    latest = versions[-1]
    changed = {"VERSION"}
    for earlier in versions:
        changed |= {name for name in earlier | latest if earlier.get(name) != latest.get(name)}
    update = {}
    for name in changed:
        is_students_work = name in assignment.spec.files
        name_in_zip = f"{name}.new" if is_students_work else name
        update[name_in_zip] = files.get(name, b"")  # a zip cannot delete a file, only empty it
    return update


def _refuse_unusable_data(assignment: Assignment) -> None:
    """Refuse a teacher's own data if students would miss part of it, or be graded on other data."""
    own_data = assignment.own_data()
    if not own_data:
        return
    for folder in own_data.values():
        links = [path for path in folder.rglob("*") if path.is_symlink()]
        if links:
            raise UsageError(
                f"{links[0]} is a link, and would be left out. Put a copy in its place."
            )
    for path in files_in(assignment.solution / "checks"):
        for name in re.findall(r"""\bdataset\(["']([\w-]+)""", source_text(path.read_bytes())):
            if assignment.course.has_dataset(name) and name not in assignment.datasets():
                raise UsageError(
                    f"{path} grades on the data set {name}, which students would no longer get. "
                    f"Put [data] back as it was, and run `autograder data {name} --own DIR`."
                )


def _notes_on_code_after_end(assignment: Assignment) -> Iterator[str]:
    """Yield a note for code after END SOLUTION. It is no error: it may be meant for students."""
    for file, source in assigned_reference(assignment).items():
        for region, kept in kept_after_end(source, file, assignment.spec):
            if not all(_only_returns_a_name(statement) for statement in kept):
                yield (
                    f"{reference_line(file, region.end)}: students get the code "
                    "after END SOLUTION. If it is part of the solution, move that marker down."
                )


def _only_returns_a_name(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Return) and isinstance(statement.value, ast.Name)


def _zip(path: Path, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as zipped:
        folders = {parent.as_posix() for name in files for parent in Path(name).parents[:-1]}
        for folder in sorted(folders):
            zipped.mkdir(folder, 0o755)  # some libraries refuse a folder that others can write to
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # a regular file that everyone can read
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _walk(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    if not path.exists():
        raise UsageError(f"{path} belongs in the handout, but does not exist. Add it.")
    if path.is_file():
        yield name, path
    for inner in files_in(path):
        if inner.name != OWN_MARK:
            yield f"{name}/{inner.relative_to(path).as_posix()}", inner


def _data_notice(assignment: Assignment) -> str:
    """Return the text of DATA.md, which tells students where the data comes from."""
    parts = ["# The data in this handout"]
    for name, real in assignment.datasets().items():
        about = manifest(assignment.course, name)
        if is_own(assignment.course, name):
            parts.append(f"## {name}\n\n{OWN_DATA}")
        elif real:
            parts.append(f"## {about.title}\n\nReal data. {about.credit}\n\nTerms: {about.licence}")
        else:
            parts.append(
                f"## {name}: a synthetic sample\n\n{about.sample} "
                "Figures that the handout gives for the real data do not apply."
            )
    if own := assignment.own_data():
        names = ", ".join(f"`{name}`" for name in own)
        parts.append(f"## {names}\n\n{OWN_DATA}")
    return "\n\n".join(parts) + "\n"
