"""The names of chips and products, and the architecture whose code each one runs."""

from __future__ import annotations

import re

from scaffold.model.arch import ASCEND950, ATLAS_A2, Arch

# Atlas A3, whose chip is the 910_93 or 910C, runs the same code as Atlas A2.
_ATLAS_A3 = r"91093\d*|910c[1-4]"
_EXACT = {r"910b[1-4]\w{0,2}": ATLAS_A2, _ATLAS_A3: ATLAS_A2, r"950((pr|dt)\w*)?|91095\w*": ASCEND950}
_EVERYDAY = {
    r"910[bc]|(atlas)?(800[it])?a[23]|a2a3|(dav)?(c220|2201)": ATLAS_A2,
    r"(atlas)?a5|atlas950|(dav)?(c310|3510)": ASCEND950,
}


def arch_of_chip(name: str) -> Arch | None:
    """For the name that a driver gives. There a 910B with no digit after it is of the generation before Atlas A2."""
    return _look_up(name, _EXACT)


def arch_called(name: str) -> Arch | None:
    """For a name that a person types."""
    return _look_up(name, _EXACT | _EVERYDAY)


def is_atlas_a3(name: str) -> bool:
    return bool(re.fullmatch(_ATLAS_A3, _model(name)))


def cube_cores_of(name: str) -> int | None:
    """None unless the chip's number of cube cores is public."""
    return {"910b1": 24, "910b2": 24, "910b3": 20, "910b4": 20}.get(_model(name)[:5])


def _look_up(name: str, families: dict[str, Arch]) -> Arch | None:
    return next((arch for family, arch in families.items() if re.fullmatch(family, _model(name))), None)


def _model(name: str) -> str:
    return re.sub(r"^(ascend|昇腾)", "", re.sub(r"[\s_/-]", "", name.lower()))
