"""The estimate command."""

from pathlib import Path
from typing import Annotated

import typer

from scaffold.cli.options import DryRun, Format, FormatOption, Root, print_json, progress
from scaffold.cli.run import Cores, RankCounts, Shapes


def estimate(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An example that is registered in the harness.")],
    shapes: Shapes = None,
    ranks: RankCounts = None,
    dtype: Annotated[
        str | None, typer.Option(metavar="D", help="The input type. Default: the example's first type.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="EXAMPLE", help="Also estimate this example, with its best tiling, and compare the two."),
    ] = None,
    search: Annotated[bool, typer.Option("--search", help="Search for each shape's best tiling.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Search, and write the best tilings into the spec.")] = False,
    tiling: Annotated[
        str | None,
        typer.Option(metavar="T", help="Use this tiling, written as the report prints it: 128,4,64,64,16,1."),
    ] = None,
    experts: Annotated[
        int | None, typer.Option(min=1, max=65536, metavar="N", help="The number of experts on all ranks together.")
    ] = None,
    chip: Annotated[
        str | None,
        typer.Option(
            metavar="C", help="The chip: atlas_a2, atlas_a3 or ascend950. Default: the example's architecture."
        ),
    ] = None,
    cores: Cores = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a Perfetto trace of the first shape.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--output", metavar="DIR", help="The folder for the timelines. Default: out/estimate/NAME."),
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="S", help="The time limit for one estimate, in seconds.")] = 300,
    root: Root = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Estimate an operator's time on NPUs. This command needs no NPU."""
    from scaffold.cli.outcome import require_save, save_winners
    from scaffold.cli.progress_bar import progress_bar
    from scaffold.errors import Exit
    from scaffold.estimate.report import as_json, as_text
    from scaffold.estimate.run import EstimateOptions, Estimator
    from scaffold.verify.request import Request

    require_save(save=save, dry_run=dry_run)
    options = EstimateOptions(dtype, chip, experts, against, tiling, search or save, save, folder, draws=not dry_run)
    with progress_bar() as show:
        request = Request(
            ranks=tuple(ranks or ()), shapes=shapes, timeout=timeout, cores=cores, trace=trace, root=root, progress=show
        )
        job = Estimator(name, request, options)
        report = job.run()
    if output is Format.TEXT:
        (progress if dry_run else print)(as_text(report))
    patch = None
    if save:
        winners = [(row.own.workload, row.own.tiling) for row in report.rows]
        patch = save_winners(job.checkout.root, report.name, job.dtype, winners, dry_run=dry_run, output=output)
    if output is Format.JSON:
        print_json({**as_json(report), "patch": patch})
    raise typer.Exit(Exit.FAILED if report.errors else Exit.OK)


def register(app: typer.Typer) -> None:
    app.command()(estimate)
