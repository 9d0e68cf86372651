"""The device check as a part of `verify`. tests/sim/test_device_check.py has its rules."""

import re

from scaffold.errors import CannotRun, Exit, Problem
from scaffold.verify.request import Request
from scaffold.verify.run import verify_anywhere

KERNEL = "include/catccos/dgemm/kernel/small.hpp"
EXAMPLE_CASE = "r2-fp16-nn-m33n35k37-exact-example"
CUBE, VECTOR = (f"operator()<AscendC::{core}>(Params &params)\n    {{" for core in ("AIC", "AIV"))


def slips(operator):
    assert {fault["kind"] for fault in operator["faults"]} == {"device"}
    rules = (re.search(r"\[(\S+)\]\n", fault["message"])[1] for fault in operator["faults"])
    return {(*fault["sites"][0].values(), rule) for fault, rule in zip(operator["faults"], rules, strict=True)}


def test_slips_that_compute_the_right_result_fail_with_their_lines(edit, verify):
    edit(KERNEL, "#include", "#include <vector>\n#include")
    lines = {
        "host-function": edit(KERNEL, "CATLASS_DEVICE static uint32_t RoundCount", "static uint32_t RoundCount"),
        "address-space": edit(KERNEL, "reinterpret_cast<__gm__ ", "reinterpret_cast<"),
        "double": edit(KERNEL, CUBE, f"{CUBE} double wide = params.rankIdx;") + 1,
        "stack": edit(KERNEL, "uint32_t movers = ", "char large[65536]; large[0] = 1; uint32_t movers = "),
        "standard-library": edit(KERNEL, VECTOR, f"{VECTOR} std::vector<int> values(2);") + 1,
    }
    code, report, operator = verify("--case", EXAMPLE_CASE)
    assert (code, operator["cases"][0]["verdict"]) == (1, "passed")
    assert slips(operator) == {(KERNEL, line, rule) for rule, line in lines.items()}
    assert "bisheng has not run" in report["caveat"]
    assert any("did not cover" in note and "LaunchSmallFP16" in note for note in operator["notes"])


def test_a_slip_in_a_custom_step_and_one_that_only_the_harness_instantiates_are_found(tree, cli, edit, verify):
    edit("examples/small/operator.yaml", "[nn]", "[nn, tn]")
    edit("examples/small/operator.yaml", "epilogue: []", "epilogue: [custom]")
    assert cli("sync", "small", cwd=tree).returncode == 0
    epilogue = KERNEL.replace(".hpp", "_epilogue.hpp")
    in_step = edit(epilogue, "AscendC::Maxs(spare", "half one = 1; half two = one + one; AscendC::Maxs(spare")
    slip = "if constexpr (!std::is_same_v<LayoutA, RowMajor>) { float rank = params.rankIdx; }"
    in_harness = edit(KERNEL, VECTOR, f"{VECTOR} {slip}") + 1
    code, _, operator = verify("--quick")
    assert code == 1
    assert slips(operator) == {(epilogue, in_step, "half-arithmetic"), (KERNEL, in_harness, "unsigned-float")}


def test_a_device_check_that_cannot_run_is_no_pass(tree, monkeypatch):
    def refuse(builds):
        raise CannotRun(Problem("The compiler crashed.", "Use another."))

    monkeypatch.setattr("scaffold.verify.backends.sim.check_device_code", refuse)
    report = verify_anywhere(["small"], Request(root=tree, backend="sim", case=EXAMPLE_CASE))
    assert report.exit_code is Exit.CANNOT_RUN
    assert "The compiler crashed." in report.operators[0].unchecked[0]
