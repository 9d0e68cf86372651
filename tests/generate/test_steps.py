"""An edit inside a step moves with that step. The expected text is always a fresh operator with the same edit."""

import re

import pytest

from scaffold.checkout import Checkout
from scaffold.generate.merge.chunks import fingerprints, split
from scaffold.generate.merge.three_way import merge, with_markers
from scaffold.render.operator import render
from scaffold.spec.load import spec_from_flags

HEADER = "include/catccos/dgemm/kernel/myop_epilogue.hpp"
DATA = "examples/myop/scripts/gen_data.py"
MATHS = "examples/myop/scripts/maths.py"
BARRIER = "AscendC::PipeBarrier<PIPE_V>();"
HALVE = "AscendC::Muls(value, value, 0.5f, count);"
ADD_BIAS = "Pieces::AddColumns(value, bias, rows);"
PYTHON_BIAS = 'result["d"] = bias(result["d"], inputs[rank]["bias"])'


def instead(line, *lines, times=0):
    """An edit that puts these lines in the place of one, wherever it occurs."""

    def edit(text):
        def replacement(match):
            return "".join(f"{match[1]}{each}\n" if each else "\n" for each in lines)

        text, count = re.subn(rf"(?m)^( *){re.escape(line)}\n", replacement, text, count=times)
        assert count, line
        return text

    return edit


def after(line, *lines, times=0):
    return instead(line, line, *lines, times=times)


def both(*edits):
    return lambda text: edits[1](edits[0](text))


AT_END = after(ADD_BIAS, BARRIER, HALVE)
IN_SCRATCH = after(
    ADD_BIAS, BARRIER, "AscendC::Abs(scratch, value, count);", BARRIER, "AscendC::Add(value, value, scratch, count);"
)
EDITS = {
    "end": (HEADER, AT_END),
    "end, with a comment": (HEADER, after(ADD_BIAS, "// Halved.", BARRIER, HALVE)),
    "end, in a branch": (HEADER, after(ADD_BIAS, "if (rows > 1)", "{", BARRIER, HALVE, "}")),
    "start": (HEADER, after("// bias", BARRIER, HALVE)),
    "start, with a comment": (HEADER, after("// bias", "// Halved first.", BARRIER, HALVE)),
    "title": (HEADER, both(AT_END, instead("// bias", "// Half of the sum with the bias."))),
    "middle": (HEADER, after("AscendC::Adds(scratch, scratch, -1.5957691f, count);", BARRIER, HALVE)),
    "changed": (HEADER, instead(ADD_BIAS, "Pieces::AddColumns(value, bias, 1);")),
    "deleted": (HEADER, instead("AscendC::Adds(scratch, scratch, -1.5957691f, count);")),
    "two steps": (HEADER, both(AT_END, after("// gelu", BARRIER, "AscendC::Abs(value, value, count);"))),
    "scratch": (HEADER, IN_SCRATCH),
    "before all steps": (HEADER, after("// The loaded inputs are used up, so the next piece's may come in.", HALVE)),
    "rounding": (HEADER, after("// The last piece's result has left `rounded`.", BARRIER, HALVE)),
    "script": (DATA, after(PYTHON_BIAS, 'result["d"] = result["d"] * 0.5')),
    "script, changed": (DATA, instead(PYTHON_BIAS, f"{PYTHON_BIAS} * 0.5", "print(rank)")),
    "script, deleted": (DATA, instead(PYTHON_BIAS)),
    "function": (DATA, after("def bias(x: np.ndarray, operand: np.ndarray) -> np.ndarray:", "    x = x * 0.5")),
}


@pytest.fixture(scope="module")
def text_of(make_tree):
    checkout, known = Checkout(make_tree().root), {}

    def text(steps, path):
        if steps not in known:
            spec = spec_from_flags({"name": "myop", "abbr": "mo", "epilogue": steps.split("; ")})
            known[steps] = {file.path: file.text for file in render(spec.operator, checkout).files}
        return known[steps][path]

    return text


@pytest.fixture
def synced(text_of):
    def result(old, new, path, edit):
        base = text_of(old, path)
        return merge(fingerprints(split(base, path)), edit(base), text_of(new, path), path, {})

    return result


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("bias; gelu", "gelu; bias"),
        ("gelu; bias", "bias; gelu"),
        ("bias; gelu", "scale; bias; relu; gelu; residual"),
        ("gelu; bias", "gelu; bias; relu"),
        ("scale; bias; relu; gelu; residual", "bias; gelu"),
        ("scale; bias; relu; gelu; residual", "residual; gelu; relu; bias; custom; scale"),
    ],
)
def test_an_edit_moves_with_its_step(synced, text_of, old, new, edit):
    path, change = EDITS[edit]
    expected = change(text_of(new, path))
    assert synced(old, new, path, change) == (expected, expected)


@pytest.mark.parametrize(
    ("path", "edit"),
    [
        (HEADER, AT_END),
        (HEADER, EDITS["start"][1]),
        (MATHS, after('x = x + given["bias"]', "x = x * 0.5")),
        (MATHS, instead('x = x + given["bias"]', 'x = x - given["bias"]')),
        (MATHS, after("def rsqrt(x: np.ndarray) -> np.ndarray:", "    x = x + 1")),
    ],
)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("bias; gelu; rmsnorm", "gelu; bias; rmsnorm"),
        ("bias; layernorm", "scale; bias; relu; layernorm; silu"),
        ("rmsnorm; gelu; bias", "gelu; rmsnorm; bias; relu"),
    ],
)
def test_an_edit_moves_in_every_sweep_of_a_pass_over_rows(synced, text_of, old, new, path, edit):
    expected = edit(text_of(new, path))
    assert synced(old, new, path, edit) == (expected, expected)


@pytest.mark.parametrize(
    ("old", "new", "edit"),
    [
        ("bias", "rmsnorm; bias", AT_END),
        ("rmsnorm; bias", "bias", AT_END),
        ("bias; rmsnorm", "bias; rmsnorm; relu", after(ADD_BIAS, BARRIER, HALVE, times=1)),
        ("bias; gelu", "relu; bias; gelu", after(ADD_BIAS, "", "// Mine.", BARRIER, HALVE)),
        *(
            ("bias; custom", new, instead("AscendC::Mins(x, spare, 2.0f, count);", "AscendC::Abs(x, spare, count);"))
            for new in ("custom; bias", "gelu; custom; relu", "custom; rmsnorm")
        ),
    ],
)
def test_other_edits_that_keep_their_meaning(synced, text_of, old, new, edit):
    expected = edit(text_of(new, HEADER))
    assert synced(old, new, HEADER, edit) == (expected, expected)


STEPS_UNDER_A_MACRO = both(instead("// bias", "#if MINE", "// bias"), instead("// relu", "#endif", "// relu"))


@pytest.mark.parametrize(
    ("old", "new", "path", "edit", "says"),
    [
        *(
            (old, "gelu", *EDITS[edit], "")
            for old in ("bias; gelu", "gelu; bias")
            for edit in ("end", "start", "title", "changed", "script", "script, changed", "function")
        ),
        ("bias; gelu", "scale; gelu", HEADER, AT_END, "no longer has"),
        ("bias; gelu", "bias", *EDITS["deleted"], "no longer has"),
        ("bias; gelu", "bias", HEADER, IN_SCRATCH, "`scratch`, which is no longer generated"),
        ("bias; gelu", "h = x * x; bias; x = x + h", HEADER, IN_SCRATCH, "`scratch`, which now holds another value"),
        ("x = x * 2; relu", "x = x * 3; relu", HEADER, after("// x = x * 2", BARRIER, HALVE), "no longer has"),
        ("x = x * 2; relu", "x = x * 3; relu", MATHS, after("x = x * 2", "x = x * 0.5"), "no longer has"),
        ("bias", "bias; rmsnorm", HEADER, AT_END, "every sweep"),
        ("bias; rmsnorm", "bias", HEADER, AT_END, "every sweep"),
        ("bias; rmsnorm", "bias; layernorm", HEADER, AT_END, "every sweep"),
        ("bias", "bias; rmsnorm", *EDITS["before all steps"], "sweeps along the rows have changed"),
        ("bias", "bias; rmsnorm", *EDITS["script"], ""),
        ("bias", "bias; rmsnorm", *EDITS["function"], ""),
        ("bias; gelu", "gelu; bias", HEADER, after(ADD_BIAS, "", "// Mine.", BARRIER, HALVE), "no longer neighbours"),
        ("bias; gelu; relu", "gelu; bias; relu", HEADER, STEPS_UNDER_A_MACRO, "no longer has"),
        ("x = -x; bias; x = -x", "bias; x = -x; x = -x", HEADER, after("// x = -x", HALVE, times=1), "several times"),
        ("bias; custom", "bias", HEADER, after("AscendC::Mins(x, spare, 2.0f, count);", BARRIER, "Mine(x);"), ""),
        ("bias; gelu", "gelu; bias", HEADER, lambda text: AT_END(text).replace("Compute(", "Mine("), ""),
    ],
)
def test_an_edit_that_could_mean_something_else_conflicts(synced, text_of, old, new, path, edit, says):
    result = synced(old, new, path, edit)
    assert result.by_hand != result.generated
    assert result.generated.split() == text_of(new, path).split()
    added = set(edit(text_of(old, path)).split()) - set(text_of(old, path).split())
    assert added <= set(result.by_hand.split())
    assert says in result.by_hand


def test_a_new_sweep_is_offered_the_edit_too(synced, text_of):
    result = synced("bias", "bias; rmsnorm", HEADER, AT_END)
    assert re.sub(r" *// This step now .*\n", "", result.by_hand) == AT_END(text_of("bias; rmsnorm", HEADER))
    assert len(with_markers(*map(str.encode, result))[1]) == 2


def test_sync_carries_an_edit_through_a_rename_and_a_new_order(tree, make_tree):
    fresh = make_tree()
    tree.new(epilogue=["bias", "gelu"])
    fresh.new("other", epilogue=["gelu", "bias"])
    for each, name in ((tree, "myop"), (fresh, "other")):
        for path, edit in (EDITS["end"], EDITS["script"]):
            file = each.root / path.replace("myop", name)
            file.write_text(edit(file.read_text("utf-8")), "utf-8", newline="\r\n")
    tree.set(name="other", epilogue="[gelu, bias]")
    assert not tree.sync().conflicts
    assert tree.code() == fresh.code()
    assert not tree.sync().writes


def test_a_line_between_two_steps_of_a_script_conflicts_if_the_kernel_has_it_in_the_second(tree):
    tree.new(epilogue=["bias", "gelu"])
    for path, edit in ((HEADER, after("// gelu", BARRIER, HALVE)), EDITS["script"]):
        (tree.root / path).write_text(edit(tree.read(path)), "utf-8")
    tree.set(epilogue="[gelu, bias]")
    assert [each.where.file for each in tree.sync().conflicts] == [DATA]
