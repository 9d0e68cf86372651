#include "ascendc/sort.h"

#include <cstdlib>
#include <memory>

#include "lanes.h"

namespace coc::sim::isa
{
namespace
{

constexpr uint32_t RECORD_BYTES = 8;
constexpr uint32_t INDEX_BYTES = 4;
constexpr uint32_t PER_REPEAT = 32;

float ScoreAt(const uint8_t *data, Scalar type)
{
    float score;
    Widen(&score, data, type, 1);
    return score;
}

/// False on a cube core, where there is nothing to do.
bool Check(const char *name, const Operand &scores, std::initializer_list<Operand> others, int64_t repeats)
{
    if (OnCubeCore())
    {
        return false;
    }
    RequireType(name, scores, REALS);
    RequireRange(name, "repeatTime", repeats, 0, MAX_REPEATS);
    RequireMemory(name, "an operand", scores, {Memory::UB});
    for (const Operand &tensor : others)
    {
        RequireMemory(name, "an operand", tensor, {Memory::UB});
    }
    if (IsDryRun())
    {
        Gap("%s in a run that skips the arithmetic, since the order may decide what the kernel does", name);
    }
    return repeats > 0;
}

struct Entry
{
    float score;
    uint32_t position;
    uint8_t record[RECORD_BYTES];
};

int HighestFirst(const void *left, const void *right)
{
    const Entry &a = *static_cast<const Entry *>(left), &b = *static_cast<const Entry *>(right);
    return a.score > b.score ? -1 : a.score < b.score ? 1 : a.position < b.position ? -1 : 1;
}

}  // namespace

void SortRecords(const Operand &dst, const Operand &scores, const Operand &indices, const Operand *scratch,
                 int64_t repeats)
{
    if (!Check("Sort", scores, {dst, indices, scratch ? *scratch : dst}, repeats))
    {
        return;
    }
    const uint32_t count = repeats * PER_REPEAT, size = scores.bits / 8;
    Instruction op("Sort", PIPE_V);
    const uint8_t *score = op.Read(Runs(scores, 0, count * size), BLOCK_BYTES);
    const uint8_t *index = op.Read(Runs(indices, 0, count * INDEX_BYTES), BLOCK_BYTES);
    uint8_t *to = op.Write(Runs(dst, 0, count * RECORD_BYTES), BLOCK_BYTES);
    if (scratch && repeats > 1)
    {
        op.Write(Runs(*scratch, 0, count * RECORD_BYTES), BLOCK_BYTES);
    }
    const auto entries = std::make_unique<Entry[]>(count);
    for (uint32_t i = 0; i < count; ++i)
    {
        entries[i] = {ScoreAt(score + i * size, scores.type), i, {}};
        std::memcpy(entries[i].record, score + i * size, size);
        std::memcpy(entries[i].record + INDEX_BYTES, index + i * INDEX_BYTES, INDEX_BYTES);
    }
    const uint32_t group = scratch ? count : PER_REPEAT;
    for (uint32_t first = 0; first < count; first += group)
    {
        std::qsort(&entries[first], group, sizeof(Entry), HighestFirst);
    }
    for (uint32_t i = 0; i < count; ++i, to += RECORD_BYTES)
    {
        std::memcpy(to, entries[i].record, RECORD_BYTES);
        Derive(op, to, RECORD_BYTES * 8, score + entries[i].position * size, scores.bits, 1);
        Derive(op, to + INDEX_BYTES, indices.bits, index + entries[i].position * INDEX_BYTES, indices.bits, 1);
    }
}

void MergeRecords(const Operand &dst, const Operand (&lists)[4], const uint16_t lengths[4], uint32_t taken[4],
                  uint16_t validBits, int32_t repeats, bool stopWhenOneEnds)
{
    if (!Check("MrgSort", dst, {}, repeats))
    {
        return;
    }
    if (repeats > 1)
    {
        Gap("MrgSort with several repeats");
    }
    if (validBits != 0b11 && validBits != 0b111 && validBits != 0b1111)
    {
        Fault("MrgSort: validBit is %u, and must be 3, 7 or 15", validBits);
    }
    const int count = __builtin_popcount(validBits);
    Instruction op("MrgSort", PIPE_V);
    const uint8_t *data[4];
    for (int list = 0; list < count; ++list)
    {
        RequireMemory("MrgSort", "a list", lists[list], {Memory::UB});
        RequireRange("MrgSort", "the length of a list", lengths[list], 0, 4095);
        data[list] = op.Read(Runs(lists[list], 0, lengths[list] * RECORD_BYTES), RECORD_BYTES);
    }

    // How much is written depends on the data, so the order is worked out first.
    const auto order = std::make_unique<const uint8_t *[]>(4 * 4095);
    uint32_t heads[4] = {}, total = 0;
    auto head = [&](int list) { return data[list] + heads[list] * RECORD_BYTES; };
    for (bool stopped = false; !stopped;)
    {
        int best = -1;
        for (int list = 0; list < count; ++list)
        {
            if (heads[list] < lengths[list] &&
                (best < 0 || ScoreAt(head(list), dst.type) > ScoreAt(head(best), dst.type)))
            {
                best = list;
            }
        }
        if (best < 0)
        {
            break;
        }
        order[total++] = head(best);
        stopped = ++heads[best] == lengths[best] && stopWhenOneEnds;
    }
    uint8_t *to = op.Write(Runs(dst, 0, total * RECORD_BYTES), BLOCK_BYTES);
    for (uint32_t i = 0; i < total; ++i)
    {
        CopyBytes(op, to + i * RECORD_BYTES, order[i], RECORD_BYTES);
    }
    if (stopWhenOneEnds)
    {
        std::memcpy(taken, heads, sizeof(heads));
    }
}

void SplitRecords(const Operand &scores, const Operand &indices, const Operand &src, int64_t repeats)
{
    if (!Check("Extract", scores, {indices, src}, repeats))
    {
        return;
    }
    const uint32_t count = repeats * PER_REPEAT, size = scores.bits / 8;
    Instruction op("Extract", PIPE_V);
    const uint8_t *from = op.Read(Runs(src, 0, count * RECORD_BYTES), BLOCK_BYTES);
    uint8_t *score = op.Write(Runs(scores, 0, count * size), BLOCK_BYTES);
    uint8_t *index = op.Write(Runs(indices, 0, count * INDEX_BYTES), BLOCK_BYTES);
    for (uint32_t i = 0; i < count; ++i, from += RECORD_BYTES)
    {
        CopyBytes(op, score + i * size, from, size);
        CopyBytes(op, index + i * INDEX_BYTES, from + INDEX_BYTES, INDEX_BYTES);
    }
}

}  // namespace coc::sim::isa
