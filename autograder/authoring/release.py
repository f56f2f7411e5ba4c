"""Builds the students' handout from a list of what belongs in it, so nothing else can slip in."""

import ast
import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder import harness
from autograder.authoring.as_set import as_set
from autograder.authoring.dropped import read_dropped
from autograder.authoring.handout import for_students
from autograder.authoring.leaks import as_bytes, leaks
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
    """The files of the handout. Raises UsageError if they would give a solution away."""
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
    """Why `release` would refuse this assignment; nothing if it would not."""
    return leaks(assignment, _unchecked_contents(assignment), settings, pool)


def _unchecked_contents(assignment: Assignment) -> dict[str, bytes | Path]:
    kit = Path(harness.__file__).parent
    files: dict[str, bytes | Path] = {"autograder/__init__.py": b""}
    files |= {f"autograder/harness/{p.relative_to(kit).as_posix()}": p for p in kit.rglob("*.py")}
    spec = assignment.spec
    for name in ("assignment.toml", "requirements.txt", "checks", *spec.given, *spec.data):
        files |= dict(_walk(name, assignment.path(name)))
    # The stubs are made afresh: someone may have worked in the ones in the course.
    texts = generated(assignment)
    texts["README.md"] = for_students(texts["README.md"])
    del texts[".gitignore"]
    files |= {name: text.encode() for name, text in texts.items()}
    return files | {"DATA.md": _data_notice(assignment).encode()}


def release(assignment: Assignment, out: Path, allow_samples: bool) -> Iterator[str]:
    """Write `out/<id>`, its zip and, from the second version on, an update for earlier ones."""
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
    shutil.rmtree(folder, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    for parent in sorted({parent for name in files for parent in Path(id, name).parents}):
        (out / parent).mkdir(0o755, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
        (folder / name).chmod(0o644)
    _zip(out / f"{id}.zip", {f"{id}/{name}": data for name, data in files.items()})
    write_atomically(log, json.dumps(versions).encode())
    yield from read_dropped(assignment).notes()
    yield from _kept_endings(assignment)
    yield f"Hand out {out / id}.zip, version {len(versions)}."
    if len(versions) > 1:
        changed = {n for old in versions for n in old | digests if old.get(n) != digests.get(n)}
        # A zip cannot delete, so a file that is gone is emptied. Students' own files are renamed.
        update = {
            f"{name}.new" if name in assignment.spec.files else name: files.get(name, b"")
            for name in changed | {"VERSION"}
        }
        _zip(out / f"{id}-update.zip", update)
        yield f"Those who have begun unzip {id}-update.zip inside their folder. Their work stays."


def _refuse_unusable_data(assignment: Assignment) -> None:
    """Refuse a teacher's own data if students would miss part of it, or be graded on other data."""
    for folder in assignment.own_data().values():
        if link := next((path for path in folder.rglob("*") if path.is_symlink()), None):
            raise UsageError(f"{link} is a link, and would be left out. Put a copy in its place.")
    for path in files_in(assignment.solution / "checks") if assignment.own_data() else []:
        for name in re.findall(r"""\bdataset\(["']([\w-]+)""", source_text(path.read_bytes())):
            if assignment.course.has_dataset(name) and name not in assignment.datasets():
                raise UsageError(
                    f"{path} grades on the data set {name}, which students would no longer get. "
                    f"Put [data] back as it was, and run `autograder data {name} --own DIR`."
                )


def _kept_endings(assignment: Assignment) -> Iterator[str]:
    """Code after END SOLUTION may be meant for students, so the author is only told of it."""
    for file, source in as_set(assignment).items():
        for region, kept in kept_after_end(source, file, assignment.spec):
            if not all(isinstance(s, ast.Return) and isinstance(s.value, ast.Name) for s in kept):
                yield (
                    f"{file.replace('.ipynb', '.py')}, line {region.end}: students get the code "
                    "after END SOLUTION. If it is part of the solution, move that marker down."
                )


def _zip(path: Path, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as zipped:
        folders = {parent.as_posix() for name in files for parent in Path(name).parents[:-1]}
        for folder in sorted(folders):
            zipped.mkdir(folder, 0o755)  # whatever the student's umask: libraries may insist
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _walk(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    if not path.exists():
        raise UsageError(f"{path} belongs in the handout, but does not exist.")
    if path.is_file():
        yield name, path
    for inner in files_in(path):
        if inner.name != OWN_MARK:
            yield f"{name}/{inner.relative_to(path).as_posix()}", inner


def _data_notice(assignment: Assignment) -> str:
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
