// A recording of one launch on one rank: what each core issued, in program order. The runtime writes it, and the
// program in timing/machine gives it times.
//
// The file is a Header, a CoreHeader for each core, and then each core's words in turn.
#pragma once

#include <cstdint>

namespace coc::sim::events
{

enum class Kind : uint8_t
{
    /// `detail` instructions on chip, one after the other. `amount` is their sum: of bytes for a load into L0, of
    /// cycles for the others.
    LOAD_L0A,
    LOAD_L0B,
    CUBE,
    VECTOR,
    SCALAR,
    /// `amount` is the bytes in a row, and `detail` the rank whose memory it is. Two words follow: the address, and
    /// Rows.
    READ,
    WRITE,
    ATOMIC,
    /// `detail` tells the flags of a core apart.
    SET_FLAG,
    WAIT_FLAG,
    DRAIN_PIPE,
    DRAIN_ALL,
    /// Everything between cores and between ranks is a meeting, whose name follows as one word. A wait ends when
    /// `detail` cores have arrived. Its `amount` is a MeetingKind.
    ARRIVE,
    AWAIT,
    /// The cube and the Fixpipe hand L0C over piece by piece in the next instruction.
    UNIT_FLAG
};

enum class MeetingKind : uint8_t
{
    CORES,
    RANKS,
    FLAG_IN_GM
};

struct Event
{
    Kind kind;
    uint8_t pipe;
    uint16_t detail;
    uint32_t amount;
};

struct Rows
{
    uint32_t count;
    uint32_t stride;
};

union Word
{
    Event event;
    Rows rows;
    uint64_t number;
};

/// The values of Event::pipe. They are those of PipeIndex.
enum Lane : uint8_t
{
    S,
    V,
    M,
    MTE1,
    MTE2,
    MTE3,
    FIX,
    LANES
};

constexpr int FLAG_IDS = 8;
constexpr int FLAGS = LANES * LANES * FLAG_IDS;

struct Header
{
    uint32_t launch;
    uint32_t rank;
    uint32_t ranks;
    uint32_t cores;
};

struct CoreHeader
{
    uint32_t isCube;
    uint32_t index;
    uint64_t words;
};

}  // namespace coc::sim::events
