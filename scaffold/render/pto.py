"""The standalone project of a PTO GEMM, from the copier template in templates/pto."""

from __future__ import annotations

from scaffold.markup.markdown import paragraph
from scaffold.model.dtypes import INT8
from scaffold.model.pto.gemm import FRACTAL, PtoGemm, PtoLayout, ceil_div
from scaffold.render.emit import cpp_layout
from scaffold.render.project import project_files
from scaffold.render.pytorch.dtypes import TORCH_TYPES
from scaffold.render.rendered import Rendered

_SMALL_PRODUCT = 10
"""Below this many fractals, two products into one accumulator need a barrier between them."""
_FRACTALS = {PtoLayout.ND: ("ColMajor", "RowMajor"), PtoLayout.DN: ("RowMajor", "ColMajor")}


def render_project(op: PtoGemm) -> Rendered:
    return Rendered(project_files("pto", _context(op)), None)


def _context(op: PtoGemm) -> dict[str, object]:
    gemm = op.gemm
    a, b = gemm.operands
    return {
        "op": op,
        "gemm": gemm,
        "description": paragraph(op.description),
        "tensors": (*gemm.inputs, gemm.output),
        "torch": TORCH_TYPES,
        "integer": gemm.dtype == INT8,
        "sides": {"a": "M, K", "a_dn": "K, M", "b": "K, N", "b_dn": "N, K", "bias": "N", "out": "M, N"},
        "fractals": {"a": _FRACTALS[gemm.layout_a], "b": _FRACTALS[gemm.layout_b]},
        "offsets": {
            "a": "uint64_t{k} * M + block.row" if a.transposed else "uint64_t{block.row} * K + k",
            "b": "uint64_t{block.col} * K + k" if b.transposed else "uint64_t{k} * N + block.col",
        },
        "small_blocks": _small_blocks(op),
        "entry": _entry(op, ""),
        "empty_entry": _entry(op, " {}"),
    }


def _small_blocks(op: PtoGemm) -> str:
    """Which output blocks need the barrier: "all", "some" or, for none, ""."""
    heights, widths = op.block_sides
    small = [ceil_div(m, FRACTAL) * ceil_div(n, FRACTAL) < _SMALL_PRODUCT for m in heights for n in widths]
    return "all" if all(small) else "some" if any(small) else ""


def _entry(op: PtoGemm, body: str) -> str:
    """The kernel's signature, wrapped as clang-format would."""
    parameters = ", ".join(f"GM_ADDR {tensor.name}" for tensor in (*op.gemm.inputs, op.gemm.output))
    signature = cpp_layout.call(f'extern "C" __global__ AICORE void {op.kernel}({parameters})')
    return signature + ("\n{\n}" if body and len(signature + body) > cpp_layout.COLUMNS else body)
