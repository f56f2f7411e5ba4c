"""What intake makes of the files that a student handed in."""

import msgspec

# A reason for review ends with one of these sentences, which tell the student what to do.
HAND_IN_AGAIN = "Hand in your work again as plain files or a zip, or tell the course staff."
SAY_WHICH_FILE = "If your work is in one of these files, tell the course staff which one."
HAND_IN_CODE = "Hand in your code too, or tell the course staff."
ASK_ABOUT_FILE = "If your code needs that file, tell the course staff."

# What staff read in place of each of those sentences.
STAFF_ADVICE = {
    HAND_IN_AGAIN: "Ask for the work again as plain files or a zip, or mark it by hand.",
    SAY_WHICH_FILE: "Look there and mark by hand, or choose Python code with `settle --file`.",
    HAND_IN_CODE: "Ask for the missing work, or mark what is there by hand.",
    ASK_ABOUT_FILE: "Check whether this caused the failure, and mark the item by hand.",
}


def for_staff(reason: str) -> str:
    """Return a reason for review with the advice for staff in place of that for the student."""
    for for_student, advice in STAFF_ADVICE.items():
        if reason.endswith(for_student):
            return reason.removesuffix(for_student) + advice
    return reason


def has_staff_advice(reason: str) -> bool:
    """Whether `for_staff` has ended this reason with what staff should do."""
    return reason.endswith(tuple(STAFF_ADVICE.values()))


class Submission(msgspec.Struct):
    """The files to grade for one student, with notes on how they were chosen."""

    files: dict[str, str] = {}  # under the assignment's names, with the student's own modules
    assumed: list[str] = []  # sentences that say what the kit assumed
    absent: dict[str, str] = {}  # why a file that was not found may exist all the same
    review: str = ""  # why nothing can be graded
    needs_file_choice: bool = False  # that review asks which of several files is the work
    unused: list[str] = []  # what was handed in but plays no part in the grade
    paths: dict[str, str] = {}  # for each of the assignment's files, the one that was taken
    data: dict[str, bytes] = {}  # the student's own data files that are not UTF-8 text
    answers: dict[str, str] = {}  # for each cell of an nbgrader notebook that a person marks
    doubt: str = ""  # why a failure may not be the student's fault

    def to_run(self) -> dict[str, bytes]:
        """The files that the judge puts in the sandbox."""
        return {name: text.encode() for name, text in self.files.items()} | self.data

    def key(self) -> bytes:
        """The parts that a result depends on, to tell whether it is out of date."""
        return msgspec.json.encode([self.files, self.data, self.absent, self.doubt])

    def review_of(self, file: str, passed: bool) -> str:
        """Why a person must look at an item of this file, if one must."""
        if reason := self.absent.get(file):
            return reason
        return "" if passed else self.doubt
