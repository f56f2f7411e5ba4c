"""What intake makes of the files that a student handed in."""

import msgspec

# What to do next, for the end of a reason for review. Students may see these too.
HAND_IN_AGAIN = "The work must be handed in again as plain files or a zip, or be marked by hand."
LOOK_AT_FILES = (
    "Staff should look there and mark by hand, or pick Python code with `settle --file`."
)
ASK_FOR_CODE = "Staff should ask for the missing work, or mark what is there by hand."
CHECK_FAILURES = "Staff should check whether this caused the failure, and mark the item by hand."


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
