"""The steps in a project's README: build the wheel, install it and run its tests. Nothing is left in the project."""

from __future__ import annotations

import os
import subprocess
import zipfile
from collections.abc import Mapping
from pathlib import Path

from scaffold.verify.pto import tools
from scaffold.verify.request import Request


def build_install_test(project: Path, folder: Path, python: str, env: Mapping[str, str], request: Request) -> None:
    """Raises StepFailed."""
    env = {**env, "PTO_LIB_PATH": str(tools.pto_checkout()), "PYTHONDONTWRITEBYTECODE": "1"}
    request.progress("Building the wheel")
    setup = [python, "setup.py", "egg_info", "--egg-base", folder, "build", "--build-base", folder / "build"]
    tools.run_step("build", [*setup, "bdist_wheel", "--dist-dir", folder], folder, tools.BUILD_SECONDS, project, env)

    (wheel,) = folder.glob("*.whl")
    site = folder / "site-packages"
    if subprocess.run([python, "-c", "import pip"], capture_output=True, check=False).returncode == 0:
        install = [python, "-m", "pip", "--isolated", "install", "--no-index", "--no-deps", "--target", site, wheel]
        tools.run_step("install", install, folder, tools.BUILD_SECONDS, folder)
    else:
        with zipfile.ZipFile(wheel) as archive:  # Environments that uv makes have no pip.
            archive.extractall(site)

    request.progress("Testing torch.ops")
    search_path = os.pathsep.join(filter(None, (str(site), os.environ.get("PYTHONPATH"))))
    env = {**env, "PYTHONPATH": search_path, "SEED": str(request.seed)}
    tools.run_step("test", [python, "test.py"], folder, request.timeout, project / "test", env)
