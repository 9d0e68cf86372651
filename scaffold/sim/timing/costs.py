"""What each kind of work costs on each chip. docs/timing-model.md gives each figure's source."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.arch import ASCEND950, ATLAS_A2, Arch


class Costs(NamedTuple):
    """The defaults are Atlas A2's, as its documentation and the measurements on a single device give them."""

    clock_ghz: float = 1.8
    """The clock that the cores keep up under load."""
    issue_cycles: float = 4
    """What the scalar unit spends on each instruction or flag."""
    flag_cycles: float = 20
    """From a pipe's flag to the next instruction of the pipe that waits for it."""
    scalar_access_cycles: float = 10
    """A GetValue or SetValue in UB or in the data cache."""
    instruction_cycles: float = 2
    """What a load into L0 or a vector instruction takes beyond its data."""
    vector_latency_cycles: float = 16
    """From a vector instruction's end to the use of its result."""
    mmad_start_cycles: float = 16
    """What an Mmad takes beyond one cycle for each pair of fractals."""
    l0a_bytes_per_cycle: float = 256
    l0b_bytes_per_cycle: float = 128

    cube_read_gbps: float = 155
    """One cube core's loads from L2."""
    cube_write_gbps: float = 197
    vector_read_gbps: float = 125
    vector_write_gbps: float = 110
    copy_ns: float = 11.5
    """The least that a copy occupies its pipe."""
    piece_ns: float = 1.9
    """Each piece of a row that is less than an aligned 512 bytes, in L2."""
    missed_piece_ns: float = 3.8
    """The cost of such a piece in HBM."""

    l2_gbps: float = 5200
    l2_mib: float = 192
    l2_latency_ns: float = 110
    hbm_gbps: float = 1450
    hbm_write_gbps: float = 1450
    """For writes that miss L2."""
    hbm_latency_ns: float = 235

    link_gbps: float = 28
    """From one rank to another, with the packets' headers."""
    packet_bytes: float = 64
    """What each piece adds on a link."""
    remote_piece_ns: float = 20
    """How often one core can send or ask for a piece."""
    remote_read_ns: float = 500
    remote_write_ns: float = 500

    core_flag_us: float = 1.03
    """From the last core's flag to the end of the wait for it."""
    rank_barrier_us: float = 4.6
    """What a barrier between ranks takes beyond joining each rank's cores before and after."""
    launch_us: float = 6.47


class Chip(NamedTuple):
    name: str
    title: str
    arch: Arch
    cores: int
    costs: Costs
    validation: str
    """How far the model was compared with measurements on this chip."""


# `python -m tools.fit` gives these two.
_A2 = Costs(
    clock_ghz=1.73,
    cube_read_gbps=169.7,
    piece_ns=1.912,
    hbm_write_gbps=1013,
    link_gbps=27.18,
    packet_bytes=56.48,
    rank_barrier_us=4.231,
)
_A3 = Costs(
    clock_ghz=1.657,
    cube_read_gbps=185.1,
    piece_ns=2.011,
    hbm_write_gbps=999,
    link_gbps=22.17,
    packet_bytes=57.33,
    rank_barrier_us=4.432,
)
_ASCEND950 = Costs(
    clock_ghz=1.65,
    l0b_bytes_per_cycle=256,
    cube_read_gbps=186,
    cube_write_gbps=143,
    vector_read_gbps=94,
    vector_write_gbps=73,
    copy_ns=24,
    l2_mib=128,
    hbm_gbps=1610,
    hbm_write_gbps=1610,
    link_gbps=42,
    remote_piece_ns=13.7,
    remote_read_ns=663,
    core_flag_us=0.18,
    rank_barrier_us=0.93,
)

_VALIDATED = (
    "On 208 published times of upstream's int8 AllGather on 8 ranks, to which it was not fitted, its median error "
    "is {} and its 90th percentile {}."
)

CHIPS = {
    chip.name: chip
    for chip in (
        Chip("atlas_a2", "Atlas A2", ATLAS_A2, 20, _A2, _VALIDATED.format("4.9%", "13.9%")),
        Chip("atlas_a3", "Atlas A3", ATLAS_A2, 24, _A3, _VALIDATED.format("5.9%", "17.0%")),
        Chip(
            "ascend950",
            "Ascend950",
            ASCEND950,
            ASCEND950.cores,
            _ASCEND950,
            "It has not been compared with any fused kernel on Ascend950, and the links' costs there are guesses.",
        ),
    )
}
