"""`verify` on the simulator, as a user runs it."""

import json
import re
import shlex
from pathlib import Path

import pytest

KERNEL = "include/catccos/dgemm/kernel/small.hpp"
SIM = ("--backend", "sim")
FIRST_FAILURE = (*SIM, "--quick", "--fail-fast")
ONE_CASE = "r2-fp16-nn-m130n70k40-exact-tile128-i1t64b64d16p1"


def failures(operator):
    return [case for case in operator["cases"] if case["verdict"] == "failed"]


def test_a_generated_operator_passes_and_a_repeat_compiles_nothing(cli, git, tree, verify):
    before = git(tree, "status", "--porcelain", "--ignored")
    first = cli("verify", *SIM, cwd=tree / "examples")
    assert first.returncode == 0, first.stdout
    assert re.search(r"small: (\d+) of \1 cases passed", first.stdout)
    assert re.fullmatch(r"PASSED on the CPU simulator .* does not prove .*", first.stdout.splitlines()[-1])
    assert "[ 1/" in first.stderr
    assert git(tree, "status", "--porcelain", "--ignored") == before

    code, report, operator = verify("examples/small/", *SIM, "--quick", "--seed", 7, "--cores", 24)
    assert (code, report["simulated"], report["seed"], operator["compiled"]) == (0, True, 7, 0)
    assert not any("sync" in note for note in operator["notes"])
    assert {case["parameters"]["program"] for case in operator["cases"]} == {"example", "harness"}


def test_counters_and_the_trace_describe_one_launch(verify, tmp_path):
    code, _, operator = verify(*SIM, "--case", ONE_CASE, "--trace", tmp_path / "trace.json")
    (case,) = operator["cases"]
    assert code == 0
    # Two tiles on each of two ranks. Each rank reads the peer's whole product, and sums it all itself.
    assert case["counters"] == {
        "mmads": 4,
        "barriers": 2,
        "cube_read_bytes": 2 * (130 * 40 + 2 * 40 * 70) * 2,
        "links": [{"from": 0, "to": 1, "bytes": 130 * 70 * 2}, {"from": 1, "to": 0, "bytes": 130 * 70 * 2}],
    }
    trace = json.loads((tmp_path / "trace.json").read_text())
    assert {event["pid"] for event in trace["traceEvents"] if event["ph"] == "X"} == {0, 1}


def test_shapes_replace_the_default_cases(verify, tmp_path):
    (tmp_path / "s.csv").write_text("N;M;K\n48;33;20")
    code, _, operator = verify(*SIM, "--shapes", tmp_path / "s.csv", "--ranks", 1, "--ranks", 5, "--no-checks")
    assert code == 0
    assert {case["id"].rpartition("k20")[0] for case in operator["cases"]} == {"r1-fp16-nn-m33n48", "r5-fp16-nn-m33n48"}


def test_a_wrong_peer_fails_and_the_rerun_command_fails_alike(cli, edit, tree, verify):
    edit(KERNEL, "OnRank(params.ptrSymmetric, rank)", "OnRank(params.ptrSymmetric, params.rankIdx)")
    code, _, operator = verify(*FIRST_FAILURE, "--seed", 3)
    (case,) = failures(operator)
    assert code == 1
    assert [(fault["kind"], fault["rank"]) for fault in case["faults"]] == [("mismatch", 0), ("mismatch", 1)]
    assert (Path(case["logs"]) / "rank1.log").is_file()

    again = cli(*shlex.split(case["rerun"])[1:], cwd=tree)
    assert again.returncode == 1
    assert "0 of 1 cases passed" in again.stdout
    assert case["faults"][0]["message"].splitlines()[1] in again.stdout


def test_a_wrong_offset_is_told_by_its_rows_and_columns(edit, verify):
    edit(KERNEL, "GetOffset(MatrixCoord{0U, tile.column})", "GetOffset(MatrixCoord{0U, 0U})")
    code, _, operator = verify(*FIRST_FAILURE)
    (case,) = failures(operator)
    m, n = case["parameters"]["m"], case["parameters"]["n"]
    assert code == 1
    assert f"in rows 0-{m - 1} and columns 256-{n - 1}." in case["faults"][0]["message"]


def test_a_missing_registration_fails_the_wiring_and_the_run(edit, verify):
    edit("tests/dynamic_tiling/include/launch_map.h", "REGISTER_KERNEL_FUNC(Small, SMALL, FP16);", "")
    code, _, operator = verify(*SIM, "--case", ONE_CASE)
    assert code == 1
    assert "[registration-missing]" in operator["faults"][0]["message"]
    assert "No REGISTER_KERNEL_FUNC matches" in operator["cases"][0]["faults"][0]["message"]


@pytest.mark.parametrize(("statement", "kind"), [("std::abort();", "crash"), ("for (;;) sleep(1);", "timeout")])
def test_a_rank_that_crashes_or_hangs_fails(edit, verify, statement, kind):
    # It is host code, so only the driver is compiled again.
    allocate = "const Bytes bytes(cocTiling);"
    edit("examples/small/small_host.h", allocate, f"if (rankId == 1) {{ {statement} }} {allocate}")
    edit("examples/small/small_host.h", "#include <cstdlib>", "#include <cstdlib>\n#include <unistd.h>")
    code, _, operator = verify(*SIM, "--case", ONE_CASE, "--timeout", 3 if kind == "timeout" else 300)
    assert code == 1
    assert (kind, 1) in [(fault["kind"], fault["rank"]) for fault in operator["cases"][0]["faults"]]


@pytest.mark.parametrize("api", ["SetFmatrix", "Cosh"])  # Found when it runs, and when it is compiled.
def test_a_gap_in_the_simulator_exits_3_and_is_named(edit, verify, api):
    edit(KERNEL, "BlockMmad blockMmad(resource);", f"AscendC::{api}(); BlockMmad blockMmad(resource);")
    code, _, operator = verify(*SIM)
    assert (code, {case["verdict"] for case in operator["cases"]}) == (3, {"not_run"})
    assert api in json.dumps(operator)


def test_a_spec_that_is_ahead_of_its_code_fails_and_says_to_sync(edit, verify):
    edit("examples/small/operator.yaml", "epilogue: []", "epilogue: [relu]")
    code, _, operator = verify(*FIRST_FAILURE)
    assert code == 1
    assert any("coc-scaffold sync small" in note for note in operator["notes"])


def test_a_cache_that_cannot_be_written_exits_3(cli, small_original, tmp_path):
    (tmp_path / "file").touch()
    done = cli("verify", *SIM, cwd=small_original, env={"COC_SCAFFOLD_CACHE": str(tmp_path / "file/cache")})
    assert (done.returncode, "COC_SCAFFOLD_CACHE" in done.stderr) == (3, True)


def test_a_compile_error_names_its_line_and_nothing_passes(edit, verify):
    line = edit(KERNEL, '#include "shmem.h"', "#error on purpose")
    code, _, operator = verify(*SIM)
    assert code == 1
    assert f"{KERNEL}:{line}" in operator["faults"][0]["message"]
    assert {case["verdict"] for case in operator["cases"]} == {"not_run"}


def test_markdown_shows_the_spec_the_hand_edits_and_what_ran(cli, edit, tree):
    edit("examples/small/main.cpp", "int main(", "int byHand;\nint main(")
    done = cli("verify", *SIM, "--case", ONE_CASE, "--format", "markdown", cwd=tree)
    assert done.returncode == 0
    assert all(part in done.stdout for part in ("abbr: small", KERNEL, f"| `{ONE_CASE}` | passed |", "CPU simulator"))
    assert "examples/small/main.cpp" in done.stdout.lower().partition("hand edits")[2]


def test_a_hand_written_operator_gets_the_same_test(tmp_path, verify):
    spec = tmp_path / "spec.yaml"
    spec.write_text("name: allgather_matmul\nabbr: agmm\npattern: allgather_matmul\n")
    code, _, operator = verify("allgather_matmul", *SIM, "--spec", spec, "--quick")
    assert (code, {case["verdict"] for case in operator["cases"]}) == (0, {"passed"})

    spec.write_text("name: allgather_matmul\nabbr: agmm\npattern: allgather_matmul\nepilogue: [relu]\n")
    code, _, operator = verify(*FIRST_FAILURE, "--spec", spec)
    assert (code, failures(operator)[0]["faults"][0]["kind"]) == (1, "mismatch")


@pytest.mark.parametrize(
    ("args", "told"),
    [
        (["nothing"], "no operator called 'nothing'"),
        (["--ranks", "9", "--cores", "21"], "--cores"),
        (["--devices", "0,0"], "not a list of devices"),
        (["--devices", "0,1", "--ranks", "4"], "4 ranks need as many devices"),
        (["--timeout", "nan"], "positive number"),
        (["--timeout", "0"], "--timeout: 0 cannot be used"),
        (["--ranks", "2", "--ranks", "17"], "--ranks: 17 cannot be used"),
        (["--case", "first"], "not the name of a case"),
        (["--case", ONE_CASE.replace("fp16", "bf16")], "does not have this dtype"),
        (["--case", ONE_CASE.replace("b64", "b48")], "commBlockM must divide"),
        (["--case", ONE_CASE.replace("m130n70", "m9000000n9000000")], "GiB of memory"),
        (["--trace", "no/such/folder.json"], "a folder that exists"),
        (["--shapes", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_is_refused_before_anything_is_built(cli, small_original, args, told):
    done = cli("verify", *SIM, *args, cwd=small_original)
    assert (done.returncode, done.stdout) == (2, "")
    assert told in done.stderr
    assert "building" not in done.stderr


def test_without_a_compiler_verify_and_doctor_exit_3(cli, small_original):
    env = {"COC_SCAFFOLD_CXX": "/no/clang++", "ASCEND_HOME_PATH": ""}
    assert cli("verify", cwd=small_original, env=env).returncode == 3
    done = cli("doctor", "--format", "json", cwd=small_original, env=env)
    found = {item["name"]: item["found"] for item in json.loads(done.stdout)["items"]}
    assert (done.returncode, found["compiler"], found["CANN"], found["CATLASS"]) == (3, False, False, True)


def test_demo_makes_a_sandbox_and_verifies_an_operator_in_it(cli, tmp_path):
    done = cli("demo", tmp_path / "demo")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[-1].startswith("PASSED")
    assert (tmp_path / "demo/examples/myop/operator.yaml").is_file()


def test_an_operator_may_have_the_name_of_one_of_its_kernel_members(cli, sandbox, tmp_path):
    spec = "name: overlap\nabbr: o\npattern: allgather_matmul\ndtypes: [fp16]\ntransposes: [nn]\n"
    (tmp_path / "overlap.yaml").write_text(spec)
    assert cli("new", "--spec", tmp_path / "overlap.yaml", cwd=sandbox).returncode == 0
    assert "Span Overlap_(" in (sandbox / "include/catccos/dgemm/kernel/overlap.hpp").read_text()
    assert cli("verify", "--case", "r2-fp16-nn-m9n9k9-exact-example", cwd=sandbox).returncode == 0
