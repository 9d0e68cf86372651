"""The generated files' style and content."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.render.pto import render_project
from tests.pto.projects import REPO, operator, random_keys, write_project


def tool(name):
    return shutil.which(name, path=Path(sys.executable).parent) or name


def test_generated_code_is_formatted(tmp_path):
    for seed, length in enumerate([1, 12, 17, 20, 23, 26, 29, 32, 35, 38, 41, 44, 46, 47, 48, 48]):
        name = "g" * length
        write_project(operator(**random_keys(seed), name=name, package=name), tmp_path / str(seed))
    sources = [path for path in tmp_path.rglob("*") if path.suffix in (".cpp", ".h")]
    for command in (
        [tool("clang-format"), f"--style=file:{REPO / '.clang-format'}", "--dry-run", "--Werror", *sources],
        [tool("ruff"), "check", "--no-cache", "--config", REPO / "pyproject.toml", "."],
        [tool("ruff"), "format", "--no-cache", "--isolated", "--line-length=120", "--diff", "."],
    ):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(("language", "heading"), [("en", "## Tiling\n"), ("zh", "## Tiling 参数\n")])
def test_readme_has_the_tiling_table(language, heading):
    op = operator(shape={"m": 512, "k": 2048, "n": 1536}, language=language, description="<b>*x*</b> {{ y }}")
    (readme,) = (file.text for file in render_project(op).files if file.path == "README.md")
    assert heading in readme
    assert all(f"| `{key}` | {value} |" in readme for key, value in op.tiling.table().items())
    assert "<b>" not in readme
    assert "{{ y }}" in readme.replace("\\", "")


def test_one_block_per_core_has_no_flag_back_from_the_store():
    op = operator(shape={"m": 512, "k": 2048, "n": 1536})
    (source,) = (file.text for file in render_project(op).files if file.path == op.kernel_file)
    assert "PIPE_FIX, PIPE_M" not in source
    assert "pipe_barrier" not in source
