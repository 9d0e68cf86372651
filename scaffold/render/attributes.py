"""An example's .gitattributes, which tells code hosts the files that a reviewer need not read."""

from __future__ import annotations

from collections.abc import Iterable

from scaffold.render.rendered import RenderedFile

_HEADING = "# coc-scaffold writes these, and nobody edits them. Code hosts may collapse them in a diff.\n"
_MACHINE_OUTPUT = ("dataflow.svg", "scripts/bounds.py")


def git_attributes(folder: str, files: Iterable[RenderedFile]) -> RenderedFile:
    """`files` are the operator's. Its lock is not among them, and is always marked."""
    paths = {file.path for file in files}
    marked = ["operator.lock", *(name for name in _MACHINE_OUTPUT if f"{folder}/{name}" in paths)]
    lines = (f"{name} linguist-generated gitlab-generated\n" for name in marked)
    return RenderedFile(f"{folder}/.gitattributes", _HEADING + "".join(lines))
