// Ascend C's synchronisation instructions, and a core's place in the launch.
#pragma once

#include "coc_sim/language.h"

#pragma GCC visibility push(default)
namespace coc::sim
{

struct Place
{
    int64_t blockIdx;
    int64_t blockNum;
    int64_t subBlockIdx;
    int64_t subBlockNum;
};

const Place &CurrentPlace();
/// Rises with each reading. It says in which order things happened, and nothing about their time.
int64_t ReadCounter();
void SetPipeFlag(pipe_t from, pipe_t to, int id);
void WaitPipeFlag(pipe_t from, pipe_t to, int id);
void DrainPipe(pipe_t pipe);
void SetCrossCoreFlag(int mode, pipe_t pipe, int id);
void WaitCrossCoreFlag(int mode, pipe_t pipe, int id);
void SyncCores(bool vectorOnly);
void SyncRanks(bool vectorOnly);

constexpr uint8_t EventCode(pipe_t from, pipe_t to) { return from << 4 | to; }

}  // namespace coc::sim
#pragma GCC visibility pop

inline void set_flag(pipe_t from, pipe_t to, int id) { coc::sim::SetPipeFlag(from, to, id); }
inline void wait_flag(pipe_t from, pipe_t to, int id) { coc::sim::WaitPipeFlag(from, to, id); }
inline void pipe_barrier(pipe_t pipe) { coc::sim::DrainPipe(pipe); }
inline void wait_flag_dev(int id) { coc::sim::WaitCrossCoreFlag(0, PIPE_S, id); }
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message)
{
    coc::sim::SetCrossCoreFlag(message >> 4 & 3, pipe, message >> 8 & 15);
}
inline int64_t get_block_idx()
{
    const coc::sim::Place &place = coc::sim::CurrentPlace();
    return place.blockIdx / place.subBlockNum;
}
inline int64_t get_block_num() { return coc::sim::CurrentPlace().blockNum; }
inline int64_t get_subblockid() { return coc::sim::CurrentPlace().subBlockIdx; }
inline int64_t get_subblockdim() { return coc::sim::CurrentPlace().subBlockNum; }
/// The simulator's cross-core flags live in no memory, so their address is of no use to it.
inline void set_ffts_base_addr(uint64_t) {}

namespace AscendC
{

#define COC_SIM_EVENT(FROM, TO) FROM##_##TO = coc::sim::EventCode(PIPE_##FROM, PIPE_##TO)
#define COC_SIM_EVENTS(A, B) COC_SIM_EVENT(A, B), COC_SIM_EVENT(B, A)
enum class HardEvent : uint8_t
{
    COC_SIM_EVENTS(MTE2, MTE1),
    COC_SIM_EVENTS(MTE1, M),
    COC_SIM_EVENTS(MTE2, V),
    COC_SIM_EVENTS(MTE3, V),
    COC_SIM_EVENTS(M, V),
    COC_SIM_EVENTS(MTE3, MTE1),
    COC_SIM_EVENTS(MTE1, V),
    COC_SIM_EVENTS(MTE2, M),
    COC_SIM_EVENTS(M, FIX),
    COC_SIM_EVENTS(MTE3, MTE2),
    COC_SIM_EVENTS(S, V),
    COC_SIM_EVENTS(S, MTE2),
    COC_SIM_EVENTS(S, MTE3),
    COC_SIM_EVENTS(MTE2, FIX),
    COC_SIM_EVENTS(FIX, S),
    COC_SIM_EVENTS(FIX, MTE3),
    COC_SIM_EVENTS(MTE1, FIX),
    COC_SIM_EVENTS(FIX, V),
    COC_SIM_EVENT(M, S),
    COC_SIM_EVENT(V, V),
    COC_SIM_EVENT(FIX, FIX),
    MAX = 0xff
};
#undef COC_SIM_EVENTS
#undef COC_SIM_EVENT

constexpr pipe_t SourcePipe(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) >> 4); }
constexpr pipe_t TargetPipe(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) & 15); }

template <HardEvent EVENT>
void SetFlag(int32_t id)
{
    coc::sim::SetPipeFlag(SourcePipe(EVENT), TargetPipe(EVENT), id);
}

template <HardEvent EVENT>
void WaitFlag(int32_t id)
{
    coc::sim::WaitPipeFlag(SourcePipe(EVENT), TargetPipe(EVENT), id);
}

template <pipe_t PIPE>
void PipeBarrier()
{
    coc::sim::DrainPipe(PIPE);
}

template <uint8_t MODE, pipe_t PIPE>
void CrossCoreSetFlag(uint16_t id)
{
    coc::sim::SetCrossCoreFlag(MODE, PIPE, id);
}

template <uint8_t MODE = 0, pipe_t PIPE = PIPE_S>
void CrossCoreWaitFlag(uint16_t id)
{
    coc::sim::WaitCrossCoreFlag(MODE, PIPE, id);
}

template <bool VECTOR_ONLY = true>
void SyncAll()
{
    coc::sim::SyncCores(VECTOR_ONLY);
}

inline void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }
inline int64_t GetBlockIdx() { return coc::sim::CurrentPlace().blockIdx; }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetSystemCycle() { return coc::sim::ReadCounter(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }

}  // namespace AscendC
