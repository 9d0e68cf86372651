"""The keys with which a spec says its maths, and the kinds of value that only they take."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scaffold.errors import Location, Problem
from scaffold.model.dtypes import BF16, E4M3, FP16, FP32, HIF8, INT8, INT32, MXFP8, UINT8
from scaffold.model.maths.build import MAX_NAME, is_float32
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.spec.common import dtype_choice
from scaffold.spec.reading.document import YamlNode
from scaffold.spec.reading.fields import Choice, Flag, Key, Record, Schema, SingleValue, ValueKind, Values

MAX_ITEMS = 64
MAX_ENTRIES = 24
NAME_FORM = rf"[A-Za-z][A-Za-z0-9_]{{0,{MAX_NAME - 1}}}"


class Written(str):
    """An expression or a name as the spec has it, which remembers its place."""

    where: Location

    @classmethod
    def at(cls, text: str, where: Location) -> Written:
        written = cls(text)
        written.where = where
        return written


class Expressions(ValueKind):
    """A list of expressions. YAML cuts `[x = min(x, 2)]` at every comma, so the pieces are joined again."""

    def __init__(self, least: int = 0, most: int = MAX_ITEMS) -> None:
        self.least, self.most = least, most

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> tuple[Written, ...] | None:
        nodes = node.value if isinstance(node.value, list) else [node]
        if isinstance(node.value, str):
            nodes = [node._replace(value=word) for word in node.value.split(",")]
        if wrong := [each for each in nodes if not isinstance(each.value, str) or not each.value.strip()]:
            hint = "Write each as one line of text. One that has a colon in it needs quotes."
            problems += [Problem(f"An item of '{key}' is empty, or is not text.", hint, each.where) for each in wrong]
            return None
        items = tuple(_joined(nodes))
        if not self.least <= len(items) <= self.most:
            problems.append(
                Problem(f"'{key}' has {len(items)} items.", f"Give it {self.least} to {self.most}.", node.where)
            )
            return None
        return items

    def item_schema(self) -> Schema:
        return {"type": ["string", "integer"]}

    def schema(self) -> Schema:
        many = {"type": "array", "items": self.item_schema(), "minItems": self.least, "maxItems": self.most}
        return {"anyOf": [many, self.item_schema()]}


class Expression(ValueKind):
    """One expression, or a number."""

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> Written | None:
        if isinstance(node.value, str) and node.value.strip():
            return Written.at(" ".join(node.value.split()), node.where)
        problems.append(Problem(f"'{key}' must be a number or a formula.", "Write it on one line.", node.where))
        return None

    def schema(self) -> Schema:
        return {"type": ["string", "integer"]}


def _joined(nodes: list[YamlNode]) -> Iterator[Written]:
    pieces: list[YamlNode] = []
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        pieces.append(node)
        text = ", ".join(" ".join(str(piece.value).split()) for piece in pieces)
        is_open = sum(map(text.count, "([")) > sum(map(text.count, ")]"))
        if not (is_open and following and following.where == node.where):
            yield Written.at(text, pieces[0].where)
            pieces = []


class Items(Expressions):
    """Named steps and statements. A step's name reads as its usual spelling."""

    steps = Choice((DEQUANT.name, *STEPS))

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> tuple[Written, ...] | None:
        before, items = len(problems), list[Written]()
        for item in super().read(node, key, problems) or ():
            if not re.fullmatch(r"[\w-]+", item):
                items.append(item)
            elif (step := self.steps.read(YamlNode(item, item.where), key, problems)) in items:
                problems.append(
                    Problem(f"'{key}' has {step} twice.", "Keep one, or write it as a statement.", item.where)
                )
            elif step:
                items.append(Written.at(step, item.where))
        return tuple(items) if len(problems) == before else None

    def item_schema(self) -> Schema:
        return {"anyOf": [self.steps.schema(), {"type": "string", "pattern": "=|\\)|\\]"}]}


class Number(SingleValue):
    wanted = "a number that fp32 can hold, such as 0.5 or 1.0e-6"

    def convert(self, text: str) -> float | None:
        is_number = re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text)
        return float(text) if is_number and is_float32(float(text)) else None

    def schema(self) -> Schema:
        return {"type": "number"}


class ScriptName(SingleValue):
    wanted = "the name of a Python file beside the spec, such as reference.py, with no folder"
    _FORM = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,60}\.py"

    def convert(self, text: str) -> str | None:
        return text.removeprefix("./") if re.fullmatch(self._FORM, text.removeprefix("./")) else None

    def schema(self) -> Schema:
        return {"type": "string", "pattern": rf"^(\./)?{self._FORM}$"}


class ByName(ValueKind):
    """A mapping from names of the user's choice. It reads as Values."""

    def __init__(self, item: ValueKind) -> None:
        self.item = item

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> Values | None:
        if not isinstance(node.value, dict) or len(node.value) > MAX_ENTRIES:
            hint = "Write `{name: value}`, with a space after the colon."
            problems.append(Problem(f"'{key}' must be a mapping of at most {MAX_ENTRIES} names.", hint, node.where))
            return None
        before, values = len(problems), Values({}, node.where)
        for name, child in node.value.items():
            if not re.fullmatch(NAME_FORM, name):
                hint = (
                    f"Use up to {MAX_NAME} letters, digits and underscores, a letter first, and a space after a colon."
                )
                problems.append(Problem(f"{name!r} cannot be a name in '{key}'.", hint, child.where))
            else:
                values.places[name] = child.where
                values.given[name] = self.item.read(child, f"{key}.{name}", problems)
        return values if len(problems) == before else None

    def schema(self) -> Schema:
        names = {"pattern": f"^{NAME_FORM}$"}
        return {"type": "object", "propertyNames": names, "additionalProperties": self.item.schema()}


TENSOR_DTYPES = {each.name: each for each in (FP16, BF16, FP32, INT8, INT32, UINT8, HIF8, E4M3, MXFP8)}
TENSOR = Record(
    Key(
        "dtype",
        dtype_choice(*TENSOR_DTYPES),
        "The tensor's type. Default: the type of the product. uint8 is for packed bytes in a hand-written example.",
    ),
    Key(
        "shape",
        Expressions(1, 4),
        "The shape of a tensor of your own on each rank. Each side is a formula of m, n, k and ranks.",
    ),
    Key("output", Flag(), "Whether a tensor of your own is an output.", False),
)
PROLOGUE = Key(
    "prologue", Items(), "The steps and statements that run on each row of A, before the row is sent or multiplied.", ()
)
EPILOGUE = Key(
    "epilogue",
    Items(),
    "The steps and statements that run on the result, in order, in fp32. int8 and int4 inputs need dequant first.",
    (),
)
OTHERS = (
    Key(
        "scalars",
        ByName(Number()),
        "The float arguments that the operator takes at run time, each with its default value.",
    ),
    Key(
        "outputs",
        Expressions(0, MAX_ENTRIES),
        "The values of the prologue or the epilogue that the operator outputs in addition to d.",
        (),
    ),
    Key("tensors", ByName(TENSOR), "Changes the type of a tensor, or declares a tensor of your own."),
    Key(
        "reference", ScriptName(), "A Python file with your NumPy reference, for maths that statements cannot express."
    ),
    Key("requires", Expressions(0, MAX_ENTRIES), "Further conditions that m, n, k and ranks must meet.", ()),
)
