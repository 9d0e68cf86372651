"""What a spec becomes in one tree, for either kind of operator."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from scaffold.generate.lifecycle.sandbox import require_stand_ins
from scaffold.generate.tracking.lock import FROM_SPEC, PROJECT, OperatorLock, stored_names
from scaffold.model.operator import Operator

if TYPE_CHECKING:
    from scaffold.checkout import Block
    from scaffold.generate.tracking.work_tree import WorkTree
    from scaffold.render.rendered import RenderedFile
    from scaffold.spec.load import AnyOperator


class Generated(NamedTuple):
    files: tuple[RenderedFile, ...]
    blocks: list[Block]


def blank_lock(operator: AnyOperator) -> OperatorLock:
    if isinstance(operator, Operator):
        return OperatorLock(FROM_SPEC, stored_names(operator.names), None, {}, {})
    return OperatorLock(PROJECT, {"name": operator.name, "package": operator.package}, None, {}, {})


def produce(tree: WorkTree, operator: AnyOperator, present: OperatorLock | None = None) -> Generated:
    """`present` is the operator's lock, if it is in the tree already."""
    if isinstance(operator, Operator):
        from scaffold.checkout.slots import with_tree_slots
        from scaffold.render.operator import render

        require_stand_ins(tree.points.checkout, operator)
        if present:
            operator = with_tree_slots(tree.points.checkout, operator, present.tree_names())
        rendered = render(operator, tree.points.checkout)
    else:
        from scaffold.render.pto import render_project

        rendered = render_project(operator)
    return Generated(rendered.files, tree.points.blocks(rendered.wiring) if rendered.wiring else [])
