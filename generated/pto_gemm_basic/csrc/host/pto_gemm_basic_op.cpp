// Registers torch.ops.npu.pto_gemm_basic.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "../kernel/tiling.h"

#ifdef PTO_BACKEND_CPU
#include "launch_cpu.h"
#else
#include "launch_npu.h"
#endif

namespace
{
using gemm::K;
using gemm::M;
using gemm::N;

constexpr char kName[] = "pto_gemm_basic";

void Check(const char* name, const at::Tensor& tensor, at::ScalarType dtype, at::IntArrayRef shape, at::Device device)
{
    const auto actual = tensor.scalar_type();
    TORCH_CHECK(actual == dtype, kName, ": ", name, " must have dtype ", dtype, ", not ", actual);

    // Sizes may be symbolic under torch.compile.
    const auto sizes = tensor.sym_sizes();
    TORCH_CHECK(sizes == c10::fromIntArrayRefSlow(shape), kName, ": ", name, " must have shape ", shape, ", not ",
                sizes);
    TORCH_CHECK(tensor.device() == device, kName, ": ", name, " must be on device ", device, ", not ", tensor.device());
}

// Checks the arguments and allocates the result. That is all the Meta kernel has to do.
at::Tensor Prepare(const at::Tensor& a, const at::Tensor& b_dn)
{
    Check("a", a, at::kHalf, {M, K}, a.device());
    Check("b_dn", b_dn, at::kHalf, {N, K}, a.device());
    return at::empty({M, N}, a.options().dtype(at::kFloat));
}

// A view's first element need not be its storage's first.
uint8_t* Data(const at::Tensor& tensor) { return static_cast<uint8_t*>(tensor.data_ptr()); }

at::Tensor Run(const at::Tensor& a, const at::Tensor& b_dn)
{
    const at::Device device = a.device();
    TORCH_CHECK(device.type() == kDeviceType, kName, ": a must be on device ", kDeviceType, ", not ", device);
    const c10::DeviceGuard guard(device);

    const at::Tensor out = Prepare(a, b_dn);
    const at::Tensor dense_a = RowMajor(a);
    const at::Tensor dense_b_dn = RowMajor(b_dn);
    Launch({Data(dense_a), Data(dense_b_dn), Data(out)});
    return out;
}
}  // namespace

TORCH_LIBRARY_FRAGMENT(npu, library)
{
    library.def("pto_gemm_basic(Tensor a, Tensor b_dn) -> Tensor");
    library.impl(kName, kDispatchKey, TORCH_FN(Run));
    library.impl(kName, c10::DispatchKey::Meta, TORCH_FN(Prepare));
}
