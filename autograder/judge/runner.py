"""Runs the checks for grading, and ends a retry where the rest of a notebook cannot help."""

from autograder.harness.checking.items import Runner
from autograder.harness.checking.results import ItemResult
from autograder.harness.checking.session import Session
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import Item
from autograder.judge.leftovers import SIGNS_OF_ABSENCE
from autograder.judge.top_level import top_level_of


class GradingRunner(Runner):
    """A runner that reads a notebook's later cells before a retry runs them."""

    def may_do_better_at(self, session: Session, item: Item, result: ItemResult, stop: int) -> bool:
        """Whether a cell above this later stop may change something that the item uses."""
        if result.passed:
            return False
        errors = {problem.error.type for problem in result.problems if problem.error}
        if result.review or errors & SIGNS_OF_ABSENCE:
            return True
        if self.observed[item.id].changes_at_later_cell:  # seen in the first pass
            return True
        names = {name.partition(".")[0] for name in item.defines}
        names |= self.observed[item.id].all_used_names
        previous_stop = max(line for line in self.stops(session, item) if line < stop)
        source = source_text(session.workspace.files.get(item.file, b""))
        left_out = {first for first, _ in session.workspace.left_out.get(item.file, [])}
        try:
            notebook = top_level_of(source, is_main=True)
            return notebook.may_change(names, range(previous_stop, stop), left_out)
        except RecursionError:
            return True
