"""The tables of the manual that come from the code: spec keys, commands, patterns, steps and support."""

from collections.abc import Iterator
from typing import Any

import typer.main

from scaffold.cli.app import app
from scaffold.model.maths.functions import FUNCTIONS
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.patterns import PATTERNS
from scaffold.spec import keys, pto
from scaffold.spec.fields import Schema
from scaffold.spec.saved import flow
from tools import support_tables
from tools.markdown import table


def _takes(schema: Schema) -> str:
    if "anyOf" in schema and "enum" in schema["anyOf"][0]:
        return "a step or a statement"
    if "anyOf" in schema:
        return f"list: {_takes(schema['anyOf'][1])}"
    if "enum" in schema:
        return ", ".join(f"`{name}`" for name in schema["enum"])
    if isinstance(schema["type"], list):
        return "text"
    if "propertyNames" in schema:
        return "mapping from names"
    if schema["type"] == "integer":
        return " to ".join(map(str, dict.fromkeys((schema["minimum"], schema["maximum"]))))
    return {"string": "text", "boolean": "true or false", "object": "mapping", "number": "0 to 1"}[schema["type"]]


def _key_rows(record: Schema, prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, schema in record["properties"].items():
        default = f"`{flow(schema['default'])}`" if "default" in schema else ""
        yield (
            f"`{prefix}{name}`",
            _takes(schema),
            "required" if name in record["required"] else default,
            schema["description"],
        )
        inner = schema["anyOf"][1] if "anyOf" in schema else schema
        if "propertyNames" in inner and "properties" in inner["additionalProperties"]:
            yield from _key_rows(inner["additionalProperties"], f"{prefix}{name}.NAME.")
        elif "properties" in inner:
            yield from _key_rows(inner, f"{prefix}{name}{'[]' * ('anyOf' in schema)}.")


def _commands() -> str:
    group: Any = typer.main.get_command(app)
    sections = []
    for name, command in group.commands.items():
        rows = []
        for param in command.params:
            value = "|".join(getattr(param.type, "choices", ())) or param.metavar or ""
            words = [value or param.name.upper()] if param.param_type_name == "argument" else [param.opts[0], value]
            default = getattr(param.default, "value", param.default)
            shown = "" if default is None or default is False else f"`{default}`"
            rows.append((f"`{' '.join(words).strip()}`", shown, param.help or ""))
        summary = " ".join(command.help.split())
        sections.append(f"### {name}\n\n{summary}\n\n{table(('Argument', 'Default', 'Meaning'), rows)}")
    return "\n\n".join(sections)


def sections() -> dict[str, str]:
    """By the name that a page's `<!-- generated: NAME -->` comment gives."""
    header = ("Key", "Takes", "Default", "Meaning")
    patterns = (
        (f"`{name}`", f"`{each.maths}`", "; ".join(f"{t.name} `{t.shape_text}`" for t in each.tensors))
        for name, each in PATTERNS.items()
    )
    steps = [(DEQUANT.name, DEQUANT.maths), *((name, step.maths) for name, step in STEPS.items())]
    return {
        "operator keys": table(header, _key_rows(keys.OPERATOR.schema())),
        "pto keys": table(header, _key_rows(pto.RECORD.schema())),
        "patterns": table(("Pattern", "Computes", "Tensors on each rank"), patterns),
        "steps": table(("Step", "Computes"), ((f"`{name}`", f"`{maths}`") for name, maths in steps)),
        "functions": table(
            ("Function", "Gives"), ((f"`{each.signature}`", each.doc) for each in FUNCTIONS.values() if each.public)
        ),
        "commands": _commands(),
        **support_tables.sections(),
    }
