// Makes the simulator's device memory a PyTorch device: just enough to allocate, view and copy tensors.
// It is compiled as part of the one file that includes it, because PyTorch's headers are slow to compile.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/view_native.h>
#include <acl/acl.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

namespace standin
{
aclrtStream stream;
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

// Never frees, because a kernel may still be running.
struct Allocator : c10::Allocator
{
    c10::DataPtr allocate(size_t bytes) override
    {
        void* data = nullptr;
        TORCH_CHECK(aclrtMalloc(&data, std::max<size_t>(bytes, 1), ACL_MEM_MALLOC_HUGE_FIRST) == 0);
        return {data, c10::Device(c10::kPrivateUse1, 0)};
    }
    void copy_data(void*, const void*, size_t) const override { TORCH_CHECK(false); }
} allocator;

at::Tensor Empty(at::IntArrayRef shape, std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
                 std::optional<at::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format)
{
    return at::detail::empty_generic(shape, &allocator, kKeys, dtype.value(), format);
}

at::Tensor EmptyStrided(at::IntArrayRef shape, at::IntArrayRef strides, std::optional<at::ScalarType> dtype,
                        std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>)
{
    return at::detail::empty_strided_generic(shape, strides, &allocator, kKeys, dtype.value());
}

// The same view of a storage of the same size, on the host.
at::Tensor Twin(const at::Tensor& tensor)
{
    const int64_t elements = tensor.storage().nbytes() / tensor.element_size();
    return at::empty({elements}, tensor.scalar_type())
        .as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

at::Tensor Transfer(const at::Tensor& from, const at::Tensor& to, aclrtMemcpyKind direction)
{
    const size_t bytes = from.storage().nbytes();
    TORCH_CHECK(aclrtSynchronizeStream(stream) == 0);
    TORCH_CHECK(aclrtMemcpy(to.storage().mutable_data(), bytes, from.storage().data(), bytes, direction) == 0);
    return to;
}

// A destination on the device must be the whole of its storage.
at::Tensor Copy(const at::Tensor& from, const at::Tensor& to, bool)
{
    const at::Tensor source = from.is_cpu() ? from : Transfer(from, Twin(from), ACL_MEMCPY_DEVICE_TO_HOST);
    return to.is_cpu() ? to.copy_(source) : Transfer(Twin(to).copy_(source), to, ACL_MEMCPY_HOST_TO_DEVICE);
}

at::Tensor& Zero(at::Tensor& tensor)
{
    Transfer(Twin(tensor).zero_(), tensor, ACL_MEMCPY_HOST_TO_DEVICE);
    return tensor;
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library)
{
    library.impl("empty.memory_format", Empty);
    library.impl("empty_strided", EmptyStrided);
    library.impl("as_strided", at::native::as_strided_tensorimpl);
    library.impl("view", at::native::view);
    library.impl("_copy_from", Copy);
    library.impl("zero_", Zero);
}

C10_REGISTER_GUARD_IMPL(PrivateUse1, c10::impl::NoOpDeviceGuardImpl<c10::kPrivateUse1>);
}  // namespace standin

extern "C" void standin_set_device(int device)
{
    TORCH_CHECK(aclInit(nullptr) == 0 && aclrtSetDevice(device) == 0 && aclrtCreateStream(&standin::stream) == 0);
}

extern "C" void standin_synchronize() { TORCH_CHECK(aclrtSynchronizeStream(standin::stream) == 0); }
