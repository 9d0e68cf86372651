"""`bench` as a user runs it, on a sandbox whose search space is cut down to a few tilings."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest


def test_the_sweep_runs_what_the_operator_accepts_and_reports_no_time(cli, tree):
    done = cli("bench", "small", "--backend", "sim", "--ranks", 2, "--ranks", 4, "--format", "json", cwd=tree)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    rows = report["rows"]
    # m0 256 has no tile, and a split over 4 peers needs 4 ranks.
    assert [(row["Ranks"], row["M0"]) for row in rows] == [(2, 128)] * 4 + [(4, 128)] * 8
    for row in rows:
        assert (row["Result"], row["Bytes"]) == ("passed", 2 * (row["Ranks"] - 1) * row["M"] * row["N"] * 2)
        # One for each round and one at the end, and above two ranks one more before the sums are fetched.
        assert row["Barriers"] == {1: 4, 2: 2}[row["commInterval"]] + 1 + (row["Ranks"] > 2)
    assert not report["timed"]
    assert "Time" not in Path(report["files"][0]).read_text()


def test_the_sweep_finds_the_one_tiling_that_is_wrong(cli, tree, tmp_path):
    kernel = tree / "include/catccos/dgemm/kernel/small.hpp"
    right = "params.commInterval = args.commInterval;"
    wrong = "if (args.commInterval == 2 && args.commBlockShape.row() == 16) params.problemShape.k() -= 1;"
    kernel.write_text(kernel.read_text().replace(right, right + wrong))
    (tmp_path / "s.csv").write_text("M,K,N\n9,9,9\n40,24,32\n")
    done = cli("bench", "small", "--backend", "sim", "--shapes", tmp_path / "s.csv", "--start-line", 1, cwd=tree)
    assert done.returncode == 1
    assert re.findall(r"--case (\S+)", done.stdout) == ["r2-fp16-nn-m40n32k24-exact-tile128-i2t16b16d16p1"]
    assert "3 of 4 cases passed" in done.stdout


@pytest.mark.parametrize(
    ("args", "told"),
    [
        (["--save"], "measures no time"),
        (["--dtype", "27"], "has no dtype '27'"),
        (["--dry-run"], "Add --save"),
        (["--start-line", "1"], "Add --shapes"),
    ],
)
def test_bad_input(cli, original, args, told):
    done = cli("bench", "small", "--backend", "sim", *args, cwd=original)
    assert (done.returncode, told in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("folder", "program", "told"),
    [("plain", "link", "soft link"), ("a b", "copy", "does not start"), ("R&D", "copy", "invalid character")],
)
def test_the_stand_in_refuses_what_msprof_does(tmp_path, folder, program, told):
    here = tmp_path / folder
    here.mkdir()
    shutil.copy(shutil.which("true"), here / "copy")
    (here / "link").symlink_to("copy")
    command = [sys.executable, Path(__file__).with_name("msprof_stand_in.py"), f"--application=./{program} 1"]
    done = subprocess.run([*command, "--output=./out"], cwd=here, capture_output=True, text=True)
    assert (done.returncode, told in done.stderr) == (1, True)


def test_profiling_survives_a_failing_shape_resumes_and_saves(cli, tree, tmp_path):
    profiler = tmp_path / "bin/msprof"
    profiler.parent.mkdir()
    profiler.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("msprof_stand_in.py")}" "$@"\n')
    profiler.chmod(0o755)
    (tmp_path / "s.csv").write_text("M,K,N\n10,8,8\n20,8,8\n30,8,8\n40,8,8\n50,8,8\n")
    calls = tmp_path / "calls"

    def bench(*args, fails=""):
        calls.write_text("")
        env = {"PATH": f"{profiler.parent}:{os.environ['PATH']}", "STAND_IN_CALLS": str(calls), "STAND_IN_FAILS": fails}
        options = ["--shapes", tmp_path / "s.csv", "--start-line", 1, "--collect-rows", 2, "--devices", "0,1", *args]
        return cli("sim", "--", sys.executable, "-m", "scaffold", "bench", "small", *options, cwd=tree, env=env)

    first = bench(fails="30")
    assert first.returncode == 1, first.stdout + first.stderr
    assert calls.read_text().splitlines() == ["20 30", "20", "30", "40 50"]
    assert all(part in first.stdout for part in ("3 of 4 shapes timed", "device is lost", "not the times of an NPU"))

    second = bench("--save")
    assert (second.returncode, calls.read_text()) == (0, "30\n")
    results = tree / "out/bench/small"
    best = list(csv.DictReader((results / "best_fp16.csv").read_text().splitlines()))
    # The stand-in adds 0 and 2 on the ranks, and 0, 1 and 2 in the cycles: 2 on average.
    assert [(row["M"], row["commTileM"], row["commInterval"], row["Time(us)"]) for row in best] == [
        (str(m), "32", "2", f"{m + 2}.0") for m in (20, 30, 40, 50)
    ]
    for row in best:
        error = 100 * (float(row["Estimate(us)"]) / float(row["Time(us)"]) - 1)
        assert float(row["Error(%)"]) == pytest.approx(error, abs=0.06)
    assert all(part in second.stdout for part in (best[0]["Estimate(us)"], "not validated for the pattern"))
    assert "42.0 us" in "".join(ElementTree.parse(results / "best_fp16.svg").getroot().itertext())

    assert cli("sync", "small", cwd=tree).returncode == 0
    done = cli("verify", "--backend", "sim", "--case", "r2-fp16-nn-m40n8k8-exact-example", cwd=tree)
    assert done.returncode == 0
    assert re.search(r"is\(2, 21, 40, 8, 8\)[^}]*commInterval = 2;", (tree / "examples/small/small_host.h").read_text())
