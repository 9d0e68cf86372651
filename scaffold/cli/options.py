"""Options and output that several commands share."""

import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"


class ReviewFormat(str, Enum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    JUNIT = "junit"


Root = Annotated[
    Path | None,
    typer.Option(
        "--root",
        metavar="DIR",
        help="The top folder of the checkout. Default: search upward from the working directory.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write nothing, and print a patch for `git apply`.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
ReviewFormatOption = Annotated[ReviewFormat, typer.Option("--format", help="How to print the result.")]


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, indent=2))


def progress(message: str) -> None:
    sys.stderr.write(f"{message}\n")  # One write, so that the lines of two threads cannot mix.
    sys.stderr.flush()
