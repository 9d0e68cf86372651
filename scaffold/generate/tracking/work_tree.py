"""Where operators live: a checkout or a standalone project, with the changes that are planned for it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scaffold.checkout import Checkout, TouchPoints
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.merge.text import FileText
from scaffold.generate.tracking.committed import has_lost_its_lock, lost_lock
from scaffold.generate.tracking.lock import (
    LOCK,
    PROJECT,
    SPEC,
    BlockPlace,
    Fingerprints,
    OperatorLock,
    decode,
    whole_digest,
)
from scaffold.generate.tracking.ownership import foreign_entries, left_behind
from scaffold.plan import Draft, settle
from scaffold.spelling import meant

if TYPE_CHECKING:
    from scaffold.checkout import Block
    from scaffold.render.rendered import RenderedFile


def find_root(root: Path | None) -> Path:
    """The project or checkout at `root`, or the nearest one around the working directory."""
    start = (root or Path.cwd()).resolve()
    settle(start)
    for folder in (start,) if root else (start, *start.parents):
        if _is_project(folder):
            settle(folder)
            return folder
        if _is_checkout(folder):
            break
        if os.path.isdir(folder / "csrc/kernel") and has_lost_its_lock(folder):
            raise BadInput(lost_lock(os.path.relpath(folder / LOCK)))
    return Checkout.find(root).root


def _is_project(folder: Path) -> bool:
    is_example = folder.parent.name == "examples" and _is_checkout(folder.parent.parent)
    return os.path.isfile(folder / LOCK) and not is_example


def _is_checkout(folder: Path) -> bool:
    return os.path.isdir(folder / "include/catccos")


def file_bytes(file: RenderedFile) -> bytes:
    return file.text.encode(errors="surrogateescape")


class WorkTree:
    def __init__(self, root: Path, points: TouchPoints | None = None) -> None:
        self.draft = Draft(root)
        self.root = self.draft.root
        self._points = points
        self.lock_notes: dict[str, str] = {}
        """For each file that a lock lists and that is left alone, a note that says so."""

    @property
    def points(self) -> TouchPoints:
        """The checkout's touch points. A standalone project has none, so this is never used for one."""
        if self._points is None:
            self._points = TouchPoints(Checkout(self.root))
        return self._points

    @cached_property
    def _lock_paths(self) -> dict[str, str]:
        if _is_project(self.root):
            return {self._decode(LOCK).name: LOCK}
        paths = {name: f"examples/{name}/{LOCK}" for name in Checkout(self.root).example_folders}
        return {name: path for name, path in paths.items() if os.path.exists(f"{self.root}/{path}")}

    def _decode(self, path: str) -> OperatorLock:
        return decode(self.draft.read(path) or b"", path)

    def lock_at(self, path: str) -> OperatorLock | None:
        if self.draft.read(path) is None:
            return None
        lock = self._decode(path)
        if lock.beside(LOCK) != path:
            home = "the top of its project" if lock.origin == PROJECT else f"examples/{lock.name}"
            cause = f"This is the lock file of {lock.name}, which belongs in {home}: its folder was moved or copied."
            hint = (
                f"To rename it, move the folder back, change the name in {SPEC} and run sync. "
                f"To copy it, keep only {SPEC} here and run `new --spec` on that."
            )
            raise BadInput(Problem(cause, hint, Location(path)))
        for left in left_behind(self, lock):
            del lock.files[left]
            self.lock_notes[left] = (
                f"Left in place: {left}. The lock file of {lock.name} lists it under another operator name, "
                "as happens after a rename. Move or delete it if nothing uses it."
            )
        if problems := list(foreign_entries(self, lock)):
            raise BadInput(*problems)
        return lock

    def lost_locks(self) -> list[Problem]:
        """One for each operator that was generated and has no lock."""
        folders = (f"examples/{name}" for name in Checkout(self.root).example_folders if name not in self._lock_paths)
        return [lost_lock(f"{folder}/{LOCK}") for folder in folders if has_lost_its_lock(self.root / folder)]

    def locks(self, names: Sequence[str] = ()) -> list[OperatorLock]:
        """The locks of the named operators, or of all. Raises BadInput with every problem."""
        locks: dict[str, OperatorLock] = {}
        problems: list[Problem] = []
        for name in names or self._lock_paths:
            try:
                if lock := self.lock_at(self._lock_path(name)):
                    locks[lock.name] = lock
            except BadInput as error:
                problems += error.problems
        if problems:
            raise BadInput(*problems)
        return list(locks.values())

    def _lock_path(self, asked: str) -> str:
        """Shells complete `examples/myop/`, and a spec may already hold a new name, so both are understood."""
        name = asked.rstrip("/").removeprefix("./").removeprefix("examples/")
        if name in self._lock_paths:
            return self._lock_paths[name]
        naming = re.compile(rf"""(?m)^name *: *["']?{re.escape(name)}["']? *(#.*)?\r?$""")
        for path in self._lock_paths.values():
            if naming.search(FileText.of(self.draft.read(path.removesuffix(LOCK) + SPEC) or b"").body):
                return path
        if name and has_lost_its_lock(self.root / "examples" / name):
            raise BadInput(lost_lock(f"examples/{name}/{LOCK}"))
        if name and os.path.isdir(f"{self.root}/examples/{name}"):
            cause = f"{name} has no {LOCK}, so coc-scaffold did not make it, and leaves it alone."
            raise BadInput(Problem(cause, "If that file was lost, restore it.", Location(f"examples/{name}")))
        near = [close] if (close := meant(name, self._lock_paths)) else list(self._lock_paths)[:10]
        hint = f"Choose from: {', '.join(near)}." if near else "Add one with `coc-scaffold new`."
        raise BadInput(Problem(f"There is no generated operator called {asked!r}.", hint))

    def own_file(self, path: str) -> bytes | None:
        """A generated file as it is now. None if it is gone, or if a link to some other file has taken its place."""
        return None if os.path.islink(f"{self.root}/{path}") else self.draft.read(path)

    def shared_file(self, point: str) -> bytes:
        path = self.points[point].path
        return self.draft.read(path) or self.points.checkout.read(path)

    def own_block(self, place: BlockPlace) -> str | None:
        point = self.points.get(place.point)
        if point is None or self.draft.read(point.path) is None:
            return None
        return point.read(self.shared_file(place.point), place.key)

    def add_blocks(self, blocks: Sequence[Block]) -> None:
        if blocks:
            files = {self.points[block.point].path: self.shared_file(block.point) for block in blocks}
            for path, data in self.points.add(blocks, files).items():
                self.draft.write(path, data)

    def remove_block(self, place: BlockPlace) -> None:
        point = self.points[place.point]
        self.draft.write(point.path, point.remove(self.shared_file(place.point), place.key))

    def describe(self, lock: OperatorLock, files: Iterable[RenderedFile], blocks: Iterable[Block]) -> OperatorLock:
        """`lock`, holding these files and blocks. What it already knows is not worked out again."""

        def fingerprint(known: Fingerprints | None, text: str, path: str) -> Fingerprints:
            return known if known and known.whole == whole_digest(text) else Fingerprints.of(text, path)

        texts = {file.path: FileText.of(file_bytes(file)).body for file in files}
        places = {place_of(block): block.text for block in blocks}
        return lock._replace(
            files={path: fingerprint(lock.files.get(path), text, path) for path, text in texts.items()},
            blocks={
                place: fingerprint(lock.blocks.get(place), text, self.points[place.point].path)
                for place, text in places.items()
            },
        )

    def leftovers(self, folder: str) -> list[str]:
        """A note, if files that the tool did not make keep an emptied folder in the tree."""
        planned = {change.path for change in self.draft.plan().changes}
        found = [path for path in Checkout(self.root).files(folder) if path not in planned]
        more = f" and {len(found) - 3} more" if found[3:] else ""
        return [f"Left in place, since coc-scaffold did not make them: {', '.join(found[:3])}{more}."] if found else []


def place_of(block: Block) -> BlockPlace:
    return BlockPlace(block.point, block.key, block.guard)
