"""A sandbox whose search space is cut down to a few tilings."""

import re
import shutil

import pytest

SPEC = "name: small\nabbr: small\ndtypes: [fp16]\ntiles: [{m: 128, n: 256}]\ntransposes: [nn]\ntest: {ranks: [2]}\n"
SPACE = {"vCommTileM": "{16, 32}", "vCommInterval": "{1, 2}", "vCommSplitNpuDataPair": "{{1, 16}, {4, 4}}"}


@pytest.fixture(scope="session")
def original(make_sandbox, cli):
    root = make_sandbox()
    (root.parent / "small.yaml").write_text(SPEC)
    assert cli("new", "--spec", root.parent / "small.yaml", cwd=root).returncode == 0
    header = root / "tests/dynamic_tiling/include/tiling.h"
    text = header.read_text()
    for name, values in SPACE.items():
        text, count = re.subn(rf"{name}\{{[^;]*;", f"{name}{values};", text)
        assert count == 1
    header.write_text(text)
    return root


@pytest.fixture
def tree(original, tmp_path):
    return shutil.copytree(original, tmp_path / "R&D's tree")
