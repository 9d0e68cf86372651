import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.sim.isa.snippets import A2, A950, integers, vector

KINDS = {"Sum": np.sum, "Max": np.max, "Min": np.min}
VALUES = integers((3, 64), "f", 1000)


def each_kind(code):
    return [pytest.param(reduce, vector(code.replace("KIND", kind)), id=kind) for kind, reduce in KINDS.items()]


@pytest.mark.parametrize(("reduce", "snippet"), each_kind("BlockReduceKIND(z(float), x(float), 3, 64, 1, 1, 8)"))
def test_each_block(reduce, snippet):
    assert_array_equal(snippet(VALUES, z=np.zeros(24, "f")), reduce(VALUES.reshape(24, 8), axis=1))


@pytest.mark.parametrize(
    ("snippet", "idle"),
    [
        (vector("BlockReduceMax(z(float), x(float), 1, 9, 1, 1, 8)", arch), idle)
        for arch, idle in [(A2, 7), (A950, -np.inf)]
    ],
)
def test_blocks_without_an_active_lane(snippet, idle):
    assert list(snippet(np.arange(64, dtype="f"), z=np.full(3, 7, "f"))) == [7, 8, idle]


@pytest.mark.parametrize(
    ("reduce", "snippet"),
    each_kind("WholeReduceKIND(z(float), x(float), 50, 3, 2, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)"),
)
def test_each_repeat(reduce, snippet):
    assert_array_equal(snippet(VALUES, z=np.zeros((3, 2), "f"))[:, 0], reduce(VALUES[:, :50], axis=1))


@pytest.mark.parametrize(("reduce", "snippet"), each_kind("ReduceKIND(z(float), x(float), y(float), 150)"))
def test_everything(reduce, snippet):
    assert list(snippet(VALUES, z=np.zeros(2, "f"))) == [reduce(VALUES.ravel()[:150]), 0]


WITH_INDEX = vector("ReduceMax(z(float), x(float), y(float), 150, true)")
HALF_SUM = vector("WholeReduceSum(z(half), x(half), 4, 1, 1, 1, 8)")


def test_the_index_is_that_of_the_first_maximum():
    values = np.zeros(150, "f")
    values[[70, 140]] = 5
    result = WITH_INDEX(values, z=np.zeros(2, "f"))
    assert (result[0], result.view("I")[1]) == (5, 70)


def test_sums_round_pair_by_pair():
    # (2048 + 1) + (1 + 1) is 2048 + 2. From left to right it would be 2048, and exactly it would round to 2052.
    assert HALF_SUM(np.array([2048, 1, 1, 1], "e"), z=np.zeros(1, "e")) == 2050


RECORD = np.dtype([("score", "f"), ("index", "I")])
SORT32 = vector("Sort32(z(float), x(float), y(uint32_t), 2)")
FULL_SORT = vector("""
    LocalTensor<float> scores, sorted = fresh(float), scratch = fresh(float)[1024];
    Concat(scores, x(float), scratch, 3);
    Sort<float, true>(sorted, scores, y(uint32_t), scratch, 3);
    PipeBarrier<PIPE_V>();
    Extract(z(float), z(uint32_t)[GetSortLen<float>(48)], sorted, 3)""")
MERGE = """
    uint16_t lengths[4] = {3, 2};
    uint32_t taken[4] = {};
    MrgSort<float, STOP>(z(float), {x(float), y(float), y(float), y(float)}, lengths, taken, 0b11, 1);
    z(uint32_t).SetValue(17, taken[0] * 10 + taken[1])"""


def test_sort32_sorts_each_32_and_keeps_ties_in_order():
    scores = integers((2, 32), "f", 3)
    result = SORT32(scores, np.tile(np.arange(32, dtype="I"), 2), z=np.zeros((2, 32), RECORD))
    assert_array_equal(result["index"], np.argsort(-scores, kind="stable"))
    assert_array_equal(result["score"], -np.sort(-scores))


def test_full_sort_and_extract():
    scores = integers(96, "f", 9)
    values, indices = FULL_SORT(scores, np.arange(96, dtype="I"), z=np.zeros((2, 96), "f"))
    assert_array_equal(values, -np.sort(-scores))
    assert_array_equal(indices.view("I"), np.argsort(-scores, kind="stable"))


@pytest.mark.parametrize(
    ("snippet", "indices", "taken"),
    [
        (vector(MERGE.replace("STOP", "false")), [1, 2, 4, 5, 3], 0),
        (vector(MERGE.replace("STOP", "true")), [1, 2, 4, 5, 0], 22),
    ],
)
def test_merge(snippet, indices, taken):
    first, second = np.array([(9, 1), (7, 2), (1, 3)], RECORD), np.array([(7, 4), (5, 5)], RECORD)
    result = snippet(first, second, z=np.zeros(9, RECORD))["index"]
    assert (list(result[:5]), result[8]) == (indices, taken)
