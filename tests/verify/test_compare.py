import ml_dtypes
import numpy as np
import pytest

from scaffold.model.maths.bounds import Bounded
from scaffold.verify.data.compare import compare_with_range


def compare(name, rank, got, want, allowed=0.0):
    return compare_with_range(name, rank, got, Bounded(want).widened(allowed))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_mismatch_names_its_rows_and_columns(dtype):
    want = np.ones((2000, 8), dtype)
    got = want.copy()
    assert compare("D", 1, got, want) is None
    got[1020:1030, 2:4] = got[1999, 7] = 3
    fault = compare("D", 1, got, want)
    assert fault.rank == 1
    assert "21 of 16,000 values are wrong, in rows 1020-1029, 1999 and columns 2-3, 7" in fault.message
    assert "[1020, 2], is 3 and should be 1 exactly" in fault.message


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_no_tolerance_lets_nan_or_infinity_pass(value):
    array = np.full((1, 2), value, np.float16)
    assert "2 are NaN or infinite" in compare("D", 0, array, np.ones((1, 2)), 1e9).message


def test_each_element_has_its_own_bound():
    fault = compare("D", 0, np.array([[1.5, 1.5]]), np.ones((1, 2)), np.array([[0.5, 0.25]]))
    assert "1 of 2 values are wrong, in rows 0 and columns 1" in fault.message
