"""Cases for what goes wrong only at real sizes. Each is large in one way and thin in the others, so it is cheap."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import count, product
from math import gcd, prod
from typing import NamedTuple

from scaffold.model.arch import MAX_RANKS, SERVER_RANKS
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import RANKS_DIVIDE_M
from scaffold.model.patterns.experts import Routing
from scaffold.model.pipelines import slots, strips
from scaffold.model.reference.routings import can_pass_capacity
from scaffold.model.sizes import Tile, Tiling, Workload
from scaffold.model.tilings import default_tiling
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner

Transposes = tuple[bool, bool]

PAST_16_BITS = 65_536 + 1_031
"""Odd, and far enough past the limit that exact weights, of which few are not zero, have terms beyond it."""
BAND_TILES = 17
"""A prime, so that the last band of a swizzle is ragged whatever its width. Bands of 7 or 8 tiles make three."""
MANY_TILES = 2_100
"""More than an 8192 x 8192 product has. Where the product goes in rounds, they make over a hundred."""
MANY_EXPERTS = 67
_TABLE_ENTRIES = 2048
"""More counts than this go through UB in several pieces."""
_CAPACITY_TOKENS = tuple(211 << doublings for doublings in range(9))
_TUNED_TILINGS = 4
_MODEL_SHAPES = ((2, 8192, 1024), (64, 8192, 4096), (2048, 8192, 4096))
"""A layer at decode, middle and prefill sizes. M is for each rank."""
_LONG_SIDE = 2000
_MOST_ELEMENTS = 30 * 10**6
_UNPADDED_K = 512
"""Rows of A are padded to 512 bytes in a stage."""


class Hazard(NamedTuple):
    what: str
    """Completes "Not exercised: ..."."""
    case: Case


def hazard_cases(planner: Planner, ranks: int, more_ranks: Sequence[int] = ()) -> tuple[list[Case], list[str]]:
    """The cases, and a note on each that the operator cannot run. Those that need no other count have `ranks`."""
    op, hazards = planner.operator, _hazards(planner, ranks, more_ranks)
    wanted = (
        _hazards(planner._replace(operator=op._replace(requires=())), ranks, more_ranks) if op.requires else hazards
    )
    cases, notes = [], []
    for (what, case), (_, free) in zip(hazards, wanted, strict=True):
        if objections := planner.objections(case) or _reasons_to_skip(op, case.workload, free.workload):
            notes.append(f"Not exercised: {what}, since {'; '.join(objections)}.")
        else:
            cases.append(case)
    return cases, list(dict.fromkeys(notes))


def _hazards(planner: Planner, ranks: int, more_ranks: Sequence[int]) -> list[Hazard]:
    maker = _HazardMaker(planner, ranks)
    # An epilogue computes whole rows of a tile however thin the shape is, and on every rank.
    alone = planner.operator.vector_passes and 1 in more_ranks
    tall = _HazardMaker(planner, 1) if alone and not planner.objections_to_ranks(1) else maker
    hazards = [*maker.sizes(), *maker.tilings(), *maker.routings(), *maker.defaults(), *maker.tuned(), tall.tall()]
    # Two ranks each sum everything, and leave the slots for sums unused.
    three = planner.operator.pattern.shares_sums and more_ranks and ranks < 3 and not planner.objections_to_ranks(3)
    hazards += (_HazardMaker(planner, 3) if three else maker).aligned_copies()
    return hazards + [hazard for other in more_ranks for hazard in _HazardMaker(planner, other).rank_count()]


def _reasons_to_skip(op: Operator, workload: Workload, wanted: Workload) -> list[str]:
    """The spec's conditions may rule out the size that a case is meant to test, or make it too expensive."""
    longest = max(wanted[:3])
    spare = 64 * (longest == PAST_16_BITS)  # Rounded down to a multiple of 64, it is still far past the limit.
    if max(workload[:3]) < longest - spare and longest > _LONG_SIDE:
        return ["the spec's conditions allow no such size"]
    sizes = [each.ranks * sum(prod(tensor.dims(each)) for tensor in op.tensors) for each in (workload, wanted)]
    return ["the spec's conditions make it too large"] * (sizes[0] > max(2 * sizes[1], _MOST_ELEMENTS))


def _extremes(layouts: Sequence[Transposes], measure: Callable[[bool, bool], int]) -> list[Transposes]:
    """The least and the greatest by some measure of whether A and B are transposed, or one if all are equal."""
    return list(dict.fromkeys(pick(layouts, key=lambda layout: measure(*layout)) for pick in (min, max)))


class _HazardMaker:
    def __init__(self, planner: Planner, ranks: int) -> None:
        self._planner, self._operator, self._ranks = planner, planner.operator, ranks
        self._tile = self._operator.tiles[0]
        self._made = 0

    def sizes(self) -> Iterator[Hazard]:
        op, tile = self._operator, self._tile
        widest = max(op.tiles, key=lambda each: each.n)
        few = self._rows(5)  # Each vector core needs two rows to have a stride between them.
        one = Routing.ONE_RECEIVER
        yield Hazard("M of 1", self._case(1, tile.n + 43, tile.k + 7))
        # A long side is the distance between rows in one layout, and the number of rows in the other.
        for layout in _extremes(op.transposes, lambda a, b: b):
            n = self._planner.columns(PAST_16_BITS, self._ranks)
            yield Hazard("N past 65,535", self._case(few, n, 3, layout, widest, one, experts=2))
        for layout in _extremes(op.transposes, lambda a, b: 2 * a - b) * op.pattern.multiplies:
            yield Hazard("K past 65,535", self._case(few, 17, PAST_16_BITS, layout, tile, one, experts=2, interval=1))

        narrowest = min(op.tiles, key=lambda each: each.n)
        wide = self._case(self._rows(1), MANY_TILES * narrowest.n + 5, 2, None, narrowest, one, experts=1, interval=1)
        yield Hazard("thousands of tiles", wide)
        for m, n, k in ((1, PAST_16_BITS, 2), (1, 3, PAST_16_BITS)):
            example = self._planner.near(self._rows(m), n, k, self._ranks)
            yield Hazard("the example with a side past 65,535", Case(example, op.dtypes[0], True))

        # The intervals let one round hold all the rows, since some patterns swizzle each round by itself.
        m, n = self._rows(tile.m + 3), (BAND_TILES - 1) * tile.n + 5
        yield Hazard("swizzle bands along N", self._case(m, n, 5, routing=one, experts=1, interval=2))
        m, n = self._rows((BAND_TILES - 1) * tile.m + 5), tile.n + 3
        yield Hazard("swizzle bands along M", self._case(m, n, 5, routing=one, experts=1, interval=BAND_TILES))

        if not (op.pattern.pipeline.computes_first or op.pattern.grouped):
            yield Hazard("tiles that ranks share", self._case(self._rows(tile.m - 11), tile.n + 43, 23))

        # Stages have other places for another K, and an odd number of rounds ends in the stage that comes next.
        earlier = self._planner.near(self._rows(2 * tile.m + 9), 75, 2 * tile.k + 9, self._ranks)
        later = self._case(self._rows(tile.m + 21), tile.n + 11, 29, interval=1)
        yield Hazard("another shape on the same buffers", later._replace(after=(earlier.m, earlier.n, earlier.k)))

    def aligned_copies(self) -> Iterator[Hazard]:
        op, tile = self._operator, self._tile
        if op.pattern.pipeline.computes_first and slots.aligns_operands(op):
            # Lines of over 512 bytes, which enough tiles read in enough rounds.
            # With two swizzle bands, the last round reads the first line of A's copy, which follows the slots.
            n, k = max(13 * tile.n, _UNPADDED_K) + 3, _UNPADDED_K + 5
            growing = (self._planner.near(m, n, k, self._ranks) for m in count(_UNPADDED_K + 9, tile.m))
            m = self._planner.with_rounds(growing, self._planner.tiling(tile, interval=1), slots.ROUNDS_WORTH_A_COPY).m
            for layout in _extremes(op.transposes, lambda a, b: a + b):
                yield Hazard("aligned copies of A and B", self._case(m, n, k, layout, interval=1))

    def tilings(self) -> Iterator[Hazard]:
        """Whole rounds of whole tiles, with no padding to hide an overlap, at both ends of what a tiling may be."""
        op, tile, one = self._operator, self._tile, Routing.ONE_RECEIVER
        # Enough tasks for every core: rows of A are shared out in blocks, and a product in tiles.
        n = self._planner.cores * tile.n // 2 if op.pattern.pipeline.computes_first else tile.n
        block_m = gcd(8, tile.m)
        k = 16 if op.pattern.pipeline.computes_first else _UNPADDED_K
        cores = {"data_split": min(self._planner.cores, op.arch.cores), "npu_split": 1}  # No device has fewer.
        full = self._case(self._rows(2 * tile.m), n, k, None, tile, one, interval=1, block_m=block_m, **cores)
        yield Hazard("whole rounds on every core", full)

        m, n = self._rows(tile.m + 37), tile.n + 43
        yield Hazard("the smallest pieces", self._case(m, n, 23, routing=one, tile_m=2, data_split=1, npu_split=1))
        sizes = range(2, op.arch.ub // tile.n, 2)
        case = self._case(m, n, tile.n + 23, routing=one, block_m=tile.m)
        assert case.tiling
        comm = case.tiling.comm

        def with_pieces(tile_m: int) -> Case:
            return case._replace(tiling=Tiling(tile, comm._replace(tile_m=tile_m)))

        too_large = bisect_left(sizes, True, key=lambda size: bool(self._planner.objections(with_pieces(size))))
        yield Hazard("the largest pieces", with_pieces(sizes[max(0, too_large - 1)]))

    def tall(self) -> Hazard:
        """This costs the most, so it runs in one layout. If the rows of A go in rounds, there are over 100 rounds."""
        op = self._operator
        layout, tile = _extremes(op.transposes, lambda a, b: a)[-1], max(op.tiles, key=lambda each: each.m)
        case = self._case(
            PAST_16_BITS // (op.pattern.top_k or 1), 3, 2, layout, tile, Routing.ONE_EXPERT, interval=1, npu_split=1
        )
        return Hazard(f"{'M x top_k' if op.pattern.top_k else 'M'} past 65,535", case)

    def routings(self) -> Iterator[Hazard]:
        if not self._operator.pattern.grouped:
            return
        m = 3 * self._tile.m + 37
        for what, routing in (
            ("an idle sender", Routing.IDLE_SENDER),
            ("an idle receiver", Routing.IDLE_RECEIVER),
            ("no tokens at all", Routing.NO_TOKENS),
            ("every token for one expert", Routing.ONE_EXPERT),
            ("every token for one rank", Routing.ONE_RECEIVER),
        ):
            yield Hazard(what, self._case(m, self._tile.n + 3, 19, routing=routing, interval=1))
        many = self._case(2 * self._ranks * MANY_EXPERTS, 21, 19, routing=Routing.EVERY_EXPERT, experts=MANY_EXPERTS)
        yield Hazard("many experts on a rank", many)
        yield Hazard("a long token table", self._case(9, 3, 2, experts=_TABLE_ENTRIES // self._ranks + 1))
        if self._operator.pattern.top_k:
            for what, routing in (("repeated ids", Routing.REPEATED_IDS), ("ids that name no expert", Routing.BAD_IDS)):
                yield Hazard(what, self._case(m, self._tile.n + 3, 19, routing=routing, interval=1))
        if self._operator.pattern.capacity:
            yield from self._at_capacity()

    def _at_capacity(self) -> Iterator[Hazard]:
        """On the fewest ranks and tokens with which one rank can be sent more rows than it may take."""
        makers = [_HazardMaker(self._planner, ranks) for ranks in (self._ranks, 3, 4, SERVER_RANKS, MAX_RANKS)]
        growing = (maker._case(m, 22, 19, interval=1) for m in _CAPACITY_TOKENS for maker in makers)
        passing = (each for each in growing if can_pass_capacity(self._operator.pattern, each.workload))
        if case := next((each for each in passing if not self._planner.objections(each)), None):
            yield Hazard("a rank at its capacity", case._replace(routing=Routing.AT_CAPACITY))
            yield Hazard("a rank one row past its capacity", case._replace(routing=Routing.PAST_CAPACITY))

    def defaults(self) -> Iterator[Hazard]:
        """The tilings that the rule gives a model's layers, on a small shape, and the example with every tile."""
        op, planner, ranks = self._operator, self._planner, self._ranks
        if not op.tiling_follows_shape:
            return
        # The spec's conditions may rule these shapes out, but not their tilings.
        free = op._replace(requires=())
        for m, n, k in _MODEL_SHAPES:
            tiling = default_tiling(free, op.workload(m * ranks, n, k, ranks), planner.cores)
            yield Hazard(
                "a default tiling", self._case(self._rows(37), 299, 23, tile=tiling.tile, **tiling.comm._asdict())
            )
        for tile in op.tiles if len(op.tiles) > 1 else ():
            sides = product((5, tile.m, 2 * tile.m), (43, tile.n, 3 * tile.n, planner.cores * tile.n))
            for shape in ((self._rows(m), n, 19) for m, n in sides):
                if default_tiling(free, op.workload(*shape, ranks), planner.cores).tile == tile:
                    yield Hazard("the example with every tile", Case(planner.near(*shape, ranks), op.dtypes[0], True))
                    break

    def tuned(self) -> Iterator[Hazard]:
        """The spec's tuned tilings, on a small shape. Their own shapes are too expensive for every run."""
        tilings = dict.fromkeys((each.workload.ranks, each.dtype, each.tiling) for each in self._operator.tuned)
        for ranks, dtype, tiling in list(tilings)[:_TUNED_TILINGS]:
            ranks = self._ranks if self._ranks % tiling.comm.npu_split == 0 else ranks
            yield Hazard("a tuned tiling", Case(self._planner.ragged(ranks, tiling.tile), dtype, True, tiling))

    def rank_count(self) -> Iterator[Hazard]:
        """Enough rounds to use a stage again, and enough tiles that every rank has some."""
        op, tile, what = self._operator, self._tile, f"{self._ranks} ranks"
        experts = 0
        if op.pattern.pipeline.computes_first and op.pattern.grouped:
            # Each expert has its own row of tiles. D has room for the rows of all ranks, so they must be few.
            m = (3 if self._ranks <= SERVER_RANKS else 1) * self._ranks * op.experts_per_rank
            n = slots.STAGES * self._planner.cores // op.experts_per_rank * tile.n + 43
        elif op.pattern.pipeline.computes_first:
            m = self._rows(3)
            tiling = self._planner.tiling(tile, interval=1)
            workloads = (op.workload(m, n, 19, self._ranks) for n in count(43, tile.n))
            n = self._planner.with_rounds(workloads, tiling, slots.STAGES + 1).n
        elif op.pattern.top_k:
            # Rows that go one by one are expensive. But each expert has a strip of its own, however few its rows are.
            experts = strips.SYMMETRIC_STAGES * self._ranks + 1
            m, n = experts * self._ranks // op.pattern.top_k + 1, 27
        else:
            m, n = self._rows(strips.SYMMETRIC_STAGES * tile.m + 5) * (self._ranks if op.pattern.grouped else 1), 27
        yield Hazard(what, self._case(m, n, 19, routing=Routing.EVERY_EXPERT, experts=experts, interval=1, npu_split=1))
        if self._ranks == SERVER_RANKS:
            workload = self._planner.near(tile.m + 37, tile.n + 43, 23, self._ranks)
            yield Hazard(f"the example on {what}", Case(workload, op.dtypes[0], False))

    def _rows(self, rows: int) -> int:
        """An M that leaves each peer this many rows, where the pattern shares them out."""
        return rows * self._ranks if RANKS_DIVIDE_M in self._operator.pattern.conditions else rows

    def _case(
        self,
        m: int,
        n: int,
        k: int,
        transposes: Transposes | None = None,
        tile: Tile | None = None,
        routing: Routing = Routing.UNEVEN,
        experts: int = 0,
        **comm: int,
    ) -> Case:
        """The dtypes take turns. `routing` and `experts`, for each rank, apply only where the pattern has experts."""
        op = self._operator
        tiling = self._planner.tiling(tile or self._tile, **comm)
        self._made += 1
        dtype = op.dtypes[self._made % len(op.dtypes)]
        case = Case(self._planner.near(m, n, k, self._ranks, transposes), dtype, True, tiling)
        if op.pattern.grouped:
            case = case._replace(routing=routing).with_experts(experts or op.experts_per_rank)
        return case
