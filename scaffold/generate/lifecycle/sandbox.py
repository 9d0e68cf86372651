"""What a sandbox from an earlier release cannot build. `sync` never changes a sandbox's stand-in headers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scaffold.errors import BadInput, Location, Problem

if TYPE_CHECKING:
    from scaffold.checkout import Checkout
    from scaffold.model.operator import Operator

_README = "README.md"
_FIRST_RELEASE = b"not CATCCOS.** coc-scaffold 0.1.0 made it"


def require_stand_ins(checkout: Checkout, op: Operator) -> None:
    """Raises BadInput where the compiler would otherwise fail inside the sandbox's headers."""
    needs = [dtype.name for dtype in op.dtypes if dtype.is_packed]
    needs += ["NZ weights"] * op.cube_loads_nz + [op.transport.name] * op.transport.is_queued
    if needs and checkout.has(_README) and _FIRST_RELEASE in checkout.read(_README):
        cause = f"This sandbox is from coc-scaffold 0.1.0, and its stand-in headers lack {' and '.join(needs)}."
        hint = "Make a new sandbox with `coc-scaffold init DIR`, and run `new --spec` there."
        raise BadInput(Problem(cause, hint, Location(_README)))
