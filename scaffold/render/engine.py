"""Jinja, set up once for every folder of templates."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from scaffold import __version__
from scaffold.markup.markdown import paragraph
from scaffold.render.emit import cpp_layout
from scaffold.resources import cache_dir, templates_dir


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling the templates takes longer than the rest of `new`. A cache that cannot be used only costs that time."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def environment(folder: str) -> Environment:
    """Comments are `{## ##}`, because shell scripts contain `{#`."""
    env = Environment(
        loader=FileSystemLoader(templates_dir() / folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        comment_start_string="{##",
        comment_end_string="##}",
        auto_reload=False,
        bytecode_cache=_CompiledTemplates(str(cache_dir() / "templates" / __version__)),
    )
    env.filters.update(markdown=paragraph, call=cpp_layout.call, assignment=cpp_layout.assignment)
    env.filters["conditional"] = cpp_layout.conditional
    env.tests["in_text"] = lambda text, word: word in text
    env.filters["trim_end"] = str.rstrip
    return env


class Licence(NamedTuple):
    """A licence header in each comment style, with the blank line after it; empty if the tree has none."""

    cpp: str
    hash: str

    @classmethod
    def of(cls, lines: Sequence[str]) -> Licence:
        if not lines:
            return cls("", "")
        starred = "".join(f" * {line.replace('*/', '* /')}".rstrip() + "\n" for line in lines)
        return cls(f"/*\n{starred} */\n\n", "".join(f"# {line}".rstrip() + "\n" for line in lines) + "\n")
