"""Files as the first release wrote them. Never regenerate released/: users have such files.

Only those with steps are stored, under names that formatters skip. `sync` brings back the rest.
"""

from pathlib import Path

import pytest

from scaffold.generate.tracking.edits import hand_edits
from scaffold.spec.naming import _template_words

STORED = Path(__file__).with_name("released")
HEADER = "include/catccos/dgemm/kernel/myop_epilogue.hpp"
DATA = "examples/myop/scripts/gen_data.py"
COMM = "{interval: 3, tile_m: 64, block_m: 64, data_split: 16, npu_split: 1}"
"""That release wrote it into every spec."""
EDITS = {
    HEADER: ("AddColumns(value, bias, rows);", "\n        AscendC::Muls(value, value, 0.5f, count);"),
    DATA: ('inputs[rank]["bias"])', '\n        result["d"] = result["d"] * 0.5'),
}


def restore(root, folder, *paths):
    for path in (root / each for each in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((STORED / folder / f"{path.name}.txt").read_bytes())


def edit(tree):
    for path, (line, added) in EDITS.items():
        tree.edit(path, line, line + added)


@pytest.fixture
def released(tree):
    restore(tree.root, "myop", HEADER, DATA, "examples/myop/operator.lock", "examples/myop/operator.yaml")
    return tree


def test_unedited_it_syncs_to_what_new_gives(released, make_tree):
    assert hand_edits(released.root, "myop") == []
    assert not released.sync().conflicts
    fresh = make_tree()
    fresh.new(epilogue=["bias", "gelu"])
    fresh.set(comm=COMM)
    fresh.sync()
    assert released.code() == fresh.code()


def test_its_edits_move_with_their_step(released, make_tree):
    fresh = make_tree()
    fresh.new(epilogue=["gelu", "bias"])
    fresh.set(comm=COMM)
    fresh.sync()
    edit(fresh)
    edit(released)
    released.set(epilogue="[gelu, bias]")
    assert not released.sync().conflicts
    assert released.code() == fresh.code()


def test_its_edits_conflict_when_their_step_goes(released):
    edit(released)
    released.set(epilogue="[gelu]")
    assert {each.where.file for each in released.sync().conflicts} == set(EDITS)
    for path, (_, added) in EDITS.items():
        assert added.strip() in released.read(path).partition("<<<<<<<")[2]


def test_a_project_with_a_package_name_of_its_own_syncs_and_is_removed(cli, tmp_path):
    restore(tmp_path, "project", "operator.lock", "operator.yaml")
    for command in (["sync"], ["sync", "--check"], ["remove", "pto_linear_relu"]):
        done = cli(*command, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert not list(tmp_path.rglob("*.py"))


def test_the_templates_reserve_no_name_that_a_stored_spec_may_have():
    """Add a template's new word to _LOCAL_WORDS in scaffold/spec/naming.py, and not to the stored list."""
    assert _template_words() - set((STORED / "reserved_words.txt").read_text().split()) == set()
