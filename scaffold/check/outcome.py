"""A tree's findings, narrowed to some examples and held against a baseline."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from scaffold.check import baseline
from scaffold.check.formats import CheckOutcome
from scaffold.check.run import check_tree, concerning
from scaffold.checkout import Checkout
from scaffold.checkout.index import Index


def accepted_findings(checkout: Checkout, file: Path | None = None) -> set[baseline.FindingKey]:
    """Those of `file`, which must exist, or else those of the tree's own baseline if it has one."""
    path = file or checkout.root / baseline.DEFAULT_NAME
    return baseline.load(path) if file or path.exists() else set()


def judge(index: Index, chosen: Sequence[str], accepted: set[baseline.FindingKey]) -> CheckOutcome:
    everything = check_tree(index)
    findings = concerning(everything, chosen) if chosen else everything
    new = [finding for finding in findings if baseline.key(finding) not in accepted]
    return CheckOutcome(new, len(findings) - len(new), len(accepted - set(map(baseline.key, everything))))
