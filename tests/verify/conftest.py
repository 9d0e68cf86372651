import json
import shutil

import pytest

# One dtype, tile and layout: a kernel edit then costs one small compilation.
SMALL = """\
name: small
abbr: small
dtypes: [fp16]
tiles: [{m: 128, n: 256}]
transposes: [nn]
test: {ranks: [2]}
"""


@pytest.fixture(scope="session")
def small_original(make_sandbox, cli):
    root = make_sandbox()
    (root.parent / "small.yaml").write_text(SMALL)
    made = cli("new", "--spec", root.parent / "small.yaml", cwd=root)
    assert made.returncode == 0, made.stderr
    return root


@pytest.fixture
def tree(small_original, tmp_path):
    """A sandbox with the AllReduce operator `small`, under a path that needs quoting."""
    return shutil.copytree(small_original, tmp_path / "a tree 树")


@pytest.fixture
def edit(tree):
    """Replaces the first `old` in a file of the tree, and returns its line."""

    def replace(path, old, new):
        text = (tree / path).read_text()
        assert old in text
        (tree / path).write_text(text.replace(old, new, 1))
        return text[: text.index(old)].count("\n") + 1

    return replace


@pytest.fixture
def verify(cli, tree):
    """Runs verify in the tree. Returns the exit code, the JSON report, and its one operator."""

    def run(*args, env=None):
        done = cli("verify", *args, "--format", "json", cwd=tree, env=env)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        return done.returncode, report, report["operators"][0]

    return run
