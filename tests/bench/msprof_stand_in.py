"""Stands in for msprof: runs the application, and writes an op_summary with made-up times in the documented layout.

One tiling is fastest, so a test can tell whether times reach the right tilings. STAND_IN_FAILS names an M on which
rank 0's application fails, and STAND_IN_CALLS a file that lists the shapes of every call.

It refuses what the real one's source refuses (oam-tools: input_parser.cpp, application.cpp and running_mode.cpp).
"""

import argparse
import csv
import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path


def require(condition, complaint):
    if not condition:
        sys.exit(f"[ERROR] {complaint}")


def application_failed(words):
    """The real one only warns of it."""
    print(words, "[WARN] An exception has occurred in process App, return code: Unknown error.", sep="\n")
    sys.exit(0)


parser = argparse.ArgumentParser()
parser.add_argument("--application", required=True)
parser.add_argument("--output", required=True)
options = parser.parse_args()

require(0 < len(options.application.strip()) <= 2048, "The application is empty or too long.")
typed, _, parameters = options.application.strip().partition(" ")
program = os.path.join(os.getcwd(), typed)
require(re.fullmatch(r"[A-Za-z0-9_.-]+", os.path.basename(program)), "The application's name is invalid.")
require(not os.path.islink(program), "The application is a soft link.")
require(os.path.isfile(program) and os.access(program, os.X_OK), "The application is not an executable file.")

output = os.path.join(os.getcwd(), options.output)
require(options.output and len(os.fsencode(output)) <= 1024, "The output path is empty or too long.")
require(not set(output) & set("\n\f\r\b\t\v\x7f\"'\\%><|&$;`"), "The output path has an invalid character.")
os.makedirs(output, exist_ok=True)
require(os.access(output, os.W_OK), "The output folder is not writable.")

# The command is put together again with the absolute path, and split at every space.
words = [word for word in f"{program} {parameters}".split(" ") if word]
require(os.path.isfile(words[0]), "The application does not start.")
rank, parent, shapes, warm_ups, cycles = int(words[4]), Path(words[11]), words[12], int(words[13]), int(words[14])

rows = [row["M"] for row in csv.DictReader(Path(shapes).read_text().splitlines())]
if rank == 0:
    with open(os.environ["STAND_IN_CALLS"], "a") as calls:
        print(*rows, file=calls)
    if os.environ.get("STAND_IN_FAILS") in rows:
        application_failed("the device is lost")
# Its ranks finalise together, so rank 0's list of tilings is then complete.
if code := subprocess.run(words).returncode:
    application_failed(f"exit code {code}")

(tried,) = parent.glob("output/tiling/*.csv")
durations = []
for m, tilings in groupby(csv.DictReader(tried.read_text().splitlines()), lambda row: int(row["M"])):
    durations += [1] * warm_ups  # Faster than any tiling, so that counting one in shows.
    for row in tilings:
        distance = abs(int(row["commTileM"]) - 32) + abs(int(row["commInterval"]) - 2) + int(row["commNpuSplit"]) - 1
        durations += [m + distance + 2 * rank + cycle for cycle in range(cycles)]

folder = Path(output, f"PROF_000001_20260101000000000_{os.getpid():08}ABCDEFGH", "mindstudio_profiler_output")
for name in (folder.name, "host", f"device_{words[15].split(',')[rank]}"):
    folder.with_name(name).mkdir(parents=True)
(folder / "op_statistic_20260101000000.csv").write_text("Device_id,OP Type,Count\n")
with (folder / "op_summary_20260101000000.csv").open("w", newline="") as summary:
    writer = csv.writer(summary)
    writer.writerow(["Device_id", "Op Name", "Task Type", "Task Start Time(us)", "Task Duration(us)"])
    for index, duration in enumerate(durations):
        writer.writerow([rank, "Kernel<half, half>", "MIX_AIC", f"{1.7e15 + 1000 * index:.3f}\t", duration])
