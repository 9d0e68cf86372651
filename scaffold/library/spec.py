"""An example's spec: the maths from its description, and the types, tiles, layouts and files from its own code."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import basename
from typing import Any, NamedTuple

from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.library import evidence
from scaffold.library.descriptions import Description, description_of
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.names import Names
from scaffold.model.patterns import PATTERNS
from scaffold.spec.saved import entry

REFERENCE = "reference.py"
_NO_ABBREVIATION = "none"
"""A spec must have one. Only the harness reads it."""
_ELEMENTS = {dtype.cpp: name for name, dtype in INPUT_DTYPES.items()} | {"float16_t": "fp16", "__fp16": "fp16"}


class NoSpec(Exception):
    """Why none can be written, as a clause."""


class Harness(NamedTuple):
    """How the dynamic-tiling harness launches an example. Both are empty if it does not."""

    dtypes: Sequence[str] = ()
    """The registered types, in lower case."""
    launchers: Sequence[tuple[str, dict[str, str]]] = ()
    """For each impl file: the example's functions in it, and the file's aliases."""


class DerivedSpec(NamedTuple):
    lines: list[str]
    reference: str
    """The text of the file REFERENCE beside the spec. Empty if there is none."""


def in_tree(index: TreeIndex, example: Example) -> tuple[Names, Harness]:
    """An example's names and launch functions, as the checkout has them."""
    abbreviations, name = index.abbreviations.get(example.name), example.name
    enums = index.enumerators.get(name) or [basename(name).upper()]
    names = Names(name, abbreviations[0] if abbreviations else _NO_ABBREVIATION, example.pascal, enums[0])
    registrations = index.registrations_of(example) if abbreviations and name in index.hosts else []
    launches = [launch for each in registrations for launch in index.functions.get(each.value, ())]
    launchers = []
    for source in {launch.point.path: launch.source for launch in launches}.values():
        own = (each for launch in launches if launch.source is source for each in index.with_helpers(launch))
        code = "\n".join(dict.fromkeys(each.code for each in own))
        launchers.append((code, evidence.aliases(source.code.decode(errors="replace"))))
    return names, Harness(list(dict.fromkeys(each.key.partition(" ")[2].lower() for each in registrations)), launchers)


def fitting_description(example: Example, known_as: str) -> Description:
    """The description of the name `known_as`, if the example's code bears it out. Raises NoSpec."""
    if not (example.host and example.checkout.has(example.main)):
        raise NoSpec("it has no host class or no main.cpp")
    reads, writes = evidence.example_files(example)
    description = description_of(known_as)
    if description is None:
        raise NoSpec(
            f"{known_as} is none of the operators whose maths coc-scaffold knows "
            f"(its host class reads {', '.join(reads) or 'no file that could be told'})"
        )
    if description.left_out:
        raise NoSpec(description.left_out)
    found = evidence.main_aliases(example) | evidence.main_constants(example)
    for name, value in description.expects.items():
        if found.get(name) != value:
            actual = f"it is {found[name]}" if name in found else "there is no such name"
            raise NoSpec(f"its description needs {name} to be {value}, but in {example.main} {actual}")
    types = {value for name, value in found.items() if name.startswith("Element")} - {*description.expects.values()}
    unknown = sorted(each for each in types if re.match("(hi)?float[48]|int4", each))
    if unknown and description.follows_pattern:
        raise NoSpec(f"its description has no element type for {' or '.join(unknown)}")
    if (len(reads), len(writes)) != (len(description.reads), len(description.writes)):
        raise NoSpec(
            f"its description has the tensors {', '.join(description.reads + description.writes)}, "
            f"but its code has the data files {', '.join(reads + writes) or '(none that could be told)'}"
        )
    return description


def work_out(example: Example, description: Description, names: Names, harness: Harness) -> DerivedSpec:
    main, test = evidence.main_aliases(example), dict(description.keys.get("test", {}))
    own_dtype = _ELEMENTS.get(main.get("ElementA", "half"), "fp16")
    own_layout = "".join("nt"[main.get(f"Layout{side}") == "ColumnMajor"] for side in "AB")
    keys: dict[str, Any] = {"name": basename(names.snake), "abbr": names.abbr, "pattern": description.pattern}
    keys |= {"arch": example.arch.name, "dtypes": [own_dtype], "transposes": [own_layout]}
    registered = set(description.keys.get("dtypes", ())) <= set(harness.dtypes) <= set(INPUT_DTYPES)
    if test.get("harness", True) and harness.launchers and registered:
        keys["dtypes"] = sorted(harness.dtypes, key=lambda name: name != own_dtype)
        if tiles := evidence.tiles(example, "\n".join(code for code, _ in harness.launchers)):
            keys["tiles"] = tiles
        if description.follows_pattern:  # Nothing says how to transpose a tensor with a shape of its own.
            launched = (evidence.launched_transposes(code, known) for code, known in harness.launchers)
            keys["transposes"] += sorted(set.intersection(*map(set, launched)) - {own_layout})
    else:
        test["harness"] = False
        if interval := evidence.main_constants(example).get("commInterval"):
            keys["comm"] = {"interval": int(interval)}
    if description.keys.get("dtypes", keys["dtypes"]) == ["int8"]:
        keys["output_dtype"] = _ELEMENTS.get(main.get("ElementD") or main.get("ElementC", ""), "fp16")
    keys |= description.keys
    if "reference" in keys:
        keys["reference"] = REFERENCE
    if files := _unusual_files(example, description):
        test["files"] = files
    keys |= {"test": test} if test else {}
    return DerivedSpec([line for key, value in keys.items() for line in entry(key, value)], description.reference)


def _unusual_files(example: Example, description: Description) -> dict[str, str]:
    """A file for all ranks is named as if it ended in the rank: `verify` knows it by that name without the rank."""
    pattern, (reads, writes) = PATTERNS[description.pattern], evidence.example_files(example)
    usual = {tensor.name: tensor.file_pattern for tensor in (*pattern.tensors, pattern.gathered) if tensor}
    files = _matched(description.reads, reads) | _matched(description.writes, writes)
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
