// What the instructions share: parameter checks, and moving data along with its "uninitialised" marks.
#pragma once

#include <cstring>
#include <initializer_list>

#include "ascendc/tensor.h"

namespace coc::sim::isa
{

constexpr uint32_t BLOCK_BYTES = 32;
constexpr uint32_t FRACTAL_ROWS = 16;
constexpr uint32_t FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES;

constexpr uint64_t CeilDiv(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return CeilDiv(value, unit) * unit; }

/// A set of element types.
using Types = uint32_t;

template <class... Scalars>
constexpr Types TypesOf(Scalars... types)
{
    return ((1u << static_cast<int>(types)) | ... | 0u);
}

constexpr Types REALS = TypesOf(Scalar::HALF, Scalar::FLOAT);
constexpr Types BFLOAT = TypesOf(Scalar::BFLOAT16);
constexpr Types INTS_8 = TypesOf(Scalar::INT8, Scalar::UINT8);
constexpr Types INTS_16 = TypesOf(Scalar::INT16, Scalar::UINT16);
constexpr Types INTS_32 = TypesOf(Scalar::INT32, Scalar::UINT32);
constexpr Types INTS_64 = TypesOf(Scalar::INT64, Scalar::UINT64);

constexpr Types FP8 = TypesOf(Scalar::FP8_E4M3, Scalar::FP8_E5M2);
constexpr Types FP4 = TypesOf(Scalar::FP4_E2M1, Scalar::FP4_E1M2);
constexpr Types FLOATS_8 = FP8 | TypesOf(Scalar::FP8_E8M0, Scalar::HIFLOAT8);

constexpr bool IsSmallFloat(Scalar type) { return TypesOf(type) & (FLOATS_8 | FP4); }
constexpr bool IsReal(Scalar type) { return TypesOf(type) & (REALS | BFLOAT); }
inline bool OnAscend950() { return CurrentArch() == Arch::ASCEND950; }

/// The alignment that a transfer needs of an address.
constexpr uint32_t AlignmentIn(Memory memory)
{
    switch (memory)
    {
        case Memory::GM:
            return 1;
        case Memory::L0A:
        case Memory::L0B:
            return FRACTAL_BYTES;
        case Memory::BIAS:
            return 64;
        case Memory::FIXPIPE:
            return 128;
        default:
            return BLOCK_BYTES;
    }
}

uint32_t SizeOf(Scalar type);
const char *NameOf(Scalar type);
const char *TypeName(const Operand &tensor);
const char *NameOf(Memory memory);
const char *ArchName();

// Each of these reports a fault that names the instruction.
void RequireRange(const char *name, const char *field, int64_t value, int64_t low, int64_t high);
void RequireType(const char *name, const Operand &tensor, Types types);
void RequireMemory(const char *name, const char *role, const Operand &tensor, std::initializer_list<Memory> memories);

/// `count` runs of `bytes`, `stride` apart, starting `offset` bytes into a tensor.
inline Extent Runs(const Operand &tensor, uint64_t offset, uint64_t bytes, uint64_t count = 1, uint64_t stride = 0)
{
    return {tensor.memory, tensor.address + offset, bytes, count, stride};
}

/// Where the scales of a matrix in L0A or L0B are.
Operand MxScalesOf(const Operand &matrix);

/// All of `extent`, `count` times.
inline Extent Repeated(Extent extent, uint64_t count, uint64_t stride)
{
    extent.outerCount = count;
    extent.outerStride = stride;
    return extent;
}

inline void CopyBytes(Instruction &op, void *to, const void *from, uint64_t bytes)
{
    std::memmove(to, from, bytes);
    if (!op.AllDefined())
    {
        op.Carry(to, from, bytes);
    }
}

/// Repeats one element of `size` bytes.
inline void FillBytes(uint8_t *to, uint64_t bytes, const void *element, uint32_t size)
{
    for (uint64_t i = 0; i < bytes; ++i)
    {
        to[i] = static_cast<const uint8_t *>(element)[i & (size - 1)];
    }
}

/// Uses one run of bytes as scratch space: they end up uninitialised, and as NaNs for when checks are off.
inline void Spoil(Instruction &op, const Extent &run)
{
    uint8_t *bytes = op.Write(run, BLOCK_BYTES);
    std::memset(bytes, 0xff, run.bytes);
    op.Undefine(bytes, run.bytes);
}

/// Marks each of `count` results as uninitialised if the element that it was computed from is.
void Derive(Instruction &op, uint8_t *to, uint32_t toBits, const uint8_t *from, uint32_t fromBits, uint64_t count);

/// Applies the atomic mode to bytes that are on their way to GM. Marks at `to` stay; those at `from` are the caller's.
void Accumulate(Instruction &op, AtomicMode mode, uint8_t *to, const uint8_t *from, uint64_t bytes);

}  // namespace coc::sim::isa
