"""The rows of the gradebook: who handed in what, who shares a grade, and who is missing."""

from collections import Counter, defaultdict
from collections.abc import Collection

from autograder.course.names import id_key
from autograder.course.roster import Person, Roster
from autograder.intake.layouts import Sender
from autograder.policy.enrolment import name_of_row, on_roster, report_state
from autograder.policy.grades import Grade, Topic, Work
from autograder.policy.participants import is_team, link_participants
from autograder.policy.people import People, describe
from autograder.policy.row_names import make_names_unique
from autograder.policy.work import settle_command
from autograder.store.pulled import Enrolled, Pulled
from autograder.store.records import Participant

Identity = tuple[str, tuple[str, ...]]  # a name, and any ids


def class_list(
    assignment_id: str,
    works: list[Work],
    roster: Roster | None,
    participants: list[Participant],
    left_out: dict[str, Sender],
    pulled: Pulled | None = None,
) -> list[Grade]:
    """A row for each student, sorted by name and not yet scored.

    `left_out` are the submissions that staff said to ignore.
    """
    rows = _Rows(assignment_id, roster)
    links = link_participants(participants, {work.student: work.sender for work in works})
    linked: dict[str, list[Participant]] = defaultdict(list)
    for participant in participants:
        if participant.number in links:
            linked[links[participant.number]].append(participant)
    if pulled:
        rows.add_enrolled(pulled.students, {work.student: work for work in works}, linked)
        placed = {student.work for student in pulled.students}
        works = [work for work in works if work.student not in placed]
    rows.names_are_labels = _names_are_labels([w for w in works if w.student not in linked], rows)
    # Those that `settle --is` was told about come last, since they may name one of the others.
    for work in sorted(works, key=lambda work: bool(work.decisions.person)):
        rows.add_work(work, linked[work.student])
    unlinked = [each for each in participants if each.number not in links]
    rows.add_missing(unlinked, link_participants(unlinked, left_out).keys())
    grades = rows.finish()
    for grade in grades:
        if grade.person and (student := rows.enrolled.get(grade.person)):
            grade.enrolled = student
            report_state(grade, student.work in left_out, assignment_id)
    return grades


def _names_are_labels(works: list[Work], rows: "_Rows") -> bool:
    """Whether a Moodle download bears the names of teams, or "Participant" in some language.

    Its numbers take the grades back to the right people, so nobody has to be identified.
    """
    senders = [work.sender for work in works if work.sender.system == "moodle"]
    if not rows.has_roster:
        return False
    if any(sender.name == "Participant" or not sender.number for sender in senders):
        return True  # only the default group has no number
    # The `A` and `4` of `Team A` and `Group 4` say nothing about a person.
    words = {word for sender in senders for word in sender.name.split() if len(word) > 1}
    is_like_a_person = any(rows.people.suggestions(word) for word in words if not word.isdigit())
    is_known = any(rows.people.find_sender(s) or rows.people.group(s.name) for s in senders)
    return len(senders) > 1 and not is_like_a_person and not is_known


class _Rows:
    def __init__(self, assignment_id: str, roster: Roster | None) -> None:
        self.assignment_id = assignment_id
        self.has_roster = roster is not None
        self.people = People(roster.people if roster else [])
        self.on_roster = set(self.people.all)
        self.names_are_labels = False
        self.grades: list[Grade] = []
        self.claims: dict[Person, list[Grade]] = defaultdict(list)
        self.teams: list[list[Person]] = []  # as the LMS lists them
        self.enrolled: dict[Person, Enrolled] = {}

    def add_enrolled(
        self, students: list[Enrolled], works: dict[str, Work], linked: dict[str, list[Participant]]
    ) -> None:
        """A row for each student whom `pull` listed. From here on, that list serves as a roster."""
        found = on_roster(students, works, self.people)
        matched = set(found.values())
        # A roster's entry that is not matched may hold the extension of one of these students.
        others = People(person for person in self.people.all if person not in matched)
        teams: dict[str, list[Person]] = defaultdict(list)
        for student in students:
            work = works.get(student.work)
            person = found.get(student.user) or self.people.add(Person(student.name, student.ids))
            self.enrolled[person] = student
            participants = [] if student.team_id else linked.get(student.work, [])
            grade = self._add(name_of_row(student, work), person, work, participants)
            grade.team = student.team
            grade.is_anonymous = student.is_anonymous and not grade.is_on_roster
            if student.team_id:
                teams[student.team_id].append(person)
            if work and not grade.is_on_roster and not grade.is_anonymous:
                guesses = others.find(student.name) or others.suggestions(student.name)
                if any(each.extension or each.excused or each.group for each in guesses):
                    grade.doubts[Topic.PERSON] = (
                        f"Is {student.name} the roster's {' or '.join(map(describe, guesses))}? "
                        f"Give the roster their name and address as {student.system} has them, "
                        "or remove whoever has left the course."
                    )
        self.teams += teams.values()
        self.has_roster = True

    def add_work(self, work: Work, participants: list[Participant]) -> None:
        sender, told = work.sender, work.decisions.person
        team = sender.name if is_team(sender, participants) else ""
        if told:
            self._add_told(work, told, participants)
        elif sender.members:
            self._add_members(work, [((name, tuple(ids)), []) for name, *ids in sender.members])
        elif participants and all(each.name for each in participants):
            self._add_members(work, [((p.name, p.ids), [p]) for p in participants], team)
        elif (group := self.people.group(sender.name)) and not self.people.find_sender(sender):
            self._add_people(work, group, participants, sender.name)
        elif self._is_anonymous(work, participants) or team:
            grade = self._add(work.student, None, work, participants)
            grade.is_anonymous, grade.team = True, team
        else:
            ids = tuple(filter(None, [work.decisions.email]))
            found = self.people.find_sender(sender, ids) if self.has_roster else []
            self._add_one(work.student, (sender.name, ids), found, work, participants)

    def add_missing(self, participants: list[Participant], left_out: Collection[str]) -> None:
        """Those in the worksheet or on the roster to whom no submission is linked.

        `left_out` are the numbers of participants whose submissions staff said to ignore.
        """
        found = [self._people_for(participant) for participant in participants]
        times_found = Counter(person for people in found for person in people)
        for participant, people in zip(participants, found, strict=True):
            person = people[0] if len(people) == 1 and times_found[people[0]] == 1 else None
            claims = self.claims.get(person, []) if person else []
            if claims and not any(map(_has_moodle_row, claims)):
                claims[0].participants.append(participant)
            elif participant.number in left_out:
                continue
            elif participant.name:
                if person is None or claims:
                    person = Person(participant.name, participant.ids)
                self._add(person.name, person, None, [participant])
            else:
                name = f"{participant.word} ({participant.number})"
                self._add(name, None, None, [participant]).is_anonymous = True
        # Behind an anonymous submission may be anyone, so nobody can be called missing.
        has_anonymous = any(grade.is_anonymous for grade in self.grades)
        for person in self.people.all:
            has_partner = any(p in self.claims for p in self.people.group(person.group))
            if person not in self.claims and (has_partner or person.excused or not has_anonymous):
                self._add(person.name, person, None, [])

    def finish(self) -> list[Grade]:
        dropped = {grade for claims in self.claims.values() for grade in self._duplicates(claims)}
        team_of = {person: number for number, team in enumerate(self.teams) for person in team}
        groups = self.people.groups.values()
        # A roster's group that cuts across the LMS's teams is left over from another assignment.
        fitting = [g for g in groups if len({team_of[p] for p in g if p in team_of}) < 2]
        for team in fitting + self.teams:
            self._share([self.claims[person][0] for person in team if person in self.claims])
        grades = [grade for grade in self.grades if grade not in dropped]
        make_names_unique(grades)
        return sorted(grades, key=lambda grade: grade.student.casefold())

    def _people_for(self, participant: Participant) -> list[Person]:
        if not participant.name:
            return []
        found = self.people.find(participant.name, participant.ids)
        # Without a roster, `settle --is` may have given an address in place of a name.
        return found or [person for id in participant.ids for person in self.people.find(id)]

    def _is_anonymous(self, work: Work, participants: list[Participant]) -> bool:
        sender = work.sender
        if sender.system == "canvas":
            return sender.name == f"anon_{sender.number}"
        return bool(participants) or (sender.system == "moodle" and self.names_are_labels)

    def _add_told(self, work: Work, name: str, participants: list[Participant]) -> None:
        found = self.people.find(name)
        others = (g.person for g in self.grades if id_key(g.student) == id_key(name))
        if len(found) != 1 and (other := next(others, None)):
            found = [other]  # named as in grades.csv
        if not found and (group := self.people.group(name)):
            self._add_people(work, group, participants, name)
        else:
            self._add_one(work.student, (name, ()), found, work, participants)

    def _add_members(
        self, work: Work, members: list[tuple[Identity, list[Participant]]], team: str = ""
    ) -> None:
        """Work whose authors the LMS lists: a row for each of them."""
        people = []
        for (name, ids), participants in members:
            found = self.people.find(name, ids)
            if not self.has_roster:  # a shared name is then no evidence, but a shared id is
                found = [person for person in found if set(person.ids) & set(ids)]
            row_name = name if len(members) > 1 or team else work.student
            grade = self._add_one(row_name, (name, ids), found, work, participants)
            grade.team = team
            if grade.person:
                people.append(grade.person)
        if len(people) > 1 or team:
            self.teams.append(people)

    def _add_people(
        self, work: Work, people: list[Person], participants: list[Participant], team: str
    ) -> None:
        """Work under the name of one of the roster's groups."""
        for person in people:
            name = person.name if len(people) > 1 else work.student
            self._add(name, person, work, participants).team = team

    def _add_one(
        self,
        row_name: str,
        identity: Identity,
        found: list[Person],
        work: Work,
        participants: list[Participant],
    ) -> Grade:
        if len(found) == 1:
            return self._add(row_name, found[0], work, participants)
        if not self.has_roster:
            return self._add(row_name, self.people.add(Person(*identity)), work, participants)
        name = identity[0]
        if found:
            doubt = f"{name} fits several people on the roster."
        else:
            doubt = f"{name} is not on the roster."
        if guesses := found or self.people.suggestions(name):
            doubt += f" Is it {' or '.join(map(describe, guesses[:5]))}?"
        grade = self._add(row_name, None, work, participants)
        advice = f"Correct the roster, or run: {self._settle(work)} --is NAME"
        grade.doubts[Topic.PERSON] = f"{doubt} {advice}"
        return grade

    def _add(
        self, name: str, person: Person | None, own: Work | None, participants: list[Participant]
    ) -> Grade:
        work = own if own and not own.is_empty else None
        grade = Grade(name, person, own, work, participants=list(participants))
        grade.is_on_roster = person in self.on_roster
        self.grades.append(grade)
        if person:
            self.claims[person].append(grade)
        return grade

    def _duplicates(self, claims: list[Grade]) -> list[Grade]:
        """Two submissions from one person stay two rows, unless one is empty or they are equal."""
        claims.sort(key=lambda grade: (grade.work is None, _timestamp(grade.work)))
        first, duplicates = claims[0], []
        for other in claims[1:]:
            if first.work and other.work and first.version("") != other.version(""):
                doubt = (
                    f"{first.work.student} and {other.work.student} are the same person. Leave "
                    f"one out: {self._settle(first.work)} --ignore, or likewise the other."
                )
                first.doubts[Topic.PERSON] = other.doubts[Topic.PERSON] = doubt
            elif _has_moodle_row(first) and _has_moodle_row(other):
                continue  # Moodle has two accounts, and each needs its grade
            else:
                first.participants += other.participants
                duplicates.append(other)
        return duplicates

    def _share(self, team: list[Grade]) -> None:
        """Give all partners the team's latest work."""
        works = [grade.work for grade in team if grade.work]
        if not works:
            return
        if chosen := _latest_work(works):
            for grade in team:
                grade.work = chosen
            return
        for grade in team:
            grade.doubts[Topic.PERSON] = (
                "Partners handed in different work. Leave out what should not count: "
                f"{self._settle(works[0])} --ignore, or likewise another."
            )

    def _settle(self, work: Work) -> str:
        return settle_command(self.assignment_id, work.student)


def _has_moodle_row(grade: Grade) -> bool:
    """Whether Moodle's own number places this grade, so that no namesake may take it."""
    sender = grade.own.sender if grade.own else None
    is_numbered = bool(sender and sender.system == "moodle" and sender.number and not grade.team)
    return bool(grade.participants) or is_numbered


def _timestamp(work: Work | None) -> float:
    return work.time.timestamp() if work and work.time else float("inf")


def _latest_work(works: list[Work]) -> Work | None:
    """None if the LMS does not say which it is. Of equal copies, the first is taken."""
    if all(work.time for work in works):
        order = [_timestamp(work) for work in works]
    elif all(work.sender.attachment for work in works):
        order = [work.sender.attachment for work in works]
    else:
        order = [0 for _ in works]
    last = max(order)
    versions = {work.version("") for work, n in zip(works, order, strict=True) if n == last}
    if len(versions) > 1:
        return None
    copies = [work for work in works if work.version("") in versions]
    return min(copies, key=lambda work: (work.first_copy.sender.late, _timestamp(work)))
