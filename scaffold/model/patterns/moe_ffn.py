"""A whole MoE layer: top-k dispatch, each expert's two matmuls with SwiGLU between them, and a weighted combine."""

from __future__ import annotations

from scaffold.model.dtypes import FP32
from scaffold.model.lazy import np
from scaffold.model.patterns.base import Pattern
from scaffold.model.patterns.routed import top_k_dispatch
from scaffold.model.reference.fills import fill_weights
from scaffold.model.tensors import Tensor, shape

DEFAULT_TOP_K = 2


def fill_probs(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return rng.choice([0.25, 0.5, 1.0], shape) if exact else rng.uniform(0.2, 1.8, shape) / shape[1] ** 0.5


def fill_second_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return fill_weights(rng, shape, shape[1], exact)


def with_top_k(top_k: int) -> Pattern:
    """Its reference gives the first product. `model/reference/ffn.py` has the rest."""
    dispatch = top_k_dispatch(top_k)
    a, b, product, expert_ids, expert_rows = dispatch.tensors
    w1 = b._replace(name="w1", stem="", doc="each expert's gate and up weights", doc_zh="各专家的 gate 和 up 权重")
    w2 = w1._replace(
        name="w2",
        shape=shape("experts / ranks", "n / 2", "k"),
        fill=fill_second_weights,
        doc="each expert's down weights",
        doc_zh="各专家的 down 权重",
    )
    d = product._replace(shape=shape("m", "k"), doc="result", doc_zh="结果")
    probs = Tensor("probs", expert_ids.shape, FP32, "each slot's weight in the sum", "各槽位在求和中的权重", fill_probs)
    return dispatch._replace(
        name="moe_ffn",
        summary="Top-k dispatch, the experts' FFN, and a weighted combine",
        summary_zh="Top-k 分发、专家 FFN 与加权合并",
        maths="D[t] = sum over j of probs[t, j] * (swiglu(A[t] x w1[e]) x w2[e]), where e is expert_ids[t, j]",
        maths_zh="D[t] = 对 j 累加 probs[t, j] * (swiglu(A[t] x w1[e]) x w2[e])，其中 e 为 expert_ids[t, j]",
        tensors=(a, w1, d, w2, expert_ids, probs, expert_rows),
        experts_of_d=(),
        first_product=product,
    )


PATTERN = with_top_k(DEFAULT_TOP_K)
