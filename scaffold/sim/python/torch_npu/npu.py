"""torch.npu. An operator has finished when its call returns, so there is nothing to wait for."""

from __future__ import annotations

import contextlib
import os
import types
from typing import Any

import torch

config = types.SimpleNamespace(allow_internal_format=True)
_current = 0


def is_available() -> bool:
    return True


def device_count() -> int:
    return int(os.environ["COC_SIM_DEVICES"])


def get_device_name(device: object = None) -> str:
    return "the CPU simulator of coc-scaffold"


def set_device(device: object) -> None:
    """A torch.device has become the CPU by now, and has lost its index."""
    global _current
    index = str(device).rpartition(":")[2]
    _current = int(index) if index.isdecimal() else int(os.environ.get("LOCAL_RANK", _current))


def current_device() -> int:
    return _current


def device(device: object) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()


def manual_seed(seed: int) -> None:
    torch.manual_seed(seed)


def _nothing(*args: object, **kwargs: object) -> None:
    pass


def current_stream(device: object = None) -> types.SimpleNamespace:
    return types.SimpleNamespace(synchronize=_nothing)


manual_seed_all = manual_seed
synchronize = empty_cache = set_compile_mode = _nothing


def __getattr__(name: str) -> Any:
    raise AttributeError(f"torch.npu.{name} is not in the simulator's stand-in. Leave it out under `coc-scaffold sim`.")
