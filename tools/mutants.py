"""Small slips in C++ source, one at a time. It relies on the formatting: a binary operator has a space on each side."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_OPERATORS = {"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "+=": "=", "-=": "+=", "==": "!=", "!=": "=="}
_OPERATORS |= {"&&": "||", "||": "&&"}
_BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
# Each name becomes the next one of its group.
_NAMES = (
    "Min Max",
    "m n k",
    "m0 n0",
    "row column",
    "rows columns",
    "ROWS COLUMNS",
    "TILE_M TILE_N",
    "first end",
    "from to",
    "rankIdx rankSize",
    "ranks experts",
    "commInterval commCores",
    "tileM blockM",
    "dataSplit npuSplit",
    "home expert",
    "tileIdx nth",
    "ptrA ptrB ptrD",
    "OfA OfB OfD",
    "layoutA layoutB",
    "layoutFrom layoutTo",
    "stageFull stageFree",
    "GetBlockIdx GetBlockNum",
    "GetSubBlockIdx GetSubBlockNum",
    "source result",
    "sourceStride resultStride",
    "value scratch",
    "tokenScale channelScale",
    "Add Mul",
    "Adds Muls",
)
_SWAPS = {name: (names * 2)[index + 1] for names in map(str.split, _NAMES) for index, name in enumerate(names)}
_NOT_CODE = re.compile(r'"(?:[^"\\]|\\.)*"|//.*')
_DECLARATION = re.compile(r"\s*(#|template\b|using\b|static_assert\b|namespace\b|struct\b|class\b)")
# A function in a class, with its body on the same line or in braces on lines of their own.
_FUNCTION = re.compile(
    r"^( +)(?=[\w~])[^=(;\n]*?(?P<name>operator\(\)(?:<[\w:]+>)?|~?\w+)\([^;{}]*\)(?: const| override)*"
    r"(?P<body> \{ .* \}$|\n\1\{\n(?:.*\n)*?\1\}$)",
    re.MULTILINE,
)
SWITCH = "COC_MUTANT"
_READ_SWITCH = f"""\
#ifndef {SWITCH}
#include <cstdlib>
inline const int chosenMutant = std::atoi(std::getenv("{SWITCH}"));
#define {SWITCH} chosenMutant
#endif
"""
_INTEGER_VALUE = re.compile(
    r"(?:\b(?:u?int\d+_t|size_t) \w+ =|^\s*[\w.]+ \+=|\b(?:uint32_t|int64_t|size_t) .* return) .*?(;)"
)


class Mutant(NamedTuple):
    kind: str
    function: str
    """Empty for a line outside any, such as a constant of a class."""
    body: tuple[int, int]
    """Where that function's body starts and ends in the source."""
    span: tuple[int, int]
    text: str
    """What takes the place of `span`."""
    before: str
    after: str
    """The line, for people."""

    def apply(self, source: str, start: int = 0, end: int | None = None) -> str:
        return source[start : self.span[0]] + self.text + source[self.span[1] : end]


def mutants_of(source: str) -> Iterator[Mutant]:
    """Some of them will not compile."""
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), source)
    functions = list(_FUNCTION.finditer(code))
    for line in re.finditer(r"^    .*", code, re.MULTILINE):
        if _DECLARATION.match(line[0]):
            continue
        before = source[slice(*line.span())]
        for kind, begin, end, text in _edits(line[0]):
            span = (line.start() + begin, line.start() + end)
            function = next((each for each in functions if each.start() <= span[0] < each.end()), None)
            if function and span[0] < function.start("body"):
                continue  # A renamed parameter only breaks the build.
            name, body = (function["name"], function.span("body")) if function else ("", (0, 0))
            yield Mutant(kind, name, body, span, text, before.strip(), (before[:begin] + text + before[end:]).strip())


def with_switches(source: str, mutants: Mapping[int, Mutant]) -> tuple[str, dict[int, range]]:
    """One source that acts as the mutant whose number is in the environment, and the lines of each one's code.

    Each gets a copy of its function's body, so one compilation serves them all.
    """
    text, lines, done = _READ_SWITCH, {}, 0
    for start, end in sorted({mutant.body for mutant in mutants.values()}):
        text += source[done:start] + "\n{\n"
        for number, mutant in mutants.items():
            if mutant.body == (start, end):
                first = text.count("\n") + 1
                text += f"if ({SWITCH} == {number}) {mutant.apply(source, start, end)}\nelse\n"
                lines[number] = range(first, text.count("\n"))
        text, done = f"{text}{source[start:end]}\n}}", end
    return text + source[done:], lines


def _edits(code: str) -> Iterator[tuple[str, int, int, str]]:
    for found in re.finditer(r"(?<= )[-+*/%<>=!&|]{1,2}(?= )", code):
        for kind, table in (("operator", _OPERATORS), ("bound", _BOUNDS)):
            if found[0] in table:
                yield kind, *found.span(), table[found[0]]
    for found in re.finditer(r"\bCeilDiv\(([^,]+), ", code):
        yield "bound", *found.span(), f"{found[1]} / ("
    for found in re.finditer(r"(?<![\w.])\d+(?=U?\b(?!\.))", code):
        for value in (int(found[0]) + 1, int(found[0]) - 1):
            if value >= 0:
                yield "constant", *found.span(), str(value)
    for found in re.finditer(r"\b\d+\.\d+(?=f)", code):
        yield "constant", *found.span(), str(2 * float(found[0]) or 1.0)
    if assignment := _INTEGER_VALUE.search(code):
        for change in (" + 1;", " - 1;"):
            yield "offset", *assignment.span(1), change
    for found in re.finditer(r"\b\w+\b", code):
        declared = re.search(
            r"\b(?:\w+_t|auto|Tile|Span|RowMajor|GM_ADDR|const|Tensor<\w+>) [&*]?$", code[: found.start()]
        )
        if found[0] in _SWAPS and not declared:
            yield "name", *found.span(), _SWAPS[found[0]]
