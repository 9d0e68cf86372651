"""`verify --dump`, read as a user would: with np.load, and checked with maths that is written here."""

import errno
import os

import ml_dtypes
import numpy as np
import pytest

from scaffold.errors import BadInput, CannotRun
from scaffold.model.dtypes import BF16
from scaffold.spec.load import parse_spec
from scaffold.verify.data import dump
from scaffold.verify.data.contract import SpecContract, Trial
from scaffold.verify.data.files import CaseData

EXAMPLE = "r2-fp16-nn-m40n44k24-real-example"
HARNESS = "r2-fp16-nn-m40n44k24-exact-tile128-i3t64b64d16p1"


def load(folder):
    return [dict(np.load(path)) for path in sorted(folder.iterdir())]


def case_data(folder, keys, transposes=None, **scalars):
    operator = parse_spec(f"name: op\nabbr: op\ndtypes: [bf16]\n{keys}", "op.yaml").operator
    trial = Trial(operator.workload(12, 10, 6, 2, transposes), BF16, True, scalars=scalars)
    return CaseData(SpecContract(operator, folder, folder / "op.yaml", strict=True), trial, 0, folder)


@pytest.mark.parametrize("case", [EXAMPLE, HARNESS])
def test_a_passing_case(verify, tmp_path, case):
    code, _, operator = verify("--case", case, "--dump", tmp_path / "new/folder")
    folder = tmp_path / "new/folder" / case
    assert (code, operator["cases"][0]["dump"]) == (0, str(folder))
    assert f"The arrays are in {folder}." in operator["notes"]
    assert sorted(os.listdir(folder)) == ["rank_0.npz", "rank_1.npz"]
    ranks = load(folder)
    total = sum(rank["a"].astype(float) @ rank["b"].astype(float) for rank in ranks)
    for rank in ranks:
        assert set(rank) == {"a", "b", "d", "expected_d"}
        np.testing.assert_allclose(rank["expected_d"], total, atol=1e-5)
        np.testing.assert_allclose(rank["d"], total, atol=0.01)


def test_a_mismatch_points_to_the_dump_which_shows_the_wrong_values(cli, tree, edit, tmp_path):
    edit("examples/small/small_host.h", '"_a.bin"', '"_b.bin"')
    case = "r2-fp16-nn-m24n24k24-real-example"
    assert "Add --dump DIR to that command" in cli("verify", "--case", case, cwd=tree).stdout
    done = cli("verify", "--case", case, "--dump", tmp_path / "out", cwd=tree)
    assert done.returncode == 1
    assert f"dump:  {tmp_path / 'out' / case}" in done.stdout
    ranks = load(tmp_path / "out" / case)
    np.testing.assert_allclose(ranks[1]["d"], sum(each["b"].astype(float) @ each["b"] for each in ranks), atol=0.01)
    assert not np.allclose(ranks[1]["d"], ranks[1]["expected_d"], atol=0.1)


def test_transposed_bf16_inputs_and_scalars_of_a_run_that_gave_no_output(tmp_path):
    keys = "pattern: allgather_matmul\nscalars: {allow_pickle: 2}\nepilogue: ['x = x * allow_pickle + file[column]']"
    ranks = load(case_data(tmp_path, keys, (True, True), allow_pickle=3.0).dump(tmp_path / "out"))
    gathered = np.concatenate([rank["a"] for rank in ranks])
    for rank in ranks:
        shapes = {"a": (12, 6), "b": (6, 10), "file": (10,), "allow_pickle": (), "expected_d": (24, 10)}
        assert {name: values.shape for name, values in rank.items()} == shapes
        assert {values.dtype.name for values in rank.values()} == {"float32"}
        np.testing.assert_array_equal(rank["expected_d"], gathered @ rank["b"] * 3 + rank["file"])


def test_rows_past_the_last_token_are_zero_in_both(tmp_path):
    data = case_data(tmp_path, "pattern: alltoallv_grouped_matmul")
    for rank in (0, 1):
        np.full((24, 10), 7, ml_dtypes.bfloat16).tofile(tmp_path / f"output_{rank}.bin")
    assert data.check_example()
    for rank in load(data.dump(tmp_path / "out")):
        tokens = rank["global_tokens"].sum()
        assert rank["d"].shape == rank["expected_d"].shape == (24, 10)
        assert tokens < 24
        assert (rank["d"][:tokens] == 7).all()
        assert not rank["d"][tokens:].any()
        assert not rank["expected_d"][tokens:].any()


def test_one_file_for_all_ranks_goes_to_the_rank_that_wrote_it(tmp_path):
    data = case_data(tmp_path, "pattern: allgather_matmul")
    load(data.dump(tmp_path / "before"))[1]["expected_d"].astype(ml_dtypes.bfloat16).tofile(tmp_path / "output.bin")
    assert not data.check_example(shared_files=True)
    assert ["d" in rank for rank in load(data.dump(tmp_path / "out"))] == [False, True]


def test_a_shape_outside_the_contract_gets_no_data(tmp_path):
    with pytest.raises(BadInput, match="the spec requires n % 16 == 0"):
        case_data(tmp_path, "requires: [n % 16 == 0]")


@pytest.mark.parametrize("folder", ["README.md", "README.md/below"])
def test_a_bad_folder_is_refused_before_any_build(cli, tree, folder):
    done = cli("verify", "--quick", "--dump", folder, cwd=tree)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: --dump: The arrays cannot be written to {folder}")


def test_a_full_disk_leaves_no_broken_file(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "save", full)
    with pytest.raises(CannotRun, match="No space left"):
        dump.write_ranks(tmp_path, [{"a": np.ones(3)}])
    assert not os.listdir(tmp_path)
