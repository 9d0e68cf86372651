"""How a simulated program runs. Its ranks read these settings from their environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

SIMULATED = "COC_SIM_TOOLCHAIN"
"""Set for the command that `coc-scaffold sim` runs."""

REPORT_DIR = "COC_SIM_REPORT"

EXIT_PEER = 4
"""A rank that ends with this code is not at fault: it stopped because another rank did."""

EXIT_NEEDS_PEERS = 5
"""A rank that runs alone ends with this code when it turns out to exchange flags or tables with the others."""


class Settings(NamedTuple):
    seed: int = 0
    """Chooses the schedule. The same seed gives the same run."""
    cores: int | None = None
    """Cube cores per device. None: those of the architecture's smallest part."""
    checks: bool = True
    """Races, flag hygiene and uninitialised data. Bounds, alignment and deadlocks are always checked."""
    trace: bool = False
    dry: bool = False
    """Instructions move no data but small tables of integers, and compute nothing else. It turns the checks off."""
    records: bool = False
    """Each launch leaves a recording for the timing model."""
    alone: bool = False
    """Only one rank is started. Its peers pass every barrier."""

    def environment(self, report_dir: Path) -> dict[str, str]:
        """Variables to add for every rank. `report_dir` must exist and serve this run alone.

        The ranks end by themselves if the calling process dies.
        """
        return {
            "COC_SIM_SEED": str(self.seed),
            "COC_SIM_CORES": str(self.cores or 0),
            "COC_SIM_CHECKS": str(int(self.checks and not self.dry)),
            "COC_SIM_TRACE": str(int(self.trace)),
            "COC_SIM_DRY": str(int(self.dry)),
            "COC_SIM_RECORDS": str(int(self.records)),
            "COC_SIM_ALONE": str(int(self.alone)),
            REPORT_DIR: str(report_dir.absolute()),
            "COC_SIM_OWNER": str(os.getpid()),
        }


def toolchain_is_simulated(environment: Mapping[str, str] = os.environ) -> bool:
    """Whether the CANN toolchain and the devices that this environment shows are the simulator's."""
    return SIMULATED in environment
