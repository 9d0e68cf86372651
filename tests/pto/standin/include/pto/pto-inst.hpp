// A small stand-in for the PTO headers: the part of their interface that a generated GEMM uses, on plain row-major
// arrays. Like PTO's CPU simulator it runs in program order and ignores flags. Its static_asserts are the NPU's rules.
#pragma once

#include <cassert>
#include <cstdint>
#include <type_traits>

#include "common/type.hpp"

#define __global__
#define __gm__

using pipe_t = int;
using event_t = int;
constexpr pipe_t PIPE_S = 1, PIPE_V = 2, PIPE_M = 3, PIPE_MTE1 = 4, PIPE_MTE2 = 5, PIPE_MTE3 = 6, PIPE_FIX = 7;
constexpr pipe_t PIPE_ALL = 8;
constexpr event_t EVENT_ID0 = 0, EVENT_ID1 = 1, EVENT_ID2 = 2, EVENT_ID3 = 3;

inline void set_flag(pipe_t, pipe_t, event_t) {}
inline void wait_flag(pipe_t, pipe_t, event_t) {}
inline void pipe_barrier(pipe_t) {}

namespace pto::cpu_sim
{
inline uint32_t currentCore = 0;
inline void set_execution_context(uint32_t core, uint32_t, uint32_t) { currentCore = core; }
}  // namespace pto::cpu_sim

inline uint32_t get_block_idx() { return pto::cpu_sim::currentCore; }

namespace pto
{
constexpr int DYNAMIC = -1;

// clang-format off
enum class Layout { ND, DN };
enum class TileType { Mat, Left, Right, Acc, Bias };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class CompactMode { Null, Normal };
enum class AtomicType { AtomicNone };
enum class ReluPreMode { NoRelu, NormalRelu };
// clang-format on

template <class T, int Rows, int Cols, Layout L>
struct TileShape2D
{
    TileShape2D(int64_t rows, int64_t cols) : rows(rows), cols(cols) {}
    int64_t rows;
    int64_t cols;
};

template <class T, int Rows, int Cols, Layout L>
struct BaseShape2D
{
    static constexpr int64_t rowStep = L == Layout::ND ? Cols : 1;
    static constexpr int64_t colStep = L == Layout::ND ? 1 : Rows;
};

template <class T, class Extent, class Whole, Layout L>
class GlobalTensor
{
   public:
    using Shape = Extent;
    static constexpr Layout layout = L;

    GlobalTensor(T* first, Shape extent) : first_(first), extent_(extent) {}
    T* data() { return first_; }
    T& At(int row, int col) { return first_[row * Whole::rowStep + col * Whole::colStep]; }

    // PTO's tensors have five dimensions, of which a matrix uses the last two.
    int64_t GetShape(int dimension) { return dimension == 3 ? extent_.rows : dimension == 4 ? extent_.cols : 1; }
    int64_t GetStride(int dimension) { return dimension == 3 ? Whole::rowStep : dimension == 4 ? Whole::colStep : 0; }

   private:
    T* first_;
    Shape extent_;
};

template <TileType Where, class T, int R, int C, BLayout Outer, int ValidRows, int ValidCols,
          SLayout Inner = SLayout::NoneBox, CompactMode Packing = CompactMode::Null>
struct Tile
{
    using DType = T;
    static constexpr TileType Loc = Where;
    static constexpr int Rows = R;
    static constexpr int Cols = C;
    static constexpr CompactMode Compact = Packing;
    static constexpr bool nz = Outer == BLayout::ColMajor && Inner == SLayout::RowMajor;
    static constexpr bool zn = Outer == BLayout::RowMajor && Inner == SLayout::ColMajor;
    static constexpr int burst = Where == TileType::Acc ? 16 : 32 / sizeof(T);
    static_assert(!nz || (R % 16 == 0 && C % burst == 0), "not a whole number of fractals");
    static_assert(!zn || (R % burst == 0 && C % 16 == 0), "not a whole number of fractals");

    Tile(unsigned rows, unsigned cols) : rows(rows), cols(cols) {}
    explicit Tile(unsigned cols) : rows(ValidRows), cols(cols) {}
    T* data() { return first; }
    T& At(int row, int col) { return first[row * C + col]; }
    unsigned GetValidRow() const { return rows; }
    unsigned GetValidCol() const { return cols; }

    int rows;
    int cols;
    T* first = nullptr;
};

template <class T, int R, int C, int VR, int VC>
using TileLeftCompact =
    Tile<TileType::Left, T, R, C, BLayout::ColMajor, VR, VC, SLayout::RowMajor, CompactMode::Normal>;
template <class T, int R, int C, int VR, int VC>
using TileRightCompact =
    Tile<TileType::Right, T, R, C, BLayout::RowMajor, VR, VC, SLayout::ColMajor, CompactMode::Normal>;
template <class T, int R, int C, int VR, int VC>
using TileAccCompact = Tile<TileType::Acc, T, R, C, BLayout::ColMajor, VR, VC, SLayout::RowMajor, CompactMode::Normal>;
template <class T, int R, int C, int VR, int VC>
using TileAcc = Tile<TileType::Acc, T, R, C, BLayout::ColMajor, VR, VC, SLayout::RowMajor>;

alignas(32) inline char onChip[5][512 * 1024];

template <class Target>
void TASSIGN(Target& tile, uint64_t address)
{
    tile.first = reinterpret_cast<typename Target::DType*>(onChip[static_cast<int>(Target::Loc)] + address);
}

template <class Target, class Function>
void ForEach(Target& tile, Function function)
{
    for (int row = 0; row < tile.rows; ++row)
    {
        for (int col = 0; col < tile.cols; ++col)
        {
            function(row, col);
        }
    }
}

template <class Dst, class Global>
void TLOAD(Dst& dst, Global& window)
{
    static_assert(Dst::Rows == 1 || (Global::layout == Layout::ND ? Dst::nz : Dst::zn), "ND to NZ, or DN to ZN");
    assert(dst.rows == window.GetShape(3) && dst.cols == window.GetShape(4));
    ForEach(dst, [&](int row, int col) { dst.At(row, col) = window.At(row, col); });
}

template <class Dst, class Src>
void TEXTRACT(Dst& dst, Src& src, int top, int left)
{
    ForEach(dst, [&](int row, int col) { dst.At(row, col) = src.At(top + row, left + col); });
}

template <class Dst, class Src>
void TMOV(Dst& dst, Src& src)
{
    static_assert(Dst::Rows == Src::Rows && Dst::Cols == Src::Cols);
    assert(dst.rows == src.rows && dst.cols == src.cols);
    TEXTRACT(dst, src, 0, 0);
}

template <class Acc, class Left, class Right>
void TMATMUL_ACC(Acc& acc, Acc& before, Left& left, Right& right)
{
    using Sum = typename Acc::DType;
    assert(left.rows == acc.rows && left.cols == right.rows && right.cols == acc.cols);
    const auto add = [&](int row, int col)
    {
        Sum sum = before.At(row, col);
        for (int k = 0; k < left.cols; ++k)
        {
            sum += static_cast<Sum>(left.At(row, k)) * static_cast<Sum>(right.At(k, col));
        }
        acc.At(row, col) = sum;
    };
    ForEach(acc, add);
}

template <class Acc, class Left, class Right>
void TMATMUL(Acc& acc, Left& left, Right& right)
{
    ForEach(acc, [&](int row, int col) { acc.At(row, col) = 0; });
    TMATMUL_ACC(acc, acc, left, right);
}

template <class Acc, class Left, class Right, class Bias>
void TMATMUL_BIAS(Acc& acc, Left& left, Right& right, Bias& bias)
{
    static_assert(std::is_same_v<typename Acc::DType, typename Bias::DType>);
    ForEach(acc, [&](int row, int col) { acc.At(row, col) = bias.At(0, col); });
    TMATMUL_ACC(acc, acc, left, right);
}

template <class Src, class Global, AtomicType = AtomicType::AtomicNone, ReluPreMode Relu = ReluPreMode::NoRelu>
void TSTORE(Global& window, Src& src)
{
    assert(src.rows == window.GetShape(3) && src.cols == window.GetShape(4));
    const auto store = [&](int row, int col)
    { window.At(row, col) = Relu == ReluPreMode::NormalRelu && src.At(row, col) < 0 ? 0 : src.At(row, col); };
    ForEach(src, store);
}
}  // namespace pto
