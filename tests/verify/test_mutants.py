"""A quick sample of the mutation run that docs/verify.md reports."""

import json

from tools import mutate
from tools.mutants import mutants_of

SOURCE = """\
#include "a-1.h"
    // rows + 1
    CATLASS_DEVICE static uint32_t Last(Tile tile, uint32_t rows)
    {
        uint32_t first = tile.row * 2;  // Min
        return first < rows ? CeilDiv(first, STEP) : Say("a + b");
    }
"""


def test_mutants_change_code_and_leave_comments_strings_and_declarations():
    found = list(mutants_of(SOURCE))
    assert {each.function for each in found} == {"Last"}
    assert {(each.kind, each.after.strip()) for each in found if "tile" in each.before} == {
        ("operator", "uint32_t first = tile.row + 2;  // Min"),
        ("constant", "uint32_t first = tile.row * 3;  // Min"),
        ("constant", "uint32_t first = tile.row * 1;  // Min"),
        ("offset", "uint32_t first = tile.row * 2 + 1;  // Min"),
        ("offset", "uint32_t first = tile.row * 2 - 1;  // Min"),
        ("name", "uint32_t first = tile.column * 2;  // Min"),
    }
    assert {each.after.strip() for each in found if each.kind == "bound"} == {
        'return first <= rows ? CeilDiv(first, STEP) : Say("a + b");',
        'return first < rows ? first / (STEP) : Say("a + b");',
    }
    assert all(len(each.apply(SOURCE).splitlines()) == 7 and each.apply(SOURCE) != SOURCE for each in found)


def test_only_a_survivor_without_a_reason_is_reported(capsys, monkeypatch, tmp_path):
    (tmp_path / "reasons.yaml").write_text("Nothing reads it.: ['F: x = 1;']")
    monkeypatch.setattr(mutate, "REASONS", tmp_path / "reasons.yaml")
    known = mutate.MutantOutcome("p", "kernel", "constant", "F", "x = 0;", "x = 1;", mutate.SURVIVED)
    assert mutate.report([known, known._replace(after="x = 2;"), known._replace(after="x = 3;", result="race")]) == 1
    assert '"F: x = 2;"' in capsys.readouterr().out


def test_a_seeded_sample_leaves_no_new_survivor(tmp_path, capsys):
    log = tmp_path / "log.jsonl"
    code = mutate.main(["--pattern", "matmul_reduce_scatter", "--count", "5", "--log", str(log)])
    assert code == 0, capsys.readouterr().out
    outcomes = [json.loads(line) for line in log.read_text().splitlines()]
    built = [each for each in outcomes if each["result"] != mutate.UNBUILT]
    assert sorted(each["part"] for each in built) == ["epilogue", "host", "kernel", "kernel", "kernel"]
    assert any(each["result"] != mutate.SURVIVED for each in built)
