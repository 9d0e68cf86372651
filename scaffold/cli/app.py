"""The entry point: gathers the commands and turns errors into messages and exit codes."""

import codecs
import io
import sys
from typing import Annotated

import typer

from scaffold import __version__
from scaffold.cli import change, describe, lint, measure, run, simulate
from scaffold.cli.group import Commands

app = typer.Typer(cls=Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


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


for _module in (change, run, describe, lint, simulate, measure):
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
        from scaffold.errors import CannotRun, Location, Problem, ScaffoldError

        if isinstance(error, OSError):  # A full disk or a vanished folder is no failed check, and needs no traceback.
            where = Location(str(error.filename)) if error.filename else None
            cause = f"The system refused an operation: {error.strerror or error}."
            error = CannotRun(Problem(cause, "Check the folder, your rights in it and the free space.", where))
        if not isinstance(error, ScaffoldError):
            raise
        for problem in error.problems:
            print(f"error: {problem}", file=sys.stderr)
        sys.exit(error.exit_code)
