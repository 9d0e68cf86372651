"""Stands in for msprof: runs the application, and writes an op_summary with made-up times in the documented layout.

One tiling is fastest, so a test can tell whether times reach the right tilings. STAND_IN_FAILS names an M on which
rank 0 does not start, and STAND_IN_CALLS a file that lists the shapes of every call.
"""

import argparse
import csv
import os
import subprocess
import sys
from itertools import groupby
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--application")
parser.add_argument("--output", type=Path)
options = parser.parse_args()
words = options.application.split()
rank, parent, shapes, warm_ups, cycles = int(words[4]), Path(words[11]), words[12], int(words[13]), int(words[14])

rows = [row["M"] for row in csv.DictReader(Path(shapes).read_text().splitlines())]
if rank == 0:
    with open(os.environ["STAND_IN_CALLS"], "a") as calls:
        print(*rows, file=calls)
    if os.environ.get("STAND_IN_FAILS") in rows:
        sys.exit("the device is lost")
subprocess.run(words, check=True)  # Its ranks finalise together, so rank 0's list of tilings is then complete.

(tried,) = parent.glob("output/tiling/*.csv")
durations = []
for m, tilings in groupby(csv.DictReader(tried.read_text().splitlines()), lambda row: int(row["M"])):
    durations += [1] * warm_ups  # Faster than any tiling, so that counting one in shows.
    for row in tilings:
        distance = abs(int(row["commTileM"]) - 32) + abs(int(row["commInterval"]) - 2) + int(row["commNpuSplit"]) - 1
        durations += [m + distance + 2 * rank + cycle for cycle in range(cycles)]

folder = options.output / "PROF_000001_20260101000000000_STANDIN" / "mindstudio_profiler_output"
folder.mkdir(parents=True)
with (folder / "op_summary_20260101000000.csv").open("w", newline="") as summary:
    writer = csv.writer(summary)
    writer.writerow(["Device_id", "Op Name", "Task Type", "Task Start Time(us)", "Task Duration(us)"])
    for index, duration in enumerate(durations):
        writer.writerow([rank, "Kernel<half, half>", "MIX_AIC", f"{1.7e15 + 1000 * index:.3f}\t", duration])
