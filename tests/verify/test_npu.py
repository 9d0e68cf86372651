"""The NPU backend, with stand-in executables and then with the simulator as its toolchain."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.sim.compiler import find_compiler
from scaffold.verify.backends.chip import InstalledChip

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


@pytest.fixture
def with_devices():
    """Runs the tool as if two device files existed, which a test cannot make."""
    start = "import scaffold.verify.backends as b, sys; b.find_devices = b.npu.find_devices = lambda: (0, 1); "
    start += "from scaffold.cli.app import main; main()"

    def run(*args, cwd, env):
        command = [sys.executable, "-c", start, *args]
        return subprocess.run(command, cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True)

    return run


def test_without_cann_it_exits_3_and_says_what_is_missing(cli, small_original):
    done = cli("verify", *NPU, cwd=small_original, env={"ASCEND_HOME_PATH": "", "SHMEM_HOME_PATH": "/nowhere"})
    assert (done.returncode, done.stdout) == (3, "")
    assert "ASCEND_HOME_PATH is not set" in done.stderr
    assert "SHMEM_HOME_PATH is /nowhere" in done.stderr
    assert all(hint in done.stderr for hint in ("source examples/utils/setup.sh", "-soc_type Ascend950"))


@pytest.mark.parametrize(
    ("arch", "names"),
    [
        ("atlas_a2", ["910B3", "Ascend910B1", "Ascend910B2C", "Ascend910B4-1", "Ascend910_9391"]),
        ("ascend950", ["Ascend950PR_9599", "Ascend950PR_958b", "Ascend950DT", "Ascend910_9599"]),
        (None, ["", "Ascend910", "Ascend910B", "910ProB", "310P3", "Ascend910_96", "910B3 and Ascend950PR"]),
    ],
)
def test_a_chips_name_gives_its_architecture(arch, names):
    assert [getattr(InstalledChip(name).arch, "name", None) for name in names] == [arch] * len(names)


@pytest.mark.parametrize(
    ("chip", "told"), [("Ascend950PR", "small is for atlas_a2"), ("310P3", "is 310P3"), ("", "cannot be read")]
)
@pytest.mark.parametrize("command", [("verify", *NPU), ("bench", "small", *NPU), ("bench", "small", *NPU[2:])])
def test_nothing_is_built_or_launched_for_another_chip(cann, tmp_path, tree, with_devices, command, chip, told):
    done = with_devices(*command, cwd=tree, env=cann("", chip))
    assert (done.returncode, told in done.stderr) == (3, True)
    assert not list(tmp_path.glob("cache/**/build.log"))


def test_code_for_another_chip_is_not_launched_whatever_the_spec_says(cann, cli, edit, tree):
    edit("examples/small/CMakeLists.txt", "CATLASS_ARCH=2201", "CATLASS_ARCH=3510")
    done = cli("verify", *NPU, cwd=tree, env=cann(""))
    assert (done.returncode, "CMakeLists.txt builds is for ascend950" in done.stderr) == (3, True)


def test_auto_chooses_for_each_operator(cann, cli, tree, with_devices):
    spec = (tree / "examples/small/operator.yaml").read_text().replace("small", "big").replace("atlas_a2", "ascend950")
    (tree / "big.yaml").write_text(spec)
    assert cli("new", "--spec", "big.yaml", cwd=tree).returncode == 0
    env = cann("", "Ascend950PR")
    del env["COC_SCAFFOLD_CACHE"]  # The simulator's library is built already.
    report = json.loads(with_devices("verify", "--quick", "--format", "json", cwd=tree, env=env).stdout)
    big, small = report["operators"]
    assert (report["backend"], report["simulated"], report["narrowed_by"]) == ("mixed", True, ["--quick"])
    assert (big["backend"], big["simulated"], big["ran_on"]) == ("npu", False, "NPUs 0,1")
    assert (small["backend"], small["verdict"]) == ("sim", "passed")
    assert "this machine's chip is Ascend950PR" in small["notes"][0]


def test_doctor_shows_the_chip_as_acl_names_it(cann, tmp_path, tree, with_devices):
    env = cann("", "Ascend910")
    assert "is Ascend910, which is not known" in with_devices("doctor", cwd=tree, env=env).stdout
    (tmp_path / "cann/lib64").mkdir()
    source = b'extern "C" const char *aclrtGetSocName() { return "Ascend910_9391"; }'
    build = [*find_compiler().command, "-shared", "-fPIC", "-nostdlib", "-xc++", "-"]
    subprocess.run([*build, "-o", tmp_path / "cann/lib64/libascendcl.so"], input=source, check=True)
    shown = with_devices("doctor", cwd=tree, env=env).stdout
    assert "Ascend910_9391, which runs atlas_a2 code" in shown
    assert "will run atlas_a2 operators on NPUs" in shown


@pytest.mark.parametrize(("chip", "soc", "told"), [("Ascend950PR", "", "is for atlas_a2"), ("910B3", "950", "is 950")])
def test_a_pto_project_is_not_launched_on_another_chip(cann, cli, tmp_path, chip, soc, told):
    assert cli("new", "gemm", "--pattern", "pto_gemm", "--root", tmp_path / "gemm").returncode == 0
    script(tmp_path / "modules/torch_npu.py", "")
    script(tmp_path / "modules/torch.py", "class npu: is_available = lambda: True")
    path = os.pathsep.join([str(tmp_path / "modules"), *sys.path])
    env = {**cann("", chip), "PYTHONPATH": path, "SOC_VERSION": soc, "PTO_LIB_PATH": str(tmp_path / "pto")}
    script(tmp_path / "pto/include/pto/pto-inst.hpp", "")
    done = cli("verify", "--backend", "npu", cwd=tmp_path / "gemm", env=env)
    assert (done.returncode, told in done.stderr) == (3, True), done.stderr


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
