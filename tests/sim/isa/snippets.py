"""Snippets of Ascend C that run on the simulator. See bench.cpp for the names that they may use.

Make them while the module is imported: all of them go into one program per architecture, on the first run.
"""

import functools
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

from scaffold.model.arch import ASCEND950, ATLAS_A2
from scaffold.sim.build import CompileError, CppProgram, build
from scaffold.sim.report import read_report
from scaffold.sim.settings import Settings

A2, A950 = ATLAS_A2, ASCEND950
BF16 = ml_dtypes.bfloat16
DTYPES = {
    "half": np.float16,
    "bfloat16_t": BF16,
    "float": np.float32,
    **{f"{name}_t": np.dtype(name).type for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")},
}
ARRAY_BYTES = 32 * 1024

_sources = {A2: [], A950: []}


class Snippet(NamedTuple):
    arch: object
    number: int

    def __call__(self, x=(), y=(), *, z, dry=False):
        """Runs it on the arrays, and returns what became of z."""
        result, errors = self._run(x, y, z, dry=dry)
        assert not errors, "\n".join(map(str, errors))
        return np.frombuffer(result, z.dtype, z.size).reshape(z.shape)

    def error(self):
        """Runs it on zeros, and returns the first error."""
        _, errors = self._run((), (), ())
        assert errors
        return errors[0]

    def _run(self, *arrays, dry=False):
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "arrays")
            data.write_bytes(b"".join(np.asarray(array).tobytes().ljust(ARRAY_BYTES, b"\0") for array in arrays))
            assert data.stat().st_size == 3 * ARRAY_BYTES
            program = _program(self.arch)
            if isinstance(program, CompileError):
                pytest.fail(str(program), pytrace=False)
            command = [program, str(self.number), data]
            done = subprocess.run(
                command, env=Settings(dry=dry).environment(Path(folder)), capture_output=True, timeout=120
            )
            errors = read_report(Path(folder)).errors
            assert bool(done.returncode) == bool(errors), done.stderr
            return data.read_bytes(), errors


def vector(code, arch=A2):
    """For a vector core, with x, y and z in UB."""
    return _add(arch, "AIV, true", code)


def registers(code):
    """For a vector core of Ascend950, with x, y and z in UB and the names of MicroAPI."""
    return vector(f"using namespace MicroAPI; {code}", A950)


def dma(code, arch=A2):
    """For a vector core, with nothing in UB."""
    return _add(arch, "AIV, false", code)


def cube(code, arch=A2):
    return _add(arch, "AIC, false", code)


def cube_then_vectors(first, second, arch):
    """`second` runs on both vector cores, once the cube core has finished `first`."""
    return _add(arch, "MIX, false", f"if ASCEND_IS_AIC {{ {first}; }} AfterTheCube(); if ASCEND_IS_AIV {{ {second}; }}")


def integers(shape, dtype, limit=8, seed=0):
    """Whole numbers up to `limit`, of both signs if `dtype` has them."""
    low = 0 if np.dtype(dtype).kind == "u" else -limit
    return np.random.default_rng(seed).integers(low, limit + 1, shape).astype(dtype)


def _add(arch, kind, code):
    _sources[arch].append(f"{{{kind}, [](GM_ADDR arrays) {{ {code}; }}}},")
    return Snippet(arch, len(_sources[arch]) - 1)


@functools.cache
def _program(arch):
    table = "\n".join(["const Snippet SNIPPETS[] = {", *_sources[arch], "};"])
    overlay = {Path("snippets.h"): table}
    try:
        return build(CppProgram(Path(__file__).parent, (Path("bench.cpp"),), arch=arch, overlay=overlay)).executable
    except CompileError as error:
        return error  # so that each test does not compile it again
