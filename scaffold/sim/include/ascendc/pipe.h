// TPipe, which hands out on-chip memory and event IDs, and the queues and buffers that it serves.
#pragma once

#include "ascendc/tensor.h"
#include "coc_sim/sync.h"

#pragma GCC visibility push(default)
namespace AscendC
{
using TEventID = int8_t;
class TPipe;
}  // namespace AscendC

/// The TPipe that the running core made last.
AscendC::TPipe *GetTPipePtr();

namespace coc::sim::isa
{

/// One buffer of a queue, with the flag that its next user must wait for.
struct QueueSlot
{
    enum class State : uint8_t
    {
        FREE,
        HELD,
        QUEUED
    };

    uint32_t offset;
    uint32_t bytes;
    State state;
    bool flagPending;
    AscendC::HardEvent event;
    AscendC::TEventID eventId;
    uint32_t ticket;  // its place in the queue
};

/// A queue without its template arguments. It orders its producer's and its consumer's pipes with ordinary flags.
class Queue
{
   public:
    bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
    bool VacantInQue() const { return GetTensorCountInQue() < depth_; }
    int32_t GetTensorCountInQue() const { return enqueued_ - dequeued_; }
    bool HasIdleBuffer() const;
    void FreeAllEvent();

   protected:
    Queue(AscendC::TPosition from, AscendC::TPosition to, int32_t depth) : from_(from), to_(to), depth_(depth) {}

    AscendC::TBuffAddr Allocate();
    void Enqueue(const AscendC::TBuffAddr &tensor, AscendC::TPosition from, AscendC::TPosition to);
    AscendC::TBuffAddr Dequeue();
    void Free(const AscendC::TBuffAddr &tensor);

   private:
    friend class AscendC::TPipe;

    AscendC::TPosition Position() const;
    AscendC::TBuffAddr Hold(QueueSlot &slot) const;
    QueueSlot &SlotOf(const char *name, const AscendC::TBuffAddr &tensor) const;

    AscendC::TPosition from_, to_;
    int32_t depth_;
    QueueSlot *slots_ = nullptr;
    uint32_t slotCount_ = 0;
    uint32_t cursor_ = 0;
    uint32_t enqueued_ = 0;
    uint32_t dequeued_ = 0;
};

constexpr AscendC::TPosition QueueSource(AscendC::TPosition position)
{
    using P = AscendC::TPosition;
    if (position == P::A2 || position == P::B2 || position == P::C2 || position == P::C2PIPE2GM)
    {
        return P::A1;
    }
    return position == P::VECOUT || position == P::CO1 ? position : P::GM;
}

constexpr AscendC::TPosition QueueTarget(AscendC::TPosition position)
{
    return QueueSource(position) == position ? AscendC::TPosition::GM : position;
}

}  // namespace coc::sim::isa

namespace AscendC
{

template <TPosition POSITION = TPosition::LCM>
class TBuf;

class TPipe
{
   public:
    TPipe() { Init(); }
    ~TPipe();

    void Init();
    void Reset();
    void Destroy();

    bool InitBuffer(coc::sim::isa::Queue &queue, uint8_t buffers, uint32_t bytes);

    template <TPosition POSITION>
    bool InitBuffer(TBuf<POSITION> &buffer, uint32_t bytes)
    {
        buffer.address_ = Reserve(POSITION, bytes);
        return true;
    }

    /// The lowest free ID. Only AllocEventID marks it as taken.
    TEventID FetchEventID(HardEvent event) const;
    TEventID AllocEventID(HardEvent event);
    void ReleaseEventID(HardEvent event, TEventID id);

    template <HardEvent EVENT>
    TEventID FetchEventID() const
    {
        return FetchEventID(EVENT);
    }

    template <HardEvent EVENT>
    TEventID AllocEventID()
    {
        return AllocEventID(EVENT);
    }

    template <HardEvent EVENT>
    void ReleaseEventID(TEventID id)
    {
        ReleaseEventID(EVENT, id);
    }

    /// What is left of a memory, which stays free: scratch space for one call.
    TBuffAddr Unreserved(TPosition position) const;

   private:
    static constexpr uint32_t MAX_SLOTS = 64;

    void Clear();
    TBuffAddr Reserve(TPosition position, uint32_t bytes);

    uint32_t reserved_[static_cast<int>(coc::sim::Memory::COUNT) + 1];
    uint8_t takenEvents_[256];
    coc::sim::isa::QueueSlot slots_[MAX_SLOTS];
    uint32_t slotCount_;
    bool destroyed_;
};

}  // namespace AscendC
#pragma GCC visibility pop

namespace AscendC
{

using ::GetTPipePtr;

template <TPosition POSITION>
class TBuf
{
   public:
    template <class T>
    LocalTensor<T> Get() const
    {
        return LocalTensor<T>(address_);
    }

    template <class T>
    LocalTensor<T> Get(uint32_t size) const
    {
        return GetWithOffset<T>(size, 0);
    }

    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset) const
    {
        return LocalTensor<T>(static_cast<TPosition>(address_.logicPos), address_.bufferAddr + offset, size);
    }

    // A TBuf has a queue's methods, without their synchronisation.
    template <class T>
    LocalTensor<T> AllocTensor() const
    {
        return Get<T>();
    }

    template <class T>
    void FreeTensor(LocalTensor<T> &) const
    {
    }

   private:
    friend class TPipe;
    TBuffAddr address_;
};

template <TPosition FROM, TPosition TO, int32_t DEPTH, auto = 0>
class TQueBind : public coc::sim::isa::Queue
{
   public:
    TQueBind() : Queue(FROM, TO, DEPTH) {}

    template <class T>
    LocalTensor<T> AllocTensor()
    {
        return LocalTensor<T>(Allocate());
    }

    template <TPosition USER_FROM, TPosition USER_TO, class T>
    bool EnQue(const LocalTensor<T> &tensor)
    {
        Enqueue(tensor.address_, USER_FROM, USER_TO);
        return true;
    }

    template <class T>
    bool EnQue(const LocalTensor<T> &tensor)
    {
        return EnQue<FROM, TO>(tensor);
    }

    template <class T>
    LocalTensor<T> DeQue()
    {
        return LocalTensor<T>(Dequeue());
    }

    template <TPosition, TPosition, class T>
    LocalTensor<T> DeQue()
    {
        return DeQue<T>();
    }

    template <class T>
    void FreeTensor(const LocalTensor<T> &tensor)
    {
        Free(tensor.address_);
    }
};

template <TPosition POSITION, int32_t DEPTH, auto = 0>
class TQue : public TQueBind<coc::sim::isa::QueueSource(POSITION), coc::sim::isa::QueueTarget(POSITION), DEPTH>
{
};

}  // namespace AscendC
