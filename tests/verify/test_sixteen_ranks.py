"""Sixteen ranks, and what was stored when the limit was eight."""

import pytest

from scaffold.checkout import Checkout
from scaffold.model import limits
from scaffold.spec.load import parse_spec
from scaffold.verify.backends import choose_backend
from scaffold.verify.request import Request
from scaffold.verify.selection import plan_cases
from scaffold.verify.under_test import find_operators


def test_an_allreduce_sums_over_sixteen_ranks(verify):
    code, _, operator = verify("--case", "r16-fp16-nn-m48n299k19-exact-tile128-i1t64b64d16p1")
    links = operator["cases"][0]["counters"]["links"]
    assert code == 0
    assert {link["from"] for link in links} == set(range(16))


@pytest.mark.parametrize("keys", ["requires: [m > 8 - ranks]", "tensors: {t: {shape: [9 - ranks]}}\nreference: r.py"])
def test_a_formula_that_is_safe_only_up_to_eight_ranks_keeps_that_limit(keys):
    op = parse_spec(f"name: op\nabbr: op\n{keys}\n", "op.yaml").operator
    refusals = {ranks: limits.broken(op, op.workload(64, 64, 64, ranks), op.tiling()) for ranks in (8, 9)}
    assert not refusals[8]
    assert "at most 8 ranks" in refusals[9][0].message


def test_code_that_is_not_synced_gets_no_case_that_an_earlier_release_could_not_take(tree, edit):
    def plan():
        (tested,) = find_operators(Checkout.find(tree), ["small"])
        cases, notes = plan_cases(tested, choose_backend(Request(backend="sim"), tested.operator))
        return max(case.workload.ranks for case in cases), any(case.large for case in cases), " ".join(notes)

    assert plan()[:2] == (16, True)
    edit("examples/small/operator.yaml", "abbr:", "requires: [m < 1000000]\nabbr:")
    most_ranks, has_large, notes = plan()
    assert (most_ranks, has_large) == (8, False)
    assert "a full symmetric buffer, since those cases need the code that `coc-scaffold sync` gives" in notes
