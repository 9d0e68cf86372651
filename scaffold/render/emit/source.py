"""The text of this package's own NumPy functions, which the generated data scripts carry."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any


def source_of(function: Callable[..., Any]) -> str:
    """A top-level function's text. `inspect` would do the same, at several times the cost.

    The line that registers a function of the language is left out.
    """
    code = getattr(function, "__wrapped__", function).__code__
    lines = Path(code.co_filename).read_text(encoding="utf-8").split("\n")[code.co_firstlineno - 1 :]
    text = "\n".join(lines).split("\n\n\n")[0].rstrip()
    return re.sub(r"(?s)\A@function\(.*?\n(?=@|def )", "", text)


def with_helpers(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    """A function, after the functions of this package that it calls. Those of bounds.py travel as a file."""
    found, known = [], getattr(function, "__wrapped__", function).__globals__
    for name in dict.fromkeys(re.findall(r"(?<![.\w])(\w+)\(", source_of(function))):
        module = getattr(known.get(name), "__module__", "")
        if known.get(name) is not function and module.startswith("scaffold.") and not module.endswith(".bounds"):
            found += with_helpers(known[name])
    return [*found, function]
