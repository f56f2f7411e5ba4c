"""Finds the two accuracies of a run, wherever the program has put them."""

import re
from typing import Any, NamedTuple

from autograder.harness import review

from .outputs import Results, Unreadable, decode, read_results
from .runs import Corpus, missing, run_on

LOOKS_LIKE_A_RESULT = re.compile(
    r"\d[.,]\d|\d *%|\d */ *\d|(accura|correct|right|wrong|error|score).*\d|\d.*(correct|right)",
    re.IGNORECASE,
)


class Report(NamedTuple):
    results: Results
    place: str  # a file's name, or the stream that it was printed to


def report_on(work: Any, corpus: Corpus) -> Report:
    """Find the accuracies in results.txt, in other files or in the printed output, or fail."""
    run = run_on(work, corpus)
    found, doubts = _search(run, corpus)
    if not found and not doubts and not run.error:
        wider = work.run("sentiment.py", corpus.files(), ["*.txt", "*.csv", "*.md", "*.json"])
        found, doubts = _search(wider, corpus)
    if doubts and not (found and _is_complete(found)):
        review(
            f"{doubts[0]} Compare its figures with the model's code. If they are right, take off "
            "at most a tenth for the layout."
        )
    if not found:
        missing(run, "No accuracy was written to results.txt.")
    return found


def _search(run: Any, corpus: Corpus) -> tuple[Report | None, list[str]]:
    """Return the best report, and a message for each text that may be one but is unreadable."""
    names = [name for name in run.files if "rocessed" not in name and name not in corpus.files()]
    names.sort(key=lambda name: (name != "results.txt", name))
    files = {name: decode(run.files[name]) for name in names}
    other_files = "\n".join(text for name, text in files.items() if name != "results.txt")
    texts = {  # in the order in which they are tried
        "results.txt": files.get("results.txt", ""),
        "another file": other_files,  # the two accuracies may be in two files
        **files,
        "the printed output": run.printed,
        "stderr": run.stderr,
    }
    partial, doubts = None, []
    for place, text in texts.items():
        try:
            report = Report(read_results(text), place)
        except Unreadable as reason:
            doubt = f"The accuracies in {place} could not be read: {reason}."
            if place == "results.txt":  # this is the graded file, so no other text may replace it
                return None, [doubt]
            if LOOKS_LIKE_A_RESULT.search(text):
                doubts.append(doubt)
            continue
        if report.results == Results():
            continue
        if _is_complete(report) or place == "results.txt":
            return report, doubts
        partial = partial or report
    return partial, doubts


def _is_complete(report: Report) -> bool:
    return report.results.train is not None and report.results.test is not None
