"""A whole tree's wiring, read once, so that any question about one operator is a look-up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from posixpath import basename, dirname
from typing import Any, NamedTuple

from scaffold.checkout.cmake import CMakeSource
from scaffold.checkout.cpp import CppFunction, CppSource
from scaffold.checkout.example import Example, examples
from scaffold.checkout.points import TouchPoints
from scaffold.checkout.points.base import Entry, TouchPoint
from scaffold.checkout.points.harness import A5_GUARD, HostIncludes, LaunchFunctions, Registrations
from scaffold.checkout.points.info import Abbreviations, Enumerators, OperatorNames
from scaffold.checkout.points.script import GeneratorArms
from scaffold.checkout.source import Source
from scaffold.checkout.tree import Checkout
from scaffold.errors import BadInput, Problem


class Launch(NamedTuple):
    """A function that an impl file defines."""

    point: LaunchFunctions
    source: CppSource
    function: CppFunction

    @property
    def code(self) -> str:
        return self.source.code[slice(*self.function.span)].decode(errors="replace")


class TreeIndex:
    """What cannot be read is left out, and listed in `problems` or `broken`."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.points = TouchPoints(checkout)
        self.problems: list[Problem] = []
        self.broken: dict[Problem, str] = {}
        """The problems of single examples, with their names."""
        self.entries: dict[str, list[Entry]] = {}
        """The entries of each touch point, by its id."""
        self.examples: dict[str, Example] = {}
        self._tables: dict[type, dict[str, Entry]] = {}
        self._sources: dict[type, Source] = {}
        for point in self.points:
            with self.reading():
                if checkout.has(point.path) or not point.optional:
                    self.entries[point.id] = point.entries()
        for example in examples(checkout):
            try:
                _ = example.kernels, example.targets
            except BadInput as error:
                self.broken.update(dict.fromkeys(error.problems, example.name))
            else:
                self.examples[example.name] = example

    @classmethod
    def complete(cls, checkout: Checkout) -> TreeIndex:
        """Raises BadInput unless everything can be read."""
        index = cls(checkout)
        if index.problems or index.broken:
            raise BadInput(*index.problems, *index.broken)
        return index

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            self.problems += [problem for problem in error.problems if problem not in self.problems]

    def table(self, kind: type[TouchPoint[Any]]) -> dict[str, Entry]:
        """The first entry of each key, which is the one that takes effect."""
        if kind not in self._tables:
            table = self._tables[kind] = {}
            for point in self.points.all(kind):
                for entry in self.entries.get(point.id, ()):
                    table.setdefault(entry.key, entry)
        return self._tables[kind]

    def source(self, kind: type[TouchPoint[Any]]) -> Source:
        """The file of a kind of point that has only one."""
        if kind not in self._sources:
            self._sources[kind] = self.points.one(kind).source()
        return self._sources[kind]

    def example_of(self, key: str) -> Example | None:
        """The example that the key of any touch point stands for."""
        abbreviation = self.table(Abbreviations).get(key)
        if abbreviation:
            return self.owners.get(abbreviation.value)
        launched = self.registered.get(re.sub(r"^Launch|(FP16|BF16|INT8)$", "", key), [None])[0]
        return self.owners.get(key.partition(" ")[0]) or self.examples.get(key.partition("/")[0]) or launched

    def arm_for(self, abbr: str) -> Entry | None:
        """The arm of the harness's run.sh that generates its data. A default arm only reports the mistake."""
        arms = self.table(GeneratorArms)
        patterns = (entry for key, entry in arms.items() if fnmatchcase(abbr, key) and ".py" in entry.value)
        return arms.get(abbr) or next(patterns, None)

    @cached_property
    def hosts(self) -> dict[str, Entry]:
        """The include in operator_host.h of each example that has one."""
        return {dirname(key): entry for key, entry in self.table(HostIncludes).items() if dirname(key) in self.examples}

    @cached_property
    def registered(self) -> dict[str, list[Example]]:
        """The examples that register each name. The one that the harness would get is first."""
        found: dict[str, list[Example]] = {}
        for example in sorted(self.examples.values(), key=lambda each: (each.name not in self.hosts, "/" in each.name)):
            if example.pascal:
                found.setdefault(example.pascal, []).append(example)
        return found

    @cached_property
    def owners(self) -> dict[str, Example]:
        """The example that each enumerator stands for."""
        names = self.table(OperatorNames)
        owners = {enum: self.registered[each.value][0] for enum, each in names.items() if each.value in self.registered}
        declared = self.table(Enumerators)
        for example in self.examples.values():
            if example.name.upper() in declared:
                owners.setdefault(example.name.upper(), example)
        # A variant, such as a padded kernel, has an enumerator but no name.
        for example in (group[0] for group in self.registered.values()):
            for result in example.kernel_types:
                if result.name in declared and result.name != "UNKNOWN" and result.name not in names:
                    owners.setdefault(result.name, example)
        return owners

    @cached_property
    def enumerators(self) -> dict[str, list[str]]:
        """The enumerators of each example, with its main one first."""
        found: dict[str, list[str]] = {}
        for enum, example in self.owners.items():
            found.setdefault(example.name, []).append(enum)
        return found

    @cached_property
    def abbreviations(self) -> dict[str, list[str]]:
        """The abbreviations of each example, by its name."""
        found: dict[str, list[str]] = {}
        for abbr, entry in self.table(Abbreviations).items():
            if entry.value in self.owners:
                found.setdefault(self.owners[entry.value].name, []).append(abbr)
        return found

    @cached_property
    def registrations(self) -> dict[str, list[Entry]]:
        """The registrations of each enumerator."""
        found: dict[str, list[Entry]] = {}
        for key, entry in self.table(Registrations).items():
            found.setdefault(key.partition(" ")[0], []).append(entry)
        return found

    def registrations_of(self, example: Example) -> list[Entry]:
        enums = self.enumerators.get(example.name, ())
        return [entry for enum in enums for entry in self.registrations.get(enum, ())]

    @cached_property
    def functions(self) -> dict[str, list[Launch]]:
        found: dict[str, list[Launch]] = {}
        for point in self.points.all(LaunchFunctions):
            if point.id in self.entries:
                source = point.source()
                for function in source.functions:
                    found.setdefault(function.name, []).append(Launch(point, source, function))
        return found

    def with_helpers(self, launch: Launch) -> list[Launch]:
        """A function and those of its file that it calls, in the order of the file."""
        found = {launch.function.span: launch}
        pending = [launch]
        while pending:
            for word in set(re.findall(r"\w+", pending.pop().code)):
                for helper in self.functions.get(word, ()):
                    if helper.point is launch.point and helper.function.span not in found:
                        found[helper.function.span] = helper
                        pending.append(helper)
        return [found[span] for span in sorted(found)]

    @cached_property
    def impl_guards(self) -> dict[str, str] | None:
        """The condition under which each impl file is built. None if its CMakeLists.txt does not name them."""
        path = f"{self.checkout.impl_dir}/CMakeLists.txt"
        stems = {basename(file).removesuffix(".cpp"): file for file in self.checkout.impl_files}
        guards: dict[str, str] = {}
        conditions: list[str] = []
        with self.reading():
            for command in self.checkout.source(CMakeSource, path).commands if self.checkout.has(path) else ():
                words = [word.text.removesuffix(".cpp") for word in command.arguments]
                if command.name == "if":
                    conditions.append(" ".join(words))
                elif command.name == "endif":
                    conditions = conditions[:-1]
                guards.update({stems[word]: A5_GUARD * (A5_GUARD in conditions) for word in words if word in stems})
        return guards or None

    def guard_of(self, launch: Launch) -> str:
        """The condition under which a launch function exists."""
        in_file = launch.source.guard(launch.function.span.start)
        by_name = A5_GUARD if "ascend950" in basename(launch.point.path) else ""
        of_file = (self.impl_guards or {}).get(launch.point.path, by_name)
        return " && ".join(dict.fromkeys(filter(None, (of_file, in_file))))
