import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scaffold.errors import BadInput
from tests.pto.projects import operator

KIB = 1024


@pytest.mark.parametrize(
    ("shape", "table"),
    [
        ((512, 2048, 1536), (128, 2048, 256, 128, 64, 256)),
        ((6144, 6144, 6144), (1536, 6144, 1024, 128, 64, 256)),
    ],
)
def test_arrives_at_the_tilings_that_pto_publishes(shape, table):
    op = operator(shape=dict(zip("mkn", shape, strict=True)), cores=24)
    assert tuple(op.tiling.table().values()) == table


def test_a_small_problem_leaves_cores_idle():
    assert operator(shape={"m": 16, "k": 64, "n": 32}, cores=24).block_dim == 2


sides = st.integers(1, 70) | st.integers(1, 1500)
layouts = st.sampled_from(["ND", "DN"])
pins = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("baseM", "baseK", "baseN"), st.sampled_from([16, 32, 64, 96, 256])),
        **dict.fromkeys(("singleCoreM", "singleCoreN"), st.integers(20, 900)),
    },
)
specs = st.fixed_dictionaries(
    {
        "shape": st.fixed_dictionaries({"m": sides, "k": sides | st.just(65535), "n": sides}),
        "cores": st.integers(1, 32),
        "dtypes": st.sampled_from(["fp16", "bf16", "int8"]),
        "layouts": st.fixed_dictionaries({"a": layouts, "b": layouts}),
        "epilogue": st.sampled_from([[], ["bias"]]),
        "tiling": st.just({}) | pins,
    }
)


@settings(max_examples=120)
@given(specs)
def test_plans_fit_and_cover_the_output_exactly_once(keys):
    try:
        op = operator(**keys)
    except BadInput:
        assert keys["tiling"], "Only an override can leave no plan."
        assume(False)
    (m, k, n), (core, base) = op.gemm.shape, op.tiling
    size = 1 if keys["dtypes"] == "int8" else 2

    for key, value in keys["tiling"].items():
        assert op.tiling.table()[key] == min(value, {"singleCoreM": m, "singleCoreN": n}.get(key, value))
    assert 2 * base.m * base.k * size <= 64 * KIB
    assert 2 * base.n * base.k * size <= 64 * KIB
    assert base.m * base.n * 4 <= 128 * KIB
    assert not keys["epilogue"] or base.n * 4 <= KIB
    assert max(base) <= 4095
    assert base.m % 16 == base.n % 16 == base.k * size % 32 == 0
    assert keys["layouts"]["a"] == "ND" or base.m * size % 32 == 0
    assert keys["layouts"]["b"] == "DN" or base.n * size % 32 == 0
    assert core.k == k
    assert op.block_dim <= keys["cores"]

    writes = np.zeros((m, n), np.int8)
    blocks = set()
    for index in range(op.block_dim):
        top, left = index % op.grid[0] * core.m, index // op.grid[0] * core.n
        share = writes[top : top + core.m, left : left + core.n]
        assert share.size
        for row in range(0, share.shape[0], base.m):
            for column in range(0, share.shape[1], base.n):
                block = share[row : row + base.m, column : column + base.n]
                block += 1
                blocks.add(block.shape)
    assert (writes == 1).all()
    assert op.block_sides == tuple(map(set, zip(*blocks, strict=True)))
