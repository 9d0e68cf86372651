"""The generated kernel against NumPy, and the checks against kernels with one fault each."""

import re

import pytest

from scaffold.verify.pto import kernel
from tests.pto.projects import operator, random_keys, write_project


def build(op, folder, edit=lambda text: text, checks=True):
    source = write_project(op, folder) / op.kernel_file
    source.write_text(edit(source.read_text()))
    return kernel.build(op, folder, folder, checks=checks)


SPECS = {
    **{f"random-{seed}": random_keys(seed) for seed in range(4)},
    "bias-with-one-step": {
        "shape": {"m": 40, "k": 9, "n": 70},
        "cores": 1,
        "epilogue": "bias",
        "tiling": {"baseN": 16},
    },
}


@pytest.mark.parametrize("name", SPECS)
def test_matches_numpy(name, tmp_path):
    op = operator(**SPECS[name])
    assert kernel.run(op.gemm, build(op, tmp_path), tmp_path, 0, 60) is None


FLAG = re.compile(r"\b(set|wait)_flag\((PIPE_\w+, PIPE_\w+), (\w+)\)")
FAULTS = {
    "load": ("* K + k, GmA", "* K + k + 1, GmA", "bounds", "a load reaches outside"),
    "store": ("* N + block.col, GmOut", "* N + block.col + 1, GmOut", "bounds", "a store reaches outside"),
    "fit": ("TASSIGN(l0B, slot * bytesB)", "TASSIGN(l0B, 65504)", "bounds", "does not fit"),
    "overlap": ("TASSIGN(l0A, slot * bytesA)", "TASSIGN(l0A, 0)", "race", "M reads and then MTE1 writes L0A"),
    "barrier": ("pipe_barrier(PIPE_M)", "(void)0", "race", "pipe_barrier"),
    "offset": ("in.bias + block.col", "in.bias", "mismatch", "values are wrong"),
    "idle": ("gemm::Run(in, reinterpret_cast<__gm__ gemm::Out*>(out))", "(void)0", "mismatch", "are NaN"),
}


@pytest.fixture(scope="module")
def op():
    shape, tiling = {"m": 70, "k": 100, "n": 50}, {"baseM": 32, "baseK": 32, "baseN": 32}
    return operator(shape=shape, cores=2, epilogue=["bias", "relu"], tiling=tiling)


@pytest.fixture(scope="module")
def switched(op, tmp_path_factory):
    """One build, in which the environment chooses the lines to skip and the fault to have. Lines keep their numbers."""
    folder = tmp_path_factory.mktemp("switched")

    def edit(text):
        text = FLAG.sub(lambda call: f'if (!On("," + std::to_string(__LINE__) + ",")) {call[0]}', text)
        for name, (right, wrong, *_) in FAULTS.items():
            (line,) = (line.strip() for line in text.splitlines() if right in line)
            broken = line.replace(right, wrong)
            if declared := re.match(r"(Gm\w+) (\w+)\(", line):
                both = (each.replace(declared[0], f"{declared[1]}(").rstrip(";") for each in (broken, line))
                text = text.replace(line, f'auto {declared[2]} = On("{name}") ? {" : ".join(both)};')
            else:
                text = text.replace(line, f'if (On("{name}")) {{ {broken} }} else {{ {line} }}')
        on = 'bool On(std::string word) { return std::string(getenv("ON")).find(word) != std::string::npos; } '
        return on + text

    program = build(op, folder, edit)
    lines = (folder / op.kernel_file).read_text().splitlines()
    flags = {number: call for number, line in enumerate(lines, 1) if (call := FLAG.search(line))}

    def run(*words):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ON", f",{','.join(map(str, words))},")
            return kernel.run(op.gemm, program, folder, 0, 60)

    assert run() is None
    return run, flags


def test_deleting_any_one_flag_call_fails(op, switched):
    run, flags = switched
    assert len(flags) == 24
    for line in flags:
        fault = run(line)
        assert fault and fault.kind in ("flag", "deadlock", "race"), line
        assert {site.file for site in fault.sites} == {op.kernel_file}


def test_deleting_both_ends_of_a_flag_is_a_race(switched):
    """The calls still pair up, so only the order of the pipes can show it."""
    run, flags = switched
    groups = {}
    for line, call in flags.items():
        groups.setdefault((call[2], call[3] == "eventB"), []).append(line)
    assert len(groups) == 7
    for (pipes, _), lines in groups.items():
        fault = run(*lines)
        assert fault and fault.kind == "race", pipes
        assert len(fault.sites) == 2


@pytest.mark.parametrize("name", FAULTS)
def test_finds(switched, name):
    fault = switched[0](name)
    assert fault.kind == FAULTS[name][2]
    assert FAULTS[name][3] in fault.message


def test_finds_a_ragged_block_in_a_tile_that_is_not_compact(op, tmp_path):
    program = build(op, tmp_path, lambda text: text.replace("TileAccCompact", "TileAcc"))
    assert kernel.run(op.gemm, program, tmp_path, 0, 60).kind == "layout"


def test_names_the_instructions_that_it_cannot_check(op, tmp_path):
    source = write_project(op, tmp_path) / op.kernel_file
    assert kernel.unchecked_instructions(op, tmp_path) == []
    source.write_text(source.read_text() + "TFILLPAD(a, a); // TADD(a, b)\n")
    assert kernel.unchecked_instructions(op, tmp_path) == ["TFILLPAD"]
