#include "cores.h"

#include "findings.h"
#include "world.h"

namespace coc::sim
{

Core *running = nullptr;

Core &Running()
{
    if (!running) Fault("host code calls a function that only a kernel can");
    return *running;
}

Core::Core(int slot) : slot(slot) {}

Agent Core::AgentOf(pipe_t pipe) const { return Agent::Of(world.rank, slot, PipeIndex(pipe)); }

Pipe &Core::Issue(pipe_t id)
{
    Pipe &pipe = pipes[PipeIndex(id)];
    if (id != PIPE_S) pipe.clock.Join(ScalarClock());
    return pipe;
}

Clock Core::Completion(pipe_t id)
{
    Pipe &pipe = Issue(id);
    Clock clock = pipe.clock;
    clock.Finish(PipeIndex(id), pipe.issued);
    return clock;
}

void Core::DrainAll()
{
    for (int index = 0; index < PIPES; ++index)
    {
        if (index != PIPE_S) ScalarClock().Join(pipes[index].clock);
        ScalarClock().Finish(index, pipes[index].issued);
    }
}

Buffer &Core::OnChipBuffer(Memory memory)
{
    Buffer &buffer = onChip[static_cast<int>(memory)];
    uint64_t size = Capacity(memory);
    if (buffer.size != size) buffer = Buffer({memory, 0}, MapZeroed(Buffer::BlockBytes(size)), size);
    return buffer;
}

uint64_t Capacity(Memory memory)
{
    const chips::Chip &chip = CurrentArch() == Arch::ATLAS_A2 ? chips::ATLAS_A2 : chips::ASCEND950;
    // In the order of Memory.
    const uint32_t bytes[] = {0,
                              chip.l1,
                              chip.l0a,
                              chip.l0b,
                              chip.l0c,
                              chip.ub,
                              chip.biasTable,
                              chip.fixpipeBuffer,
                              chip.l0a / MX_ADDRESS_RATIO,
                              chip.l0b / MX_ADDRESS_RATIO};
    return bytes[static_cast<int>(memory)];
}

bool OnCubeCore() { return Running().IsCube(); }

bool IsDryRun() { return settings.dry; }

const Place &CurrentPlace() { return Running().place; }

int64_t ReadCounter()
{
    static int64_t readings = 0;
    return ++readings;
}

AtomicMode CurrentAtomicMode() { return Running().atomicMode; }

void SetAtomicMode(AtomicMode mode)
{
    Running().atomicMode = mode;
    if (settings.checks && mode.op != AtomicOp::NONE) running->atomicSetter = Here("atomic mode");
}

void *CoreStorage(const char *key, uint64_t bytes)
{
    auto &storage = Running().storage;
    for (auto &[name, data] : storage)
    {
        if (name == key || strcmp(name, key) == 0) return data.data();
    }
    return storage.emplace_back(key, std::vector<uint8_t>(bytes)).second.data();
}

}  // namespace coc::sim
