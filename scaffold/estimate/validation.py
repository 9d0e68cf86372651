"""Says how far an estimate can be trusted."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from scaffold.estimate.timer import Timer
from scaffold.model.arch import ATLAS_A2, SERVER_RANKS
from scaffold.model.dtypes import INT8, DType
from scaffold.sim.timing.costs import CHIPS, Chip

_MEASURED_KERNELS = ("allgather_matmul_dequant", "allgather_matmul_dequant_bias")
"""The only fused kernels with published times. Those are on 8 ranks of Atlas A2 and A3."""
_MEASURED_PATTERN = "allgather_matmul"


def outside_validation(timer: Timer, dtype: DType, rank_counts: Collection[int]) -> Iterator[str]:
    chip, example = timer.chip, timer.example
    if chip.arch != ATLAS_A2:
        yield f"the chip {chip.title}"
    elif chip.cores != CHIPS[chip.name].cores:
        yield f"{chip.cores} cube cores"
    if timer.pattern is None or timer.pattern.name != _MEASURED_PATTERN:
        yield f"the pattern {timer.pattern.name if timer.pattern else f'of {example.name}'}"
    if example.name not in _MEASURED_KERNELS or example.is_generated:
        yield f"the kernel of {example.name}"
    if dtype != INT8:
        yield f"{dtype.name} inputs"
    yield from (f"{count} rank{'s' * (count > 1)}" for count in sorted(rank_counts) if count != SERVER_RANKS)


def caveat(chip: Chip, outside: Collection[str]) -> str:
    """The sentences on the model's accuracy, with which every report ends."""
    text = f"These are estimates from a model of {chip.title} with {chip.cores} cube cores, and not measurements. "
    text += chip.validation
    if outside:
        *others, last = outside
        listed = f"{', '.join(others)} or {last}" if others else last
        text += f" The model was not validated for {listed}, so the error may be larger here."
    return text
