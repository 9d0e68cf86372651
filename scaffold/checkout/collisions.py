"""The names of a new operator that something in the tree has taken."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from scaffold.checkout.cmake import CMakeSource
from scaffold.checkout.cpp import without_comments
from scaffold.checkout.points import TouchPoints
from scaffold.checkout.points.docs import AbbreviationTable
from scaffold.checkout.points.info import Abbreviations
from scaffold.checkout.points.script import GeneratorArms, VerifyBranches
from scaffold.checkout.tree import CPP_SUFFIXES, HEADER_SUFFIXES, Checkout
from scaffold.errors import Location, Problem
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.names import Names
from scaffold.model.operator import Operator

ABBREVIATED = (Abbreviations, GeneratorArms, VerifyBranches, AbbreviationTable)
"""The touch points whose keys are abbreviations."""

_RENAME = "Choose another name."


def collisions(points: TouchPoints, names: Names, own: Names | None = None, reference: str = "") -> list[Problem]:
    """`own` is what the same operator is called now, if it is in the tree already."""
    checkout = points.checkout
    problems: list[Problem] = []
    if not own or names.snake != own.snake:
        problems += _paths(checkout, names, reference) or _targets(checkout, names)
    if not own or names.abbr != own.abbr:
        problems += _abbreviation(points, names.abbr)
    # A taken folder would repeat itself as every identifier in it.
    if not any(problem.where == Location(names.example_dir) for problem in problems):
        taken = _identifiers(own) if own else {}
        wanted = {name: use for name, use in _identifiers(names).items() if name not in taken}
        problems += identifier_collisions(checkout, wanted)
    return problems


def epilogue_collisions(checkout: Checkout, operator: Operator) -> list[Problem]:
    """The epilogue's classes share the kernels' namespace, so foo's may meet the kernel of a foo_dequant."""
    header = operator.names.epilogue_header
    own = checkout.read(header) if checkout.has(header) else b""
    roles = [each.role for each in operator.vector_passes] + ["Scalars"] * bool(operator.maths.scalars)
    classes = (operator.names.pascal + role for role in roles)
    return identifier_collisions(checkout, {name: "kernel class" for name in classes if name.encode() not in own})


def _abbreviation(points: TouchPoints, abbr: str) -> list[Problem]:
    for kind in ABBREVIATED:
        for point in points.all(kind):
            source = point.source()
            if entry := point.find(source.data, abbr):
                where = Location(point.path, source.line(entry.span.start))
                return [Problem(f"The abbreviation {abbr} is taken in {point.title}.", "Choose another.", where)]
    return []


def _paths(checkout: Checkout, names: Names, reference: str) -> list[Problem]:
    for path, what in ((names.example_dir, "example folder"), (names.kernel_header, "kernel header")):
        # Colleagues' file systems may ignore case.
        for entry in checkout.listing(dirname(path)):
            same = entry.name.lower() == basename(path).lower()
            if same and (entry.is_file() or _holds_sources(checkout, path, reference)):
                return [Problem(f"This {what} exists already.", _RENAME, Location(f"{dirname(path)}/{entry.name}"))]
    return []


def _holds_sources(checkout: Checkout, folder: str, reference: str) -> bool:
    """A folder that holds only a spec and its reference, or the build products of a removed operator, is free."""
    return not checkout.has(folder) or any(
        basename(path) not in ("operator.yaml", reference) for path in checkout.files(folder)
    )


def _targets(checkout: Checkout, names: Names) -> list[Problem]:
    # The tree's CMake functions add targets with these endings for an example that has a PyTorch binding.
    name = names.snake
    if (stem := re.sub("_kernel(_build)?$", "", name)) != name and stem in checkout.example_folders:
        cause = f"The CMake target {name} is what a PyTorch build of {stem} makes."
        return [Problem(cause, _RENAME, Location(checkout.examples_cmake))]
    folders = ("", "tools", checkout.harness, checkout.impl_dir, "examples")
    paths = [f"{folder}/CMakeLists.txt".lstrip("/") for folder in folders]
    for folder in checkout.example_folders:
        path = f"examples/{folder}/CMakeLists.txt"
        paths += [path] if checkout.has(path) else checkout.files(f"examples/{folder}", ("CMakeLists.txt",))
    for path in filter(checkout.has, paths):
        data = checkout.read(path)
        if name.encode() not in data:
            continue
        source = checkout.source(CMakeSource, path, data)
        for command in source.commands:
            if re.search("add_(executable|library|custom_target)|^foreach", command.name):
                for word in command.arguments[1:] if command.name == "foreach" else command.arguments[:1]:
                    if word.text == name:
                        where = Location(path, source.line(word.span.start))
                        return [Problem(f"The CMake target {name} exists already.", _RENAME, where)]
    return []


def _identifiers(names: Names) -> dict[str, str]:
    upper = names.snake.upper()
    return {
        names.pascal: "kernel class",
        names.enum: "enumerator",  # After the class: in a name such as M0 the two are one, and this is the stricter.
        names.host_class: "host class",
        **dict.fromkeys((names.config, f"{names.config}_M0_128", f"{names.config}_M0_256"), "Config"),
        f"Launch{names.pascal}WithConfig": "launch function",
        **dict.fromkeys(map(names.launcher, INPUT_DTYPES.values()), "launch function"),
        **dict.fromkeys((f"{upper}_HOST_H", f"{upper}_DEVICE_H", f"CATCCOS_DGEMM_KERNEL_{upper}_HPP"), "include guard"),
    }


def _visible_files(checkout: Checkout) -> Iterator[str]:
    """What can share a translation unit, or a program, with a new operator. Other examples' main.cpp cannot."""
    for folder in dict.fromkeys((dirname(checkout.info_header), "utils", "include", "tools")):
        yield from checkout.files(folder, HEADER_SUFFIXES)
    yield from checkout.files(checkout.harness, CPP_SUFFIXES)
    for folder in ("", *(f"/{name}" for name in checkout.example_folders)):
        yield from checkout.files(f"examples{folder}", HEADER_SUFFIXES, deep=False)
    for folder in ("catlass", "catlass/detail"):
        yield from checkout.files(f"{checkout.catlass}/include/{folder}", HEADER_SUFFIXES, deep=False)


def identifier_collisions(checkout: Checkout, wanted: dict[str, str]) -> list[Problem]:
    """`wanted` says what each identifier would be. One problem is enough for each such use."""
    stems = [name.encode() for name in wanted if not any(other in name for other in wanted.keys() - {name})]
    problems: dict[str, Problem] = {}
    for path in _visible_files(checkout) if wanted else ():
        data = checkout.read(path)
        if not any(stem in data for stem in stems):
            continue
        code = without_comments(data)
        for name, use in wanted.items():
            if use in problems or name.encode() not in code:
                continue
            pattern = rf"\b{re.escape(name)}\b"
            if use == "kernel class":
                # It lives in a namespace, so only a type or a registered name is in its way.
                pattern = rf'\b(?:class|struct|namespace)\s+{pattern}\s*[{{:;]|"{pattern}"|#define\s+{pattern}'
            if match := re.search(pattern.encode(), code):
                where = Location(path, code.count(b"\n", 0, match.start()) + 1)
                hint = "Choose another name, or override this one in the spec."
                problems[use] = Problem(f"The {use} would be {name}, which is in use here.", hint, where)
    return list(problems.values())
