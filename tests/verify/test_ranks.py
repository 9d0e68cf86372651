import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from scaffold.verify.launch.ranks import Ranks, RanksFailed


def shell(*scripts):
    return lambda rank, reply: ["bash", "-c", scripts[rank], "rank", reply]


def gone(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.02)
    return False


def test_each_rank_replies_apart_from_its_log(tmp_path):
    echo = 'while read -r line; do echo noise; echo "{} $line" >&"$1"; done'
    with Ranks(2, shell(echo.format("a"), echo.format("b")), tmp_path, os.environ) as ranks:
        assert ranks.ask("one", 60) == ["a one", "b one"]
        assert ranks.ask("two", 60) == ["a two", "b two"]
        ranks.finish(60)
    assert (tmp_path / "rank1.log").read_text() == "noise\nnoise\n"


@pytest.mark.parametrize(
    ("script", "told"), [("echo oh no; exit 7", "status 7.\n| oh no"), ("kill -SEGV $$", "signal 11"), (":", "before")]
)
def test_a_dead_rank_does_not_wait_for_the_others(tmp_path, script, told):
    with Ranks(2, shell("sleep 600", script), tmp_path, os.environ) as ranks, pytest.raises(RanksFailed) as caught:
        ranks.ask("go", 300)
    (fault,) = caught.value.faults
    assert (fault.kind, fault.rank) == ("crash", 1)
    assert told in fault.message


def test_a_timeout_ends_every_rank_and_its_children(tmp_path):
    script = 'sleep 600 & read -r _; echo $! >&"$1"; wait'
    with Ranks(2, shell(script, script), tmp_path, os.environ) as ranks:
        children = ranks.ask("go", 60)
        with pytest.raises(RanksFailed) as caught:
            ranks.finish(0.1)
    assert [(fault.kind, fault.rank) for fault in caught.value.faults] == [("timeout", 0), ("timeout", 1)]
    assert all(map(gone, children))


def test_no_rank_outlives_a_killed_parent(tmp_path):
    parent = f"""
import os, pathlib, time
from scaffold.verify.launch.ranks import Ranks
command = lambda rank, reply: ["bash", "-c", f"echo $$ >&{{reply}}; exec sleep 600"]
ranks = Ranks(2, command, pathlib.Path({str(tmp_path)!r}), os.environ)
print(*ranks.ask("go", 60), flush=True)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", parent], stdout=subprocess.PIPE, text=True) as process:
        pids = process.stdout.readline().split()
        process.send_signal(signal.SIGKILL)
    assert len(pids) == 2
    assert all(map(gone, pids))
