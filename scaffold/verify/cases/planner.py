"""An operator's basic cases. Everything about shapes and limits comes from the model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, islice, product
from math import gcd
from typing import NamedTuple

from scaffold.errors import BadInput, Location, Problem
from scaffold.model import limits
from scaffold.model.dtypes import DType
from scaffold.model.fit import nearest_shape
from scaffold.model.operator import TRANSPOSE_NAMES, TRANSPOSES, Operator
from scaffold.model.patterns.base import RANKS_DIVIDE_N
from scaffold.model.patterns.experts import Routing
from scaffold.model.reference.routings import routings_of
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.model.tilings import tiling_for
from scaffold.spec.shapes import ShapeRow
from scaffold.verify.cases.case import CASE_ID, Case

HARNESS_COMM = Comm(interval=10, tile_m=64, block_m=64, data_split=16, npu_split=1)
"""What the harness's accuracy mode passes, whatever the example uses."""

_GROWTH_STEPS = 400
_WIDE_ROW = 4096
"""No piece of a pass over rows has more columns."""


class Planner(NamedTuple):
    operator: Operator
    cores: int

    def objections(self, case: Case) -> list[str]:
        """Why the pattern cannot run this case. Empty if it can."""
        tiling = case.tiling or self.chosen(case.workload, case.dtype)
        own = [each.message for each in limits.broken(self.operator, case.workload, tiling, self.cores)]
        return own or (self.objections(case.earlier) if case.earlier else [])

    def chosen(self, workload: Workload, dtype: DType) -> Tiling:
        """The tiling that the example and the binding use."""
        return tiling_for(self.operator, workload, dtype, self.cores)

    def objections_to_ranks(self, ranks: int) -> list[str]:
        return self.objections(Case(self.near(1, 1, 1, ranks), self.operator.dtypes[0], True))

    def default(self, rank_counts: Sequence[int]) -> list[Case]:
        op = self.operator
        cases = []
        # Every compiled configuration runs once. Rank counts take turns, so that more of them cost little.
        for turn, (dtype, tile, transposes) in enumerate(product(op.dtypes, op.tiles, op.transposes)):
            ranks = rank_counts[(turn + turn // len(op.transposes)) % len(rank_counts)]
            cases.append(Case(self.ragged(ranks, tile, transposes), dtype, True, op.tiling(tile)))
        for turn, ranks in enumerate(rank_counts):
            cases += self._for_ranks(ranks, turn)
        return self._possible(cases)

    def quick(self, rank_counts: Sequence[int]) -> list[Case]:
        """The example has the first dtype and the harness gets the last, so that only one impl file is compiled."""
        op, dtype = self.operator, self.operator.dtypes[-1]
        first = self.ragged(rank_counts[0], op.tiles[0])
        examples = self._with_wide_rows(first) if op.works_on_rows else [first]
        cases = [Case(each, op.dtypes[0], True) for each in examples]
        for ranks in rank_counts:
            cases.append(self.deep(ranks, dtype, self.tiling(op.tiles[0], interval=1)))
            cases.append(
                Case(self.ragged(ranks, op.tiles[-1], op.transposes[-1]), dtype, False, op.tiling(op.tiles[-1]))
            )
        return self._possible(cases)

    def for_rows(
        self, rows: Sequence[ShapeRow], rank_counts: Sequence[int], *, strict: bool = True
    ) -> tuple[list[Case], list[str]]:
        """The cases, and a note on each row and rank count that cannot run. With `strict`, every row must run."""
        op = self.operator
        cases, notes, problems = [], [], []
        for row in rows:
            transposes = (row.trans_a, row.trans_b)
            if transposes not in op.transposes:
                cause = f"{op.names.snake} has no {TRANSPOSE_NAMES[transposes]} layout."
                problems.append(Problem(cause, "Drop the row, or add that to the spec's transposes.", row.where))
                notes.append(f"{row.where}: Not run: {cause}")
                continue
            refusals = []
            for ranks in rank_counts:
                workload = op.workload(row.m, row.n, row.k, ranks, transposes)
                if objections := self.objections(Case(workload, op.dtypes[0], True)):
                    refusals.append(f"Not run on {ranks} ranks: {'; '.join(objections)}.")
                    continue
                chosen = [Case(workload, dtype, True, self.chosen(workload, dtype)) for dtype in op.dtypes]
                tiling = None if transposes == op.transposes[0] else chosen[0].tiling
                cases += [*chosen, chosen[0]._replace(exact=False, tiling=tiling)]
            if len(refusals) == len(rank_counts):
                problems.append(Problem(" ".join(refusals), "Change the row, or the rank counts.", row.where))
            notes += [f"{row.where}: {refusal}" for refusal in refusals]
        if strict and problems:
            raise BadInput(*problems)
        return list(dict.fromkeys(cases)), notes

    def for_sweep(self, ranks: int) -> Workload:
        op = self.operator
        return self.deep(ranks, op.dtypes[0], self.tiling(op.tiles[0], interval=1)).workload

    def parse(self, text: str) -> Case:
        op = self.operator

        def wrong(cause: str) -> BadInput:
            return BadInput(Problem(cause, "Copy a case from a report on this operator.", Location("--case")))

        if not (match := CASE_ID.fullmatch(text)):
            raise wrong(f"{text!r} is not the name of a case.")
        ranks, dtype_name, layout, m, n, k, experts, routing, data, tile_m, *rest = match.groups()
        comm, after = rest[:5], rest[5:]
        dtype = next((each for each in op.dtypes if each.name == dtype_name), None)
        tile = next((each for each in op.tiles if tile_m is None or each.m == int(tile_m)), None)
        if dtype is None or tile is None or TRANSPOSES[layout] not in op.transposes:
            raise wrong(f"{op.names.snake} does not have this dtype, tile or transpose.")
        workload = op.workload(int(m), int(n), int(k), int(ranks), TRANSPOSES[layout])
        case = Case(workload, dtype, data != "real", Tiling(tile, Comm(*map(int, comm))) if tile_m else None)
        if (experts or routing) and not op.pattern.grouped:
            raise wrong(f"{op.names.snake} has no experts.")
        if routing and routing not in routings_of(op.pattern):
            raise wrong(f"That routing needs top_k or capacity, which {op.names.snake} does not have.")
        case = case._replace(routing=Routing(routing or Routing.UNEVEN), large=data == "large")
        if case.large and (case.tiling is None or routing or after[0]):
            raise wrong("A large case runs through the harness, alone, and with the tokens spread evenly.")
        if experts:
            case = case.with_experts(int(experts))
        if after[0]:
            case = case._replace(after=(int(after[0]), int(after[1]), int(after[2])))
        if case.tiling is None and case.other_experts:
            raise wrong("The example has only the spec's number of experts.")
        if case.tiling is None and (dtype, case.transposes) != (op.dtypes[0], op.transposes[0]):
            raise wrong("The example has only the first dtype and the first transposes.")
        if objections := self.objections(case):
            raise wrong(f"In this case {'; '.join(objections)}.")
        return case

    def ragged(self, ranks: int, tile: Tile, transposes: tuple[bool, bool] | None = None) -> Workload:
        """Whole tiles and an odd remainder along every side."""
        return self.near(2 * tile.m + 37, self.columns(tile.n + 43, ranks), tile.k + tile.l0_k + 7, ranks, transposes)

    def columns(self, width: int, ranks: int) -> int:
        """An N that gives the product's share on each rank this width, where the pattern shares its columns out."""
        return width * ranks if RANKS_DIVIDE_N in self.operator.pattern.conditions else width

    def deep(self, ranks: int, dtype: DType, tiling: Tiling, transposes: tuple[bool, bool] | None = None) -> Case:
        """The fewest rows with which a stage is used again."""
        op, tile = self.operator, tiling.tile
        # With three tiles in a row, rounds end in the middle of a band of rows.
        n = self.columns((2 if op.works_on_rows else 1) * tile.n + 43, ranks)
        workloads = (self.near(m, n, 23, ranks, transposes) for m in count(37, tile.m))
        return Case(self.with_rounds(workloads, tiling, 2 * limits.STAGES), dtype, True, tiling)

    def with_rounds(self, growing: Iterator[Workload], tiling: Tiling, rounds: int) -> Workload:
        """The first workload with so many rounds, or the last that was tried if the spec's conditions allow none."""
        for workload in islice(growing, _GROWTH_STEPS):
            if limits.rounds(self.operator, workload, tiling, self.cores) >= rounds:
                break
        return workload

    def _with_wide_rows(self, w: Workload) -> list[Workload]:
        """With rows that take several pieces. Experts' weights that were both wide and deep would take gigabytes."""
        op, n = self.operator, w.n + self.columns(_WIDE_ROW, w.ranks)
        k = w.k + _WIDE_ROW * bool(op.prologue or op.pattern.combines)
        sides = [(n, w.k), (w.n, k)] if op.pattern.grouped and k > w.k else [(n, k)]
        return [self.near(w.m // 6, *each, w.ranks) for each in sides]

    def _for_ranks(self, ranks: int, turn: int) -> Iterator[Case]:
        op = self.operator
        dtype, other_dtype = (op.dtypes[(turn + step) % len(op.dtypes)] for step in (0, 1))
        tile, other_tile = (op.tiles[(turn + step) % len(op.tiles)] for step in (0, 1))
        yield Case(self.ragged(ranks, op.tiles[0]), op.dtypes[0], True)
        yield self.deep(ranks, dtype, self.tiling(tile, interval=1))
        # Pieces that do not divide a block, and peers shared out among the cores.
        npu_split = max(split for split in range(1, 5) if ranks % split == 0)
        block_m = gcd(32, other_tile.m)
        odd = self.tiling(other_tile, interval=2, tile_m=24, block_m=block_m, data_split=5, npu_split=npu_split)
        yield self.deep(ranks, other_dtype, odd, op.transposes[-1 - turn % len(op.transposes)])
        yield Case(self.near(1, 1, 1, ranks), dtype, True, op.tiling(tile))
        aligned = self.near(ranks * tile.m, self.columns(2 * tile.n, ranks), 3 * tile.k, ranks)
        for each in op.dtypes:
            as_harness = Case(aligned, each, False, Tiling(op.tiles[0], HARNESS_COMM))
            yield as_harness._replace(tiling=op.tiling()) if self.objections(as_harness) else as_harness

    def tiling(self, tile: Tile, **changes: int) -> Tiling:
        return Tiling(tile, self.operator.comm._replace(**changes))

    def near(self, m: int, n: int, k: int, ranks: int, transposes: tuple[bool, bool] | None = None) -> Workload:
        """The workload nearest to these sides that the pattern and the spec's conditions allow."""
        op = self.operator
        n += -n % self.columns(1, ranks)
        if op.requires:
            m, n, k = nearest_shape(op.shape_conditions, (op.workload(m, n, k, ranks),))
        workloads = [op.workload(rows, n, k, ranks, transposes) for rows in range(m, m + ranks)]
        return min(workloads, key=lambda each: len(limits.broken(op, each, op.tiling(), self.cores)))

    def _possible(self, cases: list[Case]) -> list[Case]:
        return [case for case in dict.fromkeys(cases) if not self.objections(case)]
