import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.errors import BadInput, Failed
from scaffold.generate.lifecycle import sync
from scaffold.generate.tracking.edits import hand_edits

KERNEL = "include/catccos/dgemm/kernel/myop.hpp"
MAIN = "examples/myop/main.cpp"
FP16 = "tests/dynamic_tiling/impl/kernel_fp16.cpp"
BF16 = "tests/dynamic_tiling/impl/kernel_bf16.cpp"
RUN = "tests/dynamic_tiling/scripts/run.sh"


def line_of(tree, path, text):
    return tree.read(path).partition(text)[0].count("\n") + 1


def add_to_launcher(tree, path, dtype, line="    Mine();"):
    head, name, rest = tree.read(path).partition(f"void LaunchMyop{dtype}")
    assert name
    (tree.root / path).write_text(head + name + rest.replace("{\n", f"{{\n{line}\n", 1), "utf-8")


@pytest.fixture
def upgrade(monkeypatch):
    """Stands in for a release whose templates say `new` where they said `old`."""

    def change(old, new, produce=sync.produce):
        def produce_later(*args):
            files, blocks = produce(*args)
            return [[each._replace(text=each.text.replace(old, new)) for each in group] for group in (files, blocks)]

        monkeypatch.setattr(sync, "produce", produce_later)

    return change


@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ({"name": "other_op"}, {"name": "other_op"}),
        ({"abbr": "xy"}, {"abbr": "xy"}),
        ({"name": "myop_myop", "abbr": "myop"}, {"name": "myop_myop", "abbr": "myop"}),
        ({"pattern": "allgather_matmul"}, {"pattern": "allgather_matmul"}),
        ({"arch": "ascend950"}, {"arch": "ascend950"}),
        ({"torch": "true", "gate": "true"}, {"torch": "true", "gate": "true"}),
        ({"dtypes": "[bf16]"}, {"dtypes": ["bf16"]}),
        ({"epilogue": "[bias, gelu]"}, {"epilogue": ["bias", "gelu"]}),
        ({"dtypes": "[int8]", "epilogue": "[dequant]", "tiles": ""}, {"dtypes": ["int8"], "epilogue": ["dequant"]}),
    ],
)
def test_without_hand_edits_sync_gives_what_new_would(tree, make_tree, keys, flags):
    tree.new()
    before = tree.files()
    tree.set(**keys)
    assert not tree.sync().conflicts
    fresh = make_tree()
    fresh.new(**flags)
    assert tree.code() == fresh.code()
    assert not tree.sync().writes

    spec = next(tree.root.glob("examples/*/operator.yaml"))
    spec.write_bytes(before["examples/myop/operator.yaml"])
    tree.sync()
    assert tree.files() == before


def test_hand_edits_are_listed_and_follow_a_rename(tree):
    tree.new(dtypes=["fp16", "bf16"])
    tree.edit(MAIN, "int main(", "MyopOperator *mine;\nint main(")
    add_to_launcher(tree, FP16, "FP16", "    Trace(MYOP);")
    tree.edit(RUN, '"mo")\n', '"mo")\n            echo mine\n')
    (tree.root / "examples/myop/notes.txt").write_text("Mine.")
    places = [(MAIN, "*mine"), (FP16, "Trace("), (RUN, "echo mine")]
    assert hand_edits(tree.root, "myop") == [(path, *[line_of(tree, path, text)] * 2) for path, text in places]
    assert hand_edits(tree.root, "allgather_matmul") is None

    tree.set(name="your_op", abbr="yo", epilogue="[bias]")
    plan = tree.sync("your_op")

    assert not plan.conflicts
    assert "YourOpOperator *mine;" in tree.read("examples/your_op/main.cpp")
    assert "Trace(YOUR_OP);" in tree.read(FP16)
    assert '"yo")\n            echo mine\n' in tree.read(RUN)
    assert len(hand_edits(tree.root, "your_op")) == 3
    assert [path for path, data in tree.files().items() if b"myop" in (path.encode() + data).lower()] == [
        path for path in tree.files() if path in ("README.md", "examples/myop/notes.txt")
    ]
    assert "notes.txt" in plan.notes[-1]


def test_an_upgrade_merges_with_hand_edits(tree, upgrade):
    tree.new()
    tree.edit(KERNEL, "#include", "#include <mine>\n#include")
    add_to_launcher(tree, FP16, "FP16")
    before = tree.code()
    upgrade("transB", "flipB")
    assert not tree.sync().conflicts
    assert "Mine();" in tree.read(FP16) and "flipB" in tree.read(FP16) and "<mine>" in tree.read(KERNEL)
    assert {path: data.replace(b"flipB", b"transB") for path, data in tree.code().items()} == before


@pytest.mark.parametrize(("path", "old"), [(MAIN, "int main("), (FP16, "LaunchMyopFP16(void")])
def test_a_conflict_names_its_place_and_keeps_both_sides(cli, tree, upgrade, path, old):
    tree.new()
    tree.edit(path, old, old.replace("(", "(Mine mine, "))
    mine = tree.read(path)
    upgrade(old, old.replace("(", "(Theirs theirs, "))

    (conflict,) = tree.sync().conflicts

    assert (conflict.where.file, conflict.where.line) == (path, line_of(tree, path, "<<<<<<<"))
    head, ours, theirs, tail = (
        tree.read(path).replace("<<<<<<< edited by hand", "=======").replace(">>>>>>> generated", "=======")
    ).split("=======\n")
    assert head + ours + tail == mine
    assert "Theirs theirs" in theirs
    again = cli("sync", cwd=tree.root)
    assert again.returncode == 1 and f"{conflict.where}: This file has unresolved" in again.stderr

    (tree.root / path).write_text(mine, "utf-8")
    settled = tree.sync()
    assert not settled.writes and not settled.conflicts


def test_an_edited_launcher_that_is_no_longer_generated_conflicts(cli, tree):
    tree.new(dtypes=["fp16", "bf16"])
    add_to_launcher(tree, BF16, "BF16")
    tree.set(dtypes="[fp16]")
    done = cli("sync", cwd=tree.root)
    assert done.returncode == 1
    assert f" conflict  {BF16}" in done.stdout and f"error: {BF16}:" in done.stderr
    assert "Mine();" in tree.read(BF16).partition("<<<<<<<")[2].partition("=======")[0]


def test_an_edited_file_that_is_no_longer_generated_stays_until_it_is_deleted(tree):
    tree.new(epilogue=["bias"])
    path = KERNEL.replace(".hpp", "_epilogue.hpp")
    tree.edit(path, "#include", "// Mine.\n#include")
    tree.set(epilogue="[]")
    for _ in range(2):
        assert [conflict.where.file for conflict in tree.sync().conflicts] == [path]
    (tree.root / path).unlink()
    assert not tree.sync().conflicts


@pytest.mark.parametrize("style", ["LLVM", "GNU", "WebKit", "{BasedOnStyle: Google, ColumnLimit: 60}"])
def test_clang_format_is_neither_an_edit_nor_a_conflict(tree, style):
    sources = [change.path for change in tree.new().writes if change.path.endswith((".h", ".hpp", ".cpp"))]
    clang_format = Path(sys.executable).with_name("clang-format")
    subprocess.run([clang_format, "-i", f"--style={style}", *sources], cwd=tree.root, check=True)
    assert hand_edits(tree.root, "myop") == []
    assert not sync.out_of_date(tree.sync()).writes
    tree.set(name="other", epilogue="[bias, gelu]")
    assert not tree.sync().conflicts
    assert hand_edits(tree.root, "other") == []
    tree.remove("other")


def test_a_clone_with_crlf_line_endings_keeps_them(tree, git, tmp_path):
    tree.new()
    git(tree.root, "add", ".")
    git(tree.root, "commit", "-qm", "Add")
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", tree.root, "clone")
    tree.root = tmp_path / "clone"
    assert not tree.sync().writes
    tree.edit(KERNEL, "#include", "// Mine.\r\n#include")
    tree.set(abbr="xy", pattern="matmul_reduce_scatter")
    assert not tree.sync().conflicts
    assert [path for path, data in tree.code().items() if b"\n" in data.replace(b"\r\n", b"")] == []
    assert len(hand_edits(tree.root, "myop")) == 1


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig"])
def test_a_file_keeps_its_encoding(tree, encoding):
    tree.new()
    (tree.root / KERNEL).write_text(tree.read(KERNEL) + "// 縗算子\n", encoding)
    tree.set(epilogue="[bias]")
    assert not tree.sync().conflicts
    text = (tree.root / KERNEL).read_text(encoding)
    assert text.endswith("// 縗算子\n") and "epilogue" in text.lower()
    assert (tree.root / KERNEL).read_bytes() == text.encode(encoding)


def test_after_a_rebase_sync_restores_what_the_other_side_won(tree, git):
    for branch, name in (("theirs", "other"), ("mine", "myop")):
        git(tree.root, "checkout", "-qb", branch, "main")
        tree.new(name, name)
        git(tree.root, "add", ".")
        git(tree.root, "commit", "-qm", name)
    git(tree.root, "rebase", "-q", "-X", "ours", "theirs")
    assert "MYOP" not in tree.read("utils/info.h")
    assert not tree.sync().conflicts
    assert tree.read("utils/info.h").count("MYOP") == 3
    tree.remove("myop")
    tree.remove("other")
    assert git(tree.root, "diff", "main") == ""


@pytest.mark.parametrize("side", [0, 1])
def test_either_record_serves_after_git_has_merged_two_spec_changes(tree, make_tree, side):
    records = []
    for keys in ({"pattern": "matmul_reduce_scatter"}, {"epilogue": "[bias]"}):
        branch = make_tree()
        branch.new()
        branch.set(**keys)
        branch.sync()
        records.append(branch.read("examples/myop/operator.lock"))
    tree.new(pattern="matmul_reduce_scatter", epilogue=["bias"])
    merged = tree.code()
    (tree.root / "examples/myop/operator.lock").write_text(records[side])
    assert not tree.sync().conflicts
    assert tree.code() == merged
    assert hand_edits(tree.root, "myop") == []


def test_check_fails_only_when_generated_code_is_stale(cli, tree):
    tree.new()
    tree.edit(MAIN, "#include", "// Mine.\n#include")
    tree.edit("examples/myop/operator.yaml", "\n", "\n# A comment.\n")
    assert cli("sync", "--check", cwd=tree.root).returncode == 0
    tree.set(abbr="xy")
    before = tree.files()
    done = cli("sync", "--check", cwd=tree.root)
    assert done.returncode == 1 and "update  utils/info.h" in done.stdout
    assert tree.files() == before


def test_a_rename_cannot_take_a_name_that_is_in_use(tree):
    tree.new()
    tree.new("second", "sd")
    tree.set(abbr="agmm")
    with pytest.raises(BadInput, match="agmm is taken"):
        tree.sync()
    tree.set(abbr="same")
    tree.set("second", abbr="same")
    with pytest.raises(BadInput, match="Another spec asks for same"):
        tree.sync()


def test_a_copied_folder_cannot_rename_its_original(tree):
    tree.new()
    shutil.copytree(tree.root / "examples/myop", tree.root / "examples/copy")
    tree.set("copy", name="copy", abbr="cp")
    with pytest.raises(BadInput, match="moved or copied"):
        tree.sync()


def test_remove_refuses_to_drop_hand_edits(cli, tree):
    before = tree.files()
    tree.new()
    add_to_launcher(tree, FP16, "FP16")
    tree.set(abbr="xy")
    edited = tree.files()
    done = cli("remove", "myop", cwd=tree.root)
    assert done.returncode == 1
    assert f"{FP16}:{line_of(tree, FP16, 'Mine()')}: " in done.stderr and "operator.yaml" in done.stderr
    assert tree.files() == edited
    assert cli("remove", "examples/myop/", "--force", cwd=tree.root).returncode == 0
    assert tree.files() == before


def test_remove_touches_no_file_that_it_did_not_make(tree):
    (tree.root / "shapes.csv").write_text("Shared.")
    before = tree.files()
    tree.new()
    link = tree.root / "examples/myop/scripts/test_shapes.csv"
    link.unlink()
    link.symlink_to("../../../shapes.csv")
    tree.remove(force=True)
    assert tree.files() == {**before, "examples/myop/scripts/test_shapes.csv": b"Shared."}
    with pytest.raises(BadInput, match="did not make it"):
        tree.remove("allgather_matmul", force=True)


def test_the_nearest_root_wins(cli, tree):
    (tree.root.parent / "operator.lock").write_text("Another tool's.")
    tree.new()
    assert cli("sync", cwd=tree.root / "examples/myop").stdout == "myop is up to date.\n"


def test_a_deleted_file_comes_back(tree):
    tree.new()
    before = tree.files()
    tree.edit(MAIN, "#include", "// Mine.\n#include")
    with pytest.raises(Failed):
        tree.remove()
    (tree.root / MAIN).unlink()
    tree.sync()
    assert tree.files() == before


@pytest.mark.parametrize("hint", ["rename", "remove"])
def test_an_abbreviation_that_the_other_branch_took_stays_its_own(tree, git, hint):
    for branch, name in (("theirs", "other"), ("mine", "myop")):
        git(tree.root, "checkout", "-qb", branch, "main")
        tree.new(name, "same")
        git(tree.root, "add", ".")
        git(tree.root, "commit", "-qm", name)
    git(tree.root, "rebase", "-q", "-X", "ours", "theirs")
    with pytest.raises(BadInput, match="same stands for Other"):
        tree.sync()
    if hint == "rename":
        tree.set(abbr="mo")
        assert not tree.sync().conflicts
        assert '{"mo", CocCommType::MYOP}' in tree.read("utils/info.h")
    tree.remove(force=True)
    assert git(tree.root, "diff", "theirs") == ""


def test_hand_written_uses_of_a_name_that_goes_are_pointed_out(tree):
    harness = "tests/dynamic_tiling/main.cpp"
    tree.new()
    tree.edit(harness, "int main(", "bool special = type == MYOP;\nint main(")
    place = f"at {harness}:{line_of(tree, harness, 'special')}."
    tree.set(name="your_op")
    assert tree.sync().notes[-1].endswith(f"gone: MYOP {place}")
    tree.edit(harness, "MYOP", "YOUR_OP")
    assert tree.remove("your_op").notes[-1].endswith(f"gone: YOUR_OP {place}")
