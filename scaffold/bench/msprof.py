"""Reads what msprof and the harness's search leave behind."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

from scaffold.model.sizes import Comm

START, DURATION = "Task Start Time(us)", "Task Duration(us)"
TILING_COLUMNS = ("M0", "commInterval", "commTileM", "commBlockM", "commDataSplit", "commNpuSplit")
"""The m of the tile, then the fields of Comm."""
SHAPE_COLUMNS = ("M", "K", "N", "Transpose A", "Transpose B")
_HOUSEKEEPING = re.compile("barrier|memset", re.IGNORECASE)


class Unreadable(Exception):
    """The files are missing, or do not add up. No time is guessed from them."""


def task_durations(output: Path, expected: int) -> list[float]:
    """Microseconds for each of a rank's `expected` kernel launches, in the order in which they started."""
    files = sorted(output.glob("PROF*/mindstudio_profiler_output/op_summary*.csv"))
    if not files:
        raise Unreadable(f"msprof left no PROF_*/mindstudio_profiler_output/op_summary_*.csv in {output}.")
    tasks = [task for file in files for task in _rows(file, (START, DURATION))]
    if len(tasks) > expected:  # SHMEM and ACL run small kernels of their own.
        tasks = [task for task in tasks if not _HOUSEKEEPING.search(task.get("Op Name", ""))]
    if len(tasks) != expected:
        raise Unreadable(f"{files[0]} has {len(tasks)} tasks, and the harness launched {expected}.")
    timed = sorted((_number(task, START, files[0]), _number(task, DURATION, files[0])) for task in tasks)
    return [duration for _, duration in timed]


def tilings_tried(parent: Path) -> dict[tuple[int, ...], list[tuple[int, Comm]]]:
    """By the values of SHAPE_COLUMNS, in the order of the launches."""
    files = sorted(parent.glob("output/tiling/tilingData*.csv"))
    if not files:
        raise Unreadable(f"The harness wrote no output/tiling/tilingData_*.csv in {parent}.")
    tried: dict[tuple[int, ...], list[tuple[int, Comm]]] = {}
    for row in _rows(files[-1], (*SHAPE_COLUMNS, *TILING_COLUMNS)):
        shape = tuple(int(_number(row, column, files[-1])) for column in SHAPE_COLUMNS)
        m0, *comm = (int(_number(row, column, files[-1])) for column in TILING_COLUMNS)
        tried.setdefault(shape, []).append((m0, Comm(*comm)))
    return tried


def _rows(file: Path, needed: tuple[str, ...]) -> Iterator[dict[str, str]]:
    with file.open(newline="", encoding="utf-8-sig", errors="replace") as stream:
        reader = csv.DictReader(stream, restval="")
        if missing := [column for column in needed if column not in (reader.fieldnames or ())]:
            raise Unreadable(f"{file} has no column {missing[0]!r}.")
        yield from reader


def _number(row: dict[str, str], column: str, file: Path) -> float:
    try:
        value = float(row[column])  # This also drops the tab with which msprof keeps a spreadsheet from rounding.
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise Unreadable(f"{file} has {row[column]!r} under {column!r}.")
    return value
