"""Which of KernelParams' customPtrs an operator's code in the tree uses, hand edits included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from scaffold.checkout.cpp import without_comments
from scaffold.checkout.tree import Checkout
from scaffold.model.names import Names
from scaffold.model.operator import Operator

_USE = re.compile(rb"(?:\b(\w+)\s*=(?!=)[^;={}]*?)?\bcustomPtrs\s*\[\s*(\d{1,2})[uU]?\s*(?=\])")
_CALL = re.compile(rb"\bSetKernelParams\s*\(([^;]*)\)\s*;")
_FIXED = 3
"""The slots of A, B and D, which come before customPtrs."""


class SlotUse(NamedTuple):
    slot: int
    variable: str
    """What the pointer is assigned to. Empty if it is used in some other way."""
    line: int


def slot_uses(source: bytes) -> Iterator[SlotUse]:
    code = without_comments(source)
    for match in _USE.finditer(code):
        yield SlotUse(int(match[2]), (match[1] or b"").decode(), code.count(b"\n", 0, match.end()) + 1)


def passed_pointers(host: bytes) -> list[str] | None:
    """What the host class puts into customPtrs, without spaces. None unless it calls SetKernelParams exactly once."""
    calls = _CALL.findall(without_comments(host))
    if len(calls) != 1:
        return None
    arguments, nested = "".join(calls[0].decode(errors="replace").split()), 1
    while nested:
        arguments, nested = re.subn(r"\([^()]*\)|\{[^{}]*\}", "", arguments)
    return arguments.split(",")[_FIXED:]


def with_tree_slots(checkout: Checkout, operator: Operator, names: Names | None = None) -> Operator:
    """So that a tensor keeps its slot when the spec changes. `names` are those in the tree, before a rename."""
    names = names or operator.names
    paths = (f"examples/{names.device_include}", f"examples/{names.host_include}")
    device, host = (checkout.read(path) if checkout.has(path) else b"" for path in paths)
    passed = [(slot, each) for slot, each in enumerate(passed_pointers(host) or ()) if each != "nullptr"]
    uses = [*(use[:2] for use in slot_uses(device)), *passed, *(use[:2] for use in slot_uses(host))]

    slots = dict.fromkeys((slot for slot, _ in uses), "")
    tensors = {f"ptr{tensor.pascal}": tensor.name for tensor in filter(None, operator.slots[_FIXED:])}
    # The generated spelling settles it. A tensor that was first added by hand may have another, such as maskPtr.
    for spelling in (str, _stem):
        wanted = {spelling(pointer): name for pointer, name in tensors.items() if name not in slots.values()}
        for slot, variable in uses:
            slots[slot] = slots[slot] or wanted.pop(spelling(variable), "")
    return operator._replace(slots_in_use=tuple(sorted(slots.items())))


def _stem(variable: str) -> str:
    return re.sub("^(ptr|gm|device)|(ptr|gm|device)$", "", variable.replace("_", "").lower(), count=1)
