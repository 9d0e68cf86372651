// Loads and stores of Ascend950's vector registers.
#include "ascendc/register_transfers.h"

#include "register_op.h"

namespace coc::sim::isa
{
namespace
{

using AscendC::Reg::LoadDist;
using AscendC::Reg::StoreDist;
using AscendC::Reg::UnalignReg;

/// A load takes every `step`-th unit of `size` bytes, and spreads each over `room` bytes of the register.
struct Spreading
{
    uint32_t size, step, room;
    bool repeats;  // in its room; otherwise zeros follow it
};

// In the order of LoadDist.
constexpr Spreading SPREADINGS[] = {
    {256, 1, 256, true},                                                          // NORM
    {1, 1, 256, true},   {2, 1, 256, true}, {4, 1, 256, true},                    // BRC
    {1, 1, 2, true},     {2, 1, 4, true},                                         // US
    {1, 2, 1, true},     {2, 2, 2, true},                                         // DS
    {1, 1, 2, false},    {2, 1, 4, false},  {4, 1, 8, false},  {1, 1, 4, false},  // UNPACK
    {32, 1, 256, true},                                                           // BLK
    {2, 1, 32, true},    {4, 1, 32, true},                                        // E2B
    {1, 2, 1, true},     {2, 2, 2, true},   {4, 2, 4, true},                      // DINTLV
};
static_assert(std::size(SPREADINGS) == static_cast<size_t>(LoadDist::DIST_DINTLV_B32) + 1);

/// A store keeps the low `kept` bytes of each element of `size` bytes.
struct Packing
{
    uint32_t size, kept;
};

// In the order of StoreDist.
constexpr Packing PACKINGS[] = {
    {1, 1}, {2, 2}, {4, 4},          // NORM
    {1, 1}, {2, 2}, {4, 4},          // FIRST_ELEMENT
    {2, 1}, {4, 2}, {8, 4}, {4, 1},  // PACK
    {1, 1}, {2, 2}, {4, 4},          // INTLV
};
static_assert(std::size(PACKINGS) == static_cast<size_t>(StoreDist::DIST_NORM));

void Spread(VectorRegister &dst, const Operand &src, uint32_t start, const Spreading &how)
{
    const uint8_t *ub = OnChip(Memory::UB);
    uint32_t offset = HostAddress(src) - reinterpret_cast<uint64_t>(ub) + start;
    for (uint32_t first = 0; first < REGISTER_BYTES; first += how.room, offset += how.size * how.step)
    {
        for (uint32_t i = 0; i < how.room; ++i)
        {
            const uint32_t from = offset + (i & (how.size - 1));
            const bool loads = how.repeats || i < how.size;
            dst.bytes[first + i] = loads ? ub[from] : 0;
            dst.states[first + i] = loads ? BYTE_LOADED + from : BYTE_DEFINED;
        }
    }
}

void RequireRegisters(const char *name, bool needsTwo, bool hasTwo)
{
    if (needsTwo != hasTwo)
    {
        Fault("%s: this distribution takes %s", name, needsTwo ? "two registers" : "one register");
    }
}

/// The bytes of a store, in their order in UB.
struct Outgoing
{
    void Append(const VectorRegister &source, uint32_t first, uint32_t size)
    {
        std::memcpy(bytes + count, source.bytes + first, size);
        std::memcpy(states + count, source.states + first, size * sizeof(uint32_t));
        count += size;
    }

    void Put(RegisterOp &op, const Operand &dst, int64_t offset)
    {
        op.Use(states, count);
        op.Put(dst, offset, bytes, states, count);
    }

    uint32_t count = 0;
    uint8_t bytes[2 * REGISTER_BYTES];
    uint32_t states[2 * REGISTER_BYTES];
};

}  // namespace

void LoadRegisters(LoadDist dist, VectorRegister &first, VectorRegister *second, const Operand &src)
{
    constexpr const char *NAME = "MicroAPI::LoadAlign";
    RequireRegisters(NAME, dist >= LoadDist::DIST_DINTLV_B8, second);
    RegisterOp op(NAME, src);
    if (op.Skipped()) return;
    const Spreading &how = SPREADINGS[static_cast<int>(dist)];
    const uint32_t bytes = REGISTER_BYTES / how.room * how.size * how.step;
    op.Check(src, bytes, min(bytes, BLOCK_BYTES));
    Spread(first, src, 0, how);
    if (second)
    {
        Spread(*second, src, how.size, how);
    }
}

void StoreRegisters(StoreDist dist, const Operand &dst, const VectorRegister &first, const VectorRegister *second,
                    const MaskLanes &mask)
{
    constexpr const char *NAME = "MicroAPI::StoreAlign";
    RequireRegisters(NAME, dist >= StoreDist::DIST_INTLV_B8 && dist <= StoreDist::DIST_INTLV_B32, second);
    RegisterOp op(NAME, dst);
    op.CountStore();
    if (op.Skipped()) return;
    const uint32_t own = SizeOf(dst.type);
    const auto [size, kept] = dist == StoreDist::DIST_NORM ? Packing{own, own} : PACKINGS[static_cast<int>(dist)];
    const bool onlyFirst = dist >= StoreDist::DIST_FIRST_ELEMENT_B8 && dist <= StoreDist::DIST_FIRST_ELEMENT_B32;
    op.Check(dst, 1, onlyFirst ? size : BLOCK_BYTES);
    auto store = [&, size = size, kept = kept](uint32_t start, uint32_t bytes)
    {
        Outgoing outgoing;
        for (uint32_t at = start; at < start + bytes; at += size)
        {
            outgoing.Append(first, at, kept);
            if (second)
            {
                outgoing.Append(*second, at, kept);
            }
        }
        outgoing.Put(op, dst, start / size * kept);
    };
    // Two of the distributions ignore the mask.
    onlyFirst || second ? store(0, onlyFirst ? size : REGISTER_BYTES) : ForEachRunOn(mask, size, store);
}

void LoadUnaligned(VectorRegister &dst, UnalignReg &held, const Operand &src, uint32_t step)
{
    RegisterOp op("MicroAPI::LoadUnAlign", src);
    if (op.Skipped()) return;
    if (src.address % BLOCK_BYTES != 0 && held.loadedBlock != src.address / BLOCK_BYTES)
    {
        Fault(
            "MicroAPI::LoadUnAlign needs a call to LoadUnAlignPre for this address, unless it continues the last load");
    }
    op.Check(src, REGISTER_BYTES, 1);
    Spread(dst, src, 0, SPREADINGS[0]);
    held.loadedBlock = (src.address + step) / BLOCK_BYTES;
}

void StoreUnaligned(const Operand &dst, const VectorRegister *src, UnalignReg &held, uint32_t bytes)
{
    constexpr const char *NAME = "MicroAPI::StoreUnAlign";
    RequireRange(NAME, "the length in bytes", bytes, 0, REGISTER_BYTES);
    RegisterOp op(NAME, dst);
    op.CountStore();
    if (op.Skipped()) return;
    Outgoing outgoing;
    const int64_t before = outgoing.count = held.count;
    std::memcpy(outgoing.bytes, held.bytes, before);
    std::memcpy(outgoing.states, held.states, before * sizeof(uint32_t));
    held.count = 0;
    if (src)
    {
        // What does not complete a block waits for the next store.
        outgoing.Append(*src, 0, bytes);
        held.count = min(outgoing.count, static_cast<uint32_t>((dst.address + bytes) % BLOCK_BYTES));
        outgoing.count -= held.count;
        std::memcpy(held.bytes, outgoing.bytes + outgoing.count, held.count);
        std::memcpy(held.states, outgoing.states + outgoing.count, held.count * sizeof(uint32_t));
    }
    outgoing.Put(op, dst, -before);
}

}  // namespace coc::sim::isa
