"""The command line of an example's main.cpp. Hand-written ones differ after the ranks and the address."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from scaffold.verify.cases.case import Case

_USUAL = ("m", "n", "k", "datapath", "devicelist")
_KNOWN = {*_USUAL, "deviceid", "epsize", "expertnum", "expertperrank", "datatype", "weightnz", "transb"}
_FIRST = 4
"""The place in argv of the first argument after the number of ranks, the rank and the address."""


class Arguments(NamedTuple):
    names: tuple[str, ...] = _USUAL
    """The arguments' names in main.cpp, in lower case and without underscores."""
    fixed_folder: str = ""
    """Where an example that takes no data folder has its files, in its working directory."""

    def values(self, case: Case, rank: int, devices: Sequence[int], folder: str) -> list[object]:
        w = case.workload
        known = {
            **w.variables,
            "datapath": folder,
            "devicelist": ",".join(map(str, devices[: w.ranks])),
            "deviceid": devices[rank] - rank,  # That of rank 0, to which the example adds its rank.
            "epsize": w.ranks,
            "expertnum": w.experts,
            "expertperrank": w.experts // w.ranks,
            "datatype": case.dtype.code,
            "weightnz": 0,
            "transb": int(w.trans_b),
        }
        return [known[name] for name in self.names]


def read_arguments(main: str) -> Arguments | None:
    """From an enumeration of names that end in _INDEX, or from the variables that take argv[N].

    None if it has an enumeration that is neither the usual one nor made of known names.
    """
    listed = list(dict.fromkeys(re.findall(r"\b([A-Z_]+)_INDEX\b", main)))
    if "K" in listed:
        names = listed[min(listed.index(side) for side in "MNK" if side in listed) :]
    else:
        places = {int(place): name for name, place in re.findall(r"(\w+)\s*=[^;=]*?\bargv\[(\d+)\]", main)}
        last = max(map(int, re.findall(r"\bargv\[(\d+)\]", main)), default=0)
        names = [places.get(place, "") for place in range(_FIRST, last + 1)]
    names = [name.lower().replace("_", "") for name in names]
    folder = re.search(r'"\./(\w+)/?"', main)
    is_known = {"m", "n", "k"} <= set(names) <= _KNOWN
    if is_known and "datapath" in names:
        return Arguments(tuple(names))
    if is_known and folder:
        return Arguments(tuple(names), folder[1])
    return Arguments() if "K" not in listed or "data" in "".join(names[3:4]) else None
