"""The device check's rules. Each line that ends in `// rule` must be reported under that rule, and no other line."""

import re
from pathlib import Path

import pytest

from scaffold.errors import CannotRun, Location
from scaffold.model.arch import ASCEND950, ATLAS_A2
from scaffold.sim.build import Built, CppProgram, build
from scaffold.sim.compiler import find_compiler
from scaffold.sim.device import DeviceRule, check_device_code
from scaffold.sim.device.ir import Module
from scaffold.sim.objects import compile_unit
from scaffold.sim.units import units_of

SAMPLES = Path(__file__).parent / "device"
MARKED = re.compile(rf"  // ({'|'.join(rule.value for rule in DeviceRule)})$")


def check(root, source, arch=ATLAS_A2):
    return check_device_code([build(CppProgram(root, (Path(source),), arch=arch, shared=True))])


def expected(source):
    lines = enumerate((SAMPLES / source).read_text().splitlines(), 1)
    return {(source, number, mark[1]) for number, line in lines if (mark := MARKED.search(line))}


def reported(findings):
    return {(each.sites[0].file, each.sites[0].line, each.rule.value) for each in findings}


def test_the_samples_break_every_rule():
    assert {rule for _, _, rule in expected("rejected.cpp")} == {rule.value for rule in DeviceRule}


def test_each_breach_is_reported_at_its_line_with_its_rule():
    findings = check(SAMPLES, "rejected.cpp")
    assert reported(findings) == expected("rejected.cpp")
    assert all("__gm__" in each.cause for each in findings if each.rule is DeviceRule.ADDRESS_SPACE)


def test_ascend950_computes_with_half_and_bfloat16():
    only_on_a2 = (DeviceRule.HALF.value, DeviceRule.BFLOAT16.value)
    others = {each for each in expected("rejected.cpp") if each[2] not in only_on_a2}
    assert reported(check(SAMPLES, "rejected.cpp", ASCEND950)) == others


def test_ziglang_finds_the_same(monkeypatch):
    """Nothing is linked, so it need not build its C++ library."""
    monkeypatch.setenv("COC_SCAFFOLD_CXX", "ziglang")
    for source in ("rejected.cpp", "accepted.cpp"):
        units = units_of(CppProgram(SAMPLES, (Path(source),)))
        objects = tuple((unit, compile_unit(find_compiler(), unit, print)[0]) for unit in units)
        assert reported(check_device_code([Built(Path(), 0, objects)])) == expected(source)


def test_what_the_reference_allows_is_not_reported():
    assert check(SAMPLES, "accepted.cpp") == []


def test_a_vector_function_is_checked_and_its_registers_take_no_stack():
    assert reported(check(SAMPLES, "registers.cpp", ASCEND950)) == expected("registers.cpp")


def test_a_breach_inside_a_library_points_at_the_line_that_led_there(tmp_path):
    root = tmp_path / "a tree 树"
    (root / "3rdparty").mkdir(parents=True)
    (root / "3rdparty/library.h").write_text(
        "template <class T> CATLASS_DEVICE float Ratio(T a) { return a * 0.5f; }\n"
        "template <class T> CATLASS_DEVICE void Keep(T *p) { GM_ADDR q = p; }\n"
    )
    (root / "源.cpp").write_text(
        '#include "3rdparty/library.h"\n'
        "CATLASS_GLOBAL void Kernel(uint32_t n) {\n"
        "    Ratio(1); Ratio(n);\n"
        "    uint8_t local; Keep(&local);\n"
        "}\n"
        "void Launch() { Kernel<<<1>>>(1U); }\n"
    )
    assert [(each.rule, each.sites) for each in check(root, "源.cpp")] == [
        (DeviceRule.UNSIGNED_FLOAT, (Location("源.cpp", 3), Location("3rdparty/library.h", 1))),
        (DeviceRule.ADDRESS_SPACE, (Location("源.cpp", 4), Location("3rdparty/library.h", 2))),
    ]


def test_only_upstreams_own_accessors_may_be_unmarked(tmp_path):
    scheduler = "include/catccos/dgemm/block/block_scheduler_reducescatter_alltoallv.hpp"
    added = "include/catccos/epilogue/math.hpp"
    files = {
        scheduler: "inline int GetBlockGrid() { return 1; }\ninline int Added() { return 2; }\n",
        added: "inline int GetFinishedLoops() { return 3; }\n",
        "main.cpp": f'#include "{scheduler}"\n#include "{added}"\n'
        "CATLASS_GLOBAL void Kernel() { GetBlockGrid(); Added(); GetFinishedLoops(); }\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert reported(check(tmp_path, "main.cpp")) == {(scheduler, 2, "host-function"), (added, 1, "host-function")}


def test_it_judges_what_was_compiled_even_if_the_file_was_saved_since(tmp_path):
    text = f"CATLASS_GLOBAL void Kernel(GM_ADDR p) {{ uint8_t *q = p; }}\n// {tmp_path}\n"
    (tmp_path / "main.cpp").write_text(text)
    built = build(CppProgram(tmp_path, (Path("main.cpp"),), shared=True))
    (tmp_path / "main.cpp").write_text("\n")
    assert reported(check_device_code([built])) == {("main.cpp", 1, "address-space")}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("void Kernel() {}\nvoid Launch() { Kernel<<<1>>>(); }\n", "found no kernel"),
        (
            "template <class T> CATLASS_GLOBAL void Kernel(T) {}\n"
            "template <class T> void Launch(T p) { auto q = static_cast<GM_ADDR>(p); Kernel<<<1>>>(*q); }\n"
            "void Start(uint8_t *p) { Launch(p); }\n",
            "did not get to every kernel",
        ),
    ],
)
def test_a_kernel_that_was_not_read_is_no_pass(tmp_path, text, reason):
    (tmp_path / "main.cpp").write_text(text)
    with pytest.raises(CannotRun, match=reason):
        check(tmp_path, "main.cpp")


@pytest.mark.parametrize(
    ("type_text", "size"),
    [("i1", 1), ("[3 x [5 x half]], align 2", 30), ('%"struct.a::b"', 24), ("<{ i8, i64 }>", 9), ("{}", 0)],
)
def test_types_have_the_sizes_that_c_gives_them(type_text, size):
    assert Module('%"struct.a::b" = type { i8, ptr, [3 x i16] }\n').size_of(type_text) == size
