"""Reads a user's file as text, however an editor or a spreadsheet has saved it."""

import codecs
import re
from pathlib import Path

from scaffold.errors import BadInput, Location, Problem

_NOT_PLAIN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def is_plain(line: str) -> bool:
    """Whether it is free of control codes, halves of characters and marks that reorder the text around them.

    `str.isprintable` would also refuse the joiners in emoji and in Persian, and any character newer than this Python.
    """
    return not _NOT_PLAIN.search(line)


def read_text(path: Path, where: Location, most_bytes: int, *, lenient: bool = False) -> str:
    """UTF-8, UTF-16 with a byte order mark, or GBK; lines end in LF. `lenient` replaces what is none of them."""
    try:
        with path.open("rb") as stream:
            raw = stream.read(most_bytes + 1)
    except OSError as error:
        raise BadInput(Problem(f"Cannot read this file: {error.strerror}.", "Check the path.", where)) from error
    if len(raw) > most_bytes:
        cause = f"The file is larger than {most_bytes // 1024} KiB, which is the limit."
        raise BadInput(Problem(cause, "Check that it is the file you meant.", where))
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and b"\0" in raw:
        raise BadInput(Problem("This is not a text file.", "Save it as plain text in UTF-8.", where))
    try:
        text = _decode(raw, wide, "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        raise BadInput(Problem("The file is neither UTF-8 nor GBK text.", "Save it as UTF-8.", where)) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(raw: bytes, wide: bool, errors: str) -> str:
    if wide:
        return raw.decode("utf-16", errors)
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("gb18030", errors)
