"""Where the tool finds its templates and keeps its cache."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def templates_dir() -> Path:
    """Inside the package in a wheel; beside it in a source checkout."""
    shipped = _PACKAGE / "templates"
    return shipped if shipped.is_dir() else _PACKAGE.parent / "templates"


def cache_dir() -> Path:
    """Everything in it can be rebuilt, so it may be deleted whenever no command is running."""
    if chosen := os.environ.get("COC_SCAFFOLD_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "coc-scaffold"
