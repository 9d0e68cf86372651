"""Commands that write: new, sync, remove, init."""

import typer


def register(app: typer.Typer) -> None:
    pass
