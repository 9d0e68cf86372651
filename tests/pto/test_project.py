"""The generated files' style and content."""

import pytest

from scaffold.render.pto import render_project
from tests.pto.projects import assert_formatted, operator, random_keys, write_project


def test_generated_code_is_formatted(tmp_path):
    for seed, length in enumerate([1, 12, 17, 20, 23, 26, 29, 32, 35, 38, 41, 44, 46, 47, 48, 48]):
        name = "g" * length
        write_project(operator(**random_keys(seed), name=name, package=name), tmp_path / str(seed))
    assert_formatted(tmp_path)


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
