"""Commands that write: new, sync, remove, init."""

from pathlib import Path
from typing import Annotated

import typer

from scaffold.cli.options import DryRun, Format, FormatOption


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a sandbox: a small stand-in for a CATCCOS checkout."""
    from scaffold.cli.outcome import carry_out
    from scaffold.generate.init import plan_init

    carry_out(folder, lambda: plan_init(folder), dry_run=dry_run, output=output)


def register(app: typer.Typer) -> None:
    app.command()(init)
