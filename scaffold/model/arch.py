"""The NPU architectures, and the capacities of their on-chip buffers in bytes.

The C++ reads these from coc_sim/chips.h, which `python -m tools.regenerate` writes.
"""

from typing import NamedTuple

KIB = 1024
MAX_RANKS = 16
SERVER_RANKS = 8
"""The NPUs in one Atlas A2 server. Upstream's scripts stop there, as did the operators of earlier releases."""
BLOCK_BYTES = 32
"""The unit in which UB is addressed and copied."""
SYMMETRIC_BYTES = 1004 * KIB * KIB


class Arch(NamedTuple):
    name: str
    title: str
    cpp_tag: str
    catlass_arch: int
    core_counts: tuple[int, ...]
    """Cube cores on each of its parts, in rising order. Each has two vector cores."""
    l1: int
    l0a: int
    l0b: int
    l0c: int
    ub: int
    ub_reserved: int
    """The top of UB, which some Ascend C vector instructions use as scratch."""
    bias_table: int
    fixpipe_buffer: int
    l2: int
    generation: int
    """Its __CCE_AICORE__, which also names its cores to bisheng."""
    links_per_cube: int
    """About how many times faster a cube core loads its operands than a link moves data."""
    step_bytes: int
    """About what a link moves in the time of a barrier between the ranks and of the first reads after it."""
    slow_unaligned_loads: bool = True
    """Whether a cube core loads rows much faster if they start on 512-byte boundaries."""
    tla: bool = False
    """Whether its BlockMmad takes TLA tensors."""
    bisheng_arch: str = "a2"
    """Its CATLASS_BISHENG_ARCH in CMake."""
    soc_type: str = ""
    """What setup.sh and the harness's build.sh need after -soc_type."""

    @property
    def cores(self) -> int:
        """Cube cores on the smallest part."""
        return self.core_counts[0]


ATLAS_A2 = Arch(
    name="atlas_a2",
    title="Atlas A2",
    cpp_tag="AtlasA2",
    catlass_arch=2201,
    core_counts=(20, 24),
    l1=512 * KIB,
    l0a=64 * KIB,
    l0b=64 * KIB,
    l0c=128 * KIB,
    ub=192 * KIB,
    ub_reserved=8 * KIB,
    bias_table=KIB,
    fixpipe_buffer=7 * KIB,
    l2=192 * KIB * KIB,
    generation=220,
    links_per_cube=7,
    step_bytes=192 * KIB,
)
ASCEND950 = ATLAS_A2._replace(
    name="ascend950",
    title="Ascend950",
    cpp_tag="Ascend950",
    catlass_arch=3510,
    core_counts=(28, 32, 36),
    l0c=256 * KIB,
    ub=248 * KIB,
    ub_reserved=0,
    bias_table=4 * KIB,
    fixpipe_buffer=16 * KIB,
    l2=128 * KIB * KIB,
    generation=310,
    slow_unaligned_loads=False,
    links_per_cube=5,
    step_bytes=96 * KIB,
    tla=True,
    bisheng_arch="a5",
    soc_type="Ascend950",
)

ARCHS = {arch.name: arch for arch in (ATLAS_A2, ASCEND950)}
CORE_COUNTS = tuple(sorted({count for arch in ARCHS.values() for count in arch.core_counts}))
