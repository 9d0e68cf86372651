"""Finds the word that a user meant. A word that is only similar, such as geglu to gelu, is never offered."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SYNONYMS = {
    "abbreviation": "abbr",
    "architecture": "arch",
    "communication": "comm",
    "dequantize": "dequant",
    "desc": "description",
    "epilog": "epilogue",
    "lang": "language",
    "quantize": "quant",
    "swish": "silu",
}
_OTHER_WORDS = re.compile(r"(alltoall|allgather|gather|scatter)v?|siglu")
"""Real terms that are one letter away from another."""
_SHORT = 4
"""Among words this short, another letter at the start or in the middle makes another word: relu, gelu, selu, glu."""


def meant(word: str, known: Iterable[str]) -> str | None:
    """The one name in `known` that `word` misspells or is a synonym of."""
    typed = _parts(word)
    names = {name: _parts(name) for name in known}
    joined = "".join(typed)
    same = [name for name, parts in names.items() if "".join(parts) in (joined, _SYNONYMS.get(joined))]
    close = same or [
        name for name, parts in names.items() if len(parts) == len(typed) and all(map(_is_slip, typed, parts))
    ]
    return close[0] if len(close) == 1 else None


def _parts(word: str) -> list[str]:
    return re.findall(r"[^\W_]+", word.lower())


def _is_slip(typed: str, right: str) -> bool:
    """Whether the two are the same but for one slip of the fingers. A different number is never a slip."""
    if typed == right:
        return True
    if len(right) < 3 or _OTHER_WORDS.fullmatch(typed) or _digits(typed) != _digits(right):
        return False
    at = next((index for index, pair in enumerate(zip(typed, right, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return abs(len(typed) - len(right)) == 1
    rest, wanted = typed[at:], right[at:]
    swapped = rest == wanted[1::-1] + wanted[2:]
    added, dropped, replaced = rest[1:] == wanted, rest == wanted[1:], rest[1:] == wanted[1:]
    doubled = at > 0 and ((added and rest[0] == typed[at - 1]) or (dropped and wanted[0] == right[at - 1]))
    # A first letter is often a prefix with a meaning, as in uint8, requant and dswiglu.
    free = at > 0 and (len(right) > _SHORT or (replaced and len(wanted) == 1))
    return swapped or doubled or (free and (added or dropped or replaced))


def _digits(word: str) -> list[str]:
    return sorted(filter(str.isdigit, word))
