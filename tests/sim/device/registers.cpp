// A vector function of Ascend950 is device code like any other, but its registers are not on the stack.
#include "kernel_operator.h"

using namespace AscendC;

__simd_vf__ inline void Scale(__ubuf__ float *data, float factor)
{
    Reg::RegTensor<float> one, many[32];
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::LoadAlign<float, Reg::PostLiteral::POST_MODE_UPDATE>(one, data, 64);
    Reg::Muls(many[0], one, factor, all);
    Reg::StoreAlign(data, many[0], all);
    factor = factor * 0.1;  // double
}

CATLASS_GLOBAL void Kernel()
{
    LocalTensor<float> data(TPosition::VECCALC, 0, 128);
    VF_CALL<Scale>(reinterpret_cast<__ubuf__ float *>(data.GetPhyAddr()), 2.0f);
}

void Start() { Kernel<<<1, nullptr, nullptr>>>(); }
