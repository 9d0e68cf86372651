"""Each rule, shown by one slip in a tree that is otherwise clean."""

import re
import shutil
from pathlib import Path

import pytest

from scaffold.check import RULES, check_operator, check_tree
from scaffold.checkout import Checkout
from scaffold.checkout.index import TreeIndex
from scaffold.model.names import Names

DT = "tests/dynamic_tiling"
INFO, RUN, MAP = "utils/info.h", f"{DT}/scripts/run.sh", f"{DT}/include/launch_map.h"
HOSTS, IMPL = f"{DT}/include/operator_host.h", f"{DT}/impl/kernel_fp16.cpp"
HOST, DEVICE, MAIN = "examples/myop/myop_host.h", "examples/myop/myop_device.h", "examples/myop/main.cpp"
AG = "examples/allgather_matmul/allgather_matmul"
GEN, SHAPES = "examples/myop/scripts/gen_data.py", "examples/myop/scripts/test_shapes.csv"
BUILD, README = "examples/myop/scripts/build.sh", "examples/myop/README.md"
PICK = r"(?s)    if \(transA\)\n.*?\n}"
A5 = r"#ifdef CATCCOS_ENABLE_A5_BUILD\n\g<0>\n#endif"
SECOND_LIST = 'bias = 1 if args.kernel_name in ["other"] else 2\n'
ENGINE = "void Choose() { if (commType == GONE) { engine = ACLSHMEM_DATA_OP_ROCE; } }\n"

# The rule, its severity and symbol, then the file and the substitution in it.
SLIPS = [
    ("unreadable", "error", INFO, INFO, "TYPE_NUM", "COUNT"),
    ("unreadable", "error", HOST, HOST, "(?m)^class ", "<<<<<<< HEAD\nclass "),
    ("script-syntax", "error", GEN, GEN, "import argparse", "import argparse("),
    ("shapes-unusable", "error", SHAPES, SHAPES, r"\Z", "abc\n"),
    ("shapes-refused", "warning", "840,333,520", HOST, r"if \(m < 1", "if (k % 2 != 0 || m < 1"),
    ("script-folder", "warning", BUILD, BUILD, "BASH_SOURCE", "BASE_SOURCE"),
    ("script-folder", "warning", BUILD, BUILD, r"\A.*\n", "source ../utils/setup.sh\n"),
    ("script-folder", "warning", BUILD, BUILD, r"\A.*\n", "ROOT=$(pwd)\nls $ROOT/examples/utils\n"),
    ("wrong-element-type", "error", "LaunchMyopFP16", IMPL, r"(MyopConfig_M0_256,\s+)half", r"\1bfloat16_t"),
    ("wrong-element-type", "error", "LaunchAllGatherMatmulFP16", IMPL, "ElementA = half", "ElementA = int8_t"),
    ("docs-file", "warning", "../gone/README.md", README, r"\Z", "[The old one](../gone/README.md#use)"),
    ("docs-file", "warning", "kernel/gone.hpp", README, r"\Z", "`kernel/myop.hpp` and `kernel/gone.hpp`"),
    ("docs-command", "warning", "scripts/make.sh", README, r"\Z", "```bash\nbash scripts/make.sh\n```"),
    ("docs-command", "warning", "gone", README, "run.sh myop 1", "run.sh gone 1"),
    ("docs-registry-name", "warning", "Gone", README, r"\Z", '`CreateOperator("Gone")`'),
    ("duplicate-entry", "error", "agmm", INFO, '{"myop"', '{"agmm"'),
    ("enumerator-missing", "error", "MYOP", INFO, "    MYOP,\n", "    // MYOP,\n"),
    ("enumerator-order", "error", "MYOP", INFO, "MYOP,\n    TYPE_NUM,", "TYPE_NUM,\n    MYOP,"),
    ("enumerator-order", "error", "MYOP", INFO, "    MYOP,\n", "    MYOP = 0,\n"),
    ("abbreviation-missing", "error", "myop", INFO, '{"myop".*', ""),
    ("abbreviation-stale", "warning", "gone", RUN, r'"agmm"\)', '"agmm"|"gone")'),
    ("operator-name-missing", "error", "myop", INFO, "{MYOP, .*", ""),
    ("operator-unregistered", "error", "MyOp", INFO, '"Myop"', '"MyOp"'),
    ("operator-unregistered", "error", "Myop", "examples/allgather_matmul/main.cpp", '"AllGatherMatmul"', '"Myop"'),
    ("host-include-missing", "error", "myop", HOSTS, '#include "myop.*', ""),
    ("device-type-in-host", "error", "bfloat16_t", HOST, "(?m)^class ", "int size = sizeof(bfloat16_t);\nclass "),
    ("wrong-kernel-type", "error", "Myop", HOST, r"\bMYOP;", "ALLGATHER_MATMUL;"),
    ("registration-missing", "error", "LaunchMyopBF16", MAP, r"REG.*MYOP, BF16\);", ""),
    ("registration-missing", "error", "myop", MAP, "REG.*MYOP.*", ""),
    ("launcher-missing", "error", "LaunchMyopFP16", IMPL, "LaunchMyopFP16", "LaunchMyopFp16"),
    ("launcher-missing", "error", "LaunchMyopBF16", f"{DT}/impl/CMakeLists.txt", "kernel_bf16\n", "\n"),
    ("wrong-launcher", "error", "LaunchMyopFP16", IMPL, "MyopConfig_M0_256", "AllGatherMatmulConfig_M0_256"),
    ("device-include-missing", "error", "LaunchMyopFP16", IMPL, '#include "myop.*', ""),
    ("ifdef-mismatch", "error", "LaunchMyopFP16", MAP, r"REG.*MYOP, FP16\);", A5),
    ("ifdef-mismatch", "error", "myop/myop_host.h", HOSTS, '#include "myop.*', A5),
    ("path-missing", "error", "gone", "examples/CMakeLists.txt", "    myop\n", "    myop gone\n"),
    ("path-missing", "error", "examples/utils/gen.py", RUN, "}/gen_data.py", "}/gen.py"),
    ("example-not-built", "error", "myop", "examples/CMakeLists.txt", "    myop\n", "    # myop\n"),
    ("generator-missing", "error", "myop", RUN, r'(?s)"myop"\).*?;;', ""),
    ("verifier-missing", "error", "myop", RUN, 'elif .*"myop".*\n.*', ""),
    ("verifier-missing", "error", "agmm", f"{AG}_host.h", "/output.bin", "/result.bin"),
    ("generator-name-list", "error", "agmm", "examples/utils/gen_data.py", r'\["agmm"\]', '["other"]'),
    ("generator-name-list", "error", "agmm", "examples/utils/gen_data.py", r"\Z", SECOND_LIST),
    ("generator-name-list", "error", "ag2", "examples/allgather_matmul/scripts/run.sh", r"\bagmm\b", "ag2"),
    ("wrong-host-class", "error", "Myop", HOST, ", MyopOperator", ", AllGatherMatmulOperator"),
    ("path-missing", "error", "catccos/dgemm/kernel/gone.hpp", DEVICE, "myop.hpp", "gone.hpp"),
    ("device-include-missing", "error", "LaunchMyopFP16", IMPL, '#include "myop.*', A5),
    ("enumerator-missing", "error", "GONE", f"{DT}/main.cpp", r"\Z", ENGINE),
    ("wrong-tile-config", "error", "LaunchAllGatherMatmulFP16", IMPL, "m0 == 128", "m0 != 128"),
    ("transpose-skipped", "error", "LaunchMyopWithConfig", DEVICE, r"(?s)    if \(transA && transB.*?}\n", ""),
    (
        "wrong-transpose",
        "error",
        "LaunchMyopWithConfig",
        DEVICE,
        "Input, Transposed, Output",
        "Input, RowMajor, Output",
    ),
    ("dtype-code", "error", "BF16", "examples/utils/utils.py", "BF16 = 27", "BF16 = 3"),
    ("duplicate-guard", "error", "ALLGATHER_MATMUL_HOST_H", HOST, "MYOP_HOST_H", "ALLGATHER_MATMUL_HOST_H"),
    ("duplicate-name", "error", "AllGatherMatmulOperator", HOST, "MyopOperator", "AllGatherMatmulOperator"),
    ("config-ignores-parameter", "error", "MyopConfig", DEVICE, "<M0_,", "<M0,"),
    ("config-ignores-parameter", "error", "AllGatherMatmulConfig_M0_256", f"{AG}_device.h", "256, 128>", "128, 256>"),
    ("wrong-tile-config", "error", "LaunchMyopFP16", IMPL, "MyopConfig_M0_256", "MyopConfig_M0_128"),
    ("wrong-tile-config", "error", "LaunchAllGatherMatmulFP16", IMPL, "MatmulConfig_M0_256", "MatmulConfig_M0_128"),
    (
        "transpose-skipped",
        "error",
        "PickAllGatherMatmul",
        IMPL,
        PICK,
        "if (!transA && !transB) { Go<LayoutB0>(); } else if (transA == 0) { Go<LayoutB1>(); }\n}",
    ),
    (
        "wrong-transpose",
        "error",
        "PickAllGatherMatmul",
        IMPL,
        PICK,
        "if (transB) Go<LayoutB0>(); else Go<LayoutB1>();}",
    ),
    ("transpose-ignored", "warning", "LaunchAllGatherMatmulFP16", IMPL, PICK, "(void)transA;\n}"),
    ("wrong-target", "error", "allgather_matmul", "examples/myop/scripts/run.sh", "bin/myop", "bin/allgather_matmul"),
    ("wrong-arch", "error", "myop", "examples/myop/CMakeLists.txt", "2201", "3510"),
    ("docs-stale", "warning", "myop", "docs/operators.md", "`Myop`", "`Old`"),
    ("docs-missing", "note", "myop", f"{DT}/README.md", r"\| myop.*\n", ""),
    ("file-missing", "note", "myop", "examples/myop/README.md", None, None),
    ("tiling-unchecked", "note", "myop", MAIN, "CheckCocTilingParams", "Other"),
    ("not-in-harness", "note", "allgather_matmul", (INFO, HOSTS), '{"agmm".*|#include "allgather.*', ""),
]


@pytest.fixture(scope="module")
def clean(make_sandbox, cli):
    root = make_sandbox()
    made = cli("new", "myop", "--abbr", "myop", cwd=root)
    assert made.returncode == 0, made.stderr
    return root


@pytest.fixture
def root(clean, tmp_path):
    return shutil.copytree(clean, tmp_path / "tree", ignore=shutil.ignore_patterns(".git", "3rdparty"))


def slip(root, paths, pattern, replacement):
    for path in [paths] if isinstance(paths, str) else paths:
        if pattern is None:
            (root / path).unlink()
            continue
        text, count = re.subn(pattern, replacement, (root / path).read_text(encoding="utf-8"))
        assert count, f"{path} has no {pattern}"
        (root / path).write_text(text, encoding="utf-8")


def findings(root):
    return check_tree(TreeIndex(Checkout(root)))


def test_the_clean_tree_has_no_finding(clean):
    assert findings(clean) == []


def test_no_spec_in_the_catalogue_gives_a_finding(sandbox):
    from scaffold.cli.app import app

    specs = sorted((Path(__file__).parents[2] / "operators").glob("*.yaml"))
    specs = [spec for spec in specs if "pto_gemm" not in spec.read_text(encoding="utf-8")]
    for spec in specs:
        app(["new", "--spec", str(spec), "--root", str(sandbox)], standalone_mode=False)
    assert len(TreeIndex(Checkout(sandbox)).examples) == len(specs) + 1 > 2
    assert findings(sandbox) == []


@pytest.mark.parametrize("case", SLIPS, ids=lambda case: f"{case[0]}:{case[2]}")
def test_a_slip_is_found(root, case):
    slip(root, *case[3:])
    assert case[:3] in [finding[:3] for finding in findings(root)]


def test_every_rule_is_tested_and_documented():
    assert {case[0] for case in SLIPS} == RULES.keys()
    page = (Path(__file__).parents[2] / "docs/check-rules.md").read_text(encoding="utf-8")
    for name, rule in RULES.items():
        assert f"| `{name}` | {rule.severity} | {rule.meaning} | {rule.hint} |" in page


@pytest.mark.parametrize(
    ("path", "guard"),
    [
        ("allgather_matmul/scripts/run.sh", "if [ $((M % RANK_SIZE)) -ne 0 ]; then\n    continue\nfi\n"),
        ("utils/gen_data.py", "STEP = 2\ndef limit():\n    assert args.m % STEP == 0\nlimit()\n"),
        ("utils/gen_data.py", "if flag or M % rank_size != 0:\n    raise ValueError\n"),
    ],
)
def test_a_shape_is_refused_only_if_no_number_of_ranks_suits_it(root, path, guard):
    slip(root, f"examples/{path}", r"\Z", guard)
    slip(root, "examples/allgather_matmul/scripts/test_shapes.csv", r"\Z", "121,64,64\n122,64,64\n")
    assert [finding[:3] for finding in findings(root)] == [("shapes-refused", "warning", "121,64,64")]


def test_placeholders_and_files_from_elsewhere_are_not_missing(root):
    text = "`catlass/arch/arch.hpp` `kernel/my_op.hpp` [x](https://a/b) `f[i](x)`\n```\nbash build/go.sh\ncd ..\n```\n"
    slip(root, README, r"\Z", text)
    assert findings(root) == []


def test_a_finding_points_at_its_line(root):
    slip(root, HOST, r"\bMYOP;", "ALLGATHER_MATMUL;")
    (finding,) = findings(root)
    assert "ALLGATHER_MATMUL" in (root / finding.file).read_text(encoding="utf-8").splitlines()[finding.line - 1]


def test_a_transpose_that_the_host_refuses_need_not_be_launched(root):
    slip(root, IMPL, PICK, "if (!transA && !transB) { Go(); } else if (!transA) { Go(); }\n}")
    assert [finding.rule for finding in findings(root)] == ["transpose-skipped"]
    slip(root, f"{AG}_host.h", r"(?s)CheckCocTilingParams\(.*?\{", r"\g<0> if (tiling.transA) return false;")
    assert findings(root) == []


def test_a_copy_that_nothing_includes_is_only_warned_about(root):
    shutil.copytree(root / "examples/allgather_matmul", root / "examples/copy")
    slip(root, "examples/CMakeLists.txt", "    myop\n", "    myop copy\n")
    slip(root, ["examples/copy/CMakeLists.txt", "examples/copy/scripts/build.sh"], "allgather_matmul", "copy")
    slip(root, "examples/copy/scripts/run.sh", "allgather_matmul", "copy")
    worst = {finding[:2] for finding in findings(root) if finding.severity != "note"}
    assert worst == {("duplicate-guard", "warning"), ("duplicate-name", "warning")}


def test_one_operators_check_leaves_out_the_others(root):
    slip(root, MAP, r"REG.*ALLGATHER_MATMUL, BF16\);", "")
    assert check_operator(Checkout(root), Names.derive("myop", "myop")) == []
    assert [each.rule for each in check_operator(Checkout(root), Names.derive("myop", "x"))] == ["abbreviation-missing"]
    assert [each.symbol for each in check_operator(Checkout(root), Names.derive("allgather_matmul", "agmm"))] == [
        "LaunchAllGatherMatmulBF16"
    ]


def test_an_unreadable_example_does_not_stop_the_check_of_another(root):
    slip(root, f"{AG}_host.h", "(?m)^class ", "<<<<<<< HEAD\nclass ")
    slip(root, MAP, r"REG.*MYOP, BF16\);", "")
    assert sorted(finding.rule for finding in findings(root)) == ["registration-missing", "unreadable"]
    assert [each.rule for each in check_operator(Checkout(root), Names.derive("myop", "myop"))] == [
        "registration-missing"
    ]


@pytest.mark.parametrize(
    "encode",
    [lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.rstrip().encode("gb18030")],
)
def test_other_encodings_and_line_endings_give_no_finding(root, encode):
    for path in root.rglob("*"):
        if path.suffix in (".h", ".hpp", ".cpp", ".sh", ".md", ".txt"):
            data = encode(path.read_text(encoding="utf-8"))
            path.write_bytes(data.replace(b"\r\n", b"\n") if path.suffix == ".sh" else data)
    assert findings(root) == []
