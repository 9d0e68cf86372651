"""Derives an example's launch function from its main.cpp: the launch, and the statements that it depends on."""

from __future__ import annotations

import re
from textwrap import dedent, fill, indent
from typing import TYPE_CHECKING, NamedTuple

from scaffold.checkout.cpp import CppSource, descendants, function_name, span_of, text_of
from scaffold.checkout.example import Example
from scaffold.checkout.outline import outline
from scaffold.model.dtypes import FP16, INPUT_DTYPES, DType
from scaffold.model.names import Names

if TYPE_CHECKING:
    from tree_sitter import Node

_LAUNCH = re.compile(r"<<<|(?:\.|->)\s*Run\s*\(|\bLaunch\w*\s*[<(]")
# A variable of main whose declaration matches is one that the harness passes in.
_PASSED_IN = {
    "stream": r"aclrtStream\s+\w+",
    "cocTiling": r"CocTilingParams\s+\w+",
    "kernelParams": r"KernelParams\s+\w+",
    "blockNum": r"=[^;]*GetCoreNumAic",
    "fftsAddr": r"=[^;]*get_ffts_config",
    "symmetricPtr": r"=[^;]*shmem_[mc]alloc",
}
_RANK, _RANKS = "static_cast<uint32_t>(shmem_my_pe())", "static_cast<uint32_t>(shmem_n_pes())"
# What stands in for a value that main takes from its command line, by the value's name.
_BY_NAME = {
    **{name: f"cocTiling.{name}" for name in ("m", "n", "k", "epSize", "expertNum")},
    **dict.fromkeys(("rank", "rankId", "rankIdx"), _RANK),
    **dict.fromkeys(("ranks", "rankSize"), _RANKS),
    **{name: name for name in ("stream", "fftsAddr", "blockNum", "transA", "transB")},
    "cores": "blockNum",
    "symmetric": "symmetricPtr",
}
_HOST_ONLY = re.compile(r"\b(argv|argc|Options|CreateOperator|ReadFile|aclrtMalloc\w*)\b")


class CannotDerive(Exception):
    """Why an example's own files do not show how the harness would run it: the end of a sentence."""


class DerivedLauncher(NamedTuple):
    dtype: DType
    functions: dict[str, str]
    """By name, helpers first."""


def _words(text: str) -> list[str]:
    """Its identifiers, without members and what a scope qualifies."""
    return re.findall(r"(?<![\w.])(?<!::)(?<!->)[A-Za-z_]\w*", re.sub(r'"[^"\n]*"', "", text))


def _declared(node: Node) -> list[str]:
    if node.type == "alias_declaration":
        return [text_of(node.child_by_field_name("name"))]
    if node.type == "declaration":
        return [function_name(each).lstrip("& ") for each in node.children_by_field_name("declarator")]
    return []


class _Slice:
    def __init__(self, source: CppSource) -> None:
        self.source = source
        main = next((function.node for function in source.functions if function.name == "main"), None)
        statements = descendants(main, "expression_statement", "declaration") if main else ()
        launches = [node for node in statements if _LAUNCH.search(self.code(node))]
        if not launches:
            raise CannotDerive("its main function launches no kernel itself")
        self.launch = launches[-1]
        self.main_start = main.start_byte if main else 0
        self.above = self._statements_above()
        self.declarations = {name: node for node in self.above for name in _declared(node)}
        self.passed = self._passed_in()

    def code(self, node: Node) -> str:
        lines = self.source.code[self.source.line_start(node.start_byte) : node.end_byte].decode(errors="replace")
        first = node.start_byte - self.source.line_start(node.start_byte)
        text = dedent((re.sub(r"\S", " ", lines[:first]) + lines[first:]).expandtabs(4))
        return "\n".join(line.rstrip() for line in text.strip().split("\n") if line.strip())

    def _statements_above(self) -> list[Node]:
        """All that is in scope at the launch. A choice between kernels, or a counting loop, counts as the launch."""
        above: list[Node] = []
        node = self.launch
        while node.parent:
            parent = node.parent
            if parent.type == "if_statement" and "options" not in text_of(parent.child_by_field_name("condition")):
                if len(_LAUNCH.findall(self.code(parent))) > 1:
                    self.launch, above = parent, []
            elif parent.type == "for_statement" and self._counts(parent):
                self.launch, above = parent, []
            elif parent.type == "compound_statement":
                above[:0] = [each for each in parent.named_children if each.end_byte <= node.start_byte]
            node = parent
        return [*(each for each in self.source.declarations if each.end_byte <= self.main_start), *above]

    def _counts(self, loop: Node) -> bool:
        """Whether the kernel takes the loop's counter. Otherwise the loop only repeats the launch."""
        start = loop.child_by_field_name("initializer")
        return bool(start and set(_declared(start)) & set(_words(self.code(self.launch))))

    def _passed_in(self) -> dict[str, str]:
        passed = {}
        for name, node in self.declarations.items():
            code = self.code(node)
            roles = [role for role, pattern in _PASSED_IN.items() if re.search(pattern, code) or name == role]
            if roles and node.type == "declaration":
                passed[name] = roles[0]
        for node in self.above:
            allocation = re.search(r"aclrtMalloc\s*\([^&]*&\s*(\w+)[\s)]*,\s*(\w+)\s*,", self.code(node))
            size = self.declarations.get(allocation[2]) if allocation else None
            if allocation and size and re.search(r"=\s*\w+(?:->|\.)GetWorkspaceSize\(\w+\);", self.code(size)):
                passed[allocation[1]] = "workSpace"
        return passed

    def _is_from_command_line(self, name: str) -> bool:
        node = self.declarations.get(name)
        return bool(node and re.search(r"\b(argv|Options|options)\b", self.code(node)))

    def rewritten(self, node: Node) -> str:
        """A statement in the terms of a launch function's parameters."""
        code, names = self.code(node), _declared(node)
        if len(names) == 1 and names[0] in _BY_NAME and self._is_from_command_line(names[0]):
            return f"const uint32_t {names[0]} = {_BY_NAME[names[0]]};"

        def member(match: re.Match[str]) -> str:
            return _BY_NAME.get(match[2], match[0]) if self._is_from_command_line(match[1]) else match[0]

        code = re.sub(r"\b(\w+)\.(\w+)\b", member, code)
        return re.sub(r"(?<![\w.])\w+", lambda word: self.passed.get(word[0], word[0]), code)

    def statements(self) -> list[str]:
        kept, pending = {span_of(self.launch): self.launch}, [self.launch]
        seen = {*self.passed, *self.passed.values()}
        helpers = {each.name for each in outline(self.source) if each.kind in ("function", "type")}
        while pending:
            node = pending.pop()
            code = self.rewritten(node)
            for word in _words(code):
                if _HOST_ONLY.fullmatch(word) or word in helpers:
                    line = self.source.line(node.start_byte)
                    raise CannotDerive(f"its launch depends on {word} ({self.source.path}:{line}), which only main has")
                if word in self.declarations and word not in seen:
                    seen.add(word)
                    changes = re.compile(rf"(?m)^\s*{word}\s*(?:\.|->|[-+*/]?=(?!=))|&\s*{word}\b(?!\s*=)")
                    for each in self.above[self.above.index(self.declarations[word]) :]:
                        is_local = each.start_byte > self.main_start
                        if each is self.declarations[word] or (is_local and changes.search(self.code(each))):
                            kept[span_of(each)] = each
                            pending.append(each)
        return [self.rewritten(kept[span]) for span in sorted(kept)]


def _dtype(body: str) -> DType:
    """The first operand's type. A packed or MX operand has no CocDataType, and then it is the output's type."""
    known = {dtype.cpp: dtype for dtype in INPUT_DTYPES.values()}
    elements = re.findall(r"using\s+Element\w*\s*=\s*(\w+)", body)
    elements = elements or [word for word in _words(body) if word in known] or [FP16.cpp]
    found = [known[name] for name in elements if name in known]
    return known.get(elements[0]) or (found[-1] if found else FP16)


def _signature(head: str, takes_block_num: bool) -> str:
    parameters = [
        "void *stream",
        *["uint32_t blockNum"] * takes_block_num,
        *("uint64_t fftsAddr", "KernelParams &kernelParams", "uint8_t *workSpace", "uint8_t *symmetricPtr"),
        *("CocTilingParams &cocTiling", "uint32_t transA", "uint32_t transB"),
    ]
    joined = ", ".join(parameter.replace(" ", "\0") for parameter in parameters)
    return fill(f"{joined})", 120, initial_indent=f"{head}(", subsequent_indent=" " * (len(head) + 1)).replace(
        "\0", " "
    )


def refusal(message: str, *values: str) -> str:
    """A braced statement that stops the harness, which would otherwise compare the output of no kernel."""
    arguments = "".join(f", {value}" for value in values)
    return f'{{\n    fprintf(stderr, "{message}\\n"{arguments});\n    abort();\n}}'


def _function(head: str, takes_block_num: bool, statements: list[str]) -> str:
    return f"{_signature(head, takes_block_num)}\n{{\n{indent(chr(10).join(statements), '    ')}\n}}"


def derive_launcher(example: Example, names: Names) -> DerivedLauncher:
    """It runs the element types and layouts that main.cpp runs, in each tile configuration, and refuses the rest."""
    if not example.checkout.has(example.main):
        raise CannotDerive("it has no main.cpp")
    source = example.cpp(example.main)
    if re.search(rb"\.topK\s*=(?!=)(?!\s*1\s*;)", source.code):
        raise CannotDerive("it routes each token to several experts, and the harness has no topK to set")
    takes_block_num = example.checkout.launcher_takes_block_num
    statements = _Slice(source).statements()
    body = "\n".join(statements)
    if not takes_block_num and "blockNum" in _words(body):
        statements.insert(0, "const uint32_t blockNum = BLOCK_NUM;")
    dtype = _dtype(body)
    launcher = names.launcher(dtype)
    checks = []
    if "transA" not in _words(body):
        a, b = (int(bool(re.search(rf"using\s+Layout{each}\s*=[^;]*ColumnMajor", body))) for each in "AB")
        message = f"{names.abbr} takes only transA = {a} and transB = {b}."
        checks = [f"if (transA != {a} || transB != {b})", refusal(message)]

    used = set(re.findall(r"\b(\w+)_M0_\d+\b", body))
    aliases = [each for definitions in example.definitions.values() for each in definitions]
    configs = [each for each in aliases if len(used) == 1 and each.name.rpartition("_M0_")[0] in used]
    if len(configs) < 2 or len(set(re.findall(r"_M0_\d+\b", body))) > 1:
        return DerivedLauncher(
            dtype, {launcher: _function(f"void {launcher}", takes_block_num, [*checks, *statements])}
        )

    helper = f"Launch{names.pascal}WithTile"
    generic = [re.sub(r"\b\w+_M0_\d+\b", "ConfigAlias", statement) for statement in statements]
    dependent = r"(?<![\w:])(?<!typename )(\w+(?:<[^;]*>)?::(?:Device|Arguments|Kernel)\b)"
    generic = [re.sub(dependent, r"typename \1", statement) for statement in generic]
    generic = [statement.replace("typename typename", "typename") for statement in generic]
    template = f"template <template <{', '.join(['class'] * len(configs[0].parameters))}> class ConfigAlias>"
    arguments = f"stream, {'blockNum, ' * takes_block_num}fftsAddr, kernelParams, workSpace, symmetricPtr, cocTiling"
    for number, config in enumerate(configs):
        call = f"{helper}<{config.name}>(\n        {arguments}, transA, transB);"
        test = f"if (cocTiling.m0 == {config.name.rpartition('_')[2]})"
        checks += [f"else {test}" if number else test, f"{{\n    {call}\n}}"]
    checks += ["else", refusal(f"{names.abbr} has no Config for m0 = %u.", "cocTiling.m0")]
    functions = {
        helper: f"{template}\n{_function(f'static void {helper}', takes_block_num, generic)}",
        launcher: _function(f"void {launcher}", takes_block_num, checks),
    }
    return DerivedLauncher(dtype, functions)
