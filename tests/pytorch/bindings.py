"""Specs with `torch: true` that between them have every pattern, type, layout and function."""

import importlib.util
import json
from pathlib import Path

import pytest

from scaffold.checkout import Checkout
from scaffold.render.operator import render
from scaffold.spec.load import parse_spec
from tests.pto.projects import spec_text

TORCH = (found := importlib.util.find_spec("torch")) and Path(found.origin).parent
needs_torch = pytest.mark.skipif(not TORCH, reason="needs the torch extra")
SHAPE = (24, 40, 72)
"""The M, N and K of unfused_rank.py."""

# Names that the binding's own code has too, and tensors of every shape.
WITH_STATEMENTS = {
    "dtypes": "fp16",
    "scalars": {"input": 0.5, "eps": 1e-5},
    "prologue": ["swiglu"],
    "epilogue": ["m = x * input + result[row]", "batch = m * dist[row, column]", "x = batch", "rmsnorm", "quant"],
    "outputs": ["m"],
    "requires": ["n % 8 == 0 or k > 64 and m > 1"],
}
_W8A8 = {"dtypes": "int8", "epilogue": ["dequant", "bias", "scale", "residual"]}
_FUNCTIONS = [
    "y = where(x > 0.5, tanh(x), -sigmoid(x)) + clip(x, -1, limit[column]) / sqrt(2) - max(x, 0) * min(round(x), 3)",
    "z = exp(first_half(y) - row_max(y)) + log(abs(second_half(y)) + 1) * rsqrt(row_sum(y * y) + 1)",
    "x = z - row_mean(z)",
    "custom",
]
VARIANTS = [
    ("matmul_allreduce", {"dtypes": ["fp16", "bf16"]}),
    ("matmul_allreduce", {"dtypes": "bf16", "epilogue": _FUNCTIONS, "outputs": ["z"], "language": "zh"}),
    ("matmul_allreduce", {"dtypes": "fp16", "reduce_dtype": "int8", "weights": {"dtype": "int4", "group_size": 32}}),
    ("matmul_reduce_scatter", {**_W8A8, "transposes": "tt", "dequant": {"a_scale": "tensor", "bias": True}}),
    ("matmul_reduce_scatter", {"dtypes": "bf16", "reduce_dtype": "int8", "epilogue": ["residual", "layernorm"]}),
    ("allgather_matmul", {"dtypes": "bf16", "transposes": "tn", "gather_output": True, "epilogue": ["gelu"]}),
    ("allgather_matmul", {"dtypes": "int4", "epilogue": ["dequant"], "transposes": "nt", "weights": {"layout": "nz"}}),
    ("matmul_alltoall", {"dtypes": "fp16", "epilogue": ["silu"], "weights": {"layout": "nz"}}),
    ("matmul_alltoall", {"dtypes": "bf16", "split": "columns", "epilogue": ["bias"]}),
    ("alltoall_matmul", {"dtypes": "bf16", "prologue": ["rmsnorm", "quant"], "epilogue": ["relu"]}),
    ("alltoall_matmul", {"dtypes": "fp16", "split": "columns", "prologue": ["x = x * smooth[column]", "quant"]}),
    ("grouped_matmul_alltoallv", {**_W8A8, "token_table": "whole"}),
    ("grouped_matmul_alltoallv", {**WITH_STATEMENTS, "weights": {"dtype": "int8", "offset": False}}),
    ("alltoallv_grouped_matmul", {**_W8A8, "transposes": "nt", "capacity": "m / 2"}),
    ("alltoallv_grouped_matmul", {**WITH_STATEMENTS, "top_k": 2, "capacity": 40}),
    ("moe_ffn", {"dtypes": "fp16", "epilogue": ["residual"]}),
    ("moe_ffn", {"dtypes": "bf16", "prologue": ["quant"], "top_k": 3, "capacity": "m * top_k"}),
    ("allgather", {"dtypes": ["fp16", "bf16"], "prologue": ["quant"]}),
    ("alltoall", {"dtypes": "bf16", "split": "columns", "prologue": ["quant"], "epilogue": ["dequant", "bias"]}),
    ("reduce_scatter", {"dtypes": "fp16", "prologue": ["swiglu"]}),
    ("allreduce", {**WITH_STATEMENTS, "requires": ["n % 8 == 0"]}),
]


def spec(name="myop", pattern="matmul_allreduce", **keys):
    return spec_text(name=name, abbr=name[:8], pattern=pattern, torch=True, **keys)


def write_examples(root, folder, variants=VARIANTS):
    """Renders each variant, under names of many lengths, and returns the examples' folders."""
    examples = []
    for index, (pattern, keys) in enumerate(variants):
        operator = parse_spec(spec(f"op{index}".ljust(48 - index * 2, "x"), pattern, **keys), "spec.yaml").operator
        examples.append(folder / operator.names.example_dir)
        for file in render(operator, Checkout.find(root)).files:
            if file.path.endswith((".py", "_torch.h", "_wrapper.h", "_wrapper.cpp")):
                (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.path).write_text(file.text, encoding="utf-8")
        rows = {each.name: each.dims(operator.workload(*SHAPE, 2))[0] for each in operator.outputs}
        (examples[-1] / "rows.json").write_text(json.dumps(rows))
    return examples
