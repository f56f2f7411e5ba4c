"""Retries failed items, so that an item loses points only if its own code is seen to fail.

A failed item is run again with right code in place of whatever else may be at fault: other failing
items, given code that the student has changed, and code that it shares with an item that has lost
points already. What still fails then is the item's own fault. Where the other code cannot be
replaced, or the item's own code was never reached, a person decides.
"""

from functools import cached_property, partial

from msgspec.structs import replace

from autograder.harness.checking.items import FirstPass, Runner
from autograder.harness.checking.results import ItemResult
from autograder.harness.checking.session import Session
from autograder.harness.checking.stops import stops_of
from autograder.harness.protocol.messages import Splice
from autograder.harness.protocol.sources import is_code, source_text
from autograder.harness.spec import Item
from autograder.judge import reasons
from autograder.judge.findings import Finding
from autograder.judge.needless_retries import NeedlessRetries
from autograder.judge.paths import Paths, Repair
from autograder.judge.program import Key
from autograder.judge.splices import Reference
from autograder.judge.undriven import why_undriven


class Evidence:
    """Decides, for one submission, which failures cost points and which need a person."""

    needless: NeedlessRetries  # once the first pass is known

    def __init__(self, reference: Reference, runner: Runner, session: Session) -> None:
        self.reference = reference
        self.runner = runner
        self.session = session
        self.spec = reference.spec
        self.charged: list[Finding] = []  # items that fail, in rubric order
        self.reported: set[Key] = set()  # changes of given code that a person is asked about

    @cached_property
    def paths(self) -> Paths:
        files = self.session.workspace.files.items()
        return Paths(self.reference, {n: source_text(data) for n, data in files if is_code(n)})

    def settle(self, first: FirstPass) -> dict[str, ItemResult]:
        """Retry what failed in the first pass, and return the final result of every item."""
        results = first.results
        failing = [i for i in self.spec.automatic if i.id in results and not results[i.id].passed]
        findings = [Finding(item, results[item.id], results[item.id]) for item in failing]
        self.needless = NeedlessRetries(
            first, self.spec.automatic, self.runner.observed, lambda: self.paths
        )
        try:
            for finding in self._in_order(findings):
                self._retry(finding)
            for finding in self.charged[::-1]:  # a copy, since the step may remove one
                self._replace_later_items(finding)
            for position, finding in enumerate(self.charged):
                finding.review = finding.review or self._doubt(finding, self.charged[:position])
        except RecursionError:
            for finding in findings:
                finding.review = "" if finding.latest.passed else reasons.UNREADABLE
        return results | {finding.item.id: finding.result() for finding in findings}

    def _in_order(self, findings: list[Finding]) -> list[Finding]:
        """The order in which to retry. A subclass may choose another than the rubric's."""
        return findings

    def _retry(self, finding: Finding) -> None:
        if not finding.is_unwritten:
            for step in (
                self._restore_endless_code,
                self._replace_earlier_items,
                self._free_values,
                self._restore_given_code,
                self._replace_shared_code,
            ):
                if not finding.latest.passed:
                    step(finding)
        if not finding.latest.passed:
            self.charged.append(finding)

    def _restore_endless_code(self, finding: Finding) -> None:
        """Retry with given code as it was handed out, if the student's version of it never ends.

        This comes first, since every other retry would wait for the same loop again.
        """
        loops = self.session.workspace.loops
        if not loops.known or not finding.latest.has_overrun:
            return
        repairs = self.paths.repairs(finding.item, self._path(finding))
        repairs = [repair for repair in repairs if loops.has(repair.key.file, repair.key.short)]
        if not repairs:
            return
        earlier = self._earlier_suspects(finding)
        splices = self._splices_for(earlier)
        splices += [replace(s, joins_own=False) for repair in repairs for s in repair.splices]
        again = self.runner.again(self.session, finding.item, finding.latest, splices)
        # A failure proves nothing here: the item may need lines that the student has added.
        if again.passed:
            finding.latest, finding.splices = again, splices
            used = self.paths.items_on(self._path(finding))
            finding.carried = [item.id for item in earlier if item.id in used]
            finding.carried += [repair.key.name for repair in repairs]
            self._report_slip(finding, repairs)

    def _replace_earlier_items(self, finding: Finding) -> None:
        """Retry with right code for the earlier items that fail.

        The run is in a fresh process, so it also undoes whatever other items have corrupted.
        """
        earlier = self._earlier_suspects(finding)
        finding.splices = self._splices_for(earlier)
        is_independent = not earlier or self.needless.never_reaches(finding.item, earlier)
        if is_independent and self.needless.is_undisturbed(finding.item):
            return
        again = self.runner.again(self.session, finding.item, finding.latest, finding.splices)
        if not earlier:
            finding.own = again
        elif finding.is_improved_by(again):
            finding.carried = self._used_by(finding, earlier)
        if earlier and finding.is_stopped_on_loading(again):
            finding.misfits = self._used_by(finding, earlier)
        finding.latest = again

    def _earlier_suspects(self, finding: Finding) -> list[Item]:
        """The earlier items whose code may be wrong."""
        failing = [other.item for other in self.charged]
        # Whatever a student has written for a dropped item, it must cost nothing.
        dropped = [item for item in self.spec.dropped if item.defines and not item.manual]
        return dropped + [
            item
            for item in self.spec.automatic[: self.spec.automatic.index(finding.item)]
            # An item may pass only because the checks that it fails are waived.
            if item.defines and (item in failing or self.runner.has_waiver(item))
        ]

    def _free_values(self, finding: Finding) -> None:
        """Retry with the student's later assignments to a replaced value allowed to run.

        `rows = rows[:9]` may be an earlier item's mistake, or a step that this item needs.
        """
        freed = [
            replace(splice, held_until=0) if splice.lazy else splice for splice in finding.splices
        ]
        values = [Key(splice.file, splice.name) for splice in finding.splices if splice.lazy]
        if any(len(self.paths.program.definitions.get(key, [])) > 1 for key in values):
            again = self.runner.again(self.session, finding.item, finding.latest, freed)
            if finding.is_improved_by(again):
                finding.latest, finding.splices = again, freed
                finding.carried = self._used_by(finding, [other.item for other in self.charged])

    def _restore_given_code(self, finding: Finding) -> None:
        """Retry with the given code as it was handed out."""
        repairs = self.paths.repairs(finding.item, self._path(finding))
        # A constant that the checks read is a setting: they follow the student's choice.
        asked = self.runner.observed[finding.item.id].used_names
        settings = {r.key for r in repairs if r.is_constant and r.key.name in asked}
        finding.cleared |= settings
        repairs = [repair for repair in repairs if repair.key not in settings]
        splices = [splice for repair in repairs for splice in repair.splices]
        cleared = {key for repair in repairs for key in self.paths.cleared_by(repair)}
        names = [repair.key.name for repair in repairs]
        before = finding.latest, finding.splices
        if repairs and self._try(finding, splices, cleared, names):
            self._report_slip(finding, repairs)
        elif all(repair.is_constant for repair in repairs):  # their values were no mistake
            finding.latest, finding.splices = before

    def _report_slip(self, finding: Finding, repairs: list[Repair]) -> None:
        """Ask a person what a slip in given code costs. Only the first item that it breaks asks."""
        keys = {repair.key for repair in repairs}
        used = self.paths.items_on(self._path(finding))
        uses_a_failing_item = any(other.item.id in used for other in self.charged)
        if not uses_a_failing_item and not keys & self.reported:
            files = self.session.workspace.files
            finding.review = reasons.slip_in_given_code(finding, repairs, files)
        if finding.review:
            self.reported |= keys

    def _replace_shared_code(self, finding: Finding) -> None:
        """Retry with right helpers and passing items, where a failed item uses them too."""
        path, charged = self._path(finding), {other.item.id for other in self.charged}
        others = [other for other in self.charged if not other.is_unwritten]
        shared = path & {key for other in others for key in self._path(other)}
        ids = self.paths.items_on(shared) - charged - {finding.item.id}
        items = [i for i in self.spec.automatic if i.id in ids]
        items = [item for item in items if not self.paths.is_like_reference(item)]
        suspects = self._helpers(finding) & {k for other in others for k in self._helpers(other)}
        helpers = sorted(helper for helper in suspects if self.paths.replacement(helper))
        splices = self._splices_for(items)
        splices += [splice for helper in helpers for splice in self.paths.replacement(helper)]
        if splices:
            names = [*(item.id for item in items), *(helper.name for helper in helpers)]
            self._try(finding, splices, set(helpers), names)

    def _replace_later_items(self, finding: Finding) -> None:
        """Retry with right code for the later items that this one calls and that fail too."""
        later = self.charged[self.charged.index(finding) + 1 :]
        if not later or finding.is_unwritten:
            return
        called = self.paths.items_on(self._path(finding))
        items = [other.item for other in later if other.item.id in called]
        if items:
            self._try(finding, self._splices_for(items), set(), [item.id for item in items])
        if finding.latest.passed:
            self.charged.remove(finding)

    def _try(
        self, finding: Finding, more: list[Splice], cleared: set[Key], names: list[str]
    ) -> bool:
        """Run an item with more code replaced, and keep that if it fits. Return if it helped."""
        # A class must have its right name before methods are put into it.
        splices = sorted([*finding.splices, *more], key=lambda splice: "." in splice.name)
        again = self.runner.again(self.session, finding.item, finding.latest, splices)
        is_better = finding.is_improved_by(again)
        if is_better or not (again.review or finding.is_upset_by(again)):
            finding.latest, finding.splices = again, splices
            finding.cleared |= cleared
        if is_better:
            finding.carried = [*finding.carried, *names]
        return is_better

    def _doubt(self, finding: Finding, earlier: list[Finding]) -> str:
        """Why the failures that remain may not be this item's fault. Empty if they are."""
        item = finding.item
        if not item.defines:
            if reason := why_undriven(item, finding.latest, self.paths.program, self.reference):
                return reason
        elif reason := self._misplaced(finding):
            return reason
        if finding.latest.review or finding.is_unwritten:
            return ""
        if finding.misfits and finding.is_stopped_on_loading(finding.latest):
            return reasons.reference_does_not_fit(finding)
        for other in earlier:
            if reason := reasons.why_same_cause(finding, other, self.paths):
                return reason
        return ""

    def _misplaced(self, finding: Finding) -> str:
        return reasons.why_misplaced(finding, self.paths, partial(self._run_renamed, finding))

    def _run_renamed(self, finding: Finding, wanted: Key, found: Key) -> ItemResult | None:
        """Run an item as if the definition `found` were named `wanted`, if that can be done."""
        if found.file != wanted.file or (found != found.owner and found.owner != wanted.owner):
            return None
        source = f"{wanted.short} = {found.name}"
        if wanted != wanted.owner:
            source = f"found = {found.name}\nclass {wanted.owner.name}: {wanted.short} = found"
        others = [other.item for other in self.charged if other is not finding]
        alias = Splice(
            wanted.file, wanted.name, source, lazy=not self.paths.program.function(found)
        )
        splices = [*self._splices_for(others), alias]
        return self.runner.again(self.session, finding.item, finding.own, splices)

    def _used_by(self, finding: Finding, replaced: list[Item]) -> list[str]:
        """Which of the replaced items to name in feedback: those that this one seems to use."""
        ids = [item.id for item in replaced if item.defines]
        if len(ids) == 1:
            return ids
        used = self.paths.items_on(self._path(finding))
        return [id for id in ids if id in used] or ids

    def _path(self, finding: Finding) -> set[Key]:
        return self.paths.whole(finding.item, self.runner.observed[finding.item.id].used_names)

    def _helpers(self, finding: Finding) -> set[Key]:
        return self.paths.helpers(finding.item, finding.cleared)

    def _splices_for(self, items: list[Item]) -> list[Splice]:
        """The reference's code for these items. A notebook's value holds up to its check cell."""
        splices = []
        for item in items:
            stop = stops_of(item, self.spec, self.session.workspace.files)[0]
            splices += [replace(s, held_until=stop) for s in self.reference.splices_for(item)]
        return splices
