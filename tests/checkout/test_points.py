import re
import shutil
import subprocess
import sysconfig

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scaffold.errors import BadInput
from scaffold.model.arch import ASCEND950, ATLAS_A2

DT = "tests/dynamic_tiling"
INFO, RUN = "utils/info.h", f"{DT}/scripts/run.sh"


def mixed(path, data):
    lines = data.split(b"\n")
    return b"".join(line + (b"\r\n" if number % 3 else b"\n") for number, line in enumerate(lines[:-1])) + lines[-1]


def gbk(path, data):
    # In GBK, the last byte of this comment is a backslash.
    comment = {".h": "// 運\n", ".cpp": "// 運\n", ".sh": "# 運\n"}.get(path[path.rindex(".") :], "")
    return re.sub(r"(?m)^(?= *(TYPE_NUM|esac|void Launch))", comment, data.decode()).encode("gbk")


def commented_out(path, data):
    data = data.replace(b"    TYPE_NUM", b"    // MY_OP,\n#if 0\n    MY_OP,\n#endif\n    TYPE_NUM")
    data = data.replace(b'    {"aa"', b'    /* {"myop", CocCommType::MY_OP}, */\n    {"aa"')
    return data.replace(b"        esac", b'            # "myop") make ;;\n        esac')


def on_one_line(path, data):
    if path == INFO:
        return re.sub(rb"(?<=[{,])\n    (?=[{A-Z])", b" ", data)
    return data.replace(b"\n    zeta  # (the first)\n    alpha\n", b" zeta alpha").replace(
        b'\n    "zeta" \n', b'"zeta"'
    )


HABITS = {
    "clean": lambda path, data: data,
    "crlf": lambda path, data: data.replace(b"\n", b"\r\n"),
    "mixed": mixed,
    "bom": lambda path, data: b"\xef\xbb\xbf" + data,
    "gbk": gbk,
    "no final newline": lambda path, data: data.rstrip(),
    "no trailing comma": lambda path, data: data.replace(b"ALPHA},", b"ALPHA}").replace(b'"Alpha"},', b'"Alpha"}'),
    "commented out": commented_out,
    "one line": on_one_line,
    "ifdef in a map": lambda path, data: data.replace(b'"Alpha"},\n', b'"Alpha"},\n#ifdef X\n    {X, "X"},\n#endif\n'),
    "default arm": lambda path, data: data.replace(b"        esac", b"            *) exit 1\n        esac"),
}


def with_habit(tree, habit):
    for path, data in tree.snapshot().items():
        tree.write(path, HABITS[habit](path, data))
    return tree


def test_adds_every_block_once_and_takes_it_out_again(any_tree, wiring):
    before = any_tree.snapshot()
    blocks = any_tree.add(wiring())
    after, points = any_tree.snapshot(), any_tree.points
    assert len(blocks) == 15 + ("docs/operators.md" in before)
    for block in blocks:
        assert points[block.point].read(after[points[block.point].path], block.key) == block.text
    any_tree.add(wiring())
    assert any_tree.snapshot() == after
    any_tree.remove(blocks)
    assert any_tree.snapshot() == before


def test_blocks_land_where_a_maintainer_would_put_them(tree, wiring):
    tree.add(wiring())
    assert "    ALPHA,\n    MY_OP,\n    TYPE_NUM," in tree.text(INFO)
    assert '    {"myop", CocCommType::MY_OP},\n    // 继续添加' in tree.text(INFO)
    assert '    {MY_OP, "MyOp"},\n};' in tree.text(INFO)
    assert "    alpha\n    my_op\n)" in tree.text("examples/CMakeLists.txt")
    assert 'alpha_host.h"\n#include "my_op/my_op_host.h"\n#include "zeta' in tree.text(f"{DT}/include/operator_host.h")
    assert "ZETA, FP16);\nREGISTER_KERNEL_FUNC(MyOp, MY_OP, FP16);\n\n" in tree.text(f"{DT}/include/launch_map.h")
    assert "#endif\n\n// Picks a tile.\nvoid LaunchMyOpBF16(" in tree.text(f"{DT}/impl/kernel_bf16.cpp")
    row = "| MatMul + AllReduce | `MyOp` | AllReduce | FP16/BF16 | Atlas A2/A3 | `dgemm/kernel/my_op.hpp` | [my_op]("
    assert row in tree.text("docs/operators.md").partition("## Newer")[0]
    assert "| zz | ZETA |\n| myop | MY_OP |\n" in tree.text(f"{DT}/README.md")


def test_follows_an_older_trees_style(make_tree, wiring):
    tree = make_tree("first")
    tree.add(wiring())
    assert '{ MY_OP, "MyOp" },' in tree.text("examples/utils/info.h")
    assert 'alpha_host.h"\n#include "my_op/my_op_host.h"\n\n' in tree.text("examples/operator_host.h")
    impl = tree.text(f"{DT}/impl/kernel_fp16.cpp")
    assert impl.count("\n") == impl.count("\r\n")
    assert impl.endswith("}")


@pytest.mark.parametrize("layout", ["a5", "mx", "modern"])
def test_an_ascend950_operator_stays_in_its_own_build(make_tree, wiring, layout):
    tree = make_tree(layout)
    before = tree.snapshot()
    blocks, points = tree.add(wiring(arch=ASCEND950)), tree.points
    for point, key in (("host-include", "my_op/my_op_host.h"), ("registration", "MY_OP BF16")):
        assert points[point].find(points[point].source().data, key).guard == "CATCCOS_ENABLE_A5_BUILD"
    changed = {path for path, data in tree.snapshot().items() if data != before[path] and "/impl/" in path}
    assert changed == {f"{DT}/impl/kernel_fp16_ascend950.cpp", f"{DT}/impl/kernel_bf16_ascend950.cpp"}
    if layout == "modern":
        assert "`MyOp`" in tree.text("docs/operators.md").partition("## Newer")[2]
    tree.remove(blocks)
    assert tree.snapshot() == before


@pytest.mark.parametrize("habit", HABITS)
def test_files_as_people_have_them_give_the_same_entries(make_tree, wiring, habit):
    clean, tree = make_tree(), with_habit(make_tree(), habit)
    before = tree.snapshot()
    blocks = tree.add(wiring())
    assert blocks == clean.add(wiring())
    for point, counterpart in zip(tree.points, clean.points, strict=True):
        if point.path in before:
            found = {(entry.key, entry.value) for entry in point.entries() if entry.key not in ("X", "*")}
            assert found == {(entry.key, entry.value) for entry in counterpart.entries() if entry.key != "*"}, point.id
    tree.remove(blocks)
    assert tree.snapshot() == before


@pytest.mark.parametrize("habit", ["clean", "default arm", "commented out"])
def test_bash_takes_the_new_arm_and_branch(make_tree, wiring, habit):
    tree = with_habit(make_tree(), habit)
    tree.add(wiring())
    stubs = 'make() { echo made "$1"; }; compare() { echo compared "$1"; }; start_ranks() { echo ran; }'
    script = f"MODE=0 KERNEL_NAME=myop; {stubs}\n{tree.text(RUN)}"
    done = subprocess.run(["bash", "-c", script], input="1 2 3\n", capture_output=True, text=True)
    assert done.stdout.splitlines() == ["made my_op", "ran", "compared my_op"]


@settings(max_examples=20)
@given(
    habit=st.sampled_from(list(HABITS)),
    steps=st.lists(st.sampled_from(["a_op", "b_op", "my_op", "zz_op"]), min_size=3, max_size=8),
)
def test_any_order_of_adding_and_removing_restores_the_bytes(make_tree, wiring, habit, steps):
    tree = with_habit(make_tree(), habit)
    before, present = tree.snapshot(), {}
    for name in steps:
        if name in present:
            tree.remove(present.pop(name))
        else:
            present[name] = tree.add(wiring(name, ASCEND950 if name == "b_op" else ATLAS_A2))
    for blocks in present.values():
        tree.remove(blocks)
    assert tree.snapshot() == before


def test_finds_and_replaces_entries_after_clang_format_and_hand_edits(tree, wiring):
    blocks = tree.add(wiring())
    impl = f"{DT}/impl/kernel_fp16.cpp"
    tree.edit(impl, b"Go();", b'Go("}");  // tuned')
    formatter = shutil.which("clang-format", path=sysconfig.get_path("scripts"))
    files = [path for path in tree.snapshot() if path.endswith((".h", ".cpp"))]
    subprocess.run(
        [formatter, "-i", "--style={BasedOnStyle: LLVM, ColumnLimit: 30}", *files], cwd=tree.root, check=True
    )
    points = tree.points
    for block in blocks:
        point = points[block.point]
        found = re.sub(r"\s", "", point.read(point.source().data, block.key))
        assert found.replace('"}");//tuned', ");") == re.sub(r"\s", "", block.text)
    point = points["launcher:kernel_fp16"]
    data = point.replace(point.source().data, "LaunchMyOpFP16", "void LaunchOtherFP16()\n{\n}")
    assert point.read(data, "LaunchOtherFP16") == "void LaunchOtherFP16()\n{\n}"
    assert b"MyOpFP16" not in data
    assert b"LaunchZetaFP16" in data


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (INFO, b"TYPE_NUM", b"COUNT", r"utils/info\.h: Cannot find TYPE_NUM"),
        (INFO, b"    ALPHA,", b"<<<<<<< HEAD\n    ALPHA,\n=======\n>>>>>>> b", r"info\.h:11: .* merge markers"),
        (INFO, b"CommTypeOpNameMap", b"Names", "Cannot find `CommTypeOpNameMap"),
        (INFO, b"ZETA},", b"ZETA}", "CommTypeMap does not parse"),
        (INFO, b"constexpr", b"enum CocCommType { TYPE_NUM };\nconstexpr", "2 matches for `enum CocCommType`"),
        (RUN, b"        start_ranks", b">>>>>>> theirs\r", r"run\.sh:12: .* merge markers"),
        (RUN, b'    case "$KERNEL_NAME" in\n            "', b'    case "$X" in\n            "', "generates the data"),
        (RUN, b'"$KERNEL_NAME" =', b'"$X" =', "chain that verifies"),
        ("examples/CMakeLists.txt", b"add_subdirectory", b"message", "Cannot find the `foreach`"),
    ],
)
def test_a_lost_anchor_is_named(tree, wiring, path, old, new, message):
    tree.edit(path, old, new)
    with pytest.raises(BadInput, match=message):
        tree.add(wiring())


def test_never_cuts_an_arm_that_others_share(tree):
    point = tree.points["generator"]
    with pytest.raises(BadInput, match="aa shares its place"):
        point.remove(point.source().data, "aa")


def test_a_summary_stays_text_in_the_table(tree, wiring):
    tree.add(wiring(summary="a|b <i>\n`c` 量化"))
    assert r"| a\|b \<i\> \`c\` 量化 | `MyOp` |" in tree.text("docs/operators.md")
