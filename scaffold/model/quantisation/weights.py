"""How B, the weight, is stored."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.dtypes import DType
from scaffold.model.tensors import Layout


class Weights(NamedTuple):
    layout: Layout = Layout.ND
    dtype: DType | None = None
    """None if B has the type of A."""
    group_size: int = 0
    """How many elements along K share a scale. With 0, a whole column does."""
    offset: bool = True
    """Whether a B that is quantised while A is not has an offset beside each scale."""
