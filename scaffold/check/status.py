"""Each operator against each step of upstream's guide."""

from __future__ import annotations

from typing import Any, NamedTuple

from scaffold.check.rules.scripts import is_verified
from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.base import TouchPoint
from scaffold.checkout.points.docs import OperatorTable
from scaffold.checkout.points.harness import HostIncludes, Registrations
from scaffold.checkout.points.info import Enumerators, OperatorNames
from scaffold.checkout.points.lists import ExampleList, GateList

STEPS = {
    "kernel": "1. Kernel",
    "example": "2. Example",
    "host": "3. Host",
    "device": "4. Device",
    "main": "5. main.cpp",
    "launcher": "6. Launchers",
    "info": "7. info.h",
    "data": "Harness data",
    "verify": "Harness comparison",
    "docs": "Docs",
    "gate": "Code gate (optional)",
}


class StepStatus(NamedTuple):
    done: bool
    files: tuple[str, ...]


class Status(NamedTuple):
    name: str
    abbreviations: list[str]
    arch: str
    dtypes: list[str]
    generated: bool
    steps: dict[str, StepStatus]


def status_of(index: TreeIndex, example: Example) -> Status:
    checkout, name = index.checkout, example.name
    abbreviations = index.abbreviations.get(name, [])
    enum = index.enumerators.get(name, [""])[0]
    registrations = index.registrations_of(example)
    launchers = [index.functions.get(entry.value, []) for entry in registrations]
    devices = tuple(path for path in example.headers if path.endswith("_device.h"))
    host = (example.host.registered.source.path,) if example.host else ()

    def listed(kind: type[TouchPoint[Any]], done: bool, *files: str) -> StepStatus:
        return StepStatus(done, (*files, *(point.path for point in index.points.all(kind) if done)))

    def single(done: bool, path: str) -> StepStatus:
        return StepStatus(done, (path,) * done)

    impl_files = dict.fromkeys(launch.point.path for found in launchers for launch in found)
    is_named = enum in index.table(Enumerators) and enum in index.table(OperatorNames)
    steps = {
        "kernel": StepStatus(bool(example.kernels), tuple(example.kernels)),
        "example": listed(ExampleList, name in index.table(ExampleList), *filter(checkout.has, [example.cmake])),
        "host": listed(HostIncludes, bool(host) and name in index.hosts, *host),
        "device": StepStatus(bool(devices), devices),
        "main": single(checkout.has(example.main), example.main),
        "launcher": listed(Registrations, bool(launchers) and all(launchers), *impl_files),
        "info": single(is_named and bool(abbreviations), checkout.info_header),
        "data": single(any(map(index.arm_for, abbreviations)), checkout.run_script),
        "verify": single(any(is_verified(index, example, abbr) for abbr in abbreviations), checkout.run_script),
        "docs": listed(OperatorTable, name in index.table(OperatorTable)),
        "gate": listed(GateList, name in index.table(GateList)),
    }
    dtypes = list(dict.fromkeys(entry.key.partition(" ")[2].lower() for entry in registrations))
    return Status(name, abbreviations, example.arch.name, dtypes, example.is_generated, steps)


def as_table(statuses: list[Status]) -> str:
    rows = [["operator", "abbr", "arch", *STEPS, "dtypes"]]
    for each in statuses:
        marks = ("yes" if step.done else "-" for step in each.steps.values())
        name = each.name + " *" * each.generated
        rows.append([name, ",".join(each.abbreviations) or "-", each.arch, *marks, ",".join(each.dtypes) or "-"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines + ["", "* generated from operator.yaml"] * any(each.generated for each in statuses))


def as_json(statuses: list[Status]) -> dict[str, object]:
    operators = [
        {**each._asdict(), "steps": {name: step._asdict() for name, step in each.steps.items()}} for each in statuses
    ]
    return {"operators": operators}
