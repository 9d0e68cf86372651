"""The wheel is the whole product."""

import compileall
import os
import subprocess
import sys
import zipfile

from tools.matrix import ROOT


def test_the_wheel_works_outside_the_checkout(cli, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        shipped = set(archive.namelist())

    def files(folder):
        found = (path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(ROOT).as_posix() for path in found}

    assert files("scaffold") | {f"scaffold/{path}" for path in files("templates")} <= shipped

    assert compileall.compile_dir(tmp_path / "site/scaffold/templates", quiet=1)  # As pip does.
    assert list((tmp_path / "site/scaffold/templates").rglob("*.pyc"))
    env = {"PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "from scaffold.resources import templates_dir; print(templates_dir())"]
    found = subprocess.check_output(where, cwd=tmp_path, env={**os.environ, **env}, text=True)
    assert found.strip() == str(tmp_path / "site/scaffold/templates")
    assert cli("init", "tree", cwd=tmp_path, env=env).returncode == 0
    assert not list((tmp_path / "tree").rglob("__pycache__"))
    assert cli("new", "my_gemm", "--pattern", "pto_gemm", "--root", "gemm", cwd=tmp_path, env=env).returncode == 0
    assert cli("new", "myop", "--abbr", "myop", cwd=tmp_path / "tree", env=env).returncode == 0
    assert cli("check", cwd=tmp_path / "tree", env=env).returncode == 0


def test_the_shell_completes_commands_and_flags():
    def completions(*words):
        typed = {"COMP_WORDS": " ".join(("coc-scaffold", *words)), "COMP_CWORD": str(len(words))}
        env = {**os.environ, **typed, "_COC_SCAFFOLD_COMPLETE": "complete_bash"}
        return subprocess.check_output([sys.executable, "-m", "scaffold"], env=env, text=True).split()

    assert completions("ve") == ["verify"]
    assert completions("new", "--epi") == ["--epilogue"]
    assert completions("verify", "--backend", "s") == ["sim"]
    assert completions("new", "--pattern", "allg") == ["allgather_matmul", "allgather"]
    assert completions("new", "--arch", "as") == ["ascend950"]
    assert completions("new", "--dtype", "int") == ["int8", "int4"]
    assert completions("new", "--epilogue", "rms") == ["rmsnorm"]
