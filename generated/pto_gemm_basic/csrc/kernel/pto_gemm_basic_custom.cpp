// out = a @ b_dn.T, on cube cores.
//
//   a     [512, 2048], fp16
//   b_dn  [1536, 2048], fp16
//   out   [512, 1536], fp32
//
// Four pipes run side by side, and only flags order them:
//
//   GM --MTE2--> L1 --MTE1--> L0A, L0B --M--> L0C --FIX--> GM
//
// L1, L0A and L0B have two slots each, so that one is filled while the other is read. A forward flag says "filled"
// and a backward flag says "free again". A slot's number is the event id of its flags.

// ascendc.cmake compiles this file once for each kind of core, and wants the entry point in both.
#if __CCE_AICORE__ == 220 && defined(__DAV_C220_VEC__)

#include "kernel_operator.h"

// PTO needs the definitions above.
#include <pto/common/type.hpp>

extern "C" __global__ AICORE void pto_gemm_basic_custom(GM_ADDR a, GM_ADDR b_dn, GM_ADDR out) {}

#elif defined(__CPU_SIM) || __CHECK_FEATURE_AT_PRECOMPILE || (__CCE_AICORE__ == 220 && defined(__DAV_C220_CUBE__))

#include "kernel_operator.h"
#include "tiling.h"

// PTO needs the definitions above.
#include <pto/pto-inst.hpp>

namespace gemm
{
using namespace pto;

using In = half;
using Acc = float;
using Out = float;

// A window of run-time size onto a whole Rows x Cols matrix in GM.
template <typename T, int Rows, int Cols, Layout L>
using Window = GlobalTensor<T, TileShape2D<T, DYNAMIC, DYNAMIC, L>, BaseShape2D<T, Rows, Cols, L>, L>;

using GmA = Window<In, M, K, Layout::ND>;
using GmB = Window<In, K, N, Layout::DN>;
using GmOut = Window<Out, M, N, Layout::ND>;

// A load turns ND into NZ fractals, and DN into ZN.
using L1A = Tile<TileType::Mat, In, baseM, baseK, BLayout::ColMajor, DYNAMIC, DYNAMIC, SLayout::RowMajor>;
using L1B = Tile<TileType::Mat, In, baseK, baseN, BLayout::RowMajor, DYNAMIC, DYNAMIC, SLayout::ColMajor>;

// The cube takes its strides from a block's real size, so a ragged block must be packed: these tiles are Compact.
using L0A = TileLeftCompact<In, baseM, baseK, DYNAMIC, DYNAMIC>;
using L0B = TileRightCompact<In, baseK, baseN, DYNAMIC, DYNAMIC>;
using L0C = TileAccCompact<Acc, baseM, baseN, DYNAMIC, DYNAMIC>;

// L1 holds both slots of A, then both of B.
constexpr uint32_t slots = 2;
constexpr uint32_t bytesA = baseM * baseK * sizeof(In);
constexpr uint32_t bytesB = baseK * baseN * sizeof(In);
constexpr uint32_t l1StartB = slots * bytesA;

struct Inputs
{
    __gm__ In* a;
    __gm__ In* b;
};

// A piece of the output. It is smaller than baseM x baseN at the edge of a core's share.
struct Block
{
    uint32_t row;
    uint32_t col;
    uint32_t rows;
    uint32_t cols;
};

AICORE inline uint32_t Least(uint32_t x, uint32_t y) { return x < y ? x : y; }

// Adds the product of the slice of K that starts at `k` to the accumulator.
AICORE inline void Step(const Inputs& in, const Block& block, uint32_t k, uint32_t slot, L0C& acc)
{
    const uint32_t depth = Least(baseK, singleCoreK - k);
    const event_t event = static_cast<event_t>(slot);
    const event_t eventB = static_cast<event_t>(slots + slot);

    GmA gmA(in.a + uint64_t{block.row} * K + k, GmA::Shape(block.rows, depth));
    GmB gmB(in.b + uint64_t{block.col} * K + k, GmB::Shape(depth, block.cols));
    L1A l1A(block.rows, depth);
    L1B l1B(depth, block.cols);
    L0A l0A(block.rows, depth);
    L0B l0B(depth, block.cols);
    TASSIGN(l1A, slot * bytesA);
    TASSIGN(l1B, l1StartB + slot * bytesB);
    TASSIGN(l0A, slot * bytesA);
    TASSIGN(l0B, slot * bytesB);

    // GM -> L1. A has a flag of its own, so that it moves on while B is still loading.
    wait_flag(PIPE_MTE1, PIPE_MTE2, event);  // This L1 slot has been moved to L0.
    TLOAD(l1A, gmA);
    set_flag(PIPE_MTE2, PIPE_MTE1, event);
    TLOAD(l1B, gmB);
    set_flag(PIPE_MTE2, PIPE_MTE1, eventB);

    // L1 -> L0.
    wait_flag(PIPE_M, PIPE_MTE1, event);     // The cube has read this L0 slot.
    wait_flag(PIPE_MTE2, PIPE_MTE1, event);  // A is in L1.
    TMOV(l0A, l1A);
    wait_flag(PIPE_MTE2, PIPE_MTE1, eventB);  // B is in L1.
    TMOV(l0B, l1B);
    set_flag(PIPE_MTE1, PIPE_MTE2, event);
    set_flag(PIPE_MTE1, PIPE_M, event);

    // L0A x L0B -> L0C.
    wait_flag(PIPE_MTE1, PIPE_M, event);  // Both are in L0.
    if (k == 0)
    {
        TMATMUL(acc, l0A, l0B);
    }
    else
    {
        TMATMUL_ACC(acc, acc, l0A, l0B);
    }
    set_flag(PIPE_M, PIPE_MTE1, event);
}

// `slot` is the one to fill next.
AICORE inline void Compute(const Inputs& in, __gm__ Out* out, const Block& block, uint32_t& slot)
{
    L0C acc(block.rows, block.cols);
    TASSIGN(acc, 0);
    for (uint32_t k = 0; k < singleCoreK; k += baseK)
    {
        Step(in, block, k, slot, acc);
        slot = (slot + 1) % slots;
    }

    // L0C -> GM.
    GmOut gmOut(out + uint64_t{block.row} * N + block.col, GmOut::Shape(block.rows, block.cols));
    set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);  // The sum is complete.
    TSTORE(gmOut, acc);
}

AICORE inline void Run(const Inputs& in, __gm__ Out* out)
{
    const uint32_t core = get_block_idx();
    const uint32_t firstRow = core % coresM * singleCoreM;
    const uint32_t firstCol = core / coresM * singleCoreN;
    const uint32_t endRow = Least(firstRow + singleCoreM, M);
    const uint32_t endCol = Least(firstCol + singleCoreN, N);

    // Every buffer starts out free.
    set_flag(PIPE_MTE1, PIPE_MTE2, EVENT_ID0);
    set_flag(PIPE_MTE1, PIPE_MTE2, EVENT_ID1);
    set_flag(PIPE_M, PIPE_MTE1, EVENT_ID0);
    set_flag(PIPE_M, PIPE_MTE1, EVENT_ID1);

    uint32_t slot = 0;
    static_assert(singleCoreM <= baseM && singleCoreN <= baseN, "More blocks per core need a FIX -> M flag.");
    Compute(in, out, {firstRow, firstCol, endRow - firstRow, endCol - firstCol}, slot);

    // A flag that is left set would let the next kernel on this core run ahead.
    wait_flag(PIPE_MTE1, PIPE_MTE2, EVENT_ID0);
    wait_flag(PIPE_MTE1, PIPE_MTE2, EVENT_ID1);
    wait_flag(PIPE_M, PIPE_MTE1, EVENT_ID0);
    wait_flag(PIPE_M, PIPE_MTE1, EVENT_ID1);
}
}  // namespace gemm

extern "C" __global__ AICORE void pto_gemm_basic_custom(GM_ADDR a, GM_ADDR b_dn, GM_ADDR out)
{
    gemm::Inputs in;
    in.a = reinterpret_cast<__gm__ gemm::In*>(a);
    in.b = reinterpret_cast<__gm__ gemm::In*>(b_dn);
    gemm::Run(in, reinterpret_cast<__gm__ gemm::Out*>(out));
}

#endif
