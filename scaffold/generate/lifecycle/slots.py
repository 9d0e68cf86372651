"""Hand-written code that reads one of KernelParams' customPtrs, where the generated code puts no tensor."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.checkout.slots import passed_pointers, slot_uses
from scaffold.checkout.source import first_marker
from scaffold.errors import Location, Problem
from scaffold.generate.tracking.edits import edits_in_file
from scaffold.generate.tracking.lock import SPEC, OperatorLock
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.model.operator import Operator


def empty_slots(tree: WorkTree, lock: OperatorLock, operator: Operator) -> Iterator[Problem]:
    """In the tree as it will be. A host class or a binding that was edited to pass more is trusted to be right."""
    names, tensors = operator.names, operator.slots[3:]
    path = f"examples/{names.device_include}"
    device, host = (tree.own_file(each) or b"" for each in (path, f"examples/{names.host_include}"))
    undeclared = {use.slot: use for use in slot_uses(device) if not any(tensors[use.slot : use.slot + 1])}
    if not undeclared or first_marker(device) or first_marker(host):
        return

    as_generated = passed_pointers(host) == [f"ptr{each.pascal}" if each else "nullptr" for each in tensors]
    binding = (lock.beside(f"{names.snake}_{suffix}") for suffix in ("torch.h", "wrapper.cpp"))
    plain_binding = operator.torch and not any(edits_in_file(tree, each, lock.files[each]) for each in binding)
    for slot, _, line in undeclared.values():
        callers = ["the host class"] * (as_generated and all(use.slot != slot for use in slot_uses(host)))
        callers += ["the PyTorch binding"] * plain_binding
        if callers:
            yield Problem(
                f"This line reads customPtrs[{slot}], but no tensor is put there by {' or by '.join(callers)}.",
                f"Declare the tensor under `tensors` in {SPEC}, with its shape, and run sync. Or delete this use.",
                Location(path, line),
            )
