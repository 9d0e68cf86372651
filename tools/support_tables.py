"""The tables of docs/support.md, from the recorded runs and the specs that CI runs, and the specs of the recipes."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from scaffold.model.arch import ARCHS
from scaffold.model.dtypes import OPERAND_DTYPES
from scaffold.model.maths.steps import STEPS
from scaffold.model.patterns import ALL_PATTERNS
from tools import matrix, results, shipped
from tools.markdown import table

_COMPARISONS = {
    "agrees": "They agree",
    "quick": "Not compared: the example does not run or does not match its own reference. Ours passes `--quick`",
    "": "Not run",
}


def sections() -> dict[str, str]:
    """By the name that the page's `<!-- generated: NAME -->` comment gives."""
    commits, runs = results.load()
    return {
        "shipped": _shipped(runs),
        "upstream": _upstream(runs),
        "support of types": _marks(runs, list(OPERAND_DTYPES)),
        "support of steps": _marks(runs, list(STEPS)),
        "support runs": _totals(commits, runs),
        **{f"recipe {name}": _recipe(spec) for name, spec in shipped.shipped_specs().items()},
    }


def _recipe(spec: str) -> str:
    """Without the comments and the description, since the page explains the spec in its own language."""
    lines = (line.partition("#")[0].rstrip() for line in spec.splitlines() if not line.startswith("description:"))
    return "\n".join(["```yaml", *filter(None, lines), "```"])


def _shipped(runs: Sequence[results.Run]) -> str:
    outcomes = {run["name"]: f"{run['outcome'].capitalize()}, {run['cases']} cases" for run in runs}
    rows = (
        (str(number), what, f"[`{name}`](../operators/{name}.yaml)", outcomes.get(name, "Not run"))
        for number, (what, names) in enumerate(shipped.SHIPPED.items(), 1)
        for name in names
    )
    return table(("", "Operator", "Spec", "Default `verify`"), rows)


def _upstream(runs: Sequence[results.Run]) -> str:
    recorded = {run["name"]: run["outcome"] for run in runs}
    specs = shipped.upstream_specs()
    outcomes = {name: recorded.get(results.UPSTREAM + name, "") for name in specs}
    rows = (
        (
            f"[`{name}`](../operators/upstream/{name}.yaml)",
            str(spec.count("\n")),
            _COMPARISONS.get(outcomes[name], "Failed"),
        )
        for name, spec in specs.items()
    )
    agreeing = list(outcomes.values()).count("agrees")
    summary = f"Of the {len(specs)} specs, {agreeing} agree with their example on the same inputs."
    return f"{summary}\n\n{table(('Example, and our spec for it', 'Lines', 'On the same inputs'), rows)}"


def _marks(runs: Sequence[results.Run], features: Sequence[str]) -> str:
    real = results.marks(runs)
    # tests/catalogue fails unless each of these specs passes in each of its dtypes.
    in_ci = {
        (op.pattern.name, op.arch.name, feature)
        for op in matrix.catalogue().values()
        for feature in (*(dtype.name for dtype in op.dtypes), *op.epilogue)
    }

    def cell(*combination: str) -> str:
        return "+".join(mark for mark, seen in (("R", real), ("C", in_ci)) if combination in seen) or "-"

    rows = (
        (f"`{pattern}`", arch, *(cell(pattern, arch, feature) for feature in features))
        for arch, pattern in product(ARCHS, ALL_PATTERNS)
    )
    return table(("Pattern", "Architecture", *features), rows)


def _totals(commits: dict[str, str], runs: Sequence[results.Run]) -> str:
    passed = [run for run in runs if run["outcome"] == "passed"]
    own = Counter(run["commit"] for run in runs)
    rows = [
        *((f"Commit of {name}", f"`{commit[:8]}`") for name, commit in commits.items()),
        ("Commits of coc-scaffold", ", ".join(f"`{each}` ({count} runs)" for each, count in own.items())),
        ("Specs that passed a default `verify`", f"{len(passed)}, with {sum(run['cases'] for run in passed):,} cases"),
        ("Specs that ran and did not pass", ", ".join(r["name"] for r in runs if not results.is_good(r)) or "None"),
    ]
    return table(("Recorded", "Value"), rows)
