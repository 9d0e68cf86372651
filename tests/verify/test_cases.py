from itertools import product

import pytest

from scaffold.errors import BadInput, Location
from scaffold.model import limits
from scaffold.model.patterns import PATTERNS
from scaffold.spec.load import parse_spec
from scaffold.spec.shapes import ShapeRow
from scaffold.verify.cases.planner import Planner


def planner(pattern, more=""):
    return Planner(parse_spec(f"name: op\nabbr: op\npattern: {pattern}\n{more}", "spec").operator, cores=20)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("more", ["", "dtypes: int8\nepilogue: [dequant, bias]\ntiles: [{m: 96, n: 160, k: 128}]"])
def test_default_cases_cover_what_they_promise(pattern, more):
    plan = planner(pattern, more)
    op, cases = plan.operator, plan.default([2, 3, 4, 8])
    harness = [case for case in cases if case.tiling]
    assert {(c.dtype, c.tiling.tile, c.transposes) for c in harness} == set(product(op.dtypes, op.tiles, op.transposes))
    for ranks in (2, 3, 4, 8):
        mine = [case for case in harness if case.workload.ranks == ranks]
        assert any(case.workload.ranks == ranks and not case.tiling for case in cases)
        assert sum(limits.rounds(op, case.workload, case.tiling, 20) >= 2 * limits.STAGES for case in mine) >= 2
        # SwiGLU needs an even N, so in moe_ffn it is half of N that can be odd.
        halves = 2 if pattern == "moe_ffn" else 1
        assert any(case.workload.n // halves % 2 and case.workload.k % 2 for case in mine)
        assert {case.dtype for case in mine if not case.exact} == set(op.dtypes)
    assert [plan.parse(case.id) for case in cases] == cases


def test_a_row_runs_on_the_rank_counts_that_suit_it():
    plan, row = planner("matmul_reduce_scatter"), ShapeRow(4, 8, 8, False, False, Location("s.csv", 2))
    cases, notes = plan.for_rows([row], [2, 3])
    assert {case.workload.ranks for case in cases} == {2}
    assert notes == ["s.csv:2: Not run on 3 ranks: the number of ranks must divide M."]
    with pytest.raises(BadInput, match=r"s\.csv:2"):
        plan.for_rows([row], [3])
