// Ascend950's loads and products of matrices with MX scales: one power of two for every 32 elements along K.
#pragma once

#include "ascendc/cube.h"

namespace AscendC
{

template <class T, class U>
void LoadData(const LocalTensor<U> &dst, const LocalTensor<T> &src, const LocalTensor<fp8_e8m0_t> &scales,
              const LoadData2DParamsV2 &params, const LoadData2DMxParams &scaleParams)
{
    static_assert(coc::sim::ScalarOf<T>() == coc::sim::ScalarOf<U>(), "LoadData does not convert");
    coc::sim::isa::LoadFractals(dst, src, params);
    coc::sim::isa::LoadMxScales(dst, scales, scaleParams);
}

template <class C, class A, class B>
void MmadMx(const LocalTensor<C> &c, const LocalTensor<A> &a, const LocalTensor<B> &b, const MmadParams &params)
{
    coc::sim::isa::Mmad(c, a, b, nullptr, params, true);
}

template <class C, class A, class B, class Bias>
void MmadMx(const LocalTensor<C> &c, const LocalTensor<A> &a, const LocalTensor<B> &b, const LocalTensor<Bias> &bias,
            const MmadParams &params)
{
    const coc::sim::isa::Operand row = bias;
    coc::sim::isa::Mmad(c, a, b, &row, params, true);
}

// CATLASS also calls bisheng's built-in loads, which take pointers. That of the scales takes its matrix's address / 16.
#define COC_SIM_BUILT_IN_LOADS(SIDE, SPACE, MEMORY)                                                               \
    template <class T>                                                                                            \
    void load_cbuf_to_##SIDE##_s4(SPACE T *dst, __cbuf__ T *src, uint16_t mStart, uint16_t kStart, uint8_t mStep, \
                                  uint8_t kStep, int16_t srcStride, uint16_t dstStride, bool transposes)          \
    {                                                                                                             \
        using namespace coc::sim;                                                                                 \
        isa::LoadFractals(isa::OperandOf<T>(MEMORY, reinterpret_cast<uint64_t>(dst)),                             \
                          isa::OperandOf<T>(Memory::L1, reinterpret_cast<uint64_t>(src)),                         \
                          LoadData2DParamsV2(mStart, kStart, mStep, kStep, srcStride, dstStride, transposes, 0)); \
    }                                                                                                             \
    inline void load_cbuf_to_##SIDE##_mx(uint64_t dst, __cbuf__ void *src, uint16_t xStart, uint16_t yStart,      \
                                         uint8_t xStep, uint8_t yStep, uint16_t srcStride, uint16_t dstStride)    \
    {                                                                                                             \
        using namespace coc::sim;                                                                                 \
        isa::LoadMxScales(isa::OperandOf<mx_fp8_e4m3_t>(MEMORY, dst * MX_ADDRESS_RATIO),                          \
                          isa::OperandOf<fp8_e8m0_t>(Memory::L1, reinterpret_cast<uint64_t>(src)),                \
                          {xStart, yStart, xStep, yStep, srcStride, dstStride});                                  \
    }
COC_SIM_BUILT_IN_LOADS(ca, __ca__, Memory::L0A)
COC_SIM_BUILT_IN_LOADS(cb, __cb__, Memory::L0B)
#undef COC_SIM_BUILT_IN_LOADS

}  // namespace AscendC

using AscendC::load_cbuf_to_ca_mx;
using AscendC::load_cbuf_to_ca_s4;
using AscendC::load_cbuf_to_cb_mx;
using AscendC::load_cbuf_to_cb_s4;
