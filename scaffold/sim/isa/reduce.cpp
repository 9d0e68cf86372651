#include "ascendc/reduce.h"

#include "lanes.h"

namespace coc::sim::isa
{
namespace
{

using AscendC::ReduceOrder;

/// The reduction of some lanes, or of none.
struct Partial
{
    bool exists = false;
    bool defined = true;
    float value = 0;
    uint32_t index = 0;
};

class Reducer
{
   public:
    Reducer(const char *name, Reduction kind, const Operand &dst) : kind_(kind), type_(dst.type), size_(dst.bits / 8)
    {
        if (OnAscend950() && !(TypesOf(type_) & (REALS | BFLOAT)))
        {
            Gap("%s on integers", name);
        }
        RequireType(name, dst, REALS);
        RequireMemory(name, "the target", dst, {Memory::UB});
    }

    /// Of equal values, the first wins.
    Partial Join(const Partial &first, const Partial &second) const
    {
        if (!first.exists || !second.exists)
        {
            return first.exists ? first : second;
        }
        const bool better = kind_ == Reduction::Max ? second.value > first.value : second.value < first.value;
        Partial both = first.value == first.value && (better || second.value != second.value) ? second : first;
        if (kind_ == Reduction::Sum)
        {
            const float sum = first.value + second.value;
            both.value = type_ == Scalar::HALF ? static_cast<half>(sum) : sum;
        }
        both.defined = first.defined && second.defined;
        return both;
    }

    /// The hardware adds neighbours pairwise, which decides how a sum is rounded.
    Partial Tree(const Partial *lanes, uint32_t count) const
    {
        return count == 1 ? *lanes : Join(Tree(lanes, count / 2), Tree(lanes + count / 2, count / 2));
    }

    void LoadLanes(Partial *lanes, const Instruction &op, const Walk &walk, const Stream &source, uint32_t repeat) const
    {
        walk.ForEachRun(repeat,
                        [&](LaneRun run)
                        {
                            for (uint32_t lane = run.first; lane < run.first + run.count; ++lane)
                            {
                                const uint8_t *element = source.At(repeat, lane);
                                lanes[lane] = {true, op.AllDefined() || op.Defined(element, size_), 0, lane};
                                Widen(&lanes[lane].value, element, type_, 1);
                            }
                        });
    }

    uint32_t Bytes(ReduceOrder order) const
    {
        return order == ReduceOrder::ORDER_ONLY_VALUE ? size_ : order == ReduceOrder::ORDER_ONLY_INDEX ? 4 : 2 * size_;
    }

    void StoreResult(Instruction &op, uint8_t *to, const Partial &result, ReduceOrder order) const
    {
        if (order == ReduceOrder::ORDER_ONLY_INDEX)
        {
            std::memcpy(to, &result.index, Bytes(order));
        }
        else
        {
            const bool indexFirst = order == ReduceOrder::ORDER_INDEX_VALUE;
            Narrow(to + (indexFirst ? size_ : 0), &result.value, type_, 1);
            std::memcpy(to + (indexFirst ? 0 : size_), &result.index, Bytes(order) - size_);
        }
        if (!result.defined)
        {
            op.Undefine(to, Bytes(order));
        }
    }

    /// What Ascend950 stores for a block with no active lane.
    Partial Identity() const
    {
        return {true, true,
                kind_ == Reduction::Sum   ? 0
                : kind_ == Reduction::Max ? -__builtin_inff()
                                          : __builtin_inff()};
    }

   private:
    Reduction kind_;
    Scalar type_;
    uint32_t size_;
};

}  // namespace

void ReduceBlocks(const char *name, Reduction kind, const Iteration &iteration, const Operand &dst, int64_t dstStride,
                  const Strided &src)
{
    if (OnCubeCore())
    {
        return;
    }
    const Reducer reducer(name, kind, dst);
    RequireRange(name, "dstRepStride", dstStride, 0, UINT16_MAX);
    const Walk walk(name, iteration, dst.bits);
    const uint32_t size = dst.bits / 8, perBlock = BLOCK_BYTES / size;
    Instruction op(name, PIPE_V);
    const Stream source(op, walk, src, Stream::READ);
    if (op.Skipped()) return;
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        Partial lanes[MAX_LANES];
        reducer.LoadLanes(lanes, op, walk, source, repeat);
        for (uint32_t block = 0; block < BLOCKS; ++block)
        {
            const Partial result = reducer.Tree(lanes + block * perBlock, perBlock);
            if (result.exists || OnAscend950())
            {
                const uint64_t offset = (repeat * dstStride * BLOCKS + block) * size;
                uint8_t *to = op.Write(Runs(dst, offset, size), block == 0 ? BLOCKS * size : size);
                reducer.StoreResult(op, to, result.exists ? result : reducer.Identity(), ReduceOrder::ORDER_ONLY_VALUE);
            }
        }
    }
}

void ReduceRepeats(const char *name, Reduction kind, const Iteration &iteration, const Operand &dst, int64_t dstStride,
                   const Strided &src, ReduceOrder order)
{
    if (OnCubeCore())
    {
        return;
    }
    const Reducer reducer(name, kind, dst);
    RequireRange(name, "dstRepStride", dstStride, 0, UINT16_MAX);
    const Walk walk(name, iteration, dst.bits);
    const uint32_t bytes = reducer.Bytes(order);
    Instruction op(name, PIPE_V);
    const Stream source(op, walk, src, Stream::READ);
    if (op.Skipped()) return;
    uint8_t *to = op.Write(Runs(dst, 0, bytes, walk.Repeats(), dstStride * bytes), bytes);
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        Partial lanes[MAX_LANES];
        reducer.LoadLanes(lanes, op, walk, source, repeat);
        reducer.StoreResult(op, to + repeat * dstStride * bytes, reducer.Tree(lanes, walk.LanesPerRepeat()), order);
    }
}

void ReduceAll(const char *name, Reduction kind, const Operand &dst, const Operand &src, const Operand &scratch,
               int32_t count, bool withIndex)
{
    if (OnCubeCore() || count == 0)
    {
        return;
    }
    const Reducer reducer(name, kind, dst);
    const Walk walk(name, count, dst.bits);
    const ReduceOrder order = withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    Instruction op(name, PIPE_V);
    const Stream source(op, walk, {src}, Stream::READ);
    if (op.Skipped()) return;
    if (!OnAscend950())
    {
        // Atlas A2 keeps each repeat's result there, with its index unless it is a sum.
        RequireMemory(name, "the scratch space", scratch, {Memory::UB});
        op.Write(Runs(scratch, 0, walk.Repeats() * (kind == Reduction::Sum ? 1 : 2) * dst.bits / 8), BLOCK_BYTES);
    }
    uint8_t *to = op.Write(Runs(dst, 0, reducer.Bytes(order)), reducer.Bytes(order));
    Partial total;
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        Partial lanes[MAX_LANES];
        reducer.LoadLanes(lanes, op, walk, source, repeat);
        Partial result = reducer.Tree(lanes, walk.LanesPerRepeat());
        result.index += repeat * walk.LanesPerRepeat();
        total = reducer.Join(total, result);
    }
    reducer.StoreResult(op, to, total, order);
}

}  // namespace coc::sim::isa
