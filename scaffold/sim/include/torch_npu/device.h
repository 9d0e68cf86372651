// Makes the simulator's memory a PyTorch device, for the C++ of a binding.
//
// Python sees only CPU tensors. When it gives them to an operator that has only an NPU kernel, they are copied to the
// device, and the results are copied back. All this is in a header because PyTorch's headers are slow to compile, so a
// library of its own would nearly double the first build.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include "acl/acl.h"

namespace coc::sim::npu
{

constexpr c10::DispatchKeySet KEYS(c10::DispatchKey::PrivateUse1);

/// What a storage's data pointer owns.
struct Block
{
    void *data = nullptr;
    /// The sizes of its strips and fractals, if it is in the NZ format.
    std::vector<int64_t> fractals;
};

struct Allocator : c10::Allocator
{
    c10::DataPtr allocate(size_t bytes) override
    {
        auto block = std::make_unique<Block>();
        const aclError status = aclrtMalloc(&block->data, std::max<size_t>(bytes, 1), ACL_MEM_MALLOC_HUGE_FIRST);
        TORCH_CHECK(status == ACL_SUCCESS, "the simulated NPU cannot allocate ", bytes, " bytes");
        void *data = block->data;
        return {data, block.release(), Free, c10::Device(c10::kPrivateUse1, 0)};
    }

    void copy_data(void *to, const void *from, size_t bytes) const override
    {
        aclrtSynchronizeDevice();
        aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE);
    }

    /// A program may drop a tensor that a queued kernel still uses, as torch_npu's allocator allows.
    static void Free(void *context)
    {
        const std::unique_ptr<Block> block(static_cast<Block *>(context));
        aclrtSynchronizeDevice();
        aclrtFree(block->data);
    }
};

inline Allocator allocator;

inline Block &BlockOf(const at::Tensor &tensor)
{
    TORCH_CHECK(tensor.is_privateuseone(), "expected a tensor on an NPU, not on ", tensor.device());
    return *static_cast<Block *>(tensor.storage().data_ptr().get_context());
}

inline at::Tensor Empty(at::IntArrayRef shape, std::optional<at::ScalarType> dtype, std::optional<at::Layout> = {},
                        std::optional<at::Device> = {}, std::optional<bool> = {},
                        std::optional<at::MemoryFormat> format = {})
{
    return at::detail::empty_generic(shape, &allocator, KEYS, c10::dtype_or_default(dtype), format);
}

inline at::Tensor EmptyStrided(at::IntArrayRef shape, at::IntArrayRef strides, std::optional<at::ScalarType> dtype,
                               std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>)
{
    return at::detail::empty_strided_generic(shape, strides, &allocator, KEYS, c10::dtype_or_default(dtype));
}

/// The bytes from its first element to its last.
inline size_t Span(const at::Tensor &tensor)
{
    return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.element_size());
}

/// Both have the same sizes and strides.
inline at::Tensor Transfer(const at::Tensor &from, const at::Tensor &to)
{
    const aclrtMemcpyKind direction = from.is_cpu() ? ACL_MEMCPY_HOST_TO_DEVICE : ACL_MEMCPY_DEVICE_TO_HOST;
    aclrtSynchronizeDevice();
    TORCH_CHECK(aclrtMemcpy(to.data_ptr(), Span(to), from.data_ptr(), Span(from), direction) == ACL_SUCCESS);
    return to;
}

inline at::Tensor EmptyOnHost(const at::Tensor &like)
{
    return at::empty_strided(like.sizes(), like.strides(), like.scalar_type());
}

inline at::Tensor ToHost(const at::Tensor &tensor) { return Transfer(tensor, EmptyOnHost(tensor)); }

/// A view stays the same view, so a binding that overlooks its strides or its offset fails as it would on an NPU.
inline at::Tensor ToDevice(const at::Tensor &tensor)
{
    const int64_t elements = tensor.storage_offset() + Span(tensor) / tensor.element_size();
    const at::Tensor storage = Empty({elements}, tensor.scalar_type());
    return Transfer(tensor, storage.as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset()));
}

/// A host tensor to overwrite and then transfer. It keeps what lies between the elements of a view.
inline at::Tensor ToOverwrite(const at::Tensor &tensor)
{
    return tensor.is_non_overlapping_and_dense() ? EmptyOnHost(tensor) : ToHost(tensor);
}

inline at::Tensor Copy(const at::Tensor &from, const at::Tensor &to, bool)
{
    const at::Tensor source = from.is_cpu() ? from : ToHost(from);
    return to.is_cpu() ? to.copy_(source) : Transfer(ToOverwrite(to).copy_(source), to);
}

inline at::Tensor CopyResult(const at::Tensor &from, const at::Tensor &to)
{
    TORCH_CHECK(from.sizes() == to.sizes(), "the simulated NPU cannot resize a tensor");
    return Copy(from, to, false);
}

inline at::Tensor &Fill(at::Tensor &tensor, const at::Scalar &value)
{
    Transfer(ToOverwrite(tensor).fill_(value), tensor);
    return tensor;
}

inline at::Tensor &Zero(at::Tensor &tensor) { return Fill(tensor, 0); }

inline void RunOnHost(const c10::OperatorHandle &op, torch::jit::Stack *stack) { at::native::cpu_fallback(op, stack); }

/// Applies `convert` to an argument or a result that is a tensor or a list of tensors.
template <class Convert>
void ConvertTensors(c10::IValue &value, Convert convert)
{
    if (value.isTensor() && value.toTensor().defined()) value = convert(value.toTensor());
    if (!value.isTensorList()) return;
    std::vector<at::Tensor> tensors = value.toTensorVector();
    std::transform(tensors.begin(), tensors.end(), tensors.begin(), convert);
    value = tensors;
}

/// PyTorch calls this for an operator that gets CPU tensors and has no CPU kernel.
inline void RunOnDevice(const c10::OperatorHandle &op, torch::jit::Stack *stack)
{
    TORCH_CHECK_NOT_IMPLEMENTED(op.hasKernelForDispatchKey(c10::DispatchKey::PrivateUse1), op.operator_name(),
                                " has a kernel neither for the CPU nor for the simulated NPU");
    std::vector<std::pair<at::Tensor, at::Tensor>> written;
    auto value = stack->end() - op.schema().arguments().size();
    for (const c10::Argument &argument : op.schema().arguments())
    {
        const auto stage = [&](const at::Tensor &host)
        {
            const at::Tensor device = ToDevice(host);
            if (argument.alias_info() && argument.alias_info()->isWrite()) written.emplace_back(host, device);
            return device;
        };
        ConvertTensors(*value++, stage);
    }

    op.redispatchBoxed(KEYS, stack);

    for (const auto &[host, device] : written) host.copy_(ToHost(device));
    const auto fetch = [&](const at::Tensor &result)
    {
        for (const auto &[host, device] : written)
        {
            if (result.is_same(device)) return host;
        }
        return result.is_cpu() ? result : ToHost(result);
    };
    for (value = stack->end() - op.schema().returns().size(); value != stack->end(); ++value)
    {
        ConvertTensors(*value, fetch);
    }
}

/// Every library that includes this header has a copy, and only the first may register.
inline bool Register()
{
    if (c10::impl::hasDeviceGuardImpl(c10::kPrivateUse1)) return false;
    c10::impl::DeviceGuardImplRegistrar(c10::kPrivateUse1, new c10::impl::NoOpDeviceGuardImpl<c10::kPrivateUse1>);
    const auto library = [](const char *name, c10::DispatchKey key)
    { return new torch::Library(torch::Library::IMPL, name, key, __FILE__, __LINE__); };
    library("aten", c10::DispatchKey::PrivateUse1)
        ->impl("empty.memory_format", Empty)
        .impl("empty_strided", EmptyStrided)
        .impl("as_strided", at::native::as_strided_tensorimpl)
        .impl("view", at::native::view)
        .impl("_reshape_alias", at::native::_reshape_alias)
        .impl("_copy_from", Copy)
        .impl("_copy_from_and_resize", CopyResult)
        .impl("fill_.Scalar", Fill)
        .impl("zero_", Zero);
    library("_", c10::DispatchKey::PrivateUse1)->fallback(torch::CppFunction::makeFromBoxedFunction<RunOnHost>());
    library("_", c10::DispatchKey::CPU)->fallback(torch::CppFunction::makeFromBoxedFunction<RunOnDevice>());
    return true;
}

inline const bool REGISTERED = Register();

}  // namespace coc::sim::npu
