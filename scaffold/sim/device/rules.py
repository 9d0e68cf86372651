"""The rules, each with its hint, and a breach of one."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from scaffold.errors import Location

STACK_BYTES = 32 << 10
"""CATCCOS compiles with -cce-aicore-stack-size=0x8000."""


class DeviceRule(Enum):
    """If one line breaks several rules, only the first is reported, since the others tend to follow from it."""

    EXCEPTION = "exception"
    RTTI = "rtti"
    VIRTUAL = "virtual"
    ALLOCATION = "allocation"
    STANDARD_LIBRARY = "standard-library"
    HOST_FUNCTION = "host-function"
    DEVICE_FUNCTION = "device-function"
    KERNEL_CALL = "kernel-call"
    RECURSION = "recursion"
    GLOBAL = "global-variable"
    STATIC = "static-initialiser"
    DOUBLE = "double"
    UNSIGNED_FLOAT = "unsigned-float"
    HALF = "half-arithmetic"
    BFLOAT16 = "bfloat16-arithmetic"
    STACK = "stack"
    ADDRESS_SPACE = "address-space"


_HINTS = {
    DeviceRule.EXCEPTION: "Refuse the input on the host, before the launch, or return early.",
    DeviceRule.RTTI: "Choose by type at compile time, with a template or `if constexpr`.",
    DeviceRule.VIRTUAL: "Remove `virtual`, and pass the class as a template argument.",
    DeviceRule.ALLOCATION: "Use a small local array, a tensor in UB, or a workspace that the host allocates.",
    DeviceRule.STANDARD_LIBRARY: "Use Ascend C's or CATLASS's own function, or put the value in a constexpr variable.",
    DeviceRule.HOST_FUNCTION: "Mark the function CATLASS_DEVICE, or CATLASS_HOST_DEVICE if the host calls it too.",
    DeviceRule.DEVICE_FUNCTION: "Mark the function CATLASS_HOST_DEVICE, or call it only from device code.",
    DeviceRule.KERNEL_CALL: (
        "Launch it from the host with <<<...>>>, and move shared code to a CATLASS_DEVICE function."
    ),
    DeviceRule.RECURSION: "Write a loop, or put the result in a constexpr variable.",
    DeviceRule.GLOBAL: "Make it constexpr, pass it in the kernel's parameters, or declare it __gm__.",
    DeviceRule.STATIC: "Give it a constant initial value, or remove `static`.",
    DeviceRule.DOUBLE: "Use float, and end each literal with f, as in 0.5f.",
    DeviceRule.UNSIGNED_FLOAT: "Go through a signed integer, as in static_cast<float>(static_cast<int32_t>(n)).",
    DeviceRule.HALF: "Convert each value with static_cast<float>, compute in float, and convert the result back.",
    DeviceRule.BFLOAT16: "Convert it with AscendC::ToFloat or AscendC::ToBfloat16, or Cast the whole tensor.",
    DeviceRule.STACK: "Keep large arrays in UB or in GM.",
    DeviceRule.ADDRESS_SPACE: (
        "Give both pointers the same qualifier: one into global memory is `__gm__ T *` or GM_ADDR."
    ),
}


class DeviceFinding(NamedTuple):
    rule: DeviceRule
    cause: str
    sites: tuple[Location, ...]
    """The line to fix, and then any other that explains it."""

    def __str__(self) -> str:
        return f"{self.cause} [{self.rule.value}]\n{_HINTS[self.rule]}"


def in_library(site: Location) -> bool:
    return "3rdparty" in site.file.split("/")


def found_at(rule: DeviceRule, cause: str, chain: Sequence[Location]) -> DeviceFinding:
    """`chain` leads from the breach out to the kernel. Inside a library, the line to fix is the one that led there."""
    own = next((site for site in chain if not in_library(site)), chain[0])
    return DeviceFinding(rule, cause, tuple(dict.fromkeys((own, chain[0]))))


def one_for_each_line(findings: Sequence[DeviceFinding]) -> list[DeviceFinding]:
    order = list(DeviceRule)
    first: dict[Location, DeviceFinding] = {}
    for finding in sorted(findings, key=lambda each: (each.sites[0].file, each.sites[0].line, order.index(each.rule))):
        first.setdefault(finding.sites[0], finding)
    return list(first.values())
