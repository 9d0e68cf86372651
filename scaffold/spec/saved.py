"""The text of the operator.yaml that travels with an operator: the user's own lines, plus a comment on each choice."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from scaffold.spec.reading.document import YamlNode, untabbed
from scaffold.spec.reading.fields import Values

SCHEMA_FILE = "out/operator.schema.json"
"""Relative to the root, in a folder that CATCCOS keeps out of git."""
_MODELINE = "# yaml-language-server: $schema="
_HOW_TO_GET_IT = "# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`."
_DOCUMENT_MARKER = re.compile(r"(---|\.\.\.)( +#.*| *)|%YAML.*")
_NOT_PLAIN = frozenset(["y", "n", "yes", "no", "on", "off", "true", "false", "null"])


def flow(value: Any) -> str:
    """One line of YAML that every parser reads alike."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z]\w*", value, re.ASCII) and value.lower() not in _NOT_PLAIN:
        return value
    return json.dumps(value, ensure_ascii=False)


def entry(key: str, value: Any) -> list[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [f"{key}:", *(f"  - {flow(item)}" for item in value)]
    return [f"{key}: {flow(value)}"]


def _plain(value: Any) -> Any:
    if isinstance(value, Values):
        return {key: _plain(item) for key, item in value.given.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def saved_text(text: str, root: YamlNode, values: Values, choices: Mapping[str, Any], to_root: str) -> str:
    """Saving a saved spec changes nothing. Defaults are written out, so that a later release cannot change them."""
    given = root.value if isinstance(root.value, dict) else {}
    lines = untabbed(text).rstrip().split("\n") if text else []
    starts = {node.where.line - 1: key for key, node in given.items() if node.where.line}
    in_braces = any(re.match(r"(--- )?\s*\{", line) for line in lines[: min(starts, default=0)])
    if in_braces or len(starts) < len(given) or not all(lines[index].startswith(key) for index, key in starts.items()):
        # Flags, JSON or an indented mapping: there are no lines to put a comment above, or none to add after.
        lines, starts = [line.strip() for line in lines if line.lstrip().startswith("#")], {}
        choices = {**choices, **_plain(values)}
    out = [f"{_MODELINE}{to_root}{SCHEMA_FILE}", _HOW_TO_GET_IT]
    for index, line in enumerate(lines):
        if index in starts and not (out[-1].startswith("#") and len(out) > 2):
            out.append(f"# {values.keys[starts[index]].doc}")
        if not line.startswith((_MODELINE, _HOW_TO_GET_IT)) and not _DOCUMENT_MARKER.fullmatch(line):
            out.append(line)
    for key, value in choices.items():
        if key not in starts.values():
            out += [f"# {values.keys[key].doc}", *entry(key, value)]
    return "\n".join(out) + "\n"
