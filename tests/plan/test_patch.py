import os

import pytest

from scaffold.plan import Draft, as_patch

CONTENTS = {
    "lf": b"one\ntwo\n",
    "crlf": b"one\r\ntwo\r\n",
    "mixed": b"one\r\ntwo\nthree\rfour\x0cfive\n",
    "unfinished": b"one\ntwo",
    "gbk": "// 算子\n縗\n".encode("gbk"),
    "bom": b"\xef\xbb\xbfone\n",
    "empty": b"",
    "dashes": b"-- a\n++ b\n\\ c\n@@ d\n",
}


def test_git_applies_every_change_between_odd_contents(tmp_path, git):
    sides = {**CONTENTS, "absent": None}
    expected = {f"{old}-{new}": sides[new] for old in sides for new in sides}
    draft = Draft(tmp_path)
    for name, after in expected.items():
        if (before := sides[name.partition("-")[0]]) is not None:
            (tmp_path / name).write_bytes(before)
        draft.delete(name) if after is None else draft.write(name, after)

    git(tmp_path, "apply", stdin=as_patch(draft.plan()))

    found = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert found == {name: data for name, data in expected.items() if data is not None}


@pytest.mark.parametrize("name", ["a b/c d.sh", "算子/文件.sh", 'q"uo\\te', "tab\there", os.fsdecode(b"\xcb\xe3")])
def test_git_takes_odd_paths_and_modes(tmp_path, git, name):
    draft = Draft(tmp_path)
    draft.write(name, b"text\n", executable=True)
    git(tmp_path, "apply", stdin=as_patch(draft.plan()))
    assert (tmp_path / name).read_bytes() == b"text\n"
    assert os.access(tmp_path / name, os.X_OK)


def test_a_root_below_the_top_of_a_repository_is_not_skipped(tmp_path, git):
    git(tmp_path, "init", "-q")
    root = tmp_path / "vendor/catccos"
    root.mkdir(parents=True)
    draft = Draft(root)
    draft.write("file", b"text\n")
    git(root, "apply", stdin=as_patch(draft.plan()))
    assert (root / "file").read_bytes() == b"text\n"


def test_each_file_has_one_status(tmp_path):
    for name in ("update", "delete", "identical"):
        (tmp_path / name).write_bytes(b"old")
    draft = Draft(tmp_path)
    for name, data in (("create", b"new"), ("update", b"new"), ("identical", b"old"), ("fleeting", b"new")):
        draft.write(name, data)
    draft.delete("delete")
    draft.delete("fleeting")
    plan = draft.plan()
    assert [plan.status(change) for change in plan.changes] == ["create", "delete", "identical", "update"]
    assert all(plan.status(change) == change.path for change in plan.changes)
