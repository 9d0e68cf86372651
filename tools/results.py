"""The results behind the R marks of docs/support.md: reports of `verify`, reduced to what the table needs."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from scaffold.model.operator import Operator
from tools.matrix import ROOT

RESULTS_FILE = ROOT / "docs" / "support-results.json"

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
    return {
        "name": name,
        **spec,
        "dtypes": [each for each in spec["dtypes"] if any(case["parameters"]["dtype"] == each for case in passed)],
        "outcome": "partial" if result["verdict"] == "passed" and not whole else result["verdict"],
        "cases": len(result["cases"]),
    }


def marks(runs: Iterable[Run]) -> set[Mark]:
    """What passed, less whatever is also part of a run that failed."""
    by_outcome: dict[str, set[Mark]] = {"passed": set(), "failed": set()}
    for run in runs:
        found = {(run["pattern"], run["arch"], feature) for feature in (*run["dtypes"], *run["epilogue"])}
        by_outcome.setdefault(run["outcome"], set()).update(found)
    return by_outcome["passed"] - by_outcome["failed"]


def encode(commits: Mapping[str, str], runs: Iterable[Run]) -> str:
    """One run to a line, so that a diff shows which of them changed."""
    lines = ",".join(f"\n    {json.dumps(run)}" for run in runs)
    return f'{{\n  "commits": {json.dumps(commits)},\n  "runs": [{lines}\n  ]\n}}\n'


def load() -> tuple[dict[str, str], list[Run]]:
    stored = json.loads(RESULTS_FILE.read_text(encoding="utf-8"))
    return stored["commits"], stored["runs"]
