"""A suggestion is for a misspelling or a synonym, and never for a word with another meaning."""

import pytest

from scaffold.errors import BadInput
from scaffold.model.patterns import PATTERNS
from scaffold.spec.load import parse_spec
from scaffold.spelling import meant

TODAY = ["bias", "scale", "residual", "relu", "gelu", "silu", "custom", "dequant", "fp16", "bf16", "int8", *PATTERNS]
TODAY += ["nn", "nt", "epilogue", "dtypes", "arch", "l0_k", "tile_m", "layout_a", "output_dtype"]
ROW_WISE = ["swiglu", "quant", "rmsnorm", "layernorm"]
OTHER_WORDS = """int4 uint8 int16 fp8 fp32 tf32 hf16 bfp16 geglu reglu glu elu selu celu prelu relu6 dgelu qgelu siglu
dswiglu requant fakequant scalar l2norm groupnorm allreduce allgather matmul matmul_allgather matmul_alltoallv
alltoallv_matmul allgatherv_matmul prologue nz l1_k l0_m tile_n layout_c input_dtype"""


def hint(line):
    with pytest.raises(BadInput) as caught:
        parse_spec(f"name: myop\nabbr: mo\n{line}\n", "op.yaml")
    return caught.value.problems[0].hint


@pytest.mark.parametrize("word", OTHER_WORDS.split())
def test_a_word_with_another_meaning_gets_no_suggestion(word):
    assert meant(word, TODAY + ROW_WISE) is None


@pytest.mark.parametrize("word", ROW_WISE)
def test_a_step_is_not_taken_for_another(word):
    assert meant(word, [name for name in TODAY + ROW_WISE if name != word]) is None


@pytest.mark.parametrize(
    ("word", "right"),
    [
        ("gleu", "gelu"),
        ("rellu", "relu"),
        ("bais", "bias"),
        ("residaul", "residual"),
        ("resdual", "residual"),
        ("fb16", "bf16"),
        ("dtype", "dtypes"),
        ("epilog", "epilogue"),
        ("swish", "silu"),
        ("rms_norm", "rmsnorm"),
        ("MatmulAllReduce", "matmul_allreduce"),
        ("matmul_alreduce", "matmul_allreduce"),
    ],
)
def test_a_misspelling_or_a_synonym_gets_one(word, right):
    assert meant(word, TODAY + ROW_WISE) == right


@pytest.mark.parametrize(
    "line",
    ["dtypes: [int64]", "epilogue: [geglu]", "pattern: broadcast", "prelude: [bias]", "arch: ascend310p", "arch: 910A"],
)
def test_a_spec_gets_only_the_choices(line):
    assert hint(line).startswith("The choices are")


@pytest.mark.parametrize(
    ("arch", "chips"),
    [
        ("atlas_a2", ["ascend910b", "910B3", "Ascend 910B4-1", "A3", "Atlas A3", "910C", "ascend910_9391", "dav-c220"]),
        ("ascend950", ["Ascend950PR", "ascend_950", "950DT", "Atlas A5", "Ascend910_9599", "dav-c310"]),
    ],
)
def test_the_name_of_a_chip_leads_to_its_architecture(arch, chips):
    for chip in chips:
        assert f"The architecture of {chip} is '{arch}'" in hint(f"arch: {chip}")


@pytest.mark.parametrize(
    ("args", "offered", "not_offered"),
    [
        (["rename"], "The commands are", "Did you mean"),
        (["verfiy"], "Did you mean 'verify'", "The commands are"),
        (["verify", "--fast"], "No such option", "--fail-fast"),
        (["verify", "--qiuck"], "--quick", "--case"),
    ],
)
def test_the_command_line_follows_the_same_rule(cli, args, offered, not_offered):
    done = cli(*args)
    assert (done.returncode, offered in done.stderr, not_offered in done.stderr) == (2, True, False)
