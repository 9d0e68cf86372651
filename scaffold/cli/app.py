"""The entry point: gathers the commands and turns errors into messages and exit codes."""

import codecs
import io
import sys
from typing import Annotated

import typer

from scaffold import __version__
from scaffold.cli import change, describe, estimate, lint, measure, run, simulate
from scaffold.cli.group import CommandGroup

app = typer.Typer(cls=CommandGroup, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"coc-scaffold {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Generate, wire and verify fused compute-communication operators for CATCCOS."""


for _module in (change, run, describe, lint, simulate, measure, estimate):
    _module.register(app)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Chinese text must not crash, and an ASCII locale is nearly always an unset one.
            encoding = "utf-8" if codecs.lookup(stream.encoding).name == "ascii" else stream.encoding
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="coc-scaffold")
    except Exception as error:
        # Imported only now, so that --help does not pay for it.
        from scaffold.errors import ScaffoldError, refused_by_system

        if isinstance(error, OSError):
            error = refused_by_system(error)
        if not isinstance(error, ScaffoldError):
            raise
        for problem in error.problems:
            print(f"error: {problem}", file=sys.stderr)
        sys.exit(error.exit_code)
