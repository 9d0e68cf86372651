"""RDMA and UDMA: a copy is over only after quiet, or a signal."""

import pytest

from scaffold.model.arch import ASCEND950, ATLAS_A2
from scaffold.sim.timing.costs import Costs
from scaffold.sim.timing.replay import replay
from tests.sim.ranks import find, run

ARCH = {"rdma": ATLAS_A2, "udma": ASCEND950, "udma-signal": ASCEND950}
PUT = {"rdma": "roce-put", "udma": "udma-put", "udma-signal": "put-and-signal"}


@pytest.mark.parametrize("scenario", ARCH)
@pytest.mark.parametrize("seed", range(3))
def test_the_data_arrives(scenario, seed):
    result = run(scenario, ranks=3, arch=ARCH[scenario], seed=seed)
    assert not result.report.findings
    assert [result.output(rank)[0] for rank in range(3)] == [3, 1, 2]
    assert result.report.launches[0].link_bytes[0, 1] == 512 + 8 * (scenario == "udma-signal")


@pytest.mark.parametrize(
    ("scenario", "fault", "other_side"),
    [
        *((each, fault, "copy-in") for each in ("rdma", "udma") for fault in ("no-quiet", "other-peer")),
        ("rdma", "no-wait-for-source", "copy-out"),
        ("udma-signal", "no-wait", "copy-in"),
        ("udma", "two-cores", "second-core"),
    ],
)
def test_no_barrier_stands_in_for_quiet(scenario, fault, other_side):
    assert find(run(scenario, fault, arch=ARCH[scenario]), "race", PUT[scenario], other_side)


@pytest.mark.parametrize(
    ("scenario", "fault", "words"),
    [
        ("rdma", "private-source", "only the symmetric heap"),
        ("rdma", "no-engine", "ACLSHMEM_DATA_OP_ROCE"),
        ("udma", "none", "only Ascend950"),
    ],
)
def test_what_the_transport_cannot_do_is_a_fault(scenario, fault, words):
    assert words in find(run(scenario, fault), "fault", PUT[scenario]).message


def test_quiet_waits_for_the_link_in_an_estimate(tmp_path):
    assert run("rdma", folder=tmp_path, dry=True, records=True).codes == [0, 0]
    slow, fast = (replay(tmp_path, Costs(link_gbps=rate, packet_bytes=0)) for rate in (0.01, 100))
    assert slow.total_us - fast.total_us == pytest.approx(512 / 10, rel=0.01)
