// Compares the sanitizer's compressed records with a byte-by-byte model, on seeded random shapes.
#include <bitset>
#include <cstdio>
#include <random>
#include <set>

#include "access_log.cpp"
#include "defined_map.cpp"

using namespace coc::sim;

constexpr uint64_t SIZE = 40000;
using Bytes = std::bitset<SIZE>;

static std::mt19937_64 generator(1);

static Shape RandomShape(Bytes &bytes)
{
    constexpr uint64_t STRIDES[] = {0, 64, 64, 100, 1024};
    uint64_t stride = STRIDES[generator() % 5], count = 1 + generator() % 12;
    uint64_t length = 1 + generator() % (stride ? 80 : 20000);
    uint64_t start = generator() % (SIZE - (count - 1) * stride - length + 1);
    bytes = {};
    for (uint64_t i = 0; i < count * length; ++i) bytes[start + i / length * stride + i % length] = true;
    return Shape::Of(start, length, count, stride);
}

static bool LogFindsExactlyTheOverlaps()
{
    std::vector<uint8_t> storage(AccessLog::StorageBytes(SIZE));
    AccessLog log(storage.data(), SIZE);
    std::vector<Bytes> filed(600);
    for (uint16_t index = 0; index < filed.size(); ++index)
    {
        Access access{RandomShape(filed[index]), {{index}, 0}, 1, true};
        std::set<int> found, expected;
        bool coversRightly = true;
        log.Scan(true, access.shape,
                 [&](const Access &old)
                 {
                     found.insert(old.actor.agent.id);
                     if (access.shape.Covers(old.shape))
                         coversRightly &= (filed[old.actor.agent.id] & ~filed[index]).none();
                     return false;
                 });
        for (int old = 0; old < index; ++old)
        {
            if ((filed[old] & filed[index]).any()) expected.insert(old);
        }
        if (found != expected || !coversRightly) return false;
        log.Add(access, Clock());
    }
    return true;
}

static bool MapKnowsEachByte()
{
    std::vector<uint8_t> storage(DefinedMap::StorageBytes(SIZE));
    DefinedMap map(storage.data(), SIZE);
    Bytes model, bytes;
    for (int step = 0; step < 1500; ++step)
    {
        Shape shape = RandomShape(bytes);
        uint64_t hole = shape.start;
        while (hole < shape.End() && model[hole]) ++hole;
        if (map.Find(shape.start, shape.End(), false) != hole) return false;
        if (map.AllDefined(shape) != (bytes & ~model).none()) return false;
        if (shape.count == 1 && step % 3 == 0)
        {
            map.Set(shape.start, shape.End(), false);
            model &= ~bytes;
        }
        else
        {
            map.Define(shape);
            model |= bytes;
        }
    }
    return true;
}

int main() { printf("log %d, map %d", LogFindsExactlyTheOverlaps(), MapKnowsEachByte()); }
