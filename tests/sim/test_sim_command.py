"""`coc-scaffold sim -- COMMAND`."""

import shutil
from pathlib import Path

import pytest
import typer.main

from scaffold.cli.app import app
from scaffold.errors import CannotRun
from scaffold.model.arch import ASCEND950, CORE_COUNTS
from scaffold.sim.bisheng import parse
from tests.sim.ranks import KERNELS, free_address, line

BUILD = """set -e
rm -rf build && mkdir build
source 3rdparty/shmem/install/set_env.sh -soc_type Ascend950
"$ASCEND_HOME_PATH/tools/bisheng_compiler/bin/bisheng" -O2 -shared -fPIC -xcce --cce-aicore-arch=dav-c220 \\
    -mllvm -cce-aicore-addr-transform -I"$ASCEND_HOME_PATH/include" -MD -MF build/k.d \\
    main.cpp -lruntime -o build/libk.so
c++ -Wl,--no-as-needed -Lbuild -lk -L"$ASCEND_HOME_PATH/lib64" -L"$SHMEM_HOME_PATH/shmem/lib" -lascendcl -lshmem \\
    -Wl,-rpath,"$PWD/build" -o build/k
grep -q ordering.h build/k.d
"""


@pytest.fixture
def sim(cli, sandbox):
    return lambda script, *options, cwd=sandbox: cli("sim", *options, "--", "bash", "-c", script, cwd=cwd)


def test_a_build_and_a_run_share_a_copy_and_leave_the_checkout_alone(sim, sandbox, git):
    shutil.copytree(KERNELS, sandbox, dirs_exist_ok=True)
    (sandbox / "build").mkdir()
    (sandbox / "build/real").write_text("for an NPU")
    before = git(sandbox, "status", "--porcelain", "--ignored")
    built = sim(BUILD)
    assert built.returncode == 0, built.stderr

    def run(fault):
        # A bare `wait` hides the ranks' exit codes, as upstream's scripts do.
        scenario = "faults" if fault == "gap" else "exchange"
        script = f"for rank in 0 1; do build/k 2 $rank {free_address()} {scenario} {fault} 1 & done; wait"
        return sim(script, "--seed", "5", "--cores", "3")

    right, racy, unmodelled = run("none"), run("v-v"), run("gap")
    assert (right.returncode, racy.returncode, unmodelled.returncode) == (0, 1, 3)
    assert "65 65" in right.stdout and "\n3\n" in right.stdout
    assert str(line("add-one")) in racy.stderr and "seed 5" in racy.stderr
    assert git(sandbox, "status", "--porcelain", "--ignored") == before
    assert [path.name for path in (sandbox / "build").iterdir()] == ["real"]


def test_a_gap_in_the_build_is_not_hidden_by_the_script(sim, sandbox):
    (sandbox / "k.cpp").write_text("void Kernel() { aclshmem_putmem(0, 0, 0, 0); }")
    result = sim("bisheng k.cpp || exit 2")
    assert result.returncode == 3
    assert "gap: The simulator does not model aclshmem_putmem" in result.stderr


def test_the_copy_follows_the_checkout(sim, sandbox):
    (sandbox / "examples/a").write_text("one")
    (sandbox / "examples/b").write_text("two")
    first = sim("cat a b; echo changed > a; echo made > c", cwd=sandbox / "examples")
    assert first.stdout == "onetwo"
    assert "in the copy only" in first.stderr and "examples/a" in first.stderr
    (sandbox / "examples/b").unlink()
    assert sim("cat a c; test ! -e b && exit 7", cwd=sandbox / "examples").returncode == 7
    assert sim("cat examples/a examples/c").stdout == "onemade\n"


def test_absolute_paths_into_the_checkout_lead_to_the_copy(cli, sandbox):
    assert cli("sim", "--root", sandbox, "--", "touch", sandbox / "made").returncode == 0
    assert not (sandbox / "made").exists()


def test_git_sees_no_submodule_to_fetch(sim, sandbox, git):
    (sandbox / ".gitmodules").write_text('[submodule "shmem"]\npath = 3rdparty/other\nurl = ../absent\n')
    git(sandbox, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},3rdparty/other")
    assert git(sandbox, "submodule", "status").startswith("-")
    result = sim('git submodule status && test "$(git rev-parse --show-toplevel)" = "$PWD" && npu-smi info')
    assert result.returncode == 0
    assert result.stdout.startswith("These are not NPUs")


def test_a_missing_command_is_bad_input(cli, sandbox):
    result = cli("sim", "--", "no-such-command", cwd=sandbox)
    assert result.returncode == 2
    assert "Cannot start no-such-command" in result.stderr


def test_bisheng_reads_the_chip_and_refuses_what_it_cannot_do(tmp_path):
    arguments = ["--cce-aicore-arch=dav-c310-vec", "-I", "mine", "-I/cann/include", "-DA=1", "k.cpp", "-o", "k"]
    program, output, _ = parse(arguments, tmp_path, Path("/cann"))
    assert (program.arch, program.include_dirs, output) == (ASCEND950, (tmp_path / "mine",), tmp_path / "k")
    assert program.defines == ("A=1", "COC_SIM_KERNEL_TYPE=KERNEL_TYPE_AIV_ONLY")
    with pytest.raises(CannotRun, match="does not take -c"):
        parse(["-c", "k.cpp"], tmp_path, Path("/cann"))


@pytest.mark.parametrize("cores", CORE_COUNTS)
def test_it_takes_the_cores_of_every_chip(cores):
    command = typer.main.get_command(app).commands["sim"]
    assert command.make_context("sim", ["--cores", str(cores), "--", "true"]).params["cores"] == cores
