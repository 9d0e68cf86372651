"""An operator's row in docs/operators.md: its cells, its section, and what `sync` does with it."""

import json
import re

import pytest

from scaffold.generate.fork.command import plan_fork
from scaffold.generate.lifecycle.new import plan_new
from scaffold.generate.tracking.lock import Fingerprints
from scaffold.generate.wire.command import plan_wire
from scaffold.model.names import Names
from scaffold.plan import apply
from scaffold.render.listing import listing
from scaffold.spec.load import load_spec
from tools.matrix import ROOT, operator_of, spec_text

PAGE = "docs/operators.md"


def row_of(tree, name="myop"):
    """The number of its section, and its first four cells without the registry's name."""
    before, row = re.search(rf"(?s)(.*)\n(\|[^\n]*examples/{name}/)", tree.read(PAGE)).groups()
    title, _, collective, dtypes = row.removeprefix("| ").split(" | ")[:4]
    return int(re.findall(r"\n## (\d)", before)[-1]), title, collective, dtypes


@pytest.mark.parametrize(
    ("spec", "row"),
    [
        ("attention_out_add_rmsnorm", (1, "MatMul + AllReduce + Add + RMSNorm", "AllReduce", "BF16")),
        ("upstream/allgather_matmul_rdma", (1, "AllGather + MatMul（RDMA Write）", "AllGather（RDMA）", "FP16")),
        ("w8a8_static_projection", (2, "MatMul + Dequant + Bias + AllReduce", "AllReduce", "INT8 → BF16")),
        ("moe_layer", (3, "Quant + MoE FFN Dispatch + Combine", "AllToAllV", "INT8 → BF16")),
        ("upstream/ascend950_grouped_matmul_alltoallv", (4, "GroupedMatMul + AllToAllV", "AllToAllV", "FP16")),
        ("mxfp4_moe_combine", (5, "MX-FP4 GroupedMatMul + AllToAllV", "AllToAllV", "MX-FP4")),
        ("heads_for_tokens", (6, "AllToAll（按列切分）", "AllToAll", "BF16")),
        ("upstream/ascend950_quant_alltoall", (6, "Quant + AllToAll", "AllToAll", "BF16 → HiF8")),
    ],
)
def test_a_row_follows_the_table(tree, spec, row):
    loaded, before = load_spec(ROOT / "operators" / f"{spec}.yaml"), tree.files()
    apply(plan_new(tree.root, loaded))
    assert row_of(tree, loaded.operator.names.snake) == row
    tree.remove(loaded.operator.names.snake)
    assert tree.files() == before


@pytest.mark.parametrize(
    ("epilogue", "titles"),
    [
        (["residual", "layernorm", "gelu"], "Add + LayerNorm + GELU"),
        (["x = x / sqrt(row_mean(x * x) + 1e-5) * w[column] + c[column]"], "RMSNorm + Bias"),
        (["e = exp(x - row_max(x))", "x = e / row_sum(e)"], "Softmax"),
        (["x = second_half(x) * gelu(first_half(x))"], "GeGLU"),
        (["swiglu", "quant"], "SwiGLU + Quant"),
        (["x = x * x + x", "relu"], "Elementwise + ReLU"),
        (["x = 1 / x"], "Elementwise"),
        (["x = x - row_max(x)"], "RowReduce"),
    ],
)
def test_maths_is_named_by_what_it_computes(epilogue, titles):
    assert listing(operator_of(spec_text("myop", {"epilogue": epilogue}))).title == f"MatMul + AllReduce + {titles}"


def test_a_fork_is_a_variant_of_its_parent_and_its_lock_is_marked(tree, git):
    tree.new(pattern="matmul_alltoall", epilogue=["rmsnorm"])
    apply(plan_fork(tree.root, Names.derive("mine", "mine"), "myop"))
    assert row_of(tree, "mine") == (1, "MatMul + AllToAll + RMSNorm（mine）", "AllToAll", "FP16/BF16")
    for folder in ("myop", "mine"):
        paths = (f"examples/{folder}/{name}" for name in ("operator.lock", "scripts/bounds.py", "main.cpp"))
        states = git(tree.root, "check-attr", "linguist-generated", *paths).splitlines()
        assert [line.split()[-1] for line in states] == ["set", "set", "unspecified"]


def test_wire_reads_the_stages_of_a_hand_written_example_from_its_name(tree):
    row = re.search(r"\|.*examples/allgather_matmul/.*\n", tree.read(PAGE))[0]
    tree.edit(PAGE, row, "")
    apply(plan_wire(tree.root, "allgather_matmul", "agmm"))
    assert row in tree.read(PAGE)


def as_released(tree):
    """Gives an int8 MoE operator the row that the first release wrote, in the section where that put it."""
    tree.new(pattern="grouped_matmul_alltoallv", dtypes=["int8"], epilogue=["dequant"])
    row = re.search(r"\|.*examples/myop/.*", tree.read(PAGE))[0]
    old = "| Grouped Matmul, then AllToAllV with dequant | `Myop` | AllToAllV | INT8 | " + row.split(" | ", 4)[4]
    tree.edit(PAGE, f"{row}\n", "")
    tree.edit(PAGE, "\n\n## 3", f"\n{old}\n\n## 3")
    lock = "examples/myop/operator.lock"
    tree.edit(lock, *(json.dumps(str(Fingerprints.of(each, PAGE))) for each in (row, old)))


def test_sync_rewrites_and_moves_a_released_row(tree):
    before = tree.files()
    as_released(tree)
    assert not tree.sync().conflicts
    assert row_of(tree) == (3, "GroupedMatMul + Dequant + AllToAllV", "AllToAllV", "INT8 → FP16")
    tree.remove()
    assert tree.files() == before


def test_sync_keeps_an_edited_row_where_it_is(tree):
    as_released(tree)
    tree.edit(PAGE, "Grouped Matmul, then AllToAllV with dequant", "专家下投影")
    edited, plan = tree.read(PAGE), tree.sync()
    assert not plan.conflicts
    assert tree.read(PAGE) == edited
    assert any("GroupedMatMul + Dequant + AllToAllV" in note for note in plan.notes)
    assert not tree.sync().writes
