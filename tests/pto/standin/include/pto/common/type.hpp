// Part of a small stand-in for the PTO headers. See pto-inst.hpp.
#pragma once

#define AICORE

using half = _Float16;

// PTO does the same where the standard library has no bfloat16. A generated project must undo it.
using bfloat16_t = _Float16;
