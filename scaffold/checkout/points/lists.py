"""The lists of example folders: the one that is built, and the one that the code gate runs."""

from __future__ import annotations

from scaffold.checkout.cmake import CMakeSource, Command
from scaffold.checkout.cpp import span_of, text_of
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.shell import ShellSource
from scaffold.checkout.source import Source, Span, Splice
from scaffold.model.wiring import Wiring


def append(source: Source, entries: list[Entry], closing: int, text: str) -> Splice:
    """Adds to a list of words that ends with the bracket at `closing`."""
    if entries:
        return source.after(entries[-1].span, text)
    if source.starts_line(closing):
        return source.line_above(closing, text, source.indent(closing) + "    ")
    return Splice(closing, closing, f" {text}".encode())


class ExampleList(TouchPoint[CMakeSource]):
    """Keys are folders under examples/. Values are empty in the `foreach`, and `add_subdirectory` outside it."""

    kind = "example"
    title = "the `foreach` of examples"
    syntax = CMakeSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [Block(self.id, wiring.names.snake, wiring.names.snake)]

    def _loop(self, source: CMakeSource) -> Command:
        loops, variable = [], ""
        for command in source.commands:
            if command.name == "foreach" and command.arguments:
                loop, variable = command, f"${{{command.arguments[0].text}}}"
            elif command.name == "endforeach":
                variable = ""
            elif variable and command.name == "add_subdirectory" and variable in source.text(*command.span):
                loops.append(loop)
                variable = ""
        if len(loops) > 1:
            # A fork may build a second list under an option.
            loops = [loop for loop in loops if not _conditional(source, loop)] or loops
        return self.only(source, loops, "the `foreach` that calls add_subdirectory for each example")

    def scan(self, source: CMakeSource) -> list[Entry]:
        words = [word for word in self._loop(source).arguments[1:] if word.text not in ("IN", "ITEMS", "LISTS")]
        entries = [Entry(word.text, word.span) for word in words]
        for command in source.commands:
            if command.name == "add_subdirectory" and command.arguments and "$" not in command.arguments[0].text:
                entries.append(Entry(command.arguments[0].text, command.span, command.name))
        return entries

    def place(self, source: CMakeSource, block: Block) -> Splice:
        if block.beside and (neighbour := self.find(source.data, block.beside)):
            return source.after(neighbour.span, block.text)
        loop = self._loop(source)
        words = [word.text for word in loop.arguments]
        if "LISTS" in words and "ITEMS" not in words:
            cause = "This `foreach` takes its examples from a variable."
            raise source.error(cause, "Put ITEMS at its end, so that names can follow.", loop.span.start)
        listed = [entry for entry in self.entries(source.data) if not entry.value]
        return append(source, listed, loop.span.end - 1, block.text)


def _conditional(source: CMakeSource, command: Command) -> bool:
    above = [each.name for each in source.commands if each.span < command.span]
    return above.count("if") > above.count("endif")


class GateList(TouchPoint[ShellSource]):
    """Keys are folders under examples/."""

    kind = "gate"
    title = "the EXAMPLES array"
    optional = True
    syntax = ShellSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [Block(self.id, wiring.names.snake, f'"{wiring.names.snake}"')] if wiring.gate else []

    def _array(self, source: ShellSource) -> tuple[list[Entry], Span]:
        arrays = [node for node in source.nodes("array") if text_of(node.parent).startswith("EXAMPLES=")]
        array = self.only(source, arrays, "`EXAMPLES=(...)`")
        words = (node for node in array.named_children if node.type != "comment")
        return [Entry(text_of(node).strip("\"'"), span_of(node)) for node in words], span_of(array)

    def scan(self, source: ShellSource) -> list[Entry]:
        return self._array(source)[0]

    def place(self, source: ShellSource, block: Block) -> Splice:
        entries, array = self._array(source)
        return append(source, entries, array.end - 1, block.text)
