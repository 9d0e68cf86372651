// Runs a project's kernel on PTO's CPU simulator: main INPUT... OUTPUT
//
// Each file holds one argument's bytes, and the last is written back. COC_KERNEL is the kernel's name, and
// COC_KERNEL_FILE its source.
#include <fstream>
#include <iterator>
#include <utility>
#include <vector>

#include "kernel_operator.h"

// PTO needs the definitions above.
#include <pto/pto-inst.hpp>

#ifdef COC_CHECKS
#include "interpose.h"
#endif

#include COC_KERNEL_FILE

namespace
{
using Bytes = std::vector<uint8_t>;

template <class... Parameters>
void Call(void (*kernel)(Parameters...), std::vector<Bytes>& files)
{
    [&]<size_t... index>(std::index_sequence<index...>)
    { kernel(files.at(index).data()...); }(std::index_sequence_for<Parameters...>());
}
}  // namespace

int main(int count, char** paths)
{
    std::vector<Bytes> files;
    for (int index = 1; index < count; ++index)
    {
        std::ifstream file(paths[index], std::ios::binary);
        files.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    }
#ifdef COC_CHECKS
    for (const Bytes& bytes : files)
    {
        coc_check::arguments.push_back({bytes.data(), bytes.data() + bytes.size(), &bytes == &files.back()});
    }
#endif

    for (uint32_t core = 0; core < gemm::blockDim; ++core)
    {
        pto::cpu_sim::set_execution_context(core, 0, 1);
        Call(COC_KERNEL, files);
#ifdef COC_CHECKS
        coc_check::pipes.Finish();
#endif
    }

    std::ofstream output(paths[count - 1], std::ios::binary);
    output.write(reinterpret_cast<const char*>(files.back().data()), files.back().size());
    return output.flush() ? 0 : 1;
}
