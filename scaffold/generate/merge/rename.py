"""Carries a change of an operator's names into hand-written lines, and pairs its old files and blocks with the new."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

_WORD = re.compile(r"\w+", re.ASCII)


def _spellings(names: Mapping[str, str]) -> dict[str, str]:
    name = names["name"]
    return {"upper": name.upper(), "pascal": name.title().replace("_", ""), **names}


def _as_part(name: str) -> re.Pattern[str]:
    """Matches a name in `my_op_host` or `LaunchMyOpFP16`, but not by chance, as `ag` in `stage`."""
    return re.compile(f"{'(?<![A-Za-z])' * name[0].islower()}{re.escape(name)}(?![a-z])")


class Renaming:
    def __init__(self, old: Mapping[str, str], new: Mapping[str, str], generated: Iterable[str]) -> None:
        """`generated` is all of the operator's text under its new names."""
        before, after = _spellings(old), _spellings(new)
        self._pairs = {(before[kind], after[kind]) for kind in before if before[kind] != after.get(kind, before[kind])}
        words = {word for text in generated for word in _WORD.findall(text)} if self._pairs else set()
        self._abbreviation = after.get("abbr") if after.get("abbr") != after["name"] else None
        self._candidates: dict[str, set[str]] = defaultdict(set)
        for was, now in self._pairs:
            part = _as_part(now)
            for word in (word for word in words if now in word):
                # A word that the generated code still uses, such as `m`, may mean something else: it stays.
                if (former := part.sub(was, word)) not in words:
                    self._candidates[former].add(word)

    def words(self, generated: str) -> dict[str, str]:
        """Old words to new, for the file that holds `generated`. It decides where a name and an abbreviation split."""
        local = set(_WORD.findall(generated)) if self._candidates else set()
        # An abbreviation is short enough to be someone's variable, so it changes only in files that spell it.
        choices = {old: (words & local or words - {self._abbreviation}) for old, words in self._candidates.items()}
        return {former: min(words) for former, words in choices.items() if len(words) == 1}

    def leads(self, old: str, new: str) -> bool:
        """Whether the path or key `old` can have become `new`."""
        targets = defaultdict(list)
        for was, now in sorted(self._pairs):
            targets[was].append(now)
        if not targets:
            return old == new
        parts = re.split(f"({'|'.join(map(re.escape, sorted(targets, key=len, reverse=True)))})", old)
        pattern = "".join(f"(?:{'|'.join(map(re.escape, [part, *targets.get(part, ())]))})" for part in parts)
        return re.fullmatch(pattern, new) is not None


def respell(text: str, words: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: words.get(word[0], word[0]), text) if words else text
