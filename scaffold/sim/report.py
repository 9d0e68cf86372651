"""Reads what the ranks of a run wrote: findings, counters and the trace."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple


class Frame(NamedTuple):
    file: str
    """Relative to the program's root if it lies inside."""
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Participant(NamedTuple):
    """One party to a finding: an access, a wait or a flag."""

    action: str
    rank: int
    core: str
    """Such as `AIC 3`, `AIV 7` or `host`."""
    pipe: str
    buffer: str
    """Empty where no memory is involved."""
    where: Frame | None
    """The innermost line in the operator's own source."""
    chain: tuple[Frame, ...]
    """Innermost first, with the libraries' frames but without the simulator's."""

    def __str__(self) -> str:
        pipe = f", pipe {self.pipe}" if self.pipe else ""
        buffer = f" {self.buffer}" if self.buffer else ""
        lines = [f"  {self.where or 'unknown line'}: rank {self.rank}, {self.core}{pipe}: {self.action}{buffer}"]
        inner = self.chain.index(self.where) if self.where in self.chain else 0
        lines += [f"      inside {frame}" for frame in self.chain[:inner]]
        lines += [f"      called from {frame}" for frame in self.chain[inner + 1 :]]
        return "\n".join(lines)


class SimulatorFinding(NamedTuple):
    kind: str
    """Such as race, deadlock or gap. docs/simulator.md lists them all."""
    severity: str
    """`error` ends the run. A `warning` is something that hardware is known to tolerate, and does not."""
    message: str
    seed: int
    launch: int
    """Counts the process's kernel launches from 0: the running one, or else the last."""
    sides: tuple[Participant, ...]

    def __str__(self) -> str:
        title = f"{self.severity}: {self.kind}: {self.message} (launch {self.launch}, seed {self.seed})"
        return "\n".join([title, *map(str, self.sides)])

    def as_json(self) -> dict[str, object]:
        sides = [
            {
                **side._asdict(),
                "where": side.where._asdict() if side.where else None,
                "chain": [frame._asdict() for frame in side.chain],
            }
            for side in self.sides
        ]
        return {**self._asdict(), "sides": sides}


class Counters(NamedTuple):
    """The work of one launch, over all ranks."""

    mmads: int
    barriers: int
    """Barriers between ranks, each counted once."""
    link_bytes: dict[tuple[int, int], int]
    """By (source rank, destination rank)."""
    cube_read_bytes: int = 0
    """What the cube cores load from GM."""

    def as_json(self) -> dict[str, object]:
        links = [{"from": a, "to": b, "bytes": size} for (a, b), size in sorted(self.link_bytes.items())]
        return {"mmads": self.mmads, "barriers": self.barriers, "cube_read_bytes": self.cube_read_bytes, "links": links}


class SimulatorReport(NamedTuple):
    findings: tuple[SimulatorFinding, ...]
    """Errors first. One that several ranks or launches share appears once."""
    launches: tuple[Counters, ...]

    @property
    def errors(self) -> tuple[SimulatorFinding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def gaps(self) -> tuple[SimulatorFinding, ...]:
        """With any of these the program could not run, which is neither a pass nor a failure."""
        return tuple(finding for finding in self.findings if finding.kind == "gap")


def read_report(report_dir: Path) -> SimulatorReport:
    """Reads the directory that was given to `Settings.environment`, also while ranks run or after they were killed."""
    records = list(_records(report_dir, "report-*.jsonl"))
    findings = [_finding(record) for record in records if record["record"] == "finding"]
    launches: dict[int, list[dict[str, Any]]] = {}
    for record in records:
        if record["record"] == "launch":
            launches.setdefault(record["launch"], []).append(record)
    return SimulatorReport(_merge(findings), tuple(_counters(launches[index]) for index in sorted(launches)))


def add_gap(report_dir: Path, message: str) -> None:
    """For a gap that shows before any rank runs."""
    record = {"record": "finding", **SimulatorFinding("gap", "error", message, seed=0, launch=0, sides=()).as_json()}
    (report_dir / f"report-build-{os.getpid()}.jsonl").write_text(json.dumps(record) + "\n", encoding="utf-8")


def write_trace(report_dir: Path, target: Path, launch: int | None = None) -> None:
    """Writes the Perfetto/Chrome trace of a run with `Settings.trace`: of one launch, or of all."""
    spans = [span for span in _records(report_dir, "trace-*.jsonl") if launch in (None, span["launch"])]
    start = min((span["start"] for span in spans), default=0)
    rows = sorted({(span["rank"], span["row"], span["label"]) for span in spans})
    events: list[dict[str, object]] = [
        {"ph": "M", "name": "process_name", "pid": rank, "args": {"name": f"rank {rank} (logical clock, not time)"}}
        for rank in sorted({rank for rank, _, _ in rows})
    ]
    for rank, row, label in rows:
        events.append({"ph": "M", "name": "thread_name", "pid": rank, "tid": row, "args": {"name": label}})
        events.append({"ph": "M", "name": "thread_sort_index", "pid": rank, "tid": row, "args": {"sort_index": row}})
    events += [
        {
            "ph": "X",
            "name": span["name"],
            "pid": span["rank"],
            "tid": span["row"],
            "ts": span["start"] - start,
            "dur": span["ticks"],
        }
        for span in spans
    ]
    note = "Logical ticks of the CPU simulator. They show order and overlap, and say nothing about speed on an NPU."
    target.write_text(json.dumps({"otherData": {"clock": note}, "traceEvents": events}), encoding="utf-8")


def _records(report_dir: Path, pattern: str) -> Iterator[dict[str, Any]]:
    for path in sorted(report_dir.glob(pattern)):
        # What follows the last newline is a record that a killed rank did not finish.
        *lines, _ = path.read_text(encoding="utf-8", errors="replace").split("\n")
        yield from map(json.loads, lines)


def _finding(record: dict[str, Any]) -> SimulatorFinding:
    sides = []
    for side in record["sides"]:
        chain = tuple(Frame(frame["file"], frame["line"]) for frame in side["chain"])
        where = chain[side["own"]] if chain else None
        sides.append(
            Participant(side["action"], side["rank"], side["core"], side["pipe"], side["buffer"], where, chain)
        )
    return SimulatorFinding(
        record["kind"], record["severity"], record["message"], record["seed"], record["launch"], tuple(sides)
    )


def _merge(findings: list[SimulatorFinding]) -> tuple[SimulatorFinding, ...]:
    """Joins the ranks' parts of a deadlock, and drops findings that differ only in who made them."""
    merged: dict[object, SimulatorFinding] = {}
    for finding in sorted(findings, key=lambda f: (f.severity != "error", f.launch, [s.rank for s in f.sides])):
        if finding.kind == "deadlock":
            earlier = merged.get(finding.message)
            merged[finding.message] = earlier._replace(sides=earlier.sides + finding.sides) if earlier else finding
        else:
            places = frozenset(side.where for side in finding.sides)
            merged.setdefault((finding.kind, finding.severity, places or finding.message), finding)
    return tuple(merged.values())


def _counters(ranks: list[dict[str, Any]]) -> Counters:
    links: Counter[tuple[int, int]] = Counter()
    for rank in ranks:
        links.update({(source, target): size for source, target, size in rank["links"]})
    mmads, cube_read_bytes = (sum(rank[name] for rank in ranks) for name in ("mmads", "cube_read_bytes"))
    return Counters(mmads, max(rank["barriers"] for rank in ranks), dict(links), cube_read_bytes)
