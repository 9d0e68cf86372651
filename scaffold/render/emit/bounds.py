"""An example's bounds.py: the parts of the model's file that its maths.py needs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from scaffold.model.maths import bounds

_RARE_TYPES = ("e8m0", "fp8_e4m3", "hif8")
"""Each has a branch of its own in `rounded`."""


def bounds_text(imported: Iterable[str], dtypes: Iterable[str]) -> str:
    """It keeps what `imported` names and all that those use, and the rounding of the operator's `dtypes`."""
    text = Path(bounds.__file__).read_text(encoding="utf-8")
    for dtype in set(_RARE_TYPES).difference(dtypes):
        text = re.sub(rf'    if dtype == "{dtype}":.*\n(?:        .*\n)+', "", text)
    head, *parts = text.rstrip().split("\n\n\n")
    definitions = {re.findall(r"(?m)^(?:def|class) (\w+)", part)[0]: part for part in parts}
    needed = [name for name in imported if name in definitions]
    for name in needed:
        used = dict.fromkeys(re.findall(r"(?<![.\w])(\w+)[(.]", definitions[name]))
        needed += [each for each in used if each in definitions and each not in needed]
    head = head.replace("from scaffold.model.lazy import np", "import numpy as np")
    if "elementwise" not in needed:
        head = head.replace("import reduce, wraps", "import reduce")
    return "\n\n\n".join([head, *(part for name, part in definitions.items() if name in needed)]) + "\n"
