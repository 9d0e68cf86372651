"""Commands that build and run: verify, demo, doctor."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from scaffold.cli.options import Format, FormatOption, ReviewFormat, ReviewFormatOption, Root, print_json, progress


class BackendName(str, Enum):
    AUTO = "auto"
    SIM = "sim"
    NPU = "npu"


BackendOption = Annotated[
    BackendName,
    typer.Option(help="Where to run. auto uses NPUs if it finds suitable ones, and otherwise the simulator."),
]
Devices = Annotated[str | None, typer.Option(metavar="0,1", help="The devices to use, in the order of the ranks.")]
RankCounts = Annotated[
    list[int] | None, typer.Option("--ranks", metavar="N", help="The number of ranks. Repeat the flag to give several.")
]
Shapes = Annotated[Path | None, typer.Option(metavar="CSV", help="A file of shapes, with columns headed M, K and N.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed for the inputs and for the simulator's schedule.")]
Cores = Annotated[
    int | None, typer.Option(metavar="N", help="The number of cube cores to simulate: 20, 24, 28, 32 or 36.")
]
SpecFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A spec that says what a hand-written operator computes.")
]


def verify(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="The operators to verify. Default: all that have a spec."),
    ] = None,
    backend: BackendOption = BackendName.AUTO,
    devices: Devices = None,
    ranks: RankCounts = None,
    shapes: Shapes = None,
    timeout: Annotated[float, typer.Option(metavar="S", help="The time limit for one case, in seconds.")] = 300,
    seed: Seed = 0,
    case: Annotated[
        str | None, typer.Option(metavar="ID", help="Run only this case. Reports give the names of cases.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Run only a few cases, with one number of ranks.")] = False,
    large: Annotated[
        bool, typer.Option("--large", help="Run shapes of more than 2^32 elements, and check only the addresses.")
    ] = False,
    fail_fast: Annotated[
        bool, typer.Option("--fail-fast", help="Skip an operator's remaining cases after its first failure.")
    ] = False,
    cores: Cores = None,
    no_checks: Annotated[
        bool, typer.Option("--no-checks", help="Simulate without looking for races and uninitialised data.")
    ] = False,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a Perfetto trace of one case.")] = None,
    dump: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each case's inputs, outputs and expected values as .npz.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="EXAMPLE", help="Compare the outputs with this example's, on the same inputs.")
    ] = None,
    spec: SpecFile = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Run a few cases of every example, including CATCCOS's own. Names limit the run."),
    ] = False,
    baseline_file: Annotated[
        Path | None,
        typer.Option(
            "--baseline",
            metavar="FILE",
            help="With --all: the file of known faults. Default: .coc-scaffold-verify-baseline.json in the root.",
        ),
    ] = None,
    no_baseline: Annotated[bool, typer.Option("--no-baseline", help="With --all: fail on known faults too.")] = False,
    update: Annotated[
        bool, typer.Option("--update-baseline", help="With --all: write the current faults to the baseline.")
    ] = False,
    root: Root = None,
    output: ReviewFormatOption = ReviewFormat.TEXT,
) -> None:
    """Check an operator's registration, then build the operator, run it and compare its results with NumPy."""
    from dataclasses import replace

    from scaffold.cli.progress_bar import progress_bar
    from scaffold.verify.regression.baseline import BaselineChoice
    from scaffold.verify.regression.run import verify_all
    from scaffold.verify.report import FORMATS
    from scaffold.verify.request import Request, parse_devices
    from scaffold.verify.run import verify_anywhere

    request = Request(
        backend=backend.value,
        devices=parse_devices(devices),
        ranks=tuple(ranks or ()),
        shapes=shapes,
        timeout=timeout,
        seed=seed,
        cores=cores,
        checks=not no_checks,
        trace=trace,
        dump=dump,
        case=case,
        quick=quick,
        large=large,
        regression=everything,
        against=against,
        fail_fast=fail_fast,
        spec=spec,
        root=root,
    )
    choice = BaselineChoice(baseline_file, no_baseline, update)
    choice.check(request, names or ())
    with progress_bar() as show:
        request = replace(request, progress=show)
        if everything:
            report = verify_all(names or (), request, choice)
        elif against:
            from scaffold.verify.against import verify_against

            report = verify_against(names or (), request)
        elif output is ReviewFormat.MARKDOWN:
            from scaffold.estimate.review import with_estimates

            report = with_estimates(verify_anywhere(names or (), request, review=True), request)
        else:
            report = verify_anywhere(names or (), request)
    print(FORMATS[output.value](report))
    raise typer.Exit(report.exit_code)


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to keep the sandbox. Default: a new temporary folder.")
    ] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a sandbox, add an operator to it, and verify the operator on the simulator."""
    import shlex
    import tempfile

    from scaffold.generate.init import plan_init
    from scaffold.generate.lifecycle.new import plan_new
    from scaffold.plan import apply, planned
    from scaffold.sim.compiler import find_compiler
    from scaffold.spec.load import spec_from_flags

    find_compiler()
    root = folder or Path(tempfile.mkdtemp(prefix="coc-scaffold-demo-"))
    progress(f"$ coc-scaffold init {shlex.quote(str(root))} && cd {shlex.quote(str(root))}")
    planned(root, lambda: plan_init(root), then=apply)
    progress("$ coc-scaffold new myop --abbr myop")
    spec = spec_from_flags({"name": "myop", "abbr": "myop"})
    plan = planned(root, lambda: plan_new(root, spec), then=apply)
    for change in plan.changes:
        progress(f"{plan.status(change):>9}  {change.path}")
    progress("$ coc-scaffold verify myop --backend sim --quick")
    verify(["myop"], BackendName.SIM, quick=True, root=root, output=ReviewFormat(output.value))


def doctor(root: Root = None, output: FormatOption = Format.TEXT) -> None:
    """Say what is installed, and where `verify` will run."""
    from scaffold.errors import Exit
    from scaffold.verify.doctor import diagnose

    diagnosis = diagnose(root)
    if output is Format.JSON:
        print_json({"backend": diagnosis.backend, "items": [item._asdict() for item in diagnosis.items]})
    else:
        width = max(len(item.name) for item in diagnosis.items)
        for item in diagnosis.items:
            print(f"{item.group:<9} {item.name:<{width}}  {'found' if item.found else 'missing':<8} {item.detail}")
        print(diagnosis.conclusion)
    raise typer.Exit(Exit.OK if diagnosis.backend else Exit.CANNOT_RUN)


def register(app: typer.Typer) -> None:
    for command in (verify, demo, doctor):
        app.command()(command)
