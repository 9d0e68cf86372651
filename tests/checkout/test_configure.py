"""Our reading of CMake's language. Where CMake is installed, it is asked too."""

import shutil
import subprocess

import pytest

from scaffold.checkout import Checkout
from scaffold.checkout.configure import configure
from scaffold.errors import Failed

VALUES = [
    ('set(A x y)\nset(N A)\nset(R "${${N}}" ${UNSET} a\\;b)', "x;y;a;b"),
    ('set(R [=[${A}]]]=] "a\\"b" -DX="y z") #[[ set(R no)\n]] # set(R no)', '${A}]];a"b;-DX="y z"'),
    ('set(R 1 CACHE STRING "")\nset(R 2 CACHE STRING "")', "1"),
    ('set(R 1 CACHE STRING "")\nset(R 2 CACHE STRING "" FORCE)', "2"),
    ('option(A "" ON)\noption(B "")\nif(A AND NOT B)\nset(R a)\nelse()\nset(R b)\nendif()', "a"),
    ("if(1 OR 0 AND 0)\nset(R a)\nelseif(1 OR (0 AND 0))\nset(R b)\nelse()\nset(R c)\nendif()", "b"),
    ('set(A b)\nset(b c)\nif("${A}" STREQUAL "b" AND ${A} STREQUAL "c")\nset(R yes)\nendif()', "yes"),
    ("if(NOT IS_ABSOLUTE ${UNSET})\nset(R yes)\nendif()", "yes"),
    ("set(L a b)\nif(b IN_LIST L AND 10 GREATER 9 AND 1.10 VERSION_GREATER 1.9)\nset(R yes)\nendif()", "yes"),
    ('if(ab12 MATCHES "b([0-9]+)" AND NOT DEFINED X)\nset(R ${CMAKE_MATCH_1})\nendif()', "12"),
    ("foreach(I RANGE 1 9 2)\nif(I EQUAL 3)\ncontinue()\nelseif(I EQUAL 7)\nbreak()\nendif()\n"
     "list(APPEND R ${I})\nendforeach()", "1;5"),
    ("set(L b a)\nforeach(I IN LISTS L ITEMS c)\nlist(PREPEND R ${I})\nendforeach()", "c;a;b"),
    ("set(L b a b c)\nlist(REMOVE_DUPLICATES L)\nlist(FILTER L EXCLUDE REGEX c)\n"
     "list(TRANSFORM L PREPEND -I OUTPUT_VARIABLE R)", "-Ib;-Ia"),
    ("function(F A)\nset(R ${ARGN} ${A} PARENT_SCOPE)\nreturn()\nset(R no PARENT_SCOPE)\nendfunction()\nf(1 2 3)",
     "2;3;1"),
    ("macro(M A)\nif(DEFINED A)\nset(R no)\nelse()\nset(R ${A})\nendif()\nendmacro()\nM(x)", "x"),
    ('cmake_parse_arguments(P "O;Q" "S" "M" u M 1 O v S 2 M 3)\n'
     'set(R ${P_O} ${P_Q} ${P_S} ${P_M} ${P_UNPARSED_ARGUMENTS})',
     "TRUE;FALSE;2;1;3;u;v"),
    ("get_filename_component(A ../b/c.x.y ABSOLUTE BASE_DIR /r/s)\nget_filename_component(B ${A} NAME_WE)\n"
     "string(TOUPPER ${B} B)\nstring(REPLACE /r /q R ${A} ${B})", "/q/b/c.x.yC"),
]  # fmt: skip
REFUSED = [
    "set(A 1",
    "set A",
    'set(A "1)',
    "set(A 1))",
    "set(A 1) set(B 2)",
    "set(A ${B)",
    "if(A)",
    "endif()",
    "if(A)\nendforeach()",
    "if(A B)\nendif()",
    "set()",
    "sett(A 1)",
    "function(F A)\nendfunction()\nF()",
    "function(F)\nF()\nendfunction()\nF()",
    "message(FATAL_ERROR no)",
]


def ours(folder, text):
    (folder / "CMakeLists.txt").write_text(f'{text}\nadd_custom_command(OUTPUT out COMMAND "${{R}}")\n')
    return configure(Checkout(folder), ".", {})


def cmake(folder, text):
    (folder / "script.cmake").write_text(f'cmake_minimum_required(VERSION 3.16)\n{text}\nmessage("${{R}}")\n')
    return subprocess.run(["cmake", "-P", "script.cmake"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("text", "value"), VALUES)
def test_values_are_cmakes(tmp_path, text, value):
    project = ours(tmp_path, text)
    assert (project.rules["out"].command, project.not_followed) == ((value,), [])
    if shutil.which("cmake"):
        assert cmake(tmp_path, text).stderr == f"{value}\n"


@pytest.mark.parametrize("text", REFUSED)
def test_what_cmake_refuses_is_refused(tmp_path, text):
    with pytest.raises(Failed, match=r"CMakeLists\.txt:\d+: CMake would stop here"):
        ours(tmp_path, text)
    if shutil.which("cmake"):
        assert cmake(tmp_path, text).returncode
