"""Casts on every code of the 8- and 4-bit formats and on every 16-bit number, and the products of those formats."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.sim.isa.small_floats import ML_DTYPES, packed, unpacked, values_of
from tests.sim.isa.snippets import A950, BF16, DTYPES, cube, vector

E4M3, E5M2, HIF8, E2M1, E1M2 = "fp8_e4m3fn_t", "fp8_e5m2_t", "hifloat8_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t"
COUNT = 16384
EVERY_16_BITS = np.arange(1 << 16).astype(np.uint16)


def cast(target, source, mode, count=COUNT):
    return vector(f"Cast(z({target}), x({source}), RoundMode::CAST_{mode}, {count})", A950)


def codes_for(snippet, numbers, ctype):
    like = packed(np.zeros(COUNT), ctype)
    return np.concatenate([unpacked(snippet(part, z=like), ctype) for part in numbers.reshape(-1, COUNT)])


def assert_same_numbers(actual, expected):
    assert_array_equal(actual, expected)
    assert_array_equal(np.signbit(actual)[expected == 0], np.signbit(expected)[expected == 0])


WIDENINGS = [
    (E4M3, "float"),
    (E5M2, "float"),
    (HIF8, "float"),
    (HIF8, "half"),
    (E2M1, "bfloat16_t"),
    (E1M2, "bfloat16_t"),
]


@pytest.mark.parametrize(
    ("source", "target", "snippet"), [(*pair, cast(pair[1], pair[0], "NONE", 256)) for pair in WIDENINGS]
)
def test_every_code_widens_to_its_value(source, target, snippet):
    values = values_of(source)
    codes = np.arange(256) % len(values)
    result = snippet(packed(codes, source), z=np.zeros(256, DTYPES[target]))
    assert_same_numbers(result.astype(np.float32), values[codes])


def from_floats(ctype, mode):
    """Takes the upper half of each float from x, and the lower half from y."""
    join = f"for (int i = 0; i < {COUNT}; i += 128) {{ using namespace Reg; RegTensor<uint16_t> low, high;"
    join += "MaskReg all = CreateMask<uint16_t>(); LoadAlign(high, pointer(x, uint16_t) + i);"
    join += "LoadAlign(low, pointer(y, uint16_t));"
    join += "StoreAlign<uint16_t, StoreDist::DIST_INTLV_B16>(pointer(fresh, uint16_t) + 2 * i, low, high, all); }"
    return vector(join + f"Cast(z({ctype}), fresh(float), RoundMode::CAST_{mode}, {COUNT})", A950)


def nearest_hif8(numbers):
    """Ties go away from zero. The code of infinity stands where 1.5 * 2^15 would."""
    ladder = np.unique(np.nan_to_num(np.abs(values_of(HIF8)), posinf=1.5 * 2**15))
    nearest = ladder[np.searchsorted((ladder[1:] + ladder[:-1]) / 2, np.abs(numbers), side="right")]
    signed = np.copysign(np.where(nearest > 2**15, np.inf, nearest), numbers) + 0.0
    return np.where(np.isnan(numbers), np.nan, signed)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("ctype", "snippet"),
    [(ctype, from_floats(ctype, "ROUND" if ctype == HIF8 else "RINT")) for ctype in (E4M3, E5M2, HIF8)],
)
def test_floats_round_to_8_bits(ctype, snippet):
    """Every upper half, with the lower halves that put it on a tie, just above one, and just below one."""
    for lower in (0, 1, 0xFFFF):
        numbers = (EVERY_16_BITS.astype(np.uint32) << 16 | lower).view(np.float32)
        codes = codes_for(
            lambda upper, z, lower=lower: snippet(upper, np.full(128, lower, np.uint16), z=z), EVERY_16_BITS, ctype
        )
        expected = nearest_hif8(numbers) if ctype == HIF8 else numbers.astype(ML_DTYPES[ctype]).astype(np.float32)
        assert_same_numbers(values_of(ctype)[codes], expected)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("snippet", [cast(HIF8, "half", "ROUND")])
def test_every_half_rounds_to_hif8(snippet):
    numbers = EVERY_16_BITS.view(np.float16)
    assert_same_numbers(values_of(HIF8)[codes_for(snippet, numbers, HIF8)], nearest_hif8(numbers.astype(np.float32)))


ROUNDINGS = {
    "RINT": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ROUND": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("ctype", "mode", "snippet"),
    [
        (ctype, mode, cast(ctype, "bfloat16_t", mode))
        for ctype, mode in [(E2M1, "RINT"), *((E1M2, each) for each in ROUNDINGS)]
    ],
)
def test_every_bfloat16_rounds_to_4_bits(ctype, mode, snippet):
    numbers = EVERY_16_BITS.view(BF16)
    exact = np.nan_to_num(numbers.astype(np.float32)).astype(np.float64)
    expected = exact.astype(ML_DTYPES[E2M1]) if ctype == E2M1 else np.clip(ROUNDINGS[mode](exact * 4), -7, 7) / 4
    assert_same_numbers(values_of(ctype)[codes_for(snippet, numbers, ctype)], expected.astype(np.float32))


M, N, K = 37, 42, 192
SCALES = 16384
"""Where the scales start in x and y, and in L1."""


def load(side, ctype, rows, scaled, built_in=False):
    """Code that takes `rows` x K and its scales from GM to L0. The load of the scales starts one fractal in."""
    l1, l0, gm = ("l1a", "l0a", "gx") if side == "a" else ("l1b", "l0b", "gy")
    row_bytes = K // 2 if "fp4" in ctype else K
    code = f"DataCopy({l1}({ctype}), {gm}({ctype}), Nd2NzParams(1, {rows}, {row_bytes}, 0, {row_bytes}, 48, 1, 0));"
    steps, scale_steps = f"0, 0, 3, {row_bytes // 32}, 3, 3, false", "0, 1, 3, 3, 4, 3"
    if not scaled:
        return code + f"Drain(); LoadData({l0}({ctype}), {l1}({ctype}), LoadData2DParamsV2({steps}, 0));"
    pairs = f"[{SCALES // 2}]"
    code += f"DataCopy({l1}(half){pairs}, {gm}(half){pairs}, Dn2NzParams(1, 4, {rows}, 0, 4, 4, 1, 0)); Drain();"
    target, scales = f"{l0}({ctype})[4096]", f"{l1}(fp8_e8m0_t)[{SCALES}]"
    if built_in:
        code += f"load_cbuf_to_c{side}_s4(({ctype} *){target}.GetPhyAddr(), pointer({l1}, {ctype}), {steps});"
        return (
            code + f"load_cbuf_to_c{side}_mx({target}.GetPhyAddr() / 16, (void *){scales}.GetPhyAddr(), {scale_steps});"
        )
    return code + f"LoadData({target}, {l1}({ctype}), {scales}, {{{steps}, 0}}, {{{scale_steps}}});"


def product(left, right, call, built_in=False):
    scaled = call != "plain"
    types = [
        {E4M3: "mx_fp8_e4m3_t", E5M2: "mx_fp8_e5m2_t"}.get(each, each) if call == "Mmad" else each
        for each in (left, right)
    ]
    code = load("a", left, M, scaled, built_in) + load("b", right, N, scaled, built_in) + "Drain();"
    operands = f"l0a({types[0]})[{4096 * scaled}], l0b({types[1]})[{4096 * scaled}]"
    code += f"{call if scaled else 'Mmad'}(l0c(float), {operands}, MmadParams({M}, {N}, {K}, 0, false, true)); Drain();"
    return (
        left,
        right,
        scaled,
        cube(code + f"Fixpipe(gz(float), l0c(float), FixpipeParamsC310<>({N}, {M}, 48, {N}))", A950),
    )


def operand(rng, ctype, rows, scaled):
    """The bytes and the values of a matrix. They are multiples of 1/8 up to 12, so its products are exact in fp32."""
    values = values_of(ctype)
    small = np.flatnonzero(np.isin(values, np.arange(-24, 25) / 4))
    codes, scales = rng.choice(small, (rows, K)), rng.integers(126, 129, (rows, 8), np.uint8)
    factors = np.repeat(values_of("fp8_e8m0_t")[scales[:, 2:]], 32, axis=1) if scaled else 1
    data = packed(codes, ctype).tobytes().ljust(SCALES, b"\0") + scales.tobytes()
    return np.frombuffer(data, np.uint8), values[codes] * factors


@pytest.mark.parametrize(
    ("left", "right", "scaled", "snippet"),
    [
        product(E4M3, E5M2, "plain"),
        product(HIF8, HIF8, "plain"),
        product(E5M2, E4M3, "Mmad"),
        product(E4M3, E4M3, "MmadMx"),
        product(E2M1, E1M2, "Mmad"),
        product(E2M1, E2M1, "MmadMx", built_in=True),
    ],
)
def test_product(left, right, scaled, snippet):
    rng = np.random.default_rng(0)
    (x, a), (y, b) = operand(rng, left, M, scaled), operand(rng, right, N, scaled)
    assert_array_equal(snippet(x, y, z=np.zeros((M, N), np.float32)), a @ b.T)
    assert not snippet(x, y, z=np.zeros((M, N), np.float32), dry=True).any()
