"""What every touch point can do: read its entries, add one, replace one and remove one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, NamedTuple, TypeVar

from scaffold.checkout.source import Source, Span, Splice, spliced
from scaffold.checkout.tree import Checkout
from scaffold.model.wiring import Wiring

S = TypeVar("S", bound=Source)
T = TypeVar("T")


class Block(NamedTuple):
    """One thing that an operator puts into a shared file."""

    point: str
    """The touch point's id."""
    key: str
    """What identifies it there, however it is edited or formatted."""
    text: str
    """Not indented, with LF line endings and no final one."""
    guard: str = ""
    """The macro of the #ifdef block that it belongs in."""
    beside: str = ""
    """The key of an entry to go next to, where the point has no fixed place."""


class Entry(NamedTuple):
    """One thing that a shared file holds. What is commented out is not an entry."""

    key: str
    span: Span
    value: str = ""
    """What the key stands for: an abbreviation's enumerator, for example."""
    guard: str = ""
    shared: bool = False
    """Whether the span serves other keys too, so that it cannot be cut out."""


class TouchPoint(ABC, Generic[S]):
    """A place where operators register. Methods that take `data` work on those bytes, never on the disk."""

    kind: ClassVar[str]
    title: ClassVar[str]
    set_apart: ClassVar[bool] = False
    """Whether a blank line stands above each entry."""
    optional: ClassVar[bool] = False
    """Whether a tree may lack the file, as long as no operator asks for it."""
    is_prose: ClassVar[bool] = False
    """Whether only people read its entries, so that the user's wording can win over a regenerated one."""
    syntax: type[S]

    def __init__(self, checkout: Checkout, path: str, variant: str = "") -> None:
        self.checkout = checkout
        self.path = path
        self.id = f"{self.kind}:{variant}" if variant else self.kind
        """Stored in operators' lock files, so it never changes."""
        self._read: tuple[S, list[Entry]] | None = None
        self._by_key: dict[str, list[Entry]] = {}

    @abstractmethod
    def blocks(self, wiring: Wiring) -> list[Block]:
        """What this point would insert for an operator. Empty if it has no part in it."""

    @abstractmethod
    def scan(self, source: S) -> list[Entry]:
        """Raises BadInput if the anchor is missing or ambiguous."""

    @abstractmethod
    def place(self, source: S, block: Block) -> Splice:
        """The insertion of a block that is not there yet."""

    def is_misplaced(self, data: bytes, block: Block) -> bool:
        """Whether the entry with the block's key has to move when it gets the block's text."""
        return False

    def source(self, data: bytes | None = None) -> S:
        return self.checkout.source(self.syntax, self.path, data)

    def entries(self, data: bytes | None = None) -> list[Entry]:
        source = self.source(data)
        if self._read is None or self._read[0] is not source:
            self._read = source, self.scan(source)
            self._by_key = {}
            for entry in self._read[1]:
                self._by_key.setdefault(entry.key, []).append(entry)
        return self._read[1]

    def find(self, data: bytes, key: str) -> Entry | None:
        source = self.source(data)
        is_scanned = self._read is not None and self._read[0] is source
        if not is_scanned and key.partition(" ")[0].encode() not in data:
            return None  # Spares `new` the parse of each impl file.
        self.entries(data)
        found = self._by_key.get(key, [])
        if len(found) > 1:
            cause = f"{key} stands in {self.title} twice, here and on line {source.line(found[0].span.start)}."
            raise source.error(cause, "Delete one of them.", found[1].span.start)
        return found[0] if found else None

    def span(self, data: bytes, key: str) -> Span | None:
        """The entry's bytes, with a comment that ends its last line."""
        entry, source = self.find(data, key), self.source(data)
        if entry is None:
            return None
        start, end = entry.span
        if source.starts_line(start) and source.ends_line(end):
            tail = source.plain[end : source.line_end(end)].rstrip()
            if b"/*" not in tail or tail.endswith(b"*/"):
                end += len(tail)
        return Span(start, end)

    def read(self, data: bytes, key: str) -> str | None:
        """The entry as it stands now, in the form of `Block.text`."""
        span = self.span(data, key)
        return None if span is None else self.source(data).dedented(span)

    def insertion(self, data: bytes, block: Block) -> list[Splice]:
        return [] if self.find(data, block.key) else [self.place(self.source(data), block)]

    def add(self, data: bytes, block: Block) -> bytes:
        """Changes nothing if the key is there already."""
        return spliced(data, self.insertion(data, block))

    def replacement(self, data: bytes, key: str, text: str) -> list[Splice]:
        source, span = self.source(data), self._own_span(data, key)
        if span is None or text == source.dedented(span):
            return []
        return [Splice(*span, source.laid_out(text, span.start, source.indent(span.start)))]

    def replace(self, data: bytes, key: str, text: str) -> bytes:
        """Puts `text`, which may have another key, where the entry is. Changes nothing if it is not there."""
        return spliced(data, self.replacement(data, key, text))

    def remove(self, data: bytes, key: str) -> bytes:
        """Undoes `add` exactly. Changes nothing if the key is not there."""
        span = self._own_span(data, key)
        return data if span is None else spliced(data, [self.source(data).cut(span, blank_above=self.set_apart)])

    def _own_span(self, data: bytes, key: str) -> Span | None:
        entry = self.find(data, key)
        if entry and entry.shared:
            cause = f"{key} shares its place in {self.title} with other code."
            raise self.source(data).error(cause, "Take it out by hand, then run the command again.", entry.span.start)
        return self.span(data, key)

    def only(self, source: S, found: list[T], anchor: str) -> T:
        """The one match of an anchor."""
        if not found:
            raise source.error(f"Cannot find {anchor}.", "Restore it: operators are registered there.")
        if len(found) > 1:
            raise source.error(
                f"There are {len(found)} matches for {anchor}.", "Leave one, so that the place is clear."
            )
        return found[0]
