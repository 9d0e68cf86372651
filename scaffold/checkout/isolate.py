"""The harness's shared files cut down to some operators, which then build in seconds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from posixpath import dirname

from scaffold.checkout.cpp import CppFunction, CppSource, span_of, text_of
from scaffold.checkout.example import Example
from scaffold.checkout.points import TouchPoints
from scaffold.checkout.points.harness import HostIncludes, LaunchFunctions, Registrations
from scaffold.checkout.source import Source, Span, Splice, spliced
from scaffold.model.names import Names


def needed_by(source: CppSource, roots: Iterable[CppFunction]) -> list[Span]:
    """These functions, and the functions and aliases of the file that they use, in the order of the file."""
    defined = _definitions(source)
    needed, pending = set(), [function.span for function in roots]
    while pending:
        span = pending.pop()
        if span not in needed:
            needed.add(span)
            for word in set(re.findall(r"\w+", source.code[span.start : span.end].decode(errors="replace"))):
                pending += defined.get(word, ())
    return sorted(needed)


def _definitions(source: CppSource) -> dict[str, list[Span]]:
    defined: dict[str, list[Span]] = {}
    for function in source.functions:
        defined.setdefault(function.name, []).append(function.span)
    for node in source.declarations:
        alias = node.named_children[-1] if node.type == "template_declaration" else node
        if alias.type == "alias_declaration":
            defined.setdefault(text_of(alias.child_by_field_name("name")), []).append(span_of(node))
    return defined


def _without(source: Source, spans: Iterable[Span]) -> bytes:
    return spliced(source.data, (Splice(*span, b"\n" * source.data.count(b"\n", *span)) for span in spans))


def isolate(points: TouchPoints, operators: Iterable[Names]) -> dict[str, bytes]:
    """operator_host.h, launch_map.h and each impl file that these operators use, with all others taken out.

    What stays is the tree's own text on its own line numbers, so a missing or wrong registration stays so.
    """
    operators = list(operators)
    folders = {names.snake for names in operators}
    enums = {names.enum for names in operators}
    for names in operators:  # A host class may choose a variant, such as MY_OP_PADDING.
        returned = (each.name for each in Example(points.checkout, names.snake).kernel_types)
        enums.update(enum for enum in returned if enum.startswith(f"{names.enum}_"))

    def foreign_includes(source: CppSource) -> list[Span]:
        headers = (line for line in source.includes if line.argument.endswith(("_host.h", "_device.h")))
        return [line.span for line in headers if dirname(line.argument) not in ("", *folders)]

    hosts, registry = points.one(HostIncludes), points.one(Registrations)
    ours = [entry for entry in registry.entries() if entry.key.partition(" ")[0] in enums]
    others = (entry.span for entry in registry.entries() if entry not in ours)
    files = {
        hosts.path: _without(hosts.source(), foreign_includes(hosts.source())),
        registry.path: _without(registry.source(), others),
    }
    launchers = {entry.value for entry in ours}
    for point in points.all(LaunchFunctions):
        source = point.source()
        if not any(name.encode() in source.data for name in launchers):
            continue
        needed = set(needed_by(source, (function for function in source.functions if function.name in launchers)))
        unused = [span for spans in _definitions(source).values() for span in spans if span not in needed]
        if needed:
            files[point.path] = _without(source, [*foreign_includes(source), *unused])
    return files
