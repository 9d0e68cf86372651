# The NPU build. setup.py runs it, and passes in the variables that depend on the Python environment.
cmake_minimum_required(VERSION 3.18)
project(pto_gemm_basic LANGUAGES C CXX)

foreach(variable CXX11_ABI PTO_LIB_PATH SOC_VERSION TORCH_DIR TORCH_NPU_DIR)
    if(NOT DEFINED ${variable})
        message(FATAL_ERROR "${variable} is not set. Build with: python3 setup.py bdist_wheel")
    endif()
endforeach()
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# ascendc.cmake reads this variable. Where that file lies depends on the CANN release.
set(ASCEND_CANN_PACKAGE_PATH "$ENV{ASCEND_HOME_PATH}" CACHE PATH "The CANN toolkit")
find_file(ASCENDC_CMAKE ascendc.cmake
    PATHS "${ASCEND_CANN_PACKAGE_PATH}"
    PATH_SUFFIXES tools/tikcpp/ascendc_kernel_cmake compiler/tikcpp/ascendc_kernel_cmake
                  ascendc_devkit/tikcpp/samples/cmake
    NO_DEFAULT_PATH
)
if(NOT ASCENDC_CMAKE)
    message(FATAL_ERROR "No ascendc.cmake under '${ASCEND_CANN_PACKAGE_PATH}'. Source CANN's set_env.sh first.")
endif()
include("${ASCENDC_CMAKE}")

# Also writes aclrtlaunch_pto_gemm_basic_custom.h for the host code.
ascendc_library(gemm_kernel STATIC csrc/kernel/pto_gemm_basic_custom.cpp)
ascendc_include_directories(gemm_kernel PRIVATE "${PTO_LIB_PATH}/include" "${CMAKE_CURRENT_SOURCE_DIR}/csrc/kernel")

add_library(ops SHARED csrc/host/pto_gemm_basic_op.cpp)
set_target_properties(ops PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
target_compile_definitions(ops PRIVATE _GLIBCXX_USE_CXX11_ABI=${CXX11_ABI})
target_include_directories(ops SYSTEM PRIVATE
    "${TORCH_DIR}/include"
    "${TORCH_DIR}/include/torch/csrc/api/include"
    "${TORCH_NPU_DIR}/include"
)
target_link_directories(ops PRIVATE "${TORCH_DIR}/lib" "${TORCH_NPU_DIR}/lib" "${ASCEND_CANN_PACKAGE_PATH}/lib64")
target_link_libraries(ops PRIVATE gemm_kernel c10 torch_cpu torch_npu ascendcl ascendalog platform register tiling_api dl)
