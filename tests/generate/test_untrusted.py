"""Records that are lost, ignored by git or list what is not the operator's, and unusual text in a spec."""

import json

import pytest

from scaffold.errors import BadInput
from scaffold.generate.lifecycle.new import plan_new
from scaffold.spec.load import parse_spec

RECORD, SPEC = "examples/myop/operator.lock", "examples/myop/operator.yaml"


def add_entry(record, kind, *entry):
    fields = json.loads(record.read_text())
    fields[kind].append([*entry, "AAAAAAAA:AAAA"])
    record.write_text(json.dumps(fields))


def refused_by_every_command(tree, message):
    tree.set(name="renamed")
    before = tree.files()
    for command in (tree.sync, tree.remove, lambda: tree.remove(force=True)):
        with pytest.raises(BadInput, match=message):
            command()
    assert tree.files() == before


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "utils/info.h",
        "examples/allgather_matmul/main.cpp",
        "examples/myop/up/README.md",
        "include/catccos/dgemm/kernel/myop_other.hpp",
        SPEC,
    ],
)
def test_a_record_that_lists_another_file_is_refused(tree, path):
    tree.new()
    (tree.root / "examples/myop/up").symlink_to("../..")
    (tree.root / "include/catccos/dgemm/kernel/myop_other.hpp").write_text("// Written by hand.\n")
    add_entry(tree.root / RECORD, "files", path)
    refused_by_every_command(tree, f"lists {path}, which is not a file of myop")


@pytest.mark.parametrize("place", [("enum", "ALLGATHER_MATMUL", ""), ("generator", "agmm", "")])
@pytest.mark.parametrize("how", [(), ("--from", "allgather_matmul")])
def test_a_record_that_lists_another_operators_block_is_refused(cli, tree, place, how):
    cli("new", "myop", "--abbr", "mo", *how, cwd=tree.root)
    add_entry(tree.root / RECORD, "blocks", *place)
    with pytest.raises(BadInput, match="which is not one of myop"):
        tree.remove(force=True)


def test_a_project_keeps_the_users_files_and_misses_its_record(cli, tmp_path):
    assert cli("new", "gemm", "--pattern", "pto_gemm", cwd=tmp_path).returncode == 0
    (tmp_path / "notes.md").write_text("Mine.\n")
    add_entry(tmp_path / "operator.lock", "files", "notes.md")
    assert cli("remove", "gemm", "--force", cwd=tmp_path).returncode == 2
    assert (tmp_path / "notes.md").exists()
    (tmp_path / "operator.lock").unlink()
    done = cli("sync", "--check", cwd=tmp_path)
    assert (done.returncode, "operator.lock: This file is missing" in done.stderr) == (2, True)


@pytest.mark.parametrize("text", ["\ud800", "\udc80", "\n", "\x1b[2J", "\u202e"], ids=ascii)
@pytest.mark.parametrize("kind", ["files", "blocks"])
def test_bad_text_in_a_record_is_an_error(tree, kind, text):
    tree.new()
    add_entry(tree.root / RECORD, kind, *([f"examples/myop/{text}"] if kind == "files" else ["enum", text, ""]))
    refused_by_every_command(tree, "damaged")


def test_a_deleted_record_fails_the_check(cli, tree):
    tree.new()
    (tree.root / RECORD).unlink()
    tree.set(epilogue="[bias]")
    for args, code in ((["--check"], 1), ([], 1), (["--check", "myop"], 2)):
        done = cli("sync", *args, cwd=tree.root)
        assert (done.returncode, f"{RECORD}: This file is missing" in done.stderr) == (code, True)


def test_a_hand_written_example_or_a_fork_may_have_a_spec(cli, tree):
    tree.new()
    assert cli("new", "copy", "--abbr", "cp", "--from", "myop", cwd=tree.root).returncode == 0
    for name in ("allgather_matmul", "copy"):
        (tree.root / f"examples/{name}/operator.yaml").write_text(tree.read(SPEC).replace("myop", name))
    assert cli("sync", "--check", cwd=tree.root).returncode == 0


def test_an_ignored_record_is_warned_of_and_fails_the_check_until_it_is_added(cli, git, tree):
    (tree.root / ".gitignore").write_text("*.lock\n*.csv\n*.md\n!README.md\n")
    warnings = [note for note in tree.new().notes if note.startswith("Warning")]
    assert [note.split(", through")[0] for note in warnings] == [
        f"Warning: git ignores {RECORD}",
        "Warning: git ignores examples/myop/scripts/test_shapes.csv",
    ]
    done = cli("sync", "--check", cwd=tree.root)
    assert (done.returncode, "`*.lock` at .gitignore:1" in done.stderr) == (1, True)
    git(tree.root, "add", "--force", RECORD)
    assert cli("sync", "--check", cwd=tree.root).returncode == 0
    assert "Warning: git ignores" in cli("new", "copy", "--abbr", "cp", "--from", "myop", cwd=tree.root).stdout


def test_a_tree_in_an_ignored_folder_of_another_repository_is_left_in_peace(cli, git, tmp_path):
    git(tmp_path, "init", "-q")
    (tmp_path / ".gitignore").write_text("scratch/\n")
    cli("init", tmp_path / "scratch")
    assert "Warning" not in cli("new", "myop", "--abbr", "mo", cwd=tmp_path / "scratch").stdout
    assert cli("sync", "--check", cwd=tmp_path / "scratch").returncode == 0


@pytest.mark.parametrize(
    "text", ["👩\u200d💻 ops", "می\u200cخواهم", "🏴\U000e0067\U000e0062\U000e007f", "❤\ufe0f", "\U0001fae9"], ids=ascii
)
@pytest.mark.parametrize("write", [str, json.dumps])
def test_a_description_may_hold_any_real_text(tree, text, write):
    plan = plan_new(tree.root, parse_spec(f"name: myop\nabbr: mo\ndescription: {write(text)}\n", "op.yaml"))
    assert text.encode() in next(each.after for each in plan.changes if each.path == "examples/myop/README.md")


@pytest.mark.parametrize("text", ["\ud83d", "\x07", "a\u202eb"], ids=ascii)
def test_a_description_may_not_hold_control_codes(text):
    with pytest.raises(BadInput, match="'description' cannot be"):
        parse_spec(f"name: myop\nabbr: mo\ndescription: {json.dumps(text)}\n", "op.yaml")


@pytest.mark.parametrize(
    "path", ["examples/before/scripts/custom_step.py", "include/catccos/dgemm/kernel/before_epilogue.hpp"]
)
def test_a_file_from_before_a_rename_is_named_and_never_deleted(tree, path):
    tree.new()
    (tree.root / path).parent.mkdir(parents=True, exist_ok=True)
    (tree.root / path).write_text("Mine.\n")
    add_entry(tree.root / RECORD, "files", path)
    for command in (tree.sync, lambda: tree.remove(force=True)):
        assert any(note.startswith(f"Left in place: {path}.") for note in command().notes)
        assert tree.read(path) == "Mine.\n"
