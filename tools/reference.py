"""The tables of the manual that come from the code: spec keys, commands, patterns, steps and support."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import typer.main

from scaffold.cli.app import app
from scaffold.model.arch import ARCHS
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.maths.functions import FUNCTIONS
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.patterns import PATTERNS
from scaffold.spec import keys, pto
from scaffold.spec.fields import Schema
from scaffold.spec.saved import flow
from tools import matrix, results, shipped


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows))
    first, *rest = lines
    return "\n".join([first, "|---" * len(header) + "|", *rest])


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
        sections.append(f"### {name}\n\n{summary}\n\n{_table(('Argument', 'Default', 'Meaning'), rows)}")
    return "\n\n".join(sections)


def _support() -> str:
    real = results.marks(results.load()[1])
    # tests/catalogue fails unless each of these specs passes in each of its dtypes.
    in_ci = {
        (op.pattern.name, op.arch.name, feature)
        for op in matrix.catalogue().values()
        for feature in (*(dtype.name for dtype in op.dtypes), *op.epilogue)
    }
    features = (*INPUT_DTYPES, *STEPS)

    def cell(*combination: str) -> str:
        return "+".join(mark for mark, seen in (("R", real), ("C", in_ci)) if combination in seen) or "-"

    rows = (
        (f"`{pattern}`", arch, *(cell(pattern, arch, feature) for feature in features))
        for arch, pattern in product(ARCHS, PATTERNS)
    )
    return _table(("Pattern", "Architecture", *features), rows)


def _support_runs() -> str:
    commits, runs = results.load()
    passed = [run for run in runs if run["outcome"] == "passed"]
    own = Counter(run.get("commit") for run in runs)
    rows = [
        *((f"Commit of {name}", f"`{commit[:8]}`") for name, commit in commits.items()),
        ("Commits of coc-scaffold", ", ".join(f"`{each}` ({count} runs)" for each, count in own.items())),
        ("Specs that passed a default `verify`", f"{len(passed)}, with {sum(run['cases'] for run in passed)} cases"),
        ("Specs that ran and did not pass", ", ".join(r["name"] for r in runs if not results.is_good(r)) or "None"),
    ]
    return _table(("Recorded", "Value"), rows)


def _shipped() -> str:
    runs = {run["name"]: run for run in results.load()[1]}

    def outcome(name: str) -> str:
        run = runs.get(name)
        return f"{run['outcome'].capitalize()}, {run['cases']} cases" if run else "Not run"

    rows = (
        (what, f"[`{name}`](../operators/{name}.yaml)", outcome(name))
        for what, names in shipped.SHIPPED.items()
        for name in names
    )
    return _table(("Operator", "Spec", "Default `verify`"), rows)


def _upstream() -> str:
    runs = {run["name"].removeprefix(results.UPSTREAM): run["outcome"] for run in results.load()[1] if _stands_in(run)}
    words = {"agrees": "Agrees", "quick": "The example does not run. Ours passes `--quick`"}
    specs = shipped.upstream_specs()
    rows = (
        (f"[`{name}`](../operators/upstream/{name}.yaml)", str(spec.count("\n")), words.get(runs.get(name, ""), "No"))
        for name, spec in specs.items()
    )
    counts = Counter(runs.get(name) for name in specs)
    summary = f"Of the {len(specs)} specs, {counts['agrees']} agree with their example on the same inputs."
    return f"{summary}\n\n{_table(('Example, and our spec for it', 'Lines', 'On the same inputs'), rows)}"


def _stands_in(run: results.Run) -> bool:
    return bool(run["name"].startswith(results.UPSTREAM))


def sections() -> dict[str, str]:
    """By the name that a page's `<!-- generated: NAME -->` comment gives."""
    header = ("Key", "Takes", "Default", "Meaning")
    patterns = (
        (f"`{name}`", f"`{each.maths}`", "; ".join(f"{t.name} `{t.shape_text}`" for t in each.tensors))
        for name, each in PATTERNS.items()
    )
    steps = [(DEQUANT.name, DEQUANT.maths), *((name, step.maths) for name, step in STEPS.items())]
    return {
        "operator keys": _table(header, _key_rows(keys.OPERATOR.schema())),
        "pto keys": _table(header, _key_rows(pto.RECORD.schema())),
        "patterns": _table(("Pattern", "Computes", "Tensors on each rank"), patterns),
        "steps": _table(("Step", "Computes"), ((f"`{name}`", f"`{maths}`") for name, maths in steps)),
        "functions": _table(
            ("Function", "Gives"), ((f"`{each.signature}`", each.doc) for each in FUNCTIONS.values() if each.public)
        ),
        "commands": _commands(),
        "support": _support(),
        "shipped": _shipped(),
        "upstream": _upstream(),
        "support runs": _support_runs(),
    }
