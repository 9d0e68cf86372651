"""The files of templates/library. Each says what the examples of one name compute, in the keys of a spec."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from posixpath import basename
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from scaffold.resources import templates_dir

_HOW = re.compile(r"^ascend\d+_|_(tla|rdma|udma|urma|mte|shmem|remote_read|remote_write|write)(?=_|$)")
"""Words for the chip, the library and the transport, which leave the maths as it is."""


class Description(NamedTuple):
    name: str
    keys: Mapping[str, Any]
    """Keys of a spec. They win over those that are worked out from the example's code."""
    reads: tuple[str, ...] = ("a", "b")
    """The tensors in the order in which the example reads their files."""
    writes: tuple[str, ...] = ("d",)
    expects: Mapping[str, str] = {}
    """Aliases and constants of main.cpp that the maths depends on, each with the value that it must have."""
    settings: Mapping[str, object] = {}
    """Values for the constants at the top of the reference, which may serve several descriptions."""
    left_out: str = ""
    """Why `verify` cannot run the example, as a clause. Such a description says nothing else."""

    @property
    def pattern(self) -> str:
        return str(self.keys["pattern"])

    @property
    def follows_pattern(self) -> bool:
        """False if it has no pattern, or if A, B or D has a shape of its own."""
        return "pattern" in self.keys and not {"a", "b", "d"} & set(self.keys.get("tensors", ()))

    @property
    def reference(self) -> str:
        """The text of its NumPy reference. Empty if the pattern says all."""
        if "reference" not in self.keys:
            return ""
        text = (templates_dir() / "library" / str(self.keys["reference"])).read_text(encoding="utf-8")
        for name, value in self.settings.items():
            text, found = re.subn(rf"(?m)^{name} = [^#\n]*[^#\s]", f"{name} = {value!r}", text, count=1)
            assert found, f"{self.keys['reference']} has no constant {name}"
        return text


@cache
def _load(name: str) -> Description:
    keys = YAML(typ="safe", pure=True).load(templates_dir() / "library" / f"{name}.yaml")
    example = keys.pop("example", {})
    example |= {key: tuple(example[key]) for key in ("reads", "writes") if key in example}
    example["expects"] = {name: str(value) for name, value in example.get("expects", {}).items()}
    return Description(name, keys, **example)


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (templates_dir() / "library").glob("*.yaml")))


def description_of(example: str) -> Description | None:
    """The description with the folder's name, or else with that name less the words that do not change the maths."""
    name = basename(example)
    return next((_load(each) for each in (name, _HOW.sub("", name)) if each in names()), None)
