"""Rules on what a launch function does with m0, transA and transB, and on its element type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from posixpath import dirname
from typing import TYPE_CHECKING

from scaffold.check.findings import Finding
from scaffold.check.rules.base import found, place
from scaffold.checkout.cpp import CppSource, descendants, text_of
from scaffold.checkout.example import Example, method_body
from scaffold.checkout.index import Launch, TreeIndex
from scaffold.checkout.points.harness import Registrations

if TYPE_CHECKING:
    from tree_sitter import Node

Transposes = dict[str, int]
_ALL: list[Transposes] = [{"transA": a, "transB": b} for a, b in product((0, 1), repeat=2)]
_FLAG = re.compile(r"\btrans[AB]\b")
_ELEMENT_TYPES = {"half": "FP16", "float16_t": "FP16", "bfloat16_t": "BF16", "int8_t": "INT8"}
_IS_TRANSPOSED = {"RowMajor": 0, "ColumnMajor": 1, "Transposed": 1}


def _launches(index: TreeIndex) -> Iterator[tuple[Launch, Example | None]]:
    for key, entry in index.table(Registrations).items():
        for launch in index.functions.get(entry.value, ()):
            yield launch, index.owners.get(key.partition(" ")[0])


def _field(node: Node, name: str) -> Node:
    return node.child_by_field_name(name) or node


def condition_value(node: Node, transposes: Transposes) -> int | None:
    """A condition's value. None if it depends on anything else."""
    text = text_of(node)
    if node.type in ("condition_clause", "parenthesized_expression") and node.named_child_count == 1:
        return condition_value(node.named_children[0], transposes)
    if node.type == "unary_expression" and text.startswith("!"):
        inner = condition_value(_field(node, "argument"), transposes)
        return None if inner is None else not inner
    if node.type == "binary_expression":
        left, right = (
            condition_value(_field(node, "left"), transposes),
            condition_value(_field(node, "right"), transposes),
        )
        if left is None or right is None:
            return None
        results = {"&&": left and right, "||": left or right, "==": left == right, "!=": left != right}
        return results.get(text_of(_field(node, "operator")))
    return {"0": 0, "1": 1, "false": 0, "true": 1, **transposes}.get(text.removeprefix("cocTiling."))


def _branch(statement: Node, transposes: Transposes) -> Node | None:
    """The part of an if/else chain that runs. The statement itself if that cannot be told."""
    taken = condition_value(_field(statement, "condition"), transposes)
    if taken is None:
        return statement
    if taken:
        return _field(statement, "consequence")
    otherwise = statement.child_by_field_name("alternative")
    if otherwise is None:
        return None
    inner = otherwise.named_children[0]
    return _branch(inner, transposes) if inner.type == "if_statement" else inner


def _refuses(example: Example | None, flag: str) -> bool:
    host = example and example.host
    return bool(host and flag.encode() in method_body(host.registered.source, "CheckCocTilingParams")[1])


def _describe(transposes: Transposes) -> str:
    return " ".join(f"{flag}={value}" for flag, value in transposes.items())


def _tests_transposes(node: Node) -> bool:
    return node.type == "if_statement" and bool(_FLAG.search(text_of(_field(node, "condition"))))


def _skipped(statement: Node) -> list[Transposes]:
    """What takes no branch of the chains that begin here. Only those that end a block decide whether it launches."""
    siblings = statement.parent.named_children if statement.parent else [statement]
    chains = [node for node in siblings if _tests_transposes(node)]
    if chains[0] != statement or siblings[-len(chains) :] != chains:
        return []
    if len(chains) == 1 and re.search(r"\breturn\s*;", text_of(statement)):
        return []
    return [each for each in _ALL if all(_branch(chain, each) is None for chain in chains)]


def _layouts(code: str, operand: str) -> dict[int, str]:
    """The layouts that code gives A or B, by whether they are transposed."""
    layouts = {int(name[-1]): name for name in re.findall(rf"\bLayout{operand}[01]\b", code)}
    for arguments in re.findall(r"Config\w*<([^<>]*)>", code):
        names = dict(zip("AB", re.findall(r"(\w+)\s*,", arguments)[1::2], strict=False))
        if names.get(operand) in _IS_TRANSPOSED:
            layouts[_IS_TRANSPOSED[names[operand]]] = names[operand]
    return layouts


def _chain(source: CppSource, name: str, statement: Node, example: Example | None) -> Iterator[Finding]:
    skipped = [each for each in _skipped(statement) if not any(on and _refuses(example, f) for f, on in each.items())]
    if skipped:
        message = f"{name} launches nothing for {' or '.join(map(_describe, skipped))}."
        yield found("transpose-skipped", name, place(source, statement.start_byte), message, example)
    for each in _ALL:
        branch = _branch(statement, each)
        if branch and branch.type != "if_statement":
            for operand in "AB":
                layouts, flag = _layouts(text_of(branch), operand), f"trans{operand}"
                if layouts.keys() == {1 - each[flag]} and not _refuses(example, flag):
                    message = f"{name} uses {layouts[1 - each[flag]]} for {_describe(each)}."
                    yield found("wrong-transpose", name, place(source, branch.start_byte), message, example)


def transposes(index: TreeIndex) -> Iterator[Finding]:
    for launch, example in _launches(index):
        functions = [(each.source, each.function) for each in index.with_helpers(launch)]
        # A launcher may leave the transposes to a template in its device header.
        for source in map(example.cpp, example.headers) if example else ():
            if b"transA" in source.code and b"Launch" in source.code:
                header = CppSource(source.path, source.data)  # A copy, so that its large tree is not kept.
                functions += [(header, each) for each in header.functions if each.name in launch.code]
        tested: set[str] = set()
        for source, function in functions:
            code = source.code[slice(*function.span)]
            if re.search(rb"\btrans[AB]\b", code):
                tested.update(map(bytes.decode, re.findall(rb"trans[AB](?=\s*(?:\?|[!=]=|&&|\|\|))", code)))
                for statement in descendants(function.node, "if_statement"):
                    flags = _FLAG.findall(text_of(_field(statement, "condition")))
                    tested.update(flags)
                    if flags and statement.parent and statement.parent.type != "else_clause":
                        yield from _chain(source, function.name, statement, example)
        ignored = [flag for flag in ("transA", "transB") if flag not in tested and not _refuses(example, flag)]
        if ignored:
            name = launch.function.name
            message = f"{name} ignores {' and '.join(ignored)}, and would misread a transposed input."
            yield found("transpose-ignored", name, place(launch.source, launch.function.span.start), message, example)


def _tiles(node: Node | None) -> set[str]:
    return set(re.findall(r"_M0_(\d+)\b", text_of(node)))


def tile_configs(index: TreeIndex) -> Iterator[Finding]:
    for launch, example in _launches(index):
        for each in index.with_helpers(launch):
            name = each.function.name
            for node in descendants(each.function.node, "if_statement", "conditional_expression", "case_statement"):
                if node.type == "case_statement":
                    switch = node.parent and node.parent.parent
                    test = (
                        f"{text_of(switch and _field(switch, 'condition'))[:-1]} == {text_of(_field(node, 'value'))})"
                    )
                    taken, otherwise = _tiles(node), set[str]()
                else:
                    test = text_of(_field(node, "condition"))
                    taken, otherwise = (
                        _tiles(_field(node, "consequence")),
                        _tiles(node.child_by_field_name("alternative")),
                    )
                if re.fullmatch(r"[\w.( ]*\bm0\s*!=\s*\d+[ )]*", test):
                    test, taken, otherwise = test.replace("!=", "=="), otherwise, taken
                m0 = re.search(r"\bm0\s*==\s*(\d+)", test)
                if m0 and len(taken) == 1 and m0[1] not in taken:
                    message = f"{name} takes the Config for M0 {min(taken)} when m0 is {m0[1]}."
                elif m0 and otherwise == {m0[1]} and "&&" not in test:
                    message = f"{name} takes the Config for M0 {m0[1]} also when m0 is not {m0[1]}."
                else:
                    continue
                yield found("wrong-tile-config", name, place(each.source, node.start_byte), message, example)


def element_types(index: TreeIndex) -> Iterator[Finding]:
    """A launcher's input type is the first type that it gives a Config. The harness has codes for only three."""
    for key, entry in index.table(Registrations).items():
        enum, _, registered = key.partition(" ")
        for launch in index.functions.get(entry.value, ()) if registered in _ELEMENT_TYPES.values() else ():
            for each in index.with_helpers(launch):
                for arguments in re.finditer(r"Config\w*<\s*(?:\w*Config\w*\s*,\s*)?(\w+)\s*,", each.code):
                    element = _resolved(each, arguments[1])
                    if _ELEMENT_TYPES.get(element, registered) != registered:
                        name, where = launch.function.name, place(each.source, each.function.span.start)
                        message = f"{name} is registered for {registered}, but its kernel takes {element}."
                        yield found("wrong-element-type", name, where, message, index.owners.get(enum))


def _resolved(launch: Launch, name: str) -> str:
    """By an alias in the function, or else by the last one of the file before it."""
    alias = rf"\busing\s+{name}\s*=\s*(?:\w+::)*(\w+)\s*;"
    if name in _ELEMENT_TYPES or re.search(rf"\b(?:class|typename)\s+{name}\s*[,>]", launch.code):
        return name
    before = launch.source.code[: launch.function.span.start].decode(errors="replace")
    targets: list[str] = re.findall(alias, launch.code) or re.findall(f"(?m)^{alias}", before)
    return targets[-1] if targets else name


def configs_used(index: TreeIndex) -> Iterator[Finding]:
    defined: dict[str, dict[str, Example]] = {}
    for example in index.examples.values():
        for path, definitions in example.definitions.items():
            for definition in definitions:
                if "Config" in definition.name:
                    defined.setdefault(definition.name, {})[path] = example
    visible: dict[tuple[str, str], set[str]] = {}
    for launch, owner in _launches(index):
        source, name = launch.source, launch.function.name
        guard = index.guard_of(launch)
        scope = source.path, guard
        if scope not in visible:
            lines = (line for line in source.includes if source.guard(line.span.start) in guard)
            includes = ((index.examples.get(dirname(line.argument)), line.argument) for line in lines)
            present = [(example, f"examples/{path}") for example, path in includes if example]
            visible[scope] = {
                each for example, path in present if path in example.headers for each in example.reached_from(path)
            }
        words = {word for each in index.with_helpers(launch) for word in re.findall(r"\w+", each.code)}
        where = place(source, launch.function.span.start)
        for word in sorted(words & defined.keys()):
            if owner and owner not in defined[word].values() and any(owner.definitions.values()):
                message = f"{name} is registered for {owner.name}, but uses {word} of {min(defined[word])}."
                yield found("wrong-launcher", name, where, message, owner)
                break
            if not visible[scope] & defined[word].keys():
                message = f"{name} uses {word}, but {min(defined[word])} is not included for it."
                yield found("device-include-missing", name, where, message, owner)
                break
