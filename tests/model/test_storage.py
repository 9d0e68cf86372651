"""Number formats against ml_dtypes, and layouts against the address of each element."""

import numpy as np
import pytest

from scaffold.model import formats
from scaffold.model.dtypes import DTYPES, E2M1, E4M3, E5M2, E8M0, FP16, INT4, INT8
from scaffold.model.sizes import Workload
from scaffold.model.storage import Storage
from scaffold.model.tensors import Element, Layout, Tensor, shape
from tests.sim.isa.small_floats import values_of


def storage(dtype, layout, k, n, transposed=False):
    tensor = Tensor("b", shape("k", "n"), Element.INPUT, "", "", transposed_by="trans_b", layout=layout)
    return Storage(tensor, dtype, Workload(1, n, k, 1, trans_b=transposed))


@pytest.mark.parametrize("dtype", [E4M3, E5M2, E2M1, E8M0], ids=lambda dtype: dtype.name)
def test_the_data_scripts_floats_are_those_of_ml_dtypes(dtype):
    table = np.arange(2**dtype.bits, dtype=np.uint8).view(dtype.numpy).astype(np.float32)
    np.testing.assert_array_equal(formats.code_values(dtype.name), table)
    finite = np.sort(table[np.isfinite(table)])
    between = [] if dtype == E8M0 else [finite[:-1] + np.diff(finite) * part for part in (0.25, 0.5, 0.75)]
    values = np.concatenate([finite, *between])
    np.testing.assert_array_equal(formats.nearest_codes(values, dtype.name), values.astype(dtype.numpy).view(np.uint8))


def test_hif8_follows_its_definition_and_rounds_ties_away_from_zero():
    np.testing.assert_array_equal(formats.code_values("hif8"), values_of("hifloat8_t"))
    rounded = DTYPES["hif8"].cast(np.float32([1.0625, -1.0625, 1.06, 1e9, -1e-30, np.nan]))
    np.testing.assert_array_equal(rounded, [1.125, -1.125, 1, 32768, 0, np.nan])


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("layout", Layout)
@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
def test_bytes_have_the_declared_size_and_read_back(dtype, layout, transposed):
    stored = storage(dtype, layout, 19, 71, transposed)
    values = dtype.cast(np.random.default_rng(0).uniform(-7 * (dtype.name not in ("uint8", "e8m0")), 7, (19, 71)))
    data = stored.to_bytes(values)
    assert data.nbytes == stored.size
    np.testing.assert_array_equal(stored.from_bytes(data).astype(np.float32), values.astype(np.float32))


@pytest.mark.parametrize(("dtype", "width"), [(FP16, 16), (INT8, 32)])
def test_nz_is_strips_of_32_bytes_with_rows_padded_to_16(dtype, width):
    values = np.random.default_rng(0).integers(1, 100, (19, 71))
    flat = storage(dtype, Layout.NZ, 19, 71).to_bytes(values).view(dtype.numpy)
    row, column = np.indices(values.shape)
    np.testing.assert_array_equal(flat[column // width * 32 * width + row * width + column % width], values)
    assert np.count_nonzero(flat) == values.size


def test_the_first_int4_is_in_the_lower_half_and_scales_lie_in_pairs():
    assert storage(INT4, Layout.ND, 2, 2).to_bytes(np.array([[1, -2], [-8, 7]])).tolist() == [0xE1, 0x78]
    scales = 2.0 ** (np.array([[1, 2], [3, 4], [5, 6]]) - 127)
    assert storage(E8M0, Layout.B_SCALES, 3, 2).to_bytes(scales).tolist() == [1, 3, 2, 4, 5, 0, 6, 0]
    assert storage(E8M0, Layout.B_SCALES, 3, 2, True).to_bytes(scales).tolist() == [1, 3, 5, 0, 2, 4, 6, 0]
