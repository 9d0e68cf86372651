"""`verify --dump`: a case's arrays, as files that plain NumPy loads."""

from __future__ import annotations

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scaffold.errors import BadInput, CannotRun, Location, Problem

Named = Mapping[str, NDArray[Any]]


def prepare_folder(folder: Path | None) -> None:
    """So that a folder which cannot be written shows before anything is built."""
    if folder is None:
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
        cause = f"The arrays cannot be written to {folder}: {reason}."
        raise BadInput(Problem(cause, "Name a folder that you may write to.", Location("--dump"))) from error


def write_ranks(folder: Path, ranks: Iterable[Named]) -> Path:
    """Writes rank_<r>.npz for each. A file is either whole or absent."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for rank, arrays in enumerate(ranks):
            _write(folder / f"rank_{rank}.npz", arrays)
    except OSError as error:
        cause = f"The arrays cannot be written to {folder}: {error.strerror or error}."
        hint = "Make room there or name another folder. With --case, only one case is written."
        raise CannotRun(Problem(cause, hint, Location("--dump"))) from error
    return folder


def _write(path: Path, arrays: Named) -> None:
    """np.savez takes names as keyword arguments, so it cannot save a tensor called `file` or `allow_pickle`."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, values in arrays.items():
                plain = values if values.dtype.kind in "iu" or values.dtype == np.float16 else values.astype(np.float32)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, np.asarray(plain, order="C"), allow_pickle=False)
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
