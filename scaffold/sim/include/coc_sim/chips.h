// Written by `python -m tools.regenerate` from scaffold/model/arch.py. Change the facts there.
#pragma once

#include <cstdint>

namespace coc::chips
{

constexpr int MAX_RANKS = 16;
constexpr int MAX_CUBE_CORES = 36;

/// The cores of an architecture's smallest part, and the bytes of each buffer.
struct Chip
{
    uint32_t cubeCores;
    uint32_t l1;
    uint32_t l0a;
    uint32_t l0b;
    uint32_t l0c;
    uint32_t ub;
    uint32_t ubReserved;
    uint32_t biasTable;
    uint32_t fixpipeBuffer;
};

constexpr Chip ATLAS_A2{20, 524288, 65536, 65536, 131072, 196608, 8192, 1024, 7168};
constexpr Chip ASCEND950{28, 524288, 65536, 65536, 262144, 253952, 0, 4096, 16384};

}  // namespace coc::chips
