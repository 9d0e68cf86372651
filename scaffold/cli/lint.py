"""Commands that review a tree's wiring: check, list."""

from pathlib import Path
from typing import Annotated

import typer

from scaffold.cli.options import DryRun, Format, FormatOption, ReviewFormat, ReviewFormatOption, Root, print_json


def check(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EXAMPLE]...", help="Report only on these examples. Default: the whole tree."),
    ] = None,
    root: Root = None,
    output: ReviewFormatOption = ReviewFormat.TEXT,
    notes: Annotated[bool, typer.Option("--notes", help="Show notes too. JSON and JUnit always include them.")] = False,
    baseline_file: Annotated[
        Path | None,
        typer.Option(
            "--baseline",
            metavar="FILE",
            help="The file of accepted findings. Default: .coc-scaffold-baseline.json in the root.",
        ),
    ] = None,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Also report the findings that the baseline accepts.")
    ] = False,
    update: Annotated[
        bool,
        typer.Option(
            "--update-baseline",
            help="Write the current errors and warnings to the baseline, so that only new ones are reported.",
        ),
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Check every operator's registration, scripts and docs, without compiling. Exit 1 if there is an error."""
    from scaffold.check import baseline, formats
    from scaffold.check.outcome import accepted_findings, judge
    from scaffold.checkout import Checkout
    from scaffold.checkout.example import find_example
    from scaffold.checkout.index import TreeIndex
    from scaffold.cli.outcome import carry_out
    from scaffold.errors import BadInput, Exit, Problem

    checkout = Checkout.find(root)
    path = baseline_file or checkout.root / baseline.DEFAULT_NAME
    if update:
        if names:
            raise BadInput(Problem("A baseline covers the whole tree.", "Leave the names out of --update-baseline."))
        style = Format.JSON if output is ReviewFormat.JSON else Format.TEXT
        carry_out(checkout.root, lambda: baseline.plan_update(checkout, path), dry_run=dry_run, output=style)
        return
    chosen = [find_example(checkout, name).name for name in names or ()]
    index = TreeIndex(checkout)
    outcome = judge(index, chosen, set() if no_baseline else accepted_findings(checkout, baseline_file))
    if output is ReviewFormat.JSON:
        print_json(formats.as_json(outcome))
    elif output is ReviewFormat.JUNIT:
        print(formats.as_junit(outcome))
    elif output is ReviewFormat.MARKDOWN:
        from scaffold.generate.tracking.review import sections

        print(formats.as_markdown(outcome, notes or bool(chosen), sections(index, chosen)))
    else:
        print(formats.as_text(outcome, notes or bool(chosen)))
    raise typer.Exit(Exit.OK if outcome.passed else Exit.FAILED)


def list_(root: Root = None, output: FormatOption = Format.TEXT) -> None:
    """Show which steps of its registration each example has completed."""
    from scaffold.check import status
    from scaffold.checkout import Checkout
    from scaffold.checkout.index import TreeIndex

    index = TreeIndex.complete(Checkout.find(root))
    statuses = [status.status_of(index, example) for example in index.examples.values()]
    if output is Format.JSON:
        print_json(status.as_json(statuses))
    else:
        print(status.as_table(statuses))


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command("list")(list_)
