"""The user's NumPy reference, which a spec may name. It is copied and moved as bytes, and never run or changed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from posixpath import basename
from typing import TYPE_CHECKING

from scaffold.errors import BadInput, Problem
from scaffold.generate.lifecycle.install import in_the_way
from scaffold.generate.merge.text import FileText
from scaffold.generate.tracking.lock import OperatorLock, ReferenceEntry, whole_digest
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.model.operator import Operator

if TYPE_CHECKING:
    from scaffold.render.rendered import RenderedFile
    from scaffold.spec.load import LoadedSpec


def reference_name(spec: LoadedSpec) -> str:
    return spec.operator.reference if isinstance(spec.operator, Operator) else ""


def copy_reference(
    tree: WorkTree, lock: OperatorLock, spec: LoadedSpec, source: Path | None, files: Sequence[RenderedFile]
) -> ReferenceEntry | None:
    """For `new`. A file that is in its place already stays the user's."""
    name = reference_name(spec)
    if not name:
        return None
    _check_name(spec, files)
    data, path = _read(spec, _beside(spec, source)), lock.beside(name)
    if not os.path.lexists(tree.root / path):
        tree.draft.write(path, data)
        return ReferenceEntry(name, whole_digest(FileText.of(data).body))
    if _read(spec, tree.root / path) != data:
        raise BadInput(in_the_way(path))
    return ReferenceEntry(name, None)


def has_same_reference(tree: WorkTree, present: OperatorLock, spec: LoadedSpec, source: Path | None) -> bool:
    """For `new` once more: whether the reference is the one that it copied, or the one that the example has now."""
    name = reference_name(spec)
    if not name:
        return True
    if present.reference is None or present.reference.name != name:
        return False
    paths = (_beside(spec, source), tree.root / present.beside(name))
    asked, there = (whole_digest(FileText.of(_read(spec, path)).body) for path in paths)
    return asked in (there, present.reference.copied)


def keep_reference(
    tree: WorkTree, old: OperatorLock, new: OperatorLock, spec: LoadedSpec, files: Sequence[RenderedFile]
) -> ReferenceEntry | None:
    """For `sync`. A file that the spec no longer names stays where it is, as the user's."""
    name = reference_name(spec)
    if not name:
        return None
    _check_name(spec, files)
    source, target = old.beside(name), new.beside(name)
    data = _read(spec, tree.root / source)
    if target != source:
        if tree.draft.read(target) is not None:
            raise BadInput(in_the_way(target))
        tree.draft.write(target, data, os.access(tree.root / source, os.X_OK))
        if tree.own_file(source) is not None:
            tree.draft.delete(source)
    return old.reference if old.reference and old.reference.name == name else ReferenceEntry(name, None)


def _beside(spec: LoadedSpec, source: Path | None) -> Path:
    return (source or Path(spec.where("reference").file)).parent / reference_name(spec)


def _check_name(spec: LoadedSpec, files: Sequence[RenderedFile]) -> None:
    name = reference_name(spec)
    for file in files:
        if basename(file.path).lower() == name.lower():
            cause = f"The reference has the name of a generated file, {file.path}."
            raise BadInput(Problem(cause, "Give it another name, such as reference.py.", spec.where("reference")))


def _read(spec: LoadedSpec, path: Path) -> bytes:
    hint = "Put your reference there, as a Python file that defines reference(ranks), or correct the name."
    try:
        if path.is_file():
            return path.read_bytes()
        fault = "is a folder" if path.is_dir() else "is not an ordinary file" if path.exists() else "is missing"
    except OSError as error:
        fault, hint = f"cannot be read: {error.strerror}", "Check that you may read it."
    raise BadInput(Problem(f"The reference {os.path.relpath(path)} {fault}.", hint, spec.where("reference")))
