"""The results folder, text tables and SVG drawings of `estimate` and `bench`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from scaffold.errors import BadInput, Location, Problem
from scaffold.model.operator import TRANSPOSE_NAMES
from scaffold.model.sizes import Workload

INK, GRID = "#222", "#ddd"


def shape_name(w: Workload) -> str:
    return f"r{w.ranks}-{TRANSPOSE_NAMES[w.trans_a, w.trans_b]}-m{w.m}n{w.n}k{w.k}"


def make_folder(folder: Path, *, in_checkout: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if in_checkout:  # It has no place in a pull request.
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        cause = f"The folder for the results cannot be made: {error.strerror}."
        raise BadInput(Problem(cause, "Name another with --output.", Location(str(folder)))) from error


def aligned(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


class Drawing:
    def __init__(self, width: int, height: int) -> None:
        self._svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
        self._svg.attrib |= {"font-size": "12", "font-family": "sans-serif"}
        self.add("rect", width=width, height=height, fill="white")

    def add(self, tag: str, **attributes: object) -> Element:
        return SubElement(self._svg, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})

    def label(self, text: str, x: float, y: float, anchor: str = "start", **attributes: object) -> None:
        self.add("text", x=x, y=y, text_anchor=anchor, fill=INK, **attributes).text = text

    def __str__(self) -> str:
        return tostring(self._svg, encoding="unicode") + "\n"
