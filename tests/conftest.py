import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cli():
    """Runs coc-scaffold as a user would; `env` adds to the environment."""

    def run(*args, cwd=None, env=None):
        return subprocess.run(
            [sys.executable, "-m", "scaffold", *map(str, args)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=900,
        )

    return run
