"""Commands on a tree's wiring: check, list, wire."""

import typer


def register(app: typer.Typer) -> None:
    pass
