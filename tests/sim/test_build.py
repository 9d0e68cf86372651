"""The toolchain: finding a compiler, rewriting launches, and the cache."""

import os
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest

from scaffold.errors import CannotRun
from scaffold.sim import cache, compiler
from scaffold.sim.build import CompileError, CppProgram, NotModelled, build
from scaffold.sim.report import Frame, read_report
from scaffold.sim.settings import Settings
from scaffold.sim.sources import rewrite_launches
from scaffold.sim.undeclared import undeclared_api

MAIN = """#include <cstdio>
#include "outer.h"
int HostValue();
int main() { Kernel<<<1, nullptr, nullptr>>>(HostValue()); }
"""
OUTER = """#include "inner.h"
inline void Kernel(int host) { if ASCEND_IS_AIC { printf("%d %d", host, VALUE); } }
"""


@pytest.fixture
def program(tmp_path):
    root = tmp_path / "a tree 树"
    (root / "include").mkdir(parents=True)
    (root / "main.cpp").write_text(MAIN)
    (root / "host.cpp").write_text("int HostValue() { return 1; }\n")
    (root / "include/outer.h").write_text(OUTER)
    (root / "include/inner.h").write_text("#define VALUE 2\n")
    return CppProgram(root, (Path("main.cpp"),), (root / "host.cpp",), (Path("include"),), (f"ID_{uuid4().hex}",))


def printed(built):
    return subprocess.run([built.executable], capture_output=True, text=True, check=True).stdout


def test_only_what_changed_is_compiled_again(program, tmp_path):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(build, [program, program])
    assert first.executable == second.executable
    assert printed(first) == "1 2"
    assert build(program).compiled == 0

    moved = shutil.copytree(program.root, tmp_path / "elsewhere")
    assert build(program._replace(root=moved, host_sources=(moved / "host.cpp",))).compiled == 0

    (program.root / "include/inner.h").write_text("#define VALUE 3\n")
    edited = build(program)
    assert (printed(edited), edited.compiled) == ("1 3", 2)

    (program.root / "outer.h").write_text(OUTER.replace("VALUE", "4"))
    assert printed(build(program)) == "1 4"


@pytest.mark.parametrize(
    "text",
    [
        '#define NAME "late.h"\n#include NAME\n',
        "#define QUOTE(name) #name\n#include QUOTE(late.h)\n",
        '#include /* why not */ "late.h"\n',
        '#/* why not */include "late.h"\n',
    ],
)
def test_the_cache_follows_a_header_that_only_the_preprocessor_can_name(program, text):
    program = host_only(program, text)
    for value in (3, 44):
        (program.root / "include/late.h").write_text(f"#define VALUE {value}\n")
        assert printed(build(program)) == str(value)
    assert build(program).compiled == 0
    if not text.startswith("#/"):
        (program.root / "late.h").write_text("#define VALUE 5\n")
        assert printed(build(program)) == "5"


@pytest.mark.parametrize("name", ['"late.h"', "<late.h>", "NAME"])
def test_the_cache_follows_has_include(program, name):
    text = f'#define NAME "late.h"\n#if __has_include({name})\n#define VALUE 1\n#else\n#define VALUE 0\n#endif\n'
    program = host_only(program, text)
    assert printed(build(program)) == "0"
    (program.root / "include/late.h").touch()
    assert printed(build(program)) == "1"
    (program.root / "include/late.h").unlink()
    assert printed(build(program)) == "0"


def host_only(program, text):
    (program.root / "host.cpp").write_text(f'{text}#include <stdio.h>\nint main() {{ printf("%d", VALUE); }}\n')
    return program._replace(kernel_sources=())


def test_a_launch_in_a_header_that_a_definition_names_is_rewritten(program):
    (program.root / "include/main.h").write_text(MAIN)
    (program.root / "main.cpp").write_text("#include HEADER\n")
    assert printed(build(program._replace(defines=('HEADER="main.h"',)))) == "1 2"


def test_precompiled_headers_do_not_hide_a_forgotten_include(program):
    headers = "".join(f"#include <{name}>\n" for name in ("cmath", "cstring", "cstdlib", "limits", "utility"))
    (program.root / "main.cpp").write_text(headers + MAIN)
    built = build(program)
    assert printed(built) == "1 2"
    (program.root / "main.cpp").write_text(headers + MAIN + "std::map<int, int> table;\n")
    with pytest.raises(CompileError, match="'map'"):
        build(program)


def test_a_file_saved_during_the_build_does_not_poison_the_cache(program):
    header = program.root / "include/inner.h"
    saves = iter(["#define VALUE 5\n"])

    def save(message):
        if message == "Compiling main.cpp" and (text := next(saves, None)):
            header.write_text(text)

    assert printed(build(program, save)) == "1 5"
    header.write_text("#define VALUE 2\n")
    assert printed(build(program)) == "1 2"


def test_an_overlay_replaces_or_adds_files_and_reports_name_them(program, tmp_path):
    text = "#include <cstdio>\nvoid Kernel(int)\n{\n    AscendC::CrossCoreWaitFlag(1);\n}\n"
    overlay = {Path("include/outer.h"): '#include "new/kernel.h"\n', program.root / "include/new/kernel.h": text}
    built = build(program._replace(overlay=overlay))
    subprocess.run([built.executable], env=Settings().environment(tmp_path), capture_output=True)
    [deadlock] = read_report(tmp_path).findings
    assert {side.where for side in deadlock.sides} == {Frame("include/new/kernel.h", 4)}
    assert (program.root / "include/outer.h").read_text() == OUTER


def test_a_report_points_past_the_libraries(program, tmp_path):
    overlay = {
        Path("3rdparty/library.h"): "inline void Wait() { AscendC::CrossCoreWaitFlag(1); }\n",
        Path("include/outer.h"): '#include "../3rdparty/library.h"\n\ninline void Kernel(int) { Wait(); }\n',
    }
    subprocess.run([build(program._replace(overlay=overlay)).executable], env=Settings().environment(tmp_path))
    side = read_report(tmp_path).findings[0].sides[0]
    assert side.where == Frame("include/outer.h", 3)
    assert side.chain == (Frame("3rdparty/library.h", 1), side.where, Frame("main.cpp", 4))


def test_compile_errors_name_the_users_file_and_line(program):
    (program.root / "main.cpp").write_text(MAIN + "int broken = missing;\n")
    with pytest.raises(CompileError, match=r"\nmain\.cpp:5:14: error: .*'missing'"):
        build(program)
    with pytest.raises(CompileError, match=r"absent\.cpp: This source file is missing"):
        build(program._replace(host_sources=(Path("absent.cpp"),)))


def test_a_real_api_that_is_not_declared_is_a_gap_and_a_typo_is_not(program):
    for name, error in (("Cosh", NotModelled), ("Coshh", CompileError)):
        text = f"#include <kernel_operator.h>\nvoid Kernel(int) {{ AscendC::{name}(8); }}\n"
        with pytest.raises(error, match=rf"outer\.h:2:.*{name}"):
            build(program._replace(overlay={Path("include/outer.h"): text}))


@pytest.mark.parametrize(
    ("error", "api"),
    [
        ("use of undeclared identifier 'SoftMax'", "SoftMax"),
        ("no member named 'Sin' in namespace 'AscendC'; did you mean 'Min'?", "Sin"),
        ("no template named 'TBufPool' in namespace 'AscendC'", "TBufPool"),
        ("no member named 'SetShapeInfo' in 'AscendC::LocalTensor<float>'", "SetShapeInfo"),
        ("no member named 'Pack' in namespace 'AscendC::MicroAPI'", "MicroAPI::Pack"),
        ("use of undeclared identifier 'aclshmem_int32_atomic_add'", "aclshmem_int32_atomic_add"),
        ("'lib/matmul_intf.h' file not found", "lib/matmul_intf.h"),
        ("use of undeclared identifier 'aclshmem_barier_all'", None),
        ("no member named 'Mean' in 'MyKernel'", None),
        ("use of undeclared identifier 'Round'; did you mean 'Mine::Round'?", None),
        ("expected ';'\nk.h:2:1: error: use of undeclared identifier 'SoftMax'", None),
    ],
)
def test_which_compile_errors_are_gaps(error, api):
    assert undeclared_api(f"In file included from main.cpp:1:\nk.h:1:1: error: {error}") == api


@pytest.mark.parametrize(
    ("before", "kernel", "grid"),
    [
        ("", "k", "1"),
        ("x = 1; ", "::a::b<c<d>, (1 > 2)>::k<half>\n    ", "n, nullptr,\n s"),
        ("if (a) f(); else ", "::k", "n >> 1, nullptr, s"),
        ("#define GO \\\n ", "k<T> \\\n", "Blocks<T>(), 0, s"),
    ],
)
def test_launches_are_rewritten_within_their_lines(before, kernel, grid):
    source = f"{before}{kernel}<<<{grid}>>>(a, b);"
    call = f"::coc::sim::Launcher([](auto &...cocSimArguments) {{ {kernel}(cocSimArguments...); }}, {grid})"
    assert rewrite_launches(source.encode()).decode() == f"{before}{call}(a, b);"


@pytest.mark.parametrize(
    "source", ["// k<<<1>>>(a)", "/* k<<<1>>>(a) */", 'puts("k<<<1>>>(a)");', "operator<<<A<B<C>>>(x);"]
)
def test_what_only_looks_like_a_launch_stays(source):
    assert rewrite_launches(source.encode()) == source.encode()


def fake_clang(folder, name, major):
    (folder / name).write_text(f"#!/bin/sh\necho version {major} 0 1\n")
    (folder / name).chmod(0o755)


def test_the_newest_clang_that_is_new_enough_wins(tmp_path, monkeypatch):
    monkeypatch.delenv("COC_SCAFFOLD_CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name, major in (("clang++", 11), ("clang++-16", 16), ("clang++-20", 20), ("clang++-9", 9)):
        fake_clang(tmp_path, name, major)
    assert str(compiler.find_compiler()) == f"clang 20.0.1 ({tmp_path / 'clang++-20'})"


def test_no_compiler_is_an_error_with_a_hint(tmp_path, monkeypatch):
    monkeypatch.delenv("COC_SCAFFOLD_CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(compiler.importlib.util, "find_spec", lambda name: None)
    fake_clang(tmp_path, "clang++", 11)
    with pytest.raises(CannotRun, match=r"(?s)Too old.*clang\+\+.*pip install ziglang"):
        compiler.find_compiler()


def test_the_cache_keeps_nothing_of_a_failed_build(tmp_path, monkeypatch):
    monkeypatch.setenv("COC_SCAFFOLD_CACHE", str(tmp_path))

    def fail(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.fetch("key", fail)
    assert list(cache.store_dir().iterdir()) == []


@pytest.mark.parametrize("step", ["-c", "-rdynamic"])
def test_a_compiler_or_linker_that_finds_the_disk_full_says_so(program, tmp_path, monkeypatch, step):
    build(program._replace(kernel_sources=(), shared=True))
    real = compiler.find_compiler()
    script = tmp_path / "compiler"
    script.write_text(
        f'#!/bin/sh\ncase " $* " in *" {step} "*) echo x | cat >/dev/full; exit;; esac\n'
        f'exec {shlex.join(real.command)} "$@"\n'
    )
    script.chmod(0o755)
    monkeypatch.setattr("scaffold.sim.build.find_compiler", lambda: real._replace(command=(str(script),)))
    with pytest.raises(CannotRun, match="the disk is full"):
        build(program)


def test_a_linker_that_dies_without_a_word_on_a_full_disk_says_so(tmp_path, monkeypatch):
    cache.store_dir().mkdir(parents=True, exist_ok=True)
    killed = compiler.Compiler(("sh", "-c", "kill -BUS $$"), "a linker")
    with pytest.raises(compiler.CompilerFailed):
        killed.run([], tmp_path)
    usage = shutil.disk_usage(tmp_path)._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(CannotRun, match="the disk is full"):
        killed.run([], tmp_path)


def test_our_own_write_to_a_full_disk_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("COC_SCAFFOLD_CACHE", str(tmp_path))
    with pytest.raises(CannotRun, match="the disk is full"):
        cache.fetch("key", lambda folder: Path("/dev/full").write_bytes(b"x"))


def test_many_askers_make_an_entry_once(tmp_path, monkeypatch):
    monkeypatch.setenv("COC_SCAFFOLD_CACHE", str(tmp_path))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: cache.fetch("key", lambda folder: time.sleep(0.05)), range(16)))
    assert sum(made for _, made in results) == 1


def test_the_cache_drops_the_least_recently_used_but_nothing_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("COC_SCAFFOLD_CACHE", str(tmp_path))
    for key, days in (("oldest", 3), ("old", 2), ("fresh", 0)):
        folder, _ = cache.fetch(key, lambda folder: (folder / "data").write_bytes(bytes(100)))
        for path in folder.iterdir():
            os.utime(path, (time.time() - days * 86400,) * 2)
    cache.trim(250)
    assert sorted(path.name for path in cache.store_dir().iterdir()) == ["fresh", "old"]
    cache.trim(0)
    assert [path.name for path in cache.store_dir().iterdir()] == ["fresh"]
