"""Where verify keeps logs and NPU builds."""

import contextlib
import shutil
import time
from pathlib import Path

from scaffold.resources import cache_dir

_KEEP_SECONDS = 7 * 24 * 3600


def scratch_folder(name: str) -> Path:
    """A folder in the cache, cleared of the folders in it that nothing has touched for a week."""
    folder = cache_dir() / name
    folder.mkdir(parents=True, exist_ok=True)
    for entry in folder.iterdir():
        with contextlib.suppress(OSError):  # Another run may be clearing up too.
            if entry.stat().st_mtime < time.time() - _KEEP_SECONDS:
                shutil.rmtree(entry)
    return folder
