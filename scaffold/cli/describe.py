"""Commands on specs: explain, schema."""

from pathlib import Path
from typing import Annotated

import typer

from scaffold.cli.options import DryRun, Format, FormatOption, print_json


def explain(
    spec: Annotated[
        Path, typer.Argument(metavar="SPEC", help="A spec file, or the name of an operator in the checkout.")
    ],
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The checkout to look in, if SPEC is a name.")
    ] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show what a spec means: its names, each rank's shapes and maths, its tiling, and the use of each buffer."""
    from scaffold.model.operator import Operator
    from scaffold.spec.catccos import explain as catccos
    from scaffold.spec.load import load_spec
    from scaffold.spec.pto import explain as pto

    operator = load_spec(_spec_file(spec, root)).operator
    if output is Format.JSON:
        print_json(catccos.explain(operator) if isinstance(operator, Operator) else pto.explain(operator))
    else:
        print(catccos.explain_text(operator) if isinstance(operator, Operator) else pto.explain_text(operator))


def _spec_file(spec: Path, root: Path | None) -> Path:
    from scaffold.checkout import Checkout
    from scaffold.errors import BadInput, Location, Problem
    from scaffold.generate.tracking.lock import SPEC
    from scaffold.model.names import Names

    if (spec / SPEC).is_file():
        return spec / SPEC
    if spec.is_file() or not (spec.is_dir() or str(spec).isidentifier()):
        return spec
    is_name = str(spec).isidentifier()
    saved = Checkout.find(root).root / Names.derive(str(spec), "").spec_file if is_name else spec / SPEC
    if not saved.is_file():
        cause = "This example has no spec." if saved.parent.is_dir() else "No file or operator has this name."
        raise BadInput(
            Problem(cause, "Name a spec file, or an operator that `new` made from one.", Location(str(spec)))
        )
    return saved


def schema(
    save: Annotated[
        bool, typer.Option("--save", help="Write the schema to out/operator.schema.json, where editors look for it.")
    ] = False,
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The checkout or PTO project that --save writes to.")
    ] = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print the JSON Schema of the spec."""
    from scaffold.spec.schema import schema_text

    if not save:
        print(schema_text(), end="")
        return

    from scaffold.cli.outcome import carry_out
    from scaffold.generate.schema import plan_schema
    from scaffold.generate.tracking.work_tree import find_root

    folder = find_root(root)
    carry_out(folder, lambda: plan_schema(folder), dry_run=dry_run, output=output)


def register(app: typer.Typer) -> None:
    app.command()(explain)
    app.command()(schema)
