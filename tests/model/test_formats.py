"""MX, int4 and NZ operators: the reference against NumPy that reads the stored bytes, and what a spec may not ask."""

import ml_dtypes
import numpy as np
import pytest

from scaffold.errors import BadInput
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from scaffold.model.storage import Storage
from tools.matrix import catalogue, operator_of

SHIPPED = {path.stem: op for path, op in catalogue().items()}
M, N, K, RANKS = 5, 70, 90, 2
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
"""By code, from the OCP Microscaling specification."""
ON_950 = "arch: ascend950\n"


def operator(lines):
    return operator_of(f"name: myop\nabbr: myop\n{lines}")


def bytes_and_results(op):
    workload, dtype = op.workload(M, N, K, RANKS), op.dtypes[0]
    inputs = make_inputs(op, workload, dtype, seed=0, exact=False)
    storages = {each.name: Storage(each, op.dtype_of(each, dtype), workload) for each in op.inputs}
    stored = [{name: storages[name].to_bytes(values) for name, values in rank.items()} for rank in inputs]
    return stored, [rank["d"].value for rank in golden.expected(op, inputs, dtype)]


def halves(data):
    return np.array([half for byte in data.tolist() for half in (byte % 16, byte // 16)])


def from_nz(flat, rows, columns, width):
    """FRACTAL_NZ is [columns / width, rows / 16, 16, width]."""
    fractals = flat.reshape(-1, -(-rows // 16), 16, width)
    row, column = np.indices((rows, columns))
    return fractals[column // width, row // 16, row % 16, column % width]


def assert_close(result, expected):
    assert 0.5 < expected.std() < 2, "the tolerance of verify is made for a product of about 1"
    np.testing.assert_allclose(result, expected, rtol=2**-10, atol=1e-5)


def test_an_nz_projection_is_the_sum_of_the_ranks_products():
    """npu_mm_all_reduce_base: output = allreduce(x1 @ x2)."""
    ranks, results = bytes_and_results(SHIPPED["nz_row_parallel_projection"])
    wide = [{name: data.view(ml_dtypes.bfloat16).astype(float) for name, data in rank.items()} for rank in ranks]
    expected = sum(rank["a"].reshape(M, K) @ from_nz(rank["b"], N, K, 16).T for rank in wide)
    for result in results:
        assert_close(result, expected)


@pytest.mark.parametrize("transposes", ["nn", "nt"])
@pytest.mark.parametrize("dtype", ["mxfp8", "mxfp8_e5m2", "mxfp4"])
def test_an_mx_product_scales_each_block_of_32(dtype, transposes):
    """The specification's dot product: the sum over the blocks of both scales times the block's own dot product."""
    op = operator(f"{ON_950}pattern: allgather_matmul\ndtypes: {dtype}\ntransposes: {transposes}")
    ranks, results = bytes_and_results(op)

    def elements(data):
        fp8 = ml_dtypes.float8_e5m2 if "e5m2" in dtype else ml_dtypes.float8_e4m3fn
        return E2M1[halves(data)] if dtype == "mxfp4" else data.view(fp8).astype(float)

    a = np.vstack([elements(rank["a"]).reshape(M, K) for rank in ranks])
    of_a = np.vstack([rank["a_scale"].reshape(M, 2, 2) for rank in ranks]).astype(int)
    for rank, result in zip(ranks, results, strict=True):
        b, of_b = elements(rank["b"]), rank["b_scale"].astype(int)
        b = b.reshape(K, N) if transposes == "nn" else b.reshape(N, K).T
        of_b = of_b.reshape(2, N, 2).swapaxes(0, 1) if transposes == "nn" else of_b.reshape(N, 2, 2)
        expected = np.zeros((RANKS * M, N))
        for block in range(3):
            exponents = of_a[:, None, block // 2, block % 2] + of_b[:, block // 2, block % 2] - 2 * 127
            expected += 2.0**exponents * (a[:, 32 * block :][:, :32] @ b[32 * block :][:32])
        assert_close(result, expected)


def test_w4a4_scales_the_product_of_signed_half_bytes():
    ranks, results = bytes_and_results(SHIPPED["w4a4_gather_projection"])
    signed = np.array([*range(8), *range(-8, 0)])
    a = np.vstack([signed[halves(rank["a"])].reshape(M, K) for rank in ranks])
    by_token = np.concatenate([rank["token_scale"].view(np.float32) for rank in ranks])
    for rank, result in zip(ranks, results, strict=True):
        product = a @ from_nz(signed[halves(rank["b"])], K, N, 64)
        assert_close(result, product * by_token[:, None] * rank["channel_scale"].view(np.float32))


@pytest.mark.parametrize("layout", ["nd", "nz"])
@pytest.mark.parametrize("dtype", ["int8", "int4"])
def test_a_quantised_weight_has_a_scale_and_an_offset_for_each_channel(dtype, layout):
    """npu_mm_all_reduce_base: output = allreduce(x1 @ ((x2 + antiquant_offset) * antiquant_scale))."""
    ranks, results = bytes_and_results(operator(f"weights: {{dtype: {dtype}, layout: {layout}}}"))
    expected = np.zeros((M, N))
    for rank in ranks:
        a, offset, scale = (
            rank[name].view(np.float16).astype(float) for name in ("a", "antiquant_offset", "antiquant_scale")
        )
        flat, width = (rank["b"].view(np.int8), 32) if dtype == "int8" else ((halves(rank["b"]) + 8) % 16 - 8, 64)
        b = flat.reshape(K, N) if layout == "nd" else from_nz(flat, K, N, width)
        expected += a.reshape(M, K) @ ((b + offset) * scale)
    for result in results:  # The weights and each rank's product are rounded to fp16.
        np.testing.assert_allclose(result, expected, atol=2**-9 * np.abs(expected).max())


MXFP4 = f"{ON_950}dtypes: mxfp4\n"
COLUMNS = "split: columns\ntest: {ranks: 2, shapes: [{m: 8, n: 66, k: 96}]}\n"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("dtypes: mxfp8", "Atlas A2 cannot multiply mxfp8"),
        (f"{ON_950}dtypes: int4\nepilogue: [dequant]", "Ascend950 cannot multiply int4"),
        ("dtypes: int4", "int4 inputs give an int32 product"),
        (f"{ON_950}dtypes: [mxfp8, mxfp4]", "one host class cannot serve both"),
        (f"{ON_950}dtypes: [bf16, mxfp4]", "one host class cannot serve both"),
        (MXFP4 + "prologue: [rmsnorm]", "cannot read or write rows of mxfp4"),
        (MXFP4 + "transposes: [tn]", "not contiguous when A is transposed"),
        (MXFP4 + "pattern: allgather_matmul\ngather_output: true", "gathered scales"),
        (MXFP4 + "pattern: moe_ffn", "rows after SwiGLU in mxfp4"),
        (MXFP4 + "epilogue: [dequant]", "dequant needs int8"),
        (MXFP4 + "epilogue: ['x = x * a_scale[row]']", "has its scales in a tensor of that name"),
        (MXFP4 + "tiles: [{m: 96, n: 128}]", "m must be a multiple of 64"),
        (MXFP4 + "tiles: [{m: 128, n: 256, k: 1024}]", "bytes of L1"),
        (MXFP4 + "test: {shapes: [{m: 8, n: 8, k: 7}]}", "K must be even"),
        (MXFP4 + COLUMNS + "pattern: alltoall_matmul", "K must be a multiple of 64"),
        (MXFP4 + COLUMNS + "pattern: matmul_alltoall", "share of N must be even"),
        (COLUMNS + "pattern: matmul_alltoall\nweights: {layout: nz}", "the width of an NZ strip"),
    ],
)
def test_what_cannot_work_is_refused_with_its_reason(lines, cause):
    with pytest.raises(BadInput, match=cause):
        operator(lines)


def test_the_names_of_the_scales_stay_free_without_an_mx_type():
    assert "a_scale" in [each.name for each in operator("epilogue: ['x = x * a_scale[row]']").tensors]
