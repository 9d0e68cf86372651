"""The spec that a fork gets."""

import json

import numpy as np
import pytest

from scaffold.checkout import Checkout, TouchPoints, isolate
from scaffold.library import evidence
from scaffold.model.dtypes import INT8
from scaffold.model.operator import TRANSPOSE_NAMES
from scaffold.spec.load import load_spec
from scaffold.verify.data.contract import SpecContract, Trial
from scaffold.verify.data.files import CaseData
from tests.generate.test_fork_and_wire import DT, PARENT, edit, fork, read

HOST = f"{PARENT}/allgather_matmul_host.h"


def operator_of(root, name="wide"):
    return load_spec(root / f"examples/{name}/operator.yaml").operator


def verdict(cli, root, name, case):
    done = cli("verify", name, "--case", case, "--format", "json", cwd=root)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["verdict"]


def test_a_fork_verifies_as_it_stands_and_sync_leaves_it_alone(cli, sandbox):
    fork(sandbox)
    operator = operator_of(sandbox)
    assert (operator.pattern.name, operator.arch.name) == ("allgather_matmul", "atlas_a2")
    assert [dtype.name for dtype in operator.dtypes] == ["fp16", "bf16"]
    assert [tile[:2] for tile in operator.tiles] == [(128, 256), (256, 128)]
    assert [TRANSPOSE_NAMES[each] for each in operator.transposes] == ["nn", "nt", "tn", "tt"]
    assert verdict(cli, sandbox, "wide", "r2-fp16-nn-m40n44k24-real-example") == "passed"
    edit(sandbox, "examples/wide/operator.yaml", r"\Z", "epilogue: [relu]\n")
    assert verdict(cli, sandbox, "wide", "r2-fp16-nn-m40n44k24-real-example") == "failed"
    assert cli("sync", "--check", cwd=sandbox).returncode == 0
    assert cli("remove", "wide", cwd=sandbox).returncode == 1
    assert cli("remove", "wide", "--force", cwd=sandbox).returncode == 0
    assert not (sandbox / "examples/wide").exists()


def test_a_fork_inherits_a_spec_under_its_own_names(cli, git, sandbox, tmp_path):
    (tmp_path / "myop.yaml").write_text(
        "name: myop\nabbr: myop\nnames:\n  class: MyOP\n# Mine.\ndtypes: [fp16]\ngate: true\n"
        "scalars: {alpha: 0.5}\nepilogue:\n  - x = min(x * alpha, 2) + shift[column]\n"
    )
    assert cli("new", "--spec", tmp_path / "myop.yaml", cwd=sandbox).returncode == 0
    git(sandbox, "add", ".")
    git(sandbox, "commit", "-qm", "myop")
    fork(sandbox, "wide", "myop")
    fork(sandbox, "deep", "wide")
    parent, child = operator_of(sandbox, "myop"), operator_of(sandbox, "deep")
    assert (tuple(child.names), child.gate) == (("deep", "de", "Deep", "DEEP"), False)
    assert (child.epilogue, child.tiles, child.comm) == (parent.epilogue, parent.tiles, parent.comm)
    text = read(sandbox, "examples/deep/operator.yaml")
    assert (text.count("# Mine."), text.count("generates no code"), text.count("sync")) == (1, 1, 0)
    assert verdict(cli, sandbox, "deep", "r2-fp16-nn-m40n44k24-real-example") == "passed"
    for name in ("deep", "wide"):
        assert cli("remove", name, cwd=sandbox).returncode == 0
    assert git(sandbox, "status", "--porcelain") == ""


def test_a_reference_follows_its_files_new_name(sandbox):
    (sandbox / PARENT / "allgather_matmul_maths.py").write_text("def reference(ranks): ...\n")
    spec = {"name": "allgather_matmul", "abbr": "agmm", "reference": "allgather_matmul_maths.py"}
    (sandbox / PARENT / "operator.yaml").write_text(json.dumps(spec))
    fork(sandbox)
    assert operator_of(sandbox).reference == "wide_maths.py"
    assert (sandbox / "examples/wide/wide_maths.py").is_file()


NN, NT, TN = (f"Run(Config<E, LayoutA{a}, E, LayoutB{b}>{{}});" for a, b in ("00", "01", "10"))


@pytest.mark.parametrize(
    ("body", "launched"),
    [
        (f"if (!transA && !transB) {{ {NN} }} else if (!transA && transB) {{ {NT} }}", ["nn", "nt"]),
        (NN, ["nn"]),
        (f"if (transA != 0 || transB != 0) {{ abort(); }} {NN}", ["nn"]),
        (f"if (transA) {{ {TN} return; }} {NN}", ["nn", "tn"]),
        (f"if (transB) {{ {TN} }} else {{ {NN} }}", ["nn"]),
        (f"if (Wide() && transB) {{ {NT} }} else {{ {NN} }}", []),
    ],
)
def test_only_layouts_that_reach_their_own_kernel_count(body, launched):
    known = {f"Layout{side}{n}": order for side in "AB" for n, order in enumerate(("RowMajor", "ColumnMajor"))}
    assert evidence.launched_transposes(f"void Launch(int transA, int transB) {{ {body} }}", known) == launched


def test_files_tiles_and_transposes_follow_the_parents_code(sandbox):
    edit(sandbox, HOST, '"_b.bin"', '"_weights.bin"')
    edit(sandbox, f"{PARENT}/allgather_matmul_device.h", r"256, 128>", "256, 64>")
    edit(sandbox, f"{DT}/impl/kernel_bf16.cpp", "LayoutA1,", "LayoutA0,")
    fork(sandbox)
    operator = operator_of(sandbox)
    assert [tensor.file(1) for tensor in operator.inputs] == ["rank_1_a.bin", "rank_1_weights.bin"]
    assert operator.tiles[1][:2] == (256, 64)
    assert [TRANSPOSE_NAMES[each] for each in operator.transposes] == ["nn", "nt"]


@pytest.mark.parametrize(
    ("path", "old", "new", "reason"),
    [
        (HOST, r"params.SetKernel", r'Upload(stem + "_bias.bin", 2); \g<0>', "rank_{rank}_bias.bin"),
        (
            f"{PARENT}/main.cpp",
            "int main",
            r"using ElementA = float8_e4m3_t;\n\g<0>",
            "no element type for float8_e4m3_t",
        ),
    ],
    ids=["tensor", "type"],
)
def test_no_spec_claims_maths_that_the_code_belies(cli, sandbox, path, old, new, reason):
    edit(sandbox, path, old, new)
    notes = "\n".join(fork(sandbox).notes)
    assert not (sandbox / "examples/wide/operator.yaml").exists()
    refused = cli("verify", "wide", cwd=sandbox)
    assert refused.returncode == 2
    for text in (notes, refused.stderr):
        assert reason in text
        assert "Write examples/wide/operator.yaml" in text


def as_hand_written(root, name):
    """A renamed copy of the sandbox's example that nothing marks as a fork."""
    fork(root, name)
    for file in ("operator.yaml", "operator.lock"):
        (root / "examples" / name / file).unlink()


def test_an_unknown_name_gets_no_spec(sandbox):
    as_hand_written(sandbox, "allgather_matmul_gelu")
    assert "none of the operators whose maths" in "".join(fork(sandbox, "wide", "allgather_matmul_gelu").notes)


def test_a_fork_with_no_spec_can_be_forked_and_removed(cli, sandbox):
    """As earlier releases made it."""
    fork(sandbox)
    (sandbox / "examples/wide/operator.yaml").unlink()
    edit(sandbox, "examples/wide/operator.lock", '"spec": ".*"', '"spec": null')
    assert "Its pattern seems to be allgather_matmul" in cli("verify", "wide", cwd=sandbox).stderr
    fork(sandbox, "deep", "wide")
    assert operator_of(sandbox, "deep").pattern.name == "allgather_matmul"
    assert cli("remove", "wide", cwd=sandbox).returncode == 0


def test_an_int8_parent_gives_a_reference_and_files_for_all_ranks(sandbox, tmp_path):
    name = "allgather_matmul_dequant_bias"
    as_hand_written(sandbox, name)
    reads = r'Upload(folder + "/scale.bin", 8); Upload(folder + "/bias.bin", 4); \g<0>'
    edit(sandbox, f"examples/{name}/{name}_host.h", "params.SetKernel", reads)
    edit(sandbox, f"{DT}/include/launch_map.h", r"REG.*DEQUANT_BIAS, BF16.*", "")
    edit(sandbox, f"{DT}/include/launch_map.h", "DEQUANT_BIAS, FP16", "DEQUANT_BIAS, INT8")
    edit(sandbox, f"{DT}/impl/kernel_fp16.cpp", "DequantBiasFP16", "DequantBiasINT8")
    edit(sandbox, f"{DT}/impl/kernel_bf16.cpp", "DequantBiasBF16", "DequantBiasUnused")
    fork(sandbox, "wide", name)
    operator = operator_of(sandbox)
    contract = SpecContract(operator, sandbox, sandbox / "examples/wide/operator.yaml", strict=False)
    data = CaseData(contract, Trial(operator.workload(5, 7, 9, 2), INT8, False), 0, tmp_path)

    def write_outputs(bias):
        a, b = ([np.fromfile(tmp_path / f"rank_{rank}_{each}.bin", np.int8) for rank in (0, 1)] for each in "ab")
        scale = np.fromfile(tmp_path / "scale.bin", np.float32)[::2]
        for rank in (0, 1):
            product = np.concatenate(a).reshape(10, 9).astype(int) @ b[rank].reshape(9, 7)
            ((product + bias) * scale).astype(np.float16).tofile(tmp_path / f"output_{rank}.bin")

    write_outputs(np.fromfile(tmp_path / "bias.bin", np.int32))
    assert data.check_example() == []
    write_outputs(0)
    assert [fault.kind for fault in data.check_example()] == ["mismatch", "mismatch"]


def test_the_harness_that_verify_builds_keeps_a_forks_variants(sandbox):
    fork(sandbox)
    launch_map = f"{DT}/include/launch_map.h"
    edit(sandbox, launch_map, "WIDE, BF16", "WIDE_PADDING, BF16")
    edit(sandbox, "examples/wide/wide_host.h", "return CocCommType::WIDE;", "return padded ? WIDE_PADDING : WIDE;")
    kept = isolate(TouchPoints(Checkout(sandbox)), [operator_of(sandbox).names])[launch_map]
    assert (b"WIDE_PADDING, BF16" in kept, b"ALLGATHER_MATMUL" in kept) == (True, False)
