"""The spec's `weights`: how B is stored."""

from __future__ import annotations

from scaffold.model.dtypes import DTYPES
from scaffold.model.quantisation.weights import Weights
from scaffold.model.tensors import Layout
from scaffold.spec.common import dtype_choice
from scaffold.spec.fields import Choice, Flag, Integer, Key, Record, Values

WEIGHTS = Record(
    Key("layout", Choice(("nd", "nz")), "nd is plain rows or columns, and nz is the cube cores' own format.", "nd"),
    Key("dtype", dtype_choice("int8", "int4"), "The type of a B that is quantised while A is not. Default: that of A."),
    Key("group_size", Integer(1, 65536), "With dtype, how many elements along K share a scale. Default: all of them."),
    Key("offset", Flag(), "With dtype, whether each scale has an offset beside it.", True),
)
KEY = Key("weights", WEIGHTS, "How B is stored.")


def read_weights(values: Values) -> Weights:
    given = values.section("weights", WEIGHTS)
    return Weights(Layout(given["layout"]), DTYPES.get(given["dtype"]), given["group_size"] or 0, given["offset"])
