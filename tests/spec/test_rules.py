"""Names, limits and combinations."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scaffold.errors import BadInput
from scaffold.model import limits
from scaffold.model.arch import ARCHS
from scaffold.model.dtypes import OPERAND_DTYPES
from scaffold.model.sizes import Tile
from scaffold.spec.load import parse_spec, spec_from_flags


def operator(extra):
    return parse_spec(f"name: myop\nabbr: a\n{extra}\n", "op.yaml").operator


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("2d_mm", "Use 'op_2d_mm'"),
        ("My-Op", "Use 'my_op'"),
        ("AllToAllVGMMV2", "Use 'alltoallv_gmmv2'. To keep this spelling for the C++ class"),
        ("../up", "Use 'up'"),
        ("算子", "Use 'my_op'"),
        ("a__b", "Use 'a_b'"),
        ("x" * 49, "Keep it to 48"),
        ("class", "reserved in C++"),
        ("install", "CMake reserves"),
        ("eof", "enum name EOF"),
        ("einval", "enum name EINVAL"),
        ("int_max", "enum name INT_MAX"),
        ("o_rdonly", "enum name O_RDONLY"),
        ("pipe_mte2", "enum name PIPE_MTE2"),
        ("l2_cache_hint", "enum name L2_CACHE_HINT"),
        ("build", "would never be committed"),
        ("params", "class name Params"),
        ("tile_m", "enum name TILE_M"),
    ],
)
def test_a_bad_name_is_refused_with_a_better_one(name, message):
    with pytest.raises(BadInput) as error:
        spec_from_flags({"name": name, "abbr": "a"})
    assert str(error.value).startswith("NAME: ")
    assert message in str(error.value)


@pytest.mark.parametrize("name", ["o_proj", "lock_free_allreduce", "pipe_matmul", "fp_gemm", "s_matmul"])
def test_a_name_that_only_starts_like_a_macro_is_free(name):
    assert spec_from_flags({"name": name, "abbr": "a"}).operator.names.enum == name.upper()


def test_names_derive_as_upstream_spells_them_and_can_be_overridden():
    names = spec_from_flags({"name": "alltoallv_gmm_v2", "abbr": "a"}).operator.names
    assert (names.pascal, names.enum) == ("AllToAllVGMMV2", "ALLTOALLV_GMM_V2")
    names = operator("names: {class: MxFp4Op, enum: MX_OP}").names
    assert (names.host_class, names.enum) == ("MxFp4OpOperator", "MX_OP")


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("tiles: [{m: 256, n: 256}]", "needs 262144 bytes of L0C; Atlas A2 has 131072.\n  {m: 128, n: 256, k: 256"),
        ("tiles: [{m: 128, n: 256, k: 512}]", "needs 786432 bytes of L1"),
        ("tiles: [{m: 256, n: 128, l0_k: 128}]", "needs 131072 bytes of L0A"),
        ("tiles: [{m: 128, n: 256, l0_k: 128}]", "needs 131072 bytes of L0B"),
        ("tiles: [{m: 100, n: 128}]", "m must be a multiple of 16"),
        ("tiles: [{m: 48, n: 128}]\ndtypes: int8\nepilogue: dequant", "m must be a multiple of 32"),
        ("tiles: [{m: 128, n: 128, k: 32, l0_k: 64}]", "l0_k (64) is larger than k (32)"),
        ("tiles: [{m: 128, n: 128}, {m: 128, n: 64}]", "Two tiles have m = 128"),
        ("comm: {tile_m: 63}", "must be even"),
        ("comm: {tile_m: 386}", "(197632 bytes needed, 196608 available).\n  A tile_m of 384 fits."),
        ("comm: {tile_m: 384}\nepilogue: [relu]", "A tile_m of 304 fits."),
        ("comm: {block_m: 48}", "must divide the tile's m"),
        ("comm: {data_split: 21}", "must not exceed the cores"),
        ("comm: {data_split: 4, npu_split: 2}\ntest: {ranks: [3]}", "must divide the number of ranks"),
        ("comm: {interval: 252}", "(1056964608 bytes needed, 1052770304 available)"),
        ("pattern: allgather_matmul\ntest: {ranks: 8, shapes: [{m: 8, n: 8, k: 900000}]}", "symmetric buffer"),
        ("pattern: matmul_alltoall\ntest: {ranks: 3, shapes: [{m: 8, n: 8, k: 8}]}", "must divide M"),
        ("pattern: allgather_matmul\ncomm: {interval: 400}\ntest: {ranks: 4}", "M, N, K 1680, 1280, 768 and 4 ranks"),
        ("tiles: [{m: 100, n: 128}]\ncomm: {tile_m: 63}", "op.yaml:4: commTileM must be even"),
        ("test: {files: {bias: 'x{rank}.bin'}}", "has no tensor 'bias'"),
        ("test: {files: {a: 'rank_{rank}_b.bin'}}", "'a' and 'b' would share a file"),
        ("test: {ranks: [17]}", "from 1 to 16"),
        ("dtypes: [int8]", "Put dequant first"),
        ("dtypes: [int8]\nepilogue: [bias, dequant]", "Put dequant first"),
        ("dtypes: [int8, fp16]\nepilogue: [dequant]", "a spec of its own"),
        ("epilogue: [dequant]", "dequant needs int8"),
        ("epilogue: [bias, bias]", "has bias twice"),
        ("output_dtype: bf16", "it is for int8"),
        ("gather_output: true", "it is for allgather_matmul"),
        ("pattern: matmul_alltoall\nreduce: ordered", "it is for matmul_allreduce and matmul_reduce_scatter"),
        ("experts_per_rank: 4", "has no experts"),
        ("names: {class: 'a; b'}", "cannot be the class name"),
        (
            "tuned: [{m: 8, n: 8, k: 8, ranks: 2, m0: 64, interval: 1, tile_m: 2, block_m: 2, data_split: 1, "
            "npu_split: 1}]",
            "that the operator does not have",
        ),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(extra, message):
    with pytest.raises(BadInput) as error:
        operator(extra)
    assert message in str(error.value)
    assert all(problem.where.line >= 3 for problem in error.value.problems)


def test_ascend950_has_its_own_capacities():
    assert operator("arch: ascend950\ntiles: [{m: 256, n: 256}]").tiles == (Tile(256, 256, 256, 64),)


def test_defaults_follow_the_choices_that_were_made():
    assert operator("tiles: [{m: 48, n: 128}]").comm.block_m == 16
    assert operator("tiles: [{m: 16, n: 1024, k: 64, l0_k: 16}]\nepilogue: [residual, gelu]").comm.tile_m == 16
    assert operator("comm: {data_split: 8, npu_split: 2}").test_ranks == (2, 4)


@given(
    st.tuples(*[st.integers(1, 65536)] * 4),
    st.sampled_from(list(OPERAND_DTYPES.values())),
    st.sampled_from(list(ARCHS.values())),
)
def test_the_suggested_tile_always_fits(sides, dtype, arch):
    tile = limits.fitting_tile(Tile(*sides), dtype, arch)
    assert all(use.fits for use in limits.cube_buffers(tile, dtype, arch))
    assert all(side * dtype.bits % 256 == 0 for side in tile)
    assert tile.l0_k <= tile.k


def test_explain_gives_shapes_and_buffers(cli, tmp_path):
    spec = tmp_path / "op.yaml"
    spec.write_text("name: x_op\nabbr: x\npattern: matmul_reduce_scatter\ntiles: [{m: 64, n: 128}]\ncomm: {}\n")
    facts = json.loads(cli("explain", spec, "--format", "json").stdout)
    assert [tensor["dims"] for tensor in facts["tensors"]] == [[1680, 768], [768, 1280], [420, 1280]]
    used = {use["name"]: use["needed"] for use in facts["tiles"][0]["buffers"]}
    symmetric = 3 * 20 * 3 * 64 * 128 * 2 + 768 * 3584  # The stages, and an aligned copy of A if it is transposed.
    assert used == {"L1": 196608, "L0A": 16384, "L0B": 32768, "L0C": 32768, "UB": 16384, "symmetric": symmetric}
    assert "No tile has m = 128" in cli("explain", spec).stdout


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nope", "No file or operator"),
        ("allgather_matmul", "has no spec"),
        ("examples/allgather_matmul", "has no spec"),
    ],
)
def test_explain_says_why_there_is_nothing_to_explain(cli, sandbox, name, message):
    done = cli("explain", name, cwd=sandbox)
    assert done.returncode == 2
    assert message in done.stderr


def test_the_pto_pattern_ignores_case_in_a_flag_too():
    assert spec_from_flags({"name": "mine", "pattern": "PTO-GEMM"}).operator.name == "mine"


def test_the_saved_schema_is_where_the_saved_spec_points(cli, sandbox):
    cli("new", "myop", "--abbr", "myop", cwd=sandbox)
    assert cli("schema", "--save", cwd=sandbox).returncode == 0
    spec = sandbox / "examples/myop/operator.yaml"
    target = spec.parent / spec.read_text().splitlines()[0].partition("$schema=")[2]
    assert target.read_text() == cli("schema").stdout
    assert cli("explain", "myop", cwd=sandbox).stdout.startswith("myop (myop): Matmul, then AllReduce")
