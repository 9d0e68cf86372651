# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

option(CATCCOS_ENABLE_A5_BUILD "Also build the Ascend950 operators" OFF)

add_executable(dynamic_tiling main.cpp)
target_include_directories(dynamic_tiling PRIVATE include)
target_link_libraries(dynamic_tiling ${RUNTIME_LIBRARIES})
if(CATCCOS_ENABLE_A5_BUILD)
    target_compile_definitions(dynamic_tiling PRIVATE CATCCOS_ENABLE_A5_BUILD)
endif()

function(add_impl_share_lib NAME)
    set(LIBRARY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/lib${NAME}.so")
    catccos_add_device_library("${LIBRARY}" SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/${NAME}.cpp" ${ARGN})
    add_custom_target(${NAME}_library DEPENDS "${LIBRARY}")
    add_dependencies(dynamic_tiling ${NAME}_library)
    target_link_libraries(dynamic_tiling "${LIBRARY}")
endfunction()

add_subdirectory(impl)
