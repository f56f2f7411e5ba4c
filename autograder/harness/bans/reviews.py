"""Decides which items use a library that they ban, and says where.

There are two kinds of evidence. The student's process reports what was really called, under
whatever name. Student code could change that report, so the code is read here as well.
"""

import re
from collections.abc import Iterator
from functools import cache
from math import inf

from autograder.harness import notebook
from autograder.harness.bans.files import File, lines_of
from autograder.harness.bans.reach import Place, Reach
from autograder.harness.bans.reexports import other_names
from autograder.harness.checking.stops import stops_of
from autograder.harness.checking.workspace import SeenUse
from autograder.harness.protocol.messages import Frame, Use
from autograder.harness.protocol.sources import is_code, is_notebook, is_within, source_text
from autograder.harness.spec import Item, Spec

UNREADABLE = (
    "The code could not be searched for banned libraries. "
    "It needs simpler statements, with less nesting and no syntax errors."
)
WRITE_WITHOUT_IT = "The item must be written without that library."
IN_RETRY = (
    "This item uses a banned library. That showed when it was run with a correct version of the "
    f"other code that it needs. {WRITE_WITHOUT_IT}"
)


def ban_reviews(
    spec: Spec, items: list[Item], files: dict[str, bytes], seen: list[SeenUse]
) -> dict[str, str]:
    """Return the reason for review of each item that uses a library which it bans."""
    if not spec.all_banned:
        return {}
    evidence = _Evidence(spec, files)
    own = [source for name, source in evidence.sources.items() if name not in spec.given]
    mentioned = {name for name in spec.all_banned if any(_mentions(text, name) for text in own)}
    reviews = {}
    for item in items:
        # What was seen in a retry counts only for the item that was retried.
        own_uses = [each for each in seen if not each.is_retry or each.item == item.id]
        is_seen = any(evidence.library_of(each.use.path, item) for each in own_uses)
        if is_seen or mentioned.intersection(spec.banned_in(item)):
            try:
                reviews[item.id] = next(evidence.against(item, own_uses), "")
            except RecursionError:
                reviews[item.id] = UNREADABLE
    return {id: reason for id, reason in reviews.items() if reason}


def _mentions(source: str, library: str) -> bool:
    """Whether the source may name a library.

    This is a quick test: most submissions never name it, and need not be parsed.
    """
    package, _, member = library.rpartition(".")
    if library.partition(".")[0] not in source:
        return False
    if not package:
        return True
    members = "|".join([member, *(name.rpartition(".")[2] for name in other_names(library))])
    after_import = r"import(?:[^\n(]{0,200}|\s*\([^)]{0,999})"
    return bool(re.search(rf"\.(?:{members})\b|{after_import}(?:\b(?:{members})\b|\*)", source))


class _Evidence:
    """Finds the uses of banned libraries in one submission, and the items that they belong to."""

    def __init__(self, spec: Spec, files: dict[str, bytes]) -> None:
        self.spec = spec
        self.files = files
        self.sources = {name: source_text(data) for name, data in files.items() if is_code(name)}
        self.items = {item.id: item for item in spec.automatic}
        self.file = cache(self._file)
        self.reach = cache(self._reach)
        self.checked_at = cache(self._checked_at)
        self.blamed = cache(self._blamed)

    def against(self, item: Item, seen: list[SeenUse]) -> Iterator[str]:
        """The reasons for a review of one item, the clearest first."""
        uses = self.reach(item.id, self.checked_at(item.id)).library_uses
        # Uses in the item's own file come first.
        for path, place in sorted(uses, key=lambda use: (use[1].file != item.file, use[1])):
            if library := self.library_of(path, item):
                yield self._reason(library, place)
        for use, checked, is_retry in sorted(seen, key=lambda each: each.is_retry):
            library = self.library_of(use.path, item)
            if not library or item.id not in self.blamed(use, checked):
                continue
            if not is_retry:
                first = use.frames[0] if use.frames else use.origin
                yield self._reason(library, Place(first.file, first.line))
            else:
                # That process could read reference code, so nothing that it reported is shown.
                yield IN_RETRY

    def library_of(self, path: str, item: Item) -> str:
        """Which of an item's bans covers a dotted path, if one does."""
        for library in self.spec.banned_in(item):
            if not is_within(path, library.partition(".")[0]):
                continue
            if any(is_within(path, name) for name in (library, *other_names(library))):
                return library
        return ""

    def _reason(self, library: str, place: Place) -> str:
        where = notebook.place(place.file, place.line, self.sources.get(place.file, ""))
        if not place.line:
            where = place.file
        return f"It uses {library} ({where}), which this item bans. {WRITE_WITHOUT_IT}"

    def _blamed(self, use: Use, checked: str) -> set[str]:
        """The ids of the items responsible for a use that was seen while `checked` was checked."""
        frames = list(use.frames)
        top = next((frame for frame in frames if frame.is_top_level), None)
        if top:
            # A top-level statement counts only for the items that need its result.
            blamed = {id for id in self.items if self._needs(id, top, checked)}
            frames = frames[: frames.index(top) + 1]
        elif frames or self._needs(checked, use.origin, checked):
            blamed = {checked}
        else:
            blamed = set()
        # A use inside an item's definition belongs to that item, whoever has called it.
        if blamed:
            for index, frame in enumerate(frames):
                if owners := {id for id, item in self.items.items() if self._defines(item, frame)}:
                    # Further down in a notebook, the same function may use another model.
                    blamed = owners & blamed if is_notebook(frame.file) else owners
                    frames = frames[: index + 1]
                    break
        # An item's name may also be a second name for a helper, or for the library's function.
        inner = [frame for frame in (use.origin, *frames[:-1]) if frame not in frames[-1:]]
        users = {id for id in self.items if any(self._needs(id, f, checked) for f in inner)}
        is_aliased = any(self._is_alias(self.items[id]) for id in users - blamed)
        return blamed & users if is_aliased else blamed

    def _needs(self, id: str, frame: Frame, checked: str) -> bool:
        """Whether the item `id` needs the line that a frame is running."""
        if self.reach(id, self.checked_at(id)).holds(frame):
            return True
        # A notebook runs on below an item's check cell only if the work may be down there.
        return id == checked and self.reach(id, inf).holds(frame)

    def _defines(self, item: Item, frame: Frame) -> bool:
        """Whether a frame runs inside one of an item's definitions."""
        file = self.file(frame.file) if frame.file == item.file else None
        about = file.about if file else {}
        definitions = (node for name in item.defines for node in about.get(name, []))
        return any(frame.line in lines_of(node) for node in definitions)

    def _is_alias(self, item: Item) -> bool:
        """Whether an item's work can run without a frame of its own."""
        file = self.file(item.file)
        return bool(file and not all(file.is_function(name) for name in item.defines))

    def _file(self, name: str) -> File | None:
        return File(name, self.sources[name]) if name in self.sources else None

    def _reach(self, id: str, before: float) -> Reach:
        return Reach(self.items[id], self.spec, self.file, before)

    def _checked_at(self, id: str) -> float:
        """Return the line of an item's check cell if its work is above it, or else infinity.

        Code below that line does not count for the item.
        """
        item = self.items[id]
        stops = stops_of(item, self.spec, self.files)[:-1]  # without the end of the file
        if not stops:
            return inf
        file = self.file(item.file)
        if not file:
            return inf
        line, lines = stops[-1], self.sources[item.file].split("\n")
        for name in item.defines:
            definitions = [node for node in file.definitions(name, line) if node.lineno < line]
            written = (lines[number - 1] for node in definitions for number in lines_of(node))
            if not definitions or any("raise NotImplementedError" in text for text in written):
                return inf
        return line
