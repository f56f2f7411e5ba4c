"""Finds out whose each submission is, and adds a row to the gradebook for each person."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from autograder.course.names import id_key
from autograder.course.roster import Person, Roster
from autograder.policy.enrolment import doubt_about_roster, name_of_row, on_roster
from autograder.policy.grades import Grade, Topic, Work
from autograder.policy.participants import is_team
from autograder.policy.people import People, describe
from autograder.policy.shared_work import has_moodle_row
from autograder.policy.work import settle_command
from autograder.store.pulled import Enrolled
from autograder.store.records import Participant

MAX_GUESSES = 5


class Author(NamedTuple):
    """Someone who handed in work, as the LMS or staff name them."""

    name: str
    ids: tuple[str, ...]
    participants: list[Participant]  # their rows in Moodle's worksheet


class RowBuilder:
    """Collects the rows of the gradebook. One person may get several, which are merged later."""

    def __init__(self, assignment_id: str, roster: Roster | None) -> None:
        self.assignment_id = assignment_id
        self.has_roster = roster is not None
        self.people = People(roster.people if roster else [])
        self.on_roster = set(self.people.all)
        self.grades: list[Grade] = []
        self.rows_of: dict[Person, list[Grade]] = {}
        self.teams: list[list[Person]] = []  # as the LMS lists them
        self.enrolled: dict[Person, Enrolled] = {}

    def add_enrolled(
        self, students: list[Enrolled], works: dict[str, Work], linked: dict[str, list[Participant]]
    ) -> None:
        """Add a row for each student whom `pull` listed. That list then serves as a roster."""
        found = on_roster(students, works, self.people)
        matched = set(found.values())
        unmatched = People(person for person in self.people.all if person not in matched)
        teams: dict[str, list[Person]] = defaultdict(list)
        for student in students:
            work = works.get(student.work)
            person = found.get(student.user) or self.people.add(Person(student.name, student.ids))
            self.enrolled[person] = student
            participants = [] if student.team_id else linked.get(student.work, [])
            grade = self._add_row(name_of_row(student, work), person, work, participants)
            grade.team = student.team
            grade.is_anonymous = student.is_anonymous and not grade.is_on_roster
            if student.team_id:
                teams[student.team_id].append(person)
            is_unmatched = not grade.is_on_roster and not grade.is_anonymous
            if work and is_unmatched and (doubt := doubt_about_roster(student, unmatched)):
                grade.doubts[Topic.PERSON] = doubt
        self.teams += teams.values()
        self.has_roster = True

    def add_works(self, works: list[Work], linked: dict[str, list[Participant]]) -> None:
        """Add rows for submissions. `linked` has the worksheet's rows by the name of the work."""
        unlinked = [work for work in works if work.student not in linked]
        moodle_hides_names = self._moodle_hides_names(unlinked)
        for work in works:
            if not work.decisions.person:
                self._add_work(work, linked.get(work.student, []), moodle_hides_names)
        # These come last, since `settle --is` may name one of the other rows.
        for work in works:
            if work.decisions.person:
                self._add_settled(work, linked.get(work.student, []))

    def add_missing_participants(
        self, participants: list[Participant], left_out: Collection[str]
    ) -> None:
        """Add those in Moodle's worksheet to whom no submission is linked.

        `left_out` are the numbers of participants whose submissions staff said to ignore.
        """
        found = [self._people_for(participant) for participant in participants]
        times_found = Counter(person for people in found for person in people)
        for participant, people in zip(participants, found, strict=True):
            is_certain = len(people) == 1 and times_found[people[0]] == 1
            person = people[0] if is_certain else None
            own_rows = self.rows_of.get(person, []) if person else []
            if own_rows and not any(has_moodle_row(row) for row in own_rows):
                own_rows[0].participants.append(participant)
            elif participant.number in left_out:
                continue
            elif participant.name:
                if person is None or own_rows:
                    person = Person(participant.name, participant.ids)
                self._add_row(person.name, person, None, [participant])
            else:
                name = f"{participant.word} ({participant.number})"
                grade = self._add_row(name, None, None, [participant])
                grade.is_anonymous = True

    def add_missing_people(self) -> None:
        """Add those on the roster who have no row yet."""
        # An anonymous submission may be anyone's, so then nobody can be called missing.
        has_anonymous = any(grade.is_anonymous for grade in self.grades)
        for person in self.people.all:
            if person in self.rows_of:
                continue
            partners = self.people.group(person.group)
            partner_has_row = any(partner in self.rows_of for partner in partners)
            if partner_has_row or person.excused or not has_anonymous:
                self._add_row(person.name, person, None, [])

    def _moodle_hides_names(self, works: list[Work]) -> bool:
        """Return whether Moodle's zip has the names of teams, or "Participant" in some language.

        Its numbers take the grades back to the right people, so nobody has to be identified.
        """
        if not self.has_roster:
            return False
        senders = [work.sender for work in works if work.sender.system == "moodle"]
        if any(sender.name == "Participant" or not sender.number for sender in senders):
            return True  # only the default group has no number
        if len(senders) < 2:
            return False
        for sender in senders:
            if self.people.find_sender(sender) or self.people.group(sender.name):
                return False
            # The `A` and `4` of `Team A` and `Group 4` say nothing about a person.
            words = [word for word in sender.name.split() if len(word) > 1 and not word.isdigit()]
            if any(self.people.suggestions(word) for word in words):
                return False
        return True

    def _people_for(self, participant: Participant) -> list[Person]:
        if not participant.name:
            return []
        found = self.people.find(participant.name, participant.ids)
        # Without a roster, `settle --is` may have given an address in place of a name.
        return found or [person for id in participant.ids for person in self.people.find(id)]

    def _add_work(
        self, work: Work, participants: list[Participant], moodle_hides_names: bool
    ) -> None:
        """Add the rows for one submission, by the best evidence of whose it is."""
        sender = work.sender
        team = sender.name if is_team(sender, participants) else ""
        group = self.people.group(sender.name)
        if sender.members:
            authors = [Author(name, tuple(ids), []) for name, *ids in sender.members]
            self._add_authors(work, authors)
        elif participants and all(each.name for each in participants):
            authors = [Author(each.name, each.ids, [each]) for each in participants]
            self._add_authors(work, authors, team)
        elif group and not self.people.find_sender(sender):
            self._add_group(work, group, participants, sender.name)
        elif team or _is_anonymous(work, participants, moodle_hides_names):
            grade = self._add_row(work.student, None, work, participants)
            grade.is_anonymous, grade.team = True, team
        else:
            ids = (work.decisions.email,) if work.decisions.email else ()
            found = self.people.find_sender(sender, ids) if self.has_roster else []
            self._add_author(work.student, Author(sender.name, ids, participants), found, work)

    def _add_settled(self, work: Work, participants: list[Participant]) -> None:
        """Add work whose owner staff have named with `settle --is`."""
        name = work.decisions.person
        found = self.people.find(name)
        if len(found) != 1:  # it may be the name of a row in grades.csv
            rows = [grade for grade in self.grades if id_key(grade.student) == id_key(name)]
            if rows and rows[0].person:
                found = [rows[0].person]
        group = self.people.group(name)
        if group and not found:
            self._add_group(work, group, participants, name)
        else:
            self._add_author(work.student, Author(name, (), participants), found, work)

    def _add_authors(self, work: Work, authors: list[Author], team: str = "") -> None:
        """Add a row for each of the authors whom the LMS lists for this work."""
        people = []
        for author in authors:
            found = self.people.find(author.name, author.ids)
            if not self.has_roster:  # a shared name is then no evidence, but a shared id is
                found = [person for person in found if set(person.ids) & set(author.ids)]
            row_name = author.name if len(authors) > 1 or team else work.student
            grade = self._add_author(row_name, author, found, work)
            grade.team = team
            if grade.person:
                people.append(grade.person)
        if len(people) > 1 or team:
            self.teams.append(people)

    def _add_group(
        self, work: Work, members: list[Person], participants: list[Participant], team: str
    ) -> None:
        """Add a row for each member of the roster's group whose name this work has."""
        for person in members:
            name = person.name if len(members) > 1 else work.student
            grade = self._add_row(name, person, work, participants)
            grade.team = team

    def _add_author(self, row_name: str, author: Author, found: list[Person], work: Work) -> Grade:
        """Add one author's row. `found` are the known people who fit their name or ids."""
        if len(found) == 1:
            return self._add_row(row_name, found[0], work, author.participants)
        if not self.has_roster:
            person = self.people.add(Person(author.name, author.ids))
            return self._add_row(row_name, person, work, author.participants)
        if found:
            doubt = f"{author.name} fits several people on the roster."
        else:
            doubt = f"{author.name} is not on the roster."
        if guesses := found or self.people.suggestions(author.name):
            doubt += f" Is it {' or '.join(map(describe, guesses[:MAX_GUESSES]))}?"
        settle = settle_command(self.assignment_id, work.student)
        grade = self._add_row(row_name, None, work, author.participants)
        grade.doubts[Topic.PERSON] = f"{doubt} Correct the roster, or run: {settle} --is NAME"
        return grade

    def _add_row(
        self, name: str, person: Person | None, own: Work | None, participants: list[Participant]
    ) -> Grade:
        work = own if own and not own.is_empty else None
        grade = Grade(name, person, own, work, participants=list(participants))
        grade.is_on_roster = person in self.on_roster
        self.grades.append(grade)
        if person:
            self.rows_of.setdefault(person, []).append(grade)
        return grade


def _is_anonymous(work: Work, participants: list[Participant], moodle_hides_names: bool) -> bool:
    """Return whether the LMS hides whose work this is. Not all its `participants` have names."""
    sender = work.sender
    if sender.system == "canvas":
        return sender.name == f"anon_{sender.number}"
    return bool(participants) or (sender.system == "moodle" and moodle_hides_names)
