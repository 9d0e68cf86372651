// A core's scalar data cache. Stores stay in it until they are flushed, and loads keep what they first saw.
#pragma once

#include <map>

#include "findings.h"
#include "memory.h"

namespace coc::sim
{

/// Each member serves the running core, and may let others run. With checks off there is no cache.
class DataCache
{
   public:
    static constexpr uint64_t LINE_BYTES = 64;

    /// `element` lies within one line.
    void Load(const char *name, void *value, const Extent &element, Scalar type, uint32_t alignment);
    void Store(const char *name, const Extent &element, const void *value, Scalar type, uint32_t alignment);
    void Flush(const Buffer &buffer, uint64_t offset);
    void FlushAll();
    /// What bisheng appends to every kernel, unless an option says not to.
    void FlushAtKernelEnd();
    /// The stores that no other core can see yet.
    std::vector<Side> Unflushed() const;

   private:
    struct Line
    {
        Buffer *buffer;
        uint64_t start;
        uint8_t bytes[LINE_BYTES];
        /// A bit for each byte that the core has stored; and for each that it has loaded.
        uint64_t dirty, loaded;
        /// The writes that are certain to be in `bytes`.
        Clock contains;
        Actor filler, storer;
        uint64_t age;

        Shape Whole() const { return Shape::Of(start, std::min(LINE_BYTES, buffer->size - start), 1, 0); }
    };
    using Key = std::pair<int32_t, uint64_t>;

    Line &Fill(Buffer &buffer, uint64_t offset);
    bool LoadAgain(void *value, const Extent &element);
    void RecordLoad(Line &line, const Shape &shape);
    void CheckFresh(Line &line, const Shape &shape);
    void CheckRewrite(const Line &line, const Shape &untouched, uint32_t epoch);
    void WriteBack(Line &line);
    void MakeRoom();

    std::map<Key, Line> lines_;
    uint64_t fills_ = 0;
};

}  // namespace coc::sim
