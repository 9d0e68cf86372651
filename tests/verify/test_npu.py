"""The NPU backend, with stand-in executables and then with the simulator as its toolchain."""

import json
import os
import sys
from pathlib import Path

import pytest

NPU = ("--backend", "npu", "--devices", "4,6")
EXAMPLE = "r2-fp16-nn-m8n8k8-exact-example"
HARNESS = "r2-fp16-nn-m8n8k8-exact-tile128-i1t64b64d16p1"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def cann(tmp_path):
    """The environment of a toolchain whose cmake "builds" any target by copying the given script."""

    def install(program, chip="910B3"):
        script(tmp_path / "bin/npu-smi", f"echo '| 0     {chip}     | OK     | 93.1    41 |'")
        script(tmp_path / "program", f'echo "$@"\n{program}')
        script(tmp_path / "bin/cmake", '[ "$1" != --build ] || install -D "$PROGRAM" "build/bin/$4"')
        script(tmp_path / "cann/tools/bisheng_compiler/bin/bisheng", "")
        script(tmp_path / "shmem/shmem/include/shmem.h", "")
        return {
            "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
            "PROGRAM": str(tmp_path / "program"),
            "ASCEND_HOME_PATH": str(tmp_path / "cann"),
            "SHMEM_HOME_PATH": str(tmp_path / "shmem"),
            "COC_SCAFFOLD_CACHE": str(tmp_path / "cache"),
        }

    return install


def test_without_cann_it_exits_3_and_says_what_is_missing(cli, small_original):
    done = cli("verify", *NPU, cwd=small_original, env={"ASCEND_HOME_PATH": "", "SHMEM_HOME_PATH": "/nowhere"})
    assert (done.returncode, done.stdout) == (3, "")
    assert "ASCEND_HOME_PATH is not set" in done.stderr
    assert "SHMEM_HOME_PATH is /nowhere" in done.stderr


@pytest.mark.parametrize(("case", "rank"), [(EXAMPLE, "$2"), (HARNESS, "$3")])
def test_a_crashed_rank_ends_the_others(cann, verify, case, rank):
    env = cann(f'[ "{rank}" = 1 ] && kill -SEGV $$\nexec sleep 600')
    code, report, operator = verify(*NPU, "--case", case, env=env)
    (fault,) = operator["cases"][0]["faults"]
    assert (code, report["simulated"], report["ran_on"]) == (1, False, "NPUs 4,6")
    assert (fault["kind"], fault["rank"]) == ("crash", 1)
    arguments = (Path(operator["cases"][0]["logs"]) / "rank1.log").read_text().split()
    assert arguments[-1] == "4,6" if case == EXAMPLE else arguments[4] == "6"


def test_a_hung_rank_times_out_and_the_rest_is_not_run(cann, verify):
    code, _, operator = verify(*NPU, "--timeout", 2, env=cann('[ "$2" = 0 ] || exec sleep 600'))
    first, *rest = operator["cases"]
    assert code == 1
    assert ("timeout", 1) in [(fault["kind"], fault["rank"]) for fault in first["faults"]]
    assert {case["verdict"] for case in rest} == {"not_run"}


def test_ranks_that_do_nothing_do_not_pass(cann, verify):
    code, _, operator = verify(*NPU, "--case", EXAMPLE, env=cann(""))
    assert code == 1
    assert "did not write output_0.bin" in operator["cases"][0]["faults"][0]["message"]


def test_an_edited_header_is_built_again(cann, edit, verify):
    env = cann("")
    compiled = [verify(*NPU, "--case", HARNESS, env=env)[2]["compiled"] for _ in range(2)]
    edit("include/catccos/dgemm/kernel/small.hpp", "class Small", "class  Small")
    assert [*compiled, verify(*NPU, "--case", HARNESS, env=env)[2]["compiled"]] == [1, 0, 1]


def test_simulator_settings_are_refused(cann, cli, tree):
    done = cli("verify", *NPU, "--cores", 24, cwd=tree, env=cann(""))
    assert (done.returncode, "Only the simulator" in done.stderr) == (2, True)


def test_end_to_end_under_sim_the_report_says_simulated(cli, git, tree):
    before = git(tree, "status", "--porcelain", "--ignored")
    done = cli("sim", "--", sys.executable, "-m", "scaffold", "verify", *NPU, "--quick", "--format", "json", cwd=tree)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert (report["backend"], report["simulated"]) == ("npu", True)
    assert "simulated NPUs" in report["ran_on"]
    assert all(case["logs"] and case["counters"]["mmads"] for case in report["operators"][0]["cases"])
    assert git(tree, "status", "--porcelain", "--ignored") == before
