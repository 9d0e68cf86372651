"""L0A, L0B and L0C cannot be read back, so the loads are tested through products."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.sim.isa.snippets import A2, A950, DTYPES, cube, cube_then_vectors, integers

M, N, K = 37, 42, 90
"""Three fractals each way in C, and more than one slice of K."""


def ceil(value, unit):
    return -(-value // unit)


def load(arch, ctype, side, rows, transposed):
    """Code that takes an operand from GM to L0: `rows` x K, or the transpose of that."""
    bits = 4 if ctype == "int4b_t" else np.dtype(DTYPES[ctype]).itemsize * 8
    c0, per_byte = 256 // bits, max(8 // bits, 1)
    square, fractal = max(16, c0), 16 * c0
    l1, l0, gm = (f"{name}({ctype})" for name in (("l1a", "l0a", "gx") if side == "a" else ("l1b", "l0b", "gy")))
    high, wide = (K, rows) if transposed else (rows, K)
    pitch = ceil(high, square) * square // 16
    code = (
        f"DataCopy({l1}, {gm}, Nd2NzParams(1, {high}, {wide // per_byte}, 0, {wide // per_byte}, {16 * pitch}, 1, 0));"
    )
    code += "Drain();"
    down, along = ceil(rows, 16), ceil(K, c0)
    row_step, k_step = (along, 1) if side == "a" and arch == A2 else (1, down)
    if arch == A950 and not transposed:
        return code + f"LoadData({l0}, {l1}, LoadData2DParamsV2(0, 0, {down}, {along}, {pitch}, {down}, false, 0));"
    if arch == A950:
        # One square of K at a time: a square that sticks out beyond `rows` is overwritten by the next.
        for k in range(ceil(K, square)):
            across = ceil(rows, square) * square // c0
            params = f"LoadData2DParamsV2({k * square // 16}, 0, {square // 16}, {across}, {pitch}, {down}, true, 0)"
            code += f"LoadData({l0}[{k * square // c0 * down * fractal}], {l1}, {params});"
        return code
    if not transposed:
        for row in range(down):
            params = f"LoadData2DParams({row}, {along}, {pitch}, 0, {k_step - 1}, false, 0)"
            code += f"LoadData({l0}[{row * row_step * fractal}], {l1}, {params});"
        return code
    # From the last square to the first, for the same reason.
    for row in reversed(range(ceil(rows, square))):
        target, start = f"{l0}[{row * square // 16 * row_step * fractal}]", row * pitch * 16 // square
        if bits == 16 and side == "a":
            code += f"LoadData({target}, {l1}, LoadData2DParams({start}, {along}, 1, 0, 0, true, 0));"
        else:
            params = f"LoadData2dTransposeParams({start}, {along}, 1, {k_step - 1}, {row_step - 1})"
            code += f"LoadDataWithTranspose({target}, {l1}, {params});"
    return code


def operands(arch, ctype, transposed=""):
    return load(arch, ctype, "a", M, "a" in transposed) + load(arch, ctype, "b", N, "b" in transposed) + "Drain();"


def mmad(ctype, flag=0, initial="true", bias=""):
    total = "int32_t" if ctype.startswith("int") else "float"
    params = f"MmadParams({M}, {N}, {K}, {flag}, false, {initial})"
    return f"Mmad(l0c({total}), l0a({ctype}), l0b({ctype}), {bias} {params});"


def fixpipe(source, target, settings="", arch=A2, config="CFG_ROW_MAJOR"):
    params = "FixpipeParamsV220" if arch == A2 else "FixpipeParamsC310<>"
    call = f"Fixpipe<{target}, {source}, {config}>(gz({target}), l0c({source}), p);"
    return f"{params} p({N}, {M}, 48, {N}); {settings}; {call}"


def product(arch, ctype, transposed):
    total = "int32_t" if ctype.startswith("int") else "float"
    code = operands(arch, ctype, transposed) + mmad(ctype) + "Drain();" + fixpipe(total, total, arch=arch)
    return pytest.param(cube(code, arch), ctype, transposed, id=f"{arch.catlass_arch}-{ctype}-{transposed}")


def stored(matrix, ctype):
    if ctype != "int4b_t":
        return matrix.astype(DTYPES[ctype])
    return (matrix[:, 0::2] & 15 | matrix[:, 1::2] << 4).astype("B")


A, B = integers((M, K), int, 7), integers((N, K), int, 7, seed=1)
C = A @ B.T


@pytest.mark.parametrize(
    ("snippet", "ctype", "transposed"),
    [
        *(
            product(arch, ctype, transposed)
            for arch in (A2, A950)
            for ctype in ("half", "bfloat16_t", "int8_t")
            for transposed in ("", "ab")
        ),
        product(A2, "float", ""),
        product(A950, "float", "b"),
        product(A2, "int4b_t", ""),
        product(A2, "int4b_t", "b"),
    ],
)
def test_ragged_products(snippet, ctype, transposed):
    a, b = (matrix.T if side in transposed else matrix for side, matrix in zip("ab", (A, B), strict=True))
    total = np.zeros((M, N), "i" if ctype.startswith("int") else "f")
    assert_array_equal(snippet(stored(a, ctype), stored(b, ctype), z=total), C)


HALVES, BYTES = operands(A2, "half"), operands(A2, "int8_t")
SUMS, INTEGER_SUMS = HALVES + mmad("half") + "Drain();", BYTES + mmad("int8_t") + "Drain();"
EXTRA = 8192
"""Where scales and biases start in y, in bytes."""


def from_y(target, ctype, blocks):
    source = f"At<{ctype}>(TPosition::C1, 2 * ARRAY_BYTES)"
    stage = f"DataCopy({source}, gy({ctype})[{EXTRA} / sizeof({ctype})], DataCopyParams(1, 12, 0, 0)); Drain();"
    return stage + f"DataCopy({target}, {source}, DataCopyParams(1, {blocks}, 0, 0)); Drain();"


BIAS_TABLE, SCALE_BUFFER = "At<float>(TPosition::C2)", "At<uint64_t>(TPosition::C2PIPE2GM)"
ROW = np.arange(1, N + 1)
CO12DST = f"""
    DataCopyCO12DstParams p{{{N}, {M}, {N}, 48, DEQF16, 0, false, true}};
    SetFixpipeNz2ndFlag(1, 0, 0);
    SetFixpipePreQuantFlag(0x3e800000);
    DataCopy(gz(half), l0c(int32_t), p)"""

VARIANTS = {
    "to-half": (SUMS + fixpipe("float", "half", "p.quantPre = F322F16"), (), C.astype("e")),
    "to-bfloat16": (SUMS + fixpipe("float", "bfloat16_t", "p.quantPre = F322BF16"), (), C.astype(DTYPES["bfloat16_t"])),
    "relu": (SUMS + fixpipe("float", "float", "p.reluEn = true"), (), np.maximum(C, 0).astype("f")),
    "atomic": (SUMS + fixpipe("float", "float", "SetAtomicAdd<float>()") + "SetAtomicNone()", (), (C + 1).astype("f")),
    "accumulate-with-unit-flag": (
        HALVES
        + mmad("half", 2)
        + "PipeBarrier<PIPE_M>();"
        + mmad("half", 3, "false")
        + fixpipe("float", "float", "p.unitFlag = 3"),
        (),
        (2 * C).astype("f"),
    ),
    **{
        f"bias-of-{ctype}": (
            from_y(BIAS_TABLE, ctype, 3)
            + HALVES
            + mmad("half", 0, "false", BIAS_TABLE + ",")
            + "Drain();"
            + fixpipe("float", "float"),
            ROW.astype(DTYPES[ctype]),
            (C + ROW).astype("f"),
        )
        for ctype in ("float", "half")
    },
    # The low 13 bits of a scale do not count.
    "one-scale": (
        INTEGER_SUMS + fixpipe("int32_t", "half", "p.quantPre = DEQF16; p.deqScalar = 0x3f001fff"),
        (),
        (C / 2).astype("e"),
    ),
    "scale-per-column": (
        from_y(SCALE_BUFFER, "uint64_t", 3)
        + INTEGER_SUMS
        + fixpipe("int32_t", "half", f"p.quantPre = VDEQF16; SetFixPipeConfig({SCALE_BUFFER})"),
        ROW.astype("f").view("I").astype("Q"),
        (C * ROW).astype("e"),
    ),
    "data-copy": (INTEGER_SUMS + CO12DST, (), (C / 4).astype("e")),
}


@pytest.mark.parametrize(
    ("snippet", "dtype", "extra", "expected"),
    [
        pytest.param(cube(code), "b" if "int8_t" in code else "e", extra, expected, id=name)
        for name, (code, extra, expected) in VARIANTS.items()
    ],
)
def test_ways_into_and_out_of_l0c(snippet, dtype, extra, expected):
    y = np.frombuffer(B.astype(dtype).tobytes().ljust(EXTRA, b"\0") + np.asarray(extra).tobytes(), "B")
    assert_array_equal(snippet(A.astype(dtype), y, z=np.ones_like(expected)).astype("f"), expected.astype("f"))


TO_NZ = cube(SUMS + fixpipe("float", "half", "p.quantPre = F322F16; p.nSize = 32; p.dstStride = 37", config="CFG_NZ"))
BATCH = cube(SUMS + fixpipe("float", "float", "p.nSize = 16; p.ndNum = 2; p.srcNdStride = 3; p.dstNdStride = 20"))
TOO_MANY_ROWS = cube(SUMS + fixpipe("float", "float", "p.mSize += 1"))
ROW_OF_K_MISSING = cube(
    operands(A2, "half", "ab").replace(f"1, {K}, {N}", f"1, {K - 1}, {N}")
    + mmad("half")
    + "Drain();"
    + fixpipe("float", "float")
)


def test_fixpipe_keeps_fractals():
    result = TO_NZ(A.astype("e"), B.astype("e"), z=np.zeros((2, M, 16), "e"))
    assert_array_equal(np.hstack(result), C[:, :32])


def test_fixpipe_moves_several_matrices():
    result = BATCH(A.astype("e"), B.astype("e"), z=np.zeros((M, N), "f"))
    assert_array_equal(np.hstack([result[:, :16], result[:, 20:36]]), C[:, :32])


@pytest.mark.parametrize("snippet", [TOO_MANY_ROWS, ROW_OF_K_MISSING])
def test_stale_operands_are_reported_once_their_products_are_stored(snippet):
    assert snippet.error().kind == "uninitialised"


def to_ub(settings, elements):
    """Each vector core then stores that many elements of its UB."""
    params = f"FixpipeParamsC310<> p(32, 36, 48, 32); {settings};"
    params += "static constexpr FixpipeConfig C{CO2Layout::ROW_MAJOR, true};"
    first = (
        operands(A950, "half") + mmad("half") + f"Drain(); {params} Fixpipe<float, float, C>(z(float), l0c(float), p)"
    )
    second = f"int core = GetSubBlockIdx(), count = {elements}; DataCopy(gz(float)[core * 576], z(float), count)"
    return cube_then_vectors(first, second, A950)


@pytest.mark.parametrize(
    ("snippet", "arranged"),
    [
        (to_ub("p.subBlockId = true; p.mSize = 18", "core * 576"), lambda d: [0 * d[:18], d[:18]]),
        (to_ub("p.dualDstCtl = 1", 576), lambda d: d),
        (to_ub("p.dualDstCtl = 2; p.dstStride = 16", 576), lambda d: np.hsplit(d, 2)),
    ],
)
def test_fixpipe_to_the_vector_cores(snippet, arranged):
    a, b = integers((M, K), np.float16), integers((N, K), np.float16, seed=1)
    expected = np.ravel(arranged((a.astype(np.float32) @ b.T)[:36, :32]))
    assert_array_equal(snippet(a, b, z=np.zeros_like(expected)), expected)
