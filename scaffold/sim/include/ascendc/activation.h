// Activations from Ascend C's library of functions. Each is modelled as one instruction.
#pragma once

#include "ascendc/pipe.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

enum class Activation : uint8_t
{
    Tanh,
    Erf,
    Sigmoid,
    Silu
};

/// Leaves the `scratchBytes` of `scratch` uninitialised.
void Activate(Activation kind, const Operand &dst, const Operand &src, uint32_t count, const Operand &scratch,
              uint32_t scratchBytes);
/// What a function takes as scratch space when it is given none.
AscendC::LocalTensor<uint8_t> DefaultScratch();

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

#define COC_SIM_ACTIVATION(NAME)                                                                         \
    template <class T, bool = false>                                                                     \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &scratch, \
              uint32_t count)                                                                            \
    {                                                                                                    \
        Activate(coc::sim::isa::Activation::NAME, dst, src, count, scratch, scratch.GetSize());          \
    }                                                                                                    \
    template <class T, bool = false>                                                                     \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &scratch) \
    {                                                                                                    \
        NAME(dst, src, scratch, src.GetSize());                                                          \
    }                                                                                                    \
    template <class T, bool = false>                                                                     \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint32_t count)                      \
    {                                                                                                    \
        NAME(dst, src, coc::sim::isa::DefaultScratch(), count);                                          \
    }                                                                                                    \
    template <class T, bool = false>                                                                     \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src)                                      \
    {                                                                                                    \
        NAME(dst, src, src.GetSize());                                                                   \
    }
COC_SIM_ACTIVATION(Tanh)
COC_SIM_ACTIVATION(Erf)
COC_SIM_ACTIVATION(Sigmoid)
#undef COC_SIM_ACTIVATION

template <class T, bool = false>
void Silu(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint32_t count)
{
    Activate(coc::sim::isa::Activation::Silu, dst, src, count, {}, 0);
}

}  // namespace AscendC
