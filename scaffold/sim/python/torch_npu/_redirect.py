"""Turns the device `npu` into the CPU, and the backend `hccl` into gloo."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist


def _is_npu(device: object) -> bool:
    """A bare number is a device of the machine's accelerator."""
    return device.partition(":")[0] == "npu" if isinstance(device, str) else type(device) is int


class _OnTheCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if _is_npu(kwargs.get("device")):
            kwargs = {**kwargs, "device": "cpu"}
        elif func is torch.Tensor.to and len(args) > 1 and _is_npu(args[1]):
            args = (args[0], "cpu", *args[2:])
        elif (func is torch.device or func is torch._C._nn._parse_to) and args and _is_npu(args[0]):
            args = ("cpu",) if func is torch.device else ("cpu", *args[1:])
        return func(*args, **kwargs)


def _stay(self: Any, device: object = None, non_blocking: bool = False) -> Any:
    return self


def _with_gloo(function: Callable[..., Any], position: int) -> Callable[..., Any]:
    """`position` is that of its argument `backend`."""

    def replaced(backend: object) -> object:
        return "gloo" if isinstance(backend, str) and "hccl" in backend.lower() else backend

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        kwargs = {name: replaced(value) if name == "backend" else value for name, value in kwargs.items()}
        kwargs.pop("device_id", None)
        return function(*(replaced(each) if index == position else each for index, each in enumerate(args)), **kwargs)

    return call


def install() -> None:
    torch.Tensor.npu = torch.nn.Module.npu = _stay
    if dist.is_available():
        dist.init_process_group = _with_gloo(dist.init_process_group, 0)
        dist.new_group = _with_gloo(dist.new_group, 2)
    _OnTheCpu().__enter__()
