"""What the keys that say the maths accept, what they declare, and how they refuse."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scaffold.errors import BadInput
from scaffold.model.fit import nearest_shape
from scaffold.model.index import index
from scaffold.spec.catccos.explain import explain, notes
from scaffold.spec.load import parse_spec, spec_from_flags


def operator(text):
    return parse_spec(f"name: op\nabbr: op\n{text}\n", "op.yaml").operator


def refusal(text):
    with pytest.raises(BadInput) as error:
        operator(text)
    return str(error.value)


def shapes(op):
    return {tensor.name: (tensor.shape_text, *op.dtype_names(tensor)) for tensor in op.tensors}


@pytest.mark.parametrize(
    ("statement", "column", "words"),
    [
        ("x = x ** 2", 7, "x * x"),
        ("x += 1", 3, "x = x + y"),
        ("x * 2", 3, "`x = ...`"),
        ("x = x +", 8, "ends where a value"),
        ("x = (x + 1", 5, "never closed"),
        ("x = x + bias", 9, "bias[column]"),
        ("x = x + t[col]", 11, "t[row, column]"),
        ("x = x + t[column, row]", 9, "subscripts cannot be used"),
        ("x = t[row] + t[column] + x", 14, "one shape"),
        ("x = x + b[column]", 9, "the pattern's own tensor"),
        ("x = softmax(x)", 5, "row_sum, row_mean"),
        ("x = rmsnorm(x)", 5, "is a step"),
        ("x = x - max(x)", 9, "row_max(x)"),
        ("x = x * (x > 0)", 12, "where(a < b, c, d)"),
        ("x = where(x, 1, 2)", 11, "one comparison"),
        ("x = x % 2", 7, "no operator `%`"),
        ("x = first_half(x) + x", 19, "2 times as wide"),
        ("x = x + row_sum(t[row])", 9, "the same in every column"),
        ("x = x / 0", 7, "divides by zero"),
        ("x = x * 1e39", 9, "range of fp32"),
        ("x = x * 1e-60", 9, "range of fp32"),
        ("x = x * log(0)", 9, "range of fp32"),
        ("x = x * （2）", 9, "U+FF08"),
        ("x = np.exp(x)", 7, "by its name alone"),
        ("x = custom(x)", 5, "is a step"),
        ("x = " + "(" * 40 + "x" + ")" * 40, 30, "levels deep"),
    ],
)
def test_an_error_points_at_its_column_and_says_what_is_allowed(statement, column, words):
    message = refusal(f"epilogue:\n  - relu\n  - {statement}")
    first, shown, mark, _ = message.split("\n")
    assert first.startswith(f"op.yaml:5: Column {column}: ")
    assert (shown.strip(), mark.index("^") - shown.index(statement[0])) == (statement, column - 1)
    assert words in message


def test_nothing_is_executed(tmp_path):
    victim = tmp_path / "made"
    for key in ("epilogue", "requires"):
        assert "Column" in refusal(f"{key}:\n  - x = __import__('pathlib').Path('{victim}').touch()")
    assert not victim.exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("epilogue: [quant, relu]", "Put it last"),
        ("prologue: [custom]", "cannot be in a prologue"),
        ("prologue: [rmsnorm]\nepilogue: [rmsnorm]", "the prologue has one"),
        ("prologue: [rmsnorm]\ntransposes: [tn]", "Keep only nn and nt"),
        ("epilogue: [x = x + r[row, column]]", "needs quotes"),
        ("epilogue: x = row_sum(x)", "list that in `outputs`"),
        ("epilogue: [relu]\noutputs: [h]", "No statement gives 'h'"),
        ("epilogue: b = x\noutputs: [b]", "cannot be called b"),
        ("epilogue: h = g[column]\noutputs: [h]", "the same in every row"),
        ("epilogue: x = x + w1[column] + w_1[column]", "differ only in case or underscores"),
        ("epilogue: x = x + workspace[column]", "a buffer of that name"),
        ("epilogue: s = x\nscalars: {s: 1}", "cannot be assigned"),
        ("epilogue: [eps = 1.0e-5, rmsnorm]", "scalars: {eps"),
        ("epilogue: x = x * d_scale[row], quant", "Rename yours"),
        ("epilogue: x = x * lambda[row]\ntorch: true", "argument of the PyTorch operator"),
        ("epilogue: x = max(x, -inf)", "-1e30"),
        ("scalars: {s: .inf}", "fp32 can hold"),
        ("epilogue: [bias]\ntensors: {bais: {dtype: fp32}}", "Did you mean 'bias'"),
        ("epilogue: [quant]\ntensors: {d: {dtype: fp32}}", "gives d in int8"),
        ("tensors: {stats: {shape: [m], output: true}}", "reference.py"),
        ("epilogue: [bias]\ntensors: {bias: {shape: [n]}}", "the maths gives it its shape"),
        ("reference: ../other.py", "with no folder"),
        ("requires: [n - k > 0]", "may be negative"),
        ("requires: [n / (m - 1) > 0]", "may be zero"),
        ("requires: [m * n * k > 0]", "63 bits"),
        ("requires: [n]", "not a comparison"),
        ("requires: [n < 0]", "the spec requires n < 0"),
        ("epilogue: [swiglu]\ntest: {shapes: [{m: 8, n: 7, k: 8}]}", "N must be a multiple of 2"),
        ("epilogue:" + "\n  - x = first_half(x)" * 4, "the limit is 3"),
        ("epilogue:" + "\n  - x = tanh(x * 3 + 1) * x" * 51, "may have 200"),
        ("epilogue:" + "\n  - x = tanh(x - row_max(x))" * 30, "vector instructions, and the limit is 1000"),
        ("epilogue:" + "".join(f"\n  - x = x + t{n}[row, column]" for n in range(15)), "200704 bytes needed, 187392"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(text, words):
    assert words in refusal(text)


def test_use_declares_each_tensor_as_wide_as_what_it_meets():
    op = operator(
        "pattern: matmul_reduce_scatter\ndtypes: bf16\noutputs: [top, both]\ntensors: {gate: {dtype: int8}}\n"
        "epilogue:\n  - bias\n  - both = x * weight[row]\n  - swiglu\n"
        "  - x = x * gate[row, column] + first_half(wide[column])\n  - top = row_max(x)\n  - quant"
    )
    assert shapes(op) == {
        "a": ("[M, K]", "bf16"),
        "b": ("[K, N]", "bf16"),
        "d": ("[M / ranks, N / 2]", "int8"),
        "bias": ("[N]", "bf16"),
        "weight": ("[M / ranks]", "bf16"),
        "gate": ("[M / ranks, N / 2]", "int8"),
        "wide": ("[N]", "bf16"),
        "d_scale": ("[M / ranks]", "fp32"),
        "top": ("[M / ranks]", "fp32"),
        "both": ("[M / ranks, N]", "bf16"),
    }
    assert "N must be a multiple of 2, because the epilogue takes halves" in explain(op)["requires"]


def test_with_experts_a_column_tensor_has_a_row_for_each_and_a_halving_prologue_widens_a():
    op = operator("pattern: alltoallv_grouped_matmul\ndtypes: fp16\nprologue: [swiglu, scale]\nepilogue: [bias]")
    found = {name: shape for name, (shape, _) in shapes(op).items()}
    assert (found["a"], found["scale"], found["bias"]) == ("[M, 2 * K]", "[experts, K]", "[experts / ranks, N]")
    assert op.transposes == ((False, False), (False, True))


def test_commas_inside_a_statement_do_not_end_it_and_the_saved_spec_reads_the_same():
    wanted = ("x = clip(x, -1, 1)", "relu")
    assert operator("epilogue: [x = clip(x, -1, 1), ReLU]").epilogue == wanted
    spec = spec_from_flags({"name": "op", "abbr": "op", "epilogue": ["x = clip(x,-1,1),relu"]})
    assert parse_spec(spec.text, "saved").operator == spec.operator
    assert spec.operator.epilogue == wanted


def test_what_nothing_uses_is_left_out_with_a_note():
    op = operator("scalars: {s: 2}\nepilogue:\n  - unused = exp(x)\n  - relu")
    assert [each.opcode for each in op.vector_passes[0].instructions] == ["Cast", "Maxs", "Cast"]
    assert ["unused = exp(x)" in notes(op)[0], "scalar s" in notes(op)[1]] == [True, True]


def test_a_name_that_only_the_new_code_uses_is_refused_only_there():
    assert parse_spec("name: scalars\nabbr: op\nepilogue: [bias]", "op.yaml").operator.names.pascal == "Scalars"
    with pytest.raises(BadInput, match="reserved"):
        parse_spec("name: scalars\nabbr: op\nprologue: [rmsnorm]", "op.yaml")


@pytest.mark.parametrize(
    "conditions",
    [
        "n % 16 == 0, k % 256 == 128, m >= 4096",
        "m <= 64, n == 4096, k == 2 * n",
        "m % (16 * ranks) == 0, not n < 2000 or k == 77",
        "n % 3 == 1 and n % 5 == 2, m * n <= 4096",
    ],
)
def test_shapes_are_planned_around_the_conditions(conditions):
    op = operator(f"pattern: matmul_reduce_scatter\nrequires: [{conditions}]")
    for wanted in ((1, 1, 1), (293, 299, 327), (5, 66567, 3)):
        m, n, k = nearest_shape(op.shape_conditions, (op.workload(*wanted, 3),))
        assert m % 3 == 0
        assert all(eval(each, {"m": m, "n": n, "k": k, "ranks": 3}) for each in conditions.split(", "))


NUMBERS = st.recursive(
    st.sampled_from(["m", "n", "3", "7"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+*"), inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from("/%"), st.sampled_from(["m", "5", "(n * 2)"]))
    ),
    max_leaves=5,
)
COMPARISONS = st.builds("{} {} {}".format, NUMBERS, st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), NUMBERS)
CONDITIONS = st.recursive(
    COMPARISONS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner) | inner.map("(not {})".format)
    ),
    max_leaves=3,
)


@settings(max_examples=150)
@given(CONDITIONS, st.integers(1, 9), st.integers(1, 9))
def test_an_index_expression_evaluates_negates_and_prints_as_python_reads_it(text, m, n):
    formula, sizes = index(text), {"m": m, "n": n}
    holds = eval(text.replace("/", "//"), dict(sizes))
    assert formula.evaluate(sizes) == holds == eval(formula.python, dict(sizes))
    assert formula.negated.evaluate(sizes) == (not holds) == eval(formula.negated.python, dict(sizes))


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*"x=+-*/()[],<1. \t", "row", "column", "where", "row_sum", "first_half", "e9", "t"]),
        max_size=14,
    )
)
def test_any_statement_is_accepted_or_refused_with_its_line(tokens):
    try:
        op = operator("epilogue:\n  - 'x = " + "".join(tokens) + "'")
    except BadInput as error:
        assert str(error).startswith("op.yaml:4: ")
    else:
        assert op.vector_passes[0].phases
