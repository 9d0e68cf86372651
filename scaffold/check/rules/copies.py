"""Rules on the slips that copying a sibling example leaves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from scaffold.check.findings import Finding
from scaffold.check.rules.base import Place, found, place
from scaffold.checkout.cpp import CppSource
from scaffold.checkout.example import Example, is_kernel_header
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.outline import outline
from scaffold.checkout.points.harness import DeviceIncludes, HostIncludes
from scaffold.checkout.shell import ShellSource
from scaffold.checkout.tree import HEADER_SUFFIXES
from scaffold.model.arch import ARCHS


class _Use(NamedTuple):
    where: Place
    example: Example | None


def _units(index: TreeIndex) -> dict[str, set[str]]:
    """For each header, the translation units that always include it."""
    units: dict[str, set[str]] = {}

    def include(example: Example, path: str, unit: str) -> None:
        header, pending = example.cpp(path), []
        if unit not in units.setdefault(path, set()):
            units[path].add(unit)
            optional = {line.argument for line in header.includes if header.guard(line.span.start)}
            pending = [each for each in example.included(header) if not each.endswith(tuple(optional))]
        for each in pending:
            include(example, each, unit)

    for point in (*index.points.all(HostIncludes), *index.points.all(DeviceIncludes)):
        for entry in index.entries.get(point.id, ()):
            example = index.examples.get(dirname(entry.key))
            if example and f"examples/{entry.key}" in example.headers:
                include(example, f"examples/{entry.key}", point.path)
    for example in index.examples.values():
        if index.checkout.has(example.main):
            include(example, example.main, example.main)
    return units


def repeated_names(index: TreeIndex) -> Iterator[Finding]:
    checkout = index.checkout
    owners: dict[str, Example | None] = dict.fromkeys(checkout.files("include/catccos", HEADER_SUFFIXES))
    for example in index.examples.values():
        owners.update(dict.fromkeys((*example.headers, *example.kernels), example))
    uses: dict[tuple[str, str], dict[str, _Use]] = {}
    for path, owner in owners.items():
        with index.reading():
            source = checkout.source(CppSource, path)
            names = [("include guard", guard.argument, guard.span.start) for guard in [source.include_guard] if guard]
            if owner and owner.host and owner.host.registered.source is source:
                names.append(("registered name", owner.pascal, owner.host.registered.offset))
            definitions = outline(source) if is_kernel_header(path) else owner and owner.definitions.get(path)
            for each in definitions or ():
                if each.kind in ("type", "variable") and not source.guard(each.span.start):
                    names.append((each.kind, f"{each.scope}::{each.name}".lstrip(":"), each.span.start))
            for kind, name, offset in names:
                uses.setdefault((kind, name), {}).setdefault(path, _Use(place(source, offset), owner))
    units = _units(index)
    for (kind, name), files in uses.items():
        first, *others = files
        seen = dict.fromkeys(units.get(first, ()), first)
        for path in others:
            unit = min((each for each in units.get(path, ()) if each in seen), default="")
            other = seen.get(unit, first)
            seen.update(dict.fromkeys(units.get(path, ()), path))
            # Helpers of the same name in two programs are harmless; names that identify an operator are not.
            if unit or kind in ("include guard", "registered name") or is_kernel_header(path):
                clash = f", and {unit} includes both" if unit else ""
                message = f"The {kind} {name} is also in {other}{clash}."
                rule = "duplicate-guard" if kind == "include guard" else "duplicate-name"
                yield found(rule, name, files[path].where, message, files[path].example, latent=not unit)


def configs(index: TreeIndex) -> Iterator[Finding]:
    for example in index.examples.values():
        for path, definitions in example.definitions.items():
            for each in (each for each in definitions if "Config" in each.name and each.kind != "function"):
                where = place(example.cpp(path), each.span.start)
                words = set(re.findall(r"\w+", each.body))
                if unused := [name for name in each.parameters if name not in words]:
                    is_tile = any(re.fullmatch(r"[MNK]0_?", name) for name in unused)
                    message = f"{each.name} does not use {', '.join(unused)}."
                    yield found("config-ignores-parameter", each.name, where, message, example, latent=not is_tile)
                named = re.search(r"_M0_(\d+)$", each.name)
                passed = re.search(r"[<,]\s*(?:TILE_SHAPE_)?(\d+)\s*[,>]", each.body)
                if each.kind == "alias" and named and passed and named[1] != passed[1]:
                    message = f"{each.name} passes {passed[1]} as M0."
                    yield found("config-ignores-parameter", each.name, where, message, example)


def programs(index: TreeIndex) -> Iterator[Finding]:
    everyone = {target.text: example for example in index.examples.values() for target in example.targets}
    for example in index.examples.values():
        own = {target.text for target in example.targets}
        for script in ("build.sh", "run.sh"):
            path = f"{example.folder}/scripts/{script}"
            if own and index.checkout.has(path):
                with index.reading():
                    source = ShellSource(path, index.checkout.read(path))
                    named = list(re.finditer(rb"(?:--target\s+|/build/bin/)\"?(\w+)(?![\w$])", source.code))
                    if named and not any(match[1].decode() in own for match in named):
                        name = named[0][1].decode()
                        whose = f"the program of {everyone[name].name}" if name in everyone else "no target"
                        where = place(source, named[0].start())
                        yield found("wrong-target", name, where, f"{script} names {name}, which is {whose}.", example)
        for target in example.targets:
            if everyone[target.text] is not example and "/" not in example.name:
                message = f"The CMake target {target.text} is also in {everyone[target.text].cmake}."
                yield found("duplicate-name", target.text, (example.cmake, 1), message, example)


def own_code(index: TreeIndex) -> Iterator[Finding]:
    for example in index.examples.values():
        for source in example.sources:
            for call in re.finditer(rb'CreateOperator\s*\(\s*"(\w+)"', source.code):
                name = call[1].decode()
                borrows = any(line.argument.endswith("_host.h") and "/" in line.argument for line in source.includes)
                if example.host and name != example.pascal and not (borrows and name in index.registered):
                    message = f'main creates "{name}", but the example registers "{example.pascal}".'
                    yield found("operator-unregistered", name, place(source, call.start()), message, example)
            tag = re.search(rb"using\s+ArchTag\s*=[\w:\s]*?(\w+)\s*;", source.code)
            if tag and example.targets and not source.guard(tag.start()):
                name = tag[1].decode()
                if name != example.arch.cpp_tag and any(name == arch.cpp_tag for arch in ARCHS.values()):
                    message = f"ArchTag is {name}, but {example.cmake} builds for {example.arch.cpp_tag}."
                    yield found("wrong-arch", example.name, place(source, tag.start()), message, example)


def host_classes(index: TreeIndex) -> Iterator[Finding]:
    definers: dict[str, list[Example]] = {}
    for example in index.examples.values():
        for each in (each for definitions in example.definitions.values() for each in definitions):
            definers.setdefault(each.name, []).append(example)
    for example in index.examples.values():
        if (host := example.host) and example not in (owners := definers.get(host.class_name, [example])):
            message = f'"{example.pascal}" creates {host.class_name}, which is the host class of {owners[0].name}.'
            where = place(host.registered.source, host.registered.offset)
            yield found("wrong-host-class", example.pascal, where, message, example)
