"""Finds people by an id, an email address or their exact name, and suggests similar names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from autograder.course.names import id_key, joined, loose_words, name_key
from autograder.course.roster import Person
from autograder.intake.layouts import Sender

MAX_SUGGESTIONS = 3


class People:
    """A list of people that can be searched."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        self.all: list[Person] = []
        self.by_id: dict[str, list[Person]] = defaultdict(list)
        self.by_name: dict[str, list[Person]] = defaultdict(list)
        self.groups: dict[str, list[Person]] = defaultdict(list)
        for person in people:
            self.add(person)

    def add(self, person: Person) -> Person:
        self.all.append(person)
        self.by_name[name_key(person.name)].append(person)
        for key in set(map(id_key, person.ids)):
            self.by_id[key].append(person)
        if person.group:
            self.groups[joined(person.group)].append(person)
        return person

    def group(self, name: str) -> list[Person]:
        """Return the members of a group. Spaces are ignored: Canvas writes `Team A` as `teama`."""
        return self.groups.get(joined(name), [])

    def find(self, name: str, ids: Iterable[str] = ()) -> list[Person]:
        """Return those who have one of these ids, or else this name. `name` may be an id too.

        More than one person means that it is ambiguous.
        """
        ids = [id for id in ids if id]
        with_id = _unique(person for id in ids for person in self.by_id.get(id_key(id), []))
        named = self.by_name.get(name_key(name), [])
        if with_id:
            with_both = [person for person in with_id if person in named]
            return with_both or with_id
        found = _unique(named + self.by_id.get(id_key(name), []))
        return [person for person in found if not _has_other_address(person, ids)]

    def find_sender(self, sender: Sender, ids: Iterable[str] = ()) -> list[Person]:
        """Like `find`, but for a name as an LMS writes it in a download."""
        if sender.system == "canvas":
            return self._find_in_canvas(sender)
        found = self.find(sender.name, ids)
        if not found and sender.system == "moodle":
            return self._by_moodle_name.get(name_key(sender.name), [])
        return found

    def suggestions(self, name: str) -> list[Person]:
        """Return the people whose names or ids share the most words with this name."""
        shared: dict[Person, int] = defaultdict(int)
        for word in sorted(loose_words(name)):
            for person in self._by_loose_word.get(word, []):
                shared[person] += 1
        best = max(shared.values(), default=0)
        return [person for person, count in shared.items() if count == best][:MAX_SUGGESTIONS]

    def _find_in_canvas(self, sender: Sender) -> list[Person]:
        name = joined(sender.name)
        named = self._by_canvas_name.get(name) or self.by_id.get(id_key(sender.name), [])
        numbered = self.by_id.get(sender.number, [])
        if named:
            return [person for person in named if person in numbered] or named
        # The roster's ids need not be Canvas's, so an equal number may be chance.
        letters = "".join(loose_words(name))
        return [
            person
            for person in numbered
            if any(len(word) > 1 and word in letters for word in loose_words(person.name))
        ]

    @cached_property
    def _by_canvas_name(self) -> dict[str, list[Person]]:
        return self._index(_canvas_names)

    @cached_property
    def _by_moodle_name(self) -> dict[str, list[Person]]:
        return self._index(_moodle_names)

    @cached_property
    def _by_loose_word(self) -> dict[str, list[Person]]:
        return self._index(_loose_keys)

    def _index(self, keys_of: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index: dict[str, list[Person]] = defaultdict(list)
        for person in self.all:
            for key in set(keys_of(person)):
                index[key].append(person)
        return index


def describe(person: Person) -> str:
    """Return a person's name and first id, for a message."""
    return f"{person.name} ({person.ids[0]})" if person.ids else person.name


def _unique(people: Iterable[Person]) -> list[Person]:
    return list(dict.fromkeys(people))


def _has_other_address(person: Person, ids: list[str]) -> bool:
    """Return whether the person has an email address in the same domain as one of `ids`.

    Two different addresses at one institution belong to two people, whatever their names.
    """

    def domains(values: Iterable[str]) -> set[str]:
        return {id_key(value).partition("@")[2] for value in values if "@" in value}

    return bool(ids) and bool(domains(person.ids) & domains(ids))


def _canvas_names(person: Person) -> Iterator[str]:
    """Yield the names that Canvas may give a person. It writes `One, Student` as `onestudent`."""
    if person.last_name:
        yield joined(person.last_name) + joined(person.name.removesuffix(person.last_name))
        return
    words = name_key(person.name).split()
    for start in range(len(words)):  # the roster does not say where the last name starts
        yield joined(" ".join(words[start:] + words[:start]))


def _moodle_names(person: Person) -> Iterator[str]:
    """Yield the person's name after their team, as in Moodle 3, and after each of their ids."""
    for prefix in (person.group, *person.ids):
        if prefix:
            yield name_key(f"{prefix} {name_key(person.name)}")


def _loose_keys(person: Person) -> Iterator[str]:
    for text in (person.name, *person.ids, *_canvas_names(person)):
        yield from loose_words(text)
