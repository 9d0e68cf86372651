"""Whole projects, from the copier templates."""

from __future__ import annotations

from pathlib import Path

from scaffold.render.rendered import RenderedFile
from scaffold.resources import templates_dir


def project_files(template: str, data: dict[str, object]) -> tuple[RenderedFile, ...]:
    """Copier leaves files behind when it fails, so it gets a folder of its own and the user's is changed by a plan."""
    import tempfile

    import copier

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        # pip compiles every Python file that it installs, a template's too.
        source = str(templates_dir() / template)
        copier.run_copy(source, root, data=data, defaults=True, quiet=True, exclude=("__pycache__",))
        paths = sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
        return tuple(RenderedFile(path, (root / path).read_bytes().decode(), path.endswith(".sh")) for path in paths)
