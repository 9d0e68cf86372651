// Ascend950's register-level vector interface, none of which is modelled. Included by unmodelled.h.
#pragma once

#define __VEC_SCOPE__

COC_SIM_GAP(load_cbuf_to_ca_s4)
COC_SIM_GAP(load_cbuf_to_cb_s4)
COC_SIM_GAP(load_cbuf_to_ca_mx)
COC_SIM_GAP(load_cbuf_to_cb_mx)
COC_SIM_GAP(asc_vf_call)

namespace AscendC
{

COC_SIM_GAP(VF_CALL)

namespace Reg
{

template <class T>
struct RegTensor
{
};

using MaskReg = coc::sim::isa::Anything;
using AddrReg = coc::sim::isa::Anything;
using UnalignReg = coc::sim::isa::Anything;

// clang-format off
enum class MaskPattern { ALL, VL1, VL2, VL4, VL8, VL16, VL32, VL64, VL128, H, Q, ALLF };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN, NO_SAT, SAT };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class HighLowPart { LOWEST, HIGHEST };
enum class LoadDist { DIST_NORM, DIST_US_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_UNPACK_B16, DIST_DINTLV_B16, DIST_E2B_B16 };
enum class StoreDist { DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK4_B32 };
// clang-format on

struct CastTrait
{
    RegLayout layoutMode;
    SatMode satMode;
    MaskMergeMode mrgMode;
    RoundMode roundMode;
};

template <class, class, const CastTrait &, class... Args>
void Cast(Args &&...)
{
    coc::sim::Gap("MicroAPI::Cast");
}

#define COC_SIM_REGISTER_GAP(NAME) COC_SIM_GAP_IN("MicroAPI::", NAME)
COC_SIM_REGISTER_GAP(Add)
COC_SIM_REGISTER_GAP(Adds)
COC_SIM_REGISTER_GAP(And)
COC_SIM_REGISTER_GAP(Compare)
COC_SIM_REGISTER_GAP(CompareScalar)
COC_SIM_REGISTER_GAP(Compares)
COC_SIM_REGISTER_GAP(Copy)
COC_SIM_REGISTER_GAP(CreateAddrReg)
COC_SIM_REGISTER_GAP(CreateMask)
COC_SIM_REGISTER_GAP(DataCopy)
COC_SIM_REGISTER_GAP(DataCopyUnAlign)
COC_SIM_REGISTER_GAP(DataCopyUnAlignPre)
COC_SIM_REGISTER_GAP(Div)
COC_SIM_REGISTER_GAP(Duplicate)
COC_SIM_REGISTER_GAP(Exp)
COC_SIM_REGISTER_GAP(Interleave)
COC_SIM_REGISTER_GAP(LoadAlign)
COC_SIM_REGISTER_GAP(MaskAnd)
COC_SIM_REGISTER_GAP(MaskOr)
COC_SIM_REGISTER_GAP(Max)
COC_SIM_REGISTER_GAP(Maxs)
COC_SIM_REGISTER_GAP(Mins)
COC_SIM_REGISTER_GAP(Mul)
COC_SIM_REGISTER_GAP(Muls)
COC_SIM_REGISTER_GAP(Or)
COC_SIM_REGISTER_GAP(Pack)
COC_SIM_REGISTER_GAP(ReduceMaxWithDataBlock)
COC_SIM_REGISTER_GAP(Select)
COC_SIM_REGISTER_GAP(ShiftLeft)
COC_SIM_REGISTER_GAP(ShiftLefts)
COC_SIM_REGISTER_GAP(ShiftRight)
COC_SIM_REGISTER_GAP(ShiftRights)
COC_SIM_REGISTER_GAP(StoreAlign)
COC_SIM_REGISTER_GAP(StoreUnAlign)
COC_SIM_REGISTER_GAP(StoreUnAlignPost)
COC_SIM_REGISTER_GAP(Sub)
COC_SIM_REGISTER_GAP(Truncate)
COC_SIM_REGISTER_GAP(UpdateMask)
#undef COC_SIM_REGISTER_GAP

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC
