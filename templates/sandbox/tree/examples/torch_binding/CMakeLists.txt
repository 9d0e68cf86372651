# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Torch REQUIRED)

add_library(catccos_torch SHARED src/torch_bindings.cpp)
set_target_properties(catccos_torch PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
target_include_directories(catccos_torch PRIVATE "${Python3_SITELIB}/torch_npu/include")
target_link_directories(catccos_torch PRIVATE "${Python3_SITELIB}/torch_npu/lib")
target_link_libraries(catccos_torch PRIVATE ${TORCH_LIBRARIES} torch_npu ${RUNTIME_LIBRARIES})
foreach(OPERATOR ${CATCCOS_TORCH_SUPPORTED})
    add_dependencies(catccos_torch ${OPERATOR}_kernel_build)
    target_link_libraries(catccos_torch PRIVATE "${CMAKE_BINARY_DIR}/lib/lib${OPERATOR}_kernel.so")
endforeach()
