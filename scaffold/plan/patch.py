"""A plan as a patch in git's format."""

import io
import os
from collections.abc import Iterator
from pathlib import Path

from scaffold.plan.changes import Change, Plan


def as_patch(plan: Plan) -> bytes:
    prefix = _place_in_repository(plan.root)
    return b"".join(line for change in plan.writes for line in _file_patch(prefix, change))


def _place_in_repository(root: Path) -> str:
    """`git apply` reads paths from the top of the repository, and silently skips those that miss."""
    for folder in (root, *root.parents):
        if os.path.exists(folder / ".git"):
            return "".join(f"{part}/" for part in root.relative_to(folder).parts)
    return ""


def _file_patch(prefix: str, change: Change) -> Iterator[bytes]:
    import difflib

    old, new = (_quoted(f"{side}/{prefix}{change.path}") for side in "ab")
    mode = b"100755" if change.executable else b"100644"
    yield b"diff --git %s %s\n" % (old, new)
    if change.before is None:
        old = b"/dev/null"
        yield b"new file mode %s\n" % mode
    if change.after is None:
        new = b"/dev/null"
        yield b"deleted file mode %s\n" % mode
    # Unlike splitlines(), readlines() agrees with git that only LF ends a line.
    before, after = (io.BytesIO(data or b"").readlines() for data in (change.before, change.after))
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, old, new):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(path: str) -> bytes:
    raw = os.fsencode(path)
    escaped = b"".join(b"%c" % byte if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in raw)
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped
