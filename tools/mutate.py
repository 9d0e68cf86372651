"""Puts one slip at a time into generated operators, and says which ones the default cases of `verify` do not notice.

    python -m tools.mutate [--root CHECKOUT] [--seed N] [--count N] [--pattern NAME]... [--log FILE]

It works on a copy of the checkout, or on a new sandbox. It exits with 1 if a mutant survives that has no reason in
tools/survivors.yaml. A seed picks the same mutants for as long as their lines stay the same. A mutant that
has a reason there gets only the cheap cases.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, cycle, islice
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from scaffold.checkout import Checkout
from scaffold.errors import Failed
from scaffold.sim.build import NotModelled
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks.tiling_limits import check_tiling_limits
from scaffold.verify.launch.runner import Runner
from scaffold.verify.request import Request
from scaffold.verify.results import CaseResult
from scaffold.verify.selection import plan_cases
from scaffold.verify.under_test import find_operators
from tools.mutants import SWITCH, Mutant, mutants_of, with_switches

REASONS = Path(__file__).with_name("survivors.yaml")
# One dtype, tile and layout each, so that a mutant costs one small compilation.
SPECS = {
    "matmul_allreduce": "dtypes: fp16\ntransposes: [nn]\nepilogue: [bias, residual]",
    "matmul_reduce_scatter": "dtypes: int8\ntransposes: [nt]\nepilogue: [dequant]",
    "matmul_alltoall": "dtypes: bf16\ntransposes: [tn]\nepilogue: [scale, relu]",
    "allgather_matmul": "dtypes: fp16\ntransposes: [tt]\nepilogue: [gelu]\ngather_output: true",
    "alltoall_matmul": "dtypes: int8\ntransposes: [nn]\nepilogue: [dequant, bias]",
    "alltoallv_grouped_matmul": "dtypes: fp16\ntransposes: [nt]\nepilogue: [bias, silu]",
    "grouped_matmul_alltoallv": "dtypes: bf16\ntransposes: [nn]\nepilogue: [bias]",
}
_TILE = "tiles: [{m: 128, n: 256}]"
_ODD_TILES = {"alltoall_matmul": "tiles: [{m: 96, n: 160, k: 128}]"}
_COMMON = "name: mutated\nabbr: mutated\ncomm: {}\ntest: {ranks: [2, 3]}\n"
"""The tiling is fixed, since a mutant of the rule that chooses one would only be slower."""
FILES = {
    "kernel": "include/catccos/dgemm/kernel/mutated.hpp",
    "epilogue": "include/catccos/dgemm/kernel/mutated_epilogue.hpp",
    "host": "examples/mutated/mutated_host.h",
}
_TURNS = ("kernel", "epilogue", "kernel", "host", "kernel")
SURVIVED, UNBUILT = "survived", "does not compile"


class MutantOutcome(NamedTuple):
    pattern: str
    part: str
    kind: str
    function: str
    before: str
    after: str
    result: str = ""
    """SURVIVED, UNBUILT, or the kind of fault that `verify` reported."""
    case: str = ""

    @property
    def key(self) -> str:
        """What the file of reasons calls it."""
        return f"{self.function}: {self.after}".removeprefix(": ")


Candidate = tuple[str, Mutant]
"""With the part of the operator that it changes."""


class MutantRunner:
    """One generated operator in a tree of its own."""

    def __init__(self, pattern: str, folder: Path, root: Path | None, timeout: float) -> None:
        self._tree = folder / pattern
        if root:
            shutil.copytree(root, self._tree, ignore=shutil.ignore_patterns(".git", "build"))
        else:
            _run_tool("init", self._tree)
        spec = folder / f"{pattern}.yaml"
        spec.write_text(f"{_COMMON}pattern: {pattern}\n{SPECS[pattern]}\n{_ODD_TILES.get(pattern, _TILE)}\n")
        _run_tool("new", "--spec", spec, "--root", self._tree)
        self.sources = {part: (self._tree / path).read_text() for part, path in FILES.items()}
        (self._tested,) = find_operators(Checkout.find(self._tree), ["mutated"])
        operator = self._tested.operator
        self._backend = choose_backend(Request(backend="sim", timeout=timeout), operator)
        self._planner = Planner(operator, self._backend.cores(operator.arch))
        self._cases = plan_cases(self._tested, self._backend)[0]
        self._driver = Path()
        self._example: Path | None = None

    def build(self, sources: Mapping[str, str]) -> str:
        """Returns the compiler's complaint, if it has one."""
        for part, text in {**self.sources, **sources}.items():
            (self._tree / FILES[part]).write_text(text)
        self._example = None
        try:
            self._driver = self._backend.build(self._tested.harness(self._tested.operator.dtypes)).executable
        except (Failed, NotModelled) as error:
            return str(error)
        return ""

    def build_together(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Numbers them from 1. Returns those that the compiler rejects, and then nothing is built."""
        sources, lines = {}, {}
        for part, source in self.sources.items():
            own = {number: mutant for number, (its, mutant) in enumerate(candidates, 1) if its == part}
            sources[part], lines[part] = with_switches(source, own)
        if not (complaint := self.build(sources)):
            return []
        for ending in (r":\d+: error", ""):  # An error inside a library shows the mutant's line only in a note.
            rejected = [
                candidates[number - 1]
                for part, path in FILES.items()
                for line in re.findall(rf"{Path(path).name}:(\d+){ending}", complaint)
                for number, its_lines in lines[part].items()
                if int(line) in its_lines
            ]
            if rejected:
                return rejected
        sys.exit(complaint)

    def judge(self, number: int, *, probes_limits: bool, expensive: bool) -> tuple[str, str]:
        """The first fault or warning of `verify`, and its case. Without `expensive`, only the cheap cases run."""
        os.environ[SWITCH] = str(number)
        with Runner(self._backend, self._tested) as runner:
            faults, warnings = (
                check_tiling_limits(runner, self._driver, self._planner, self._tested) if probes_limits else ([], [])
            )
            found = chain(
                ((fault.kind, "limits") for fault in faults + warnings),
                (
                    (fault.kind, result.id)
                    for result in self._results(runner, expensive=expensive)
                    for fault in (*result.faults, *runner.warnings)
                ),
            )
            outcome = next(found, (SURVIVED, ""))
            del found  # That ends the ranks.
        shutil.rmtree(runner.folder, ignore_errors=True)
        return outcome

    def _results(self, runner: Runner, *, expensive: bool) -> Iterator[CaseResult]:
        cheap = [case for case in self._cases if _is_cheap(case)]
        for cases in (cheap, [case for case in self._cases if expensive and case not in cheap]):
            for ranks in dict.fromkeys(case.workload.ranks for case in cases):
                batch = [case for case in cases if case.tiling and case.workload.ranks == ranks]
                yield from runner.run_harness(self._driver, batch)
            for case in (case for case in cases if not case.tiling):
                self._example = self._example or self._backend.build(self._tested.example()).executable
                yield runner.run_example(self._example, case)


def _is_cheap(case: Case) -> bool:
    w = case.workload
    return (
        w.ranks <= 3 and max(w.m, w.n, w.k) < 2**16 and w.ranks * w.m * w.n * w.k < 2 * 10**8 and w.m * w.ranks < 10**4
    )


def in_seeded_order(source: str, salt: str) -> list[Mutant]:
    def place(mutant: Mutant) -> bytes:
        return hashlib.sha256(f"{salt} {mutant.function} {mutant.after}".encode()).digest()

    return sorted({place(mutant): mutant for mutant in mutants_of(source)}.values(), key=place)


def mutate(
    bench: MutantRunner, pattern: str, seed: int, count: int, known: Sequence[MutantOutcome]
) -> Iterator[MutantOutcome]:
    """`count` mutants that compile, and those on the way that do not. Those in `known` are not run again."""
    logged, explained = {each._replace(result="", case=""): each for each in known}, _explained()
    queues = {part: iter(in_seeded_order(source, f"{seed} {pattern}")) for part, source in bench.sources.items()}

    def blank(part: str, mutant: Mutant) -> MutantOutcome:
        return MutantOutcome(pattern, part, mutant.kind, mutant.function, mutant.before, mutant.after)

    def judged(number: int, part: str, mutant: Mutant) -> MutantOutcome:
        outcome = blank(part, mutant)
        result, case = bench.judge(number, probes_limits=part == "host", expensive=outcome.key not in explained)
        return outcome._replace(result=result, case=case)

    wanted = list(islice(cycle(_TURNS), count))
    batch: list[Candidate] = []
    while wanted:
        part = wanted.pop()
        mutant = next(queues[part], None) or sys.exit(f"The {part} of {pattern} has too few mutants for that count.")
        outcome = logged.get(blank(part, mutant))
        if outcome is None and not mutant.function:  # A constant cannot be switched, so it is compiled by itself.
            failed = bench.build({part: mutant.apply(bench.sources[part])})
            outcome = blank(part, mutant)._replace(result=UNBUILT) if failed else judged(0, part, mutant)
        if outcome is None:
            batch.append((part, mutant))
        else:
            yield outcome
            wanted += [part] * (outcome.result == UNBUILT)
        for rejected in dict.fromkeys(bench.build_together(batch) if batch and not wanted else ()):
            batch.remove(rejected)
            wanted.append(rejected[0])
            yield blank(*rejected)._replace(result=UNBUILT)
    if batch and (clean := bench.judge(0, probes_limits=True, expensive=False))[0] != SURVIVED:
        sys.exit(f"{pattern} fails without a mutant: {clean[0]} in {clean[1]}")
    yield from (judged(number, *candidate) for number, candidate in enumerate(batch, 1))


def _explained() -> set[str]:
    return {key for keys in YAML(typ="safe").load(REASONS).values() for key in keys}


def report(outcomes: Sequence[MutantOutcome]) -> int:
    """Prints the figures and the survivors that have no reason, and returns how many those are."""
    built, explained = [each for each in outcomes if each.result != UNBUILT], _explained()
    print(f"{len(built)} mutants compiled, and {len(outcomes) - len(built)} did not.")
    for field in ("part", "kind", "result"):
        counts = Counter(getattr(each, field) for each in built)
        print(f"By {field}: " + ", ".join(f"{name} {count}" for name, count in counts.most_common()))
    new = [each for each in built if each.result == SURVIVED and each.key not in explained]
    for each in new:
        print(f"\nNew survivor in the {each.part} of {each.pattern}:\n  was {each.before}\n  {json.dumps(each.key)}")
    return len(new)


def _run_tool(*arguments: object) -> None:
    done = subprocess.run([sys.executable, "-m", "scaffold", *map(str, arguments)], capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace"))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--root", type=Path, help="a CATCCOS checkout, which is not changed; default: a sandbox")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=30, help="mutants that compile, for each pattern")
    parser.add_argument("--pattern", action="append", choices=SPECS, help="default: all")
    parser.add_argument("--timeout", type=float, default=30, help="seconds for each case")
    parser.add_argument("--log", type=Path, help="gets each outcome as a line of JSON; those in it are not run again")
    args = parser.parse_args(argv)
    lines = args.log.read_text().splitlines() if args.log and args.log.exists() else []
    known = [MutantOutcome(**json.loads(line)) for line in lines]
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        for pattern in dict.fromkeys(args.pattern or SPECS):
            bench = MutantRunner(pattern, Path(folder), args.root, args.timeout)
            for outcome in mutate(bench, pattern, args.seed, args.count, known):
                outcomes.append(outcome)
                print(f"{pattern}: {outcome.result}: {outcome.key}", file=sys.stderr)
                if args.log and outcome not in known:
                    with args.log.open("a") as log:
                        print(json.dumps(outcome._asdict()), file=log)
    return int(report(outcomes) > 0)


if __name__ == "__main__":
    sys.exit(main())
