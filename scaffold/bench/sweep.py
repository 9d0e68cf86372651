"""Without NPUs there is no time to measure, but every tiling of the search can be shown to be right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scaffold.model.dtypes import DType
from scaffold.model.sizes import Workload
from scaffold.verify.backends import Backend
from scaffold.verify.cases.case import Case
from scaffold.verify.data.files import refuse_if_too_large
from scaffold.verify.launch.execution import Execution
from scaffold.verify.launch.runner import Runner
from scaffold.verify.results import Fault, OperatorResult
from scaffold.verify.under_test import OperatorUnderTest


def sweep(
    tested: OperatorUnderTest, backend: Backend, dtype: DType, workloads: Sequence[Workload]
) -> tuple[list[Case], OperatorResult]:
    """The result has one entry for each case, in the same order."""
    refuse_if_too_large(tested.contract(strict=False), [Case(workload, dtype, True) for workload in workloads])
    driver = backend.build(tested.harness([dtype]))
    with Runner(backend, tested) as runner:
        spaces = {workload: runner.search_space(driver.executable, workload) for workload in workloads}
    cases = [Case(workload, dtype, True, tiling) for workload, tilings in spaces.items() for tiling in tilings]
    backend.request.progress(f"{tested.name}: {len(cases)} tilings to run")
    result = Execution(tested, backend).run(cases)
    refused = [
        Fault("wiring", f"CheckCocTilingParams refuses every tiling for {Case(workload, dtype, True).problem}.")
        for workload, tilings in spaces.items()
        if not tilings
    ]
    by_id = {each.id: each for each in result.cases}
    ordered = tuple(by_id[case.id] for case in cases)
    return cases, replace(result, cases=ordered, faults=(*result.faults, *refused), compiled=driver.compiled)
