"""Makes PTO projects without the command line."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

from scaffold.render.pto import render_project
from scaffold.spec.load import parse_spec

REPO = Path(__file__).resolve().parents[2]
STANDIN = Path(__file__).with_name("standin")


def spec_text(**keys):
    return "".join(
        f"{key}: {json.dumps(value)}\n" for key, value in {"name": "g", "pattern": "pto_gemm", **keys}.items()
    )


def operator(**keys):
    return parse_spec(spec_text(**keys), "spec.yaml").operator


def write_project(op, folder):
    for file in render_project(op).files:
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.path).write_text(file.text, encoding="utf-8")
    return folder


def random_keys(seed):
    """A small spec. Any twelve seeds in a row cover each dtype with each pair of layouts."""
    draw = random.Random(seed)
    dtype = ("fp16", "bf16", "int8")[seed % 3]
    return {
        "shape": {side: draw.choice([1, draw.randint(2, 40), *draw.sample(range(41, 300), 5)]) for side in "mkn"},
        "cores": draw.choice([1, 2, 3, 7, 24]),
        "dtypes": [dtype],
        "output_dtype": "int32" if dtype == "int8" else draw.choice(["fp32", "fp16", "bf16"]),
        "layouts": {"a": ("ND", "DN")[seed % 2], "b": ("ND", "DN")[seed // 2 % 2]},
        "epilogue": [step for step in ("bias", "relu") if draw.random() < 0.5],
        "tiling": {key: draw.choice([32, 64, 96]) for key in ("baseM", "baseK", "baseN") if draw.random() < 0.5},
    }


def tool(name):
    return shutil.which(name, path=Path(sys.executable).parent) or name


def assert_formatted(folder):
    sources = [path for path in folder.rglob("*") if path.suffix in (".cpp", ".h")]
    for command in (
        [tool("clang-format"), f"--style=file:{REPO / '.clang-format'}", "--dry-run", "--Werror", *sources],
        [tool("ruff"), "check", "--no-cache", "--config", REPO / "pyproject.toml", "--extend-select=BLE", "."],
        [tool("ruff"), "format", "--no-cache", "--isolated", "--line-length=120", "--diff", "."],
    ):
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
