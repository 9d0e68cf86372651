"""The specs that the tests and docs/support.md stand on. They are worked out from the model.

    python -m tools.matrix

lists the covering set, which `python -m tools.support CHECKOUT` verifies.
"""

import random
from collections.abc import Iterable, Iterator
from itertools import cycle, product
from pathlib import Path
from typing import Any

from scaffold.errors import BadInput
from scaffold.model.arch import ARCHS
from scaffold.model.dtypes import INPUT_DTYPES, INT8
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.operator import TRANSPOSES, Operator
from scaffold.model.patterns import PATTERNS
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


def _is_valid(choices: Choices) -> bool:
    try:
        operator_of(spec_text("trial", choices))
    except BadInput:
        return False
    return True


def _with_steps(choices: Choices, steps: Iterable[str]) -> Choices:
    """Adds each step as late in the chain as a spec may have it, and leaves out one that it may not have at all."""
    for step in steps:
        chain = choices.get("epilogue", [])
        trials = ({**choices, "epilogue": [*chain[:at], step, *chain[at:]]} for at in range(len(chain), -1, -1))
        choices = next(filter(_is_valid, trials), choices)
    return choices


def _with_transposes(choices: Choices, transposes: list[str]) -> Choices:
    """Keeps the default where the pattern does not allow them."""
    trial = {**choices, "transposes": transposes}
    return trial if _is_valid(trial) else choices


def covering_set() -> dict[str, str]:
    """Spec texts by name: on each pattern and architecture, one with 16-bit inputs and one with int8.

    The two share out the steps. The first half of the set has each pattern, architecture, dtype and step already, so a
    run that is cut short has its gaps spread over the table.
    """
    floats = [name for name, dtype in INPUT_DTYPES.items() if dtype != INT8]
    steps, layouts, pairs = list(STEPS), list(TRANSPOSES), []
    for index, (pattern, arch) in enumerate(product(PATTERNS, ARCHS)):
        shared = _with_transposes({"pattern": pattern, "arch": arch}, [layouts[index % len(layouts)]])
        kinds: list[Choices] = [{"dtypes": floats}, {"dtypes": [INT8.name], "epilogue": [DEQUANT.name]}]
        turn = index + index // len(ARCHS)
        first = _with_steps({**shared, **kinds[turn % 2]}, steps[turn // 2 % 2 :: 2])
        second = _with_steps({**shared, **kinds[1 - turn % 2]}, _lacking(first))
        pairs.append((_with_steps(first, _lacking(first, second)), second))
    ordered = [pair[half] for half in (0, 1) for pair in pairs]
    return {f"cover_{index:02}": spec_text(f"cover_{index:02}", each) for index, each in enumerate(ordered)}


def _lacking(*specs: Choices) -> list[str]:
    return [step for step in STEPS if not any(step in each.get("epilogue", ()) for each in specs)]


def _plain() -> Iterator[Choices]:
    """Every pattern on every architecture, with all the defaults."""
    for arch, pattern in product(ARCHS, PATTERNS):
        yield {"pattern": pattern, "arch": arch}


def _single_steps() -> Iterator[Choices]:
    """Each step alone, and int8 alone, on the core patterns."""
    for arch, pattern in product(ARCHS, CORE_PATTERNS):
        yield {"pattern": pattern, "arch": arch, "dtypes": ["int8"], "epilogue": [DEQUANT.name]}
        for step, dtype in zip(STEPS, cycle(("fp16", "bf16"))):
            yield _with_steps({"pattern": pattern, "arch": arch, "dtypes": [dtype], "transposes": ["nt"]}, [step])


def _chains() -> Iterator[Choices]:
    """Every step in one chain, with and without int8, on every pattern."""
    for arch, (name, pattern) in product(ARCHS, PATTERNS.items()):
        shared: Choices = {"pattern": name, "arch": arch, "gather_output": bool(pattern.gathered)}
        shared = _with_transposes(shared, ["nn", "tt"])
        yield _with_steps(shared, STEPS)
        yield _with_steps({**shared, "dtypes": ["int8"], "output_dtype": "bf16", "epilogue": [DEQUANT.name]}, STEPS)


def random_choices(rng: random.Random) -> Choices:
    """A valid spec: pattern, architecture, types, chain, tiles, transposes and ranks."""
    while True:
        dtypes = rng.choice([["fp16"], ["bf16"], ["fp16", "bf16"], ["int8"]])
        choices = {
            "pattern": rng.choice(list(PATTERNS)),
            "arch": rng.choice(list(ARCHS)),
            "dtypes": dtypes,
            "epilogue": [DEQUANT.name] * (dtypes == ["int8"]) + rng.sample(list(STEPS), rng.randint(0, 4)),
            "tiles": [
                {"m": m, "n": 16 * rng.randint(1, 32), "k": 32 * rng.randint(1, 16), "l0_k": 16 * rng.randint(1, 8)}
                for m in rng.sample(range(16, 257, 16), rng.randint(1, 2))
            ],
            "transposes": rng.sample(list(TRANSPOSES), 2),
            "test": {"ranks": sorted(rng.sample(range(1, 9), 2))},
        }
        if _is_valid(choices):
            return choices


def full_matrix() -> dict[str, str]:
    """Spec texts by name: a wider set, for tests that render and do not build."""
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
    for name, text in covering_set().items():
        op = operator_of(text)
        dtypes = ",".join(dtype.name for dtype in op.dtypes)
        print(f"{name}  {op.pattern.name:<26}{op.arch.name:<11}{dtypes:<11}{','.join(op.epilogue)}")


if __name__ == "__main__":
    main()
