"""What a pto_gemm spec resolves to: the operator's signature, the tiling and the use of each buffer."""

from __future__ import annotations

from typing import Any

from scaffold.model.pto.gemm import PtoGemm
from scaffold.spec.pto.keys import choices
from scaffold.spec.tables import buffer_table, table


def explain(op: PtoGemm) -> dict[str, Any]:
    """Plain data."""
    gemm = op.gemm
    return {
        **choices(op),
        "output_dtype": gemm.out_dtype.name,
        "names": {"operator": f"torch.ops.npu.{op.name}", "package": op.package, "kernel": op.kernel_file},
        "maths": f"out = {gemm.formula}",
        "tensors": [
            {
                "name": tensor.name,
                "output": tensor == gemm.output,
                "dims": list(tensor.shape),
                "dtypes": [tensor.dtype.name],
                "layout": "DN" if tensor.transposed else "ND",
            }
            for tensor in (*gemm.inputs, gemm.output)
        ],
        "tiling": op.tiling.table(),
        "split": {"m": op.grid[0], "n": op.grid[1]},
        "cores_used": op.block_dim,
        "blocks_per_core": op.blocks_per_core,
        "k_steps": op.k_steps,
        "buffers": [each._asdict() for each in op.buffers],
    }


def explain_text(op: PtoGemm) -> str:
    facts = explain(op)
    tensors: list[tuple[str, ...]] = [
        (each["name"], "out" if each["output"] else "in", str(each["dims"]), each["dtypes"][0], each["layout"])
        for each in facts["tensors"]
    ]
    return "\n".join(
        [
            f"{op.name}: a PTO GEMM, {facts['maths']}",
            *table(list(facts["names"].items())),
            "\nTensors",
            *table(tensors),
            f"\nTiling: {op.grid[0]} x {op.grid[1]}, on {op.block_dim} of {op.cores} cores",
            *table([(key, str(value)) for key, value in facts["tiling"].items()]),
            f"  Output blocks per core: at most {op.blocks_per_core}. Steps along K per block: {op.k_steps}.",
            "\nBuffers",
            *buffer_table(facts["buffers"]),
        ]
    )
