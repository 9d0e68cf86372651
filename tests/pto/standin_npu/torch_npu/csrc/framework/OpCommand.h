#pragma once

#include <functional>
#include <string>

namespace at_npu::native
{
// Has no task queue: a task runs at once.
class OpCommand
{
   public:
    OpCommand& Name(const std::string&) { return *this; }
    OpCommand& SetCustomHandler(std::function<int()> task)
    {
        task_ = std::move(task);
        return *this;
    }
    void Run() { task_(); }

   private:
    std::function<int()> task_;
};
}  // namespace at_npu::native
