"""Ulysses, the MoE layer and 16 ranks on the simulator, against NumPy written from the public operators' formulas.

Those are CANN's MatmulAlltoAll, AlltoAllMatmul and MatmulAllReduce, and vllm-ascend's dispatch_ffn_combine.
"""

import numpy as np


def assert_close(got, want, error):
    """The error is a share of the largest value in a row."""
    assert got.shape == want.shape
    assert (np.abs(got - want) <= error * np.abs(want).max(axis=1, keepdims=True)).all()


def test_matmul_alltoall_gives_each_rank_all_tokens_of_its_heads(dumped):
    tokens, width = 37, 3 * 299
    ranks = dumped("ulysses_qkv_projection", f"r3-bf16-nt-m{tokens}n{width}k40-real-example")
    bias = np.concatenate([rank["bias"] for rank in ranks])  # CANN takes all of it on every rank.
    permuted = [(rank["a"] @ rank["b"] + bias).reshape(tokens, 3, -1).transpose(1, 0, 2) for rank in ranks]
    for own, rank in enumerate(ranks):
        assert_close(rank["d"], np.concatenate([each[own] for each in permuted]), 2**-7)


def test_alltoall_matmul_gives_each_rank_all_heads_of_its_tokens(dumped):
    tokens, width = 3 * 37, 43
    ranks = dumped("ulysses_out_projection", f"r3-bf16-nt-m{tokens}n300k{width}-real-example")
    for own, rank in enumerate(ranks):
        received = np.stack([each["a"].reshape(3, -1, width)[own] for each in ranks])
        assert_close(rank["d"], received.transpose(1, 0, 2).reshape(-1, 3 * width) @ rank["b"] + rank["bias"], 2**-7)


def test_an_allreduce_on_sixteen_ranks(dumped):
    ranks = dumped("allreduce_on_16_ranks", "r16-bf16-nt-m20n300k24-real-example")
    assert len(ranks) == 16
    for own in ranks:
        assert_close(own["d"], sum(rank["a"] @ rank["b"] for rank in ranks), 2**-6)


def dynamic_w8a8(row, weights, scales):
    step = np.abs(row).max() / 127
    return np.rint(row / (step or 1)) @ weights * scales * step


def test_the_moe_layer_skips_padded_slots_and_counts_the_rows_past_its_capacity(dumped):
    m, n, k, top_k, owned = 21, 140, 90, 4, 4
    capacity = 3 * m * top_k // 2
    ranks = dumped("moe_layer", f"r3-bf16-nn-m{m}n{n}k{k}-pastcapacity-real-example")
    shapes = {"a": (m, k), "w1": (owned, k, n), "w2": (owned, n // 2, k), "expert_ids": (m, top_k), "probs": (m, top_k)}
    assert {name: ranks[0][name].shape for name in shapes} == shapes
    assert all((rank["expert_ids"] == -1).any() for rank in ranks)

    wanted = np.zeros((3, m, k))
    ids = np.stack([rank["expert_ids"] for rank in ranks])
    for owner, rank in enumerate(ranks):
        rows = [(e, *slot) for e in range(owned) for slot in np.argwhere(ids == owner * owned + e)]
        for e, home, token, slot in rows[:capacity]:
            gate, up = np.split(dynamic_w8a8(ranks[home]["a"][token], rank["w1"][e], rank["channel_scale"][e]), 2)
            result = dynamic_w8a8(gate / (1 + np.exp(-gate)) * up, rank["w2"][e], rank["w2_scale"][e])
            wanted[home, token] += ranks[home]["probs"][token, slot] * result
        assert list(rank["expert_rows"]) == [sum(row[0] == e for row in rows[:capacity]) for e in range(owned)]
        assert list(rank["dropped_rows"]) == [len(rows[capacity:])]
    assert sum(rank["dropped_rows"][0] for rank in ranks) == 1
    for rank, want in zip(ranks, wanted, strict=True):
        assert_close(rank["d"], want, 2**-5)  # float64 may round a tie to the other int8.
