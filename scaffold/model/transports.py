"""The engines that can move rows between ranks."""

from __future__ import annotations

from typing import NamedTuple


class Transport(NamedTuple):
    name: str
    engine: str = ""
    """SHMEM's data_op_engine_type, where that is not the default."""
    stem: str = ""
    """What SHMEM calls it in the names of its functions."""

    @property
    def is_queued(self) -> bool:
        """Whether a core only posts a copy, which is over once a `quiet` for that peer returns."""
        return bool(self.engine)


MTE = Transport("mte")
RDMA = Transport("rdma", "ACLSHMEM_DATA_OP_ROCE", "roce")
UDMA = Transport("udma", "ACLSHMEM_DATA_OP_UDMA", "udma")
TRANSPORTS = {each.name: each for each in (MTE, RDMA, UDMA)}
