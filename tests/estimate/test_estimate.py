"""`estimate` as a user runs it. It shares its sandbox, and so its builds, with the tests of `bench`."""

import json
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import scaffold
from scaffold.bench.run import Bench
from scaffold.estimate.run import with_best_tiling, with_own_tiling
from scaffold.estimate.workloads import objections_to
from scaffold.sim.timing.costs import CHIPS
from scaffold.spec.load import parse_spec


@pytest.fixture
def estimate(cli, tree):
    """Takes rows of M,N,K, and returns the finished process."""

    def run(name, rows, *args):
        (tree.parent / "s.csv").write_text("\n".join(["M,N,K", *rows]))
        return cli("estimate", name, "--shapes", tree.parent / "s.csv", *args, cwd=tree)

    return run


def as_json(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_the_bounds_follow_the_arithmetic_and_the_files_hold_the_times(estimate, tree, git):
    before, rows = git(tree, "status", "--porcelain"), ["1280,2048,32768", "2048,4096,64", "1,16,16"]
    report = as_json(estimate("small", rows, "--ranks", 2, "--trace", tree.parent / "t.json", "--format", "json"))
    deep, shallow, tiny = report["rows"]
    assert [(row["m"], row["n"], row["k"], row["ranks"]) for row in (deep, tiny)] == [
        (1280, 2048, 32768, 2),
        (1, 16, 16, 2),
    ]
    assert [row["bound"] for row in report["rows"]] == ["cube", "link", "latency"]
    assert all(row["estimated_us"] > max(row["cube_us"], row["link_us"]) > 0 for row in report["rows"])
    chip = CHIPS["atlas_a2"]
    # A cube core multiplies 16 x 16 x 16 in a cycle. Each of two ranks sends half of D, and then its sums.
    assert deep["cube_us"] == pytest.approx(
        1280 * 2048 * 32768 / 4096 / chip.cores / chip.costs.clock_ghz / 1e3, rel=0.05
    )
    assert shallow["link_us"] == pytest.approx(2048 * 4096 * 2 / chip.costs.link_gbps / 1e3, rel=0.3)
    assert deep["hidden"] > 0.3 > shallow["hidden"]
    assert report["outside_validation"] == [
        "the pattern matmul_allreduce",
        "the kernel of small",
        "fp16 inputs",
        "2 ranks",
    ]

    picture = "".join(ElementTree.parse(deep["timeline"]).getroot().itertext())
    assert all(part in picture for part in (f"{deep['estimated_us']:,.1f} us", "Vector cores", "not measurements"))
    spans = [each for each in json.loads((tree.parent / "t.json").read_text())["traceEvents"] if each["ph"] == "X"]
    assert max(span["ts"] + span["dur"] for span in spans) == pytest.approx(deep["estimated_us"], rel=0.05)
    assert git(tree, "status", "--porcelain") == before


def test_more_cores_lower_the_cube_bound_and_the_api_says_so(tree):
    usual, larger = (scaffold.estimate_operator(tree, "small", chip="atlas_a3", cores=cores) for cores in (20, 24))
    assert larger["rows"][0]["cube_us"] == pytest.approx(usual["rows"][0]["cube_us"] * 20 / 24, rel=0.01)
    assert "Atlas A3 with 24 cube cores" in larger["summary"]
    assert not (tree / "out").exists()


def test_saved_winners_serve_smaller_batches(estimate, cli, tree):
    spec = tree / "examples/small/operator.yaml"
    original = spec.read_text() + "comm: {interval: 1, tile_m: 2, block_m: 2, data_split: 1}\n"
    spec.write_text(original)
    preview = estimate("small", ["512,1024,256"], "--save", "--dry-run")
    assert preview.stdout.startswith("diff --git") and "+tuned:" in preview.stdout
    assert (spec.read_text(), (tree / "out").exists()) == (original, False)

    (won,) = as_json(estimate("small", ["512,1024,256"], "--save", "--format", "json"))["rows"]
    assert won["estimated_us"] < won["before"]["estimated_us"]
    later = as_json(estimate("small", ["511,1024,256", "256,1024,256"], "--format", "json"))
    assert [(row["tiling_from"], row["tiling"]) for row in later["rows"]] == [
        ("tuned", won["tiling"]),
        ("default", won["before"]["tiling"]),
    ]
    assert "coc-scaffold sync" in later["notes"][0]


def test_a_shape_is_judged_with_the_tiling_that_it_gets():
    comm = "interval: 1, tile_m: 64, block_m: 64, data_split: 16, npu_split: 1"
    tuned = f"{{m: 256, n: 256, k: 65536, ranks: 8, m0: 128, {comm}}}"
    text = f"name: op\nabbr: op\npattern: allgather_matmul\ncomm: {{interval: 14}}\ntuned: [{tuned}]\n"
    op = parse_spec(text, "spec").operator
    timer = SimpleNamespace(operator=op, chip=CHIPS["atlas_a2"], example=SimpleNamespace(is_generated=True))
    covered, other = (op.workload(m, 256, 65536, 8) for m in (256, 512))
    assert "must fit in the symmetric buffer" in objections_to(timer, other, op.dtypes[0])[0]
    assert not objections_to(timer, other, op.dtypes[0], op.tuned[0].tiling)
    assert not objections_to(timer, covered, op.dtypes[0])


@pytest.mark.parametrize(("reduce", "m0"), [("atomic", 256), ("ordered", 128)])
def test_winners_keep_an_ordered_sum_to_its_tile(reduce, m0):
    op = parse_spec(f"name: op\nabbr: op\nreduce: {reduce}\n", "spec").operator
    workload, dtype = op.workload(128, 256, 256, 2), op.dtypes[0]
    timer = SimpleNamespace(
        operator=op,
        chip=CHIPS["atlas_a2"],
        example=SimpleNamespace(is_generated=True),
        tilings=lambda *_: [op.tiling()],
        time=lambda _w, _d, tiling, spans=False: SimpleNamespace(total_us=tiling.tile.n),
    )
    assert with_best_tiling(timer, workload, dtype, with_own_tiling(timer, workload, dtype)).tiling.tile.m == m0

    measured = SimpleNamespace(workload=workload, timings=[SimpleNamespace(m0=m, comm=op.comm) for m in (256, 128)])
    bench = SimpleNamespace(tested=SimpleNamespace(operator=op))
    assert Bench.winners(bench, SimpleNamespace(timed=[measured]))[0][1].tile.m == m0


def test_an_example_without_a_spec_gets_the_same_search_alone_and_beside_another(estimate):
    (alone,) = as_json(estimate("allgather_matmul", ["128,256,256"], "--ranks", 2, "--format", "json"))["rows"]
    assert alone["tiling_from"] == "search"
    done = estimate("small", ["128,256,256"], "--against", "allgather_matmul", "--tiling", "128,2,16,16,8,2")
    assert done.returncode == 0, done.stderr
    row = done.stdout.splitlines()[2].split()
    assert (row[-4], row[-3]) == ("128,2,16,16,8,2", f"{alone['estimated_us']:.1f}")
    assert float(row[-2]) == pytest.approx(float(row[4]) / alone["estimated_us"], abs=0.02)
    for told in ("with the best tiling that a search found", "the same sizes mean other work", "not measurements"):
        assert told in done.stdout


def test_an_example_outside_the_harness_is_told_the_whole_command_that_wires_it(estimate, tree):
    header = tree / "utils/info.h"
    header.write_text(header.read_text().replace('{"agmm", CocCommType::ALLGATHER_MATMUL},', ""))
    done = estimate("allgather_matmul", ["8,8,8"])
    assert (done.returncode, "wire allgather_matmul --abbr A`" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("name", "args", "told"),
    [
        ("smal", [], "Did you mean small"),
        ("small", ["--chip", "a4"], "'a4' is not a chip"),
        ("small", ["--chip", "ascend950"], "cannot run it"),
        ("small", ["--cores", 28], "No Atlas A2 has 28"),
        ("small", ["--tiling", "128,4"], "is not a tiling"),
        ("small", ["--tiling", "128,1,3,64,16,1"], "commTileM must be even"),
        ("small", ["--experts", 8], "has no experts"),
        ("allgather_matmul", ["--save"], "Only a generated operator"),
    ],
)
def test_bad_input(estimate, name, args, told):
    done = estimate(name, ["8,8,8"], *args)
    assert (done.returncode, told in done.stderr) == (2, True), done.stderr
