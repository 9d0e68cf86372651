"""Random lives of several operators in one tree."""

import random

import pytest

from scaffold.errors import Failed
from scaffold.generate.tracking.edits import hand_edits

CHANGES = (
    {"pattern": "matmul_allreduce"},
    {"pattern": "allgather_matmul"},
    {"pattern": "matmul_reduce_scatter"},
    {"dtypes": "[fp16]"},
    {"dtypes": "[fp16, bf16]"},
    {"epilogue": "[bias, relu]"},
    {"epilogue": "[]"},
    {"gate": "true"},
    {"gate": "false"},
)
FP16 = "tests/dynamic_tiling/impl/kernel_fp16.cpp"


def edit(tree, chance, name, line):
    """Adds a statement below a random one, in a file of the operator or in its launcher."""
    path = chance.choice([f"include/catccos/dgemm/kernel/{name}.hpp", f"examples/{name}/main.cpp", FP16])
    lines = tree.read(path).split("\n")
    first, last = 0, len(lines)
    if path == FP16:
        first = next(at for at, text in enumerate(lines) if f"void Launch{name.capitalize()}FP16" in text)
        last = lines.index("}", first)
    lines.insert(1 + chance.choice([at for at in range(first, last) if lines[at].endswith(";")]), line)
    (tree.root / path).write_text("\n".join(lines), "utf-8")


def settle(tree, plan, edits):
    """Takes the generated side of each conflict, and moves the hand-written lines below it."""
    for path in {conflict.where.file for conflict in plan.conflicts}:
        kept, mine, side = [], [], None
        for line in tree.read(path).split("\n"):
            if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
                side = line[0]
                kept += mine if side == ">" else []
                mine = mine if side == "=" else []
            elif side != "<":
                kept.append(line)
            elif line in edits:
                mine.append(line)
        (tree.root / path).write_text("\n".join(kept), "utf-8")


@pytest.mark.parametrize("seed", range(6))
def test_no_edit_is_lost_and_removing_everything_restores_the_tree(tree, git, seed):
    chance = random.Random(seed)
    operators = {}
    for step in range(24):
        action = chance.choice(["new", "edit", "edit", "change", "change", "rename", "remove"]) if operators else "new"
        name = chance.choice(sorted(operators)) if operators else None
        fresh = f"{chance.choice('azm')}op{step}"
        if action == "new":
            tree.new(fresh, f"a{step}x")
            operators[fresh] = []
        elif action == "edit":
            operators[name].append(f"    ByHand({step});")
            edit(tree, chance, name, operators[name][-1])
        elif action == "remove":
            if operators[name]:
                with pytest.raises(Failed):
                    tree.remove(name)
            tree.remove(name, force=bool(operators.pop(name)))
        else:
            tree.set(name, **(chance.choice(CHANGES) if action == "change" else {"name": fresh, "abbr": f"b{step}x"}))
            plan = tree.sync()
            assert not plan.conflicts or (action == "change" and operators[name])
            settle(tree, plan, operators[name])
            if action == "rename":
                operators[fresh] = operators.pop(name)
            assert not tree.sync().writes

        text = b"".join(tree.code().values()).decode()
        assert text.count("ByHand") == sum(map(len, operators.values()))
        for name, edits in operators.items():
            found = [
                line
                for path, first, last in hand_edits(tree.root, name)
                for line in tree.read(path).split("\n")[first - 1 : last]
            ]
            assert sorted(filter(str.strip, found)) == sorted(edits)

    for name in chance.sample(sorted(operators), len(operators)):
        tree.remove(name, force=True)
    assert git(tree.root, "status", "--short", "--ignored") == ""
