"""Derives what the harness's run.sh does for an example from what the example's own run.sh does."""

from __future__ import annotations

import re
from textwrap import indent
from typing import TYPE_CHECKING, NamedTuple

from scaffold.checkout.cpp import descendants, span_of, text_of
from scaffold.checkout.example import Example
from scaffold.checkout.shell import ShellSource
from scaffold.generate.wire.launcher import CannotDerive
from scaffold.model.limits import HARNESS_EXPERTS

if TYPE_CHECKING:
    from tree_sitter import Node

# The harness's values for an example's variables. Its experts are spread over all ranks.
_HARNESS = {
    **{name: f"${{{name}}}" for name in ("M", "N", "K", "TA", "TB", "RANK_SIZE", "PROJECT_ROOT", "CURRENT_DIR")},
    "1": "${DEVICE_ID_STR}",
    "transA": "${TA}",
    "transB": "${TB}",
    "EP_SIZE": "${RANK_SIZE}",
    "EXPERT_NUM": str(HARNESS_EXPERTS),
}
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::-([^{}]*))?\}|([A-Za-z_]\w*|\d))")
_PYTHON = re.compile(r"\bpython3?\b")
_PROGRAM = re.compile(r"EXEC_BIN|/bin/|PROGRAM|run_ranks")


class ScriptCommands(NamedTuple):
    generate: str
    verify: str


class _Script:
    def __init__(self, example: Example, source: ShellSource) -> None:
        self.source = source
        self.known = {**_HARNESS, "SCRIPT_DIR": f"${{PROJECT_ROOT}}/{example.folder}/scripts"}
        self.assignments: dict[str, list[Node]] = {}
        for node in descendants(source.root, "variable_assignment"):
            self.assignments.setdefault(text_of(node.child_by_field_name("name")), []).append(node)

    def text(self, node: Node) -> str:
        text, margin = self.source.text(*span_of(node)), self.source.indent(node.start_byte)
        # Inline Python starts in the first column, where it cannot stay. Under an `if`, any indentation will do.
        text = re.sub(
            r'(python3? -c ")\n(.*?\n)"',
            lambda match: f'{match[1]}if True:\n{indent(match[2], margin + "    ")}{margin}"',
            text,
            flags=re.DOTALL,
        )
        text = "\n".join(line.removeprefix(margin).rstrip() for line in text.split("\n"))
        return f"{text} &" if node.next_sibling and node.next_sibling.type == "&" else text

    def _value(self, name: str) -> str | None:
        """What to write in place of a variable. None if its assignment has to come along."""
        if name in self.known or name not in self.assignments:
            return self.known.get(name)
        value = text_of(self.assignments[name][-1].child_by_field_name("value")).strip('"')
        if re.search(r"/out(put)?/?[`)\"]*$", value):
            return "${DATA_PATH}"
        if re.search(r"examples/utils/?$", value):
            return "${UTILS_PATH}"
        if len(self.assignments[name]) > 1 or re.search(r"[`(\s]", value):
            return None
        self.known[name] = f"${{{name}}}"  # In case it refers to itself.
        self.known[name] = self._substituted(value)
        return self.known[name]

    def _substituted(self, text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            name = match[1] or match[3]
            if match[2] is not None and name not in self.known:
                return match[2] if name.isdecimal() else match[0]
            return self._value(name) or match[0]

        return _VARIABLE.sub(replace, text)

    def translated(self, statements: list[Node]) -> str:
        """The statements in the harness's terms, after the assignments that they need."""
        texts: dict[int, str] = {}
        pending = list(statements)
        while pending:
            node = pending.pop()
            if node.start_byte not in texts:
                text = texts[node.start_byte] = self._substituted(self.text(node))
                arithmetic = re.findall(r"[A-Za-z_]\w*", " ".join(re.findall(r"\$\(\((.*?)\)\)", text)))
                for name in (*re.findall(r"\$\{?(\w+)", text), *arithmetic):
                    if name not in _HARNESS and name not in ("DATA_PATH", "UTILS_PATH"):
                        setting = (_whole_statement(each, statements[0]) for each in self.assignments.get(name, ()))
                        pending += [each for each in setting if each.end_byte <= node.start_byte and _is_plain(each)]
        return re.sub(r"(?<![\w/])(\./)?out/", "./output/", "\n".join(texts[start] for start in sorted(texts)))


def _is_plain(statement: Node) -> bool:
    return statement.type in ("variable_assignment", "if_statement", "case_statement", "declaration_command")


def _whole_statement(node: Node, peer: Node) -> Node:
    """The statement around `node` that stands at the top of the script, or in the same body as `peer`."""
    while node.parent and node.parent.type != "program" and node.parent != peer.parent:
        node = node.parent
    return node


def derive_commands(example: Example) -> ScriptCommands:
    """What stands before the ranks start makes the data; what stands after they end compares it."""
    path = f"{example.folder}/scripts/run.sh"
    if not example.checkout.has(path):
        raise CannotDerive("it has no scripts/run.sh to show how its data is made")
    source = example.checkout.source(ShellSource, path)
    for body in (*reversed(list(descendants(source.root, "do_group"))), source.root):
        statements = [node for node in body.named_children if node.type != "comment"]
        codes = [source.code[slice(*span_of(node))].decode(errors="replace") for node in statements]
        calls = [number for number, code in enumerate(codes) if _PYTHON.search(code)]
        starts = [number for number, code in enumerate(codes) if _PROGRAM.search(code) and number not in calls]
        start = next((number for number in reversed(starts) if calls and calls[0] < number < calls[-1]), None)
        if start is not None:
            script = _Script(example, source)
            first = next(number for number in calls if number > start)
            last = max(number for number, code in enumerate(codes) if re.search(r"\b(python3?|wait|exit)\b", code))
            generate = [statements[number] for number in calls if number < start]
            return ScriptCommands(script.translated(generate), script.translated(statements[first : last + 1]))
    raise CannotDerive(f"{path} does not run a Python generator, then the program, then a Python comparison")
