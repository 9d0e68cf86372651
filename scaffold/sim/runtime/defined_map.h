// Which bytes of one buffer have been initialised.
#pragma once

#include "access_log.h"

namespace coc::sim
{

/// A view of zero-initialised storage, in which nothing is defined. Each chunk of the buffer is all undefined, all
/// defined, or described by a bit per byte; so clearing a gigabyte touches next to no memory.
class DefinedMap
{
   public:
    static uint64_t StorageBytes(uint64_t bufferBytes);

    DefinedMap() = default;
    DefinedMap(uint8_t *storage, uint64_t bufferBytes);

    /// The first offset in [begin, end) whose state is `defined`, or else `end`.
    uint64_t Find(uint64_t begin, uint64_t end, bool defined) const;
    bool AllDefined(const Shape &shape) const;
    void Set(uint64_t begin, uint64_t end, bool defined);
    void Define(const Shape &shape);

   private:
    static constexpr uint64_t CHUNK = 8 * KIB;
    enum State : uint8_t
    {
        UNDEFINED,
        DEFINED,
        MIXED
    };

    bool ChunksDefined(const Shape &shape) const;
    void SetInChunk(uint64_t begin, uint64_t end, bool defined);

    uint64_t size_ = 0;
    State *states_ = nullptr;
    uint64_t *words_ = nullptr;
};

}  // namespace coc::sim
