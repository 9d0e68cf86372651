"""`verify --large` finds offsets that are kept in 32 bits."""

import pytest

from scaffold.spec.load import parse_spec
from scaffold.verify.cases.large import large_cases
from scaffold.verify.cases.planner import Planner

KERNEL = "include/catccos/dgemm/kernel/small.hpp"
LARGE_A = "r2-fp16-nn-m68000n16k66048-large-tile128-i1t64b64d16p1"
POINTER = "reinterpret_cast<__gm__ Element *>(ptr) + offset"


@pytest.mark.parametrize(
    ("offset", "kinds"), [("int64_t", []), ("int32_t", ["out-of-bounds"]), ("uint32_t", ["wrapped-offset"])]
)
def test_an_offset_needs_64_bits(verify, edit, offset, kinds):
    edit(KERNEL, POINTER, POINTER.replace("offset", f"static_cast<{offset}>(offset)"))
    code, report, operator = verify("--large", "--case", LARGE_A)
    faults = operator["cases"][0]["faults"]
    assert (code, sorted({fault["kind"] for fault in faults})) == (bool(kinds), kinds)
    assert all(fault["sites"][0]["file"] == KERNEL for fault in faults)
    assert "only addresses" in report["ran_on"]
    assert "--large" in report["narrowed_by"]


@pytest.mark.parametrize("pattern", ["matmul_reduce_scatter", "allgather_matmul", "alltoallv_grouped_matmul"])
def test_each_matrix_gets_past_32_bits(pattern):
    op = parse_spec(f"name: big\nabbr: big\npattern: {pattern}\n", "big.yaml").operator
    planner = Planner(op, 20)
    cases, notes = large_cases(planner, 2)
    assert not notes
    assert [planner.parse(case.id) for case in cases] == cases
    for tensor in op.tensors[:3]:
        assert any(tensor.elements.evaluate(case.workload.variables) > 1.2 * 2**32 for case in cases), tensor.name


@pytest.mark.parametrize("flags", [("--large", "--quick"), ("--large", "--backend", "npu"), ("--case", LARGE_A)])
def test_it_does_not_mix_with_runs_that_compute(cli, tree, flags):
    done = cli("verify", *flags, cwd=tree)
    assert (done.returncode, "--large" in done.stderr) == (2, True)
