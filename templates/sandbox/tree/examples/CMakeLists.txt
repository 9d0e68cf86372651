# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# An example, main() included, is one device library. Its program only links that.
function(catccos_example_add_executable TARGET)
    set(LIBRARY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/lib${TARGET}_impl.so")
    set(PROGRAM "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${TARGET}")
    catccos_add_device_library("${LIBRARY}" ${ARGN})
    list(TRANSFORM RUNTIME_DIRECTORIES PREPEND -L OUTPUT_VARIABLE SEARCH)
    list(TRANSFORM RUNTIME_DIRECTORIES PREPEND -Wl,-rpath, OUTPUT_VARIABLE RPATH)
    list(TRANSFORM RUNTIME_LIBRARIES PREPEND -l OUTPUT_VARIABLE LIBRARIES)
    add_custom_command(
        OUTPUT "${PROGRAM}"
        COMMAND "${CMAKE_CXX_COMPILER}" -Wl,--no-as-needed "${LIBRARY}" ${SEARCH} ${RPATH} ${LIBRARIES} -o "${PROGRAM}"
        DEPENDS "${LIBRARY}"
        VERBATIM
    )
    add_custom_target(${TARGET} DEPENDS "${PROGRAM}")
endfunction()

# An example's kernel alone, for the PyTorch binding to link.
function(catccos_example_add_library TARGET)
    set(LIBRARY "${CMAKE_BINARY_DIR}/lib/lib${TARGET}_kernel.so")
    catccos_add_device_library("${LIBRARY}" ${ARGN})
    add_custom_target(${TARGET}_kernel_build DEPENDS "${LIBRARY}")
endfunction()

set(CATCCOS_TORCH_SUPPORTED
)

option(CATCCOS_TORCH_EXTENSION "Also build libcatccos_torch.so, which needs torch_npu" OFF)
if(CATCCOS_TORCH_EXTENSION)
    add_subdirectory(torch_binding)
endif()

foreach(EXAMPLE
    allgather_matmul
)
    add_subdirectory(${EXAMPLE})
endforeach()
