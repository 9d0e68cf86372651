// What an instruction needs from the simulator: the running core, its memories, and the sanitizer.
//
// An instruction runs to its end on the core that issues it. It declares what it touches, which checks the access
// and yields a host pointer, and then moves the data itself:
//
//     Instruction op("DataCopy", PIPE_MTE2, ScalarOf<T>());
//     const uint8_t *from = op.Read({Memory::GM, source, rowBytes, rows, sourceStride});
//     uint8_t *to = op.Write({Memory::UB, offset, rowBytes, rows, targetStride}, 32);
//     if (op.Skipped()) return;
//     ... copy each row; and if (!op.AllDefined()) op.Carry(toRow, fromRow, rowBytes);
//
// Declare every extent before touching any data: other cores may run during a declaration.
#pragma once

#include "coc_sim/language.h"

#pragma GCC visibility push(default)
namespace coc::sim
{

enum class Arch : uint8_t
{
    ATLAS_A2,
    ASCEND950
};

enum class Memory : uint8_t
{
    GM,
    L1,
    L0A,
    L0B,
    L0C,
    UB,
    BIAS,
    FIXPIPE,
    L0A_MX,  // the MX scales of what is in L0A
    L0B_MX,
    COUNT
};

enum class Scalar : uint8_t
{
    OTHER,
    INT8,
    UINT8,
    INT16,
    UINT16,
    INT32,
    UINT32,
    INT64,
    UINT64,
    HALF,
    BFLOAT16,
    FLOAT,
    FP8_E4M3,
    FP8_E5M2,
    FP8_E8M0,
    HIFLOAT8,
    FP4_E2M1,
    FP4_E1M2
};

/// An element of an 8-bit floating-point format, or two of a 4-bit one. Mmad scales what `IS_MX`.
template <Scalar TYPE, bool IS_MX = (TYPE >= Scalar::FP4_E2M1)>
struct SmallFloat;

template <class T>
constexpr Scalar SMALL_FORMAT = Scalar::OTHER;
template <Scalar TYPE, bool IS_MX>
constexpr Scalar SMALL_FORMAT<SmallFloat<TYPE, IS_MX>> = TYPE;

/// The elements of a row of a matrix that share an MX scale.
constexpr uint32_t MX_GROUP = 32;
/// A matrix in L0A or L0B has its scales at its own address divided by this.
constexpr uint32_t MX_ADDRESS_RATIO = 16;

template <class T>
constexpr Scalar ScalarOf()
{
    using U = std::remove_cv_t<T>;
    if constexpr (std::is_integral_v<U>)
    {
        constexpr int width = sizeof(U) == 1 ? 0 : sizeof(U) == 2 ? 1 : sizeof(U) == 4 ? 2 : 3;
        return static_cast<Scalar>(static_cast<int>(Scalar::INT8) + 2 * width + std::is_unsigned_v<U>);
    }
    return std::is_same_v<U, half>         ? Scalar::HALF
           : std::is_same_v<U, bfloat16_t> ? Scalar::BFLOAT16
           : std::is_same_v<U, float>      ? Scalar::FLOAT
                                           : SMALL_FORMAT<U>;
}

/// `count` runs of `bytes` bytes that start `stride` bytes apart; all of that `outerCount` times.
/// An extent without bytes touches nothing and is never an error.
struct Extent
{
    Memory memory;
    /// In GM, a pointer. On chip, an offset into the buffer, or a pointer derived from OnChip().
    uint64_t address;
    uint64_t bytes;
    uint64_t count = 1;
    uint64_t stride = 0;
    uint64_t outerCount = 1;
    uint64_t outerStride = 0;
    /// On a cube core, which of its two vector cores owns the UB (Ascend950).
    int subBlock = 0;
};

enum class AtomicOp : uint8_t
{
    NONE,
    ADD,
    MAX,
    MIN
};

struct AtomicMode
{
    AtomicOp op = AtomicOp::NONE;
    Scalar type = Scalar::OTHER;
};

struct Core;
struct PeerQueue;

/// One instruction on one pipe of the running core. It takes effect in the sanitizer when it goes out of scope.
class Instruction
{
   public:
    /// `name` must be a literal. `type` is the element type in GM: a few 32- or 64-bit integers there count as a
    /// flag, which may be polled and which orders its reader after its writer.
    Instruction(const char *name, pipe_t pipe, Scalar type = Scalar::OTHER);
    ~Instruction();
    Instruction(const Instruction &) = delete;
    Instruction &operator=(const Instruction &) = delete;

    /// Each checks bounds, that `address` is a multiple of `alignment`, and races, and returns the first byte.
    const uint8_t *Read(const Extent &extent, uint32_t alignment = 1);
    /// In GM, on PIPE_MTE3 or PIPE_FIX, this is an atomic update while CurrentAtomicMode() is on. The caller does
    /// the arithmetic; the sanitizer knows that such updates commute and that they read the old value.
    uint8_t *Write(const Extent &extent, uint32_t alignment = 1);
    /// Reads and writes, as an accumulating Mmad does.
    uint8_t *Update(const Extent &extent, uint32_t alignment = 1);

    /// A dry run leaves out all data but small tables of integers. Ask after the declarations, whose pointers are then
    /// not to be used.
    bool Skipped() const;

    /// Whether all that was read so far is initialised. Always true with checks off. What an instruction writes
    /// becomes initialised, so only when this is false need it call the three functions below.
    bool AllDefined() const { return allDefined_; }
    /// Whether these bytes, inside a declared extent, were all initialised before this instruction.
    bool Defined(const void *data, uint64_t bytes) const;
    /// These written bytes derive from uninitialised data.
    void Undefine(void *data, uint64_t bytes);
    /// `to` is a copy of `from`, byte for byte.
    void Carry(void *to, const void *from, uint64_t bytes);

    /// Counts one MMAD. Call it after UnitFlag, and before declaring any extent.
    void CountMmad(uint32_t m, uint32_t n, uint32_t k, uint32_t fractalProducts);
    void CountRepeats(uint32_t repeats);
    /// Leaves the work to a queue of RDMA or UDMA, which the core does not wait for. Call it before declaring any
    /// extent.
    void HandTo(PeerQueue &queue, bool finishesInOrder);
    /// The unitFlag of an Mmad or a Fixpipe (0, 2 or 3). Call it before declaring any extent.
    void UnitFlag(uint8_t value);

   private:
    Core &core_;
    bool allDefined_ = true;
};

Arch CurrentArch();
bool OnCubeCore();
bool IsDryRun();
/// The running core's buffer. Pointers into it are valid as Extent::address.
uint8_t *OnChip(Memory memory, int subBlock = 0);
uint64_t Capacity(Memory memory);

AtomicMode CurrentAtomicMode();
/// A mode that is still on when the kernel ends is reported with the line of this call.
void SetAtomicMode(AtomicMode mode);

/// The scalar unit reaches GM through its core's data cache, which the hardware keeps coherent with nothing else.
void LoadThroughCache(const char *name, void *value, const Extent &element, Scalar type);
void StoreThroughCache(const char *name, const Extent &element, const void *value, Scalar type);
/// Each writes back what the core has stored, and forgets what it has loaded: in the line of `address`, or in all.
void FlushCacheLine(const void *address);
void FlushCache();

/// Storage for registers such as the vector mask: one zero-filled T per core, fresh at each launch.
void *CoreStorage(const char *key, uint64_t bytes);
template <class T>
T &CoreLocal()
{
    static_assert(std::is_trivially_destructible_v<T>);
    return *static_cast<T *>(CoreStorage(__PRETTY_FUNCTION__, sizeof(T)));
}

/// The kernel used something that the simulator does not model. Ends the run with exit code 3.
[[noreturn]] void Gap(const char *format, ...) __attribute__((format(printf, 1, 2)));
/// The kernel broke a rule of the hardware, such as a parameter's range. Ends the run with exit code 1.
[[noreturn]] void Fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

}  // namespace coc::sim
#pragma GCC visibility pop
