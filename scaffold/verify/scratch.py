"""Where verify keeps logs and NPU builds."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from scaffold.errors import CannotRun, Location, Problem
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


@contextlib.contextmanager
def scratch_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"A case's files cannot be written: {error.strerror or error}."
        hint = "Make room there, or set COC_SCAFFOLD_CACHE to another folder."
        raise CannotRun(Problem(cause, hint, Location(str(cache_dir())))) from error
