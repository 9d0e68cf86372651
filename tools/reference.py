"""The tables of the manual that come from the code: spec keys, commands, patterns, steps and support."""

from typing import Any

import typer.main

from scaffold.cli.app import app
from tools import spec_tables, support_tables
from tools.markdown import table


def _commands() -> str:
    group: Any = typer.main.get_command(app)
    sections = []
    for name, command in group.commands.items():
        rows = []
        for param in command.params:
            value = "|".join(getattr(param.type, "choices", ())) or param.metavar or ""
            words = [value or param.name.upper()] if param.param_type_name == "argument" else [param.opts[0], value]
            default = getattr(param.default, "value", param.default)
            shown = "" if default is None or default is False else f"`{default}`"
            rows.append((f"`{' '.join(words).strip()}`", shown, param.help or ""))
        summary = " ".join(command.help.split())
        sections.append(f"### {name}\n\n{summary}\n\n{table(('Argument', 'Default', 'Meaning'), rows)}")
    return "\n\n".join(sections)


def sections() -> dict[str, str]:
    """By the name that a page's `<!-- generated: NAME -->` comment gives."""
    return {
        "commands": _commands(),
        **spec_tables.sections(spec_tables.read_translations()),
        **support_tables.sections(),
    }
