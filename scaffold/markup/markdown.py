"""Markdown that shows a text exactly as it was typed."""

from __future__ import annotations

import re

_SPECIAL = r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)"


def escape(text: str) -> str:
    """Plain text on one line, safe in a table cell."""
    return re.sub(_SPECIAL, r"\\\g<0>", " ".join(text.split()))


def message(text: str) -> str:
    """One of the tool's messages on one line, outside a table. What it quotes in single backticks becomes code."""
    return re.sub(
        rf"((?<!`)`[^`]+`(?!`))|{_SPECIAL}", lambda found: found[1] or f"\\{found[0]}", " ".join(text.split())
    )


def paragraph(text: str) -> str:
    """Plain text that starts a line, where it could also be taken for a heading or a list."""
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", re.sub(r"([\\`*_\[\]<>|~&#!$]|^[-+=])", r"\\\1", text))


def code(text: str) -> str:
    """Inline code, safe in a table cell."""
    ticks, space = _ticks(text, 1), " " * ("`" in text)
    return ticks + space + text.replace("|", "\\|") + space + ticks


def code_block(text: str, language: str) -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _ticks(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
