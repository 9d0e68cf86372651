"""A fork's operator.yaml: its parent's under the new names, or one that is worked out from the parent's code."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from posixpath import basename
from typing import Any, NamedTuple

from scaffold.checkout import Block
from scaffold.checkout.example import Example
from scaffold.checkout.points.harness import LaunchFunctions, Registrations
from scaffold.errors import BadInput
from scaffold.generate.fork import evidence
from scaffold.generate.fork.families import Family, family_of
from scaffold.generate.tracking.lock import LOCK, SPEC, decode
from scaffold.generate.wire.blocks import Needs
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.names import Names
from scaffold.model.operator import Operator
from scaffold.model.patterns import PATTERNS
from scaffold.render.rendered import RenderedFile
from scaffold.resources import templates_dir
from scaffold.spec.document import parse
from scaffold.spec.load import load_spec, parse_spec
from scaffold.spec.saved import entry

FORK_OF = "fork of "
"""How the origin in a fork's lock begins."""
_REFERENCE = "reference.py"
_HEADING = "# It tells `coc-scaffold verify` what this fork computes, and generates no code. Keep it in step by hand."
_ELEMENTS = {dtype.cpp: name for name, dtype in INPUT_DTYPES.items()} | {"float16_t": "fp16", "__fp16": "fp16"}
_BY_HAND = (
    "Give it name, abbr and pattern. If the maths is not the pattern's, declare each tensor with its shape under "
    "`tensors`, name its data file under `test.files`, and add `reference: reference.py`, whose reference(ranks) "
    "returns each rank's outputs."
)


class NoSpec(Exception):
    """Why none can be written, as a clause."""


class ForkSpec(NamedTuple):
    text: str
    files: tuple[RenderedFile, ...] = ()
    """Its reference, unless that is copied with the parent's files."""


def fork_spec(needs: Needs, blocks: Sequence[Block], names: Names, paths: Mapping[str, str]) -> ForkSpec:
    """`blocks` are the parent's, and `paths` maps its files to the fork's. Raises NoSpec."""
    parent = needs.example
    try:
        if parent.checkout.has(f"{parent.folder}/{SPEC}"):
            spec = _inherited(parent, names, paths)
        else:
            spec = _worked_out(needs, blocks, names)
        parse_spec(spec.text, names.spec_file)
    except BadInput as error:
        problem = error.problems[0]
        raise NoSpec(f"{problem.where or SPEC} would be refused ({problem.cause.rstrip('.')})") from error
    if taken := [file.path for file in spec.files if file.path in paths.values()]:
        raise NoSpec(f"its reference would replace {taken[0]}")
    return spec


def how_to_write(name: str) -> str:
    return f"Write examples/{name}/{SPEC}. {_BY_HAND}"


def advice(example: Example) -> tuple[str, str]:
    """For an example with no spec: what stands in the way of one, if anything, and how to write it."""
    try:
        family = _family(example)
    except (NoSpec, BadInput) as reason:
        return str(reason) if isinstance(reason, NoSpec) else "", how_to_write(example.name)
    fork = f"`coc-scaffold new NAME --abbr A --from {example.name}` makes a copy that has a spec."
    return "", f"{how_to_write(example.name)} Its pattern seems to be {family.pattern}. {fork}"


def _inherited(parent: Example, names: Names, paths: Mapping[str, str]) -> ForkSpec:
    """The fork joins neither the PyTorch binding nor the code gate, and its class has the usual name."""
    path = f"{parent.folder}/{SPEC}"
    spec = load_spec(parent.checkout.root / path, path)
    if not isinstance(spec.operator, Operator):
        raise NoSpec(f"{path} is not for an operator of a checkout")
    changes = {"name": names.snake, "abbr": names.abbr, "names": None, "torch": None, "gate": None}
    if reference := spec.operator.reference:
        changes["reference"] = basename(paths.get(f"{parent.folder}/{reference}", reference))
    keys = parse(spec.text, path, []).value
    starts = {node.where.line: key for key, node in keys.items()} if isinstance(keys, dict) else {}
    lines, key = [spec.text.partition("\n")[0], _HEADING], ""
    for number, line in list(enumerate(spec.text.split("\n"), 1))[2:]:
        key = starts.get(number, key)
        if key not in changes or not line or line.startswith("#"):
            lines += [line] * (line != _HEADING)
        elif number in starts and changes[key]:
            lines += entry(key, changes[key])
        elif number in starts and len(lines) > 2 and lines[-1].startswith("#"):
            lines.pop()  # The comment on the key that goes.
    return ForkSpec("\n".join(lines))


def _worked_out(needs: Needs, blocks: Sequence[Block], names: Names) -> ForkSpec:
    parent, family = needs.example, _family(needs.example)
    registry, main = needs.points.one(Registrations).id, evidence.main_aliases(needs.example)
    registered = dict.fromkeys(block.key.partition(" ")[2].lower() for block in blocks if block.point == registry)
    dtypes = sorted(registered, key=lambda name: name != _ELEMENTS.get(main.get("ElementA", "half")))
    launchers = _launchers(needs, blocks)
    if not launchers:
        raise NoSpec("it is not in the harness, through which `verify` runs it")
    launched = (evidence.launched_transposes(code, known) for code, known in launchers)
    own = "".join("nt"[main.get(f"Layout{side}") == "ColumnMajor"] for side in "AB")
    keys: dict[str, Any] = {"name": names.snake, "abbr": names.abbr, "pattern": family.pattern}
    keys |= {"arch": parent.arch.name, "dtypes": dtypes}
    if dtypes == ["int8"]:
        keys["output_dtype"] = _ELEMENTS.get(main.get("ElementD") or main.get("ElementC", ""), "fp16")
    keys |= {**family.keys, **({"reference": _REFERENCE} if family.reference else {})}
    if tiles := evidence.tiles(parent, "\n".join(code for code, _ in launchers)):
        keys["tiles"] = tiles
    keys["transposes"] = [own, *sorted(set.intersection(*map(set, launched)) - {own})]
    if files := _unusual_files(parent, family):
        keys["test"] = {"files": files}
    lines = [f"# Worked out from the code of {parent.name}.", _HEADING]
    text = "\n".join([*lines, *(line for key, value in keys.items() for line in entry(key, value)), ""])
    if not family.reference:
        return ForkSpec(text)
    reference = (templates_dir() / "fork" / family.reference).read_text(encoding="utf-8")
    return ForkSpec(text, (RenderedFile(f"{names.example_dir}/{_REFERENCE}", reference, False),))


def _launchers(needs: Needs, blocks: Sequence[Block]) -> list[tuple[str, dict[str, str]]]:
    """For each impl file: the parent's functions in it, and the file's aliases."""
    launchers = []
    for point in needs.points.all(LaunchFunctions):
        if code := "\n".join(block.text for block in blocks if block.point == point.id):
            launchers.append((code, evidence.aliases(point.source().code.decode(errors="replace"))))
    return launchers


def _family(example: Example) -> Family:
    """Raises NoSpec."""
    if not (example.host and example.checkout.has(example.main)):
        raise NoSpec("it has no host class or no main.cpp")
    types = {value for name, value in evidence.main_aliases(example).items() if name.startswith("Element")}
    if unknown := sorted(each for each in types if re.match("(hi)?float[48]|int4", each)):
        raise NoSpec(f"a spec has no element type for {' or '.join(unknown)}")
    reads, writes = _files(example)
    family = family_of(_first_name(example))
    if family is None:
        raise NoSpec(
            f"{_first_name(example)} is none of the operators whose maths coc-scaffold knows "
            f"(its host class reads {', '.join(reads) or 'no file that could be told'})"
        )
    if (len(reads), len(writes)) != (len(family.reads), len(family.writes)):
        raise NoSpec(
            f"its name suggests the tensors {', '.join(family.reads + family.writes)}, "
            f"but its host class has the data files {', '.join(reads + writes) or '(none that could be told)'}"
        )
    return family


def _first_name(example: Example) -> str:
    """A fork with no spec has the maths of the example that it was made from, as far as anything here can tell."""
    name, seen = example.name, set()
    while name not in seen and example.checkout.has(path := f"examples/{name}/{LOCK}"):
        seen.add(name)
        origin = decode(example.checkout.read(path), path).origin
        name = origin.removeprefix(FORK_OF) if re.fullmatch(rf"{FORK_OF}\w+", origin) else name
    return name


def _files(example: Example) -> tuple[list[str], list[str]]:
    assert example.host
    host = example.host.registered.source
    return evidence.data_files(host, "AllocateDeviceSpace"), evidence.data_files(host, "WriteResultFile")


def _unusual_files(example: Example, family: Family) -> dict[str, str]:
    """A file for all ranks is named as if it ended in the rank: `verify` knows it by that name without the rank."""
    pattern, (reads, writes) = PATTERNS[family.pattern], _files(example)
    usual = {tensor.name: tensor.file_pattern for tensor in (*pattern.tensors, pattern.gathered) if tensor}
    files = _matched(family.reads, reads) | _matched(family.writes, writes)
    files = {name: file if "{rank}" in file else file.replace(".bin", "_{rank}.bin") for name, file in files.items()}
    return {name: file for name, file in files.items() if usual.get(name) != file}


def _matched(tensors: Sequence[str], files: Sequence[str]) -> dict[str, str]:
    """A file whose name has a tensor's name in it is that tensor's. The others go by their order."""
    named: dict[str, str] = {}
    for tensor in tensors:
        fitting = [file for file in files if re.search(rf"(^|_){tensor}[_.]", file) and file not in named.values()]
        if len(fitting) == 1:
            named[tensor] = fitting[0]
    others = (file for file in files if file not in named.values())
    return {tensor: named.get(tensor) or next(others) for tensor in tensors}
