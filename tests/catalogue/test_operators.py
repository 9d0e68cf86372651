"""operators/ is the test matrix: each spec runs on the sandbox."""

import json

import pytest

from scaffold.model.arch import ATLAS_A2
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.patterns import ALL_PATTERNS, PATTERNS
from tools.matrix import catalogue
from tools.results import reduce

CATALOGUE = catalogue()
ON_A2 = [op for op in CATALOGUE.values() if op.arch is ATLAS_A2]


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_catalogue_has_every_pattern_and_step():
    assert {op.pattern.name for op in ON_A2} == set(ALL_PATTERNS)
    assert {step for op in ON_A2 for step in (*op.prologue, *op.epilogue) if "=" not in step} == {DEQUANT.name, *STEPS}


@pytest.mark.parametrize("spec", CATALOGUE, ids=lambda path: path.stem)
def test_an_operator_passes_verify(cli, sandbox, spec):
    succeeds(cli("new", "--spec", spec, cwd=sandbox))
    report = json.loads(succeeds(cli("verify", "--backend", "sim", "--quick", "--format", "json", cwd=sandbox)))
    # The C marks of docs/support.md claim each dtype of the spec.
    run = reduce(report, CATALOGUE[spec])
    assert (report["verdict"], run["dtypes"]) == ("passed", [dtype.name for dtype in CATALOGUE[spec].dtypes])


def test_ascend950_operators_go_into_its_files_and_blocks(cli, git, sandbox):
    for index, pattern in enumerate(PATTERNS):
        flags = ("--pattern", pattern, "--arch", "ascend950", "--epilogue", "bias")
        succeeds(cli("new", f"big{index}", "--abbr", f"big{index}", *flags, cwd=sandbox))
        assert "BlockMmadTla" in (sandbox / f"examples/big{index}/big{index}_device.h").read_text()
        assert "CATLASS_ARCH=3510" in (sandbox / f"examples/big{index}/CMakeLists.txt").read_text()
    impl = git(sandbox, "diff", "--name-only", "--relative=tests/dynamic_tiling/impl").split()
    assert impl == ["kernel_bf16_ascend950.cpp", "kernel_fp16_ascend950.cpp"]
    launch_map = (sandbox / "tests/dynamic_tiling/include/launch_map.h").read_text()
    guarded = launch_map.partition("#ifdef CATCCOS_ENABLE_A5_BUILD")[2].partition("#endif")[0]
    assert guarded.count("REGISTER_KERNEL_FUNC(Big") == launch_map.count("REGISTER_KERNEL_FUNC(Big")
    assert guarded.count("REGISTER_KERNEL_FUNC(Big") == 2 * len(PATTERNS)
    assert json.loads(succeeds(cli("check", "--format", "json", cwd=sandbox)))["findings"] == []
