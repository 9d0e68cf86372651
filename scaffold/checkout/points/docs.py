"""The two Markdown tables that list operators. A tree that lacks one simply gets no row."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.source import Source, Span, Splice, blank
from scaffold.markup.markdown import escape
from scaffold.model.arch import ATLAS_A2, Arch
from scaffold.model.wiring import Phrase, Wiring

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
_MULTIPLIES = re.compile("(?i)matmul|gmm|gemm|ffn|矩阵乘")
_ASCEND950 = re.compile("[39]50")


class TableRow(NamedTuple):
    cells: list[str]
    span: Span


class Table(NamedTuple):
    columns: list[str]
    rule: Span
    """The line of dashes."""
    rows: list[TableRow]
    heading: str
    """The heading of the section that it is in."""
    is_chinese: bool


class OperatorCategory(NamedTuple):
    """What decides the section of an operator, with the weightiest first."""

    multiplies: bool
    on_ascend950: bool
    is_mx: bool
    has_experts: bool
    is_quantised: bool

    @classmethod
    def of_row(cls, columns: list[str], row: list[str]) -> OperatorCategory:
        cells = dict(zip(columns, row, strict=False))
        title, inputs = cells.get("summary", ""), cells.get("dtypes", "").partition("→")[0]
        only_communicates = re.search("(?i)all_?(gather|to|reduce)|scatter", title) and not _MULTIPLIES.search(title)
        return cls(
            not only_communicates,
            bool(_ASCEND950.search(cells.get("platform", ""))),
            "MX" in inputs,
            "AllToAllV" in cells.get("collective", ""),
            "INT" in inputs or "MX" in inputs,
        )

    @classmethod
    def of_heading(cls, heading: str) -> OperatorCategory:
        return cls(
            not re.search("(?i)纯通信|communication only", heading),
            bool(_ASCEND950.search(heading)),
            "MX" in heading,
            "MoE" in heading,
            bool(re.search("(?i)量化|quant", heading)),
        )

    def likeness(self, other: OperatorCategory) -> list[bool]:
        return [own == others for own, others in zip(self, other, strict=True)]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))]


def _column(heading: str) -> str:
    return next((name for name, pattern in _COLUMNS if re.search(pattern, heading.lower())), "")


class MarkdownSource(Source):
    @cached_property
    def code(self) -> bytes:
        return re.sub(rb"(?ms)<!--.*?-->|^```.*?^```", blank, self.plain)

    @cached_property
    def tables(self) -> list[Table]:
        tables = []
        for table in re.finditer(rb"(?m)^ *\|.*\n *\|[-:| ]+$(?:\n *\|.*)*", self.code):
            lines = re.compile(rb"\|.*\S").finditer(self.code, *table.span())
            head, rule, *rows = (TableRow(_cells(self.text(*line.span())), Span(*line.span())) for line in lines)
            headings = [each.span() for each in re.compile(rb"(?m)^#.*").finditer(self.code, 0, table.start())]
            heading = self.text(*headings[-1]) if headings else ""
            columns = [_column(cell) for cell in head.cells]
            tables.append(Table(columns, rule.span, rows, heading, not "".join(head.cells).isascii()))
        return tables


class _Tables(TouchPoint[MarkdownSource]):
    syntax = MarkdownSource
    is_prose = True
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

    def in_its_language(self, phrase: Phrase) -> str:
        tables = self.tables(self.source())
        return phrase.zh if tables and tables[0].is_chinese else phrase.en

    def qualified(self, cell: str, *variants: Phrase) -> str:
        """A cell's text with the variants in brackets after it. They join any that it has."""
        words = [escape(self.in_its_language(each)) for each in variants if each.en]
        opening, comma, closing = (self.in_its_language(Phrase(*each)) for each in ((" (", "（"), (", ", "，"), ")）"))
        if not words:
            return cell
        return (cell[:-1] + comma if cell.endswith(closing) else cell + opening) + comma.join(words) + closing

    def operator_title(self, wiring: Wiring) -> str:
        return self.qualified(escape(wiring.listing.title), *wiring.listing.variants)

    def place(self, source: MarkdownSource, block: Block) -> Splice:
        table = self._section_for(source, block.text)
        return source.after(table.rows[-1].span if table.rows else table.rule, block.text)

    def is_misplaced(self, data: bytes, block: Block) -> bool:
        source, entry = self.source(data), self.find(data, block.key)
        if entry is None:
            return False
        return all(row.span != entry.span for row in self._section_for(source, block.text, entry.span).rows)

    def _section_for(self, source: MarkdownSource, text: str, ignored: Span | None = None) -> Table:
        """The table whose heading fits the row best. Among equals, the one that has the most similar row."""
        tables = self.tables(source)
        if not tables:
            raise source.error(f"Cannot find {self.title}.", "Restore it.")
        kind = OperatorCategory.of_row(tables[0].columns, _cells(text))

        def likeness(table: Table) -> tuple[list[bool], list[bool]]:
            others = (OperatorCategory.of_row(table.columns, row.cells) for row in table.rows if row.span != ignored)
            return kind.likeness(OperatorCategory.of_heading(table.heading)), max(
                map(kind.likeness, others), default=[]
            )

        return max(tables, key=likeness)


class AbbreviationTable(_Tables):
    """Keys are abbreviations; values are enumerators."""

    kind = "readme-row"
    title = "the table of abbreviations"
    key_column = "abbr"

    def blocks(self, wiring: Wiring) -> list[Block]:
        names, title = wiring.names, self.operator_title(wiring)
        cells = {"abbr": names.abbr, "enum": names.enum, "registry": names.pascal, "summary": title}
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
        names, listing = wiring.names, wiring.listing
        return {
            "summary": self.operator_title(wiring),
            "abbr": names.abbr,
            "registry": f"`{names.pascal}`",
            "collective": self.qualified(self.in_its_language(listing.collective), Phrase.of(listing.transport)),
            "dtypes": listing.dtypes,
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
