import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.sim.isa.snippets import A2, A950, BF16, DTYPES, integers, vector

COUNT = 203
"""Ends in the middle of a repeat and of a block, for every type."""

# Operands, types on Atlas A2, and the result from the sources a and b, the scalar 3 and the old target d.
ARITHMETIC = {
    "Add": ("ab", "half float int16_t int32_t", lambda a, b, d: a + b),
    "Sub": ("ab", "half int32_t", lambda a, b, d: a - b),
    "Mul": ("ab", "float int16_t", lambda a, b, d: a * b),
    "Div": ("ab", "half float", lambda a, b, d: a / b),
    "Max": ("ab", "float int32_t", lambda a, b, d: np.maximum(a, b)),
    "Min": ("ab", "half int16_t", lambda a, b, d: np.minimum(a, b)),
    "And": ("ab", "uint16_t", lambda a, b, d: a & b),
    "Or": ("ab", "int16_t", lambda a, b, d: a | b),
    "MulAddDst": ("ab", "float", lambda a, b, d: a * b + d),
    "Adds": ("a3", "float int32_t", lambda a, b, d: a + 3),
    "Muls": ("a3", "half int32_t", lambda a, b, d: a * 3),
    "Maxs": ("a3", "float", lambda a, b, d: np.maximum(a, 3)),
    "Mins": ("a3", "float", lambda a, b, d: np.minimum(a, 3)),
    "LeakyRelu": ("a3", "float", lambda a, b, d: np.where(a < 0, a * 3, a)),
    "Axpy": ("a3", "float", lambda a, b, d: a * 3 + d),
    "ShiftLeft": ("a3", "uint16_t", lambda a, b, d: a << 3),
    "ShiftRight": ("a3", "int32_t uint32_t", lambda a, b, d: a >> 3),
    "Relu": ("a", "float int32_t", lambda a, b, d: np.maximum(a, 0)),
    "Abs": ("a", "half", lambda a, b, d: abs(a)),
    "Not": ("a", "uint16_t", lambda a, b, d: ~a),
    "Exp": ("a", "float", lambda a, b, d: np.exp(a / 1)),
    "Ln": ("a", "float", lambda a, b, d: np.log(a)),
    "Sqrt": ("a", "float", lambda a, b, d: np.sqrt(a)),
    "Rsqrt": ("a", "float", lambda a, b, d: a**-0.5),
    "Reciprocal": ("a", "float", lambda a, b, d: 1 / a),
    "Duplicate": ("3", "half bfloat16_t int32_t", lambda a, b, d: np.full_like(d, 3)),
}


def arithmetic(name, ctype, arch):
    spelling = {"a": f"x({ctype})", "b": f"y({ctype})", "3": f"{ctype}(3)"}
    operands = ", ".join(spelling[letter] for letter in ARITHMETIC[name][0])
    snippet = vector(f"{name}(z({ctype}), {operands}, {COUNT})", arch)
    return pytest.param(name, DTYPES[ctype], snippet, id=f"{name}-{ctype}-{arch.catlass_arch}")


@pytest.mark.parametrize(
    ("name", "dtype", "snippet"),
    [
        *(arithmetic(name, ctype, A2) for name, (_, ctypes, _) in ARITHMETIC.items() for ctype in ctypes.split()),
        *(arithmetic(*case, A950) for case in [("Add", "bfloat16_t"), ("Sub", "int8_t"), ("Mul", "int64_t")]),
    ],
)
def test_count_form_computes_exactly_count_elements(name, dtype, snippet):
    a, b, d = (integers(300, dtype, 40, seed) for seed in range(3))
    with np.errstate(all="ignore"):
        expected = np.concatenate([ARITHMETIC[name][2](a, b, d)[:COUNT], d[COUNT:]])
    assert_allclose(snippet(a, b, z=d).astype(float), expected.astype(float), rtol=3e-7)


STRIDED = vector("Sub(z(float), x(float), y(float), 19, 3, {2, 1, 0, 7, 8, 1})")
BIT_MASK = vector("uint64_t mask[] = {0x8000000000000005, 3}; Muls(z(half), x(half), half(2), mask, 2, {1, 1, 8, 8})")
REGISTER = vector("""
    SetVectorMask<float>(5);
    Adds<float, false>(z(float), x(float), 1.0f, MASK_PLACEHOLDER, 2, {});
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(70);
    Duplicate<float, false>(z(float)[128], 9.0f, MASK_PLACEHOLDER, 1, 1, 8);
    SetMaskNorm();
    ResetMask();
    Copy<float, false>(z(float)[256], x(float), MASK_PLACEHOLDER, 1, {1, 1, 8, 8})""")


def test_strides_count_blocks_of_32_bytes():
    a, b = np.arange(200, dtype="f"), np.arange(200, dtype="f") * 1000
    expected = np.zeros(200, "f")
    for repeat, lane in np.ndindex(3, 19):
        block, place = divmod(lane, 8)
        expected[56 * repeat + 16 * block + place] = a[64 * repeat + lane] - b[8 * repeat + place]
    assert_array_equal(STRIDED(a, b, z=np.zeros(200, "f")), expected)


def test_a_bit_mask_picks_lanes_in_every_repeat():
    result = BIT_MASK(np.ones(256, "e"), z=np.zeros(256, "e"))
    assert list(np.flatnonzero(result == 2)) == [0, 2, 63, 64, 65, 128, 130, 191, 192, 193]


def test_the_mask_register_serves_instructions_that_do_not_set_it():
    expected = np.zeros(400, "f")
    expected[0:5] = expected[64:69] = 2
    expected[128:198] = 9
    expected[256:320] = 1
    assert_array_equal(REGISTER(np.ones(400, "f"), z=np.zeros(400, "f")), expected)


def cast(source, target, mode, values, expected, arch=A2):
    code = f"SetDeqScale(half(0.5)); Cast(z({target}), x({source}), RoundMode::CAST_{mode}, {len(values)})"
    arrays = np.array(values, DTYPES[source]), np.array(expected, DTYPES[target])
    return pytest.param(vector(code, arch), *arrays, id=f"{source}-{target}-{mode}")


TIES = [-2.5, -0.5, 0.5, 1.5, 2.5, 2.75]
HALF_TIES = [2049, 2051, -2049, 70000]
"""Halves are 2 apart from 2048, and end at 65504."""


@pytest.mark.parametrize(
    ("snippet", "values", "expected"),
    [
        cast("float", "int32_t", "RINT", TIES, [-2, 0, 0, 2, 2, 3]),
        cast("float", "int32_t", "ROUND", TIES, [-3, -1, 1, 2, 3, 3]),
        cast("float", "int16_t", "FLOOR", TIES, [-3, -1, 0, 1, 2, 2]),
        cast("half", "int32_t", "CEIL", TIES, [-2, 0, 1, 2, 3, 3]),
        cast("float", "float", "TRUNC", TIES, [-2, 0, 0, 1, 2, 2]),
        cast("float", "half", "NONE", HALF_TIES, [2048, 2052, -2048, np.inf]),
        cast("float", "half", "ROUND", HALF_TIES, [2050, 2052, -2050, np.inf]),
        cast("float", "half", "FLOOR", HALF_TIES, [2048, 2050, -2050, 65504]),
        cast("float", "half", "ODD", HALF_TIES, [2050, 2050, -2050, 65504]),
        cast("float", "half", "CEIL", [2.0**-30], [2.0**-24]),
        cast("float", "bfloat16_t", "RINT", [257, 259, np.nan], [256, 260, np.nan]),
        cast("float", "bfloat16_t", "TRUNC", [259, -259], [258, -258]),
        cast("half", "float", "NONE", [2.0**-24, -65504], [2.0**-24, -65504]),
        cast("bfloat16_t", "float", "NONE", [2.0**100, -3], [2.0**100, -3], A950),
        cast("half", "int8_t", "NONE", [300, -300, 2.5, np.nan], [127, -128, 2, 0]),
        cast("half", "uint8_t", "RINT", [300, -1], [255, 0]),
        cast("int8_t", "half", "NONE", [-128, 127], [-128, 127]),
        cast("int32_t", "float", "NONE", [2**24 + 1, 2**24 + 3], [2**24, 2**24 + 4], A950),
        cast("int32_t", "float", "CEIL", [2**24 + 1], [2**24 + 2]),
        cast("int32_t", "half", "NONE", [7, -9], [3.5, -4.5]),
        cast("int64_t", "int32_t", "NONE", [2**40, -5], [2**31 - 1, -5]),
    ],
)
def test_cast_rounds_and_saturates(snippet, values, expected):
    assert_array_equal(snippet(values, z=np.zeros_like(expected)).astype(float), expected.astype(float))


TO_INT4 = vector("Cast(z(int4b_t), x(half), RoundMode::CAST_NONE, 4)")
FROM_INT4 = vector("Cast(z(half), x(int4b_t), RoundMode::CAST_NONE, 4)")
CAST_ROWS = vector("Cast(z(float), x(bfloat16_t), RoundMode::CAST_NONE, 40, 3, {1, 1, 5, 3})")
BRCB = vector("Brcb(z(float), x(float), 2, {2, 16})")
SERIES = vector("ArithProgression(z(int32_t), 5, -2, 70); CreateVecIndex(z(int32_t)[72], 10, 3)")
SCALARS = vector("z(float).SetValue(1, x(float).GetValue(2) + gy(float).GetValue(3)); z(float)(2) = x(float)(1)")


def test_int4_puts_the_first_element_in_the_low_half_of_a_byte():
    assert list(TO_INT4(np.array([6, 7, -9, -1], "e"), z=np.zeros(2, "B"))) == [0x76, 0xF8]
    assert list(FROM_INT4(np.array([0x76, 0xF8], "B"), z=np.zeros(4, "e"))) == [6, 7, -8, -1]


def test_cast_takes_its_repeat_length_from_the_wider_type():
    rows = integers((3, 48), BF16)
    assert_array_equal(CAST_ROWS(rows, z=np.zeros((3, 40), "f")), rows[:, :40].astype("f"))


def test_brcb_fills_a_block_with_each_element():
    result = BRCB(np.arange(1, 17, dtype="f"), z=np.zeros((16, 2, 8), "f"))
    assert_array_equal(result[:, 0], np.arange(1, 17)[:, None].repeat(8, 1))
    assert not result[:, 1].any()


def test_series():
    assert list(SERIES(z=np.zeros(76, "i"))) == [*range(5, -135, -2), 0, 0, 10, 11, 12, 0]


def test_scalar_loads_and_stores():
    assert list(SCALARS(np.arange(4, dtype="f"), np.arange(4, dtype="f") * 10, z=np.zeros(4, "f"))) == [0, 32, 1, 0]


@pytest.mark.parametrize(
    ("snippet", "targets", "places"),
    [
        (vector("Gather(z(half), x(half), y(uint32_t), 6, 300)"), np.r_[:300], np.r_[:300]),
        (vector("Gather(z(half), x(half), y(uint32_t), 6, 5, 2, 1)"), np.r_[:5, 16:21], np.r_[:5, 128:133]),
    ],
)
def test_gather(snippet, targets, places):
    table, indices = np.arange(1000, dtype=np.float16), integers(300, np.uint32, 900)
    expected = np.zeros(320, np.float16)
    expected[targets] = table[3 + indices[places]]
    assert_array_equal(snippet(table, 2 * indices, z=np.zeros_like(expected)), expected)
