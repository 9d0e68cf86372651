"""What the pull request holds beside the kernel: the data script, the example's shapes, refusals and other outputs."""

import re

import pytest

from scaffold.checkout import Checkout
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks.data_script import check_script
from scaffold.verify.checks.tiling_limits import check_tiling_limits
from scaffold.verify.launch.runner import Runner
from scaffold.verify.request import Request
from scaffold.verify.selection import plan_cases
from scaffold.verify.under_test import find_operators

HOST = "examples/small/small_host.h"
SCRIPT = "examples/small/scripts/gen_data.py"
SHAPES = "examples/small/scripts/test_shapes.csv"
HARNESS_CASE = "r2-fp16-nn-m130n70k40-exact-tile128-i1t64b64d16p1"
EXAMPLE_CASE = "r2-fp16-nn-m130n70k40-exact-example"


def script_faults(root, name="small"):
    (tested,) = find_operators(Checkout.find(root), [name])
    return check_script(tested, Planner(tested.operator, 20), 2, timeout=60)


def plan(root):
    (tested,) = find_operators(Checkout.find(root), ["small"])
    return plan_cases(tested, choose_backend(Request(backend="sim"), tested.operator))


@pytest.mark.parametrize(
    "spec",
    [
        "pattern: allgather_matmul\ngather_output: true\nepilogue: [bias, custom]",
        "pattern: grouped_matmul_alltoallv\ndtypes: int8\nepilogue: [dequant, residual, gelu]",
    ],
)
def test_a_generated_data_script_agrees_and_leaves_the_tree_alone(cli, git, sandbox, tmp_path, spec):
    (tmp_path / "op.yaml").write_text(f"name: op\nabbr: op\n{spec}\n")
    assert cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox).returncode == 0
    before = git(sandbox, "status", "--porcelain", "--ignored", "-uall")
    assert script_faults(sandbox, "op") == []
    assert git(sandbox, "status", "--porcelain", "--ignored", "-uall") == before


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("import argparse", "import argparse(", "SyntaxError"),
        ("import argparse", "<<<<<<< HEAD\nimport argparse", "SyntaxError"),
        ("import argparse", "import argparse, absent", "No module named 'absent'"),
        ('rank["rhs"] for rank in ranks)', 'rank["rhs"] for rank in ranks[:1])', "golden result is not"),
        ("rank_{rank}_b.bin", "rank_{rank}_w.bin", "did not write rank_0_b.bin"),
        ("stored = encode(values, dtype)", 'stored = encode(values, "fp32")', "and should have"),
        ("    if not passed:", "    if False:", "accepts a wrong value in output_1.bin"),
        ("    if not passed:", "    if passed:", "rejects right outputs"),
    ],
)
def test_a_wrong_data_script_is_a_fault(edit, tree, old, new, told):
    edit(SCRIPT, old, new)
    (fault,) = script_faults(tree)
    assert (fault.kind, fault.sites[0].file) == ("script", SCRIPT)
    assert told in fault.message


def test_a_default_run_fails_for_its_data_script_alone(edit, tree, verify):
    edit(SCRIPT, 'rank["rhs"] for rank in ranks)', 'rank["rhs"] * 1.01 for rank in ranks)')
    (tree / SHAPES).write_text("M,K,N\n12,34,56\n")
    code, _, operator = verify("--backend", "sim", "--ranks", 1)
    assert (code, [fault["kind"] for fault in operator["faults"]]) == (1, ["script"])
    assert {case["verdict"] for case in operator["cases"]} == {"passed"}
    assert "r1-fp16-nn-m12n56k34-real-example" in [case["id"] for case in operator["cases"]]


def test_the_examples_shapes_run_or_are_named(tree):
    cases, notes = plan(tree)
    assert {"r2-fp16-nn-m1680n1280k768-real-example", "r2-fp16-nn-m840n520k333-real-example"} <= {c.id for c in cases}
    assert not any(SHAPES in note for note in notes)

    (tree / SHAPES).write_text("M,K,N\n8192,8192,8192\n12,34,56\n20000000,1,1\n")
    cases, notes = plan(tree)
    assert "r2-fp16-nn-m12n56k34-real-example" in {case.id for case in cases}
    assert any(f"too large for a default run: line 2 of {SHAPES}" in note for note in notes)
    assert any(note.startswith(f"{SHAPES}:4: Not run: M, N and K must be at most") for note in notes)

    (tree / SHAPES).write_text("M,K,N\nabc,1,1\n")
    assert any(note.startswith(f"{SHAPES}: Not run") for note in plan(tree)[1])


def test_a_generated_operator_may_not_refuse_what_its_spec_allows(edit, verify):
    line = edit(
        HOST, "return Refusal(rankSize, cocTiling) ==", "return cocTiling.m <= 1 && Refusal(rankSize, cocTiling) =="
    )
    code, _, operator = verify("--backend", "sim", "--case", HARNESS_CASE)
    (fault,) = operator["cases"][0]["faults"]
    assert (code, fault["kind"], fault["sites"]) == (1, "refused", [{"file": HOST, "line": line - 2}])


def test_the_operators_check_is_held_against_the_spec_at_every_limit(edit, tree):
    edit(HOST, "k > 16777216", "k >= 16777216")
    edit(HOST, "tileM % 2 != 0", "false")
    (tested,) = find_operators(Checkout.find(tree), ["small"])
    backend = choose_backend(Request(backend="sim"), tested.operator)
    driver = backend.build(tested.harness(tested.operator.dtypes)).executable
    with Runner(backend, tested) as runner:
        (fault,), (warning,) = check_tiling_limits(runner, driver, Planner(tested.operator, 20), tested)
    assert (fault.kind, "k16777216-" in fault.message) == ("refused", True)
    assert (warning.kind, "although commTileM must be even" in warning.message) == ("accepted", True)


def test_a_kernel_that_takes_more_symmetric_memory_than_the_check_counts_gets_a_warning(edit, verify):
    case = "r2-fp16-nn-m3n10283k19-exact-tile128-i1t64b64d16p1"
    assert verify("--backend", "sim", "--case", case)[2]["warnings"] == []
    edit("include/catccos/dgemm/kernel/small.hpp", "* TILE_M + row) * TILE_N;", "* 4 * TILE_M + row) * TILE_N;")
    code, _, operator = verify("--backend", "sim", "--case", case)
    assert (code, [warning["kind"] for warning in operator["warnings"]]) == (0, ["overrun"])


def test_an_output_that_nobody_compares_is_a_warning(cli, edit, tree, verify):
    edit(HOST, "SetKernelParams(ptrA, ptrB, ptrD", "SetKernelParams(ptrA, ptrB, ptrD, Upload(std::vector<char>(64))")
    save = 'Save(files.Path("second_" + files.rank + ".bin"), params.customPtrs[0], 64);'
    edit(HOST, "Save(files.OfD()", f'{save} Save("here.bin", params.ptrC, 2); Save(files.OfD()')
    done = cli("verify", "--backend", "sim", "--case", EXAMPLE_CASE, cwd=tree)
    assert done.returncode == 0
    assert re.findall(r"^WARNING small: not-compared: The example writes (.+), which", done.stdout, re.MULTILINE) == [
        "here.bin",
        "second_0.bin, second_1.bin",
    ]
    assert "1 of 1 cases passed, 2 warnings" in done.stdout
    (warning,) = verify("--backend", "sim", "--case", HARNESS_CASE)[2]["warnings"]
    assert "customPtrs[0]" in warning["message"]


def test_a_flag_left_set_fails_a_generated_operator_and_is_a_warning_for_another(edit, tree, verify):
    kernel = "include/catccos/dgemm/kernel/small.hpp"
    line = edit(
        kernel, "Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>", "Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>"
    )
    edit(kernel, "if (step + STAGES < rounds)", "if (true)")
    code, _, operator = verify("--backend", "sim", "--case", EXAMPLE_CASE)
    assert (code, operator["cases"][0]["faults"][0]["kind"]) == (1, "flag-left-set")

    (tree / "examples/small/operator.lock").unlink()  # Losing its lock does not make an operator hand-written.
    assert verify("--backend", "sim", "--case", EXAMPLE_CASE)[0] == 1

    edit("examples/small/README.md", "`coc-scaffold sync`", "nobody")
    edit("examples/small/scripts/run.sh", 'generate "${CASE[@]}"', "generate ${CASE[*]}")
    _, _, operator = verify("--backend", "sim", "--case", EXAMPLE_CASE)
    (warning,) = operator["warnings"]
    assert (operator["cases"][0]["verdict"], warning["kind"]) == ("passed", "flag-left-set")
    assert "next launch" in warning["message"]
    assert warning["sites"] == [{"file": kernel, "line": line}]
