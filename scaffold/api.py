"""The functions that `scaffold` exports. Each imports what it needs when it is called."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from scaffold.check import Finding as Finding
from scaffold.errors import BadInput as BadInput
from scaffold.errors import CannotRun as CannotRun
from scaffold.errors import Failed as Failed
from scaffold.errors import Location as Location
from scaffold.errors import Problem as Problem
from scaffold.errors import ScaffoldError as ScaffoldError
from scaffold.errors import refused_by_system
from scaffold.plan import Change as Change
from scaffold.plan import Plan as Plan
from scaffold.plan import apply, notices, planned
from scaffold.spec import load
from scaffold.verify import results
from scaffold.verify.results import CaseResult as CaseResult
from scaffold.verify.results import Fault as Fault
from scaffold.verify.results import OperatorResult as OperatorResult
from scaffold.verify.results import Verdict as Verdict

VerifyReport = results.VerifyReport
StrPath = str | os.PathLike[str]

_LOG = logging.getLogger("scaffold")
_LOG.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Spec:
    """A spec that `load_spec` has found valid."""

    name: str
    """The operator's."""
    path: Path
    _loaded: load.LoadedSpec = field(repr=False, compare=False)


def load_spec(path: StrPath) -> Spec:
    """Reads a YAML spec. Raises BadInput with everything that is wrong in it."""
    from scaffold.generate.lifecycle.generated import blank_lock

    with _as_library():
        loaded = load.load_spec(Path(path))
        return Spec(blank_lock(loaded.operator).name, Path(path).absolute(), loaded)


def plan_new(root: StrPath, spec: Spec) -> Plan:
    """What `new --spec` would write. `root` is a checkout, or the folder for a PTO project."""
    from scaffold.generate.lifecycle import new

    if not isinstance(spec, Spec):
        raise TypeError(f"spec must be what load_spec returns, not {type(spec).__name__}")
    with _as_library():
        found = new.root_for(spec._loaded.operator, Path(root))
        return planned(found, lambda: new.plan_new(found, spec._loaded, spec.path))


def plan_sync(root: StrPath, names: str | Sequence[str] = ()) -> Plan:
    """What `sync` would write, for the named operators or for all."""
    from scaffold.generate.lifecycle import sync
    from scaffold.generate.tracking.work_tree import find_root

    with _as_library():
        found = find_root(Path(root))
        return planned(found, lambda: sync.plan_sync(found, _several(names)))


def plan_remove(root: StrPath, name: str, *, force: bool = False) -> Plan:
    """What `remove` would take out. Raises Failed if hand edits would be lost, unless `force` is set."""
    from scaffold.generate.lifecycle import remove
    from scaffold.generate.tracking.work_tree import find_root

    with _as_library():
        found = find_root(Path(root))
        return planned(found, lambda: remove.plan_remove(found, name, force=force))


def apply_plan(plan: Plan) -> None:
    """Writes all of a plan or none of it.

    Raises BadInput if a file that it writes has changed since it was made. A plan with conflicts is written, with
    its merge markers, and then raises Failed.
    """
    with _as_library():
        planned(plan.root, lambda: plan, then=apply)
    if plan.conflicts:
        raise Failed(*plan.conflicts)


def check_tree(root: StrPath, names: str | Sequence[str] = (), *, baseline: bool = True) -> list[Finding]:
    """What `check` finds in a checkout or in the named examples, errors first, without what its baseline accepts."""
    from scaffold.check.outcome import accepted_findings, judge
    from scaffold.checkout import Checkout
    from scaffold.checkout.example import find_example
    from scaffold.checkout.index import TreeIndex

    with _as_library():
        checkout = Checkout.find(Path(root))
        chosen = [find_example(checkout, name).name for name in _several(names)]
        return judge(TreeIndex(checkout), chosen, accepted_findings(checkout) if baseline else set()).findings


def verify_operators(
    root: StrPath,
    names: str | Sequence[str] = (),
    *,
    backend: Literal["auto", "sim", "npu"] = "auto",
    devices: Sequence[int] = (),
    ranks: Sequence[int] = (),
    shapes: StrPath | None = None,
    case: str | None = None,
    quick: bool = False,
    large: bool = False,
    seed: int = 0,
    timeout: float = 300,
    dump: StrPath | None = None,
    progress: Callable[[str], None] | None = None,
) -> VerifyReport:
    """Builds and runs the named operators, or all that have a spec. The options are the flags of `verify`.

    A wrong result raises nothing: read the report's `verdict`. `progress` is called with each line of progress.
    """
    from scaffold.verify.request import Request, parse_devices
    from scaffold.verify.run import verify_anywhere

    if backend not in ("auto", "sim", "npu"):
        raise BadInput(Problem(f"{backend!r} is not a backend.", "Give auto, sim or npu.", Location("backend")))
    with _as_library():
        request = Request(
            root=Path(root),
            backend=backend,
            devices=parse_devices(",".join(map(str, devices)) or None),
            ranks=tuple(ranks),
            shapes=None if shapes is None else Path(shapes),
            case=case,
            quick=quick,
            large=large,
            seed=seed,
            timeout=timeout,
            dump=None if dump is None else Path(dump),
            progress=progress or _LOG.info,
        )
        return verify_anywhere(_several(names), request)


def estimate_operator(
    root: StrPath,
    name: str,
    *,
    shapes: StrPath | None = None,
    ranks: Sequence[int] = (),
    dtype: str | None = None,
    against: str | None = None,
    search: bool = False,
    chip: str | None = None,
    cores: int | None = None,
) -> dict[str, Any]:
    """What `estimate --format json` prints. The options are its flags. It writes no timeline."""
    from scaffold.estimate.report import as_json
    from scaffold.estimate.run import EstimateOptions, Estimator
    from scaffold.verify.request import Request

    with _as_library():
        file = None if shapes is None else Path(shapes)
        request = Request(root=Path(root), shapes=file, ranks=tuple(ranks), cores=cores, progress=_LOG.info)
        options = EstimateOptions(dtype=dtype, chip=chip, against=against, search=search, draws=False)
        return as_json(Estimator(name, request, options).run())


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


@contextlib.contextmanager
def _as_library() -> Iterator[None]:
    """What a command would print goes to the log, and the system's errors become ours."""
    try:
        with notices.sent_to(_LOG.warning):
            yield
    except OSError as error:
        raise refused_by_system(error) from error
