"""What markers have decided in the app, other than marks: the rubric, waivers and pairs."""

from collections.abc import Iterable

from autograder.store.records import Deduction, PairVerdict, Ruling, Waiver


class Rulings:
    """The deductions, waivers and verdicts on pairs that count now.

    Of several entries about one thing, the last that was not undone counts.
    """

    def __init__(self, entries: Iterable[Ruling]) -> None:
        self.waivers: list[Waiver] = []
        self.verdicts: dict[tuple[str, ...], PairVerdict] = {}
        self.known_deductions: set[str] = set()  # the keys, even of removed or undone ones
        latest: dict[str, Deduction] = {}
        for entry in entries:
            if isinstance(entry, Deduction):
                self.known_deductions.add(entry.key)
            if entry.withdrawn:
                continue
            if isinstance(entry, Deduction):
                latest[entry.key] = entry
            elif isinstance(entry, Waiver):
                self.waivers.append(entry)
            elif isinstance(entry, PairVerdict):
                self.verdicts[entry.works] = entry
        self.deductions = {key: each for key, each in latest.items() if not each.is_removed}

    @property
    def waived(self) -> list[str]:
        return [check for waiver in self.waivers for check in waiver.checks]

    def rubric(self, item: str) -> list[Deduction]:
        """Return the deductions that can be given on an item, oldest first."""
        return [each for each in self.deductions.values() if each.item == item]
