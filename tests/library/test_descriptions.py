"""The descriptions of CATCCOS's examples, against NumPy that is written here from what each example is for."""

from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest

from scaffold.library import descriptions
from scaffold.model.patterns.experts import Routing
from scaffold.spec.load import load_spec
from scaffold.spec.saved import entry
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.data.contract import SpecContract
from scaffold.verify.data.files import CaseData
from scaffold.verify.launch.arguments import Arguments, read_arguments

RUNNABLE = [name for name in descriptions.names() if not descriptions.description_of(name).left_out]


def trial_of(name, folder, routing=Routing.UNEVEN):
    """A description's contract, and a small trial on two ranks."""
    description = descriptions.description_of(name)
    keys = {"name": "described", "abbr": "d", "arch": "ascend950", **description.keys}
    (folder / "spec.yaml").write_text("\n".join(line for item in keys.items() for line in entry(*item)))
    if description.reference:
        (folder / keys["reference"]).write_text(description.reference)
    operator = load_spec(folder / "spec.yaml").operator
    contract = SpecContract(operator, folder, folder / "spec.yaml", strict=False)
    case = Case(Planner(operator, 20).near(9, 12, 10, 2), operator.dtypes[0], False, routing=routing)
    return contract, contract.trial_of(case)


def run(name, folder, **options):
    contract, trial = trial_of(name, folder, **options)
    inputs = contract.inputs(trial, 0)
    return inputs, [rank["d"].value for rank in contract.expected(trial, inputs)]


@pytest.mark.parametrize("name", RUNNABLE)
def test_a_description_has_the_tensors_that_it_names_and_rejects_zeros(name, tmp_path):
    description, (contract, trial) = descriptions.description_of(name), trial_of(name, tmp_path)
    assert set(description.reads) <= {tensor.name for tensor in contract.input_tensors}
    assert set(description.writes) == {tensor.name for tensor in contract.output_tensors}
    data = CaseData(contract, trial, 0, tmp_path)
    for tensor in contract.output_tensors:
        for rank in (0, 1):
            (tmp_path / tensor.file(rank)).write_bytes(bytes(data.size(tensor)))
    assert {fault.kind for fault in data.check_example()} == {"mismatch"}


def test_words_for_the_chip_and_the_transport_share_a_description():
    for name in ("ascend950_allgather_matmul_udma", "group/allgather_matmul_shmem"):
        assert descriptions.description_of(name).name == "allgather_matmul"
    assert descriptions.description_of("allgather_matmul_gelu") is None


def swiglu(row):
    half = len(row) // 2
    return row[:half] / (1 + np.exp(-row[:half])) * row[half:]


def plain(token, owner, expert):
    return token.astype(float) @ owner["b"][expert].astype(float)


def quantised(token, owner, expert):
    token, scale = token.astype(np.float32), np.frombuffer(owner["packed_scale"][expert].tobytes(), "<f4")[::2]
    step = np.abs(token).max() / 127
    steps = np.array([int(Decimal(float(each)).to_integral_value(ROUND_HALF_UP)) for each in token / step])
    return swiglu(plain(steps, owner, expert) * scale * step)


@pytest.mark.parametrize(
    ("name", "maths"),
    [
        ("dispatch_gmm", plain),
        ("dispatch_gmm_swiglu", lambda *given: swiglu(plain(*given))),
        ("dispatch_gmm_dequant_swiglu", quantised),
    ],
)
def test_dispatch_gives_each_expert_its_tokens_in_rank_order(name, maths, tmp_path):
    ranks, results = run(name, tmp_path)
    assert all(len(set(ids)) == 4 for rank in ranks for ids in rank["expert_ids"])
    for number, (owner, result) in enumerate(zip(ranks, results, strict=True)):
        rows = [
            maths(token, owner, expert)
            for expert in range(4)
            for sender in ranks
            for token, ids in zip(sender["a"], sender["expert_ids"], strict=True)
            if 4 * number + expert in ids
        ]
        np.testing.assert_allclose(result, rows, rtol=2**-7, atol=1e-5)


def test_the_quantising_dispatch_rounds_ties_away_from_zero(tmp_path):
    contract, trial = trial_of("dispatch_gmm_dequant_swiglu", tmp_path)
    ranks = contract.inputs(trial, 0)
    for rank in ranks:
        rank["a"][:] = [127, 0.5, 2.5, -0.5, -2.5, 4.5, 6.5, -4.5, 8.5, 10.5]
    expert = min(ranks[0]["expert_ids"].min(), ranks[1]["expert_ids"].min())
    first_row = contract.expected(trial, ranks)[0]["d"].value[0]
    np.testing.assert_allclose(first_row, quantised(ranks[0]["a"][0], ranks[0], expert), rtol=2**-7, atol=1e-5)


def test_the_moe_layer_returns_each_token_weighted(tmp_path):
    ranks, results = run("dispatch_ffn_combine", tmp_path)
    for rank, result in zip(ranks, results, strict=True):
        for token, ids, probs, row in zip(rank["a"], rank["expert_ids"], rank["probs"], result, strict=True):
            parts = [swiglu(plain(token, ranks[e // 4], e % 4)) @ ranks[e // 4]["b2"][e % 4].astype(float) for e in ids]
            np.testing.assert_allclose(row, probs @ parts, rtol=2**-7, atol=1e-5)


def test_int4_has_its_first_element_in_the_lower_half_and_b_in_strips(tmp_path):
    ranks, results = run("allgather_matmul_w4a4", tmp_path)

    def element(packed, column):
        nibble = int(packed[column // 2]) >> 4 * (column % 2) & 15
        return nibble - 16 * (nibble > 7)

    own, row, column = ranks[1], 11, 37
    a, b = ranks[1]["a"][row - 9], own["b"][column // 64]
    total = sum(element(a, k) * element(b[k], column % 64) for k in range(len(b)))
    scale = own["packed_scale"][column].view(np.float32)[0] * own["per_token"][row]
    assert results[1][row, column] == pytest.approx(total * scale, rel=2**-7)


def test_no_rank_gets_back_more_tokens_than_it_has(tmp_path):
    ranks, results = run("gmm_alltoallv_v2", tmp_path, routing=Routing.ONE_RECEIVER)
    assert 0 < max(map(len, results)) <= len(ranks[0]["a"])
    assert [len(result) for result in results] == list(ranks[0]["token_table"].sum(axis=1))


ENUM = "enum Args { RANK_SIZE_INDEX = 1, RANK_ID_INDEX, IP_PORT_INDEX, M_INDEX, N_INDEX, K_INDEX, %s, INDEX_MAX };"
NUMBERED = "deviceId = atoi(argv[4]) + rank; m = atoi(argv[5]); k = atoi(argv[6]); n = atoi(argv[7]);"


@pytest.mark.parametrize(
    ("main", "words", "folder"),
    [
        (ENUM % "DATA_PATH_INDEX, DEVICE_LIST_INDEX", "3 5 7 data 4,6", ""),
        (ENUM % "EP_SIZE_INDEX, EXPERT_NUM_INDEX, DEVICE_LIST_INDEX" + 'Read("./output");', "3 5 7 2 8 4,6", "output"),
        (NUMBERED + 'expertPerRank = atoi(argv[8]); Read("./files");', "5 3 7 5 4", "files"),
        ("m = stoul(argv[4]); n = stoul(argv[5]); k = stoul(argv[6]); Run(argv[7], argv[8]);", "3 5 7 data 4,6", ""),
    ],
)
def test_the_arguments_follow_main(main, words, folder, tmp_path):
    _, trial = trial_of("dispatch_gmm", tmp_path)
    case, arguments = Case(trial.workload._replace(m=3, n=5, k=7), trial.dtype, False), read_arguments(main)
    assert isinstance(arguments, Arguments)
    assert (" ".join(map(str, arguments.values(case, 1, (4, 6), "data"))), arguments.fixed_folder) == (words, folder)


@pytest.mark.parametrize("rest", ["HEADS_INDEX, DATA_PATH_INDEX", "EP_SIZE_INDEX, EXPERT_NUM_INDEX"])
def test_an_unknown_argument_or_data_folder_is_not_guessed(rest):
    assert read_arguments(ENUM % rest) is None
