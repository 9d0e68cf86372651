# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

catccos_example_add_executable(
    attention_out_add_rmsnorm
    SOURCES main.cpp
    COMPILE_DEFINITIONS CATLASS_ARCH=2201
)
