"""The file in which `check` and `verify --all` each keep what a tree has accepted for now."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import Draft, Plan

_VERSION = 1


class BaselineFile(NamedTuple):
    command: str
    """The command that writes it."""
    list_name: str
    fields: tuple[str, ...]
    """The keys of each entry in that list."""

    def load(self, path: Path) -> set[tuple[str, ...]]:
        hint = f"Write it again with `coc-scaffold {self.command} --update-baseline`."
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] != _VERSION:
                cause = f"This baseline has format {stored['version']}, and this tool reads format {_VERSION}."
                raise BadInput(Problem(cause, "Upgrade coc-scaffold.", Location(str(path))))
            return {tuple(str(each[field]) for field in self.fields) for each in stored[self.list_name]}
        except OSError as error:
            raise BadInput(Problem(f"Cannot read the baseline: {error.strerror}.", hint, Location(str(path)))) from None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            where = Location(str(path), getattr(error, "lineno", None))
            raise BadInput(Problem(f"This is not a baseline of `{self.command}`.", hint, where)) from None

    def plan_write(self, root: Path, path: Path, entries: Iterable[tuple[str, ...]]) -> Plan:
        """It has one entry on each line, sorted, so that changes to it merge and review well."""
        rows = (dict(zip(self.fields, entry, strict=True)) for entry in sorted(set(entries)))
        lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)
        text = f'{{"version": {_VERSION}, "{self.list_name}": [\n{lines}\n]}}\n'
        draft = Draft(folder_of(root, path))
        draft.write(path.resolve().relative_to(draft.root).as_posix(), text.encode())
        return draft.plan()


def folder_of(root: Path, path: Path) -> Path:
    """The folder that is changed by writing a baseline: the checkout, unless the file is outside it."""
    return root if path.resolve().is_relative_to(root) else path.resolve().parent
