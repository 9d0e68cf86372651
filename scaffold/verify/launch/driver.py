"""The harness with templates/verify/driver.cpp for its main.cpp, and the words in which that is asked."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from scaffold.checkout import Checkout, TouchPoints, isolate
from scaffold.checkout.points.variants import EngineChoice
from scaffold.model.arch import Arch
from scaffold.model.dtypes import DType
from scaffold.model.names import Names
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.resources import templates_dir
from scaffold.verify.backends import Target


def harness_of(
    checkout: Checkout, names: Names, arch: Arch, dtypes: Collection[DType], *, driver: bool = True
) -> Target:
    """The harness with only this operator in these dtypes, and by default with our driver for its main.cpp."""
    points = TouchPoints(checkout)
    files = isolate(points, [names])
    wanted = "|".join(dtype.enum for dtype in dtypes).encode()
    files[checkout.launch_map] = re.sub(
        rb"(?m)^[ \t]*REGISTER_KERNEL_FUNC\s*\(\s*\w+\s*,[^,)]+,\s*(?!(?:%b)\b)\w+\s*\)" % wanted,
        lambda other: b"\n" * other[0].count(b"\n"),
        files[checkout.launch_map],
    )
    for path in checkout.impl_files:
        if not re.search(rb"\bLaunch\w+(?:%b)\s*\(" % wanted, files.get(path, b"")):
            files[path] = b""
    if driver:
        setting = b"" if checkout.launcher_takes_block_num else b"#define COC_VERIFY_FIXED_CORE_COUNT\n"
        choices = {each.key: each.value for point in points.all(EngineChoice) for each in point.entries()}
        if engine := choices.get(names.enum):
            setting += f"#define COC_VERIFY_ENGINE {engine}\n".encode()
        files[checkout.harness_main] = setting + (templates_dir() / "verify" / "driver.cpp").read_bytes()
    return Target(checkout, names, arch, files)


def problem_words(w: Workload) -> str:
    return f"{w.m} {w.n} {w.k} {w.trans_a:d} {w.trans_b:d} {w.experts}"


def tiling_words(tiling: Tiling) -> str:
    tile, comm = tiling
    fields = (tile.m, tile.n, tile.k, comm.interval, comm.tile_m, comm.block_m, comm.npu_split, comm.data_split)
    return " ".join(map(str, fields))


def read_tilings(words: str, compiled: Sequence[Tile]) -> list[Tiling]:
    """From the reply to `search`. The harness's m0 picks one of the compiled tiles, whatever its other sides are."""
    tiles = {tile.m: tile for tile in compiled}
    fields = (map(int, tiling.split(",")) for tiling in words.split())
    return [
        Tiling(tiles.get(m0, Tile(m0, n0, k0, k0)), Comm(interval, tile_m, block_m, data_split, npu_split))
        for m0, n0, k0, interval, tile_m, block_m, npu_split, data_split in fields
    ]
