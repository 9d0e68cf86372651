"""The harness's C++: includes, launch functions and their registration."""

from __future__ import annotations

import re
from itertools import pairwise
from posixpath import basename

from scaffold.checkout.cpp import CppSource, span_of, text_of
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.source import Splice
from scaffold.checkout.tree import Checkout
from scaffold.model.arch import ATLAS_A2, Arch
from scaffold.model.wiring import Launcher, Wiring

A5_GUARD = "CATCCOS_ENABLE_A5_BUILD"
REGISTER = "REGISTER_KERNEL_FUNC"


def guard_of(arch: Arch) -> str:
    return "" if arch == ATLAS_A2 else A5_GUARD


def _in_empty_block(source: CppSource, block: Block) -> Splice:
    """At the end of the last #ifdef block with the right condition."""
    for directive in reversed(source.directives):
        if directive.name in ("endif", "else", "elif") and source.guard(directive.span.start) == block.guard:
            return source.line_above(directive.span.start, block.text)
    cause = f"Cannot find an `#ifdef {block.guard}` block for {block.key}."
    raise source.error(cause, "Add an empty one: this operator must stay out of other builds.")


class _Includes(TouchPoint[CppSource]):
    """Keys are the included paths."""

    syntax = CppSource

    def include(self, path: str, guard: str = "") -> Block:
        return Block(self.id, path, f'#include "{path}"', guard)

    def scan(self, source: CppSource) -> list[Entry]:
        return [Entry(line.argument, line.span, guard=source.guard(line.span.start)) for line in source.includes]

    def place(self, source: CppSource, block: Block) -> Splice:
        peers = [entry for entry in self.entries(source.data) if entry.guard == block.guard]
        peers = [entry for entry in peers if entry.key.endswith(("_host.h", "_device.h"))] or peers
        if peers:
            is_sorted = all(first.key <= second.key for first, second in pairwise(peers))
            later = next((entry for entry in peers if entry.key > block.key), None) if is_sorted else None
            return source.before(later.span, block.text) if later else source.after(peers[-1].span, block.text)
        if block.guard:
            return _in_empty_block(source, block)
        opening = [line for line in source.directives[:2] if line.name in ("define", "pragma", "include")]
        if opening and not source.guard(opening[-1].span.start):
            return source.after(opening[-1].span, block.text)
        first_code = len(source.code) - len(source.code.lstrip())
        if first_code == len(source.code):
            return source.line_below(len(source.plain.rstrip()), block.text)
        return source.line_above(first_code, block.text)


class HostIncludes(_Includes):
    kind = "host-include"
    title = "the host includes"

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [self.include(wiring.names.host_include, guard_of(wiring.arch))]


class _PerImplFile(TouchPoint[CppSource]):
    syntax = CppSource

    def __init__(self, checkout: Checkout, path: str) -> None:
        super().__init__(checkout, path, basename(path).removesuffix(".cpp"))

    def launchers(self, wiring: Wiring) -> list[Launcher]:
        return [each for each in wiring.launchers if self.checkout.impl_file(wiring.arch, each.dtype) == self.path]


class DeviceIncludes(_PerImplFile, _Includes):
    kind = "device-include"
    title = "the device includes"

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [self.include(wiring.names.device_include)] if self.launchers(wiring) else []


class LaunchFunctions(_PerImplFile):
    """Keys are the names of an impl file's functions, helpers included. A comment right above one is part of it."""

    kind = "launcher"
    title = "the launch functions"
    set_apart = True

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [Block(self.id, wiring.names.launcher(each.dtype), each.text.strip()) for each in self.launchers(wiring)]

    def scan(self, source: CppSource) -> list[Entry]:
        return [
            Entry(function.name, source.with_comment_above(function.span), guard=source.guard(function.span.start))
            for function in source.functions
        ]

    def place(self, source: CppSource, block: Block) -> Splice:
        if not block.guard:
            return source.line_below(len(source.plain.rstrip()), "\n" + block.text)
        peers = [entry for entry in self.entries(source.data) if entry.guard == block.guard]
        if peers:
            return source.line_below(peers[-1].span.end, "\n" + block.text)
        return _in_empty_block(source, block._replace(text="\n" + block.text))


class Registrations(TouchPoint[CppSource]):
    """Keys are an enumerator and a CocDataType with a space between; values are launch functions."""

    kind = "registration"
    title = f"the {REGISTER} lines"
    syntax = CppSource

    def line(self, kernel: str, enum: str, dtype: str, guard: str) -> Block:
        return Block(self.id, f"{enum} {dtype}", f"{REGISTER}({kernel}, {enum}, {dtype});", guard)

    def blocks(self, wiring: Wiring) -> list[Block]:
        names = wiring.names
        return [
            self.line(names.pascal, names.enum, each.dtype.enum, guard_of(wiring.arch)) for each in wiring.launchers
        ]

    def scan(self, source: CppSource) -> list[Entry]:
        entries = []
        for node in source.declarations:
            if call := re.fullmatch(rf"{REGISTER}\s*\(\s*(\w+)\s*,\s*(\w+)\s*,\s*(\w+)\s*\)\s*;?", text_of(node)):
                kernel, enum, dtype = call.groups()
                guard = source.guard(node.start_byte)
                entries.append(Entry(f"{enum} {dtype}", span_of(node), f"Launch{kernel}{dtype}", guard))
        return entries

    def place(self, source: CppSource, block: Block) -> Splice:
        peers = [entry for entry in self.entries(source.data) if entry.guard == block.guard]
        dtype = block.key.partition(" ")[2]
        peers = [entry for entry in peers if entry.key.partition(" ")[2] == dtype] or peers
        if peers:
            return source.after(peers[-1].span, block.text)
        if block.guard:
            return _in_empty_block(source, block)
        macros = [line for line in source.directives if line.name == "define" and line.argument.startswith(REGISTER)]
        return source.line_below(self.only(source, macros, f"`#define {REGISTER}`").span.end, block.text)
