"""Measures how much longer unusual submissions take to grade than the reference solution."""

import random
from pathlib import Path

from autograder.authoring.cases import patched, read_cases
from autograder.course import Assignment
from bench.editing import scratch_function
from bench.kit_courses import copy_of, hand_in, nine_functions
from bench.measuring import print_header, print_row, read_csv, time_grading

# Quick work is graded this many times, since the start-up time varies by more than it costs.
COPIES = 20
SEVERAL_MISTAKES = ("start-symbol-for-unigrams", "exact-sum", "vocabulary-alone", "base-e")
LOOP_IN_INIT = """\
        while self.ngram_size > 0:
            self.ngrams: Tables = {}
"""
SLOW_LEFTOVER = """
# %%
patient = LogisticRegression()
patient.steps = 45000
patient.fit(features(train, idf), train["cat1"])
print(np.mean(patient.predict(features(valid, idf)) == valid["cat1"]))
"""


class Meter:
    """Measures the CPU time that one more submission adds to a run of `autograder grade`."""

    def __init__(self, assignment: Assignment, copies: int) -> None:
        self.assignment = assignment
        self.reference = assignment.reference()[assignment.spec.files[0]]
        self.runs = 0
        self._grade([])  # the first run also compiles the checks
        self.start_up, _ = self._grade([])
        cpu, _ = self._grade([self.reference] * copies)
        self.reference_cpu = (cpu - self.start_up) / copies

    def report(self, title: str, source: str, copies: int = 1) -> None:
        """Grade one submission, and print its row of the table."""
        total, grade = self._grade([source] * copies)
        cpu = (total - self.start_up) / copies
        result = f"{grade['status']}, {grade['auto'] or 'no'} points"
        ratio = f"{cpu / self.reference_cpu:,.1f}x"
        print_row(title, result, f"{cpu:.2f}", f"{self.reference_cpu:.2f}", ratio)

    def _grade(self, sources: list[str]) -> tuple[float, dict[str, str]]:
        """Grade the reference and then these. Return the CPU time and the last one's grade."""
        self.runs += 1
        students = {}
        for number, source in enumerate([self.reference, *sources]):
            students[f"s{number:04}"] = f"# %%\n{scratch_function(random.Random(number))}{source}"
        workload = hand_in(self.assignment, students, f"class-{self.runs}")
        out = workload.root / f"out-{self.runs}"
        cost = time_grading(workload, "--jobs", 1, "--out", out)
        return cost.cpu, read_csv(out / "grades.csv")[-1]


def costly_submissions(root: Path, size: int) -> None:
    copies = min(size, COPIES)
    print_header("Submission", "Result", "CPU s", "The reference", "Ratio", text_columns=2)

    hw2 = Meter(nine_functions(root / "hw2"), copies)
    hw2.report("A right hw2 that imports NumPy", "import numpy\n" + hw2.reference, copies)
    known = {mistake.id: mistake for mistake in read_cases(hw2.assignment).mistakes}
    wrong = patched(hw2.assignment, *(known[id] for id in SEVERAL_MISTAKES))["ngram.py"]
    hw2.report("An hw2 with four mistakes", wrong, copies)
    looping = hw2.reference.replace("        self.ngrams: Tables = {}\n", LOOP_IN_INIT)
    hw2.report("An hw2 with a loop in `__init__`", looping)
    hw2.report("An hw2 with 20,000 unclosed brackets", hw2.reference + "numbers = [\n" * 20_000)

    hw3 = Meter(copy_of("hw3-tweets", root / "hw3"), copies)
    with_experiment = hw3.reference + "\nmain()\n"
    hw3.report("An hw3 with its experiment at the top level", with_experiment, copies)

    hw4 = Meter(copy_of("hw4-divar", root / "hw4"), copies)
    hw4.report("An hw4 with a leftover of 45,000 steps", hw4.reference + SLOW_LEFTOVER, copies)
