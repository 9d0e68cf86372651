"""Stands in for torch_npu under `coc-scaffold sim`: every tensor that a script puts on an NPU stays on the CPU.

A binding's operators take such tensors and run on the simulator, through include/torch_npu/device.h. This package runs
in the script's Python, so it imports nothing from coc-scaffold.
"""

from __future__ import annotations

import enum
import sys
from typing import Any


def _autoload() -> None:
    """`import torch` calls this, also when it is the line below that imports torch."""


import torch  # noqa: E402

from . import _redirect, npu  # noqa: E402

__version__ = f"{torch.__version__.partition('+')[0]}+simulated"


class Format(enum.IntEnum):
    ND = 2
    FRACTAL_NZ = 29


def npu_format_cast(tensor: torch.Tensor, acl_format: int) -> torch.Tensor:
    """A CPU tensor has no format. A binding that needs NZ casts its copy on the device."""
    return tensor


def __getattr__(name: str) -> Any:
    raise AttributeError(f"torch_npu.{name} is not in the simulator's stand-in. Use plain PyTorch in its place.")


torch.npu = sys.modules["torch.npu"] = npu
_redirect.install()
