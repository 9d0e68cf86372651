"""The two Markdown tables that list operators. A tree that lacks one simply gets no row."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.source import Source, Span, Splice, blank
from scaffold.model.arch import ATLAS_A2, Arch
from scaffold.model.wiring import Wiring

_COLLECTIVES = ("AllReduce", "ReduceScatter", "AllGather", "AllToAllV", "AllToAll")
# The first that matches a column's heading says what the column holds.
_COLUMNS = (
    ("abbr", "缩写|abbr"),
    ("registry", "registry|注册|class"),
    ("collective", "通信|comm(?!type)|collective"),
    ("dtypes", "数据类型|data ?type|dtype"),
    ("platform", "平台|platform|hardware|arch"),
    ("kernel", "kernel|头文件"),
    ("example", "示例|样例|example|folder"),
    ("enum", "类型|enum|type"),
    ("summary", "名称|说明|描述|name|operator|summary|description|what|does"),
)


class Row(NamedTuple):
    cells: list[str]
    span: Span


class Table(NamedTuple):
    columns: list[str]
    rule: Span
    """The line of dashes."""
    rows: list[Row]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))]


def _column(heading: str) -> str:
    return next((name for name, pattern in _COLUMNS if re.search(pattern, heading.lower())), "")


def escape(text: str) -> str:
    """Plain text, safe in a Markdown table cell."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


class MarkdownSource(Source):
    @cached_property
    def code(self) -> bytes:
        return re.sub(rb"(?ms)<!--.*?-->|^```.*?^```", blank, self.plain)

    @cached_property
    def tables(self) -> list[Table]:
        tables = []
        for table in re.finditer(rb"(?m)^ *\|.*\n *\|[-:| ]+$(?:\n *\|.*)*", self.code):
            lines = re.compile(rb"\|.*\S").finditer(self.code, *table.span())
            head, rule, *rows = (Row(_cells(self.text(*line.span())), Span(*line.span())) for line in lines)
            tables.append(Table([_column(cell) for cell in head.cells], rule.span, rows))
        return tables


class _Tables(TouchPoint[MarkdownSource]):
    syntax = MarkdownSource
    key_column: str

    def tables(self, source: MarkdownSource) -> list[Table]:
        tables = [table for table in source.tables if self.key_column in table.columns]
        return [table for table in tables if table.columns == tables[0].columns]

    def row(self, key: str, cells: dict[str, str]) -> list[Block]:
        tables = self.tables(self.source())
        if not tables:
            return []
        return [Block(self.id, key, f"| {' | '.join(cells.get(column, '-') for column in tables[0].columns)} |")]

    def records(self, source: MarkdownSource) -> list[tuple[dict[str, str], Span]]:
        return [
            (dict(zip(table.columns, row.cells, strict=False)), row.span)
            for table in self.tables(source)
            for row in table.rows
        ]

    def place(self, source: MarkdownSource, block: Block) -> Splice:
        tables = self.tables(source)
        if not tables:
            raise source.error(f"Cannot find {self.title}.", "Restore it.")
        cells = _cells(block.text)

        def likeness(table: Table) -> int:
            return max((_likeness(table.columns, cells, row.cells) for row in table.rows), default=0)

        table = max(tables, key=likeness)
        return source.after(table.rows[-1].span if table.rows else table.rule, block.text)


def _likeness(columns: list[str], first: list[str], second: list[str]) -> int:
    """A row goes to the section of its platform, then of its input type, then of its collective."""
    weights = {"platform": 4, "dtypes": 2, "collective": 1}
    return sum(
        weights[column]
        for column, one, other in zip(columns, first, second, strict=False)
        if column in weights and re.split("[,→（(]", one)[0].strip() == re.split("[,→（(]", other)[0].strip()
    )


class AbbreviationTable(_Tables):
    """Keys are abbreviations; values are enumerators."""

    kind = "readme-row"
    title = "the table of abbreviations"
    key_column = "abbr"

    def blocks(self, wiring: Wiring) -> list[Block]:
        names = wiring.names
        cells = {"abbr": names.abbr, "enum": names.enum, "registry": names.pascal, "summary": escape(wiring.summary)}
        return self.row(names.abbr, cells)

    def scan(self, source: MarkdownSource) -> list[Entry]:
        return [
            Entry(cells.get("abbr", "").strip("`"), span, cells.get("enum", "").strip("`"))
            for cells, span in self.records(source)
        ]


class OperatorTable(_Tables):
    """Keys are folders under examples/; values are the names in REGISTER_OPERATOR."""

    kind = "docs-row"
    title = "the tables of operators"
    key_column = "example"

    def _platform(self, arch: Arch) -> str:
        """Upstream's docs name the products, not the architectures."""
        product = "Atlas A2/A3" if arch == ATLAS_A2 else "Atlas 350"
        return product if product.encode() in self.source().data else arch.title

    def blocks(self, wiring: Wiring) -> list[Block]:
        return self.row(wiring.names.snake, self.cells(wiring))

    def cells(self, wiring: Wiring) -> dict[str, str]:
        names = wiring.names
        words = re.sub(r"[-_ ]", "", f"{wiring.summary}/{names.snake}").lower()
        return {
            "summary": escape(wiring.summary),
            "abbr": names.abbr,
            "registry": f"`{names.pascal}`",
            "collective": next((name for name in _COLLECTIVES if name.lower() in words), "-"),
            "dtypes": ", ".join(launcher.dtype.enum for launcher in wiring.launchers),
            "platform": self._platform(wiring.arch),
            "kernel": f"`{names.kernel_header.removeprefix('include/catccos/')}`",
            "example": f"[{names.snake}](../{names.example_dir}/README.md)",
        }

    def scan(self, source: MarkdownSource) -> list[Entry]:
        return [
            Entry(link[1], span, cells.get("registry", "").strip("`"))
            for cells, span in self.records(source)
            if (link := re.search(r"examples/([\w/-]+?)(?:/README\.md|/)?[)`\s]", cells.get("example", "") + " "))
        ]
