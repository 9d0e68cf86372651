"""What a spec becomes in one tree, for either kind of operator."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from scaffold.generate.record import FROM_SPEC, PROJECT, Record, stored_names
from scaffold.model.operator import Operator

if TYPE_CHECKING:
    from scaffold.checkout import Block
    from scaffold.generate.site import Site
    from scaffold.render.rendered import RenderedFile
    from scaffold.spec.load import AnyOperator


class Product(NamedTuple):
    files: tuple[RenderedFile, ...]
    blocks: list[Block]


def blank_record(operator: AnyOperator) -> Record:
    if isinstance(operator, Operator):
        return Record(FROM_SPEC, stored_names(operator.names), None, {}, {})
    return Record(PROJECT, {"name": operator.name, "package": operator.package}, None, {}, {})


def produce(site: Site, operator: AnyOperator, present: Record | None = None) -> Product:
    """`present` is the operator's record, if it is in the tree already."""
    if isinstance(operator, Operator):
        from scaffold.checkout.slots import with_tree_slots
        from scaffold.render.operator import render

        if present:
            operator = with_tree_slots(site.points.checkout, operator, present.tree_names())
        rendered = render(operator, site.points.checkout)
    else:
        from scaffold.render.pto import render_project

        rendered = render_project(operator)
    return Product(rendered.files, site.points.blocks(rendered.wiring) if rendered.wiring else [])
