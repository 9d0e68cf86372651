#include "ascendc/pipe.h"

#include "support.h"

using AscendC::HardEvent;
using AscendC::TBuffAddr;
using AscendC::TEventID;
using AscendC::TPipe;
using AscendC::TPosition;
using namespace coc::sim;
using namespace coc::sim::isa;

namespace
{

using State = QueueSlot::State;

constexpr int EVENT_IDS = 8;

struct CurrentPipe
{
    TPipe *pipe;
};

Memory MemoryOf(TPosition position)
{
    return position == TPosition::GM ? Memory::GM : MemoryAt(static_cast<uint8_t>(position));
}

/// The flag from the pipe that fills a queue's buffers to the pipe that uses them.
HardEvent FilledEvent(TPosition from, TPosition to)
{
    const Memory source = MemoryOf(from), target = MemoryOf(to);
    if (source == Memory::GM)
    {
        return target == Memory::UB   ? HardEvent::MTE2_V
               : target == Memory::L1 ? HardEvent::MTE2_MTE1
                                      : HardEvent::MTE2_M;
    }
    if (source == Memory::UB && (target == Memory::GM || target == Memory::UB))
    {
        return target == Memory::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_MTE3;
    }
    if (source == Memory::L1 && target != Memory::FIXPIPE)
    {
        return HardEvent::MTE1_M;
    }
    if (source == Memory::L0C)
    {
        return HardEvent::M_FIX;
    }
    Gap("a queue from %s to %s", NameOf(source), NameOf(target));
}

void Signal(QueueSlot &slot, HardEvent event)
{
    slot.flagPending = true;
    slot.event = event;
    slot.eventId = GetTPipePtr()->AllocEventID(event);
    SetPipeFlag(SourcePipe(event), TargetPipe(event), slot.eventId);
}

void Await(TPipe &pipe, QueueSlot &slot)
{
    if (slot.flagPending)
    {
        WaitPipeFlag(SourcePipe(slot.event), TargetPipe(slot.event), slot.eventId);
        pipe.ReleaseEventID(slot.event, slot.eventId);
        slot.flagPending = false;
    }
}

}  // namespace

TPipe *GetTPipePtr()
{
    TPipe *pipe = CoreLocal<CurrentPipe>().pipe;
    if (!pipe)
    {
        Fault("GetTPipePtr: this core has no TPipe");
    }
    return pipe;
}

void TPipe::Clear()
{
    std::memset(reserved_, 0, sizeof(reserved_));
    std::memset(takenEvents_, 0, sizeof(takenEvents_));
    slotCount_ = 0;
}

void TPipe::Init()
{
    Clear();
    destroyed_ = false;
    CoreLocal<CurrentPipe>().pipe = this;
}

TPipe::~TPipe()
{
    if (!destroyed_)
    {
        Destroy();
    }
}

void TPipe::Reset()
{
    for (uint32_t i = 0; i < slotCount_; ++i)
    {
        if (slots_[i].state == State::FREE)
        {
            Await(*this, slots_[i]);
        }
    }
    Clear();
}

void TPipe::Destroy()
{
    Reset();
    DrainPipe(PIPE_ALL);
    destroyed_ = true;
}

// Like Ascend C, this hands out more than there is. It is an access beyond the end that fails.
TBuffAddr TPipe::Reserve(TPosition position, uint32_t bytes)
{
    uint32_t &reserved = reserved_[static_cast<int>(MemoryOf(position))];
    const TBuffAddr address{static_cast<uint32_t>(RoundUp(bytes, BLOCK_BYTES)), reserved, nullptr,
                            static_cast<uint8_t>(position)};
    reserved += address.dataLen;
    return address;
}

TBuffAddr TPipe::Unreserved(TPosition position) const
{
    const uint64_t reserved = reserved_[static_cast<int>(MemoryOf(position))];
    const uint32_t left = max(Capacity(MemoryOf(position)), reserved) - reserved;
    return {left, reserved, nullptr, static_cast<uint8_t>(position)};
}

bool TPipe::InitBuffer(Queue &queue, uint8_t buffers, uint32_t bytes)
{
    RequireRange("InitBuffer", "the number of buffers in this TPipe's queues", slotCount_ + buffers, 1, MAX_SLOTS);
    queue.slots_ = slots_ + slotCount_;
    queue.slotCount_ = buffers;
    queue.cursor_ = queue.enqueued_ = queue.dequeued_ = 0;
    for (uint32_t i = 0; i < buffers; ++i)
    {
        const TBuffAddr address = Reserve(queue.Position(), bytes);
        slots_[slotCount_++] = {
            static_cast<uint32_t>(address.bufferAddr), address.dataLen, State::FREE, false, {}, 0, 0};
    }
    return true;
}

TEventID TPipe::FetchEventID(HardEvent event) const
{
    const int id = __builtin_ctz(~uint32_t{takenEvents_[static_cast<int>(event)]});
    if (id >= EVENT_IDS)
    {
        Fault("TPipe: all %d event IDs between these two pipes are taken", EVENT_IDS);
    }
    return id;
}

TEventID TPipe::AllocEventID(HardEvent event)
{
    const TEventID id = FetchEventID(event);
    takenEvents_[static_cast<int>(event)] |= 1 << id;
    return id;
}

void TPipe::ReleaseEventID(HardEvent event, TEventID id)
{
    RequireRange("ReleaseEventID", "the ID", id, 0, EVENT_IDS - 1);
    takenEvents_[static_cast<int>(event)] &= ~(1 << id);
}

TPosition Queue::Position() const { return to_ == TPosition::GM ? from_ : to_; }

TBuffAddr Queue::Hold(QueueSlot &slot) const
{
    Await(*GetTPipePtr(), slot);
    slot.state = State::HELD;
    return {slot.bytes, slot.offset, &slot, static_cast<uint8_t>(Position())};
}

QueueSlot &Queue::SlotOf(const char *name, const TBuffAddr &tensor) const
{
    auto *slot = static_cast<QueueSlot *>(tensor.bufferHandle);
    if (slot < slots_ || slot >= slots_ + slotCount_ || slot->state == State::FREE)
    {
        Fault("%s: the tensor was not allocated from this queue, or was freed already", name);
    }
    return *slot;
}

TBuffAddr Queue::Allocate()
{
    for (uint32_t tried = 0; tried < slotCount_; ++tried)
    {
        QueueSlot &slot = slots_[cursor_++ % slotCount_];
        if (slot.state == State::FREE)
        {
            return Hold(slot);
        }
    }
    Fault("AllocTensor: none of the queue's %u buffers is free; FreeTensor returns one", slotCount_);
}

void Queue::Enqueue(const TBuffAddr &tensor, TPosition from, TPosition to)
{
    QueueSlot &slot = SlotOf("EnQue", tensor);
    if (depth_ == 0)
    {
        Gap("a queue of depth 0");
    }
    if (!VacantInQue())
    {
        Fault("EnQue: the queue already holds %d tensors, which is its depth", depth_);
    }
    slot.state = State::QUEUED;
    slot.ticket = enqueued_++;
    Signal(slot, FilledEvent(from, to));
}

TBuffAddr Queue::Dequeue()
{
    for (uint32_t i = 0; i < slotCount_; ++i)
    {
        if (slots_[i].state == State::QUEUED && slots_[i].ticket == dequeued_)
        {
            ++dequeued_;
            return Hold(slots_[i]);
        }
    }
    Fault("DeQue: the queue is empty");
}

void Queue::Free(const TBuffAddr &tensor)
{
    QueueSlot &slot = SlotOf("FreeTensor", tensor);
    const HardEvent filled = FilledEvent(from_, to_);
    slot.state = State::FREE;
    Signal(slot, static_cast<HardEvent>(EventCode(TargetPipe(filled), SourcePipe(filled))));
}

bool Queue::HasIdleBuffer() const
{
    for (uint32_t i = 0; i < slotCount_; ++i)
    {
        if (slots_[i].state == State::FREE)
        {
            return true;
        }
    }
    return false;
}

void Queue::FreeAllEvent()
{
    for (uint32_t i = 0; i < slotCount_; ++i)
    {
        Await(*GetTPipePtr(), slots_[i]);
    }
}
