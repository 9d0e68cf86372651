import json
import subprocess
import sys
from pathlib import Path

import scaffold


def test_init_again_changes_nothing(cli, sandbox):
    report = json.loads(cli("init", sandbox, "--format", "json").stdout)
    assert {file["status"] for file in report["files"]} == {"identical"}
    assert "stand-in" in report["notes"][0] and "stand-in" in (sandbox / "README.md").read_text("utf-8")


def test_init_leaves_a_folder_that_is_in_use_alone(cli, tmp_path):
    (tmp_path / "notes.md").write_text("Mine.")
    done = cli("init", tmp_path)
    assert done.returncode == 2 and "new or empty folder" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.md"]


def test_a_sandbox_of_the_first_release_refuses_only_what_it_lacks(cli, sandbox):
    readme = sandbox / "README.md"
    readme.write_text(readme.read_text("utf-8").replace(scaffold.__version__, "0.1.0"), "utf-8")
    done = cli("new", "narrow", "--abbr", "narrow", "--arch", "ascend950", "--dtype", "mxfp8", cwd=sandbox)
    assert done.returncode == 2 and "lack mxfp8" in done.stderr and "coc-scaffold init" in done.stderr
    assert cli("new", "plain", "--abbr", "plain", cwd=sandbox).returncode == 0


def test_the_dry_run_makes_the_same_sandbox(cli, git, sandbox, tmp_path):
    folder = tmp_path / "new"
    patch = cli("init", folder, "--dry-run").stdout
    assert not folder.exists()
    folder.mkdir()
    git(folder, "apply", stdin=patch.encode())
    assert git(sandbox, "--work-tree", folder, "status", "--short") == ""


def test_the_sandbox_is_formatted_and_correctly_wired(cli, sandbox):
    sources = [path for path in sandbox.rglob("*") if path.suffix in (".h", ".hpp", ".cpp")]
    subprocess.run([Path(sys.executable).with_name("clang-format"), "--dry-run", "-Werror", *sources], check=True)
    assert json.loads(cli("check", "--format", "json", cwd=sandbox).stdout)["findings"] == []
