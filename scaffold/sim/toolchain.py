"""Lays the simulator out like an installation of CANN, SHMEM and torch_npu."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from scaffold.model.arch import MAX_RANKS
from scaffold.resources import cache_dir
from scaffold.sim import cache
from scaffold.sim.compiler import find_compiler
from scaffold.sim.runtime_library import INCLUDE_DIR, LIBRARY_NAME, SOURCE_DIR, runtime_library
from scaffold.sim.settings import SIMULATED

_CANN_LIBRARIES = ("runtime", "ascendcl", "graph_base", "tiling_api", "unified_dlog", "platform", "register")
_SHMEM_LIBRARIES = ("shmem", "shmem_utils", "mf_smem", "mf_hybm_core")
_LIBRARIES = (*_CANN_LIBRARIES, *_SHMEM_LIBRARIES, "torch_npu")
_TORCH_NPU = SOURCE_DIR / "python/torch_npu"
_TORCH_NPU_METADATA = {
    "METADATA": "Metadata-Version: 2.1\nName: torch_npu\nVersion: 0+simulated\n",
    # As with the real package, `import torch` imports it.
    "entry_points.txt": "[torch.backends]\ntorch_npu = torch_npu:_autoload\n",
}
SET_ENV = "# `coc-scaffold sim` has set the environment already.\ntrue\n"


def install_toolchain(progress: Callable[[str], None]) -> Path:
    """The folder that serves as both ASCEND_HOME_PATH and SHMEM_HOME_PATH."""
    library, _ = runtime_library(find_compiler(), progress)
    # -I keeps the caller's PYTHONPATH and working directory out, so this package is named outright.
    start = f"import runpy, sys; sys.path.insert(0, {str(SOURCE_DIR.parents[1])!r}); "
    start += "runpy.run_module('scaffold.sim.bisheng', run_name='__main__')"
    devices = "".join(f"echo '| {device} | simulated |'\n" for device in range(MAX_RANKS))
    scripts = {
        "tools/bisheng_compiler/bin/bisheng": f'exec {shlex.join([sys.executable, "-I", "-c", start])} "$@"\n',
        "bin/npu-smi": f"echo 'These are not NPUs: they are the CPU simulator of coc-scaffold.'\n{devices}",
        "set_env.sh": SET_ENV,
    }

    def make(home: Path) -> None:
        for name, text in scripts.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(os.fsencode(f"#!/bin/sh\n{text}"))
            (home / name).chmod(0o755)
        (home / "lib64").mkdir()
        (home / "shmem").mkdir()
        shutil.copy(library, home / "lib64")
        for name in _LIBRARIES:
            (home / f"lib64/lib{name}.so").symlink_to(LIBRARY_NAME)
        (home / "bin/bisheng").symlink_to("../tools/bisheng_compiler/bin/bisheng")
        (home / "shmem/lib").symlink_to("../lib64")
        (home / "shmem/include").symlink_to(INCLUDE_DIR)
        (home / "include").symlink_to(INCLUDE_DIR)
        (metadata := home / "python/torch_npu-0+simulated.dist-info").mkdir(parents=True)
        for name, text in _TORCH_NPU_METADATA.items():
            (metadata / name).write_text(text, encoding="ascii")
        (home / "python/torch_npu").symlink_to(_TORCH_NPU)

    layout = (scripts, _LIBRARIES, _TORCH_NPU_METADATA)
    return cache.fetch(cache.digest(library.parent.name, layout), make)[0]


def toolchain_environment(home: Path, base: Mapping[str, str]) -> dict[str, str]:
    """`base`, with the simulator in front of any real toolchain."""

    def before(variable: str, folder: str) -> str:
        return os.pathsep.join(filter(None, (str(home / folder), base.get(variable))))

    return {
        **base,
        **dict.fromkeys((SIMULATED, "ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "SHMEM_HOME_PATH"), str(home)),
        "PATH": before("PATH", "bin"),
        "LD_LIBRARY_PATH": before("LD_LIBRARY_PATH", "lib64"),
        "COC_SCAFFOLD_CACHE": str(cache_dir()),
    }


def with_torch_npu(home: Path, base: Mapping[str, str]) -> dict[str, str]:
    """`base`, with the stand-in in front of any real torch_npu. torchrun's ranks and gloo meet on the loopback."""
    return {
        "PET_LOCAL_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        **base,
        "PYTHONPATH": os.pathsep.join(filter(None, (str(home / "python"), base.get("PYTHONPATH")))),
        "COC_SIM_DEVICES": str(MAX_RANKS),
    }
