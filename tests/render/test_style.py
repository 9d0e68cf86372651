"""New files pass upstream's formatters, whatever the spec."""

import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.checkout import Checkout
from scaffold.render.operator import render
from scaffold.spec.common import MAX_NAME
from tools.matrix import ROOT, catalogue, full_matrix, operator_of, spec_text
from tools.programs import random_choices

BIN = Path(sys.executable).parent
STYLE = "{BasedOnStyle: Google, IndentWidth: 4, ColumnLimit: 120, BreakBeforeBraces: Allman}"
MXFP4 = {"arch": "ascend950", "dtypes": ["mxfp4"]}
ALL_TO_ALLS = ("matmul_alltoall", "alltoall_matmul")
WITH_LONG_LINES = ("dispatch_ffn_combine", "ascend950_mxfp8_matmul_alltoall", "ascend950_mxfp8_matmul_reduce_scatter")
TUNED = {"m": 16777216, "n": 16777216, "k": 4096, "ranks": 2, "m0": 256, "interval": 2, "tile_m": 4, "block_m": 4}


@pytest.fixture(scope="module")
def checkout(make_sandbox):
    return Checkout(make_sandbox())


@pytest.fixture(scope="module")
def files(checkout, tmp_path_factory):
    """Every distinct text from the whole matrix, and from names of every length."""
    specs = [text.replace(f"name: {name}", "name: myop") for name, text in full_matrix().items()]
    specs.append(spec_text("myop", {"tuned": [{**TUNED, "data_split": 16, "npu_split": 1}]}))
    upstream = [ROOT / "operators/upstream" / f"{name}.yaml" for name in WITH_LONG_LINES]
    specs += [path.read_text(encoding="utf-8") for path in (*catalogue(), *upstream)]
    specs += [spec_text("myop", {**MXFP4, "pattern": each, "split": "columns"}) for each in ALL_TO_ALLS]
    specs += [spec_text("myop", random_choices(seed)) for seed in range(14)]
    for length in range(1, MAX_NAME + 1):
        choices = {"abbr": "a", "pattern": "allgather_matmul", "gather_output": length % 2 == 0, "epilogue": ["relu"]}
        specs.append(spec_text("q" * length, choices))
    rendered = [render(operator_of(spec), checkout) for spec in specs]
    texts = {file.text: file.path for each in rendered for file in each.files}
    launchers = dict.fromkeys(launcher.text for each in rendered for launcher in each.wiring.launchers)
    texts["\n".join(launchers)] = "launchers.cpp"
    folder = tmp_path_factory.mktemp("rendered")
    for index, (text, path) in enumerate(texts.items()):
        (folder / f"{index}").mkdir()
        (folder / f"{index}" / Path(path).name).write_text(text, encoding="utf-8")
    return sorted(folder.glob("*/*"))


def passes(command, files, *suffixes):
    chosen = [file for file in files if file.suffix in suffixes]
    assert chosen
    done = subprocess.run([*command, *chosen], capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[:4000]


def test_cpp_is_as_clang_format_leaves_it(files):
    passes([BIN / "clang-format", f"--style={STYLE}", "--dry-run", "--Werror"], files, ".h", ".hpp", ".cpp")


def test_python_passes_ruff(files):
    settings = ["--isolated", "--no-cache", "--line-length=120"]
    passes([BIN / "ruff", "format", *settings, "--diff"], files, ".py")
    passes([BIN / "ruff", "check", *settings, "--select=E,F,B,SIM,D209"], files, ".py")


def test_nothing_is_left_to_do(files):
    assert not [file for file in files if "TODO" in file.read_text(encoding="utf-8")]


def readme_of(op, checkout):
    return next(file.text for file in render(op, checkout).files if file.path.endswith("README.md"))


def test_a_description_stays_text_in_the_readme(checkout):
    op = operator_of(spec_text("myop", {"description": "# <b>x</b> | [a](b) `c` $(d)"}))
    readme = readme_of(op, checkout)
    assert "\n\\# \\<b\\>x\\</b\\> \\| \\[a\\](b) \\`c\\` \\$(d)\n" in readme


def test_the_readme_can_be_chinese(checkout):
    op = operator_of(spec_text("myop", {"language": "zh", "epilogue": ["bias"]}))
    readme = readme_of(op, checkout)
    assert "| bias | `[N]` | fp16 或 bf16 | 加到每一行 | `customPtrs[0]` |" in readme
    assert "    D = 各 rank 的 A[r] x B[r] 之和\n" in readme


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_readme_speaks_of_dequant_only_if_the_operator_has_it(checkout, language):
    op = operator_of(spec_text("myop", {"language": language, "epilogue": ["bias"]}))
    readme = readme_of(op, checkout)
    assert "dequant" not in readme


@pytest.mark.parametrize(("language", "values"), [("en", "to 0 and 1."), ("zh", "改为 0 和 1。")])
@pytest.mark.parametrize("transposes", [["nt"], ["nt", "nn"]])
def test_the_readme_says_when_the_shapes_of_the_harness_need_another_layout(checkout, language, values, transposes):
    op = operator_of(spec_text("myop", {"language": language, "transposes": transposes}))
    readme = readme_of(op, checkout)
    assert (values in readme) == ("nn" not in transposes)


@pytest.mark.parametrize(("language", "words"), [("en", "leaves out the epilogue"), ("zh", "下式不含 epilogue")])
@pytest.mark.parametrize("epilogue", [[], ["bias"]])
def test_the_readme_says_when_its_formula_is_not_the_whole_operator(checkout, language, words, epilogue):
    op = operator_of(spec_text("myop", {"language": language, "epilogue": epilogue}))
    readme = readme_of(op, checkout)
    assert (words in readme) == bool(epilogue)


def test_kernels_call_the_timer_only_where_the_checkout_has_one(checkout, sandbox, tmp_path):
    (sandbox / "tools").mkdir()
    (sandbox / "tools/AscendTimer.hpp").write_text("#define TIMER_BLOCK(code)\n")
    op = operator_of(spec_text("myop", {"pattern": "allgather_matmul"}))
    plain, timed = (
        next(file.text for file in render(op, tree).files if file.path.endswith("kernel/myop.hpp"))
        for tree in (checkout, Checkout(sandbox))
    )
    assert "timer" not in plain.lower()
    for track in ("AIC", "AIV"):
        assert timed.count(f"timer.Tik(AscendTimer::{track})") == timed.count(f"timer.Tok(AscendTimer::{track})") > 0
    (tmp_path / "myop.hpp").write_text(timed)
    test_cpp_is_as_clang_format_leaves_it([tmp_path / "myop.hpp"])
