"""A fork's operator.yaml: its parent's under the new names, or one that is worked out from the parent's code."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

from scaffold.checkout import Block
from scaffold.checkout.example import Example
from scaffold.checkout.points.harness import LaunchFunctions, Registrations
from scaffold.errors import BadInput
from scaffold.generate.tracking.lock import LOCK, SPEC, decode
from scaffold.generate.wire.blocks import ExampleWiring
from scaffold.library import evidence
from scaffold.library.spec import REFERENCE, Harness, NoSpec, fitting_description, work_out
from scaffold.model.names import Names
from scaffold.model.operator import Operator
from scaffold.render.rendered import RenderedFile
from scaffold.spec.load import load_spec, parse_spec
from scaffold.spec.reading.document import parse
from scaffold.spec.saved import entry

FORK_OF = "fork of "
"""How the origin in a fork's lock begins."""
_HEADING = "# It tells `coc-scaffold verify` what this fork computes, and generates no code. Keep it in step by hand."
_BY_HAND = (
    "Give it name, abbr and pattern. If the maths is not the pattern's, declare each tensor with its shape under "
    "`tensors`, name its data file under `test.files`, and add `reference: reference.py`, whose reference(ranks) "
    "returns each rank's outputs."
)


class ForkSpec(NamedTuple):
    text: str
    files: tuple[RenderedFile, ...] = ()
    """Its reference, unless that is copied with the parent's files."""


def fork_spec(needs: ExampleWiring, blocks: Sequence[Block], names: Names, paths: Mapping[str, str]) -> ForkSpec:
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
        description = fitting_description(example, _first_name(example))
    except (NoSpec, BadInput) as reason:
        return str(reason) if isinstance(reason, NoSpec) else "", how_to_write(example.name)
    fork = f"`coc-scaffold new NAME --abbr A --from {example.name}` makes a copy that has a spec."
    return "", f"{how_to_write(example.name)} Its pattern seems to be {description.pattern}. {fork}"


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


def _worked_out(needs: ExampleWiring, blocks: Sequence[Block], names: Names) -> ForkSpec:
    parent = needs.example
    description = fitting_description(parent, _first_name(parent))
    lines, reference = work_out(parent, description, names, _harness(needs, blocks))
    text = "\n".join([f"# Worked out from the code of {parent.name}.", _HEADING, *lines, ""])
    return ForkSpec(text, (RenderedFile(f"{names.example_dir}/{REFERENCE}", reference, False),) if reference else ())


def _harness(needs: ExampleWiring, blocks: Sequence[Block]) -> Harness:
    """The fork may get launch functions that its parent lacks."""
    registry = needs.points.one(Registrations).id
    registered = dict.fromkeys(block.key.partition(" ")[2].lower() for block in blocks if block.point == registry)
    launchers = []
    for point in needs.points.all(LaunchFunctions):
        if code := "\n".join(block.text for block in blocks if block.point == point.id):
            launchers.append((code, evidence.aliases(point.source().code.decode(errors="replace"))))
    return Harness(list(registered), launchers)


def _first_name(example: Example) -> str:
    """A fork with no spec has the maths of the example that it was made from, as far as anything here can tell."""
    name, seen = example.name, set()
    while name not in seen and example.checkout.has(path := f"examples/{name}/{LOCK}"):
        seen.add(name)
        origin = decode(example.checkout.read(path), path).origin
        name = origin.removeprefix(FORK_OF) if re.fullmatch(rf"{FORK_OF}\w+", origin) else name
    return name
