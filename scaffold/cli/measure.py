"""The bench command."""

from pathlib import Path
from typing import Annotated

import typer

from scaffold.cli.options import DryRun, Format, FormatOption, Root, print_json, progress
from scaffold.cli.run import BackendName, BackendOption, Cores, Devices, RankCounts, Seed, Shapes, SpecFile


def bench(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An operator that has a spec.")],
    dtype: Annotated[
        str | None, typer.Option(metavar="D", help="The input type. Default: the spec's first type.")
    ] = None,
    shapes: Shapes = None,
    start_line: Annotated[
        int, typer.Option(min=0, metavar="N", help="The first row of shapes to run, counted from 0.")
    ] = 0,
    collect_rows: Annotated[
        int, typer.Option(min=1, metavar="N", help="The number of shapes in one run of the profiler, msprof.")
    ] = 10,
    devices: Devices = None,
    backend: BackendOption = BackendName.AUTO,
    ranks: RankCounts = None,
    timeout: Annotated[float, typer.Option(metavar="S", help="The time limit for one shape, in seconds.")] = 1800,
    folder: Annotated[
        Path | None,
        typer.Option("--output", metavar="DIR", help="The folder for the results. Default: out/bench/NAME."),
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard the times of earlier runs, and measure every shape again.")
    ] = False,
    save: Annotated[bool, typer.Option("--save", help="Write each shape's best tiling into the spec.")] = False,
    seed: Seed = 0,
    cores: Cores = None,
    spec: SpecFile = None,
    root: Root = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Find each shape's fastest tiling on NPUs. Without NPUs, check every tiling on the simulator."""
    from dataclasses import replace

    from scaffold.bench.run import Bench, BenchOptions, as_table
    from scaffold.cli.outcome import require_save, save_winners
    from scaffold.cli.progress_bar import progress_bar
    from scaffold.verify.request import Request, parse_devices

    require_save(save=save, dry_run=dry_run)
    request = Request(
        backend=backend.value,
        devices=parse_devices(devices),
        ranks=tuple(ranks or ()),
        shapes=shapes,
        timeout=timeout,
        seed=seed,
        cores=cores,
        spec=spec,
        root=root,
    )
    with progress_bar() as show:
        options = BenchOptions(dtype, start_line, collect_rows, folder, restart, save)
        job = Bench(name, replace(request, progress=show), options)
        outcome = job.run()
    text = "\n".join([as_table(outcome.rows), *outcome.errors, *(f"wrote {file}" for file in outcome.files)])
    if output is Format.TEXT:
        (progress if dry_run else print)(f"{text}\n{outcome.closing}".lstrip("\n"))
    patch = None
    if save:
        tree, winners = job.tested.checkout.root, job.winners(outcome)
        patch = save_winners(tree, job.tested.name, job.dtype, winners, dry_run=dry_run, output=output)
    if output is Format.JSON:
        run_environment = job.backend.run_environment
        print_json(
            {
                "operator": job.tested.name,
                "dtype": job.dtype.name,
                "backend": run_environment.backend,
                "simulated": run_environment.simulated,
                "timed": bool(outcome.timed),
                "rows": outcome.rows,
                "errors": outcome.errors,
                "files": list(map(str, outcome.files)),
                "summary": outcome.closing,
                "patch": patch,
            }
        )
    raise typer.Exit(outcome.exit_code)


def register(app: typer.Typer) -> None:
    app.command()(bench)
