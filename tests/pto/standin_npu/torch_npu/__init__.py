"""A stand-in for torch_npu, whose device is the simulator. device.h has the other half."""

import ctypes
import types

import torch

_library = ctypes.CDLL("build/lib/libcatccos_torch.so")
_module = types.SimpleNamespace(set_device=_library.standin_set_device, synchronize=_library.standin_synchronize)
torch.utils.rename_privateuse1_backend("npu")
torch._register_device_module("npu", _module)
torch.Tensor.npu = lambda tensor: tensor.to("npu:0")
