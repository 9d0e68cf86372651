"""What an operator puts into the files that all operators share."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.arch import Arch
from scaffold.model.dtypes import E4M3, HIF8, MXFP4, MXFP8, MXFP8_E5M2, DType
from scaffold.model.names import Names

COLLECTIVES = ("AllReduce", "ReduceScatter", "AllGather", "AllToAllV", "AllToAll")
_TYPE_TITLES = {MXFP8: "MX-FP8", MXFP8_E5M2: "MX-FP8 (E5M2)", MXFP4: "MX-FP4", HIF8: "HiF8", E4M3: "FP8 (E4M3)"}


def type_title(dtype: DType) -> str:
    """As CATCCOS's docs spell it."""
    return _TYPE_TITLES.get(dtype, dtype.name.upper())


class Phrase(NamedTuple):
    en: str
    zh: str

    @classmethod
    def of(cls, name: str) -> Phrase:
        """For a name, which is the same in both languages."""
        return cls(name, name)


class Listing(NamedTuple):
    """What the tree's tables of operators say of one. It is all plain text."""

    title: str
    """Its stages in order, such as MatMul + AllReduce."""
    collective: Phrase
    dtypes: str
    variants: tuple[Phrase, ...] = ()
    """What sets it apart from others with that title."""
    transport: str = ""
    """Empty for the default."""


class Launcher(NamedTuple):
    dtype: DType
    text: str
    """The C++ that defines its launch function, with LF line endings."""


class Wiring(NamedTuple):
    names: Names
    arch: Arch
    launchers: tuple[Launcher, ...]
    generate_command: str
    """The shell line that writes one case's data in the harness's run.sh."""
    verify_command: str
    """The shell line that compares one case's output there."""
    listing: Listing
    gate: bool = False
    """Whether run_all_examples.sh, the code gate, runs it."""
    torch: bool = False
    """Whether it joins the PyTorch binding."""
    engine: str = ""
    """The data_op_engine_type that the harness must give SHMEM, where that is not the default."""
