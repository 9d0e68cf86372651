# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

foreach(SHARE_LIB_NAME
    kernel_fp16
    kernel_bf16
    kernel_int8
)
    add_impl_share_lib(${SHARE_LIB_NAME} COMPILE_DEFINITIONS "CATLASS_ARCH=2201")
endforeach()

if(CATCCOS_ENABLE_A5_BUILD)
    foreach(SHARE_LIB_NAME
        kernel_bf16_ascend950
        kernel_fp16_ascend950
    )
        add_impl_share_lib(${SHARE_LIB_NAME} COMPILE_DEFINITIONS "CATLASS_ARCH=3510")
    endforeach()
endif()
