"""The host may use memory only once it has waited for the stream, and only as much as it has allocated."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

from scaffold.sim.build import CppProgram, build
from scaffold.sim.report import read_report
from scaffold.sim.settings import Settings
from tests.sim.ranks import KERNELS, RAW_POINTERS, Run, find


@functools.cache
def program():
    return build(CppProgram(KERNELS, (Path("streams.cpp"),))).executable


def run(case, folder, **settings):
    environment = {**os.environ, **Settings(**settings).environment(folder)}
    done = subprocess.run([program(), case], env=environment, stdout=subprocess.PIPE, text=True, timeout=120)
    return Run([done.returncode], [done.stdout], read_report(folder))


@pytest.mark.parametrize(
    "case", ["stream", "device", "event", "stream-waits", "other-buffer", "async-back", "pageable-back"]
)
def test_each_way_of_waiting_is_enough(case, tmp_path):
    result = run(case, tmp_path)
    assert (result.codes, result.report.findings, result.stdout) == ([0], (), ["3"])


@pytest.mark.parametrize(
    ("case", "kind", "marks", "says"),
    [
        ("no-wait", "unsynchronised", ["copy-back", "copy-out"], "call aclrtSynchronizeStream"),
        ("wrong-stream", "unsynchronised", ["copy-back", "copy-out"], "DataCopy may still be writing"),
        ("early-event", "unsynchronised", ["copy-back", "copy-out"], "aclrtMemcpy reads"),
        ("free-input", "unsynchronised", ["free-input"], "aclrtFree frees"),
        ("clear-output", "unsynchronised", ["clear-output", "copy-out"], "aclrtMemset writes"),
        ("clear-async", "unsynchronised", ["clear-async"], "aclrtMemsetAsync writes"),
        ("overwrite-input", "unsynchronised", ["overwrite-input"], "aclrtMemcpy writes"),
        ("reuse-source", "unsynchronised", ["reuse-source"], "aclrtMemcpyAsync may still be reading"),
        ("free-source", "unsynchronised", ["free-source"], "aclrtFreeHost frees"),
        ("early-result", "unsynchronised", ["early-result"], "aclrtMemcpyAsync may still be writing"),
        ("other-stream-uploads", "race", ["copy-in"], "two streams"),
        ("past-pinned", "out-of-bounds", ["past-pinned"], "0 to 511 of a block from aclrtMallocHost, which has 510"),
        ("past-vector", "out-of-bounds", ["past-vector"], "writes bytes 0 to 511 of a block from malloc or new"),
        ("past-new", "out-of-bounds", ["past-new"], "bytes 2 to 513"),
        ("past-malloc", "out-of-bounds", ["past-malloc"], "which has 8"),
        pytest.param("device-pointer", "crash", ["device-pointer"], "only with aclrtMemcpy", marks=RAW_POINTERS),
    ],
)
def test_a_mistake_of_the_host_is_reported_at_its_line(case, kind, marks, says, tmp_path):
    result = run(case, tmp_path)
    assert says in str(find(result, kind, *marks))
    assert result.codes == [1]


@pytest.mark.parametrize("case", ["no-wait", "early-result", "past-pinned"])
def test_without_checks_what_hardware_may_tolerate_passes(case, tmp_path):
    result = run(case, tmp_path, checks=False)
    assert (result.codes, result.stdout) == ([0], ["3"])
