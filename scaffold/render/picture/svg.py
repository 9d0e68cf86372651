"""Draws the picture as an SVG file with one line for each row.

Code hosts show it as an image and may strip styles from it, so it uses only plain shapes and attributes. It has a
background of its own, which makes it readable on a light page and on a dark one.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from scaffold.model.operator import Operator
from scaffold.model.wiring import Phrase
from scaffold.render.picture.flow import RANKS, FlowStage, Holding, Matrix, flow
from scaffold.render.picture.overlap import CUBE, LINKS, ROUNDS, VECTOR, lanes

_WIDTH, _MARGIN = 820, 24
_CENTRES = (122, 328)
"""Of the two ranks' columns."""
_NOTES = 450
"""Where the text beside those columns starts."""
_MATRIX_WIDTH, _MATRIX_HEIGHT, _WEIGHT_WIDTH = 68, 36, 34
_LINE = 18
_GREY = "#57606a"
_ORIGINS = {0: "#b6d7f7", 1: "#fbd3a2", None: "#d9c7f2"}
_UNITS = {
    CUBE: ("#b9e4c2", Phrase("cube cores", "Cube 核")),
    VECTOR: ("#f6e7a6", Phrase("vector cores", "Vector 核")),
    LINKS: ("#f5c6cf", Phrase("vector cores and links", "Vector 核与卡间链路")),
}
_HOLDS = Phrase("What each rank holds, drawn for 2 ranks", "各 rank 持有的数据（以 2 个 rank 为例）")
_OVERLAP = Phrase("How the stages overlap", "各阶段如何重叠")
_COLOURS = Phrase("A colour shows the rank that the data came from.", "颜色表示数据来自哪个 rank。")
_LABELS = {
    "Σ": Phrase("Σ is a sum over the ranks.", "Σ 表示对各 rank 求和。"),
    "0→1": Phrase("0→1 goes from rank 0 to rank 1.", "0→1 表示从 rank 0 发往 rank 1。"),
}
_EXPERTS = Phrase(
    "A colour shows a token's own rank. e0 marks the tokens for expert 0. The picture gives each rank 2 experts.",
    "颜色表示 token 所属的 rank；e0 表示发往专家 0 的 token。图中每个 rank 有 2 个专家。",
)
_SCHEMATIC = Phrase(
    "A schematic, not a measurement: widths are not times. The numbers are rounds, each with a part of the data.",
    "示意图，并非实测：宽度不代表耗时。数字为轮次，每轮处理一部分数据。",
)
_ONCE = Phrase("once", "一次")


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}"{" " * bool(style)}{style}>{escape(text, quote=False)}</text>'


def _box(x: float, y: float, width: float, height: float, fill: str, label: str) -> str:
    box = f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{fill}" stroke="{_GREY}"/>'
    return box + (_text(x + width / 2, y + height / 2 + 4, label, 'font-size="11" text-anchor="middle"') * bool(label))


def _arrow(from_x: float, from_y: float, to_x: float, to_y: float) -> str:
    """It ends pointing down."""
    bend = (from_y + to_y - 6) / 2
    line = f"M{from_x:g} {from_y:g}C{from_x:g} {bend:g} {to_x:g} {bend:g} {to_x:g} {to_y - 6:g}v6m-4-6 4 6 4-6"
    return f'<path d="{line}" fill="none" stroke="{_GREY}" stroke-width="1.3"/>'


def _wrapped(items: Sequence[str], separator: str, columns: int) -> list[str]:
    """Lines break between items, and within one only if it is longer than a line."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1] + separator + item) <= columns:
            lines[-1] += separator + item
            continue
        if lines:
            lines[-1] += separator.rstrip()
        while len(item) > columns:
            cut = item.rfind(" ", 1, columns) + 1 or columns
            lines.append(item[:cut].rstrip())
            item = item[cut:]
        lines.append(item)
    return lines


def _size(matrix: Matrix) -> tuple[float, float]:
    parts = matrix.parts(0)
    across, down = (len(parts), 1) if matrix.side_by_side else (1, len(parts))
    return across * parts[0].width * _MATRIX_WIDTH, down * parts[0].height * _MATRIX_HEIGHT


class _Canvas:
    """Rows from the top down. `y` is where the next one starts."""

    def __init__(self, language: str) -> None:
        self.language, self.rows, self.y = language, list[str](), 8.0

    def translated(self, phrase: Phrase) -> str:
        return phrase.zh if self.language == "zh" else phrase.en

    def row(self, height: float, *shapes: str) -> None:
        self.rows.append("".join(shapes))
        self.y += height

    def heading(self, title: Phrase, *captions: Phrase) -> None:
        caption = ("" if self.language == "zh" else " ").join(map(self.translated, captions))
        bold = _text(_MARGIN, self.y + 24, self.translated(title), 'font-size="15" font-weight="bold"')
        self.row(58, bold, _text(_MARGIN, self.y + 44, caption, f'font-size="12" fill="{_GREY}"'))

    def notes(self, lines: Sequence[tuple[str, str]], height: float) -> list[str]:
        """Lines of text, each with its style, in the middle of a row."""
        first = self.y + (height - _LINE * len(lines)) / 2 + 13
        return [_text(_NOTES, first + number * _LINE, *line) for number, line in enumerate(lines)]

    def holding(self, holding: Holding) -> None:
        lines = [(line, 'font-family="monospace" font-size="12"') for line in _wrapped(holding.tensors, ", ", 46)]
        (width, tall), name = _size(holding.matrix), holding.tensors[0].split()[0]
        height = max(tall, _LINE * len(lines) + 10, _MATRIX_HEIGHT * bool(holding.weight))
        shapes, middle = self.notes(lines, height), self.y + height / 2
        for rank, centre in zip(RANKS, _CENTRES, strict=True):
            # It stays under the arrows unless its weight would then reach the next column.
            left = min(centre - width / 2, centre + 94 - width - (_WEIGHT_WIDTH + 18) * bool(holding.weight))
            x, y = left, middle - tall / 2
            for part in holding.matrix.parts(rank):
                across, down = part.width * _MATRIX_WIDTH, part.height * _MATRIX_HEIGHT
                shapes.append(_box(x, y, across, down, _ORIGINS[part.origin], part.label or name))
                x, y = (x + across, y) if holding.matrix.side_by_side else (x, y + down)
            if holding.weight:
                top = middle - _MATRIX_HEIGHT / 2
                shapes.append(_text(left + width + 9, middle + 4, "×", 'text-anchor="middle"'))
                shapes.append(_box(left + width + 18, top, _WEIGHT_WIDTH, _MATRIX_HEIGHT, "#eaeef2", holding.weight))
        self.row(height, *shapes)

    def stage(self, stage: FlowStage) -> None:
        lines = [(line, 'font-weight="bold"') for line in _wrapped(stage.title.split(" + "), " + ", 42)]
        style = f'font-family="monospace" font-size="12" fill="{_GREY}"'
        lines += [(line, style) for line in _wrapped(stage.operands, ", ", 46)]
        height = max(52 if stage.exchanges else 34, _LINE * len(lines) + 10)
        top, bottom = self.y + 4, self.y + height - 4
        arrows = [_arrow(centre, top, centre, bottom) for centre in _CENTRES]
        if stage.exchanges:
            left, right = _CENTRES[0] + 14, _CENTRES[1] - 14
            arrows += [_arrow(left, top, right, bottom), _arrow(right, top, left, bottom)]
        self.row(height, *arrows, *self.notes(lines, height))


def _draw_flow(canvas: _Canvas, op: Operator) -> None:
    items = list(flow(op))
    labels = " ".join(part.label for each in items if isinstance(each, Holding) for part in each.matrix.parts(1))
    explained = (phrase for label, phrase in _LABELS.items() if label in labels)
    canvas.heading(_HOLDS, _EXPERTS if op.pattern.grouped else _COLOURS, *explained)
    style = 'font-weight="bold" text-anchor="middle"'
    canvas.row(24, *(_text(_CENTRES[rank], canvas.y + 14, f"rank {rank}", style) for rank in RANKS))
    for item in items:
        if isinstance(item, Holding):
            canvas.holding(item)
        else:
            canvas.stage(item)


def _draw_overlap(canvas: _Canvas, op: Operator) -> None:
    canvas.row(20, f'<path d="M{_MARGIN} {canvas.y + 18:g}H{_WIDTH - _MARGIN}" stroke="#d0d7de"/>')
    canvas.heading(_OVERLAP, _SCHEMATIC)
    placed, left = lanes(op), 270
    columns = max(start + (1 if lane.once else ROUNDS) for start, lane in placed)
    pitch = (_WIDTH - _MARGIN - left) // max(columns, 7)
    for start, lane in placed:
        lines = _wrapped(lane.titles, " + ", 30)
        height = _LINE * len(lines) + 8
        shapes = [_text(_MARGIN, canvas.y + 16 + number * _LINE, line) for number, line in enumerate(lines)]
        for offset, label in enumerate([canvas.translated(_ONCE)] if lane.once else map(str, range(ROUNDS))):
            x, y = left + (start + offset) * pitch, canvas.y + height / 2 - 11
            shapes.append(_box(x, y, pitch - 3, 20, _UNITS[lane.unit][0], label))
        canvas.row(height, *shapes)
    legend = []
    for number, (fill, name) in enumerate(_UNITS[unit] for unit in _UNITS if any(unit == e.unit for _, e in placed)):
        x = left + number * 130
        legend += [_box(x, canvas.y + 8, 12, 12, fill, ""), _text(x + 18, canvas.y + 18, canvas.translated(name))]
    canvas.row(36, f'<g font-size="12" fill="{_GREY}">', *legend, "</g>")


def picture(op: Operator) -> str:
    canvas = _Canvas(op.language)
    _draw_flow(canvas, op)
    _draw_overlap(canvas, op)
    size = f'width="{_WIDTH}" height="{canvas.y:g}"'
    style = 'font-family="sans-serif" font-size="13" fill="#1f2328"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {canvas.y:g}" {style}>'
    return "\n".join([head, f'<rect {size} rx="8" fill="#fff"/>', *canvas.rows, "</svg>\n"])
