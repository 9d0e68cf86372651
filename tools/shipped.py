"""The specs that stand for what inference teams ship, and for CATCCOS's own examples."""

from tools.matrix import ROOT

SHIPPED = {
    "AllReduce with a bias and a residual, also in W8A8": ("row_parallel_projection", "w8a8_row_parallel_projection"),
    "AllReduce, Add and RMSNorm": ("attention_out_add_rmsnorm",),
    "AllGather, Matmul and SwiGLU": ("gate_up_swiglu",),
    "Quantising A in the kernel, so that int8 travels": ("quant_exchange_projection",),
    "Static W8A8": ("w8a8_static_projection",),
    "Weight-only int8 and int4": ("w4a16_row_parallel_projection",),
    "NZ weights": ("nz_row_parallel_projection",),
    "A reduction that travels as int8": ("w8a8_int8_allreduce",),
    "Ulysses all-to-all": ("ulysses_qkv_projection", "ulysses_out_projection"),
    "A whole MoE layer": ("moe_layer",),
    "Sums that do not depend on the batch": ("batch_invariant_projection",),
    "16 ranks": ("allreduce_on_16_ranks",),
}
"""The names of their specs in operators/."""
_IN_GROUPS = {"allgather_matmul_optional_backend": "allgather_matmul_shmem"}
"""Some folders of CATCCOS hold several examples with the same maths. This one stands for them."""


def shipped_specs() -> dict[str, str]:
    """Spec texts by name."""
    names = (name for group in SHIPPED.values() for name in group)
    return {name: (ROOT / "operators" / f"{name}.yaml").read_text(encoding="utf-8") for name in names}


def upstream_specs() -> dict[str, str]:
    """Spec texts by the folder of the example whose maths they have."""
    paths = sorted((ROOT / "operators" / "upstream").glob("*.yaml"))
    return {path.stem: path.read_text(encoding="utf-8") for path in paths}


def example_in(folder: str) -> str:
    return f"{folder}/{_IN_GROUPS[folder]}" if folder in _IN_GROUPS else folder
