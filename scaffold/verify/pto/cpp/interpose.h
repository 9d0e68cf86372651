// Puts checks in front of the PTO instructions that a GEMM uses. Include it after PTO and before the kernel.
//
// Besides the order of the pipes, it checks what the NPU requires and PTO's CPU simulator does not.
#pragma once

#include <type_traits>

#include "../../../sim/include/coc_sim/chips.h"
#include "pipes.h"

namespace coc_check
{
struct Argument
{
    const uint8_t* begin;
    const uint8_t* end;
    bool writable;
};

inline Pipes pipes;
inline std::vector<Argument> arguments;
// Where the tiles lie, by the simulator's pointer to them.
inline std::map<std::pair<pto::TileType, const void*>, uint64_t> addresses;

struct Buffer
{
    const char* name;
    uint64_t capacity;
};

constexpr Buffer BufferOf(pto::TileType type)
{
    constexpr coc::chips::Chip chip = coc::chips::ATLAS_A2;
    switch (type)
    {
        case pto::TileType::Mat:
            return {"L1", chip.l1};
        case pto::TileType::Left:
            return {"L0A", chip.l0a};
        case pto::TileType::Right:
            return {"L0B", chip.l0b};
        case pto::TileType::Acc:
            return {"L0C", chip.l0c};
        case pto::TileType::Bias:
            return {"the bias table", chip.biasTable};
        default:
            return {"another buffer", UINT64_MAX};
    }
}

template <class Tile>
constexpr uint64_t kBytes = sizeof(typename Tile::DType) * Tile::Rows * Tile::Cols;

template <class Tile>
Span SpanOf(Tile& tile, Site site)
{
    const auto entry = addresses.find({Tile::Loc, tile.data()});
    if (entry == addresses.end())
    {
        Fail("bounds", "a tile is used before TASSIGN has placed it.", {site});
    }
    if (static_cast<int>(tile.GetValidRow()) > Tile::Rows || static_cast<int>(tile.GetValidCol()) > Tile::Cols)
    {
        Fail("bounds", "a tile's valid size exceeds its capacity.", {site});
    }
    return {BufferOf(Tile::Loc).name, entry->second, entry->second + kBytes<Tile>};
}

template <class Global>
void CheckWindow(Global& window, bool writes, Site site)
{
    int64_t last = 0;
    for (int dimension = 0; dimension < 5; ++dimension)
    {
        last += (window.GetShape(dimension) - 1) * window.GetStride(dimension);
    }
    const auto begin = reinterpret_cast<const uint8_t*>(window.data());
    const auto end = reinterpret_cast<const uint8_t*>(window.data() + last + 1);
    const auto holds = [&](const Argument& argument)
    { return argument.begin <= begin && end <= argument.end && (argument.writable || !writes); };
    if (std::none_of(arguments.begin(), arguments.end(), holds))
    {
        Fail("bounds", writes ? "a store reaches outside the output." : "a load reaches outside its argument.", {site});
    }
    if (!writes && std::max(window.GetStride(3), window.GetStride(4)) > UINT16_MAX)
    {
        Fail("bounds", "a load's stride exceeds 65535.", {site});
    }
}

// The cube steps through an operand by its valid extent, and a tile that is not Compact is laid out by its capacity.
template <class Tile>
void CheckPacked(int valid, int capacity, int fractal, Site site)
{
    if (Tile::Compact != pto::CompactMode::Normal && (valid + fractal - 1) / fractal != capacity / fractal)
    {
        const std::string buffer = BufferOf(Tile::Loc).name;
        Fail("layout", "a ragged block is in a tile of " + buffer + " that is not Compact.", {site});
    }
}

template <class Acc, class Left, class Right>
void Multiply(Acc& acc, Left& left, Right& right, bool accumulates, Site site)
{
    const int rows = left.GetValidRow();
    const int cols = right.GetValidCol();
    CheckPacked<Left>(left.GetValidCol(), Left::Cols, 32 / sizeof(typename Left::DType), site);
    CheckPacked<Right>(cols, Right::Cols, 16, site);
    CheckPacked<Acc>(rows, Acc::Rows, 16, site);
    pipes.Read(PIPE_M, SpanOf(left, site), site);
    pipes.Read(PIPE_M, SpanOf(right, site), site);
    pipes.Multiply(SpanOf(acc, site), accumulates, ((rows + 15) / 16) * ((cols + 15) / 16) < 10, site);
}

template <class Dst, class Src>
void Move(Dst& dst, Src& src, Site site)
{
    const pipe_t pipe = Src::Loc == pto::TileType::Acc ? PIPE_FIX : PIPE_MTE1;
    pipes.Read(pipe, SpanOf(src, site), site);
    pipes.Write(pipe, SpanOf(dst, site), site);
}
}  // namespace coc_check

// In PTO's namespace, so that a kernel may qualify the names or not.
namespace pto
{
using coc_check::Site;

template <class Target, class Address>
void CheckedAssign(Target& target, Address address, Site site = Site::Here())
{
    if constexpr (std::is_integral_v<Address>)
    {
        constexpr coc_check::Buffer buffer = coc_check::BufferOf(Target::Loc);
        const uint64_t begin = address;
        if (begin % 32 != 0 || begin + coc_check::kBytes<Target> > buffer.capacity)
        {
            const std::string place = "byte " + std::to_string(begin) + " of " + buffer.name;
            coc_check::Fail("bounds", "a tile at " + place + " is not aligned to 32 bytes, or does not fit.", {site});
        }
        TASSIGN(target, address);
        coc_check::addresses[{Target::Loc, target.data()}] = begin;
    }
    else
    {
        TASSIGN(target, address);
    }
}

template <class Dst, class Global>
void CheckedLoad(Dst& dst, Global& window, Site site = Site::Here())
{
    coc_check::CheckWindow(window, false, site);
    coc_check::pipes.Write(PIPE_MTE2, coc_check::SpanOf(dst, site), site);
    TLOAD(dst, window);
}

template <class Dst, class Src>
void CheckedMove(Dst& dst, Src& src, Site site = Site::Here())
{
    coc_check::Move(dst, src, site);
    TMOV(dst, src);
}

template <class Dst, class Src>
void CheckedExtract(Dst& dst, Src& src, uint16_t row = 0, uint16_t col = 0, Site site = Site::Here())
{
    coc_check::Move(dst, src, site);
    TEXTRACT(dst, src, row, col);
}

template <class Acc, class Left, class Right>
void CheckedMatmul(Acc& acc, Left& left, Right& right, Site site = Site::Here())
{
    coc_check::Multiply(acc, left, right, false, site);
    TMATMUL(acc, left, right);
}

template <class Acc, class Left, class Right>
void CheckedMatmulAcc(Acc& acc, Acc& before, Left& left, Right& right, Site site = Site::Here())
{
    coc_check::Multiply(acc, left, right, true, site);
    TMATMUL_ACC(acc, before, left, right);
}

template <class Acc, class Left, class Right, class Bias>
void CheckedMatmulBias(Acc& acc, Left& left, Right& right, Bias& bias, Site site = Site::Here())
{
    coc_check::pipes.Read(PIPE_M, coc_check::SpanOf(bias, site), site);
    coc_check::Multiply(acc, left, right, false, site);
    TMATMUL_BIAS(acc, left, right, bias);
}

template <class Src, class Global, AtomicType atomic = AtomicType::AtomicNone, ReluPreMode relu = ReluPreMode::NoRelu>
void CheckedStore(Global& window, Src& src, Site site = Site::Here())
{
    coc_check::CheckWindow(window, true, site);
    coc_check::pipes.Read(Src::Loc == TileType::Acc ? PIPE_FIX : PIPE_MTE3, coc_check::SpanOf(src, site), site);
    TSTORE<Src, Global, atomic, relu>(window, src);
}
}  // namespace pto

#define set_flag(from, to, event) coc_check::pipes.Set(from, to, event, coc_check::Site::Here())
#define wait_flag(from, to, event) coc_check::pipes.Wait(from, to, event, coc_check::Site::Here())
#define pipe_barrier(pipe) coc_check::pipes.Barrier(pipe)

#define TASSIGN CheckedAssign
#define TLOAD CheckedLoad
#define TMOV CheckedMove
#define TEXTRACT CheckedExtract
#define TMATMUL CheckedMatmul
#define TMATMUL_ACC CheckedMatmulAcc
#define TMATMUL_BIAS CheckedMatmulBias
#define TSTORE CheckedStore
