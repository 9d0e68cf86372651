"""An operator's lock: which files and blocks the tool made for it, with fingerprints of what they held."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from scaffold.checkout.source import first_marker
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.merge.chunks import FINGERPRINT_LENGTH, digest, split
from scaffold.model.names import Names
from scaffold.spec.reading.text import is_plain

FORMAT = 1
LOCK = "operator.lock"
SPEC = "operator.yaml"

FROM_SPEC = "spec"
PROJECT = "project"
"""The origin of a standalone project. Any origin but these two has no spec: a fork, for example."""

_ABOUT = "What coc-scaffold generated, so that sync and remove can tell it from hand edits. Commit it; do not edit it."


class Fingerprints(NamedTuple):
    whole: str
    chunks: tuple[str, ...]

    @classmethod
    def of(cls, text: str, path: str) -> Fingerprints:
        return cls(whole_digest(text), tuple(chunk.fingerprint for chunk in split(text, path)))

    def __str__(self) -> str:
        return f"{self.whole}:{''.join(self.chunks)}"


class BlockPlace(NamedTuple):
    """Where a block is, in the terms of the touch points."""

    point: str
    key: str
    guard: str = ""


class ReferenceEntry(NamedTuple):
    """The user's NumPy reference, beside the spec."""

    name: str
    copied: str | None
    """Its digest when `new` copied it. None if the user put it there."""


class OperatorLock(NamedTuple):
    origin: str
    names: dict[str, str]
    spec: str | None
    """The digest of the spec at the last sync. None if there is no spec, or if the tool did not make that file."""
    files: dict[str, Fingerprints]
    blocks: dict[BlockPlace, Fingerprints]
    reference: ReferenceEntry | None = None

    @property
    def name(self) -> str:
        return self.names["name"]

    @property
    def has_spec(self) -> bool:
        return self.origin in (FROM_SPEC, PROJECT)

    def beside(self, file: str) -> str:
        """The path of the lock itself, of the spec or of the reference."""
        return file if self.origin == PROJECT else f"examples/{self.name}/{file}"

    def tree_names(self) -> Names:
        return Names(*(self.names[kind] for kind in _NAME_KINDS))

    def encode(self) -> bytes:
        """JSON with one line for each file and block, so that a diff shows which of them were regenerated."""
        head = {"format": FORMAT, "about": _ABOUT, "origin": self.origin, "names": self.names, "spec": self.spec}
        lists: dict[str, list[tuple[str, ...]]] = {
            "files": [(path, str(fingerprint)) for path, fingerprint in sorted(self.files.items())],
            "blocks": [(*place, str(fingerprint)) for place, fingerprint in sorted(self.blocks.items())],
        }
        fields = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
        if self.reference:
            fields.append(f'  "reference": {json.dumps(self.reference)}')
        for key, rows in lists.items():
            lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
            fields.append(f'  "{key}": [{lines}\n  ]')
        return ("{\n" + ",\n".join(fields) + "\n}\n").encode()


_NAME_KINDS = ("name", "abbr", "pascal", "enum")


def stored_names(names: Names) -> dict[str, str]:
    return dict(zip(_NAME_KINDS, (names.snake, names.abbr, names.pascal, names.enum), strict=True))


def whole_digest(text: str) -> str:
    """The digest shows any change except one of line endings, which git makes on its own."""
    return digest(text.replace("\r\n", "\n"), 6)


def decode(data: bytes, path: str) -> OperatorLock:
    if line := first_marker(data):
        where = Location(path, line)
        raise BadInput(
            Problem("This lock file has unresolved merge markers.", "Keep either side, then run sync.", where)
        )
    try:
        fields = json.loads(data)
        if isinstance(version := fields["format"], int) and version > FORMAT:
            cause = f"This lock file has format {version}, from a newer coc-scaffold. This one reads format {FORMAT}."
            raise BadInput(Problem(cause, "Upgrade coc-scaffold.", Location(path)))
        return _lock(fields)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        where = Location(path, getattr(error, "lineno", None))
        raise BadInput(Problem("This lock file is damaged.", "Restore it from version control.", where)) from error


def _lock(fields: Any) -> OperatorLock:
    lock = OperatorLock(
        _matching(r".+", fields["origin"]),
        {kind: _matching(r"[\w./+-]+", name) for kind, name in fields["names"].items()},
        fields["spec"] and _matching(r"\S+", fields["spec"]),
        {
            _matching(r"(?!/|(.*/)?\.(\.|git)(/|$))[^\0]+", path): _fingerprint(fingerprint)
            for path, fingerprint in fields["files"]
        },
        {
            BlockPlace(*(_matching(".*", part) for part in place)): _fingerprint(fingerprint)
            for *place, fingerprint in fields["blocks"]
        },
    )
    if "reference" in fields:
        name, copied = fields["reference"]
        _matching(FROM_SPEC, lock.origin)
        lock = lock._replace(
            reference=ReferenceEntry(_matching(r"[\w-]+\.py", name), copied and _matching("[!-~]+", copied))
        )
    # A fork copies its parent's files, whose names need not be UTF-8. Python reads such bytes as these surrogates.
    paths = (path if lock.has_spec else re.sub("[\udc80-\udcff]", "", path) for path in lock.files)
    if not all(map(is_plain, (lock.origin, lock.spec or "", *paths, *map("".join, lock.blocks)))):
        raise ValueError(fields)
    if fields["format"] != FORMAT or not lock.names.keys() >= set(_NAME_KINDS[: 1 if lock.origin == PROJECT else 4]):
        raise ValueError(fields)
    return lock


def _fingerprint(text: str) -> Fingerprints:
    whole, fingerprints = _matching(rf"[!-~]+:(?:[!-~]{{{FINGERPRINT_LENGTH}}})*", text).split(":")
    return Fingerprints(whole, tuple(re.findall("." * FINGERPRINT_LENGTH, fingerprints)))


def _matching(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text):
        raise ValueError(text)
    return text
