"""The specs that stand behind docs/support.md.

    python -m tools.matrix DIR

writes the full matrix to DIR, one spec a file, for `coc-scaffold new --spec` and `verify` on a checkout of your own.
"""

import random
import sys
from collections.abc import Iterator
from itertools import cycle, product
from pathlib import Path
from typing import Any

from scaffold.errors import BadInput
from scaffold.model.arch import ARCHS
from scaffold.model.operator import TRANSPOSES, Operator
from scaffold.model.patterns import PATTERNS
from scaffold.model.steps import DEQUANT, STEPS
from scaffold.spec.load import load_spec, parse_spec
from scaffold.spec.saved import entry

ROOT = Path(__file__).resolve().parent.parent
CORE_PATTERNS = ("matmul_allreduce", "matmul_reduce_scatter", "allgather_matmul")
RANDOM_SPECS = 25
Choices = dict[str, Any]


def catalogue() -> dict[Path, Operator]:
    """The CATCCOS specs in operators/."""
    specs = {path: load_spec(path).operator for path in sorted((ROOT / "operators").glob("*.yaml"))}
    return {path: operator for path, operator in specs.items() if isinstance(operator, Operator)}


def spec_text(name: str, choices: Choices) -> str:
    keys = {"name": name, "abbr": name.replace("_", ""), **choices}
    return "".join(f"{line}\n" for key, value in keys.items() for line in entry(key, value))


def operator_of(text: str) -> Operator:
    operator = parse_spec(text, "matrix").operator
    assert isinstance(operator, Operator)
    return operator


def _plain() -> Iterator[Choices]:
    """Every pattern on every architecture, with all the defaults."""
    for arch, pattern in product(ARCHS, PATTERNS):
        yield {"pattern": pattern, "arch": arch}


def _single_steps() -> Iterator[Choices]:
    """Each step alone, and int8 alone, on the core patterns."""
    for arch, pattern in product(ARCHS, CORE_PATTERNS):
        yield {"pattern": pattern, "arch": arch, "dtypes": ["int8"], "epilogue": [DEQUANT]}
        for step, dtype in zip(STEPS, cycle(("fp16", "bf16"))):
            yield {"pattern": pattern, "arch": arch, "dtypes": [dtype], "epilogue": [step], "transposes": ["nt"]}


def _chains() -> Iterator[Choices]:
    """Every step in one chain, with and without int8, on every pattern."""
    for arch, (name, pattern) in product(ARCHS, PATTERNS.items()):
        shared = {"pattern": name, "arch": arch, "transposes": ["nn", "tt"], "gather_output": bool(pattern.gathered)}
        yield {**shared, "epilogue": list(STEPS)}
        yield {**shared, "dtypes": ["int8"], "output_dtype": "bf16", "epilogue": [DEQUANT, *STEPS]}


def random_choices(rng: random.Random) -> Choices:
    """A valid spec: pattern, architecture, types, chain, tiles, transposes and ranks."""
    while True:
        dtypes = rng.choice([["fp16"], ["bf16"], ["fp16", "bf16"], ["int8"]])
        choices = {
            "pattern": rng.choice(list(PATTERNS)),
            "arch": rng.choice(list(ARCHS)),
            "dtypes": dtypes,
            "epilogue": [DEQUANT] * (dtypes == ["int8"]) + rng.sample(list(STEPS), rng.randint(0, 4)),
            "tiles": [
                {"m": m, "n": 16 * rng.randint(1, 32), "k": 32 * rng.randint(1, 16), "l0_k": 16 * rng.randint(1, 8)}
                for m in rng.sample(range(16, 257, 16), rng.randint(1, 2))
            ],
            "transposes": rng.sample(list(TRANSPOSES), 2),
            "test": {"ranks": sorted(rng.sample(range(1, 9), 2))},
        }
        try:
            operator_of(spec_text("trial", choices))
        except BadInput:
            continue
        return choices


def full_matrix() -> dict[str, str]:
    """Spec texts by name."""
    rng = random.Random(0)
    groups = {
        "plain": _plain(),
        "step": _single_steps(),
        "chain": _chains(),
        "random": (random_choices(rng) for _ in range(RANDOM_SPECS)),
    }
    named = {f"{group}_{index:02}": each for group, specs in groups.items() for index, each in enumerate(specs)}
    return {name: spec_text(name, choices) for name, choices in named.items()}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in full_matrix().items():
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
