#include "defined_map.h"

namespace coc::sim
{

uint64_t DefinedMap::StorageBytes(uint64_t bufferBytes)
{
    return RoundUp(bufferBytes / CHUNK + 1, 8) + RoundUp(bufferBytes, CHUNK) / 8;
}

DefinedMap::DefinedMap(uint8_t *storage, uint64_t bufferBytes)
    : size_(bufferBytes),
      states_(reinterpret_cast<State *>(storage)),
      words_(reinterpret_cast<uint64_t *>(storage + RoundUp(bufferBytes / CHUNK + 1, 8)))
{
}

uint64_t DefinedMap::Find(uint64_t begin, uint64_t end, bool defined) const
{
    while (begin < end)
    {
        State state = states_[begin / CHUNK];
        uint64_t stop = std::min(end, RoundUp(begin + 1, CHUNK));
        if (state == State(defined)) return begin;
        for (; state == MIXED && begin < stop; begin = (begin | 63) + 1)
        {
            uint64_t word = (defined ? words_[begin / 64] : ~words_[begin / 64]) >> begin % 64;
            if (word) return std::min(end, begin + __builtin_ctzll(word));
        }
        begin = stop;
    }
    return end;
}

bool DefinedMap::ChunksDefined(const Shape &shape) const
{
    uint64_t first = shape.start / CHUNK, last = (shape.End() - 1) / CHUNK;
    bool sparse = last - first > shape.count + shape.bytes / CHUNK;
    return !sparse && std::all_of(states_ + first, states_ + last + 1, [](State state) { return state == DEFINED; });
}

bool DefinedMap::AllDefined(const Shape &shape) const
{
    if (ChunksDefined(shape)) return true;
    for (uint64_t run = 0, begin = shape.start; run < shape.count; ++run, begin += shape.stride)
    {
        if (Find(begin, begin + shape.bytes, false) != begin + shape.bytes) return false;
    }
    return true;
}

void DefinedMap::Define(const Shape &shape)
{
    if (ChunksDefined(shape)) return;
    for (uint64_t run = 0, begin = shape.start; run < shape.count; ++run, begin += shape.stride)
    {
        Set(begin, begin + shape.bytes, true);
    }
}

void DefinedMap::Set(uint64_t begin, uint64_t end, bool defined)
{
    while (begin < end)
    {
        uint64_t stop = std::min(end, RoundUp(begin + 1, CHUNK));
        State &state = states_[begin / CHUNK];
        if (begin % CHUNK == 0 && (stop % CHUNK == 0 || stop == size_))
        {
            state = State(defined);
        }
        else if (state != State(defined))
        {
            SetInChunk(begin, stop, defined);
        }
        begin = stop;
    }
}

void DefinedMap::SetInChunk(uint64_t begin, uint64_t end, bool defined)
{
    State &state = states_[begin / CHUNK];
    uint64_t *chunk = words_ + begin / CHUNK * (CHUNK / 64);
    if (state != MIXED) memset(chunk, state == DEFINED ? 0xff : 0, CHUNK / 8);
    state = MIXED;
    for (uint64_t at = begin; at < end; at = (at | 63) + 1)
    {
        uint64_t bits = std::min(end - at, 64 - at % 64);
        uint64_t mask = ~uint64_t(0) >> (64 - bits) << at % 64;
        words_[at / 64] = defined ? words_[at / 64] | mask : words_[at / 64] & ~mask;
    }
    // Tiles are mostly filled from front to back, so a chunk's last byte is the moment to look for the fast state.
    if (defined && end % CHUNK == 0 && Find(end - CHUNK, end, false) == end) state = DEFINED;
}

}  // namespace coc::sim
