"""`estimate` shows that the MoE layer and a collective overlap their communication with their local work."""

import json

import pytest

from tools.matrix import ROOT


@pytest.mark.parametrize(
    ("name", "shape", "local_work"),
    [("moe_layer", "2048,4096,7168", "cube_us"), ("allreduce_add_rmsnorm", "8192,8192,1", "memory_us")],
)
def test_a_kernel_takes_less_than_its_communication_and_its_local_work_in_turn(cli, sandbox, name, shape, local_work):
    (sandbox / "shapes.csv").write_text(f"M,N,K\n{shape}\n")
    assert cli("new", "--spec", ROOT / "operators" / f"{name}.yaml", cwd=sandbox).returncode == 0
    done = cli("estimate", name, "--shapes", "shapes.csv", "--ranks", 4, "--format", "json", cwd=sandbox)
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)["rows"]
    assert row["link_us"] < row["estimated_us"] < row["link_us"] + row[local_work]
