"""Checks each unit of some builds, unless the cache has the result."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path

from scaffold.errors import CannotRun, Location, Problem
from scaffold.sim import cache
from scaffold.sim.build import Built
from scaffold.sim.compiler import Compiler, CompilerFailed, find_compiler, in_parallel
from scaffold.sim.device.bitcode import intermediate_code
from scaffold.sim.device.calls import Calls
from scaffold.sim.device.code import Code
from scaffold.sim.device.ir import Module
from scaffold.sim.device.rules import DeviceFinding, DeviceRule, one_for_each_line
from scaffold.sim.device.spaces import check_address_spaces
from scaffold.sim.sources import SourceChanged, as_first_read, require_unchanged
from scaffold.sim.units import Unit

_RESULT = "findings.json"


def check_device_code(builds: Sequence[Built]) -> list[DeviceFinding]:
    """Covers the code of both kinds of core, in every kernel that the builds launch. Raises CannotRun."""
    compiler = find_compiler()
    kernels = [(unit, path) for built in builds for unit, path in built.objects if unit.is_kernel]
    try:
        results = in_parallel(functools.partial(_cached, compiler, unit, path) for unit, path in kernels)
    except SourceChanged:
        return check_device_code(builds)
    except CompilerFailed as failure:
        hint = "If this is not about your code, set COC_SCAFFOLD_CXX to another clang++, or to `ziglang`."
        raise _cannot_run(str(failure), hint) from None
    findings = one_for_each_line([finding for _, found in results for finding in found])
    if not findings and not any(count for count, _ in results):
        raise _cannot_run("It found no kernel.", "Mark the function that <<<...>>> launches CATLASS_GLOBAL.")
    return findings


def _cannot_run(cause: str, hint: str) -> CannotRun:
    return CannotRun(Problem(f"The device check could not run. {cause}", hint))


def _cached(compiler: Compiler, unit: Unit, object_file: Path) -> tuple[int, list[DeviceFinding]]:
    """How many kernels the unit has, and what is wrong in it."""

    def make(folder: Path) -> None:
        module = Module(intermediate_code(compiler, object_file, folder))
        code = Code(unit._replace(files=as_first_read(unit.files)), module)
        calls = Calls(code)
        findings = calls.findings + check_address_spaces(compiler, code, calls.device_functions, folder)
        require_unchanged(code.unit.files)
        rows = [(rule.value, cause, [(site.file, site.line) for site in sites]) for rule, cause, sites in findings]
        (folder / _RESULT).write_text(json.dumps([len(calls.kernels), rows]), encoding="ascii")

    folder, _ = cache.fetch(cache.digest(object_file.parent.name, _own_source()), make)
    count, rows = json.loads((folder / _RESULT).read_bytes())
    return count, [
        DeviceFinding(DeviceRule(rule), cause, tuple(Location(*site) for site in sites)) for rule, cause, sites in rows
    ]


@functools.cache
def _own_source() -> str:
    """A result is only as good as the rules that gave it."""
    return cache.digest([path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))])
