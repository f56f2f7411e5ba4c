"""Tells when a retry would only repeat what the first pass has shown."""

from collections.abc import Callable
from functools import cached_property

from autograder.harness.checking.items import FirstPass, Observed
from autograder.harness.protocol.sources import is_notebook
from autograder.harness.spec import Item
from autograder.judge.hidden_effects import has_hidden_effects
from autograder.judge.misnamed import keys_of
from autograder.judge.paths import Paths
from autograder.judge.program import Key


class NeedlessRetries:
    """Decides which retries of one submission can be skipped.

    `paths` is a function, because reading the student's code is slow and often not needed.
    """

    def __init__(
        self,
        first: FirstPass,
        items: list[Item],
        observed: dict[str, Observed],
        paths: Callable[[], Paths],
    ) -> None:
        self.first = first
        self.items = [item for item in items if item.id in observed]
        self.observed = observed
        self.paths = paths

    def is_undisturbed(self, item: Item) -> bool:
        """Whether a fresh process would change nothing for this item."""
        if item.id in self.first.had_own_process:
            return True
        if item.id not in self.first.failed_in_clean_process:
            return False
        is_script = not item.defines and not self.observed[item.id].all_used_names
        return is_script or not self._has_hidden_effects

    def never_reaches(self, item: Item, others: list[Item]) -> bool:
        """Whether an item's checks ran none of the code of these other items."""
        if self.first.skipped or not item.defines or is_notebook(item.file):
            return False
        if self.first.has_lasting_fixture:
            return False
        paths = self.paths()
        # The code that calls a missing method does not show which one it means.
        if any(key not in paths.program.definitions for o in others for key in keys_of(o)):
            return False
        reached = paths.items_on(
            self._path(item) | paths.at_top_level() | paths.called_indirectly()
        )
        return reached.isdisjoint(other.id for other in others) and not self._has_hidden_effects

    @cached_property
    def _has_hidden_effects(self) -> bool:
        """Whether any code that the checks have run may have changed a library or the process."""
        run = [item for item in self.items if item.defines or self.observed[item.id].all_used_names]
        keys = {key for item in run for key in self._path(item)}
        return has_hidden_effects(self.paths().program, keys)

    def _path(self, item: Item) -> set[Key]:
        return self.paths().whole(item, self.observed[item.id].all_used_names)
