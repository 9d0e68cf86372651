"""The results behind the R marks of docs/support.md: reports of `verify`, reduced to what the table needs."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from scaffold.model.operator import Operator
from tools.matrix import ROOT

RESULTS_FILE = ROOT / "docs" / "support-results.json"
UPSTREAM = "upstream-"
"""With an example's folder after it, the name of the run of the spec that stands for that example."""

Run = dict[str, Any]
Mark = tuple[str, str, str]
"""A pattern, an architecture, and a dtype or a step."""


def reduce(report: Mapping[str, Any], operator: Operator) -> Run:
    """One operator's part of a JSON report. Its outcome is `passed` only after a whole default run, with all checks."""
    name = operator.names.snake
    result = next((each for each in report["operators"] if each["name"] == name), None)
    spec = {
        "pattern": operator.pattern.name,
        "arch": operator.arch.name,
        "dtypes": [dtype.name for dtype in operator.dtypes],
        "epilogue": list(operator.epilogue),
    }
    if result is None or any(result["spec"].get(key) != value for key, value in spec.items()):
        raise ValueError(f"The report is not for the spec of {name}.")
    passed = [case for case in result["cases"] if case["verdict"] == "passed"]
    whole = not report["narrowed_by"] and result["backend"] == "sim" and 0 < len(passed) == len(result["cases"])
    narrowed = {("--against",): "agrees", ("--quick",): "quick"}.get(tuple(report["narrowed_by"]), "partial")
    return {
        "name": name,
        **spec,
        "dtypes": [each for each in spec["dtypes"] if any(case["parameters"]["dtype"] == each for case in passed)],
        "outcome": narrowed if result["verdict"] == "passed" and not whole else result["verdict"],
        "cases": len(result["cases"]),
    }


def is_good(run: Run) -> bool:
    return run["outcome"] in (("agrees", "quick") if run["name"].startswith(UPSTREAM) else ("passed",))


def marks(runs: Iterable[Run]) -> set[Mark]:
    """What passed, less whatever is also part of a run that failed."""
    by_outcome: dict[str, set[Mark]] = {"passed": set(), "failed": set()}
    for run in runs:
        found = {(run["pattern"], run["arch"], feature) for feature in (*run["dtypes"], *run["epilogue"])}
        by_outcome.setdefault(run["outcome"], set()).update(found)
    return by_outcome["passed"] - by_outcome["failed"]


def store(commits: Mapping[str, str], runs: Iterable[Run]) -> None:
    """Each run names the tool's commit. Earlier runs of other specs stay, if they were on the same trees."""
    trees = {name: commit for name, commit in commits.items() if name != "coc-scaffold"}
    earlier_trees, earlier = load()
    kept = {run["name"]: run for run in earlier if earlier_trees == trees}
    kept |= {run["name"]: {**run, "commit": commits["coc-scaffold"][:8]} for run in runs}
    # One run to a line, so that a diff shows which of them changed.
    lines = ",".join(f"\n    {json.dumps(kept[name])}" for name in sorted(kept))
    RESULTS_FILE.write_text(f'{{\n  "commits": {json.dumps(trees)},\n  "runs": [{lines}\n  ]\n}}\n', encoding="utf-8")


def load() -> tuple[dict[str, str], list[Run]]:
    stored = json.loads(RESULTS_FILE.read_text(encoding="utf-8"))
    return stored["commits"], stored["runs"]
