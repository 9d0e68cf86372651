"""The user's reference is copied once, follows its operator, and is never run, overwritten or lost."""

import os

import pytest

from scaffold.errors import BadInput, Failed
from scaffold.generate.lifecycle.new import plan_new
from scaffold.plan import apply
from scaffold.spec.load import load_spec

COPY = "examples/myop/reference.py"
TEXT = "# myop 的参考\r\nraise SystemExit('This was run.')\r\n".encode("gbk")


@pytest.fixture
def spec(tmp_path_factory):
    path = tmp_path_factory.mktemp("specs") / "op.yaml"
    path.write_text("name: myop\nabbr: mo\nreference: reference.py\n")
    path.with_name("reference.py").write_bytes(TEXT)
    return path


def new(tree, spec):
    plan = plan_new(tree.root, load_spec(spec), spec)
    apply(plan)
    return plan


def test_new_copies_it_and_remove_takes_it_out(cli, tree, spec):
    before = tree.files()
    spec.with_name("reference.py").write_text("raise SystemExit('This was run.')\n")
    patch = cli("new", "--spec", spec, "--dry-run", cwd=tree.root)
    assert f"+++ b/{COPY}" in patch.stdout and tree.files() == before
    spec.with_name("reference.py").write_bytes(TEXT)
    new(tree, spec)
    assert tree.files()[COPY] == TEXT
    assert not new(tree, spec).writes and not tree.sync().writes
    review = cli("check", "myop", "--format", "markdown", cwd=tree.root).stdout
    assert f"| `{COPY}` | 1-2 |" in review
    tree.remove()
    assert tree.files() == before and spec.with_name("reference.py").exists()


@pytest.mark.parametrize(
    ("name", "make", "says"),
    [
        ("mine.py", lambda path: None, "mine.py is missing"),
        ("mine.py", lambda path: path.symlink_to("nowhere"), "mine.py is missing"),
        ("mine.py", os.mkdir, "mine.py is a folder"),
        ("mine.py", os.mkfifo, "not an ordinary file"),
        ("gen_data.py", lambda path: path.touch(), "name of a generated file"),
        ("Maths.py", lambda path: path.touch(), "name of a generated file"),
    ],
)
def test_a_reference_that_cannot_be_copied_is_refused(tree, spec, name, make, says):
    spec.write_text(spec.read_text().replace("reference.py", name))
    make(spec.with_name(name))
    with pytest.raises(BadInput, match=f"op.yaml:3.*{says}"):
        new(tree, spec)


def test_later_work_in_it_survives_new_sync_a_rename_and_remove(tree, spec):
    before = tree.files()
    new(tree, spec)
    (tree.root / COPY).write_bytes(TEXT + b"mine\n")
    assert not new(tree, spec).writes
    spec.with_name("reference.py").write_text("A third version.")
    with pytest.raises(BadInput, match="differs from what you asked for"):
        new(tree, spec)
    tree.set(name="other", epilogue="[bias]")
    assert not tree.sync().conflicts
    assert tree.files()["examples/other/reference.py"] == TEXT + b"mine\n"
    assert not (tree.root / "examples/myop").exists()
    with pytest.raises(Failed, match="The reference was edited"):
        tree.remove("other")
    tree.remove("other", force=True)
    assert tree.files() == before


def test_one_that_the_user_put_there_stays_the_users(tree):
    tree.new()
    tree.set(reference="reference.py")
    with pytest.raises(BadInput, match=r"operator\.yaml.*reference\.py is missing"):
        tree.sync()
    (tree.root / COPY).write_bytes(TEXT)
    tree.sync()
    assert COPY in tree.remove(force=True).notes[1]
    assert tree.files()[COPY] == TEXT


def test_one_beside_a_spec_that_is_in_its_place_stays_the_users(tree, spec):
    folder = spec.parent.rename(tree.root / "examples/myop")
    new(tree, (folder / spec.name).rename(folder / "operator.yaml"))
    tree.remove(force=True)
    assert sorted(path.name for path in folder.iterdir()) == ["operator.yaml", "reference.py"]


def test_one_that_the_spec_no_longer_names_is_left_alone(tree, spec):
    new(tree, spec)
    tree.edit("examples/myop/operator.yaml", "reference: reference.py\n", "")
    assert not tree.sync().conflicts
    tree.remove(force=True)
    assert tree.files()[COPY] == TEXT


@pytest.mark.parametrize("name", ["../../setup.py", "scripts/mine.py", "notes.txt"])
def test_a_lock_cannot_name_another_file_as_the_reference(tree, spec, name):
    new(tree, spec)
    tree.edit("examples/myop/operator.lock", '"reference.py"', f'"{name}"')
    with pytest.raises(BadInput, match="damaged"):
        tree.remove(force=True)


def test_git_must_not_ignore_it(cli, tree, spec):
    (tree.root / ".git/info").mkdir(exist_ok=True)
    (tree.root / ".git/info/exclude").write_text("reference.py\n")
    assert COPY in new(tree, spec).notes[0]
    done = cli("sync", "--check", cwd=tree.root)
    assert done.returncode == 1 and COPY in done.stderr
