"""The NPU architectures, and the capacities of their on-chip buffers in bytes."""

from typing import NamedTuple

KIB = 1024
MAX_RANKS = 8
CORE_COUNTS = (20, 24, 28, 32)
SYMMETRIC_BYTES = 1004 * KIB * KIB


class Arch(NamedTuple):
    name: str
    title: str
    cpp_tag: str
    catlass_arch: int
    cores: int
    """Cube cores on the smallest part, each with two vector cores."""
    l1: int
    l0a: int
    l0b: int
    l0c: int
    ub: int
    tla: bool = False
    """Whether its BlockMmad takes TLA tensors."""
    bisheng_arch: str = "a2"
    """Its CATLASS_BISHENG_ARCH in CMake."""
    soc_type: str = ""
    """What setup.sh and the harness's build.sh need after -soc_type."""


ATLAS_A2 = Arch("atlas_a2", "Atlas A2", "AtlasA2", 2201, 20, 512 * KIB, 64 * KIB, 64 * KIB, 128 * KIB, 192 * KIB)
ASCEND950 = Arch(
    "ascend950",
    "Ascend950",
    "Ascend950",
    3510,
    28,
    512 * KIB,
    64 * KIB,
    64 * KIB,
    256 * KIB,
    248 * KIB,
    True,
    "a5",
    "Ascend950",
)

ARCHS = {arch.name: arch for arch in (ATLAS_A2, ASCEND950)}
