"""`transport`: the engine's wiring, and the refusals. tests/verify/test_mutation.py runs the kernels."""

import pytest

from scaffold.checkout import Checkout
from scaffold.errors import BadInput
from scaffold.verify.under_test import find_operators
from tools.matrix import operator_of, spec_text

HARNESS = "tests/dynamic_tiling/main.cpp"
SPEC = "examples/far/operator.yaml"


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr


def engine_of(root, name):
    (tested,) = find_operators(Checkout(root), [name])
    driver = tested.harness(tested.operator.dtypes).harness[HARNESS].decode()
    return next((line.split()[-1] for line in driver.split("\n") if line.startswith("#define COC_VERIFY_ENGINE")), None)


def test_the_engine_follows_the_spec_through_new_fork_sync_and_remove(cli, git, sandbox, tmp_path):
    before = (sandbox / HARNESS).read_text()
    (tmp_path / "far.yaml").write_text(spec_text("far", {"pattern": "allgather_matmul", "transport": "rdma"}))
    succeeds(cli("new", "--spec", tmp_path / "far.yaml", cwd=sandbox))
    harness = (sandbox / HARNESS).read_text()
    assert harness.index("set_attr(") < harness.index("if (commType == FAR)") < harness.index("RankSession session")
    assert "= ACLSHMEM_DATA_OP_ROCE;" in (sandbox / "examples/far/main.cpp").read_text()
    succeeds(cli("new", "farther", "--abbr", "farther", "--from", "far", cwd=sandbox))
    assert engine_of(sandbox, "far") == engine_of(sandbox, "farther") == "ACLSHMEM_DATA_OP_ROCE"
    succeeds(cli("check", cwd=sandbox))

    (sandbox / SPEC).write_text((sandbox / SPEC).read_text().replace("transport: rdma", "transport: mte"))
    succeeds(cli("sync", "far", cwd=sandbox))
    assert (engine_of(sandbox, "far"), engine_of(sandbox, "farther")) == (None, "ACLSHMEM_DATA_OP_ROCE")
    succeeds(cli("remove", "farther", cwd=sandbox))
    assert (sandbox / HARNESS).read_text() == before


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"pattern": "matmul_allreduce"}, "it is for allgather_matmul"),
        ({"transport": "udma"}, "Atlas A2 has no UDMA"),
        ({"transposes": ["tn"]}, "not contiguous when A is transposed"),
        ({"torch": True}, "starts SHMEM with its default engine"),
    ],
)
def test_refusals(choices, words):
    with pytest.raises(BadInput) as caught:
        operator_of(spec_text("myop", {"pattern": "allgather_matmul", "transport": "rdma", **choices}))
    assert any(words in f"{each.cause} {each.hint}" for each in caught.value.problems)
