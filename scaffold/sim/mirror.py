"""A private copy of a checkout, in which its own scripts may delete build/ and write what they like."""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from scaffold.errors import CannotRun, Problem
from scaffold.resources import cache_dir
from scaffold.sim import cache
from scaffold.sim.toolchain import SET_ENV

_LEFT_OUT = {".git", ".gitmodules", "__pycache__"}
_PRODUCT_FOLDERS = {"build", "out", "output"}
_DEPENDENCIES = "3rdparty"
_SHMEM = "shmem"

_Stamp = list[int]


class Mirror:
    """It lasts from one command to the next, so that a run finds what a build made."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self._home = cache_dir().resolve() / "mirrors" / cache.digest(str(checkout))[:16]
        self.root = self._home / "tree"
        self._copied: dict[str, list[_Stamp]] = {}
        """For each file, the stamps of the original and of the copy when it was made."""

    def refresh(self) -> None:
        """Brings the sources up to date, and keeps what earlier commands produced."""
        manifest = self._home / "manifest.json"
        with cache.locked(self._home):
            try:
                self.root.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileNotFoundError, ValueError):
                    self._copied = json.loads(manifest.read_bytes())
                self._copy_sources()
                self._link_dependencies()
                self._hide_submodules()
                manifest.write_text(json.dumps(self._copied), encoding="ascii")
                (self._home / "checkout").write_bytes(bytes(self.checkout))
            except OSError as error:
                hint = f"Check that the checkout is readable, and that the disk has room. {self._home} may be deleted."
                raise CannotRun(Problem(f"Cannot copy the checkout for the simulator: {error}.", hint)) from None
        self._remove_orphans()

    def changed_sources(self) -> list[str]:
        """Copies that a command has changed. The next refresh undoes that."""
        return sorted(name for name, (_, stamp) in self._copied.items() if _stamp(self.root / name) != stamp)

    def translate(self, argument: str) -> str:
        """Points a path in the checkout at the mirror."""
        inside = os.path.isabs(argument) and Path(argument).is_relative_to(self.checkout)
        return str(self.root / Path(argument).relative_to(self.checkout)) if inside else argument

    def _copy_sources(self) -> None:
        names = set(self._sources(self.checkout))
        for name in self._copied.keys() - names:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                (self.root / name).unlink()
            del self._copied[name]
        for name in names:
            original, copy = self.checkout / name, self.root / name
            stamp = _stamp(original)
            if self._copied.get(name) != [stamp, _stamp(copy)]:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.unlink(missing_ok=True)
                # The copy gets the present time, so make rebuilds even when a file goes back to an older version.
                shutil.copy(original, copy)
                self._copied[name] = [stamp, _stamp(copy)]

    def _sources(self, folder: Path) -> Iterator[str]:
        for path in folder.iterdir():
            if path.name in _LEFT_OUT or path == self.checkout / _DEPENDENCIES:
                continue
            if path.is_file():
                yield str(path.relative_to(self.checkout))
            elif path.is_dir() and self._holds_sources(path):
                yield from self._sources(path)

    def _holds_sources(self, folder: Path) -> bool:
        real = folder.resolve()
        is_loop = folder.is_symlink() and any(parent.resolve() == real for parent in folder.parents)
        is_generated = any((folder / mark).exists() for mark in ("CMakeCache.txt", "pyvenv.cfg"))
        return not (folder.name in _PRODUCT_FOLDERS or is_generated or is_loop or real == self._home.parents[1])

    def _link_dependencies(self) -> None:
        """They are large and only read. SHMEM is the simulator's, whether or not the checkout has it."""
        install = self.root / _DEPENDENCIES / _SHMEM / "install"
        install.mkdir(parents=True, exist_ok=True)
        (install / "set_env.sh").write_text(SET_ENV, encoding="ascii")
        for dependency in (self.checkout / _DEPENDENCIES).glob("*"):
            link = self.root / _DEPENDENCIES / dependency.name
            if not os.path.lexists(link):
                link.symlink_to(dependency)

    def _hide_submodules(self) -> None:
        """setup.sh asks git for the root and the submodules. An empty repository has the one and none of the other."""
        if shutil.which("git") and not (self.root / ".git").exists():
            command = ["git", "init", "--quiet", "--template="]
            subprocess.run(command, cwd=self.root, env=without_git_variables(), capture_output=True, check=False)

    def _remove_orphans(self) -> None:
        for note in self._home.parent.glob("*/checkout"):
            with contextlib.suppress(OSError), cache.locked(note.parent, wait=False):
                if not os.path.exists(note.read_bytes()):
                    shutil.rmtree(note.parent)


def without_git_variables() -> dict[str, str]:
    """Inside a git hook, these would lead git from the mirror back to the real repository."""
    return {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_mode]
