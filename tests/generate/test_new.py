import json
import os
import subprocess
import sys

import pytest

from scaffold.errors import BadInput
from scaffold.generate.lifecycle.remove import plan_remove
from scaffold.plan.journal import JOURNAL

NEW = ("new", "myop", "--abbr", "mo")
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_new_reports_each_file_and_the_next_step(cli, sandbox, git):
    done = cli(*NEW, cwd=sandbox / "utils")
    assert done.returncode == 0, done.stderr
    reported = {line.split()[1] for line in done.stdout.split("\n\n")[0].splitlines()}
    assert reported == {line[3:] for line in git(sandbox, "status", "--short", "-uall").splitlines()}
    assert done.stdout.endswith("Next: coc-scaffold verify myop\n")


def test_the_dry_run_is_the_patch_that_new_applies(cli, git, tree, make_tree):
    before = tree.files()
    patch = cli(*NEW, "--dry-run", cwd=tree.root).stdout
    assert tree.files() == before
    git(tree.root, "apply", stdin=patch.encode())
    direct = make_tree()
    direct.new()
    assert tree.files() == direct.files()
    assert os.access(tree.root / "examples/myop/scripts/run.sh", os.X_OK)


def test_the_same_command_again_changes_nothing(cli, tree):
    tree.new()
    tree.edit("examples/myop/main.cpp", "#include", "// Mine.\n#include")
    before = tree.files()
    report = json.loads(cli(*NEW, "--format", "json", "--root", tree.root).stdout)
    assert {file["status"] for file in report["files"]} == {"identical"}
    assert tree.files() == before


def test_other_choices_under_the_same_name_point_to_sync(tree):
    tree.new()
    with pytest.raises(BadInput, match="run `coc-scaffold sync`"):
        tree.new(pattern="allgather_matmul")


def test_a_bad_spec_and_its_collisions_are_reported_together(cli, sandbox, git):
    done = cli("new", "allgather_matmul", "--abbr", "agmm", "--dtype", "fp64", cwd=sandbox)
    assert done.returncode == 2
    for cause in ("fp64", "examples/allgather_matmul", "abbreviation agmm is taken"):
        assert cause in done.stderr
    assert git(sandbox, "status", "--short") == ""


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "NAME is missing"),
        (("myop",), "--abbr is missing"),
        (("myop.yaml",), "new --spec myop.yaml"),
        (("--spec", "a.yaml", "--dtype", "fp16"), "does not go with --dtype"),
        (("a", "--abbr", "a", "--from", "b", "--arch", "c"), "does not go with --arch"),
        (("a", "--abbr", "a"), "not a CATCCOS checkout"),
    ],
)
def test_misuse_is_explained(cli, tmp_path, args, message):
    done = cli("new", *args, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_an_epilogue_class_may_not_meet_another_kernel(cli, sandbox):
    int8 = ("--dtype", "int8", "--epilogue", "dequant")
    assert cli("new", "foo_dequant", "--abbr", "a", *int8, cwd=sandbox).returncode == 0
    done = cli("new", "foo", "--abbr", "b", *int8, cwd=sandbox)
    assert done.returncode == 2
    assert "would be FooDequant" in done.stderr


def test_a_vanished_working_directory_is_no_failed_check(tmp_path):
    vanish = "import os; os.rmdir(os.getcwd()); main()"
    command = [sys.executable, "-c", f"from scaffold.cli.app import main; {vanish}", *NEW]
    (tmp_path / "gone").mkdir()
    done = subprocess.run(command, cwd=tmp_path / "gone", capture_output=True, text=True)
    assert done.returncode == 3
    assert done.stderr.startswith("error: ")


def test_a_spec_that_the_user_put_in_place_stays_theirs(cli, tree):
    spec = tree.root / "examples/myop/operator.yaml"
    spec.parent.mkdir()
    spec.write_text("name: myop\nabbr: mo\n")
    before = tree.files()
    with pytest.raises(BadInput, match="did not make"):
        tree.new()
    assert cli("new", "--spec", spec, cwd=tree.root).returncode == 0
    tree.remove()
    assert tree.files() == before


def test_odd_paths_locales_and_umasks_change_nothing(cli, make_tree, tmp_path):
    plain, odd = make_tree(), make_tree(tmp_path / "我的 算子")
    plain.new()
    (tmp_path / "link").symlink_to(odd.root)
    umask = os.umask(0o077)
    try:
        runs = [cli(*args, "--root", tmp_path / "link", env=ASCII_LOCALE) for args in (NEW, ("sync", "--check"))]
    finally:
        os.umask(umask)
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 2
    assert odd.files() == plain.files()
    assert all((odd.root / path).stat().st_mode & 0o044 == 0o044 for path in odd.files() if "myop" in path)
    assert cli("remove", "myop", cwd=tmp_path / "link/utils", env=ASCII_LOCALE).returncode == 0
    assert odd.files() == make_tree().files()


def test_a_read_only_registry_stops_everything(cli, sandbox, git):
    (sandbox / "utils/info.h").chmod(0o444)
    done = cli(*NEW, cwd=sandbox)
    assert done.returncode == 2
    assert "utils/info.h: This file is read-only" in done.stderr
    assert git(sandbox, "status", "--short") == ""


def test_runs_at_the_same_time_all_land(tree):
    before, names = tree.files(), ("one", "two", "three")
    commands = ([sys.executable, "-m", "scaffold", "new", f"op_{name}", "--abbr", name] for name in names)
    runs = [subprocess.Popen(command, cwd=tree.root, stdout=subprocess.DEVNULL) for command in commands]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert not tree.sync().writes
    for name in names:
        tree.remove(f"op_{name}")
    assert tree.files() == before


def test_a_command_that_only_reads_undoes_a_killed_one(cli, tree):
    before = tree.files()
    die_at_the_last_file = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, a: event == 'os.rename' and str(a[1]).endswith('info.h') and os._exit(9))\n"
        "from scaffold.cli.app import main; main()"
    )
    assert subprocess.run([sys.executable, "-c", die_at_the_last_file, *NEW], cwd=tree.root).returncode == 9
    assert (tree.root / JOURNAL).exists() and (tree.root / "examples/myop/main.cpp").exists()
    assert "Undid" in cli("sync", "--check", cwd=tree.root).stderr
    assert tree.files() == before


def test_a_standalone_project_has_the_same_life(cli, tmp_path):
    root = tmp_path / "new/project"
    assert cli("new", "mine", "--pattern", "pto_gemm", "--root", root).returncode == 0
    kernel = root / "csrc/kernel/mine_custom.cpp"
    kernel.write_text(kernel.read_text() + "// mine_custom is tuned.\n")
    spec = root / "operator.yaml"
    spec.write_text(spec.read_text().replace("name: mine", "name: yours"))
    assert cli("sync", cwd=root / "csrc").returncode == 0
    assert not kernel.exists()
    assert kernel.with_name("yours_custom.cpp").read_text().endswith("// yours_custom is tuned.\n")
    assert {change.path for change in plan_remove(root, "yours", force=True).writes} == {
        path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()
    }


def test_a_pto_project_does_not_go_on_top_of_a_checkout(cli, git, sandbox):
    done = cli("new", "my_gemm", "--pattern", "pto_gemm", cwd=sandbox)
    assert (done.returncode, git(sandbox, "status", "--short")) == (2, "")
    assert "--root ../my_gemm" in done.stderr


@pytest.mark.parametrize(("name", "cause"), [("m0", "enumerator would be M0"), ("allgather_matmul_kernel", "CMake")])
def test_names_that_would_break_the_build_are_refused(cli, sandbox, name, cause):
    done = cli("new", name, "--abbr", "x", cwd=sandbox)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_sync_does_not_add_an_epilogue_whose_class_is_taken(cli, sandbox):
    cli("new", "foo_dequant", "--abbr", "a", cwd=sandbox)
    cli("new", "foo", "--abbr", "b", cwd=sandbox)
    (sandbox / "examples/foo/operator.yaml").write_text("name: foo\nabbr: b\ndtypes: int8\nepilogue: dequant\n")
    done = cli("sync", cwd=sandbox)
    assert (done.returncode, "FooDequant" in done.stderr) == (2, True)
