/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_CATCCOS_HPP
#define CATCCOS_CATCCOS_HPP

#include "catlass/catlass.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/layout/layout.hpp"
#include "catlass/matrix_coord.hpp"

namespace Catccos
{

using ::Max;
using ::Min;

// Subtraction that stops at zero.
template <class T>
CATLASS_HOST_DEVICE constexpr T ClipSub(const T &a, const T &b)
{
    return a - Min(a, b);
}

}  // namespace Catccos

#endif  // CATCCOS_CATCCOS_HPP
