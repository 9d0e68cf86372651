"""Ascend950's MicroAPI. A register has 256 bytes."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.sim.isa.small_floats import packed, values_of
from tests.sim.isa.snippets import A950, BF16, DTYPES, dma, integers, registers

BYTES = (np.arange(1024) * 7 % 251).astype(np.uint8)
WORDS, LONGS = BYTES.view(np.uint16), BYTES.view(np.uint32)


def computed(ctype, code, result=None):
    """`code` finds a and b loaded, d full of ones, and the masks `all` and `some`. It leaves its answer in d."""
    result = result or ctype
    before = f"RegTensor<{ctype}> a, b; RegTensor<{result}> d;"
    before += f"LoadAlign(a, pointer(x, {ctype})); LoadAlign(b, pointer(y, {ctype}));"
    before += f"MaskReg all = CreateMask<uint8_t>(); uint32_t left = 50; MaskReg some = UpdateMask<{ctype}>(left);"
    before += "Duplicate(d, 1);" if result in DTYPES else ""
    return registers(f"{before} {code}; StoreAlign(pointer(z, {result}), d, all)")


def compute(snippet, a, b=(), result=None):
    return snippet(a, b, z=np.zeros(256, np.uint8).view(result or a.dtype))


ARITHMETIC = [
    ("uint8_t", "Add(d, a, b, some)", np.add),
    ("uint16_t", "Sub(d, a, b, some)", np.subtract),
    ("bfloat16_t", "Mul(d, a, b, some)", np.multiply),
    ("float", "Div(d, a, b, some)", np.divide),
    ("uint16_t", "Max(d, a, b, some)", np.maximum),
    ("half", "Min(d, a, b, some)", np.minimum),
    ("int32_t", "And(d, a, b, some)", np.bitwise_and),
    ("uint16_t", "Or(d, a, b, some)", np.bitwise_or),
    ("int32_t", "Adds(d, a, -3, some)", lambda a, b: a - 3),
    ("float", "Muls(d, a, 0.5f, some)", lambda a, b: a / 2),
    ("float", "Maxs(d, a, 2.0f, some); Mins(d, d, 30.0f, some)", lambda a, b: np.clip(a, 2, 30)),
    ("int32_t", "ShiftLefts(d, a, int16_t(28), some)", lambda a, b: a << 28),
    ("int16_t", "ShiftRights(d, a, int16_t(2), some)", lambda a, b: a >> 2),
    ("int8_t", "Abs(d, a, some)", lambda a, b: np.abs(a)),
    ("half", "Relu(d, a, some)", lambda a, b: np.maximum(a, 0)),
    ("float", "Exp(d, a, some)", lambda a, b: np.exp(a)),
    ("float", "Ln(d, b, some)", lambda a, b: np.log(b)),
    ("float", "Sqrt(d, b, some)", lambda a, b: np.sqrt(b)),
    ("uint8_t", "Not(d, a, some)", lambda a, b: ~a),
    ("half", "Duplicate(d, 3, some)", lambda a, b: np.full_like(a, 3)),
    ("float", "Div(a, a, b, all); (Truncate<float, RoundMode::CAST_CEIL>)(d, a, some)", lambda a, b: np.ceil(a / b)),
]


def pair(ctype):
    lanes = 256 // np.dtype(DTYPES[ctype]).itemsize
    return integers(lanes, DTYPES[ctype], 60), (integers(lanes, np.uint8, 40, seed=1) + 1).astype(DTYPES[ctype])


@pytest.mark.parametrize(
    ("ctype", "snippet", "function"),
    [pytest.param(ctype, computed(ctype, code), function, id=code) for ctype, code, function in ARITHMETIC],
)
def test_arithmetic_zeroes_the_lanes_that_are_off(ctype, snippet, function):
    a, b = pair(ctype)
    expected = np.where(np.arange(len(a)) < 50, function(a, b).astype(np.float64), 0)
    assert_allclose(compute(snippet, a, b).astype(np.float64), expected, rtol=3e-7 if ctype == "float" else 0)


LANE = np.arange(128)
COMPARED = (
    "MaskReg p, q; Compare<int16_t, CMPMODE::LT>(p, a, b, some); CompareScalar<int16_t, CMPMODE::GE>(q, a, -9, all);"
)
SHUFFLES = {
    "Move(d, a, some)": lambda a, b: np.where(LANE < 50, a, 1),
    "Add<int16_t, MaskMergeMode::MERGING>(d, a, b, some)": lambda a, b: np.where(LANE < 50, a + b, 1),
    COMPARED + "Select(d, a, b, p)": lambda a, b: np.where((a < b) & (LANE < 50), a, b),
    COMPARED + "MaskAnd(p, p, q, all); Select(d, a, b, p)": lambda a, b: np.where(
        (a < b) & (a >= -9) & (LANE < 50), a, b
    ),
    COMPARED + "MaskNot(q, q, all); MaskOr(p, p, q, some); Select(d, a, b, p)": lambda a, b: np.where(
        (a < b) & (LANE < 50), a, b
    ),
    "some = CreateMask<int16_t, MaskPattern::M3>(); Select(d, a, b, some)": lambda a, b: np.where(LANE % 3, b, a),
    "some = CreateMask<int16_t, MaskPattern::Q>(); Select(d, a, b, some)": lambda a, b: np.where(LANE < 32, a, b),
    "left = 131; UpdateMask<half>(left); some = UpdateMask<half>(left); Select(d, a, b, some)": lambda a, b: np.where(
        LANE < 3, a, b
    ),
    "Interleave(a, d, a, b)": lambda a, b: np.stack([a, b], axis=1).ravel()[128:],
    "DeInterleave(a, d, a, b)": lambda a, b: np.concatenate([a, b])[1::2],
    "ReduceMaxWithDataBlock(d, a, some)": lambda a, b: np.pad(
        np.where(LANE < 50, a, -32768).reshape(8, 16).max(1), (0, 120)
    ),
    "ReduceDataBlock<ReduceType::MIN>(d, b, some)": lambda a, b: np.pad(
        np.where(LANE < 50, b, 32767).reshape(8, 16).min(1), (0, 120)
    ),
}


@pytest.mark.parametrize(
    ("snippet", "function"), [(computed("int16_t", code), each) for code, each in SHUFFLES.items()]
)
def test_masks_and_shuffles(snippet, function):
    a, b = pair("int16_t")
    assert_array_equal(compute(snippet, a, b), function(a, b))


@pytest.mark.parametrize("snippet", [computed("float", "ReduceSumWithDataBlock(d, a, some)")])
def test_sum_of_each_block(snippet):
    a, _ = pair("float")
    assert_array_equal(compute(snippet, a)[:8], np.where(LANE[:64] < 50, a, 0).reshape(8, 8).sum(1))


@pytest.mark.parametrize(
    "snippet", [computed("uint32_t", "Pack<uint16_t, uint32_t, HighLowPart::HIGHEST>(d, a)", "uint16_t")]
)
def test_pack(snippet):
    assert_array_equal(compute(snippet, LONGS, result=np.uint16), np.pad(WORDS[:128:2], (64, 0)))


def cast(target, source, layout, mode, saturation="UNKNOWN", mask="some", before=""):
    trait = f"{{RegLayout::{layout}, SatMode::{saturation}, MaskMergeMode::ZEROING, RoundMode::{mode}}}"
    return computed(
        source, f"{before} static constexpr CastTrait T = {trait}; Cast<{target}, {source}, T>(d, a, {mask})", target
    )


@pytest.mark.parametrize("snippet", [cast("float", "bfloat16_t", "ONE", "UNKNOWN")])
def test_a_widening_cast_takes_the_lanes_of_its_layout(snippet):
    a, _ = pair("bfloat16_t")
    assert_array_equal(compute(snippet, a, result=np.float32), np.where(LANE < 50, a.astype(np.float32), 0)[1::2])


@pytest.mark.parametrize("snippet", [cast("fp8_e4m3fn_t", "float", "TWO", "CAST_RINT")])
def test_a_narrowing_cast_fills_the_lanes_of_its_layout(snippet):
    a, _ = pair("float")
    expected = np.zeros((64, 4), np.uint8)
    expected[:50, 2] = a[:50].astype(ml_dtypes.float8_e4m3fn).view(np.uint8)
    assert_array_equal(compute(snippet, a, result=np.uint8), expected.ravel())


@pytest.mark.parametrize(
    ("narrow", "widen"),
    [
        (
            cast("fp4x2_e2m1_t", "bfloat16_t", "ONE", "CAST_RINT", mask="all"),
            cast("bfloat16_t", "fp4x2_e2m1_t", "ONE", "UNKNOWN", mask="all"),
        )
    ],
)
def test_4_bit_casts_work_on_pairs(narrow, widen):
    codes = LANE * 5 % 16
    a, spread = values_of("fp4x2_e2m1_t")[codes].astype(BF16), np.zeros((64, 4), np.uint8)
    spread[:, 1] = packed(codes, "fp4")
    assert_array_equal(compute(narrow, a, result=np.uint8), spread.ravel())
    assert_array_equal(compute(widen, spread, result=np.uint16), a.view(np.uint16))


@pytest.mark.parametrize(
    ("narrow", "widen"),
    [
        (
            cast("fp8_e8m0_t", "bfloat16_t", "ZERO", "UNKNOWN", mask="all"),
            cast("bfloat16_t", "fp8_e8m0_t", "ZERO", "UNKNOWN", mask="all"),
        )
    ],
)
def test_every_mx_scale(narrow, widen):
    for codes in np.arange(256, dtype=np.uint16).reshape(2, 128):
        values = values_of("fp8_e8m0_t")[codes]
        assert_array_equal(compute(widen, codes, result=BF16).astype(np.float32), values)
        assert_array_equal(compute(narrow, (values * -1.5).astype(BF16), result=np.uint16), codes)


OWN_MODE = "SetCtrlSpr<60, 60>(0);"


@pytest.mark.parametrize(
    ("snippet", "dtype", "expected"),
    [
        (cast("fp8_e4m3fn_t", "float", "ZERO", "CAST_RINT", "SAT"), ml_dtypes.float8_e4m3fn, [np.nan] * 3),
        (
            cast("fp8_e4m3fn_t", "float", "ZERO", "CAST_RINT", "SAT", before=OWN_MODE),
            ml_dtypes.float8_e4m3fn,
            [448, -448, 0],
        ),
        (cast("half", "float", "ZERO", "CAST_RINT", "SAT", before=OWN_MODE), np.float16, [65504, -65504, 0]),
        (cast("int16_t", "float", "ZERO", "CAST_RINT", "NO_SAT"), np.int16, [32767, -32768, 0]),
        (cast("int16_t", "float", "ZERO", "CAST_RINT", "NO_SAT", before=OWN_MODE), np.int16, [3, -32768, 0]),
    ],
)
def test_the_saturation_mode_counts_once_the_control_register_allows_it(snippet, dtype, expected):
    result = compute(snippet, np.float32([65539, -np.inf, np.nan]), result=dtype)
    assert_array_equal(result.reshape(64, -1)[:3, 0].astype(np.float32), expected)


LOADS = {
    "BRC_B8": np.repeat(BYTES[:1], 256),
    "BRC_B16": np.repeat(WORDS[:1], 128),
    "BRC_B32": np.repeat(LONGS[:1], 64),
    "US_B8": np.repeat(BYTES[:128], 2),
    "US_B16": np.repeat(WORDS[:64], 2),
    "DS_B8": BYTES[:512:2],
    "DS_B16": WORDS[:256:2],
    "UNPACK_B8": BYTES[:128].astype(np.uint16),
    "UNPACK_B16": WORDS[:64].astype(np.uint32),
    "UNPACK_B32": LONGS[:32].astype(np.uint64),
    "UNPACK4_B8": BYTES[:64].astype(np.uint32),
    "BLK": np.tile(BYTES[:32], 8),
    "E2B_B16": np.repeat(WORDS[:8], 16),
    "E2B_B32": np.repeat(LONGS[:8], 8),
    "DINTLV_B8": BYTES[1:512:2],
    "DINTLV_B16": WORDS[1:256:2],
    "DINTLV_B32": LONGS[1:128:2],
}


def loading(dist):
    return computed(
        "uint8_t", f"DataCopy<uint8_t, LoadDist::DIST_{dist}>({'a, ' * ('INTLV' in dist)}d, pointer(x, uint8_t))"
    )


@pytest.mark.parametrize(("snippet", "expected"), [pytest.param(loading(dist), LOADS[dist], id=dist) for dist in LOADS])
def test_load(snippet, expected):
    assert_array_equal(compute(snippet, BYTES, result=expected.dtype), expected)


STORES = {
    "NORM_B32": BYTES[:52],
    "FIRST_ELEMENT_B16": BYTES[:2],
    "PACK_B16": BYTES[:50:2],
    "PACK_B32": WORDS[:26:2],
    "PACK_B64": LONGS[:14:2],
    "PACK4_B32": BYTES[:50:4],
    "INTLV_B32": np.repeat(LONGS[:64], 2),
}


def storing(dist):
    code = "RegTensor<uint8_t> a; LoadAlign(a, pointer(x, uint8_t));"
    code += "uint32_t left = 50; MaskReg some = UpdateMask<uint8_t>(left);"
    return registers(
        code + f"DataCopy<uint8_t, StoreDist::DIST_{dist}>(pointer(z, uint8_t), {'a, ' * ('INTLV' in dist)}a, some)"
    )


@pytest.mark.parametrize(
    ("snippet", "expected"), [pytest.param(storing(dist), STORES[dist], id=dist) for dist in STORES]
)
def test_store(snippet, expected):
    assert snippet(BYTES, z=np.full(600, 255, np.uint8)).tobytes() == expected.tobytes().ljust(600, b"\xff")


WALK = "RegTensor<uint16_t> a; auto *from = pointer(x, uint16_t) + {0}, *to = pointer(z, uint16_t) + {1};"
WALK += "UnalignReg in, out;"
WALK += "MaskReg all = CreateMask<uint16_t>(); constexpr auto ON = PostLiteral::POST_MODE_UPDATE;"
THRICE = "for (uint16_t i = 0; i < 3; ++i)"
UNALIGNED = f"LoadUnAlignPre(in, from); {THRICE} {{ LoadUnAlign(a, in, from, 21); StoreUnAlign(to, a, out, 21); }}"
BY_OFFSET = "AddrReg at = CreateAddrReg<uint16_t>(i, 128); LoadAlign(a, from, at); StoreAlign(to, a, at, all);"


@pytest.mark.parametrize(
    ("start", "target", "count", "snippet"),
    [
        (start, target, count, registers(WALK.format(start, target) + code))
        for start, target, count, code in [
            (
                16,
                32,
                384,
                f"{THRICE} {{ LoadAlign<uint16_t, ON>(a, from, 128); StoreAlign<uint16_t, ON>(to, a, 128, all); }}",
            ),
            (16, 32, 384, f"{THRICE} {{ {BY_OFFSET} }}"),
            (3, 5, 63, UNALIGNED + "StoreUnAlignPost(to, out, 0)"),
            (3, 5, 59, UNALIGNED),  # The last part of a block stays behind.
        ]
    ],
)
def test_a_loop_moves_along(start, target, count, snippet):
    expected = np.zeros(512, np.uint16)
    expected[target : target + count] = WORDS[start : start + count]
    assert_array_equal(snippet(WORDS, z=np.zeros_like(expected)), expected)


PAST_THE_DATA = """
DataCopy(fresh(float), x(float), 8); Drain(); DataCopy(fresh(float)[8], gy(float), 8);
RegTensor<float> a; MaskReg mask = CreateMask<float, MaskPattern::VL8>();
LoadAlign(a, pointer(fresh, float)); Select(a, a, a, mask); Add(a, a, a, mask); mask = CreateMask<float>();
StoreAlign(pointer(z, float), a, mask)"""


@pytest.mark.parametrize("snippet", [registers(PAST_THE_DATA)])
def test_lanes_that_a_mask_keeps_out_may_be_uninitialised_or_in_use(snippet):
    a, _ = pair("float")
    assert_array_equal(compute(snippet, a), np.pad(2 * a[:8], (0, 56)))


DOUBLING = """
DataCopy(x({0}), gx({0}), 64); Drain(); Reg::RegTensor<{0}> a; auto all = Reg::CreateMask<{0}>();
Reg::LoadAlign(a, pointer(x, {0})); Reg::Add(a, a, a, all); Reg::StoreAlign(pointer(z, {0}), a, all);
Drain(); DataCopy(gz(int32_t), z(int32_t), 64)"""


@pytest.mark.parametrize(
    ("ctype", "factor", "snippet"),
    [(ctype, factor, dma(DOUBLING.format(ctype), A950)) for ctype, factor in (("int32_t", 2), ("float", 0))],
)
def test_a_dry_run_computes_only_on_tables_of_integers(ctype, factor, snippet):
    a, _ = pair(ctype)
    assert_array_equal(snippet(a, z=np.ones_like(a), dry=True), factor * a)
