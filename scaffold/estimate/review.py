"""The estimate in the Markdown report of `verify`."""

from __future__ import annotations

from dataclasses import replace

from scaffold.errors import ScaffoldError
from scaffold.estimate.report import as_markdown
from scaffold.estimate.run import EstimateOptions, Estimator
from scaffold.markup.markdown import escape
from scaffold.verify.pto import find_project
from scaffold.verify.request import Request
from scaffold.verify.results import OperatorResult, Verdict, VerifyReport


def with_estimates(report: VerifyReport, request: Request) -> VerifyReport:
    """For each CATCCOS operator that passed, on the shapes of --shapes or else on its example's own."""
    if find_project(request.root):
        return report
    own = Request(ranks=request.ranks, shapes=request.shapes, root=request.root, progress=request.progress)
    operators = (each if each.verdict is not Verdict.PASSED else _estimated(each, own) for each in report.operators)
    return replace(report, operators=tuple(operators))


def _estimated(operator: OperatorResult, request: Request) -> OperatorResult:
    request.progress(f"{operator.name}: estimating its time")
    try:
        job = Estimator(operator.name, request, EstimateOptions(draws=False, adds_layer=not request.shapes))
        if job.timer.example.is_generated:
            return replace(operator, estimate=as_markdown(job.run()))
        reason = "A hand-written operator needs a search for its tiling, which `coc-scaffold estimate` makes."
    except ScaffoldError as error:  # The verdict does not depend on it.
        reason = escape(error.problems[0].cause)
    return replace(operator, estimate=f"There is no estimate. {reason}")
