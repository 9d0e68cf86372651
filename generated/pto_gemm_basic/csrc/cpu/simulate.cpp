// Runs the kernel on PTO's CPU simulator, one core after another.
#include "../kernel/pto_gemm_basic_custom.cpp"

// A C interface, because this file and PyTorch may need different compilers.
extern "C" [[gnu::visibility("default")]] void pto_gemm_basic_sim(uint8_t** data)
{
    for (uint32_t core = 0; core < gemm::blockDim; ++core)
    {
        pto::cpu_sim::set_execution_context(core, 0, 1);
        pto_gemm_basic_custom(data[0], data[1], data[2]);
    }
}
