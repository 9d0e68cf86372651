"""The 8- and 4-bit floating-point formats in NumPy: from ml_dtypes, and from their definitions where it lacks them."""

import ml_dtypes
import numpy as np

ML_DTYPES = {
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    "fp8_e8m0_t": ml_dtypes.float8_e8m0fnu,
    "fp4x2_e2m1_t": ml_dtypes.float4_e2m1fn,
}
HIF8_NAN, HIF8_INFINITY = 0x80, 0x6F
HIF8_PREFIXES = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}
"""Each with the width of the exponent that follows it. After 0000 comes a power of two."""


def _hif8(code):
    sign, bits = -1 if code >> 7 else 1, f"{code & 0x7F:07b}"
    if code & 0x7F in (0, HIF8_INFINITY):
        return np.nan if code == HIF8_NAN else sign * np.inf if code & 0x7F else 0.0
    if bits.startswith("0000"):
        return sign * 2.0 ** (int(bits, 2) - 23)
    prefix, width = next(each for each in HIF8_PREFIXES.items() if bits.startswith(each[0]))
    field, mantissa = bits[len(prefix) :][:width], bits[len(prefix) + width :]
    exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if field else 0
    return sign * 2.0**exponent * (1 + int(mantissa, 2) / 2 ** len(mantissa))


def values_of(ctype):
    """The value of each code."""
    if ctype == "hifloat8_t":
        return np.array([_hif8(code) for code in range(256)], np.float32)
    if ctype == "fp4x2_e1m2_t":
        return np.float32([sign * step / 4 for sign in (1.0, -1.0) for step in range(8)])
    return np.arange(16 if "fp4" in ctype else 256, dtype=np.uint8).view(ML_DTYPES[ctype]).astype(np.float32)


def packed(codes, ctype):
    """As bytes in memory."""
    codes = np.ascontiguousarray(codes, np.uint8)
    return codes[..., 0::2] | codes[..., 1::2] << 4 if "fp4" in ctype else codes


def unpacked(data, ctype):
    return np.stack([data & 15, data >> 4], axis=-1).ravel() if "fp4" in ctype else data
