"""Typer offers any similar word for a mistyped one, such as `remove` for `rename`. This offers only what was meant."""

from typing import Any

from typer.core import TyperGroup

from scaffold.spelling import meant


class CommandGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            close = meant(args[0], self.commands)
            hint = f"Did you mean '{close}'?" if close else f"The commands are: {', '.join(self.commands)}."
            ctx.fail(f"No such command {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # NoSuchOption is click's class in some releases of typer, and a private one in others.
            unknown: Any = error
            if getattr(unknown, "possibilities", None):
                close = meant(unknown.option_name, unknown.possibilities)
                unknown.possibilities = [close] if close else None
            raise
