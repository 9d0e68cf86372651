"""Seeded random specs that use all of the language, and a run of them through `new` and `verify`.

    python -m tools.programs CHECKOUT [--first 0] [--count 100] [--quick]

It adds each operator to the checkout that it is given, verifies it and removes it again, so give it a scratch copy.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from scaffold.errors import BadInput
from scaffold.model.arch import ARCHS
from scaffold.model.patterns import PATTERNS
from tools.matrix import Choices, operator_of, spec_text

# Each keeps its argument where the function is defined, and its result of a size that fp16 can hold.
_ONE_OPERAND = (
    *(f"{name}({{}})" for name in ("abs", "tanh", "sigmoid", "relu", "gelu", "silu")),
    "-{}",
    "exp(min({}, 2))",
    "log(abs({}) + 0.5)",
    "sqrt(abs({}))",
    "rsqrt(abs({}) + 0.25)",
    "round({} * 1.5)",
    "clip({}, -1.5, 2)",
)
_TWO_OPERANDS = ("({} + {})", "({} - {})", "(tanh({}) * {})", "({} / (abs({}) + 1))", "min({}, {})", "max({}, {})")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_NAMES = ("h", "m", "total", "value", "count", "lambda", "Gate", "row_1", "scratch", "y", "rows", "float")
_TYPES = ("fp16", "bf16", "fp32", "int8", "int32")
_STEPS = ("bias", "scale", "residual", "relu", "gelu", "silu", "custom", "rmsnorm", "layernorm", "swiglu")
_CONDITIONS = ("n % 16 == 0", "k % 8 == 0 and n >= 4", "m % 2 == 0", "ranks <= 4", "n != k")
_TILES = ({"m": 32, "n": 48, "k": 32}, {"m": 64, "n": 64, "k": 64}, {"m": 128, "n": 256, "k": 256})


class _Writer:
    """Writes one prologue or epilogue. `choices` collects what the other keys have to say about it."""

    def __init__(self, rng: random.Random, choices: Choices, prefix: str) -> None:
        self._rng, self._choices, self._prefix = rng, choices, prefix
        self._whole_rows = rng.random() < 0.65
        self._values = {"x": "full"}
        """The names that are as wide as x is now, or that have one value for each row."""
        self._tensors = 0

    def items(self, steps: list[str]) -> list[str]:
        rng, items = self._rng, []
        names = [f"{name}{self._prefix}" for name in rng.sample(_NAMES, 3)]
        for _ in range(rng.randint(1, 4)):
            kind = rng.random()
            if kind < 0.2 and steps:
                items.append(steps.pop(rng.randrange(len(steps))))
            elif kind < 0.3 and self._whole_rows:
                items.append(f"x = first_half({self._with_x(1)}) - tanh(second_half(x))")
            elif kind < 0.6 and names:
                extent = "row" if self._whole_rows and rng.random() < 0.4 else "full"
                items.append(f"{names[-1]} = {self._reduction() if extent == 'row' else self._with_x(2)}")
                self._values[names[-1]] = extent
                if rng.random() < 0.7:
                    self._choices.setdefault("outputs", []).append(self._typed(names[-1]))
                names.pop()
            else:
                items.append(f"x = {self._with_x(3)}")
            if items[-1] == "swiglu" or "half" in items[-1]:
                self._values = {name: each for name, each in self._values.items() if each == "row" or name == "x"}
        return items

    def _with_x(self, depth: int) -> str:
        operands = ["x" if self._rng.random() < 0.6 else self._rng.choice(_ONE_OPERAND).format("x"), self._any(depth)]
        self._rng.shuffle(operands)
        return self._rng.choice(_TWO_OPERANDS).format(*operands)

    def _reduction(self) -> str:
        form = self._rng.choice(("row_mean({})", "row_max({})", "tanh(row_sum({}) / 8)"))
        return form.format(self._with_x(0))

    def _any(self, depth: int) -> str:
        rng, kind = self._rng, self._rng.random()
        if depth == 0 or kind < 0.15:
            return self._leaf()
        if kind < 0.35:
            return rng.choice(_ONE_OPERAND).format(self._any(depth - 1))
        if kind < 0.5 and self._whole_rows:
            return self._reduction()
        if kind < 0.65:
            a, b, c, d = (self._any(min(depth - 1, rng.randint(0, 1))) for _ in range(4))
            return f"where({a} {rng.choice(_COMPARISONS)} {b}, {c}, {d})"
        return rng.choice(_TWO_OPERANDS).format(self._any(depth - 1), self._any(depth - 1))

    def _leaf(self) -> str:
        rng, kind = self._rng, self._rng.random()
        if kind < 0.15:
            return rng.choice(("0.5", "3", "0.1", "2"))
        if kind < 0.3:
            name = rng.choice(("alpha", "limit"))
            self._choices.setdefault("scalars", {}).setdefault(name, rng.choice((0.3, -1.25, 2.0)))
            return name
        if kind < 0.55 or self._tensors == 4:
            return rng.choice(list(self._values))
        self._tensors += 1
        return f"{self._typed(f't{self._tensors}{self._prefix}')}[{rng.choice(('row', 'column', 'row, column'))}]"

    def _typed(self, name: str) -> str:
        if self._rng.random() < 0.35:
            self._choices.setdefault("tensors", {})[name] = {"dtype": self._rng.choice(_TYPES)}
        return name


def random_choices(seed: int) -> Choices:
    """The patterns and the architectures take turns, so that any 14 seeds in a row have every pair of them."""
    rng = random.Random(seed)
    while True:
        dtype = rng.choice(("fp16", "bf16", "int8"))
        choices: Choices = {
            "pattern": list(PATTERNS)[seed % len(PATTERNS)],
            "arch": list(ARCHS)[seed % len(ARCHS)],
            "dtypes": [dtype],
            "tiles": [rng.choice(_TILES)],
            "transposes": [rng.choice(("nn", "nt"))],
            "test": {"ranks": [rng.choice((2, 3, 4))]},
        }
        if rng.random() < 0.35:
            choices["prologue"] = _Writer(rng, choices, "_a").items(["rmsnorm", "silu", "swiglu"])
        choices["epilogue"] = ["dequant"] * (dtype == "int8") + _Writer(rng, choices, "").items(list(_STEPS))
        if rng.random() < 0.15:
            choices["epilogue"].append("quant")
        elif rng.random() < 0.2:
            choices.setdefault("tensors", {})["d"] = {"dtype": rng.choice(_TYPES)}
        if rng.random() < 0.2:
            choices["requires"] = [rng.choice(_CONDITIONS)]
        if choices["pattern"] == "allgather_matmul":
            choices["gather_output"] = rng.random() < 0.4
        try:
            operator_of(spec_text("trial", choices))
        except BadInput:  # Such as two norms, which would share their gamma.
            continue
        return choices


def _passes(checkout: Path, seed: int, flags: list[str]) -> bool:
    name = f"program_{seed}"

    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "scaffold", *arguments, "--root", str(checkout)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as spec:
        spec.write(spec_text(name, random_choices(seed)))
        spec.flush()
        made = run("new", "--spec", spec.name)
    done = (
        made if made.returncode else run("verify", name, "--backend", "sim", "--fail-fast", "--format", "json", *flags)
    )
    run("remove", name)
    if done.returncode:
        print(f"{name}: FAILED\n{spec_text(name, random_choices(seed))}{done.stderr[-2000:]}", flush=True)
    if done is not made and done.stdout:
        report = json.loads(done.stdout)["operators"][0]
        for fault in [*report["faults"], *(fault for case in report["cases"] for fault in case["faults"])][:2]:
            print(f"  {fault['kind']}: {fault['message']}")
        print(f"{name}: {report['verdict']}, {len(report['cases'])} cases", flush=True)
    return not done.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--quick", action="store_true", help="as for verify")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    passed = sum(_passes(options.checkout, seed, ["--quick"] * options.quick) for seed in seeds)
    print(f"{passed} of {options.count} programs passed")
    sys.exit(passed < options.count)


if __name__ == "__main__":
    main()
