import math
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.sim.isa.snippets import A2, A950, BF16, DTYPES, integers, vector

COUNT = 203
MODES = ("LT", "GT", "EQ", "LE", "GE", "NE")
ACTIVATIONS = {
    "Tanh": math.tanh,
    "Erf": math.erf,
    "Sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
    "Silu": lambda x: x * (1 + math.tanh(x / 2)) / 2,
}


def bits(flags):
    return np.packbits(flags, bitorder="little")


@pytest.mark.parametrize(
    ("mode", "snippet"),
    [(mode, vector(f"Compare(z(uint8_t), x(float), y(float), CMPMODE::{mode}, 128)")) for mode in MODES],
)
def test_compare(mode, snippet):
    a, b = integers(128, np.float32, 2), integers(128, np.float32, 2, seed=1)
    a[5] = np.nan
    result = snippet(a, b, z=np.full(17, 7, np.uint8))
    assert_array_equal(result, [*bits(getattr(operator, mode.lower())(a, b)), 7])


@pytest.mark.parametrize(
    ("dtype", "snippet"),
    [
        (np.float16, vector("CompareScalar(z(uint8_t), x(half), half(1), CMPMODE::EQ, 256)")),
        (np.int32, vector("Compares(z(uint8_t), x(int32_t), 1, CMPMODE::EQ, 256)")),
        (BF16, vector("Compares(z(uint8_t), x(bfloat16_t), bfloat16_t(1), CMPMODE::EQ, 128, 2, {})", A950)),
    ],
)
def test_compare_with_a_scalar(dtype, snippet):
    a = integers(256, dtype, 2)
    assert_array_equal(snippet(a, z=np.zeros(32, np.uint8)), bits(a == 1))


STRIDED_COMPARE = vector("Compare(z(uint8_t), x(float), y(float), CMPMODE::GT, 3, 2, {1, 1, 1, 8, 16, 0})")


def test_compare_follows_strides_and_ignores_the_mask_on_atlas_a2():
    a, b = integers((2, 128), np.float32), integers(64, np.float32, seed=1)
    assert_array_equal(STRIDED_COMPARE(a, b, z=np.zeros(16, np.uint8)), bits(a[:, :64] > b))


def select(other, mode, extent, arch=A2):
    return vector(f"Select(z(float), y(uint8_t), x(float), {other}, SELMODE::VSEL_{mode}, {extent})", arch)


LANES = np.arange(256)


@pytest.mark.parametrize(
    ("snippet", "bit", "scalar", "written"),
    [
        (select("x(float)[256]", "TENSOR_TENSOR_MODE", COUNT), LANES, None, LANES < COUNT),
        (select("x(float)[256]", "CMPMASK_SPR", COUNT), LANES % 64, None, LANES < COUNT),
        (select("x(float)[256]", "TENSOR_TENSOR_MODE", "10, 4, {}"), LANES, None, LANES % 64 < 10),
        (select("0.5f", "TENSOR_SCALAR_MODE", COUNT, A950), LANES, 0.5, LANES < COUNT),
        (select("0.5f", "TENSOR_SCALAR_MODE", "10, 4, {}"), LANES, 0.5, LANES % 64 < 10),
    ],
)
def test_select(snippet, bit, scalar, written):
    x, flags = np.arange(512, dtype=np.float32), integers(256, np.uint8, 1)
    chosen = np.where(flags[bit], x[:256], scalar or x[256:])
    assert_array_equal(snippet(x, bits(flags), z=np.full(256, -1, np.float32)), np.where(written, chosen, -1))


RAGGED_CLAMP = vector(
    "Adds(fresh(float), x(float), 0.0f, 3); Drain(); CompareScalar(y(uint8_t), fresh(float), 0.0f, CMPMODE::GT, 64);"
    "Select(z(float), y(uint8_t), fresh(float), 9.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 3)"
)


def test_stale_neighbours_do_not_spoil_a_comparison():
    assert_array_equal(RAGGED_CLAMP(np.float32([1, -2, 3]), z=np.zeros(3, np.float32)), [1, 9, 3])


def activation(name, ctype, scratch="y(uint8_t), ", arch=A2, before=""):
    snippet = vector(f"{before}{name}(z({ctype}), x({ctype}), {scratch}{COUNT})", arch)
    return pytest.param(ACTIVATIONS[name], DTYPES[ctype], snippet, id=f"{name}-{ctype}-{arch.catlass_arch}")


@pytest.mark.parametrize(
    ("function", "dtype", "snippet"),
    [
        *(activation(name, ctype) for name in ("Tanh", "Erf", "Sigmoid") for ctype in ("half", "float")),
        activation("Silu", "float", scratch=""),
        activation("Erf", "float", scratch="", arch=A950),
        activation(
            "Tanh", "float", "", before="TPipe p; TBuf<TPosition::VECCALC> b; p.InitBuffer(b, 3 * ARRAY_BYTES);"
        ),
    ],
)
def test_activation(function, dtype, snippet):
    x = np.linspace(-6, 6, COUNT).astype(dtype)
    result = snippet(x, z=np.full(COUNT + 1, 7, dtype))
    assert_allclose(result, [*(function(float(value)) for value in x), 7], rtol=4 * np.finfo(dtype).eps)
