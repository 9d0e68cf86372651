"""The one list of touch points that `new`, `sync`, `remove`, `wire`, `list` and `check` all run on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from scaffold.checkout.points.base import Block, TouchPoint
from scaffold.checkout.points.docs import AbbreviationTable, OperatorTable
from scaffold.checkout.points.harness import DeviceIncludes, HostIncludes, LaunchFunctions, Registrations
from scaffold.checkout.points.info import Abbreviations, Enumerators, OperatorNames
from scaffold.checkout.points.lists import ExampleList, GateList
from scaffold.checkout.points.script import GeneratorArms, VerifyBranches
from scaffold.checkout.points.torch import BINDINGS, TorchIncludes, TorchKernels
from scaffold.checkout.points.variants import EngineChoice, EngineSettings, PerformanceArms, TileDepths
from scaffold.checkout.source import Splice, spliced
from scaffold.checkout.tree import Checkout
from scaffold.errors import BadInput, Problem
from scaffold.model.wiring import Wiring

P = TypeVar("P", bound=TouchPoint[Any])


def _points(checkout: Checkout) -> Iterator[TouchPoint[Any]]:
    yield ExampleList(checkout, checkout.examples_cmake)
    yield HostIncludes(checkout, checkout.operator_host)
    for path in checkout.impl_files:
        yield DeviceIncludes(checkout, path)
        yield LaunchFunctions(checkout, path)
    yield Registrations(checkout, checkout.launch_map)
    yield Enumerators(checkout, checkout.info_header)
    yield Abbreviations(checkout, checkout.info_header)
    yield OperatorNames(checkout, checkout.info_header)
    yield GeneratorArms(checkout, checkout.run_script)
    yield VerifyBranches(checkout, checkout.run_script)
    yield PerformanceArms(checkout, checkout.run_script)
    yield EngineChoice(checkout, checkout.harness_main)
    yield EngineSettings(checkout, checkout.harness_main)
    yield TileDepths(checkout, f"{checkout.harness}/include/tiling.h")
    if checkout.has(checkout.harness_readme):
        yield AbbreviationTable(checkout, checkout.harness_readme)
    if checkout.has(checkout.operators_doc):
        yield OperatorTable(checkout, checkout.operators_doc)
    yield GateList(checkout, checkout.gate_script)
    yield TorchKernels(checkout, checkout.examples_cmake)
    yield TorchIncludes(checkout, BINDINGS)


class TouchPoints:
    """A checkout's touch points, in the order of the guide. Nothing is read until it is needed."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._by_id = {point.id: point for point in _points(checkout)}

    def __iter__(self) -> Iterator[TouchPoint[Any]]:
        return iter(self._by_id.values())

    def __getitem__(self, point_id: str) -> TouchPoint[Any]:
        return self._by_id[point_id]

    def get(self, point_id: str) -> TouchPoint[Any] | None:
        """None if the file of a recorded point has left the tree."""
        return self._by_id.get(point_id)

    def all(self, kind: type[P]) -> list[P]:
        return [point for point in self if isinstance(point, kind)]

    def one(self, kind: type[P]) -> P:
        return self.all(kind)[0]

    def blocks(self, wiring: Wiring) -> list[Block]:
        """Everything that an operator puts into shared files. Raises BadInput with every problem."""
        for launcher in wiring.launchers:
            self.checkout.impl_file(wiring.arch, launcher.dtype)
        blocks: list[Block] = []
        problems: list[Problem] = []
        for point in self:
            try:
                blocks += point.blocks(wiring)
            except BadInput as error:
                problems += error.problems
        _raise(problems)
        return blocks

    def add(self, blocks: Iterable[Block], files: Mapping[str, bytes] | None = None) -> dict[str, bytes]:
        """The new bytes of each file that the blocks go into, parsed once. `files` stands in for the disk."""
        edits: dict[str, tuple[bytes, list[Splice]]] = {}
        problems: list[Problem] = []
        for block in blocks:
            point = self[block.point]
            try:
                if point.path not in edits:
                    known = files.get(point.path) if files else None
                    edits[point.path] = self.checkout.read(point.path) if known is None else known, []
                data, splices = edits[point.path]
                splices += point.insertion(data, block)
            except BadInput as error:
                problems += error.problems
        _raise(problems)
        return {path: spliced(*edit) for path, edit in edits.items()}


def _raise(problems: list[Problem]) -> None:
    if problems:
        raise BadInput(*dict.fromkeys(problems))
