// Checks what an instruction declares: bounds, alignment, races and uninitialised data.
#include <link.h>

#include "findings.h"
#include "hazards.h"
#include "reach.h"
#include "statistics.h"
#include "world.h"

namespace coc::sim
{

namespace
{

/// The trace's logical costs. They are round figures, not a model of any chip.
constexpr uint64_t BYTES_PER_TICK_IN_GM = 128;
constexpr uint64_t BYTES_PER_TICK_ON_CHIP = 512;
constexpr uint64_t MULTIPLICATIONS_PER_TICK = 16 * 16 * 16;
/// About how many times sooner a product is over in a dry run.
constexpr uint64_t DRY_SPEEDUP = 16;

Core &OwnerOf(Core &core, Memory memory, int subBlock)
{
    if (core.IsCube() == (memory != Memory::UB)) return core;
    // Only Ascend950 has paths between a cube core and the UBs of its vector cores.
    size_t partner = core.IsCube() ? subBlock : 0;
    if (CurrentArch() == Arch::ATLAS_A2 || partner >= core.partners.size())
    {
        Fault("%s cannot reach %s", CoreName(core.slot).c_str(), NameOf({memory, 0}).c_str());
    }
    return *core.partners[partner];
}

bool HasPipe(const Core &core, pipe_t pipe)
{
    return core.IsCube() ? pipe != PIPE_V : pipe != PIPE_M && pipe != PIPE_MTE1 && pipe != PIPE_FIX;
}

/// Whether an instruction is over before the pipe's next one touches memory.
bool FinishesInOrder(pipe_t pipe, Scalar type)
{
    // CATLASS transposes 8- and 4-bit data with loads that overwrite each other's padding, and no barrier between.
    if (pipe == PIPE_MTE1) return type == Scalar::INT8 || type == Scalar::UINT8 || type >= Scalar::FP8_E4M3;
    return pipe == PIPE_S || (pipe == PIPE_V && CurrentArch() == Arch::ASCEND950);
}

/// For a write to GM.
bool IsAtomic(const Core &core)
{
    pipe_t pipe = core.instruction.pipe;
    return (pipe == PIPE_MTE3 || pipe == PIPE_FIX) && core.atomicMode.op != AtomicOp::NONE;
}

struct Target
{
    Buffer &buffer;
    uint64_t offset;
};

[[noreturn]] void RefuseAccess(Core &core, const char *kind, const std::string &message, bool writes, std::string place)
{
    Fail(kind, message, {{Here(core.instruction.name, core.instruction.pipe), writes ? "writes" : "reads", place}});
}

/// From an extent's first byte to its last.
uint64_t SpanOf(const Extent &extent)
{
    __uint128_t span = __uint128_t(extent.outerCount - 1) * extent.outerStride +
                       __uint128_t(extent.count - 1) * extent.stride + extent.bytes;
    return std::min<__uint128_t>(span, INT64_MAX);
}

/// Whether an extent lies in the program's read-only data, as a `const __gm__` table does.
bool IsConstant(const Extent &extent)
{
    auto holds = [](dl_phdr_info *module, size_t, void *data) -> int
    {
        const Extent &extent = *static_cast<const Extent *>(data);
        uint64_t span = SpanOf(extent);
        for (const auto *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment)
        {
            uint64_t offset = extent.address - module->dlpi_addr - segment->p_vaddr;
            bool readOnly = segment->p_type == PT_LOAD && !(segment->p_flags & PF_W);
            if (readOnly && offset < segment->p_memsz && span <= segment->p_memsz - offset) return true;
        }
        return false;
    };
    return !FindAllocation(extent.address).Holds(extent.address, 1) &&
           dl_iterate_phdr(holds, const_cast<Extent *>(&extent));
}

Target Locate(Core &core, const Extent &extent, bool writes)
{
    uint64_t span = SpanOf(extent);
    if (extent.memory == Memory::GM)
    {
        Allocation allocation = FindAllocation(extent.address);
        // Some of upstream's kernels load a whole tile from the end of a vector. That is for `verify` to report.
        if (settings.records && !writes) allocation.size = RoundUp(allocation.size, PAGE);
        if (!allocation.Holds(extent.address, span))
        {
            RefuseAccess(core, "out-of-bounds", "an access leaves its allocation", writes,
                         DescribeStray(extent.address, span));
        }
        return {*allocation.buffer, extent.address - allocation.buffer->address};
    }
    Buffer &buffer = OwnerOf(core, extent.memory, extent.subBlock).OnChipBuffer(extent.memory);
    bool isPointer = static_cast<int64_t>(extent.address) > UINT32_MAX;
    uint64_t offset = extent.address - (isPointer ? reinterpret_cast<uint64_t>(buffer.data) : 0);
    if (offset > buffer.size || span > buffer.size - offset)
    {
        RefuseAccess(core, "out-of-bounds", "an access leaves its on-chip buffer", writes,
                     Format("bytes %ld to %ld of %s, which has %lu", offset, offset + span - 1,
                            NameOf(buffer.id).c_str(), buffer.size));
    }
    return {buffer, offset};
}

template <class Visit>
void ForEachShape(Extent extent, uint64_t offset, Visit visit)
{
    if (extent.outerCount > extent.count)
    {
        std::swap(extent.count, extent.outerCount);
        std::swap(extent.stride, extent.outerStride);
    }
    Shape shape = Shape::Of(offset, extent.bytes, extent.count, extent.stride);
    if (shape.count == 1) return visit(Shape::Of(offset, shape.bytes, extent.outerCount, extent.outerStride));
    Shape across = Shape::Of(offset, extent.bytes, extent.outerCount, extent.outerStride);
    if (across.count == 1) return visit(Shape::Of(offset, across.bytes, extent.count, extent.stride));
    for (uint64_t i = 0; i < extent.outerCount; ++i, shape.start += extent.outerStride) visit(shape);
}

/// Returns whether all of the shape is initialised, and remembers where the first hole that was read came from.
bool CheckDefined(InstructionState &op, Buffer &buffer, const Shape &shape)
{
    if (buffer.defined.AllDefined(shape)) return true;
    if (!op.origin.known) op.origin = TaintedWrite(buffer, shape).origin;
    if (!op.origin.known) op.origin = {op.actor, buffer.id, true};
    return false;
}

/// An update leaves undefined what was undefined.
void KeepHoles(InstructionState &op, Buffer &buffer, const Shape &shape)
{
    for (uint64_t run = 0, begin = shape.start; run < shape.count; ++run, begin += shape.stride)
    {
        uint64_t end = begin + shape.bytes;
        for (uint64_t at = begin; (at = buffer.defined.Find(at, end, false)) < end; at = op.undefined.back().end)
        {
            op.undefined.push_back({&buffer, at, buffer.defined.Find(at, end, true)});
        }
    }
}

uint8_t *Declare(Core &core, const Extent &extent, uint32_t alignment, bool reads, bool writes, bool &allDefined)
{
    uint64_t bytes = extent.bytes * extent.count * extent.outerCount;
    if (bytes == 0) return nullptr;
    if (extent.memory == Memory::GM && !writes && IsConstant(extent))
        return reinterpret_cast<uint8_t *>(extent.address);
    InstructionState &op = core.instruction;
    op.bytes = std::max(op.bytes, bytes);
    if (writes) op.target = extent.memory;
    if (settings.dry && extent.memory != Memory::GM && op.IsSkipped()) return nullptr;
    auto [buffer, offset] = Locate(core, extent, writes);
    if (offset % alignment)
    {
        RefuseAccess(core, "misaligned", Format("an address must be a multiple of %u bytes", alignment), writes,
                     Format("%s at byte %lu", NameOf(buffer.id).c_str(), offset));
    }

    bool inGm = extent.memory == Memory::GM;
    op.ticks = std::max(op.ticks, bytes / (inGm ? BYTES_PER_TICK_IN_GM : BYTES_PER_TICK_ON_CHIP));
    if (inGm && !writes) op.cached ? NoteCachedLoad() : NoteRead(extent.address);
    if (inGm && op.pipe == PIPE_MTE2 && core.IsCube()) counters.cubeReadBytes += bytes;
    if (buffer.IsSymmetric())
    {
        TakeTurn();
        int peer = ~buffer.id.index;
        (writes ? counters.linkBytes[world.rank][peer] : counters.linkBytes[peer][world.rank]) += bytes;
    }
    if (inGm && writes) NoteResult();
    if (inGm && !op.IsSkipped()) RequirePeersFor(buffer);
    if (inGm && settings.dry && !settings.records) NoteReach(buffer, offset + SpanOf(extent), writes);
    if (inGm && settings.records) RecordTransfer(core, buffer, extent, writes, writes && IsAtomic(core));
    if (!settings.checks) return buffer.data + offset;

    Pipe &pipe = *op.lane;
    Access access{};
    access.actor = op.actor;
    access.epoch = pipe.issued;
    access.writes = writes;
    access.atomic = writes && inGm && IsAtomic(core);
    access.unitFlag = op.unitFlag && extent.memory == Memory::L0C;
    access.flag = inGm && op.integers && (!writes || bytes <= MAX_FLAG_BYTES);
    access.cached = op.cached;
    access.flushEpoch = op.cached && writes ? Access::NOT_FLUSHED : 0;
    op.buffers.push_back(&buffer);
    ForEachShape(extent, offset,
                 [&, &buffer = buffer](const Shape &shape)
                 {
                     access.shape = shape;
                     CheckRaces(buffer, access, pipe.clock);
                     if (reads) allDefined &= CheckDefined(op, buffer, shape);
                     if (access.atomic && !CheckDefined(op, buffer, shape)) KeepHoles(op, buffer, shape);
                     if (writes) op.writes.push_back({&buffer, access});
                     // The cache files a load itself, if it is the first of those bytes.
                     if (!writes && !op.cached) Record(buffer, access, pipe.clock);
                 });
    return buffer.data + offset;
}

Buffer &DeclaredBuffer(const InstructionState &op, const void *data)
{
    for (Buffer *buffer : op.buffers)
    {
        if (buffer->OffsetOf(data) < buffer->size) return *buffer;
    }
    Gap("%s uses memory that it did not declare", op.name);
}

}  // namespace

Instruction::Instruction(const char *name, pipe_t pipe, Scalar type) : core_(Running())
{
    if (!HasPipe(core_, pipe))
    {
        Fault("%s needs pipe %s, which %s does not have", name, PipeName(PipeIndex(pipe)),
              CoreName(core_.slot).c_str());
    }
    Step();
    // A cube core's data would leave the processor's cache, and its order shows at its flags anyway.
    if (!core_.IsCube() && pipe != PIPE_V) MaybePreempt();
    InstructionState &op = core_.instruction;
    op.name = name;
    op.pipe = pipe;
    op.lane = &core_.pipes[PipeIndex(pipe)];
    op.actor = {core_.AgentOf(pipe), settings.checks ? CaptureSite(name) : uint16_t(0)};
    op.ticks = 1;
    op.integers = type >= Scalar::INT32 && type <= Scalar::UINT64;
    op.unitFlag = op.cached = false;
    op.finishesInOrder = FinishesInOrder(pipe, type);
    op.origin = {};
    op.bytes = op.repeats = 0;
    op.recorded = false;
    if (!settings.dry) ++core_.Issue(pipe).issued;
}

Instruction::~Instruction()
{
    InstructionState &op = core_.instruction;
    if (settings.records && !op.recorded) core_.recording.Work(op.name, op.pipe, op.target, op.bytes, op.repeats);
    if (settings.dry)
    {
        op.name = nullptr;
        return;
    }
    Pipe &pipe = *op.lane;
    Trace(op.actor.agent, op.name, pipe.clock.ticks, pipe.clock.ticks + op.ticks);
    pipe.clock.ticks += op.ticks;
    if (op.finishesInOrder) pipe.clock.Finish(op.actor.agent.Pipe(), pipe.issued);

    for (auto &[buffer, access] : op.writes)
    {
        buffer->defined.Define(access.shape);
        if (!op.undefined.empty()) access.origin = op.origin;
        Record(*buffer, access, pipe.clock);
        if (!access.flag || access.cached) continue;
        Clock published = pipe.clock;
        published.Finish(op.actor.agent.Pipe(), pipe.issued);
        ReleaseFlag(*buffer, access.shape.start, published);
    }
    for (auto [buffer, begin, end] : op.undefined) buffer->defined.Set(begin, end, false);
    op.name = nullptr;
    op.buffers.clear();
    op.writes.clear();
    op.undefined.clear();
}

const uint8_t *Instruction::Read(const Extent &extent, uint32_t alignment)
{
    return Declare(core_, extent, alignment, true, false, allDefined_);
}

uint8_t *Instruction::Write(const Extent &extent, uint32_t alignment)
{
    return Declare(core_, extent, alignment, false, true, allDefined_);
}

uint8_t *Instruction::Update(const Extent &extent, uint32_t alignment)
{
    return Declare(core_, extent, alignment, true, true, allDefined_);
}

bool Instruction::Skipped() const { return core_.instruction.IsSkipped(); }

void Instruction::CountRepeats(uint32_t repeats) { core_.instruction.repeats = repeats; }

bool Instruction::Defined(const void *data, uint64_t bytes) const
{
    if (!settings.checks || bytes == 0) return true;
    const Buffer &buffer = DeclaredBuffer(core_.instruction, data);
    uint64_t end = buffer.OffsetOf(data) + bytes;
    return buffer.defined.Find(end - bytes, end, false) == end;
}

void Instruction::Undefine(void *data, uint64_t bytes)
{
    if (!settings.checks || bytes == 0) return;
    auto &ranges = core_.instruction.undefined;
    Buffer &buffer = DeclaredBuffer(core_.instruction, data);
    uint64_t begin = buffer.OffsetOf(data);
    if (!ranges.empty() && ranges.back().buffer == &buffer && ranges.back().end == begin)
    {
        ranges.back().end += bytes;
    }
    else
    {
        ranges.push_back({&buffer, begin, begin + bytes});
    }
}

void Instruction::Carry(void *to, const void *from, uint64_t bytes)
{
    if (!settings.checks || bytes == 0) return;
    const Buffer &source = DeclaredBuffer(core_.instruction, from);
    uint64_t begin = source.OffsetOf(from), end = begin + bytes;
    for (uint64_t at = begin; (at = source.defined.Find(at, end, false)) < end;)
    {
        uint64_t stop = source.defined.Find(at, end, true);
        Undefine(static_cast<uint8_t *>(to) + (at - begin), stop - at);
        at = stop;
    }
}

void Instruction::CountMmad(uint32_t m, uint32_t n, uint32_t k, uint32_t fractalProducts)
{
    ++counters.mmads;
    core_.instruction.recorded = true;
    if (settings.records) core_.recording.Product(fractalProducts);
    uint64_t multiplications = uint64_t(m) * n * k;
    core_.instruction.ticks = multiplications / MULTIPLICATIONS_PER_TICK + 1;
    // Ascend C asks for PipeBarrier<PIPE_M> after a product of fewer than ten whole result fractals.
    core_.instruction.finishesInOrder = m / 16 * (n / 16) >= 10;
    NoteArithmetic(settings.dry ? multiplications / DRY_SPEEDUP : multiplications);
}

void Instruction::HandTo(PeerQueue &queue, bool finishesInOrder)
{
    InstructionState &op = core_.instruction;
    op.pipe = QUEUE_PIPE;
    op.lane = queue.lane;
    op.actor.agent = queue.agent;
    op.finishesInOrder = finishesInOrder;
    op.lane->clock.Join(core_.ScalarClock());
    ++op.lane->issued;
}

void Instruction::UnitFlag(uint8_t value)
{
    if (value == 0) return;
    InstructionState &op = core_.instruction;
    op.unitFlag = true;
    if (settings.records) core_.recording.Mark(events::Kind::UNIT_FLAG);
    if (op.pipe == PIPE_M)
    {
        core_.unitFlagRaised |= value == 3;
        return;
    }
    if (!core_.unitFlagRaised)
    {
        Fail("deadlock", "a pipe waits for ever", {{Here(op.name, op.pipe), "waits for an Mmad with unitFlag 3", ""}});
    }
    if (!settings.dry) core_.pipes[PipeIndex(op.pipe)].clock.Join(core_.Completion(PIPE_M));
}

uint8_t *OnChip(Memory memory, int subBlock)
{
    // Taking an address is harmless: code for both kinds of core sets up tensors in every buffer.
    Core &core = Running();
    bool shares = CurrentArch() == Arch::ASCEND950 && !core.partners.empty();
    return (shares ? OwnerOf(core, memory, subBlock) : core).OnChipBuffer(memory).data;
}

}  // namespace coc::sim
