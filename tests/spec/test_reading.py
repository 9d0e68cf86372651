"""Specs as people type and save them."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from scaffold.errors import BadInput
from scaffold.spec.load import load_spec, parse_spec, spec_from_flags
from scaffold.spec.reading.document import MAX_BYTES
from scaffold.spec.schema import schema
from scaffold.spec.shapes import read_shapes
from tools.matrix import ROOT

CLEAN = "# 注释\nname: myop\nabbr: ab\ndtypes: [fp16]\ntiles:\n  - {m: 256, n: 128, k: 256, l0_k: 64}\n"


def read(tmp_path, data):
    (tmp_path / "op.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_spec(tmp_path / "op.yaml", "op.yaml")


SAME = {
    "leading zero": CLEAN.replace("m: 256", "m: 0256"),
    "upper case": CLEAN.replace("fp16", "FP16"),
    "float16": CLEAN.replace("fp16", "float16"),
    "half": CLEAN.replace("fp16", "half"),
    "not a list": CLEAN.replace("[fp16]", "fp16"),
    "tab after a colon": CLEAN.replace("abbr: ", "abbr:\t"),
    "default l0_k": CLEAN.replace(", l0_k: 64", ""),
    "empty key": CLEAN + "epilogue:\n",
    "document markers": f"---\n{CLEAN}...\n",
    "indented": "".join(f"  {line}" for line in CLEAN.splitlines(keepends=True)),
    "json": '{"name": "myop", "abbr": "ab", "dtypes": ["fp16"], "tiles": [{"m": 256, "n": 128}]}',
    "braces": "{\nname: myop,\nabbr: ab,\ndtypes: fp16,\ntiles: [{m: 256, n: 128}]\n}\n",
    "commented end marker": f"{CLEAN}... # end\n",
    "no final newline": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "gbk": CLEAN.encode("gbk"),
    "utf-16": CLEAN.encode("utf-16"),
}


@pytest.mark.parametrize("data", SAME.values(), ids=SAME)
def test_a_variant_means_the_same_and_saves_stably(tmp_path, data):
    spec = read(tmp_path, data)
    assert spec.operator == parse_spec(CLEAN, "clean").operator
    assert spec.operator.tiles[0] == (256, 128, 256, 64)
    again = parse_spec(spec.text, "saved")
    assert (again.operator, again.text) == (spec.operator, spec.text)


REFUSED = {
    "tab indent": (CLEAN.replace("  - ", "\t- "), "op.yaml:6: The line is indented with a tab"),
    "full-width colon": (CLEAN.replace("abbr: ", "abbr："), "op.yaml:3: The line has a full-width '：'"),
    "no-break space": (CLEAN.replace("abbr: ", "abbr:\xa0"), "op.yaml:3: The line has a no-break space"),
    "no space after a colon": (CLEAN.replace("m: 256", "m:256"), "Put a space after the colon: `m: 256`"),
    "key out of its section": (CLEAN + "interval: 4\n", "Did you mean `comm: {interval: ...}`?"),
    "unclosed": (CLEAN.replace("[fp16]", "[fp16"), "op.yaml:5: This is not valid YAML"),
    "empty": ("# nothing\n", "The spec is empty"),
    "a list": ("- name\n", "must be a mapping"),
    "two documents": (f"{CLEAN}---\n{CLEAN}", "second document"),
    "newer": ("version: 2\nwhatever: 1\n", "op.yaml:1: The spec has format version 2"),
    "binary": (b"\xff\xff\xff", "neither UTF-8 nor GBK"),
    "control character": (CLEAN + "description: a\x07b\n", "op.yaml:7: This is not valid YAML"),
    "too large": (CLEAN + "#" * MAX_BYTES, "larger than 256 KiB"),
    "too deep": ("name: " + "[" * 50_000, "nests deeper than 8"),
    "fraction": (CLEAN.replace("m: 256", "m: 25.6"), "op.yaml:6: 'tiles.m' cannot be '25.6'"),
    "text in a file name": (CLEAN + 'test: {files: {a: "x\\"_{rank}.bin"}}\n', "'test.files.a' cannot be"),
}


@pytest.mark.parametrize(("data", "message"), REFUSED.values(), ids=REFUSED)
def test_an_unreadable_spec_is_refused_with_its_cause(tmp_path, data, message):
    with pytest.raises(BadInput) as error:
        read(tmp_path, data)
    assert message in str(error.value)


@pytest.mark.parametrize("word", ["no", "on", "null", "y"])
def test_a_word_that_yaml_would_take_for_a_value_stays_a_word(word):
    assert parse_spec(f"name: myop\nabbr: {word}\n", "x").operator.names.abbr == word
    assert YAML(typ="safe").load(spec_from_flags({"name": "myop", "abbr": word}).text)["abbr"] == word


def test_every_problem_is_reported_at_once_in_line_order():
    text = "name: 2d_mm\nabbr: a\nabbr: b\npatern: x\ndtypes: [fp61]\ntiles: [{m: 256, n: 256}]\n"
    with pytest.raises(BadInput) as error:
        parse_spec(text, "op.yaml")
    assert [problem.where.line for problem in error.value.problems] == [1, 3, 4, 5, 6]
    assert "Did you mean 'pattern'?" in str(error.value)


def test_the_saved_spec_keeps_the_users_lines_and_explains_each_choice():
    lines = parse_spec(CLEAN.replace("abbr: ab", "abbr: ab  # mine"), "x").text.splitlines()
    assert "# 注释" in lines
    assert "abbr: ab  # mine" in lines
    keys = [index for index, line in enumerate(lines) if line[0].isalpha()]
    assert len(keys) == 10
    assert all(lines[index - 1].startswith("#") for index in keys)


def test_a_list_of_words_needs_no_brackets():
    assert parse_spec(CLEAN + "epilogue: bias, gelu\n", "x").operator.epilogue == ("bias", "gelu")


def test_a_json_spec_is_saved_with_its_types():
    given = {"description": "007", "gate": True, "test": {"tolerance": 0.01, "files": {"a": "x_{rank}.bin"}}}
    saved = YAML(typ="safe").load(parse_spec(json.dumps({"name": "myop", "abbr": "a", **given}), "x").text)
    assert {key: saved[key] for key in given} == given


@pytest.mark.parametrize("heading", ["A transposed", "转置B", "A_trans"])
def test_a_transpose_column_is_never_ignored(tmp_path, heading):
    (tmp_path / "shapes.csv").write_text(f"M,K,N,{heading}\n1,2,3,1\n", encoding="utf-8")
    with pytest.raises(BadInput, match="is not understood"):
        read_shapes(tmp_path / "shapes.csv")


def test_a_description_may_hold_chinese_punctuation():
    assert parse_spec(CLEAN + "description: 融合：先乘，后加\n", "x").operator.description == "融合：先乘，后加"


@pytest.mark.parametrize("path", sorted((ROOT / "operators").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_schema_accepts_each_example_and_its_saved_form(path):
    text = path.read_text(encoding="utf-8")
    assert len(text.splitlines()) <= 15
    for each in (text, load_spec(path).text):
        jsonschema.validate(YAML(typ="safe").load(each), schema())


@pytest.mark.parametrize("extra", [{"patern": "x"}, {"dtypes": ["fp8"]}, {"pattern": "pto_gemm"}, {"name": "My-Op"}])
def test_the_schema_rejects(extra):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "myop", "abbr": "a", **extra}, schema())
