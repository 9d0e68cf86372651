"""Commands that build and run: verify, demo, doctor."""

import typer


def register(app: typer.Typer) -> None:
    pass
