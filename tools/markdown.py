"""Markdown for the manual's generated tables."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows))
    first, *rest = lines
    return "\n".join([first, "|---" * len(header) + "|", *rest])
