"""The Python API, as docs/python-api.md promises it."""

import re
import subprocess
import sys
import typing

import pytest

import scaffold
from scaffold.plan.journal import JOURNAL
from tools.matrix import ROOT

PAGE = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")


def python(*arguments, cwd=ROOT):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "myop.yaml").write_text("name: myop\nabbr: myop\n")
    return scaffold.load_spec(tmp_path / "myop.yaml")


def test_the_pages_example_runs_and_only_it_prints(sandbox, git):
    done = python("-c", re.search(r"(?s)```python\n(.*?)```", PAGE)[1], cwd=sandbox)
    assert (done.returncode, done.stderr) == (0, "")
    *changes, wiring, case = done.stdout.splitlines()
    assert {line.split()[0] for line in changes} == {"create", "update"}
    assert (wiring, case) == ("0 errors in the wiring", "r2-fp16-nn-m40n44k24-real-example passed")
    assert git(sandbox, "status", "--porcelain") == "?? myop.yaml\n"


def test_importing_is_cheap():
    loaded = python("-c", "import sys, scaffold; dir(scaffold); print(*sys.modules)").stdout.split()
    assert [name for name in loaded if re.match("numpy|jinja2|typer|scaffold", name)] == ["scaffold"]


def test_every_export_is_documented_and_survives_importing_the_subpackages():
    import scaffold.check
    import scaffold.plan
    import scaffold.verify.run

    assert [name for name in dir(scaffold) if not name.startswith("_")] == sorted(scaffold.__all__)
    for name in scaffold.__all__:
        assert callable(getattr(scaffold, name))
        assert re.search(rf"`{name}[`(]", PAGE), name
        assert name[0].isupper() or "return" in typing.get_type_hints(getattr(scaffold, name))
    assert not hasattr(scaffold, "StrPath")


def test_every_documented_attribute_exists():
    rows = re.findall(r"(?m)^\| `(\w+)` \| (.*) \|$", PAGE.partition("## Results")[2].partition("## Errors")[0])
    assert len(rows) == 11
    for name, text in rows:
        kind = getattr(scaffold, name)
        listed = re.findall(r"`([a-z_]+|[A-Z_]+)`", text.partition(":")[0])
        assert set(listed) <= {*dir(kind), *getattr(kind, "__annotations__", ()), *getattr(kind, "__members__", ())}


def test_mypy_sees_the_signatures(tmp_path):
    (tmp_path / "user.py").write_text(
        "import scaffold\n"
        "report: scaffold.VerifyReport = scaffold.verify_operators('.')\n"
        "scaffold.plan_new('.', 'myop.yaml')\n"
        "scaffold.plan_nwe\n"
    )
    errors = python("-m", "mypy", tmp_path / "user.py").stdout
    assert re.findall(r"user.py:(\d+): error.*\[(\S+)\]", errors) == [("3", "arg-type"), ("4", "attr-defined")]


def test_a_stale_plan_writes_nothing(sandbox, spec):
    plan = scaffold.plan_new(str(sandbox), spec)
    with (sandbox / "utils/info.h").open("a") as file:
        file.write("// Mine.\n")
    with pytest.raises(scaffold.BadInput) as refusal:
        scaffold.apply_plan(plan)
    assert [problem.where.file for problem in refusal.value.problems] == ["utils/info.h"]
    assert not (sandbox / "examples/myop").exists()


def test_sync_follows_the_spec_and_remove_guards_edits(sandbox, spec):
    scaffold.apply_plan(scaffold.plan_new(sandbox, spec))
    assert not scaffold.plan_sync(sandbox, "myop").writes
    saved = sandbox / "examples/myop/operator.yaml"
    saved.write_text(saved.read_text().replace("epilogue: []", "epilogue: [relu]"))
    assert "include/catccos/dgemm/kernel/myop_epilogue.hpp" in [
        each.path for each in scaffold.plan_sync(sandbox).writes
    ]
    with pytest.raises(scaffold.Failed, match="The spec was edited"):
        scaffold.plan_remove(sandbox, "myop")
    assert scaffold.plan_remove(sandbox, "myop", force=True).writes


def test_check_heeds_the_baseline(cli, sandbox):
    (sandbox / "examples/allgather_matmul/scripts/broken.py").write_text("def (")
    assert [finding.rule for finding in scaffold.check_tree(sandbox, "allgather_matmul")] == ["script-syntax"]
    cli("check", "--update-baseline", cwd=sandbox)
    assert scaffold.check_tree(sandbox) == []
    assert len(scaffold.check_tree(sandbox, baseline=False)) == 1


def test_a_pto_project_needs_no_folder(tmp_path):
    plan = scaffold.plan_new(tmp_path / "gemm", scaffold.load_spec(ROOT / "operators/pto_gemm_basic.yaml"))
    assert not (tmp_path / "gemm").exists()
    scaffold.apply_plan(plan)
    assert (tmp_path / "gemm/setup.py").is_file()


def test_a_notice_goes_to_the_log(sandbox, capsys, caplog):
    (sandbox / JOURNAL).mkdir()
    (sandbox / JOURNAL / "manifest.json").write_text("[]")
    scaffold.plan_sync(sandbox)
    assert capsys.readouterr() == ("", "")
    assert "Undid the half-written changes" in caplog.text


def test_bad_input_raises(sandbox, tmp_path):
    for call, message in (
        (lambda: scaffold.load_spec(tmp_path / "none.yaml"), "none.yaml"),
        (lambda: scaffold.check_tree(tmp_path), "not a CATCCOS checkout"),
        (lambda: scaffold.verify_operators(sandbox, backend="gpu"), "not a backend"),
        (lambda: scaffold.verify_operators(sandbox, devices=[0, 0]), "not a list of devices"),
    ):
        with pytest.raises(scaffold.BadInput, match=message):
            call()
