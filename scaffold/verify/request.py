"""What the user asked `verify` to do."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


def _silent(message: str) -> None:
    pass


@dataclass(frozen=True)
class Request:
    backend: str = "auto"
    devices: tuple[int, ...] = ()
    ranks: tuple[int, ...] = ()
    """Empty for the spec's rank counts."""
    shapes: Path | None = None
    timeout: float = 300.0
    """Seconds that one case may take."""
    seed: int = 0
    cores: int | None = None
    checks: bool = True
    trace: Path | None = None
    case: str | None = None
    quick: bool = False
    spec: Path | None = None
    root: Path | None = None
    """As the user gave it, for the rerun command."""
    progress: Callable[[str], None] = _silent

    def rerun(self, name: str, backend: str, case: str) -> str:
        """The command that runs just one case of this request again."""
        options = {
            "--root": self.root,
            "--spec": self.spec,
            "--backend": backend,
            "--devices": ",".join(map(str, self.devices)),
            "--seed": self.seed,
            "--cores": self.cores,
            "--case": case,
        }
        words = [str(word) for option in options.items() if option[1] for word in option]
        return shlex.join(["coc-scaffold", "verify", name, *words, *([] if self.checks else ["--no-checks"])])
