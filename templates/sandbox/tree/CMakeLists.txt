# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

cmake_minimum_required(VERSION 3.20)
project(CATCCOS LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

foreach(HOME_PATH ASCEND_HOME_PATH SHMEM_HOME_PATH)
    if(NOT DEFINED ${HOME_PATH})
        set(${HOME_PATH} "$ENV{${HOME_PATH}}")
    endif()
    if(NOT ${HOME_PATH})
        message(FATAL_ERROR "${HOME_PATH} is not set. Run this under `coc-scaffold sim --`.")
    endif()
endforeach()

set(CCEC "${ASCEND_HOME_PATH}/tools/bisheng_compiler/bin/bisheng")
include_directories(include 3rdparty/catlass/include examples utils)
include_directories("${ASCEND_HOME_PATH}/include" "${SHMEM_HOME_PATH}/shmem/include")
# Taken here, so that a subfolder's include_directories does not reach bisheng. It does not in CATCCOS either.
get_directory_property(DEVICE_INCLUDES INCLUDE_DIRECTORIES)
set(RUNTIME_DIRECTORIES "${ASCEND_HOME_PATH}/lib64" "${SHMEM_HOME_PATH}/shmem/lib")
set(RUNTIME_LIBRARIES runtime ascendcl shmem tiling_api platform)
link_directories(${RUNTIME_DIRECTORIES})

# Compiles device code into the shared library OUTPUT.
function(catccos_add_device_library OUTPUT)
    cmake_parse_arguments(ARG "" "" "SOURCES;INCLUDES;COMPILE_DEFINITIONS" ${ARGN})
    set(CORE dav-c220)
    if("CATLASS_ARCH=3510" IN_LIST ARG_COMPILE_DEFINITIONS)
        set(CORE dav-c310)
    endif()
    set(INCLUDES ${DEVICE_INCLUDES} ${ARG_INCLUDES})
    list(TRANSFORM INCLUDES PREPEND -I)
    list(TRANSFORM ARG_COMPILE_DEFINITIONS PREPEND -D)
    list(TRANSFORM RUNTIME_DIRECTORIES PREPEND -L OUTPUT_VARIABLE SEARCH)
    list(TRANSFORM RUNTIME_LIBRARIES PREPEND -l OUTPUT_VARIABLE LIBRARIES)
    add_custom_command(
        OUTPUT "${OUTPUT}"
        COMMAND "${CCEC}" -O2 -std=c++17 -xcce --cce-aicore-arch=${CORE} -shared -fPIC -MD -MF "${OUTPUT}.d"
                ${ARG_COMPILE_DEFINITIONS} ${INCLUDES} ${ARG_SOURCES} ${SEARCH} ${LIBRARIES} -lstdc++ -o "${OUTPUT}"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        DEPENDS ${ARG_SOURCES}
        DEPFILE "${OUTPUT}.d"
        VERBATIM
    )
endfunction()

add_subdirectory(examples)

option(CATCCOS_BUILD_TESTS "Also build the dynamic-tiling harness" OFF)
if(CATCCOS_BUILD_TESTS)
    add_subdirectory(tests)
endif()
