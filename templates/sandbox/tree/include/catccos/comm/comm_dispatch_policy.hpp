/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_COMM_COMM_DISPATCH_POLICY_HPP
#define CATCCOS_COMM_COMM_DISPATCH_POLICY_HPP

#include "catlass/arch/arch.hpp"

namespace Catccos::Comm
{

template <class Arch, uint32_t STAGES, bool DYNAMIC = false>
struct AtlasCommRemoteCopy
{
    static_assert(DYNAMIC, "The sandbox takes tile shapes at run time only.");
    using ArchTag = Arch;
    static constexpr uint32_t UB_STAGES = STAGES;
};

}  // namespace Catccos::Comm

#endif  // CATCCOS_COMM_COMM_DISPATCH_POLICY_HPP
