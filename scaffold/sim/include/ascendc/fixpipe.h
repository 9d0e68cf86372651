// The ways out of L0C: Fixpipe, and the DataCopy that it is built on.
#pragma once

#include "ascendc/tensor.h"

enum QuantMode_t
{
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QS322BF16_PRE,
    VQS322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8
};

namespace AscendC
{

enum class CO2Layout : uint8_t
{
    NZ,
    ROW_MAJOR,
    COLUMN_MAJOR
};

struct FixpipeConfig
{
    CO2Layout format;
    bool isToUB = false;
};
constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

}  // namespace AscendC

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

/// The fields that all of Fixpipe's parameter structs share.
struct FixpipeTile
{
    FixpipeTile() {}
    FixpipeTile(uint16_t n, uint16_t m, uint16_t sourceStride, uint32_t targetStride, bool relu = false)
        : nSize(n), mSize(m), srcStride(sourceStride), dstStride(targetStride), reluEn(relu)
    {
    }

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
    // For a target in UB, on Ascend950: 1 shares the rows between the two vector cores and 2 the columns. With 0, all
    // goes to the core of `subBlockId`.
    uint8_t dualDstCtl = 0;
    bool subBlockId = false;
};

/// Several matrices in one instruction.
struct FixpipeBatch
{
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint32_t dstNdStride = 0;
};

struct FixpipeRegisters
{
    FixpipeBatch batch;
    uint64_t scale;
    Operand scales;
};

FixpipeRegisters &CurrentFixpipeRegisters();
void Fixpipe(const Operand &dst, const Operand &src, AscendC::CO2Layout layout, const FixpipeTile &tile,
             const FixpipeBatch &batch, const Operand &scales);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

struct FixpipeParamsV220 : coc::sim::isa::FixpipeTile
{
    using FixpipeTile::FixpipeTile;

    coc::sim::isa::FixpipeBatch Batch() const { return {ndNum, srcNdStride, dstNdStride}; }

    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
};

using Nz2NdParams = coc::sim::isa::FixpipeBatch;

template <CO2Layout = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : coc::sim::isa::FixpipeTile
{
    FixpipeParamsC310() {}
    using FixpipeTile::FixpipeTile;

    coc::sim::isa::FixpipeBatch Batch() const { return params; }

    Nz2NdParams params;
};

template <CO2Layout LAYOUT = CO2Layout::ROW_MAJOR>
using FixpipeParamsArch3510 = FixpipeParamsC310<LAYOUT>;

struct DataCopyCO12DstParams
{
    DataCopyCO12DstParams() {}
    DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t targetStride, uint16_t sourceStride, QuantMode_t mode,
                          uint8_t relu, bool split, bool toRows)
        : nSize(n),
          mSize(m),
          dstStride(targetStride),
          srcStride(sourceStride),
          quantPre(mode),
          reluPre(relu),
          channelSplit(split),
          nz2ndEn(toRows)
    {
    }

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
    uint8_t unitFlag = 0;
    uint8_t sid = 0;
};

template <class T, class U, const FixpipeConfig &CONFIG = CFG_ROW_MAJOR, template <class> class Target, class Params>
void Fixpipe(const Target<T> &dst, const LocalTensor<U> &src, const Params &params)
{
    coc::sim::isa::Fixpipe(dst, src, CONFIG.format, params, params.Batch(),
                           coc::sim::isa::CurrentFixpipeRegisters().scales);
}

template <class T, class U, const FixpipeConfig &CONFIG = CFG_ROW_MAJOR, template <class> class Target, class Params>
void Fixpipe(const Target<T> &dst, const LocalTensor<U> &src, const LocalTensor<uint64_t> &scales, const Params &params)
{
    coc::sim::isa::Fixpipe(dst, src, CONFIG.format, params, params.Batch(), scales);
}

template <class T, class U, template <class> class Target>
void DataCopy(const Target<T> &dst, const LocalTensor<U> &src, const DataCopyCO12DstParams &p)
{
    const coc::sim::isa::FixpipeRegisters &registers = coc::sim::isa::CurrentFixpipeRegisters();
    if (p.nz2ndEn && registers.batch.ndNum == 0)
    {
        coc::sim::Fault("DataCopy from L0C: nz2ndEn needs a call to SetFixpipeNz2ndFlag first");
    }
    coc::sim::isa::FixpipeTile tile(p.nSize, p.mSize, p.srcStride, p.dstStride, p.reluPre != 0);
    tile.quantPre = p.quantPre;
    tile.deqScalar = registers.scale;
    tile.unitFlag = p.unitFlag;
    tile.isChannelSplit = p.channelSplit;
    coc::sim::isa::Fixpipe(dst, src, p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ, tile, registers.batch,
                           registers.scales);
}

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t srcStride, uint32_t dstStride)
{
    coc::sim::isa::CurrentFixpipeRegisters().batch = {matrices, srcStride, dstStride};
}

inline void SetFixpipePreQuantFlag(uint64_t scale) { coc::sim::isa::CurrentFixpipeRegisters().scale = scale; }

template <class T, bool FOR_RELU = false>
void SetFixPipeConfig(const LocalTensor<T> &scales, bool resetUnitFlags = false)
{
    if (FOR_RELU || resetUnitFlags)
    {
        coc::sim::Gap("SetFixPipeConfig for ReLU slopes or unit flags");
    }
    coc::sim::isa::CurrentFixpipeRegisters().scales = scales;
}

}  // namespace AscendC
