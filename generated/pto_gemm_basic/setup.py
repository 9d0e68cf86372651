"""`python3 setup.py bdist_wheel` builds for an NPU; with PTO_BACKEND=cpu, for PTO's CPU simulator."""

import os
import platform
import shlex
import shutil
import subprocess
from pathlib import Path

import torch
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NAME = "pto_gemm_basic"
PACKAGE = "op_extension"
ROOT = Path(__file__).resolve().parent
TORCH = Path(torch.__file__).parent
BACKEND = os.environ.get("PTO_BACKEND", "npu")
CXX11_ABI = int(torch.compiled_with_cxx11_abi())
CXX_STANDARD = 20 if torch.__version__ >= (2, 10) else 17


def run(*command):
    subprocess.run([str(word) for word in command], check=True)


def pto_checkout():
    path = os.environ.get("PTO_LIB_PATH")
    if not path or not Path(path, "include/pto/pto-inst.hpp").is_file():
        raise SystemExit("Set PTO_LIB_PATH to a pto-isa checkout: the folder that holds include/pto/pto-inst.hpp.")
    return Path(path).resolve()


def build_for_npu(library, scratch):
    import torch_npu

    settings = {
        "CMAKE_CXX_STANDARD": CXX_STANDARD,
        "CXX11_ABI": CXX11_ABI,
        "PTO_LIB_PATH": pto_checkout(),
        "SOC_VERSION": os.environ.get("SOC_VERSION", "ascend910b1"),
        "TORCH_DIR": TORCH,
        "TORCH_NPU_DIR": Path(torch_npu.__file__).parent,
    }
    run("cmake", "-S", ROOT, "-B", scratch, *(f"-D{key}={value}" for key, value in settings.items()))
    run("cmake", "--build", scratch, "--parallel", os.environ.get("MAX_JOBS", os.cpu_count()))
    shutil.copy(scratch / "libops.so", library)


def build_for_cpu(library, scratch):
    # PTO's simulator needs a recent clang, and the host code needs the C++ library that PyTorch was built with.
    simulator = [*shlex.split(os.environ.get("PTO_SIM_CXX", "clang++")), "-std=c++20", "-O2", "-w", "-D__CPU_SIM"]
    simulator += [f"-I{ROOT}/csrc/cpu", f"-I{pto_checkout()}/include", "-fvisibility=hidden", "-pthread"]
    if platform.machine() == "x86_64" and {"f16c", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()):
        simulator += ["-mf16c", "-mfma"]
    simulator += ["-shared", "-fPIC", ROOT / "csrc/cpu/simulate.cpp", "-ldl"]
    run(*simulator, "-o", library.with_name(f"lib{NAME}_sim.so"))

    host = [*shlex.split(os.environ.get("CXX", "c++")), f"-std=c++{CXX_STANDARD}", "-DPTO_BACKEND_CPU"]
    host += [f"-D_GLIBCXX_USE_CXX11_ABI={CXX11_ABI}", f"-I{TORCH}/include"]
    run(*host, "-fPIC", "-c", ROOT / f"csrc/host/{NAME}_op.cpp", "-o", scratch / "op.o")
    libraries = [f"-L{library.parent}", f"-l{NAME}_sim", f"-L{TORCH}/lib", "-lc10", "-ltorch_cpu"]
    run(*host, "-shared", scratch / "op.o", *libraries, "-Wl,-rpath,$ORIGIN", "-o", library)


BUILDERS = {"npu": build_for_npu, "cpu": build_for_cpu}
if BACKEND not in BUILDERS:
    raise SystemExit(f"PTO_BACKEND is {BACKEND!r}. Set it to npu or cpu.")


class BuildOps(build_ext):
    def build_extension(self, extension):
        library = Path(self.get_ext_fullpath(extension.name)).resolve()
        scratch = Path(self.build_temp).resolve()
        for folder in (library.parent, scratch):
            folder.mkdir(parents=True, exist_ok=True)
        BUILDERS[BACKEND](library, scratch)


setup(
    name=PACKAGE,
    version="0.1.0" if BACKEND == "npu" else "0.1.0+cpu",
    description=f"torch.ops.npu.{NAME}, a GEMM written with PTO",
    packages=[PACKAGE],
    package_dir={PACKAGE: "op_extension"},
    ext_modules=[Extension(f"{PACKAGE}._ops", sources=[])],
    cmdclass={"build_ext": BuildOps},
    options={"build": {"build_base": f"build/{BACKEND}"}},
)
