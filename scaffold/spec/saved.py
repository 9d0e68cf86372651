"""The text of the operator.yaml that travels with an operator: the user's own lines, plus a comment on each choice."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from scaffold.spec.document import Node, untabbed
from scaffold.spec.fields import Record

SCHEMA_FILE = "out/operator.schema.json"
"""Relative to the root, in a folder that CATCCOS keeps out of git."""
_MODELINE = "# yaml-language-server: $schema="
_HOW_TO_GET_IT = "# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`."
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


def _plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(child) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(child) for child in node.value]
    return int(node.value) if node.value and re.fullmatch("[0-9]+", node.value) else node.value


def saved_text(text: str, root: Node, record: Record, choices: Mapping[str, Any], to_root: str) -> str:
    """Saving a saved spec changes nothing. Defaults are written out, so that a later release cannot change them."""
    given = root.value if isinstance(root.value, dict) else {}
    lines = untabbed(text).rstrip().split("\n") if text else []
    starts = {node.where.line - 1: key for key, node in given.items() if node.where.line}
    if len(starts) < len(given) or not all(lines[index].startswith(key) for index, key in starts.items()):
        # Flags, JSON or an indented mapping: there are no lines to put a comment above.
        lines, starts = [line.strip() for line in lines if line.lstrip().startswith("#")], {}
        extra = {key: _plain(node) for key, node in given.items() if node.value is not None}
        choices = {**choices, **{key: value for key, value in extra.items() if text or key not in choices}}
    out = [f"{_MODELINE}{to_root}{SCHEMA_FILE}", _HOW_TO_GET_IT]
    for index, line in enumerate(lines):
        if index in starts and not (out[-1].startswith("#") and len(out) > 2):
            out.append(f"# {record.keys[starts[index]].doc}")
        if not line.startswith((_MODELINE, _HOW_TO_GET_IT)) and not re.fullmatch(r"(---|\.\.\.)\s*|%YAML.*", line):
            out.append(line)
    for key, value in choices.items():
        if key not in starts.values():
            out += [f"# {record.keys[key].doc}", *entry(key, value)]
    return "\n".join(out) + "\n"
