"""Builds a program against the simulator."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from scaffold.errors import Failed
from scaffold.model.arch import ATLAS_A2, Arch


class Program(NamedTuple):
    """Paths are absolute, or relative to `root`."""

    root: Path
    """Reports name files relative to it, and equal trees under different roots share their builds."""
    kernel_sources: tuple[Path, ...]
    """What bisheng would compile. Each is compiled twice: for the cube cores and the host, and for the vector cores."""
    host_sources: tuple[Path, ...] = ()
    """Plain C++, which may use acl/acl.h and the host half of shmem.h."""
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    """NAME or NAME=VALUE. CATLASS_ARCH follows `arch` unless it is given."""
    arch: Arch = ATLAS_A2
    overlay: Mapping[Path, str] = MappingProxyType({})
    """Text to compile in place of a file, which need not exist."""


class Built(NamedTuple):
    executable: Path
    """In the cache. Run it where it is, one process per rank."""
    compiled: int
    """How many compilations it took: 0 if all came from the cache."""


class CompileError(Failed):
    """The program does not compile or link. The problem's cause holds the compiler's output."""


def build(program: Program, progress: Callable[[str], None] = lambda message: None) -> Built:
    """Raises CompileError, or CannotRun if there is no compiler. Safe in several threads and processes at once."""
    raise NotImplementedError
