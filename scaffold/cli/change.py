"""Commands that write: new, sync, remove, init, wire."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from scaffold.cli.options import DryRun, Format, FormatOption, Root

_REPEAT = "Repeat the flag to give several."


def _choices(key: str) -> Callable[[], list[str]]:
    """Completes a flag from what its spec key takes."""

    def complete() -> list[str]:
        from scaffold.spec.catccos.keys import OPERATOR

        schema = OPERATOR.keys[key].kind.schema()
        while "enum" not in schema:  # A list of values, or an item that may also be a statement.
            schema = schema["items"] if "items" in schema else schema["anyOf"][0]
        return list(schema["enum"])

    return complete


def new(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The operator's name, in snake_case.")] = None,
    abbr: Annotated[
        str | None, typer.Option(metavar="A", help="The short name that selects it in the harness's run.sh.")
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(
            metavar="P",
            autocompletion=_choices("pattern"),
            help="The computation and communication to fuse. Default: matmul_allreduce.",
        ),
    ] = None,
    arch: Annotated[
        str | None,
        typer.Option(
            metavar="X",
            autocompletion=_choices("arch"),
            help="The NPU architecture: atlas_a2 (the default) or ascend950.",
        ),
    ] = None,
    dtype: Annotated[
        list[str] | None,
        typer.Option(
            metavar="D",
            autocompletion=_choices("dtypes"),
            help=f"An input type, such as bf16, int8 or mxfp8. {_REPEAT}",
        ),
    ] = None,
    epilogue: Annotated[
        list[str] | None,
        typer.Option(
            metavar="E",
            autocompletion=_choices("epilogue"),
            help=f"A step to apply to the result, such as bias. {_REPEAT}",
        ),
    ] = None,
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read the name and all choices from this YAML spec.")
    ] = None,
    example: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="EXAMPLE", help="Copy this example under the new name, instead of generating code."
        ),
    ] = None,
    root: Root = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Add an operator: its kernel, its example and every registration."""
    from scaffold.cli.outcome import carry_out

    choices = {"--pattern": pattern, "--arch": arch, "--dtype": dtype, "--epilogue": epilogue}
    if spec is not None:
        _refuse("--spec", "Put that in the spec.", {"NAME": name, "--abbr": abbr, **choices, "--from": example})
    elif name is None:
        _require("NAME", "Run `coc-scaffold new NAME --abbr A`, or `coc-scaffold new --spec FILE`.")
    elif name.endswith((".yaml", ".yml")):
        _require("--spec", f"To add an operator from that file, run `coc-scaffold new --spec {name}`.")
    elif example is not None:
        _refuse("--from", "A fork is a copy: edit it afterwards.", choices)
        _fork(name, abbr, example, root, dry_run, output)
        return

    from scaffold.generate.lifecycle.new import plan_new, root_for, tree_check
    from scaffold.spec.load import load_spec, spec_from_flags

    flags = {"name": name, "abbr": abbr, "pattern": pattern, "arch": arch, "dtypes": dtype, "epilogue": epilogue}
    loaded = load_spec(spec, check=tree_check(root)) if spec else spec_from_flags(flags, tree_check(root))
    found = root_for(loaded.operator, root)
    carry_out(found, lambda: plan_new(found, loaded, spec), dry_run=dry_run, output=output)


def _fork(name: str, abbr: str | None, example: str, root: Path | None, dry_run: bool, output: Format) -> None:
    from scaffold.checkout import Checkout
    from scaffold.cli.outcome import carry_out
    from scaffold.errors import BadInput
    from scaffold.generate.fork.command import plan_fork
    from scaffold.model.names import Names
    from scaffold.spec.load import NO_ABBR

    if abbr is None:
        raise BadInput(NO_ABBR)
    names = Names.derive(name, abbr)
    found = Checkout.find(root).root
    carry_out(found, lambda: plan_fork(found, names, example), dry_run=dry_run, output=output)


def _require(flag: str, hint: str) -> NoReturn:
    from scaffold.errors import BadInput, Problem

    raise BadInput(Problem(f"{flag} is missing.", hint))


def _refuse(flag: str, hint: str, others: Mapping[str, object]) -> None:
    from scaffold.errors import BadInput, Location, Problem

    if given := [other for other, value in others.items() if value not in (None, [])]:
        raise BadInput(Problem(f"This does not go with {', '.join(given)}.", hint, Location(flag)))


def sync(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The operators to regenerate. Default: all.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and exit 1 if any file would change.")] = False,
    root: Root = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Regenerate operators from their specs, and keep hand edits."""
    from scaffold.cli.outcome import carry_out, report
    from scaffold.errors import Failed, Problem
    from scaffold.generate.lifecycle.sync import out_of_date, plan_sync, uncommittable
    from scaffold.generate.lifecycle.update import SETTLE
    from scaffold.generate.tracking.work_tree import find_root
    from scaffold.plan import as_patch, planned

    found = find_root(root)
    if not check:
        carry_out(found, lambda: plan_sync(found, names or ()), dry_run=dry_run, output=output)
        return
    plan = out_of_date(planned(found, lambda: plan_sync(found, names or ())))
    problems = [*plan.conflicts, *uncommittable(found, names or ())]
    plan = plan._replace(notes=() if plan.changes or problems else plan.notes, conflicts=tuple(problems))
    report(plan, output, applied=False, patch=as_patch(plan) if dry_run else None)
    if plan.changes:
        # A merge that would conflict has written no markers yet, so there is nothing to say about it but to run sync.
        problems = [problem for problem in problems if problem.hint != SETTLE]
        problems.append(Problem("The generated code does not match the specs.", "Run `coc-scaffold sync`."))
    if problems:
        raise Failed(*problems)


def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An operator that coc-scaffold added.")],
    force: Annotated[bool, typer.Option("--force", help="Remove the operator even if it was edited by hand.")] = False,
    root: Root = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Remove an operator's files and its entries in the shared files."""
    from scaffold.cli.outcome import carry_out
    from scaffold.generate.lifecycle.remove import plan_remove
    from scaffold.generate.tracking.work_tree import find_root

    found = find_root(root)
    carry_out(found, lambda: plan_remove(found, name, force=force), dry_run=dry_run, output=output)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a sandbox: a small stand-in for a CATCCOS checkout."""
    from scaffold.cli.outcome import carry_out
    from scaffold.generate.init import plan_init

    carry_out(folder, lambda: plan_init(folder), dry_run=dry_run, output=output)


def wire(
    example: Annotated[str, typer.Argument(help="A folder under examples/.")],
    abbr: Annotated[
        str, typer.Option("--abbr", metavar="A", help="The short name that selects it in the harness's run.sh.")
    ],
    root: Root = None,
    dry_run: DryRun = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Complete the registration of a hand-written example."""
    from scaffold.checkout import Checkout
    from scaffold.cli.outcome import carry_out
    from scaffold.generate.wire.command import plan_wire

    found = Checkout.find(root).root
    carry_out(found, lambda: plan_wire(found, example, abbr), dry_run=dry_run, output=output)


def register(app: typer.Typer) -> None:
    for command in (new, sync, remove, init, wire):
        app.command()(command)
