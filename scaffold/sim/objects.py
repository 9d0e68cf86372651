"""Compiles one unit, unless the cache has the result."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from scaffold.sim import cache
from scaffold.sim.compiler import Compiler, CompilerFailed
from scaffold.sim.depends import DEPFILE, fetch_current, read_depfile
from scaffold.sim.runtime_library import INCLUDE_DIR
from scaffold.sim.sources import require_unchanged
from scaffold.sim.units import Unit, shown

SIMULATOR = "/<simulator>"
"""What debug information calls the folder of the simulator's headers."""
OBJECT = "unit.o"
_WORTH_PRECOMPILING = 6
"""With fewer standard headers than this, loading them precompiled saves next to nothing."""
_STANDARD_HEADERS = """
algorithm array atomic cerrno chrono climits cmath cstddef cstdint cstdio cstdlib cstring fstream functional iomanip
iostream limits map memory mutex numeric random set sstream stdexcept string tuple type_traits typeinfo unordered_map
unordered_set utility vector
"""
_ABOUT_PRECOMPILING = re.compile(r"error: .*(precompiled|PCH|AST file)")


def compile_unit(compiler: Compiler, unit: Unit, progress: Callable[[str], None]) -> tuple[Path, bool]:
    """The object file, and whether it had to be compiled. Raises CompilerFailed, or SourceChanged."""
    # The device check reads a kernel's intermediate code from its object.
    flags = ["-ferror-limit=5", *(("-Xclang", "-fembed-bitcode=all") if unit.is_kernel else ())]
    contents = sorted((shown(shown(path, INCLUDE_DIR), unit.root), file.digest) for path, file in unit.files.items())
    key = cache.digest(compiler.version, unit.source, unit.flags, unit.preprocessor, flags, contents)

    def make(folder: Path) -> None:
        if not unit.for_vector_cores:
            progress(f"Compiling {unit.source}")
        run_on(compiler, unit, ["-c", *flags], folder)

    folder, made = fetch_current(key, unit.root, unit.files, make)
    return folder / OBJECT, made


def with_computed_includes(compiler: Compiler, unit: Unit) -> Unit:
    """Only the preprocessor knows what a macro names, and that may change without any file that it read changing."""
    if not any(file.computes_includes for file in unit.files.values()):
        return unit
    with cache.writing(), tempfile.TemporaryDirectory(prefix="coc-scaffold-") as scratch:
        compiler.run(_arguments(unit, ["-E", "-MMD"], Path(scratch)), unit.root)
        names = read_depfile(Path(scratch, DEPFILE))
    paths = (Path(os.path.normpath(unit.root / name)) for name in names)
    return unit._replace(files={**unit.files, **unit.sources.closure(*filter(unit.sources.exists, paths))})


def run_on(compiler: Compiler, unit: Unit, flags: Sequence[str], folder: Path) -> None:
    """Runs the compiler on the unit, with OBJECT and DEPFILE in `folder` for its outputs."""
    arguments = _arguments(unit, [*flags, "-MD"], folder)
    precompiled = _precompiled(compiler, unit)
    try:
        compiler.run([*precompiled, *arguments], unit.root)
    except CompilerFailed as failure:
        if not precompiled or not _ABOUT_PRECOMPILING.search(str(failure)):
            raise
        compiler.run(arguments, unit.root)
    require_unchanged(unit.files)


def _arguments(unit: Unit, flags: Sequence[str], folder: Path) -> list[str]:
    simulator = [f"-I{INCLUDE_DIR}", f"-fdebug-prefix-map={INCLUDE_DIR}={SIMULATOR}"]
    overlay = ["-ivfsoverlay", str(_write_overlay(unit, folder))]
    # Asking for a dependency file also keeps ziglang from its own cache, which knows nothing of the overlay.
    outputs = ["-o", str(folder / OBJECT), "-MF", str(folder / DEPFILE)]
    return [*simulator, *unit.flags, *unit.preprocessor, *overlay, *flags, *outputs, "-xc++", unit.source]


def _write_overlay(unit: Unit, folder: Path) -> Path:
    """Shows the compiler other text under the files' own names, so that messages and reports name those."""
    roots = []
    for index, (path, file) in enumerate(unit.files.items()):
        if not file.on_disk:
            (folder / f"{index}.txt").write_bytes(file.text)
            roots.append({"type": "file", "name": path, "external-contents": str(folder / f"{index}.txt")})
    description = json.dumps({"version": 0, "use-external-names": False, "roots": roots}, ensure_ascii=False)
    (folder / "overlay.json").write_bytes(os.fsencode(description))
    return folder / "overlay.json"


def _precompiled(compiler: Compiler, unit: Unit) -> list[str]:
    """The flags that load the unit's standard headers precompiled, since reading them is half of its compilation.

    It holds only those that the unit's files name, so that a forgotten #include is still an error.
    """
    names = sorted({name for file in unit.files.values() for name in file.not_found} & set(_STANDARD_HEADERS.split()))
    if not unit.is_kernel or len(names) < _WORTH_PRECOMPILING:
        return []
    flags = [*unit.flags, *(flag for flag in unit.preprocessor if re.match(r"-D(NDEBUG|_[A-Z])", flag))]

    def make(folder: Path) -> None:
        (folder / "standard.h").write_text("".join(f"#include <{name}>\n" for name in names), encoding="ascii")
        outputs = ["-o", "standard.pch", "-MD", "-MF", DEPFILE]
        header = ["-c", "-xc++-header", str(folder / "standard.h")]
        compiler.run([*flags, "-fpch-instantiate-templates", *outputs, *header], folder)

    with contextlib.suppress(CompilerFailed):  # The unit's own compilation will tell what is wrong.
        folder, _ = fetch_current(cache.digest(compiler, flags, names), unit.root, (), make)
        return ["-include-pch", str(folder / "standard.pch")]
    return []
