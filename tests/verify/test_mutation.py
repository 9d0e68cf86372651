"""Deleting any one synchronisation from a generated kernel makes `verify` fail with a line number.

Compiling each mutant would take an hour, so every such statement is put behind a switch in the environment and the
kernel is compiled once. One true deletion goes through the command line.
"""

import re
from dataclasses import replace

import pytest

from scaffold.checkout import Checkout
from scaffold.model.patterns import PATTERNS
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.planner import Planner
from scaffold.verify.launch.runner import Runner
from scaffold.verify.request import Request
from scaffold.verify.results import Verdict
from scaffold.verify.under_test import find_operators

KERNELS = {
    **{pattern: f"pattern: {pattern}" for pattern in PATTERNS},
    "dequant_and_steps_after_a_sum": "dtypes: int8\nepilogue: [dequant, bias, scale, residual, relu, gelu, silu]",
    "dequant_and_steps_after_a_gather": "pattern: allgather_matmul\ndtypes: int8\nepilogue: [dequant, bias]\n"
    "gather_output: true\ndequant: {bias: true}",
    "rows_before_and_after_a_sum": "dtypes: int8\nprologue: [x = x / 2]\nepilogue: [dequant, rmsnorm, quant]",
    "converted_weights_and_an_int8_sum": "weights: {dtype: int4}\nreduce_dtype: int8",
    "rdma": "pattern: allgather_matmul\ntransport: rdma",
    "udma": "pattern: allgather_matmul\ntransport: udma\narch: ascend950",
    "rows_before_and_after_a_gather": "pattern: allgather_matmul\nprologue: [rmsnorm, quant]\nepilogue: [swiglu]",
    "scales_shared_before_an_exchange": "pattern: alltoall_matmul\nsplit: columns\nprologue: [quant]",
}
COLLECTIVES = {
    "allreduce": "pattern: allreduce",
    "mxfp8_alltoall": "pattern: alltoall\narch: ascend950\ntensors: {d: {dtype: mxfp8}}",
}
"""Between them they have every block of the skeleton with no matmul. Its passes are those of the others."""
ROUTED = {
    "top_k_dispatch": "pattern: alltoallv_grouped_matmul\ntop_k: 64",
    "moe_ffn": "pattern: moe_ffn\ntop_k: 64",
    "int8_moe_ffn": "pattern: moe_ffn\ntop_k: 64\ncapacity: m * top_k\nprologue: [quant]\nepilogue: [residual]",
}
"""Their passes are those of the others too, and are left as they are."""
EVERY_KERNEL = KERNELS | COLLECTIVES | ROUTED
ROUTED_CASES = (
    "r2-fp16-nn-m3n70k23e11-everyexpert-exact-tile32-i1t8b4d1p1",  # Each expert has a strip, so there are six rounds.
    "r2-fp16-nn-m330n2k3-notokens-exact-tile32-i1t8b4d1p1",  # Each core sorts two pieces of slots.
)
# Small tiles make many rounds cheap.
COMMON = "name: op\nabbr: op\ntiles: [{m: 32, n: 32, k: 32}]\ntransposes: [nn]\ncomm: {tile_m: 8, block_m: 16}\n"
SYNCHRONISATION = re.compile(
    r"^( *)((?:\w+::)*(?:aclshmemx?_(?:barrier\w*|\w*quiet)|(?:CrossCore)?(?:Set|Wait)Flag|PipeBarrier"
    r"|SetAtomicNone)\b.*;"
    r"|\w+\.(?:Init|Finalize)BlockLoop\(\);)$"
)
MEETING = re.compile(r"^( *)(AscendC::SyncAll\b.*;)$")
"""Of one rank's vector cores. It is switched in the kernels whose exchange, routing or weights depend on it."""
SWITCH = '#include <cstdlib>\n#define KEPT(id) (std::atoi(std::getenv("MUTANT")) != id)\n'

# What the simulator cannot detect as missing, by words of the comment above it, and why it stays in the kernels.
UNSEEN = {
    "drain the pipes when the kernel returns": "Ascend C ends a kernel with this barrier when its TPipe is destroyed, "
    "and CATLASS destroys that at the start. The simulator finishes a launch's instructions by itself.",
}


def add_switches(root, meetings=False, headers="op*.hpp"):
    """Returns each mutant's statement, with any comment above it."""
    mutants = {}
    for header in sorted(root.glob(f"include/catccos/dgemm/kernel/{headers}")):
        lines = header.read_text().split("\n")
        for index, line in enumerate(lines):
            if match := SYNCHRONISATION.match(line) or (meetings and MEETING.match(line)):
                comment = lines[index - 1].strip() if lines[index - 1].lstrip().startswith("//") else ""
                mutants[len(mutants) + 1] = f"{header.name}:{index + 1}: {match[2]} {comment}"
                lines[index] = f"{match[1]}if (KEPT({len(mutants)})) {match[2]}"
        header.write_text(SWITCH + "\n".join(lines))
    return mutants


@pytest.mark.parametrize("kernel", EVERY_KERNEL)
def test_every_synchronisation_is_missed_and_none_is_lacking(cli, sandbox, tmp_path, monkeypatch, kernel):
    keys = ("name: op\nabbr: op\n" if kernel in COLLECTIVES else COMMON) + EVERY_KERNEL[kernel]
    (tmp_path / "op.yaml").write_text(keys + "\ndtypes: fp16" * ("dtypes" not in keys))
    made = cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox)
    assert made.returncode == 0, made.stderr
    meetings = any(key in keys for key in ("transport", "weights: {dtype", "top_k"))
    mutants = add_switches(sandbox, meetings, "op.hpp" if kernel in ROUTED else "op*.hpp")
    assert len(mutants) >= 8
    assert kernel in COLLECTIVES or all(any(words in statement for statement in mutants.values()) for words in UNSEEN)

    (tested,) = find_operators(Checkout.find(sandbox), ["op"])
    operator, request = tested.operator, Request(backend="sim", timeout=120)
    driver = choose_backend(request, operator).build(tested.harness(operator.dtypes)).executable
    planner = Planner(operator, operator.arch.cores)
    cases = [case for case in planner.default([3]) if case.tiling]

    def first_failure(cases, seed=0):
        with Runner(choose_backend(replace(request, seed=seed), operator), tested) as runner:
            return next(
                (each for each in runner.run_harness(driver, cases) if each.verdict is not Verdict.PASSED), None
            )

    cases.sort(key=lambda case: case.tiling.comm.interval)  # The one with the most rounds finds the most.
    if operator.vector_passes:  # Some barriers stand between two pieces that one core takes.
        cases.insert(1, cases[0]._replace(workload=planner.near(9, 1100, 600, 3)))
    if operator.works_on_rows:  # Others stand between two pieces of one row.
        cases[2:2] = [cases[0]._replace(workload=planner.near(3, n, k, 3)) for n, k in ((8200, 8), (8, 4100))]
    if operator.pattern.pipeline.computes_first:  # Only long lines get an aligned copy.
        cases.insert(1, cases[0]._replace(workload=planner.near(100, 700, 600, 3)))
    if operator.shares_scales:  # A core has to take two pieces of the scales.
        cases.append(cases[-1]._replace(workload=planner.near(10500, 2, 2, 3)))
    if kernel in COLLECTIVES:  # Each core has to take three pieces, or no buffer is used again.
        few_cores = planner.tiling(operator.tiles[0], interval=1, tile_m=2, block_m=18, data_split=1)
        cases.insert(1, cases[0]._replace(workload=planner.near(57, 9600, 1, 3), tiling=few_cores))
    if kernel in ROUTED:
        cases = [planner.parse(each) for each in ROUTED_CASES]
    monkeypatch.setenv("MUTANT", "0")
    assert first_failure(cases) is None
    assert [seed for seed in range(1, 20) if first_failure(cases[:1], seed)] == []

    survivors = []
    for number, statement in mutants.items():
        if any(words in statement for words in UNSEEN):
            continue
        monkeypatch.setenv("MUTANT", str(number))
        result = first_failure(cases)
        faults = result.faults if result and result.verdict is Verdict.FAILED else ()
        if not any("/kernel/op" in site.file and site.line for fault in faults for site in fault.sites):
            survivors.append(f"{statement} {[fault.message for fault in faults]}")
    print(f"{len(mutants)} statements")
    assert not survivors, "\n".join(survivors)


def test_a_deleted_barrier_fails_verify_at_a_line_of_the_kernel(cli, edit, tree):
    kernel = "include/catccos/dgemm/kernel/small.hpp"
    edit(kernel, "aclshmemx_barrier_all_vec();", "")
    done = cli("verify", "--backend", "sim", "--fail-fast", cwd=tree)
    assert done.returncode == 1
    assert "race on rank" in done.stdout
    assert len(set(re.findall(rf"^ +{kernel}:(\d+): rank \d, AI[CV] \d+, pipe \w+", done.stdout, re.MULTILINE))) == 2
