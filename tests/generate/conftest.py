import re

import pytest

from scaffold.generate.lifecycle.new import plan_new
from scaffold.generate.lifecycle.remove import plan_remove
from scaffold.generate.lifecycle.sync import plan_sync
from scaffold.plan import apply
from scaffold.spec.load import spec_from_flags


class Tree:
    """A sandbox, with the commands called in this process since that is several times quicker."""

    def __init__(self, root):
        self.root = root

    def new(self, name="myop", abbr="mo", **flags):
        return self._applied(plan_new(self.root, spec_from_flags({"name": name, "abbr": abbr, **flags})))

    def sync(self, *names):
        return self._applied(plan_sync(self.root, names))

    def remove(self, name="myop", force=False):
        return self._applied(plan_remove(self.root, name, force=force))

    def _applied(self, plan):
        apply(plan)
        return plan

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text
        (self.root / path).write_bytes(text.replace(old, new, 1).encode())

    def set(self, operator="myop", **keys):
        spec = self.root / f"examples/{operator}/operator.yaml"
        text = spec.read_text("utf-8")
        for key, value in keys.items():
            text = re.sub(rf"(?m)^{key}:.*\n(?: .*\n)*", "", text) + f"{key}: {value}\n"
        spec.write_text(text, "utf-8")

    def files(self, *but):
        paths = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths if path.name not in but}

    def code(self):
        return self.files("operator.yaml", "operator.lock")


@pytest.fixture(scope="session")
def make_tree(make_sandbox):
    return lambda folder=None: Tree(make_sandbox(folder))


@pytest.fixture
def tree(sandbox):
    return Tree(sandbox)
