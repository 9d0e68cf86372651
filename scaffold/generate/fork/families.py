"""Which maths a hand-written example has, by the words of its name. Its tensors must then bear that out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple


class Family(NamedTuple):
    pattern: str
    reads: tuple[str, ...] = ("a", "b")
    """The tensors in the order in which the host class reads their files."""
    writes: tuple[str, ...] = ("d",)
    keys: Mapping[str, Any] = MappingProxyType({})
    """What the spec says besides the pattern."""
    reference: str = ""
    """A file in templates/fork."""


_GROUPED = ("a", "b", "local_tokens", "global_tokens")
_DEQUANT = {"epilogue": ["dequant"]}
_PACKED = {"packed_scale": {"shape": ["n", 2], "dtype": "int32"}}
_BIAS = {"bias": {"shape": ["n"], "dtype": "int32"}}
_FAMILIES = {
    "matmul_allreduce": Family("matmul_allreduce"),
    "matmul_reduce_scatter": Family("matmul_reduce_scatter"),
    "matmul_alltoall": Family("matmul_alltoall"),
    "alltoall_matmul": Family("alltoall_matmul"),
    "allgather_matmul": Family("allgather_matmul"),
    "allgather_matmul_with_gather_result": Family(
        "allgather_matmul", writes=("d", "gather_a"), keys={"gather_output": True}
    ),
    "grouped_matmul_alltoallv": Family("grouped_matmul_alltoallv", _GROUPED),
    "alltoallv_grouped_matmul": Family("alltoallv_grouped_matmul", _GROUPED),
    "alltoallv_gmm_v2": Family(
        "alltoallv_grouped_matmul",
        ("a", "b", "token_table"),
        keys={"tensors": {"token_table": {"shape": ["ranks", "experts"], "dtype": "int32"}}},
        reference="one_token_table.py",
    ),
    "allgather_matmul_dequant": Family(
        "allgather_matmul",
        ("a", "b", "packed_scale"),
        keys={**_DEQUANT, "tensors": _PACKED},
        reference="packed_channel_scales.py",
    ),
    "allgather_matmul_dequant_bias": Family(
        "allgather_matmul",
        ("a", "b", "packed_scale", "bias"),
        keys={**_DEQUANT, "tensors": _BIAS | _PACKED},
        reference="packed_channel_scales.py",
    ),
    "matmul_dequant_reduce_scatter": Family(
        "matmul_reduce_scatter",
        ("a", "b", "token_scale", "channel_scale", "bias"),
        keys={**_DEQUANT, "tensors": _BIAS},
        reference="bias_before_dequant.py",
    ),
}
_HOW = re.compile(r"^ascend\d+_|_(tla|rdma|udma|mte|remote_read|remote_write|write)(?=_|$)")
"""Words for the chip, the library and the transport, which leave the maths as it is."""


def family_of(name: str) -> Family | None:
    return _FAMILIES.get(_HOW.sub("", name))
