"""What a spec can say about quantisation, and the ranges that `verify` then allows."""

import numpy as np
import pytest

from scaffold.errors import BadInput
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from scaffold.spec.load import parse_spec

INT8 = "dtypes: int8\n"


def operator(lines):
    return parse_spec(f"name: op\nabbr: op\n{lines}", "op.yaml").operator


def tensors(op):
    return {each.name: f"{each.shape_text} {op.dtype_names(each)[0]}" for each in op.tensors if each.name not in "ad"}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            INT8 + "dequant: {a_scale: none, bias: true}",
            {"b": "[K, N] int8", "channel_scale": "[N] fp32", "dequant_bias": "[N] int32"},
        ),
        (
            INT8 + "dequant: {a_scale: tensor, b_scale: tensor}",
            {"b": "[K, N] int8", "a_scale": "[1] fp32", "b_scale": "[1] fp32"},
        ),
        ("weights: {dtype: int8, offset: false}", {"b": "[K, N] int8", "antiquant_scale": "[N] fp16"}),
        (
            "weights: {dtype: int4, group_size: 64}",
            {"b": "[K, N] int4", **dict.fromkeys(("antiquant_scale", "antiquant_offset"), "[(K + 63) / 64, N] fp16")},
        ),
        ("pattern: matmul_reduce_scatter\nreduce_dtype: int8", {"b": "[K, N] fp16", "comm_quant_scale_1": "[N] fp16"}),
    ],
)
def test_each_choice_has_its_tensors(lines, expected):
    assert tensors(operator(lines)) == expected


@pytest.mark.parametrize("more", ["", "epilogue: [dequant]", "weights: {dtype: int8}", "dequant: {a_scale: token}"])
def test_quant_in_a_prologue_implies_an_int8_weight_and_dequant(more):
    op = operator(f"dtypes: bf16\nprologue: [quant]\n{more}")
    assert (op.epilogue, tensors(op)) == (("dequant",), {"b": "[K, N] int8", "channel_scale": "[N] fp32"})
    assert op.tiles[0].k == 512


@pytest.mark.parametrize("name", ["a_scale", "b_scale", "dequant_bias", "antiquant_scale", "comm_quant_scale_1"])
def test_a_name_is_taken_only_by_the_key_that_needs_it(name):
    assert name in tensors(operator(f"{INT8}epilogue: [dequant, 'x = x * {name}[column]']"))


@pytest.mark.parametrize("name", ["block", "block_quant", "convert_block"])
def test_only_a_pass_that_an_operator_has_takes_a_name_from_it(name):
    assert parse_spec(f"name: {name}\nabbr: op", "op.yaml").operator.names.snake == name
    with pytest.raises(BadInput, match="BlockQuant is reserved"):
        parse_spec("name: block_quant\nabbr: op\nreduce_dtype: int8", "op.yaml")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("dequant: {bias: true}", "end the prologue with quant"),
        (INT8 + "dequant: {b_scale: none}", "The choices are: channel, tensor"),
        (INT8 + "dequant: {bias: true}\nepilogue: ['x = x + dequant_bias[column]']", "dequant has a tensor of that"),
        ("prologue: [quant, relu]", "gives A in int8, so nothing can follow it"),
        (INT8 + "prologue: [quant]", "is int8 already"),
        ("prologue: [quant]\ndequant: {a_scale: none}", "a scale of its own"),
        ("prologue: [quant]\nweights: {dtype: int4}", "only by an int8 B"),
        ("prologue: [quant]\nweights: {dtype: int8, group_size: 32}", "sums over all of K"),
        ("prologue: [quant]\nweights: {dtype: int8, offset: true}", "cannot have an offset"),
        ("prologue: [quant]\npattern: allgather_matmul\ngather_output: true", "only int8 rows travel"),
        ("prologue: [quant]\noutputs: [token_scale]", "cannot be called token_scale"),
        (INT8 + "epilogue: dequant\nweights: {dtype: int4}", "only if A is fp16 or bf16"),
        ("weights: {group_size: 32}", "is for a B that is int8 or int4"),
        ("weights: {dtype: int8, group_size: 48}", "a multiple of 32"),
        ("weights: {dtype: int8}\nepilogue: dequant", "dequant needs int8 inputs"),
        ("weights: {dtype: int4}\ntest: {shapes: [{m: 8, n: 7, k: 8}]}", "N must be even"),
        ("weights: {dtype: int8}\npattern: moe_ffn", "has two weights"),
        ("reduce_dtype: int8\npattern: allgather_matmul", "it is for matmul_allreduce and matmul_reduce_scatter"),
        ("reduce_dtype: int8\ntiles: [{m: 128, n: 48}]", "a multiple of 32"),
    ],
)
def test_what_cannot_work_is_refused_with_its_reason(lines, cause):
    with pytest.raises(BadInput, match=cause):
        operator(lines)


def summed(tie):
    """Two ranks' products, in steps of the first scale, are 2 and `tie`. Both scales are 1."""
    op = operator(INT8 + "dequant: {a_scale: none}\nreduce_dtype: int8")
    ones = dict.fromkeys(("comm_quant_scale_1", "comm_quant_scale_2"), np.ones(1)) | dict.fromkeys(
        "ab", np.ones((1, 1))
    )
    result = golden.expected(op, [ones | {"channel_scale": np.array([each])} for each in (2, tie)], op.dtypes[0])[0][
        "d"
    ]
    return result.low.item(), result.high.item()


def test_an_int8_sum_may_go_either_way_at_a_tie_and_nowhere_else():
    assert [summed(each) for each in (4.4999, 4.5, 4.5001, 300)] == [(6, 6), (6, 7), (7, 7), (127, 127)]


def test_few_elements_of_an_int8_sum_have_a_choice():
    op = operator(INT8 + "dequant: {bias: true}\nreduce_dtype: int8")
    inputs = make_inputs(op, op.workload(64, 96, 256, 4), op.dtypes[0], seed=0, exact=False)
    result = golden.expected(op, inputs, op.dtypes[0])[0]["d"]
    assert 0 < np.mean(result.low != result.high) < 0.02
    assert len(np.unique(np.rint(result.value / inputs[0]["comm_quant_scale_2"]))) > 150
