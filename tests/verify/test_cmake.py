"""The simulator builds what the checkout's CMake files say."""

from pathlib import Path

import pytest

from scaffold.checkout import Checkout
from scaffold.errors import Failed
from scaffold.model.dtypes import FP16
from scaffold.verify.backends.sim_programs import Recipe
from scaffold.verify.under_test import find_operators

FOLDER = "examples/small"
LISTS = f"{FOLDER}/CMakeLists.txt"
KERNEL = "include/catccos/dgemm/kernel/small.hpp"
EXAMPLE_CASE = "r2-fp16-nn-m33n35k37-exact-example"
DECLARED = "catccos_example_add_executable(small SOURCES main.cpp COMPILE_DEFINITIONS CATLASS_ARCH=2201)\n"


@pytest.fixture
def recipe(tree):
    def read(text, harness=False):
        (tree / LISTS).write_text(text)
        [tested] = find_operators(Checkout.find(tree), ["small"])
        return Recipe(tested.harness([FP16]) if harness else tested.example())

    return read


def test_the_example_gets_its_sources_folders_and_definitions_and_the_harness_does_not(tree, recipe):
    (tree / FOLDER / "more.cpp").touch()
    (tree / FOLDER / "settings.cmake").write_text('set(DEPTH 3 CACHE STRING "")\n')
    text = """
        include(settings.cmake)
        file(GLOB ALL_SOURCES *.cpp)
        if(CATLASS_BISHENG_ARCH STREQUAL "a2")
            list(APPEND EXTRA DEPTH=${DEPTH} "TITLE=\\"a b\\"")
        endif()
        catccos_example_add_executable(small
            SOURCES ${ALL_SOURCES} INCLUDES ../shared COMPILE_DEFINITIONS CATLASS_ARCH=2201 ${EXTRA})
    """
    example = recipe(text)
    assert example.program.kernel_sources == (Path(FOLDER, "main.cpp"), Path(FOLDER, "more.cpp"))
    for options in example.program.options.values():
        assert options.defines == ("CATLASS_ARCH=2201", "DEPTH=3", 'TITLE="a b"')
        assert options.include_dirs[-1] == Path("examples/shared")
        assert Path("tests/dynamic_tiling/include") not in options.include_dirs
    assert example.notes == []
    [options] = recipe(text, harness=True).program.options.values()
    assert options.defines == ("CATLASS_ARCH=2201",)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (DECLARED.replace(" SOURCES main", "\nSOURCES mian"), 2, "examples/small/mian.cpp does not exist"),
        (DECLARED.replace("COMPILE_DEFINITIONS", "DEFINITIONS"), 1, "DEFINITIONS does not exist"),
        (DECLARED.replace("SOURCES", "SOURCE"), 1, "gives bisheng no source"),
        (DECLARED.replace("2201", "3510"), 1, "defines CATLASS_ARCH=3510, and the operator is for Atlas A2"),
        (DECLARED.replace("CATLASS_ARCH", "CATLAS_ARCH"), 1, "does not define CATLASS_ARCH"),
        (DECLARED.replace("(small", "(smal"), None, "declares no target small"),
        (f"if(NEVER)\n{DECLARED}endif()\n", None, "declares no target small"),
        (DECLARED.replace("executable", "executabel"), 1, "no command `catccos_example_add_executabel`"),
        (DECLARED.replace(")", ""), 1, "no closing parenthesis"),
        (DECLARED * 2, 2, "declared the target small already"),
        (f"{DECLARED}target_compile_definitions(small PRIVATE X)\n", 2, "a custom target"),
        (f"{DECLARED}target_include_directories(small PRIVATE x)\n", 2, "a custom target"),
        (f"{DECLARED}target_sources(other PRIVATE x.cpp)\n", 2, "not a target"),
        (f"<<<<<<< HEAD\n{DECLARED}", 1, "does not begin a command"),
        (f"include(absent.cmake)\n{DECLARED}", 1, "no file absent.cmake"),
    ],
)
def test_what_would_stop_a_real_build_fails_at_its_line(recipe, text, line, message):
    with pytest.raises(Failed, match=message) as failure:
        recipe(text)
    where = failure.value.problems[0].where
    assert (where.file, where.line) == (LISTS, line)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (f"add_definitions(-DX)\n{DECLARED}", "add_definitions has no effect"),
        (f"include_directories(more)\n{DECLARED}", "include_directories has no effect"),
        (f"add_compile_options(-O3)\n{DECLARED}", "add_compile_options has no effect"),
        (f"execute_process(COMMAND date)\n{DECLARED}", "does not follow execute_process()"),
        (DECLARED.replace(")", " $<$<CONFIG:Debug>:X>)"), "does not follow the generator expression"),
    ],
)
def test_what_is_not_followed_is_named(recipe, text, note):
    [told] = recipe(text).notes
    assert told.startswith(f"{LISTS}:1: ")
    assert note in told


def test_a_missing_file_fails(tree, verify):
    (tree / LISTS).unlink()
    code, _, operator = verify("--case", EXAMPLE_CASE)
    assert code == 1
    assert any(fault["kind"] == "build" and LISTS in fault["message"] for fault in operator["faults"])


def test_a_launcher_in_a_file_that_cmake_does_not_compile_fails(edit, recipe):
    edit("tests/dynamic_tiling/impl/CMakeLists.txt", "    kernel_fp16\n", "")
    with pytest.raises(Failed, match=r"Nothing here compiles .*kernel_fp16\.cpp"):
        recipe(DECLARED, harness=True)


def test_a_definition_that_changes_the_result_fails(edit, verify):
    edit(LISTS, "CATLASS_ARCH=2201", "CATLASS_ARCH=2201 SKIP_DELIVERY")
    store = "AscendC::DataCopyPad(result, rounded, store);"
    edit(KERNEL, store, f"\n#ifndef SKIP_DELIVERY\n{store}\n#endif\n")
    code, _, operator = verify("--case", EXAMPLE_CASE)
    assert (code, operator["faults"], operator["cases"][0]["verdict"]) == (1, [], "failed")


def test_the_example_may_need_a_second_source_and_a_macro_that_the_harness_lacks(tree, edit, verify):
    (tree / FOLDER / "more.cpp").write_text("int More() { return WIDTH; }\n")
    edit(f"{FOLDER}/main.cpp", "int main(", "int More();\nconst int MORE = More();\nint main(")
    edit(LISTS, "main.cpp", "main.cpp more.cpp")
    edit(LISTS, "CATLASS_ARCH=2201", "CATLASS_ARCH=2201 WIDTH=4")
    edit(KERNEL, "namespace Catccos", "static_assert(WIDTH == 4);\nnamespace Catccos")
    code, _, operator = verify("--quick")
    assert (code, operator["cases"][0]["verdict"]) == (1, "passed")
    [fault] = operator["faults"]
    assert "'WIDTH'" in fault["message"]
    assert "Only the example is built with -DWIDTH=4" in fault["message"]


@pytest.mark.parametrize(
    ("before", "condition", "is_known"),
    [
        ("", "CMAKE_VERSION VERSION_LESS 3.10", True),
        ("", "NOT CMAKE_SIZEOF_VOID_P EQUAL 8", True),
        ("", "NOT DEFINED ENV{ASCEND_HOME_PATH}", True),
        ("", "WIN32 AND CMAKE_GENERATOR", True),
        ("", "CMAKE_VERSION VERSION_LESS 3.24", False),
        ("", "CMAKE_CXX_COMPILER_VERSION VERSION_LESS 7", False),
        ("", "NOT EXISTS ${ASCEND_HOME_PATH}/include", False),
        ("", "NOT DEFINED ENV{SET_BY_A_REAL_BUILD}", False),
        ("find_program(SHELL sh)", "NOT SHELL", False),
        ("find_package(Threads)", "NOT Threads_FOUND", False),
        ("string(REGEX REPLACE a b O a)", 'NOT ${O} STREQUAL "b"', False),
        ("if(CMAKE_GENERATOR)\nset(OK 1)\nendif()", "NOT OK", False),
    ],
)
def test_a_guard_that_a_real_build_may_pass_is_no_failure(recipe, before, condition, is_known):
    notes = recipe(f"{before}\nif({condition})\nmessage(FATAL_ERROR no)\nendif()\n{DECLARED}").notes
    assert notes == [] if is_known else f"the condition `{condition}`" in notes[-1]


@pytest.mark.parametrize("condition", ['CMAKE_CXX_COMPILER_ID STREQUAL "GNU"', "CMAKE_GENERATOR"])
@pytest.mark.parametrize(
    ("inside", "after"),
    [
        ("set(MORE mian.cpp)", DECLARED.replace("main.cpp", "main.cpp ${MORE}")),
        ("set(MAIN main.cpp)", DECLARED.replace("main.cpp", "${MAIN}")),
        ("set(ARCH CATLASS_ARCH=2201)", DECLARED.replace("CATLASS_ARCH=2201", "${ARCH}")),
        (DECLARED, ""),
    ],
)
def test_a_guessed_branch_is_a_note(recipe, condition, inside, after):
    example = recipe(f"if({condition})\n{inside}\nendif()\n{after}")
    assert example.notes[0].startswith(f"{LISTS}:1: ")
    assert example.program.kernel_sources == (Path(FOLDER, "main.cpp"),)
    assert [options.defines for options in example.program.options.values()] == [("CATLASS_ARCH=2201",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.10)\nset(MORE mian.cpp)\nendif()", "mian.cpp does not exist"),
        ("if(CMAKE_GENERATOR)\nset(OTHER 1)\nendif()\nset(MORE mian.cpp)", "mian.cpp does not exist"),
        ("add_subdirectory(nosuch)", "no nosuch/CMakeLists.txt"),
        ("add_custom_target(allgather_matmul)", "the target allgather_matmul"),
    ],
)
def test_what_is_certain_to_stop_a_real_build_fails(recipe, text, message):
    with pytest.raises(Failed, match=message):
        recipe(f"{text}\n{DECLARED.replace('main.cpp', 'main.cpp ${MORE}')}")
