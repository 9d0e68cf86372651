"""The tiling that an example chooses: it is accepted, and the host class and Python agree on it."""

import subprocess
from itertools import product

import pytest

from scaffold.checkout import Checkout
from scaffold.errors import BadInput
from scaffold.model import limits
from scaffold.model.dtypes import BF16, FP16
from scaffold.model.index import index
from scaffold.model.patterns import PATTERNS
from scaffold.model.sizes import Comm, Tile, Tiling
from scaffold.model.tilings import LEAST_COMM, tiling_for
from scaffold.spec.load import parse_spec
from scaffold.verify.backends.sim import SimBackend
from scaffold.verify.request import Request
from scaffold.verify.under_test import find_operators

FIELDS = "tile_m: 2, block_m: 2, data_split: 16, npu_split: 1, m0: 256, n: 8192, k: 1024, ranks: 2"
TUNED = f"""\
tuned:
  - {{m: 16, interval: 7, {FIELDS}}}
  - {{m: 24, interval: 8, {FIELDS}}}
  - {{m: 4096, min_m: 1000, interval: 9, {FIELDS}}}
"""
SHAPES = list(product((1, 8, 15, 17, 24, 168, 1000, 4096, 2**20), (1, 8192, 70001), (3, 1024, 200_000, 2**24)))


def spec(pattern="matmul_allreduce", more="", name="op"):
    return parse_spec(f"name: {name}\nabbr: {name}\npattern: {pattern}\n{more}", "spec")


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize(
    "more", ["", "dtypes: int8\nepilogue: [dequant, gelu]", "tiles: [{m: 48, n: 512, k: 64, l0_k: 16}, {m: 16, n: 16}]"]
)
def test_the_default_is_accepted_wherever_any_tiling_is(pattern, more):
    op, accepted = spec(pattern, more).operator, 0
    for turn, shape in enumerate(SHAPES):
        workload, cores = op.workload(*shape, (8, 2, 1, 3, 4)[turn % 5]), (20, 24, 36)[turn % 7 % 3]
        possible = any(not limits.broken(op, workload, Tiling(tile, LEAST_COMM), cores) for tile in op.tiles)
        assert possible != bool(limits.broken(op, workload, tiling_for(op, workload, op.dtypes[0], cores), cores))
        accepted += possible
    # moe_ffn needs an even N, which only a third of the shapes have.
    assert accepted > len(SHAPES) / (5 if op.pattern.combines else 3)


def test_comm_fixes_the_tiling_and_its_absence_survives_saving():
    fixed, free = spec(more="comm: {interval: 5}"), spec()
    for each in (fixed, free):
        assert parse_spec(each.text, "saved").operator == each.operator
    chosen = [
        {tiling_for(op, op.workload(m, 8192, 1024, 2), FP16) for m in (1, 200, 16384)}
        for op in (fixed.operator, free.operator)
    ]
    assert chosen[0] == {Tiling(Tile(128, 256, 256, 64), Comm(5, 64, 64, 16, 1))}
    assert len(chosen[1]) > 1


def test_only_the_default_tiles_of_int8_are_deeper():
    int8 = "dtypes: int8\nepilogue: dequant\n"
    assert spec(more=int8).operator.tiles == (Tile(128, 256, 512, 128), Tile(256, 128, 512, 128))
    assert spec(more=int8 + "tiles: [{m: 128, n: 256}]").operator.tiles == (Tile(128, 256, 256, 64),)


def test_a_tuned_entry_covers_a_range_of_m():
    op = spec(more=TUNED).operator

    def interval(m, dtype=FP16, n=8192):
        tiling = tiling_for(op, op.workload(m, n, 1024, 2), dtype)
        return tiling.comm.interval if tiling.comm.tile_m == 2 and tiling.comm.block_m == 2 else None

    wanted = {8: None, 9: 7, 15: 7, 16: 7, 17: 8, 24: 8, 25: None, 999: None, 1000: 9, 4096: 9, 4097: None}
    assert {m: interval(m) for m in wanted} == wanted
    assert interval(16, BF16) is interval(16, n=8191) is None
    with pytest.raises(BadInput, match=r"min_m \(5000\) is larger"):
        spec(more=TUNED.replace("1000", "5000"))


def test_calls_print_and_evaluate():
    formula = index("2 * where(a < 3, min(a, 1), ceil_div(a, 4)) + gcd(a, max(6, 2))")
    assert (
        formula.cpp
        == "2 * (a < 3 ? std::min<uint64_t>(a, 1) : (a + 4 - 1) / 4) + std::gcd(a, std::max<uint64_t>(6, 2))"
    )
    assert [formula.evaluate({"a": a}) for a in (2, 9)] == [4, 9]


def test_the_host_class_chooses_what_python_does(cli, sandbox):
    """One program asks three host classes, which have both rules, experts and tuned entries between them."""
    specs = [
        spec("matmul_allreduce", TUNED, "first"),
        spec("allgather_matmul", "dtypes: int8\nepilogue: dequant", "second"),
        spec("grouped_matmul_alltoallv", "", "third"),
    ]
    lines, calls, wanted = [], [], []
    for each in specs:
        op = each.operator
        (sandbox.parent / "spec.yaml").write_text(each.text)
        assert cli("new", "--spec", sandbox.parent / "spec.yaml", cwd=sandbox).returncode == 0
        lines.append(f'#include "../{op.names.snake}/{op.names.snake}_host.h"')
        for shape, ranks in product([(0, 0, 0), *SHAPES], (2, 8)):
            calls.append(f"Print({op.names.host_class}::TilingFor({ranks}, {', '.join(map(str, shape))}));")
            tile, comm = tiling_for(op, op.workload(*shape, ranks), op.dtypes[0])
            wanted.append(" ".join(map(str, (*tile[:3], *comm))))
    members = ("m0", "n0", "k0", "commInterval", "commTileM", "commBlockM", "commDataSplit", "commNpuSplit")
    printed = ' << " " << '.join(f"t.{member}" for member in members)
    lines += [f"[[gnu::noinline]] void Print(CocTilingParams t) {{ std::cout << {printed} << std::endl; }}"]
    (sandbox / "examples/first/main.cpp").write_text("\n".join([*lines, "int main() {", *calls, "}"]))
    (tested,) = find_operators(Checkout.find(sandbox), ["first"])
    built = SimBackend(Request()).build(tested.example())
    assert subprocess.check_output([built.executable], text=True).splitlines() == wanted
