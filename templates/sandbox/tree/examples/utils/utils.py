# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""What the data scripts share."""

from enum import IntEnum

import ml_dtypes
import numpy as np


class DataType(IntEnum):
    """The numbers of CocDataType in info.h."""

    FLOAT16 = 1
    INT8 = 2
    BF16 = 27


def element_type(code):
    types = {DataType.FLOAT16: np.float16, DataType.INT8: np.int8, DataType.BF16: ml_dtypes.bfloat16}
    return types[DataType(int(code))]
