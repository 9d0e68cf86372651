"""Miniature trees in each of the layouts that CATCCOS has had. They hold the touch points and nothing else."""

from typing import NamedTuple

import pytest

from scaffold.checkout import Checkout, TouchPoints
from scaffold.model.arch import ATLAS_A2
from scaffold.model.dtypes import BF16, FP16
from scaffold.model.names import Names
from scaffold.model.wiring import Launcher, Listing, Phrase, Wiring

DT = "tests/dynamic_tiling"
LICENCE = "/*\n * Copyright (c) 2031 Example Ltd.\n *\n * Licensed to nobody.\n */\n"


class Layout(NamedTuple):
    info: str = "utils"
    hosts: str = f"{DT}/include"
    block_num: bool = True
    a5: bool = True
    mx_files: bool = False
    modern: bool = False
    """Sorted includes, tight braces, and a table of operators."""
    windows_impl: bool = False


LAYOUTS = {
    "first": Layout("examples/utils", "examples", block_num=False, a5=False, windows_impl=True),
    "block-num": Layout(hosts="examples", a5=False),
    "a5": Layout(),
    "mx": Layout(mx_files=True),
    "modern": Layout(modern=True),
}

RUN_SH = """#!/bin/bash
case "$#" in
  3) MODE=0 ;;
esac
if [ "$MODE" = "0" ]; then
    while read -r M K N; do
        case "$KERNEL_NAME" in
            "zz"|"aa")
                python3 make.py "$KERNEL_NAME"
                ;;
        esac
        start_ranks
        if [ "$KERNEL_NAME" = "zz" -o \\
             "$KERNEL_NAME" = "old" ]; then
            python3 verify.py gathered
        else
            python3 verify.py summed
        fi
    done
else
    case "$KERNEL_NAME" in
        "zz")
            python3 table.py
            ;;
    esac
fi
"""

OPERATORS_MD = """# Operators

| Operator | Registry name | Communication | Data types | Platform | Kernel header | Example |
|---|---|---|---|---|---|---|
| Z | `Zeta` | AllGather | FP16 | Atlas A2/A3 | `z.hpp` | [zeta](../examples/zeta/README.md) |

## Newer parts

| Operator | Registry name | Communication | Data types | Platform | Kernel header | Example |
|---|---|---|---|---|---|---|
| B | `Big` | AllGather | FP16 | Atlas 350 | `b.hpp` | [big](../examples/big/)* |
"""


def _impl(dtype, order):
    includes = "".join(f'#include "{name}/{name}_device.h"\n' for name in order)
    return (
        f'{LICENCE}{includes}\n#ifdef RDMA_TRANSPORT\n#include "far/far_device.h"\n#endif\n\n'
        "using Element = half;\nusing Unused = float;\n\n"
        "template <class Config>\nstatic void Helper(void *stream)\n"
        "{\n    Kernel<Element><<<1, nullptr, stream>>>();\n}\n\n"
        f"void LaunchZeta{dtype}(void *stream)\n{{\n    Helper<ZetaConfig>(stream);\n}}\n\n"
        f"#ifdef RDMA_TRANSPORT\nvoid LaunchFar{dtype}(void *stream) {{}}\n#endif\n"
    )


def _files(layout):
    order = ["alpha", "zeta"] if layout.modern else ["zeta", "alpha"]
    pad = "" if layout.modern else " "

    def a5(text):
        return f"\n#ifdef CATCCOS_ENABLE_A5_BUILD\n{text}\n#endif\n" if layout.a5 else ""

    files = {
        "include/catccos/dgemm/device/device_dgemm.hpp": "class DeviceDGemm {};\n",
        "include/catccos/dgemm/kernel/odd_file.hpp": "#define HAS_MACRO 1\nclass OddClass {};\n// ONLY_A_COMMENT\n",
        "examples/zeta/zeta_host.h": f"{LICENCE}#pragma once\nclass RenamedOperator {{}};\n",
        "examples/zeta/CMakeLists.txt": "catccos_example_add_executable(zeta_wide SOURCES main.cpp)\n",
        "examples/CMakeLists.txt": (
            "foreach(SOURCE ${SOURCES})\nendforeach()\n"
            "foreach(EXAMPLE\n    zeta  # (the first)\n    alpha\n)\n    add_subdirectory(${EXAMPLE})\nendforeach()\n"
        ),
        "examples/run_all_examples.sh": 'EXAMPLES=(\n    "zeta" \n)\n',
        f"{layout.info}/info.h": (
            f"{LICENCE}#ifndef INFO_H\n#define INFO_H\nconstexpr int STAGES = 2;\n"
            "enum CocCommType {\n    ZETA = 0,\n    ALPHA,\n    TYPE_NUM,\n    UNKNOWN\n};\n"
            'const std::map<std::string, CocCommType> CommTypeMap = {\n    {"zz", CocCommType::ZETA},\n'
            '    {"aa", CocCommType::ALPHA},\n    // 继续添加\n};\n'
            "const std::map<CocCommType, std::string> CommTypeOpNameMap = {\n"
            f'    {{{pad}ZETA, "Zeta"{pad}}},\n    {{{pad}ALPHA, "Alpha"{pad}}},\n}};\n#endif\n'
        ),
        f"{layout.hosts}/operator_host.h": (
            "#ifndef HOSTS_H\n#define HOSTS_H\n\n"
            + "".join(f'#include "{name}/{name}_host.h"\n' for name in order)
            + a5('#include "big/big_host.h"')
            + "\n#endif"
        ),
        f"{DT}/include/launch_map.h": (
            "#ifndef MAP_H\n#define MAP_H\n"
            f"using KernelFuncPtr = void (*)(void *, {'int, ' * layout.block_num}long, P &, char *,\n"
            "    char *, T &, int, int);\n#define REGISTER_KERNEL_FUNC(a, b, c) \\\n    void Launch##a##c();\n\n"
            "REGISTER_KERNEL_FUNC(Zeta, ZETA, FP16);\n\nREGISTER_KERNEL_FUNC(Zeta, ZETA, BF16);\n\n"
            "#ifdef RDMA_TRANSPORT\nREGISTER_KERNEL_FUNC(Far, FAR, FP16);\n#endif\n"
            + a5("REGISTER_KERNEL_FUNC(Big, BIG, FP16);")
            + "#undef REGISTER_KERNEL_FUNC\n#endif\n"
        ),
        f"{DT}/scripts/run.sh": RUN_SH,
        f"{DT}/README.md": "| 参数 |\n|--|\n| 缩写 |\n\n| 算子缩写 | 算子类型 |\n|--|--|\n| zz | ZETA |\n\nEnd\n",
    }
    for dtype in ("fp16", "bf16"):
        text = _impl(dtype.upper(), order)
        files[f"{DT}/impl/kernel_{dtype}.cpp"] = text.rstrip().replace("\n", "\r\n") if layout.windows_impl else text
        if layout.a5:
            files[f"{DT}/impl/kernel_{dtype}_ascend950.cpp"] = f"{LICENCE}using Element = half;\n"
    if layout.mx_files:
        files[f"{DT}/impl/mxfp8_kernel_fp16_ascend950.cpp"] = "void LaunchMxFP16() {}\n"
    if layout.modern:
        files["docs/operators.md"] = OPERATORS_MD
    return files


class Tree:
    def __init__(self, root, layout):
        self.root = root
        for path, text in _files(layout).items():
            self.write(path, text.encode())

    @property
    def points(self):
        return TouchPoints(Checkout.find(self.root))

    def write(self, path, data):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(data)

    def edit(self, path, old, new):
        data = (self.root / path).read_bytes()
        assert old in data
        self.write(path, data.replace(old, new))

    def snapshot(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files}

    def add(self, wiring):
        points = self.points
        blocks = points.blocks(wiring)
        for path, data in points.add(blocks).items():
            self.write(path, data)
        return blocks

    def remove(self, blocks):
        points = self.points
        for block in blocks:
            point = points[block.point]
            self.write(point.path, point.remove(points.checkout.read(point.path), block.key))

    def text(self, path):
        return (self.root / path).read_bytes().decode()


@pytest.fixture(scope="session")
def make_tree(tmp_path_factory):
    return lambda layout="modern": Tree(tmp_path_factory.mktemp("树 tree"), LAYOUTS[layout])


@pytest.fixture(params=LAYOUTS)
def any_tree(request, make_tree):
    return make_tree(request.param)


@pytest.fixture
def tree(make_tree):
    return make_tree()


@pytest.fixture(scope="session")
def wiring():
    def make(name="my_op", arch=ATLAS_A2, dtypes=(FP16, BF16), summary="MatMul + AllReduce"):
        names = Names.derive(name, name.replace("_", ""))
        launchers = tuple(
            Launcher(dtype, f"// Picks a tile.\nvoid {names.launcher(dtype)}(void *stream)\n{{\n    Go();\n\n}}\n")
            for dtype in dtypes
        )
        listing = Listing(summary, Phrase.of("AllReduce"), "/".join(each.enum for each in dtypes))
        return Wiring(names, arch, launchers, f"make {name}", f"compare {name}", listing, gate=True)

    return make
