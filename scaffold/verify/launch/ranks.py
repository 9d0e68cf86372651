"""One process per rank. They end together: when one dies, when time is up, and when this process is killed."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from scaffold.errors import CannotRun, Problem
from scaffold.verify.results import Fault

RankCommand = Callable[[int, int], Sequence[object]]
"""Gives a rank's command line from its index and the descriptor on which it may reply."""

_POLL_SECONDS = 0.02
_LOG_LINES_SHOWN = 6
_LOG_BYTES_READ = 4096
# Reads process groups until the pipe closes, which happens however this process ends, and then kills them.
_WATCHDOG = 'while read -r id; do groups="$groups -$id"; done; kill -s KILL -- $groups'


class RanksFailed(Exception):
    def __init__(self, faults: Sequence[Fault], statuses: Sequence[int | None]) -> None:
        super().__init__("\n".join(fault.message for fault in faults))
        self.faults = tuple(faults)
        self._statuses = statuses

    def exited_with(self, status: int) -> set[int]:
        return {rank for rank, each in enumerate(self._statuses) if each == status}


def free_address() -> str:
    """A loopback address that nothing listens on, in the form that SHMEM takes."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Ranks:
    """Runs in `folder`, where each rank's output goes to rank<N>.log. Use it in a `with` statement.

    When one rank dies, the others have `grace` seconds to end by themselves.
    """

    def __init__(
        self, count: int, command: RankCommand, folder: Path, env: Mapping[str, str], grace: float = 0
    ) -> None:
        self.folder = folder
        self._grace = grace
        self._processes: list[subprocess.Popen[bytes]] = []
        self._replies: list[int] = []
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )
        try:
            for rank in range(count):
                self._start(rank, command, env)
        except BaseException:
            self.stop()
            raise

    def __enter__(self) -> Ranks:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def ask(self, request: str, timeout: float) -> list[str]:
        """Sends every rank one line, and returns each one's line in reply."""
        for process in self._processes:
            _send(process, request)
        replies = dict.fromkeys(self._replies, b"")

        def silent() -> list[int]:
            return [rank for rank, reply in enumerate(replies.values()) if not reply.endswith(b"\n")]

        for _ in self._until_none(silent, timeout, may_end=False):
            for pipe in select.select(self._replies, [], [], _POLL_SECONDS)[0]:
                if data := os.read(pipe, 1 << 16):
                    replies[pipe] += data
                else:
                    time.sleep(_POLL_SECONDS)  # The rank is on its way out; its status follows.
        return [reply.decode(errors="replace").rstrip("\n") for reply in replies.values()]

    def finish(self, timeout: float) -> None:
        """Closes the ranks' input, and waits until all have exited with status 0."""
        for process in self._processes:
            _close_input(process)

        def running() -> list[int]:
            return [rank for rank, process in enumerate(self._processes) if process.returncode is None]

        for _ in self._until_none(running, timeout, may_end=True):
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # The group, since a profiler has children.
        self._watchdog.kill()
        for process in (*self._processes, self._watchdog):
            _close_input(process)
            process.wait()
        for pipe in self._replies:
            os.close(pipe)
        self._processes, self._replies = [], []

    def _start(self, rank: int, command: RankCommand, env: Mapping[str, str]) -> None:
        ours, theirs = os.pipe()
        self._replies.append(ours)
        words = [str(word) for word in command(rank, theirs)]
        try:
            with self._log(rank).open("wb") as log:
                process = subprocess.Popen(
                    words,
                    cwd=self.folder,
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    pass_fds=[theirs],
                    start_new_session=True,
                    bufsize=0,
                )
        except OSError as error:
            hint = "Check that it was built for this machine, and that its folder allows programs to run."
            raise CannotRun(Problem(f"{words[0]} does not start: {error.strerror}.", hint)) from error
        finally:
            os.close(theirs)
        self._processes.append(process)
        _send(self._watchdog, str(process.pid))

    def _until_none(self, awaited: Callable[[], list[int]], timeout: float, *, may_end: bool) -> Iterator[None]:
        deadline = time.monotonic() + timeout
        while True:
            statuses = [process.poll() for process in self._processes]
            if any(statuses) or (0 in statuses and not may_end):
                raise self._crash()
            if not (late := awaited()):
                return
            if time.monotonic() > deadline:
                message = f"Still running after {timeout:g} s, so all ranks were ended. --timeout allows more."
                raise RanksFailed([self._fault("timeout", rank, message) for rank in late], statuses)
            yield

    def _crash(self) -> RanksFailed:
        for process in self._processes:
            _close_input(process)  # A rank that is waiting for a request has nothing more to say.
        deadline = time.monotonic() + self._grace
        while None in (statuses := [process.poll() for process in self._processes]) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        ended = {rank: status for rank, status in enumerate(statuses) if status is not None}
        dead = {rank: status for rank, status in ended.items() if status} or ended
        return RanksFailed([self._fault("crash", rank, _describe_exit(each)) for rank, each in dead.items()], statuses)

    def _fault(self, kind: str, rank: int, message: str) -> Fault:
        with self._log(rank).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES_READ))
            tail = log.read().decode(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
        return Fault(kind, "\n".join([message, *(f"| {line}" for line in tail)]), rank)

    def _log(self, rank: int) -> Path:
        return self.folder / f"rank{rank}.log"


def _send(process: subprocess.Popen[bytes], line: str) -> None:
    assert process.stdin
    with contextlib.suppress(BrokenPipeError):  # Its exit status says more than this does.
        process.stdin.write(f"{line}\n".encode())


def _close_input(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    process.stdin.close()


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"The process was killed by signal {-status} ({signal.strsignal(-status)})."
    return f"The process exited with status {status}." if status else "The process exited before its work was done."
