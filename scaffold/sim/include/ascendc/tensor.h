// LocalTensor and GlobalTensor, and their scalar loads and stores.
#pragma once

#include "ascendc/types.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

/// A tensor without its C++ type.
struct Operand
{
    Memory memory;  // COUNT for a tensor that was never given a buffer
    uint64_t address;
    Scalar type;
    uint8_t bits;  // of one element; int4b_t is OTHER with 4
};

/// The memory behind a TPosition.
Memory MemoryAt(uint8_t position);
uint64_t HostAddress(const Operand &tensor);
void LoadScalar(void *value, const Operand &element);
void StoreScalar(const Operand &element, const void *value);
void LoadPastCache(void *value, const Operand &element);
void StorePastCache(const Operand &element, const void *value);

template <class T>
Operand OperandOf(Memory memory, uint64_t address)
{
    constexpr Scalar TYPE = ScalarOf<T>();
    return {memory, address, TYPE, AscendC::SizeOfBits<T>::value};
}

/// What `tensor(i)` yields, so that the sanitizer can tell a load from a store.
template <class T>
struct ElementReference
{
    Operand element;

    operator T() const
    {
        std::remove_cv_t<T> value;
        LoadScalar(&value, element);
        return value;
    }

    void operator=(T value) const { StoreScalar(element, &value); }
    void operator=(const ElementReference &other) const { *this = static_cast<T>(other); }
    void operator+=(T value) const { *this = static_cast<T>(static_cast<T>(*this) + value); }
    void operator-=(T value) const { *this = static_cast<T>(static_cast<T>(*this) - value); }
};

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

struct TBuffAddr
{
    uint32_t dataLen = 0;
    uint64_t bufferAddr = 0;
    void *bufferHandle = nullptr;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::MAX);
};

template <class T>
class LocalTensor
{
   public:
    using PrimType = T;

    LocalTensor() = default;
    explicit LocalTensor(const TBuffAddr &address) : address_(address) {}
    LocalTensor(TPosition position, uint32_t offset, uint32_t size)
        : address_{Bytes(size), offset, nullptr, static_cast<uint8_t>(position)}
    {
    }

    LocalTensor operator[](uint32_t index) const
    {
        LocalTensor rest = *this;
        const uint32_t bytes = Bytes(index);
        rest.address_.bufferAddr += bytes;
        rest.address_.dataLen = bytes < address_.dataLen ? address_.dataLen - bytes : 0;
        return rest;
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const
    {
        return LocalTensor<U>(address_);
    }

    coc::sim::isa::ElementReference<T> operator()(uint32_t index) const { return {(*this)[index]}; }
    T GetValue(uint32_t index) const { return (*this)(index); }

    template <class S>
    void SetValue(uint32_t index, S value) const
    {
        (*this)(index) = static_cast<T>(value);
    }

    uint64_t GetPhyAddr(uint32_t index = 0) const { return coc::sim::isa::HostAddress((*this)[index]); }
    int32_t GetPosition() const { return address_.logicPos; }
    uint32_t GetSize() const { return uint64_t{address_.dataLen} * 8 / SizeOfBits<T>::value; }
    void SetSize(uint32_t size) { address_.dataLen = Bytes(size); }
    void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
    void SetAddr(const TBuffAddr &address) { address_ = address; }
    void InitBuffer(uint32_t offset, uint32_t size) { *this = {static_cast<TPosition>(GetPosition()), offset, size}; }

    operator coc::sim::isa::Operand() const
    {
        return coc::sim::isa::OperandOf<T>(coc::sim::isa::MemoryAt(address_.logicPos), address_.bufferAddr);
    }

    TBuffAddr address_;

   private:
    static uint32_t Bytes(uint64_t elements) { return elements * SizeOfBits<T>::value / 8; }
};

template <class T>
class GlobalTensor
{
   public:
    using PrimType = T;

    void SetGlobalBuffer(__gm__ T *buffer, uint64_t size = 0)
    {
        address_ = buffer;
        bufferSize_ = size;
    }

    GlobalTensor operator[](uint64_t index) const
    {
        GlobalTensor rest;
        rest.address_ = address_ + (SizeOfBits<T>::value == 4 ? index / 2 : index);
        rest.bufferSize_ = index < bufferSize_ ? bufferSize_ - index : 0;
        return rest;
    }

    template <class U>
    GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> other;
        other.SetGlobalBuffer(reinterpret_cast<__gm__ U *>(address_),
                              bufferSize_ * SizeOfBits<T>::value / SizeOfBits<U>::value);
        return other;
    }

    coc::sim::isa::ElementReference<T> operator()(uint64_t index) const { return {(*this)[index]}; }
    T GetValue(uint64_t index) const { return (*this)(index); }
    void SetValue(uint64_t index, T value) const { (*this)(index) = value; }

    const __gm__ T *GetPhyAddr() const { return address_; }
    __gm__ T *GetPhyAddr(uint64_t index) const { return (*this)[index].address_; }
    uint64_t GetSize() const { return bufferSize_; }

    /// A hint changes only the speed, which is not simulated.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode)
    {
    }

    operator coc::sim::isa::Operand() const
    {
        return coc::sim::isa::OperandOf<T>(coc::sim::Memory::GM, reinterpret_cast<uint64_t>(address_));
    }

    __gm__ T *address_ = nullptr;
    uint64_t bufferSize_ = 0;
};

}  // namespace AscendC
