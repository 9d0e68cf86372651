"""Launches that skip the arithmetic: `estimate` times them, and `verify --large` checks their addresses."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scaffold.model.dtypes import DType
from scaffold.model.patterns.base import Pattern
from scaffold.model.reference.routings import even_routing
from scaffold.model.sizes import Tiling, Workload
from scaffold.model.tensors import Tensor
from scaffold.sim.settings import EXIT_NEEDS_PEERS, Settings
from scaffold.verify.launch.driver import problem_words, tiling_words
from scaffold.verify.launch.ranks import Ranks, RanksFailed, free_address
from scaffold.verify.scratch import scratch_folder, scratch_space

_GRACE_SECONDS = 5


@dataclass(frozen=True)
class Answer:
    folder: Path
    """The ranks' logs, reports and recordings."""
    reply: str
    """The driver's reply. Empty if the ranks failed."""
    failure: RanksFailed | None = None


def once_request(
    workload: Workload,
    dtype: DType,
    tiling: Tiling,
    pattern: Pattern | None,
    slots: Sequence[Tensor | None],
    data_dir: str = "-",
) -> str:
    """With experts, the tokens are spread evenly. `slots` are the tensors in the order of KernelParams."""
    tables = even_routing(pattern, workload) if pattern else [{}]
    words: list[object] = ["once", dtype.code, problem_words(workload), tiling_words(tiling), data_dir, len(tables[0])]
    places = {tensor.name: slot - 2 for slot, tensor in enumerate(slots) if tensor}
    for name, table in tables[0].items():
        words += [places[name], table.size, *(value for rank in tables for value in rank[name].ravel())]
    return " ".join(map(str, words))


class DryRunner:
    """It starts one rank alone, which is enough unless the ranks turn out to exchange flags or tables."""

    def __init__(self, driver: Path, abbreviation: str, settings: Settings, timeout: float) -> None:
        self._driver, self._abbreviation, self._timeout = driver, abbreviation, timeout
        self._settings = settings._replace(dry=True)

    @contextlib.contextmanager
    def ask(self, request: str, ranks: int) -> Iterator[Answer]:
        """The answer's folder lasts as long as the `with` statement."""
        # Where work is dealt out, the first rank gets the most. The last has the largest offsets.
        for started in ([0 if self._settings.records else ranks - 1], range(ranks)):
            with scratch_space():
                scratch = tempfile.TemporaryDirectory(prefix="dry-", dir=scratch_folder("runs"))
            with scratch:
                answer = self._run(request, ranks, started, Path(scratch.name))
                if not (answer.failure and answer.failure.exited_with(EXIT_NEEDS_PEERS)):
                    yield answer
                    return

    def _run(self, request: str, count: int, started: Sequence[int], folder: Path) -> Answer:
        address = free_address()
        environment = {**os.environ, **self._settings._replace(alone=len(started) < count).environment(folder)}

        def command(index: int, replies: int) -> list[object]:
            return [self._driver, self._abbreviation, count, started[index], address, started[index], replies]

        with Ranks(len(started), command, folder, environment, _GRACE_SECONDS) as processes:
            try:
                return Answer(folder, max(processes.ask(request, self._timeout)))
            except RanksFailed as failure:
                return Answer(folder, "", failure)
