"""Gets back the intermediate code that the compiler stored in a kernel's object file."""

import struct
from pathlib import Path

from scaffold.sim.compiler import Compiler, CompilerFailed

_SECTION = b".llvmbc\0"


def intermediate_code(compiler: Compiler, object_file: Path, folder: Path) -> str:
    """LLVM's text form, as it was before any optimisation. Raises CompilerFailed."""
    bitcode, text = folder / "unit.bc", folder / "unit.ll"
    bitcode.write_bytes(_section(object_file.read_bytes()))
    # `zig c++` takes no intermediate code, and `zig clang` is the plain compiler behind it.
    plain = compiler._replace(command=(compiler.command[0], "clang")) if compiler.is_zig else compiler
    flags = ["-w", "-S", "-emit-llvm", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"]
    plain.run([*flags, "-xir", bitcode.name, "-o", text.name], folder)
    code = text.read_text(encoding="utf-8", errors="replace")
    bitcode.unlink()
    text.unlink()
    return code


def _section(elf: bytes) -> bytes:
    """The simulator runs only where objects are 64-bit, little-endian ELF."""
    table, entry_size, count, names_index = struct.unpack_from("<40xQ10xHHH", elf)

    def header(index: int) -> tuple[int, ...]:
        return struct.unpack_from("<I20xQQI", elf, table + index * entry_size)

    # Numbers that do not fit in the file's header are in the first section's.
    _, _, large_count, large_index = header(0)
    names = header(large_index if names_index == 0xFFFF else names_index)[1]
    for name, offset, size, _ in map(header, range(count or large_count)):
        if elf.startswith(_SECTION, names + name):
            return elf[offset : offset + size]
    raise CompilerFailed("The compiler left no intermediate code in the object file.")
