"""The kinds of value that a spec's keys take. Each reads a node, says what is wrong with it, and gives its JSON Schema.

These stand in for a validation library because importing one would slow every run of `new`.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from scaffold.errors import Location, Problem
from scaffold.spec.chips import arch_called
from scaffold.spec.reading.document import YamlNode
from scaffold.spec.reading.text import is_plain
from scaffold.spelling import meant

Schema = dict[str, Any]


def suggestion(word: str, known: Iterable[str]) -> str:
    names = list(known)
    choices = f"The choices are: {', '.join(names)}."
    if (arch := arch_called(word)) and arch.name in names:
        return f"The architecture of {word.strip()} is '{arch.name}', so write that. {choices}"
    close = meant(word, names)
    return f"Did you mean '{close}'? {choices}" if close else choices


class ValueKind(ABC):
    @abstractmethod
    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> Any:
        """The value, or None after adding to `problems`."""

    @abstractmethod
    def schema(self) -> Schema: ...


class SingleValue(ValueKind):
    wanted: str

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> Any:
        if not isinstance(node.value, str):
            problems.append(Problem(f"'{key}' takes one value.", f"Give it {self.wanted}.", node.where))
            return None
        value = self.convert(node.value.strip())
        if value is None:
            shown = node.value if len(node.value) <= 60 else f"{node.value[:60]}..."
            problems.append(Problem(f"'{key}' cannot be {shown!r}.", self.hint(node.value), node.where))
        return value

    @abstractmethod
    def convert(self, text: str) -> Any: ...

    def hint(self, text: str) -> str:
        return f"Give it {self.wanted}."


class Text(SingleValue):
    """One line. `pattern` goes into the schema only: whoever asks for it gives better errors than a regex can."""

    def __init__(self, longest: int = 200, pattern: str = "") -> None:
        self.longest, self.pattern = longest, pattern
        self.wanted = f"printable text of at most {longest} characters"

    def convert(self, text: str) -> str | None:
        line = " ".join(text.split())
        return line if len(line) <= self.longest and is_plain(line) else None

    def schema(self) -> Schema:
        return {"type": "string", "maxLength": self.longest, **({"pattern": self.pattern} if self.pattern else {})}


class FileName(SingleValue):
    """A data file of each rank. It has no character that C++, Python or a path would act on."""

    wanted = "a name of letters, digits, _ and - with {rank} in it once, ending in .bin"
    _FORM = r"[A-Za-z0-9_-]{0,32}\{rank\}[A-Za-z0-9_-]{0,16}\.bin"

    def convert(self, text: str) -> str | None:
        return text if re.fullmatch(self._FORM, text) else None

    def schema(self) -> Schema:
        return {"type": "string", "pattern": f"^{self._FORM}$"}


class Choice(SingleValue):
    """A name, in any case and with - for _; it reads as the canonical spelling."""

    def __init__(self, names: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        self.names = tuple(names)
        self.spellings = {**{name.lower(): name for name in self.names}, **(aliases or {})}
        self.wanted = f"one of {', '.join(self.names)}"

    def convert(self, text: str) -> str | None:
        return self.spellings.get(text.lower().replace("-", "_"))

    def hint(self, text: str) -> str:
        return suggestion(text, self.names)

    def schema(self) -> Schema:
        return {"enum": list(self.names)}


class Integer(SingleValue):
    """Always decimal: 0256 is 256."""

    def __init__(self, least: int, most: int) -> None:
        self.least, self.most = least, most
        self.wanted = f"a whole number from {least} to {most}" if least < most else f"the number {least}"

    def convert(self, text: str) -> int | None:
        if not re.fullmatch(r"\+?[0-9][0-9_]{0,20}", text):
            return None
        value = int(text.replace("_", ""))
        return value if self.least <= value <= self.most else None

    def schema(self) -> Schema:
        return {"type": "integer", "minimum": self.least, "maximum": self.most}


class Fraction(SingleValue):
    wanted = "a number above 0 and below 1"

    def convert(self, text: str) -> float | None:
        try:
            return float(text) if 0 < float(text) < 1 else None
        except ValueError:
            return None

    def schema(self) -> Schema:
        return {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}


class Flag(SingleValue):
    wanted = "true or false"

    def convert(self, text: str) -> bool | None:
        return {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}.get(text.lower())

    def schema(self) -> Schema:
        return {"type": "boolean"}


class ListOf(ValueKind):
    """Reads as a tuple. Plain values need no brackets around them."""

    def __init__(self, item: ValueKind, least: int = 0, most: int = 64) -> None:
        self.item, self.least, self.most = item, least, most

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> tuple[Any, ...] | None:
        nodes = node.value if isinstance(node.value, list) else [node]
        if isinstance(node.value, str):
            nodes = [node._replace(value=word) for word in node.value.split(",")]
        if not self.least <= len(nodes) <= self.most:
            hint = f"Give it {self.least} to {self.most}."
            problems.append(Problem(f"'{key}' has {len(nodes)} items.", hint, node.where))
            return None
        values = [self.item.read(each, key, problems) for each in nodes]
        for index, value in enumerate(values):
            if isinstance(value, str | int) and value in values[:index]:
                problems.append(Problem(f"'{key}' has {value} twice.", "Keep one.", nodes[index].where))
                return None
        return None if any(value is None for value in values) else tuple(values)

    def schema(self) -> Schema:
        many = {"type": "array", "items": self.item.schema(), "minItems": self.least, "maxItems": self.most}
        return {"anyOf": [many, self.item.schema()]}


class Key(NamedTuple):
    name: str
    kind: ValueKind
    doc: str
    """One sentence, for the schema, the reference page and the comment in a saved spec."""
    default: Any = None
    """As plain data; None if there is none, or if it depends on other keys."""
    required: bool = False


class Values:
    """What a record's keys read as. A key that was wrong reads as its default, so that checking can go on."""

    def __init__(self, keys: Mapping[str, Key], where: Location) -> None:
        self.keys, self._where = keys, where
        self.given: dict[str, Any] = {}
        self.places: dict[str, Location] = {}

    def __getitem__(self, name: str) -> Any:
        return self.given.get(name, self.keys[name].default)

    def where(self, path: str = "") -> Location:
        """The line of a dotted key, or of the nearest thing around it that the spec has."""
        name, _, rest = path.partition(".")
        inner = self.given.get(name)
        return inner.where(rest) if rest and isinstance(inner, Values) else self.places.get(name, self._where)

    def section(self, name: str, record: Record) -> Values:
        """A nested record's values, which are all defaults if the spec leaves it out."""
        section: Values = self[name] or Values(record.keys, self.where(name))
        return section

    def is_wrong(self, name: str) -> bool:
        return name in self.places and name not in self.given


class Record(ValueKind):
    def __init__(self, *keys: Key) -> None:
        self.keys = {key.name: key for key in keys}

    def read(self, node: YamlNode, key: str, problems: list[Problem]) -> Values | None:
        values = self.read_leniently(node, key, problems)
        return values if all(name in values.given for name, each in self.keys.items() if each.required) else None

    def read_leniently(self, node: YamlNode, key: str, problems: list[Problem]) -> Values:
        values = Values(self.keys, node.where)
        what = f"'{key}'" if key else "The spec"
        if not isinstance(node.value, dict):
            hint = f"Write `key: value`, with a space after the colon. Its keys are: {', '.join(self.keys)}."
            problems.append(Problem(f"{what} must be a mapping of keys to values.", hint, node.where))
            return values
        for name, child in node.value.items():
            if name not in self.keys:
                problems.append(Problem(f"{what} has no key '{name}'.", self._hint(name), child.where))
            elif child.value is not None:
                values.places[name] = child.where
                value = self.keys[name].kind.read(child, f"{key}.{name}" if key else name, problems)
                if value is not None:
                    values.given[name] = value
        for name, each in self.keys.items():
            if each.required and name not in values.places:
                problems.append(Problem(f"{what} needs '{name}'.", f"Add it. {each.doc}", node.where))
        return values

    def _hint(self, unknown: str) -> str:
        name, colon, value = unknown.partition(":")
        if colon:
            return f"Put a space after the colon: `{name}: {value}`."
        for outer, key in self.keys.items():
            if isinstance(key.kind, Record) and unknown in key.kind.keys:
                return f"Did you mean `{outer}: {{{unknown}: ...}}`? The choices here are: {', '.join(self.keys)}."
        return suggestion(unknown, self.keys)

    def schema(self) -> Schema:
        properties = {}
        for name, key in self.keys.items():
            default = list(key.default) if isinstance(key.default, tuple) else key.default
            properties[name] = {"description": key.doc, **key.kind.schema()}
            if default is not None:
                properties[name]["default"] = default
        required = [name for name, key in self.keys.items() if key.required]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
