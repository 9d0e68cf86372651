import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

# The checkout's scripts call python3 and coc-scaffold by name, whether or not the environment is activated.
os.environ["PATH"] = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_a_skip_in_ci((yield))


def fail_a_skip_in_ci(report):
    """CI installs everything that a test needs, so there a skipped test is one that silently proves nothing."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI", "").lower() in ("true", "1"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {report.longrepr[2]}"
    return report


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


@pytest.fixture(scope="session")
def git():
    """Runs git in a folder, whatever the user's configuration, and returns its output."""
    alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]

    def run(folder, *args, stdin=None):
        command = ["git", *identity, *map(str, args)]
        done = subprocess.run(command, cwd=folder, env={**os.environ, **alone}, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode(errors="surrogateescape")

    return run


@pytest.fixture(scope="session")
def make_sandbox(tmp_path_factory, cli, git):
    """Copies one sandbox, made once and committed to git, to the given path or to a new one."""
    original = tmp_path_factory.mktemp("original") / "sandbox"
    made = cli("init", original)
    assert made.returncode == 0, made.stderr
    git(original, "init", "-q", "--template=", "-b", "main")
    git(original, "add", ".")
    git(original, "commit", "-qm", "Sandbox")
    git(original, "gc", "-q")

    def copy(folder=None):
        return shutil.copytree(original, folder or tmp_path_factory.mktemp("copy") / "sandbox")

    return copy


@pytest.fixture
def sandbox(make_sandbox, tmp_path):
    """The root of a sandbox of the test's own."""
    return make_sandbox(tmp_path / "sandbox")


@pytest.fixture
def dumped(cli, sandbox, tmp_path):
    """Generates a spec of operators/ and passes one case of `verify`. Returns each rank's arrays, in float64."""

    def run(name, case, *flags):
        commands = [("verify", name, "--backend", "sim", "--case", case, "--dump", tmp_path / "dump", *flags)]
        if not (sandbox / "examples" / name).exists():
            commands.insert(0, ("new", "--spec", Path(__file__).parents[1] / "operators" / f"{name}.yaml"))
        for command in commands:
            done = cli(*command, cwd=sandbox)
            assert done.returncode == 0, done.stdout + done.stderr
        folder = tmp_path / "dump" / case
        files = (np.load(folder / f"rank_{rank}.npz") for rank in range(len(os.listdir(folder))))
        return [{key: values.astype(np.float64) for key, values in file.items()} for file in files]

    return run
