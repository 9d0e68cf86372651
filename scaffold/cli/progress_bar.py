"""Progress on standard error: a bar on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator

from scaffold.cli.options import progress
from scaffold.counting import Counted


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str], None]]:
    """The bar is gone when the `with` statement ends, so print the report after it."""
    if not sys.stderr.isatty():
        yield progress
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not console.is_interactive:
        yield progress
        return
    columns = (SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def show(message: str) -> None:
            if isinstance(message, Counted):
                bar.update(task, completed=message.done, total=message.total)
            if not (isinstance(message, Counted) and message.routine):
                console.out(message, highlight=False)

        yield show
