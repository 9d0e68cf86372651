"""A tree's findings, narrowed to some examples and held against a baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scaffold.check import baseline
from scaffold.check.findings import SEVERITIES, Finding
from scaffold.check.run import check_tree, concerning
from scaffold.checkout import Checkout
from scaffold.checkout.index import TreeIndex


class CheckOutcome(NamedTuple):
    findings: list[Finding]
    accepted: int = 0
    """How many more the baseline holds."""
    mended: int = 0
    """How many in the baseline are gone."""

    @property
    def passed(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        parts = [f"{counts[each]} {each}{'s' * (counts[each] != 1)}" for each in SEVERITIES if counts[each]]
        text = f"{', '.join(parts) or 'No findings'}."
        if self.accepted:
            text += f" The baseline holds {self.accepted} more."
        if self.mended:
            text += f" {self.mended} in the baseline can go: run with --update-baseline."
        return text

    def shown(self, notes: bool) -> list[Finding]:
        return [finding for finding in self.findings if notes or finding.severity != "note"]


def accepted_findings(checkout: Checkout, file: Path | None = None) -> set[baseline.FindingKey]:
    """The findings in `file`, which must exist, or else those in the tree's own baseline if it has one."""
    path = file or checkout.root / baseline.DEFAULT_NAME
    return baseline.load(path) if file or path.exists() else set()


def judge(index: TreeIndex, chosen: Sequence[str], accepted: set[baseline.FindingKey]) -> CheckOutcome:
    everything = check_tree(index)
    findings = concerning(everything, chosen) if chosen else everything
    new = [finding for finding in findings if baseline.key(finding) not in accepted]
    return CheckOutcome(new, len(findings) - len(new), len(accepted - set(map(baseline.key, everything))))
