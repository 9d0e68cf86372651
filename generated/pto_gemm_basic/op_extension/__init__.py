"""Importing this package registers torch.ops.npu.pto_gemm_basic."""

import importlib
import importlib.util
from pathlib import Path

import torch

_SIMULATOR = Path(__file__).with_name("libpto_gemm_basic_sim.so")

DEVICE = "cpu" if _SIMULATOR.exists() else "npu"
"""Where this build wants its tensors."""

_library = importlib.util.find_spec(f"{__name__}._ops")
if _library is None:
    raise ImportError(f"{__file__} is the source, with no built library. Install the wheel and leave this folder.")
if DEVICE == "npu":
    importlib.import_module("torch_npu")
torch.ops.load_library(_library.origin)
