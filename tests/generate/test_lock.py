import shutil
from pathlib import Path

import pytest

from scaffold.errors import BadInput
from scaffold.generate.tracking.edits import hand_edits

RECORD = "examples/myop/operator.lock"


@pytest.fixture
def old_tree(tree):
    """An operator as a release with other templates left it. Never regenerate format_1/: users have such records."""
    shutil.copytree(Path(__file__).with_name("format_1"), tree.root / "examples/myop")
    tree.edit("utils/info.h", "    TYPE_NUM", "    MYOP,\n    TYPE_NUM")
    return tree


def test_a_record_of_format_1_still_tells_edits_from_formatting(old_tree):
    path = "examples/myop/main.cpp"
    old_tree.edit(path, "int main()\n{", "int main() {")
    old_tree.edit("examples/myop/README.md", "| a | b |", "| a   | b   |")
    assert hand_edits(old_tree.root, "myop") == []
    old_tree.edit(path, "return 0", "return 1")
    assert [edit.path for edit in hand_edits(old_tree.root, "myop")] == [path]


def test_a_record_of_format_1_can_be_synced(old_tree, make_tree):
    assert not old_tree.sync().conflicts
    fresh = make_tree()
    fresh.new()
    assert old_tree.code() == fresh.code()


def test_a_record_of_format_1_can_be_removed(old_tree, git):
    old_tree.remove()
    assert git(old_tree.root, "status", "--short") == ""


def test_the_record_is_small_and_the_same_everywhere(tree, make_tree):
    plan, elsewhere = tree.new(), make_tree()
    elsewhere.new()
    assert tree.read(RECORD) == elsewhere.read(RECORD)
    assert tree.read(RECORD).count("\n") < 50
    assert len(tree.read(RECORD)) < sum(len(change.after) for change in plan.writes if change.before is None) / 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "format 2, from a newer coc-scaffold"),
        ('"format": 1', '"format": "one"', "damaged"),
        ('"files"', "files", "lock:7: This lock file is damaged"),
        ('"abbr"', '"other"', "damaged"),
        ("examples/myop/main.cpp", "../main.cpp", "damaged"),
        ("examples/myop/main.cpp", ".git/config", "damaged"),
        ('  "files"', '<<<<<<< HEAD\n  "files"', "Keep either side"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused(old_tree, old, new, message):
    old_tree.edit(RECORD, old, new)
    for command in (old_tree.sync, old_tree.remove):
        with pytest.raises(BadInput, match=message):
            command()
