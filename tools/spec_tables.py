"""The manual's tables of spec keys, patterns, steps and functions, in English and in Chinese."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ruamel.yaml import YAML

from scaffold.model.maths.functions import FUNCTIONS
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.patterns import ALL_PATTERNS
from scaffold.spec.catccos import keys
from scaffold.spec.pto import keys as pto
from scaffold.spec.reading.fields import Schema
from scaffold.spec.saved import flow
from tools.markdown import table

TRANSLATIONS = Path(__file__).with_name("chinese.yaml")
Translate = Callable[[str], str]
_KINDS = {"string": "text", "boolean": "true or false", "object": "mapping", "number": "0 to 1"}


def _takes(schema: Schema, say: Translate) -> str:
    if "anyOf" in schema and "enum" in schema["anyOf"][0]:
        return say("a step or a statement")
    if "anyOf" in schema:
        return say("list: {}").format(_takes(schema["anyOf"][1], say))
    if "enum" in schema:
        return ", ".join(f"`{name}`" for name in schema["enum"])
    if isinstance(schema["type"], list):
        return say("text")
    if "propertyNames" in schema:
        return say("mapping with names that you choose")
    if schema["type"] == "integer":
        least, most = schema["minimum"], schema["maximum"]
        return str(least) if least == most else say("{} to {}").format(least, most)
    return say(_KINDS[schema["type"]])


def _key_rows(record: Schema, say: Translate, prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, schema in record["properties"].items():
        default = f"`{flow(schema['default'])}`" if "default" in schema else ""
        yield (
            f"`{prefix}{name}`",
            _takes(schema, say),
            say("required") if name in record["required"] else default,
            say(schema["description"]),
        )
        inner = schema["anyOf"][1] if "anyOf" in schema else schema
        if "propertyNames" in inner and "properties" in inner["additionalProperties"]:
            yield from _key_rows(inner["additionalProperties"], say, f"{prefix}{name}.NAME.")
        elif "properties" in inner:
            yield from _key_rows(inner, say, f"{prefix}{name}{'[]' * ('anyOf' in schema)}.")


def _tables(say: Translate) -> dict[str, str]:
    key_header = ("Key", "Value", "Default", "Meaning")
    patterns = (
        (f"`{name}`", f"`{say(each.maths)}`", "; ".join(f"{t.name} `{t.shape_text}`" for t in each.tensors))
        for name, each in ALL_PATTERNS.items()
    )
    steps = (
        (f"`{each.name}`", f"`{say(each.doc) if each.doc else each.maths}`") for each in (DEQUANT, *STEPS.values())
    )
    functions = ((f"`{each.signature}`", say(each.doc)) for each in FUNCTIONS.values() if each.public)
    parts = {
        "operator keys": (key_header, _key_rows(keys.OPERATOR.schema(), say)),
        "pto keys": (key_header, _key_rows(pto.RECORD.schema(), say)),
        "patterns": (("Pattern", "Computes", "Tensors on each rank"), patterns),
        "steps": (("Step", "Computes"), steps),
        "functions": (("Function", "Result"), functions),
    }
    return {name: table([say(title) for title in header], rows) for name, (header, rows) in parts.items()}


def read_translations() -> dict[str, str]:
    """A pattern has its own Chinese, which the generated READMEs also use."""
    return dict(YAML(typ="safe").load(TRANSLATIONS)) | {each.maths: each.maths_zh for each in ALL_PATTERNS.values()}


def sections(chinese: Mapping[str, str]) -> dict[str, str]:
    """`chinese` is looked up by the English text, so a change to the English cannot leave an old translation in use."""
    texts: list[str] = []

    def in_english(text: str) -> str:
        texts.append(text)
        return text

    english = _tables(in_english)
    problems = [f"Add a translation of: {text}" for text in dict.fromkeys(texts) if not chinese.get(text)]
    problems += [f"Remove the translation of: {text}" for text in chinese if text not in texts]
    if problems:
        raise SystemExit("\n  ".join([f"tools/{TRANSLATIONS.name} does not match the English tables.", *problems]))
    return english | {f"{name} in Chinese": text for name, text in _tables(chinese.__getitem__).items()}
