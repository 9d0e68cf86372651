"""The facts of scaffold/model/arch.py as a C++ header, for the simulator and for the checks of PTO kernels."""

from scaffold.model.arch import ARCHS, CORE_COUNTS, MAX_RANKS
from tools.matrix import ROOT

HEADER = ROOT / "scaffold/sim/include/coc_sim/chips.h"
_FIELDS = {
    "cubeCores": "cores",
    "l1": "l1",
    "l0a": "l0a",
    "l0b": "l0b",
    "l0c": "l0c",
    "ub": "ub",
    "ubReserved": "ub_reserved",
    "biasTable": "bias_table",
    "fixpipeBuffer": "fixpipe_buffer",
}


def header_text() -> str:
    chips = (
        f"constexpr Chip {arch.name.upper()}{{{', '.join(str(getattr(arch, field)) for field in _FIELDS.values())}}};"
        for arch in ARCHS.values()
    )
    lines = [
        "// Written by `python -m tools.regenerate` from scaffold/model/arch.py. Change the facts there.",
        "#pragma once\n\n#include <cstdint>\n\nnamespace coc::chips\n{\n",
        f"constexpr int MAX_RANKS = {MAX_RANKS};",
        f"constexpr int MAX_CUBE_CORES = {max(CORE_COUNTS)};\n",
        "/// The cores of an architecture's smallest part, and the bytes of each buffer.\nstruct Chip\n{",
        *(f"    uint32_t {member};" for member in _FIELDS),
        "};\n",
        *chips,
        "\n}  // namespace coc::chips\n",
    ]
    return "\n".join(lines)
