"""Which of KernelParams' customPtrs an operator's code in the tree uses, hand edits included."""

from __future__ import annotations

import re

from scaffold.checkout.cpp import without_comments
from scaffold.checkout.tree import Checkout
from scaffold.model.names import Names
from scaffold.model.operator import Operator

_USE = re.compile(rb"(?:\bptr(\w+)\s*=[^;=]*?)?\bcustomPtrs\s*\[\s*(\d{1,2})\s*\]")


def with_tree_slots(checkout: Checkout, operator: Operator, names: Names | None = None) -> Operator:
    """So that a tensor keeps its slot when the spec changes. `names` are those in the tree, before a rename."""
    names = names or operator.names
    tensors = {tensor.pascal.encode(): tensor.name for tensor in operator.tensors[3:]}
    slots: dict[int, str] = {}
    for path in (f"examples/{names.device_include}", f"examples/{names.host_include}"):
        code = without_comments(checkout.read(path)) if checkout.has(path) else b""
        for pointer, slot in _USE.findall(code):
            slots[int(slot)] = slots.get(int(slot)) or tensors.pop(pointer, "")
    return operator._replace(slots_in_use=tuple(sorted(slots.items())))
