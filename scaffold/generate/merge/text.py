"""A file's bytes as text, and back in the form that the file had."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.checkout.source import encoding_of

_BOM = "\ufeff"


class FileText(NamedTuple):
    body: str
    """With the file's own line endings."""
    encoding: str = "utf-8"
    bom: str = ""

    @classmethod
    def of(cls, data: bytes) -> FileText:
        encoding = encoding_of(data)
        body = data.decode(encoding, "surrogateescape")
        return cls(body.removeprefix(_BOM), encoding, _BOM if body.startswith(_BOM) else "")

    @property
    def newline(self) -> str:
        return "\r\n" if 2 * self.body.count("\r\n") > self.body.count("\n") else "\n"

    def encode(self, body: str) -> bytes:
        return (self.bom + body).encode(self.encoding, "surrogateescape")
