"""What a spec resolves to: names, per-rank shapes and maths, tiling, and the use of each buffer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from scaffold.model import limits
from scaffold.model.maths.graph import Op
from scaffold.model.operator import Operator
from scaffold.model.reference.tolerance import tolerance
from scaffold.model.sizes import Tile, Workload
from scaffold.model.tilings import default_tiling, tiling_with_tile
from scaffold.spec.catccos.operator import choices
from scaffold.spec.tables import buffer_table, table

if TYPE_CHECKING:
    from scaffold.model.lower.plan import VectorPass


_PASS_TEXT = "The {name} takes {takes}. Sweeps: {sweeps}; vector instructions: {instructions}; UB buffers: {buffers}."


def _unused(op: Operator) -> Iterator[str]:
    used = {value for program in op.maths.programs for value in program.values}
    for program in op.maths.programs:
        for statement in program.statements:
            if statement.value not in used and statement.value.op is not Op.CONSTANT:
                yield f"Nothing that is stored depends on `{statement.text}`, so the kernel leaves it out."
    for name, _ in op.maths.scalars:
        if not op.reference and not any(value.op is Op.SCALAR and value.name == name for value in used):
            yield f"No statement uses the scalar {name}. It only reaches the kernel's Params."


def notes(op: Operator) -> list[str]:
    """What is allowed, but likely to surprise."""
    found = list(_unused(op))
    if any(tile.m == limits.HARNESS_TILE_M for tile in op.tiles):
        return found
    return [
        *found,
        f"No tile has m = {limits.HARNESS_TILE_M}, the only one that the harness's accuracy mode asks for, so its "
        "run.sh will refuse this operator. The example and `verify` are not affected.",
    ]


def _pass(lowered: VectorPass) -> dict[str, Any]:
    return {
        "name": re.sub(r"\B([A-Z])", r"_\1", lowered.role).lower(),
        "takes": "bands of whole rows" if lowered.by_rows else "tiles",
        "sweeps": sum(phase.halvings is not None for phase in lowered.phases),
        "instructions": sum(1 for _ in lowered.instructions),
        "buffers": len(lowered.buffers),
    }


def _tile(op: Operator, tile: Tile, workload: Workload) -> dict[str, Any]:
    tiling = tiling_with_tile(op, workload, tile)
    return {
        "config": f"{op.names.config}_M0_{tile.m}" if op.pattern.multiplies else op.names.config,
        **tile._asdict(),
        "rounds": limits.rounds(op, workload, tiling),
        "buffers": [use._asdict() for use in limits.buffers(op, workload, tiling)],
    }


def explain(op: Operator) -> dict[str, Any]:
    """Plain data. Figures that depend on a workload are for the spec's first test shape on its most ranks."""
    workload = op.workload(*op.example_shapes[0], max(op.test_ranks))
    names = op.names
    return {
        **choices(op),
        "comm": default_tiling(op, workload).comm._asdict(),
        "tiling_follows_shape": op.tiling_follows_shape,
        "names": {
            "class": names.pascal,
            "enum": names.enum,
            "host_class": names.host_class,
            "launchers": [names.launcher(dtype) for dtype in op.dtypes],
            "kernel": names.kernel_header,
            "example": names.example_dir,
        },
        "maths": op.pattern.maths,
        "quantisation": list(op.quantised_maths),
        "steps": [{"name": name, "maths": maths} for name, maths in op.epilogue_maths],
        "prologue_steps": [{"name": name, "maths": maths} for name, maths in op.prologue_maths],
        "scalars": dict(op.maths.scalars),
        "passes": [_pass(each) for each in op.vector_passes],
        "workload": {**workload.variables, "cores": op.arch.cores},
        "tensors": [
            {
                "name": tensor.name,
                "output": tensor.is_output,
                "shape": tensor.shape_text,
                "dims": list(tensor.dims(workload)),
                "dtypes": list(op.dtype_names(tensor)),
                "doc": tensor.doc,
            }
            for tensor in op.tensors
        ],
        "tiles": [_tile(op, tile, workload) for tile in op.tiles],
        "requires": [condition.message for condition in op.shape_conditions],
        "tolerance": {dtype.name: tolerance(op, dtype, workload.ranks) for dtype in op.dtypes},
        "notes": notes(op),
    }


def _pass_text(facts: dict[str, Any]) -> str:
    name = facts["name"] + " pass" * (facts["name"] not in ("prologue", "epilogue"))
    return _PASS_TEXT.format_map({**facts, "name": name})


def explain_text(op: Operator) -> str:
    facts = explain(op)
    unused = () if op.pattern.multiplies else ("k",)
    sizes = ", ".join(f"{name} {size}" for name, size in facts["workload"].items() if size and name not in unused)
    names = [(key.replace("_", " "), ", ".join(v) if isinstance(v, list) else v) for key, v in facts["names"].items()]
    tensors = [
        (t["name"], "out" if t["output"] else "in", t["shape"], str(t["dims"]), "/".join(t["dtypes"]), t["doc"])
        for t in facts["tensors"]
    ]
    lines = [
        f"{op.names.snake} ({op.names.abbr}): {op.pattern.summary}, on {op.arch.title}",
        *table(names),
        "\nMaths",
        *(f"  On the rows of A, {name}: {maths}" for name, maths in op.prologue_maths),
        f"  {op.pattern.maths}",
        *(f"  {maths}" for maths in op.quantised_maths),
        *(f"  {name}: {maths}" for name, maths in op.epilogue_maths),
        *(f"  Scalar: {name}, by default {default:g}." for name, default in op.maths.scalars),
        *(f"  {_pass_text(each)}" for each in facts["passes"]),
        *(f"  Limit: {need}." for need in facts["requires"]),
        f"\nTensors on each rank, with {sizes}",
        *table(tensors),
        f"\nCommunication{' for these sizes' * op.tiling_follows_shape}: "
        + ", ".join(f"{key} {value}" for key, value in facts["comm"].items()),
    ]
    for tile in facts["tiles"]:
        title = "{config}: {m} x {n} x {k}, l0_k {l0_k}; rounds" if op.pattern.multiplies else "Rounds"
        lines.append(f"\n{title}: {{rounds}}".format_map(tile))
        lines += buffer_table(tile["buffers"])
    return "\n".join([*lines, *(f"\nNote: {note}" for note in facts["notes"])])
