"""Random test data. Generated data scripts carry these functions' text, so they use nothing but NumPy.

`depth` is how many products add up to one output. With `exact`, values are small integers whose sums every element
type holds without rounding; otherwise they are real, and scaled so that the matrix product is about 1 in size.
"""

from __future__ import annotations

from collections.abc import Callable

from scaffold.model.lazy import np

Fill = Callable[["np.random.Generator", tuple[int, ...], int, bool], "np.ndarray"]


def fill_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:
        return rng.choice(np.array([-2, -1, 1, 2], np.float32), shape)
    return rng.standard_normal(shape, np.float32)


def fill_wide_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """A few are much larger than most, so that rows and groups differ in their scales."""
    values = rng.standard_normal(shape, np.float32) * np.exp2(3 * rng.random(shape, np.float32) - 2)
    return np.asarray(np.rint(4 * values) if exact else values)


def fill_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:  # About 64 terms of a sum are not zero, which keeps it far below 256, where bf16 starts to round.
        return np.where(rng.random(shape, np.float32) < 64 / depth, rng.choice(np.array([-1, 1], np.float32), shape), 0)
    return np.asarray(rng.standard_normal(shape, np.float32) / depth**0.5)


def fill_factors(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return rng.choice([-1.0, 1.0, 2.0], shape) if exact else rng.uniform(0.75, 1.25, shape)


def fill_positive(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return rng.choice([1.0, 2.0, 4.0], shape) if exact else rng.uniform(1, 3, shape)


def fill_whole_numbers(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """With zeros among them, since such a tensor is often a mask."""
    return np.asarray(rng.integers(-2, 3, shape) * (1 if exact else rng.integers(1, 64, shape)))


def fill_int8_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return fill_values(rng, shape, depth, exact) if exact else rng.integers(-128, 128, shape, np.int8)


def fill_int8_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return fill_weights(rng, shape, depth, exact) if exact else rng.integers(-128, 128, shape, np.int8)


def fill_token_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    spread = 1 if exact else 74  # Of a random int8.
    return np.asarray(fill_factors(rng, shape, depth, exact) / spread)


def fill_channel_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:
        return rng.choice(np.array([-1.0, 1.0]), shape)
    return np.asarray(fill_token_scales(rng, shape, depth, exact) / depth**0.5)


def fill_joint_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """B's scales, where they stand for A's as well."""
    return np.asarray(fill_channel_scales(rng, shape, depth, exact) / (1 if exact else 74))


def fill_int32_bias(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """About half as large as a product of random int8s."""
    return np.asarray(np.rint(fill_values(rng, shape, depth, exact) * (1 if exact else 2700 * depth**0.5)))


def fill_int4_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return fill_values(rng, shape, depth, exact) if exact else rng.integers(-8, 8, shape, np.int8)


def fill_int4_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """With no -8, since the means of A and B would add up over a long K."""
    return fill_weights(rng, shape, depth, exact) if exact else rng.integers(-7, 8, shape, np.int8)


def fill_int4_channel_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """A product of two random int4s is 256 times smaller than one of two int8s."""
    return np.asarray(fill_channel_scales(rng, shape, depth, exact) * (1 if exact else 256))


def fill_int4_joint_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(fill_joint_scales(rng, shape, depth, exact) * (1 if exact else 256))


def fill_int4_bias(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(fill_int32_bias(rng, shape, depth, exact) // (1 if exact else 256))


FOR_INT4: dict[Fill | None, Fill] = {
    fill_int8_values: fill_int4_values,
    fill_int8_weights: fill_int4_weights,
    fill_channel_scales: fill_int4_channel_scales,
    fill_joint_scales: fill_int4_joint_scales,
    fill_int32_bias: fill_int4_bias,
}
"""What takes the place of each fill of an int8 product."""


def fill_mx_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """Real ones reach every number that FP4 has."""
    return np.asarray(fill_values(rng, shape, depth, exact) * (1 if exact else 2))


def fill_mx_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return fill_weights(rng, shape, depth, exact) if exact else fill_mx_values(rng, shape, depth, exact)


def fill_mx_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(2.0 ** (rng.integers(0, 2, shape) if exact else rng.integers(-3, 1, shape)))


def fill_mx_weight_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(fill_mx_scales(rng, shape, depth, exact) / (1 if exact else 2 ** (depth.bit_length() // 2)))


def count_flows(rng: np.random.Generator, m: int, ranks: int, experts: int, exact: bool) -> np.ndarray:
    """Rows that each rank sends, as [sender, receiver, expert among the owner's]. The counts are uneven.

    With `exact` they are also awkward: an expert is empty, a rank receives nothing, and a sender leaves rows unused.
    """
    share = rng.random((ranks, ranks, experts // ranks)) ** 2 + 0.01
    totals = np.full(ranks, m)
    if exact and ranks > 1:
        share[:, rng.integers(ranks), :] = 0
        totals[rng.integers(ranks)] -= m // 3
    if exact and experts > ranks:
        share[:, :, rng.integers(experts // ranks)] = 0
    counts = [rng.multinomial(totals[rank], part.ravel() / part.sum()) for rank, part in enumerate(share)]
    return np.reshape(counts, share.shape)
