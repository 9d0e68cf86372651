"""The spec's `weights`: how B is stored."""

from __future__ import annotations

from scaffold.model.dtypes import DTYPES
from scaffold.model.quantisation.weights import Weights
from scaffold.model.tensors import Layout
from scaffold.spec.common import dtype_choice
from scaffold.spec.reading.fields import Choice, Flag, Integer, Key, Record, Values

WEIGHTS = Record(
    Key(
        "layout",
        Choice(("nd", "nz")),
        "nd is a row-major or column-major matrix. nz is the cube cores' own format.",
        "nd",
    ),
    Key(
        "dtype", dtype_choice("int8", "int4"), "The type of B, if B is quantised and A is not. Default: the type of A."
    ),
    Key(
        "group_size",
        Integer(1, 65536),
        "How many elements of a quantised B share one scale along K. Default: all of them.",
    ),
    Key("offset", Flag(), "Whether a quantised B has an offset for each scale.", True),
)
KEY = Key("weights", WEIGHTS, "How B is stored.")


def read_weights(values: Values) -> Weights:
    given = values.section("weights", WEIGHTS)
    return Weights(Layout(given["layout"]), DTYPES.get(given["dtype"]), given["group_size"] or 0, given["offset"])
