"""What an operator puts into the files that all operators share."""

from typing import NamedTuple

from scaffold.model.arch import Arch
from scaffold.model.dtypes import DType
from scaffold.model.names import Names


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
    summary: str
    """One line of plain text for the tree's operator tables."""
    gate: bool = False
    """Whether run_all_examples.sh, the code gate, runs it."""
    torch: bool = False
    """Whether it joins the PyTorch binding."""
    engine: str = ""
    """The data_op_engine_type that the harness must give SHMEM, where that is not the default."""
