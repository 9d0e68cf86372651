// There is no task queue: a task runs at once. Nor is there any of CANN's operators, so a command needs a handler.
#pragma once

#include <functional>
#include <string>

#include "torch_npu/device.h"

namespace at_npu::native
{

class OpCommand
{
   public:
    using Task = std::function<int()>;

    static void RunOpApi(const std::string &name, const Task &task, bool = false)
    {
        TORCH_CHECK_NOT_IMPLEMENTED(task, "the simulator does not have CANN's operator ", name);
        const int status = task();
        TORCH_CHECK(status == 0, name, " ended with the status ", status);
    }

    OpCommand &Name(const std::string &name)
    {
        name_ = name;
        return *this;
    }

    OpCommand &SetCustomHandler(Task task)
    {
        task_ = std::move(task);
        return *this;
    }

    OpCommand &Input(const at::Tensor &) { return *this; }
    OpCommand &Output(at::Tensor &) { return *this; }
    void Run() { RunOpApi(name_, task_); }

   private:
    std::string name_;
    Task task_;
};

}  // namespace at_npu::native
