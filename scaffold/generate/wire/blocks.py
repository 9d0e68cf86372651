"""All the blocks that an example needs: those that the tree has for it, and the missing ones derived from its files."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import dirname
from typing import Any

from scaffold.check.rules.scripts import is_verified
from scaffold.checkout import Block, Entry, TouchPoint
from scaffold.checkout.example import DEVICE_TYPES, Example, Mention
from scaffold.checkout.index import Launch, TreeIndex
from scaffold.checkout.points.docs import AbbreviationTable, OperatorTable
from scaffold.checkout.points.harness import DeviceIncludes, HostIncludes, LaunchFunctions, Registrations, guard_of
from scaffold.checkout.points.info import Abbreviations, Enumerators, OperatorNames
from scaffold.checkout.points.lists import ExampleList
from scaffold.checkout.points.script import DEFAULT, GeneratorArms, VerifyBranches
from scaffold.checkout.points.variants import ENGINE, EngineChoice, EngineSettings, PerformanceArms, TileDepths
from scaffold.checkout.source import Splice, spliced
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.wire.launcher import CannotDerive, derive_launcher
from scaffold.generate.wire.listing import listing_of
from scaffold.generate.wire.script import ScriptCommands, derive_commands
from scaffold.markup.markdown import escape
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.names import Names
from scaffold.model.wiring import Wiring


def _present(point: TouchPoint[Any], entry: Entry, guard: str = "") -> Block:
    return Block(point.id, entry.key, point.source().dedented(entry.span), guard)


class ExampleWiring:
    """`names` holds the example's own names, and the abbreviation to register."""

    def __init__(self, index: TreeIndex, example: Example, abbr: str) -> None:
        if not example.host:
            cause = f"{example.name} has no REGISTER_OPERATOR, so nothing can create its host class."
            hint = f"Add {example.name}_host.h with a CatccosOperator, as step 3 of the harness's README describes."
            raise BadInput(Problem(cause, hint, Location(example.folder)))
        self.index, self.points, self.example = index, index.points, example
        self.host = example.host.registered.source
        self.enums = index.enumerators.get(example.name) or [example.name.upper()]
        self.names = Names(example.name, abbr, example.pascal, self.enums[0])
        self.derived: list[str] = []
        """What was worked out rather than found, for the user to read over."""

    def own_host(self) -> bytes:
        """The host header as the harness needs it: returning only its own enumerators, and without device types."""
        example = self.example
        changes = [(each, self.names.enum) for each in example.kernel_types if each.name not in self.enums]
        changes += [(each, DEVICE_TYPES[each.name]) for each in self._replaceable_types()]
        splices = (Splice(old.offset, old.offset + len(old.name), new.encode()) for old, new in changes)
        return spliced(self.host.data, splices)

    def _replaceable_types(self) -> list[Mention]:
        """The uses of device types that have a host counterpart, or for which only the size matters."""
        code, uses = self.host.code, self.example.device_types_in_host
        alike = ("float16_t", "float32_t")
        return [use for use in uses if use.name in alike or code.endswith(b"sizeof(", 0, use.offset)]

    def basics(self) -> list[Block]:
        """What it needs to be built, and to have a name of its own."""
        names, listing = self.names, self.points.one(ExampleList)
        listed = self.index.table(ExampleList).get(names.snake)
        example = Block(listing.id, names.snake, names.snake)
        if listed and listed.value:
            example = _present(listing, listed)._replace(beside=names.snake)
        enum = self.points.one(Enumerators).id
        return [
            example,
            *(Block(enum, each, f"{each},") for each in self.enums),
            *self.points.one(OperatorNames).blocks(self._wiring),
        ]

    @cached_property
    def _wiring(self) -> Wiring:
        return Wiring(self.names, self.example.arch, (), "", "", listing_of(self.example, ()))

    def docs_cells(self, blocks: list[Block]) -> dict[str, str]:
        """Its row in the table of operators."""
        example, cells = self.example, {}
        for point in self.points.all(OperatorTable):
            row = self.index.table(OperatorTable).get(example.name)
            registry = self.points.one(Registrations).id
            dtypes = dict.fromkeys(block.key.partition(" ")[2] for block in blocks if block.point == registry)
            cells = point.cells(self._wiring._replace(listing=listing_of(example, list(dtypes))))
            cells.update(next((each for each, span in point.records(point.source()) if row and span == row.span), {}))
            kernels = (f"`{path.removeprefix('include/catccos/')}`" for path in example.kernels)
            readme = "README.md" * example.checkout.has(f"{example.folder}/README.md")
            cells.update(
                kernel=" + ".join(kernels) or "-", example=f"[{escape(example.name)}](../{example.folder}/{readme})"
            )
        return cells

    def harness(self) -> list[Block]:
        """Raises Underivable if a launch function or a script's line is missing and cannot be worked out."""
        for use in self.example.device_types_in_host:
            if use not in self._replaceable_types():
                where = f"{self.host.path}:{self.host.line(use.offset)}"
                raise CannotDerive(f"the harness's host compiler does not know {use.name} ({where})")
        points, hosted = self.points, self.index.hosts.get(self.example.name)
        guard = hosted.guard if hosted else guard_of(self.example.arch)
        return [
            points.one(HostIncludes).include(self.host.path.removeprefix("examples/"), guard),
            *self._launchers(),
            *points.one(Abbreviations).blocks(self._wiring),
            *self._script(),
            *self._variants(),
            *(block for point in points.all(AbbreviationTable) for block in point.blocks(self._wiring)),
        ]

    def _includes(self, path: str, guard: str) -> list[Block]:
        point = next(point for point in self.points.all(DeviceIncludes) if point.path == path)
        present = [entry for entry in point.entries() if dirname(entry.key) == self.example.name]
        if present:
            return [_present(point, entry, entry.guard) for entry in present]
        example = self.example
        used = example.included(example.sources[-1]) if example.checkout.has(example.main) else example.headers
        headers = (header for header in used if header in example.headers and header != self.host.path)
        return [point.include(header.removeprefix("examples/"), guard) for header in headers]

    def _existing(self, launch: Launch, enum: str, dtype: str) -> list[Block]:
        guard = launch.source.guard(launch.function.span.start)
        kernel = launch.function.name.removeprefix("Launch").removesuffix(dtype)
        return [
            *self._includes(launch.point.path, guard),
            *(
                Block(launch.point.id, each.function.name, each.source.dedented(each.function.span), guard)
                for each in self.index.with_helpers(launch)
            ),
            self.points.one(Registrations).line(kernel, enum, dtype, self.index.guard_of(launch)),
        ]

    def _launchers(self) -> list[Block]:
        # An example that repeats another's registered name does not own the launch functions of that name.
        dtypes = INPUT_DTYPES.values() if self.index.registered[self.names.pascal][0] is self.example else ()
        wanted = {f"{self.names.enum} {each.enum}": self.names.launcher(each) for each in dtypes}
        wanted.update({entry.key: entry.value for entry in self.index.registrations_of(self.example)})
        blocks = [
            block
            for key, name in wanted.items()
            for launch in self.index.functions.get(name, [])[:1]
            for block in self._existing(launch, *key.split())
        ]
        if blocks:
            return list(dict.fromkeys(blocks))
        dtype, functions = derive_launcher(self.example, self.names)
        path = self.example.checkout.impl_file(self.example.arch, dtype)
        point = next(point for point in self.points.all(LaunchFunctions) if point.path == path)
        self.derived.append(f"the launch function in {path}, from main.cpp")
        registry, guard = self.points.one(Registrations), guard_of(self.example.arch)
        return [
            *self._includes(path, ""),
            *(Block(point.id, name, text) for name, text in functions.items()),
            registry.line(self.names.pascal, self.names.enum, dtype.enum, guard),
        ]

    @cached_property
    def _own_commands(self) -> ScriptCommands:
        commands = derive_commands(self.example)
        self.derived.append(f"the lines in {self.example.checkout.run_script}, from scripts/run.sh")
        return commands

    def _script(self) -> list[Block]:
        index, points, abbr = self.index, self.points, self.names.abbr
        known = index.abbreviations.get(self.example.name, [])
        old = known[0] if known and abbr not in known else abbr

        def pinned(entry: Entry) -> str:
            """Shared generators choose the golden result by a name that they know."""
            return entry.value.replace("${KERNEL_NAME}", old).replace("$KERNEL_NAME", old)

        arm, branches = index.arm_for(old), index.table(VerifyBranches)
        verified = (old in known or old in branches) and is_verified(index, self.example, old)
        generate = pinned(arm) if arm else self._own_commands.generate
        # A derived generator may name its files differently from the one that the branch was written for.
        verify = pinned(branches.get(old) or branches[DEFAULT]) if arm and verified else self._own_commands.verify
        if "DATA_TYPE" in generate and not (arm and verified):
            # The example's own script compares one data type; the harness's arm may make any.
            verify = re.sub(r"(verify_result\.py\S*(?:[\s\\]+\S+){2}[\s\\]+)\d+\b", r"\1${DATA_TYPE}", verify)
        blocks = [points.one(GeneratorArms).arm(abbr, generate)]
        if not (arm and verified and old == abbr):
            blocks.append(points.one(VerifyBranches).branch(abbr, verify))
        if table := index.table(PerformanceArms).get(old):
            blocks.append(points.one(PerformanceArms).arm(abbr, pinned(table)))
        return blocks

    def _variants(self) -> list[Block]:
        enum, settings = self.names.enum, self.index.table(EngineSettings)
        engines = {key: entry for key, entry in self.index.table(EngineChoice).items() if key not in settings}
        wanted = ENGINE.findall(self.example.sources[-1].code.decode(errors="replace"))
        peers = [enum] if enum in engines else [key for key, entry in engines.items() if [entry.value] == wanted]
        blocks = [self.points.one(EngineChoice).like(peer, enum) for peer in peers[:1]]
        if enum in settings:
            blocks = [self.points.one(EngineSettings).setting(enum, settings[enum].value)]
        if enum in self.index.table(TileDepths):
            blocks.append(self.points.one(TileDepths).like(enum, enum))
        return blocks


def by_hand(needs: ExampleWiring, name: str, pascal: str) -> str:
    """What the user can do when the harness's part cannot be worked out."""
    checkout = needs.example.checkout
    return (
        f"Write Launch{pascal}FP16 (or BF16, INT8) in {checkout.impl_dir}/, and the lines for {needs.names.abbr} in "
        f"{checkout.run_script}, where they are missing. "
        f"`coc-scaffold wire {name} --abbr {needs.names.abbr}` then does the rest."
    )
