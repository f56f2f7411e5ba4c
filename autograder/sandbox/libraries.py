"""Chooses a warm parent that has already imported the slow libraries of a submission."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from autograder.harness.protocol.sources import is_code
from autograder.harness.spec import Spec, UsageError

if TYPE_CHECKING:
    from autograder.sandbox.channel import WarmParent

# What to import for each. All of these work in a process that is forked afterwards.
SLOW_LIBRARIES = {
    "numpy": "numpy.random",
    "pandas": "pandas",
    "scipy": "scipy.sparse",
    "sklearn": "sklearn.metrics",
    "nltk": "nltk",
    "matplotlib": "matplotlib.pyplot",
    "torch": "torch",
}
IMPORT = re.compile(
    rf"(?m)^[ \t]*(?:from|import) +(?:\w+ *, *)*({'|'.join(SLOW_LIBRARIES)})\b".encode()
)
MAX_PARENTS = 4  # beside the usual one


class WarmParents:
    """Keeps a few warm parents, each with a different set of libraries.

    `start` makes a parent that runs some more code after the assignment's `warm_up`.
    """

    def __init__(
        self, spec: Spec, usual: "WarmParent", start: Callable[[str], "WarmParent"]
    ) -> None:
        self.usual, self.start = usual, start
        self.banned = {name for name in spec.all_banned if "." not in name}
        self.others: dict[frozenset[str], WarmParent] = {}  # the one used last comes last

    def for_work(self, files: dict[str, bytes]) -> "WarmParent":
        """Choose the parent for a submission.

        The choice depends on the submission alone, so a regrade makes the same one.
        """
        code = (data for name, data in files.items() if is_code(name))
        imported = {name.decode() for data in code for name in IMPORT.findall(data)}
        own = {name.partition("/")[0].removesuffix(".py") for name in files}
        wanted = frozenset(imported - own - self.banned)
        if wanted:
            wanted -= self.usual.wait_until_ready()
        if not wanted:
            return self.usual
        parent = self.others.pop(wanted, None) or self._started(wanted)
        self.others[wanted] = parent
        if len(self.others) > MAX_PARENTS:
            least_recent = next(iter(self.others))
            self._close(self.others.pop(least_recent))
        return parent

    def close(self) -> None:
        for parent in self.others.values():
            self._close(parent)

    def _close(self, parent: "WarmParent") -> None:
        if parent is not self.usual:
            parent.close()

    def _started(self, libraries: frozenset[str]) -> "WarmParent":
        parent = self.start(
            "".join(f"\nimport {SLOW_LIBRARIES[name]}" for name in sorted(libraries))
        )
        try:
            parent.wait_until_ready()
        except UsageError:  # a library is not installed, which the student's own import will show
            parent.close()
            return self.usual
        return parent
