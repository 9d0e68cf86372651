"""Commands on specs: explain, schema."""

import typer


def register(app: typer.Typer) -> None:
    pass
