"""Number formats that NumPy lacks, and layouts in memory.

Generated data scripts carry these functions' text, so they use nothing but NumPy. A code is an element's bits, as an
unsigned byte.
"""

from __future__ import annotations

from scaffold.model.lazy import np


def float_magnitudes(dtype: str) -> np.ndarray:
    """What the codes without a sign stand for, in a format with a fixed number of exponent and mantissa bits."""
    known = {"fp8_e4m3": (4, 3, 127), "fp8_e5m2": (5, 2, 124), "fp4_e2m1": (2, 1, 8)}
    exponent_bits, mantissa_bits, finite = known[dtype]
    codes = np.arange(2 ** (exponent_bits + mantissa_bits))
    exponent, mantissa = codes >> mantissa_bits, codes % 2**mantissa_bits / 2**mantissa_bits
    values = (mantissa + (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) + 1 - 2 ** (exponent_bits - 1))
    return np.where(codes < finite, values, np.where(mantissa == 0, np.inf, np.nan))


def hif8_magnitudes() -> np.ndarray:
    """A prefix gives the exponent's width. The exponent is a sign and a magnitude without its leading 1."""
    values = np.zeros(128)
    values[1:8] = 2.0 ** np.arange(-22, -15)
    for exponent in range(-15, 16):
        width = abs(exponent).bit_length()
        digits, field = min(3, 5 - width), abs(exponent) - (1 << width >> 1) * (exponent > 0)
        first = (0x08, 0x10, 0x20, 0x40, 0x60)[width] | field << digits
        values[first : first + 2**digits] = 2.0**exponent * (1 + np.arange(2**digits) / 2**digits)
    values[0x6F] = np.inf
    return values


def code_values(dtype: str) -> np.ndarray:
    """What each code of an 8- or 4-bit float stands for."""
    if dtype == "e8m0":
        return np.append(2.0 ** np.arange(-127, 128), np.nan).astype(np.float32)
    magnitudes = hif8_magnitudes() if dtype == "hif8" else float_magnitudes(dtype)
    zero = np.nan if dtype == "hif8" else -0.0
    return np.concatenate([magnitudes, [zero], -magnitudes[1:]]).astype(np.float32)


def nearest_codes(values: np.ndarray, dtype: str) -> np.ndarray:
    """A tie goes to the even code, and in HiF8 away from zero. What is too large becomes the largest finite number.

    Only HiF8's infinity stays what it is, because a kernel may store it.
    """
    table = code_values(dtype).astype(np.float64)
    codes = np.flatnonzero(np.isfinite(table) & ~np.signbit(table))
    codes = codes[np.argsort(table[codes])]
    middles = (table[codes[1:]] + table[codes[:-1]]) / 2
    below, above = (codes[np.searchsorted(middles, np.abs(values), side)] for side in ("left", "right"))
    nearest = np.where((below % 2 == 0) & (dtype != "hif8"), below, above)
    nearest = np.where(np.isinf(values) & (dtype == "hif8"), 0x6F, nearest)
    negative = np.signbit(values) & (dtype != "e8m0") & ((nearest > 0) | (dtype != "hif8"))
    not_a_number = 0x80 if dtype == "hif8" else len(table) - 1
    return np.where(np.isnan(values), not_a_number, nearest + negative * (len(table) // 2)).astype(np.uint8)


def packed(codes: np.ndarray) -> np.ndarray:
    """Two 4-bit elements share a byte, with the first in its lower half."""
    halves = np.append(codes.ravel().view(np.uint8) & 15, np.zeros(codes.size % 2, np.uint8))
    return np.asarray(halves[0::2] | halves[1::2] << 4)


def unpacked(data: np.ndarray) -> np.ndarray:
    return np.stack([data & 15, data >> 4], axis=-1).ravel()


def padded(lines: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """With zeros, until the last two sides are multiples of these."""
    missing = ((0, -lines.shape[-2] % rows), (0, -lines.shape[-1] % columns))
    return np.pad(lines, ((0, 0),) * (lines.ndim - 2) + missing)


def in_nz(lines: np.ndarray, bits: int) -> np.ndarray:
    """NZ: strips that are 32 bytes wide, one after the other, each with a multiple of 16 rows."""
    whole = padded(lines, 16, 256 // bits)
    return whole.reshape(*whole.shape[:-1], -1, 256 // bits).swapaxes(-2, -3)


def in_pairs(lines: np.ndarray, k_is_last: bool) -> np.ndarray:
    """MX scales: two neighbours along K lie side by side, even where K is not the last axis."""
    if k_is_last:
        return padded(lines, 1, 2)
    whole = padded(lines, 2, 1)
    return whole.reshape(*whole.shape[:-2], -1, 2, whole.shape[-1]).swapaxes(-1, -2)


def laid_out(lines: np.ndarray, bits: int, layout: str, transposed: int) -> np.ndarray:
    """A tensor's elements in the order in which they lie in memory."""
    lines = lines.swapaxes(-1, -2) if transposed else lines
    if layout == "nz":
        return in_nz(lines, bits)
    return lines if layout == "nd" else in_pairs(lines, (layout == "a_scales") != bool(transposed))
