"""The inputs and the result for `coc-scaffold verify`: each rank's a is multiplied by a scale, and travels as HiF8.

With one scale, every rank gets all of each a. With one for each rank, rank r gets share r of each, times scale r.

After its sign, a HiF8 number has a prefix that gives the width of its exponent, then that exponent as a sign and a
magnitude without the leading 1, and then the mantissa. A value goes to the nearest code, and a tie away from zero.
"""

import numpy as np

ALL_TO_ALL = False

PREFIXES = {0: 0b0001_000, 1: 0b001_0000, 2: 0b01_00000, 3: 0b10_00000, 4: 0b11_00000}  # By the exponent's width.


def inputs(ranks, rng):
    """The magnitudes reach beyond both ends of HiF8's range. The host class reads one file of scales for all ranks."""
    shape, scale = ranks[0]["a"].shape, rng.uniform(0.5, 2, ranks[0]["scale"].shape)
    return [{"a": rng.choice([-1, 1], shape) * np.exp2(rng.uniform(-25, 17, shape)), "scale": scale} for _ in ranks]


def reference(ranks):
    scale = ranks[0]["scale"]
    if not ALL_TO_ALL:
        return [{"d": _encoded(np.concatenate([rank["a"] for rank in ranks]) * scale)}] * len(ranks)
    shares = zip(*(np.split(rank["a"], len(ranks)) for rank in ranks), strict=True)
    return [{"d": _encoded(np.concatenate(share) * own)} for share, own in zip(shares, scale, strict=True)]


def logical(ranks):
    """As a spec has them: d as numbers, and the scale as a scalar or with one value for each row."""
    values = np.full(256, np.nan, np.float32)
    for magnitude, code in _magnitudes().items():
        values[code] = magnitude if magnitude <= 2**15 else np.inf
    values[0x81:] = -values[1:0x80]
    scale, rows = ranks[0]["scale"], len(ranks[0]["a"])
    scale = np.repeat(scale, rows // len(ranks)) if ALL_TO_ALL else scale[0]
    return [{"scale": scale, "d": values[rank["d"]]} for rank in ranks]


def _magnitudes():
    """Each code by its magnitude. That of infinity counts as the number that it would be."""
    codes = {0.0: 0} | {2.0 ** (code - 23): code for code in range(1, 8)}
    for exponent in range(-15, 16):
        width = abs(exponent).bit_length()
        digits, top = min(3, 5 - width), 1 << width >> 1
        field = abs(exponent) - top * (exponent > 0)
        for mantissa in range(1 << digits):
            codes[2.0**exponent * (1 + mantissa / 2**digits)] = PREFIXES[width] | field << digits | mantissa
    return codes


def _encoded(values):
    magnitudes, codes = map(np.array, zip(*sorted(_magnitudes().items()), strict=True))
    nearest = codes[np.searchsorted((magnitudes[1:] + magnitudes[:-1]) / 2, np.abs(values), side="right")]
    return nearest + 0x80 * ((values < 0) & (nearest > 0))  # Zero has no sign.
