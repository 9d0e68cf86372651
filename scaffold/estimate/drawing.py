"""An SVG drawing, for the timelines of `estimate` and the plot of `bench`."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, tostring

INK, GRID = "#222", "#ddd"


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
