"""The sim command."""

from typing import Annotated

import typer

from scaffold.cli.options import Root, progress


def sim(
    command: Annotated[
        list[str],
        typer.Argument(metavar="-- COMMAND...", help="The command to run, such as one of the checkout's scripts."),
    ],
    root: Root = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The seed for the simulator's schedule.")] = 0,
    cores: Annotated[
        int | None,
        typer.Option(min=1, max=36, metavar="N", help="The number of cube cores to simulate on each device."),
    ] = None,
    checks: Annotated[
        bool, typer.Option(help="Look for races, flags left set and uninitialised data. --no-checks turns this off.")
    ] = True,
) -> None:
    """Run the checkout's own scripts on the CPU simulator.

    The command runs in a private copy of the checkout, so your files and any real build stay as they are.
    """
    from scaffold.checkout.tree import Checkout
    from scaffold.sim.session import run_simulated
    from scaffold.sim.settings import Settings

    raise typer.Exit(run_simulated(command, Checkout.find(root).root, Settings(seed, cores, checks), progress))


def register(app: typer.Typer) -> None:
    app.command(context_settings={"allow_interspersed_args": False})(sim)
