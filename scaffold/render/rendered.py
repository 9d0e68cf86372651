"""The result of rendering: plain text, not yet compared with any tree."""

from typing import NamedTuple

from scaffold.model.wiring import Wiring


class RenderedFile(NamedTuple):
    path: str
    """Relative to the root, with forward slashes."""
    text: str
    executable: bool = False


class Rendered(NamedTuple):
    files: tuple[RenderedFile, ...]
    wiring: Wiring | None
    """None for a standalone project, which registers nowhere."""
