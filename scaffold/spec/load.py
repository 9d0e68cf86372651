"""The way in: a file, a text or flags become a Spec, or one error with everything that is wrong."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scaffold.errors import BadInput, Location, Problem
from scaffold.model.operator import Operator
from scaffold.model.pto.gemm import PtoGemm
from scaffold.spec.catccos import keys, operator
from scaffold.spec.common import FORMAT_VERSION
from scaffold.spec.reading.document import MAX_BYTES, YamlNode, parse
from scaffold.spec.reading.fields import Record, Values
from scaffold.spec.reading.text import read_text
from scaffold.spec.saved import saved_text

AnyOperator = Operator | PtoGemm


class SpecKind(NamedTuple):
    """One family of specs, told from the others by its `pattern`."""

    record: Record
    build: Callable[[Values, list[Problem]], AnyOperator]
    choices: Callable[[Any], dict[str, Any]]
    to_root: str
    """The way from the saved spec's folder to the root."""


CATCCOS = SpecKind(keys.OPERATOR, operator.build, operator.choices, "../../")


class LoadedSpec(NamedTuple):
    operator: AnyOperator
    text: str
    """What `new` saves as operator.yaml."""
    where: Callable[[str], Location]
    """The place of a dotted key, for errors that only a checkout can show."""


def _kind_of(root: YamlNode) -> SpecKind:
    node = root.value.get("pattern") if isinstance(root.value, dict) else None
    # No other pattern starts like this, so a mistyped pto_gemm gets the errors of the right kind of spec.
    if node and isinstance(node.value, str) and node.value.strip().lower().startswith("pto"):
        from scaffold.spec.pto import keys as pto

        return SpecKind(pto.RECORD, pto.build, pto.choices, "")
    return CATCCOS


def _refuse_newer(root: YamlNode) -> None:
    node = root.value.get("version") if isinstance(root.value, dict) else None
    text = node.value if node and isinstance(node.value, str) else ""
    if node and text.isdecimal() and len(text) < 9 and int(text) > FORMAT_VERSION:
        cause = f"The spec has format version {text}; this coc-scaffold reads up to {FORMAT_VERSION}."
        raise BadInput(Problem(cause, "Upgrade coc-scaffold.", node.where))


def _resolve(root: YamlNode, text: str, problems: list[Problem], check: Check | None) -> LoadedSpec:
    _refuse_newer(root)
    kind = _kind_of(root)
    values = kind.record.read_leniently(root, "", problems)
    built = kind.build(values, problems)
    if problems:
        if check:
            problems += check(built, values.where)
        raise BadInput(*sorted(dict.fromkeys(problems), key=lambda each: (each.where and each.where.line) or 0))
    return LoadedSpec(built, saved_text(text, root, values, kind.choices(built), kind.to_root), values.where)


Check = Callable[[AnyOperator, Callable[[str], Location]], list[Problem]]
"""Called only for a spec that is already wrong, so that its collisions with a checkout are in the same report."""


def parse_spec(text: str, file: str, check: Check | None = None) -> LoadedSpec:
    problems: list[Problem] = []
    return _resolve(parse(text, file, problems), text, problems, check)


def load_spec(path: Path, shown_as: str | None = None, check: Check | None = None) -> LoadedSpec:
    file = shown_as or str(path)
    return parse_spec(read_text(path, Location(file), MAX_BYTES), file, check)


NO_ABBR = Problem("--abbr is missing.", "Give the short name that the harness's run.sh will take.")
_FLAGS = {"name": "NAME", "dtypes": "--dtype"}


def spec_from_flags(flags: Mapping[str, str | Sequence[str] | None], check: Check | None = None) -> LoadedSpec:
    """`flags` maps spec keys to what was typed; None and empty lists were not given. Lists may hold commas."""
    entries = {}
    for key, value in flags.items():
        where = Location(_FLAGS.get(key, f"--{key}"))
        if isinstance(value, str):
            entries[key] = YamlNode(value, where)
        elif value:
            entries[key] = YamlNode([YamlNode(word, where) for item in value for word in item.split(",")], where)
    root = YamlNode(entries, Location("command line"))
    problems = []
    if _kind_of(root) is not CATCCOS:  # No flag gives a shape, so start from the one in PTO's guide.
        sides = {"m": "512", "k": "2048", "n": "1536"}
        entries["shape"] = YamlNode({side: YamlNode(size, root.where) for side, size in sides.items()}, root.where)
    elif "abbr" not in entries:
        problems.append(NO_ABBR)
        entries["abbr"] = YamlNode("a", root.where)  # So that checking can go on.
    return _resolve(root, "", problems, check)
