"""Rules on the harness's run.sh."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scaffold.check.findings import Finding
from scaffold.check.rules.base import entry_place, found, place
from scaffold.checkout.example import Example, method_body
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.docs import AbbreviationTable
from scaffold.checkout.points.info import Abbreviations
from scaffold.checkout.points.script import DEFAULT, GeneratorArms, VerifyBranches


def _fits(example: Example, command: str) -> bool:
    """Whether each output file that the command names is one that the host could write."""
    if not example.host:
        return True
    body = method_body(example.host.registered.source, "WriteResultFile")[1].decode(errors="replace")
    pieces = {piece.rpartition("/")[2] for piece in re.findall(r'"([^"]*)"', body)}
    names = re.findall(r"verify_result\.py\"?[\s\\]+\S*/([^\s/\"]+)", command)
    return not pieces or all(name.partition("$")[0] in pieces for name in names)


def _unverified(index: TreeIndex, example: Example | None, abbr: str) -> tuple[str, bool] | None:
    """Why the verify chain does not suit an abbreviation, and whether that is certain."""
    branches = index.table(VerifyBranches)
    branch = branches.get(abbr) or branches.get(DEFAULT)
    if not branch:
        return f"No branch verifies {abbr}.", True
    which = "the last `else`" if branch.key == DEFAULT else "a branch"
    if branch.key == DEFAULT and ".py" not in branch.value:
        return f"{abbr} takes {which}, which compares nothing.", True
    if example and not _fits(example, branch.value):
        return f"{abbr} takes {which}, which compares a file that {example.pascal} does not write.", True
    if example and branch.key == DEFAULT and (example.is_generated or not example.is_reduction):
        return f"{abbr} takes {which}, which is meant for upstream's reductions.", example.is_generated
    return None


def is_verified(index: TreeIndex, example: Example, abbr: str) -> bool:
    return _unverified(index, example, abbr) is None


def run_script(index: TreeIndex) -> Iterator[Finding]:
    arms, branches = index.points.one(GeneratorArms), index.table(VerifyBranches)
    source = arms.source()
    case, chain = place(source, arms.case(source).start_byte), place(source, arms.chain(source).start_byte)
    for abbr in index.table(Abbreviations):
        example = index.example_of(abbr)
        if not index.arm_for(abbr):
            yield found("generator-missing", abbr, case, f"No arm generates the data of {abbr}.", example)
        if fault := _unverified(index, example, abbr):
            where = entry_place(index, VerifyBranches, branches[abbr]) if abbr in branches else chain
            yield found("verifier-missing", abbr, where, fault[0], example, latent=not fault[1])


def stale_abbreviations(index: TreeIndex) -> Iterator[Finding]:
    for kind in (GeneratorArms, VerifyBranches, AbbreviationTable):
        for abbr, entry in index.table(kind).items():
            if abbr not in index.table(Abbreviations) and not re.search(r"[*?]", abbr):
                message = f"{abbr} is in {kind.title}, but not in CommTypeMap."
                yield found("abbreviation-stale", abbr, entry_place(index, kind, entry), message)
