import errno
import fcntl
import itertools
import os
import signal
import stat
import subprocess
import sys

import pytest

from scaffold.errors import BadInput, CannotRun
from scaffold.plan import Draft, apply, hold, settle

DISK_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"}


def snapshot(root):
    return {
        path.relative_to(root).as_posix(): (stat.S_IMODE(path.stat().st_mode), path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }


def make_tree(root):
    (root / "old").mkdir(parents=True)
    (root / "old/gone").write_bytes(b"gone")
    (root / "script").write_bytes(b"before")
    (root / "script").chmod(0o750)
    return root


def plan_for(root):
    draft = Draft(root)
    draft.write("new/deep/file", b"new")
    draft.delete("old/gone")
    draft.write("script", b"after")
    return draft.plan()


def interrupted(action, step, fault):
    """Runs `action` in a child, where `fault` strikes before that disk operation. Says whether it came to that."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def hook(event, _):
            if event in DISK_EVENTS and next(steps) == step:
                os.write(writer, b"!")
                fault()

        sys.addaudithook(hook)
        try:
            action()
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with open(reader, "rb") as pipe:
        return bool(pipe.read())


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def ctrl_c():
    raise KeyboardInterrupt


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def files(tree):
    return {path: entry for path, entry in tree.items() if entry[1] is not False}


@pytest.mark.parametrize("fault", [kill, ctrl_c, full_disk])
def test_a_fault_at_any_step_leaves_all_or_nothing(tmp_path, fault):
    before = snapshot(make_tree(tmp_path / "whole"))
    apply(plan_for(tmp_path / "whole"))
    after = snapshot(tmp_path / "whole")
    assert sorted(after) == ["new", "new/deep", "new/deep/file", "script"]

    outcomes = []
    for step in itertools.count():
        root = make_tree(tmp_path / str(step))
        plan = plan_for(root)
        if not interrupted(lambda plan=plan: apply(plan), step, fault):
            break
        if fault is not kill:
            assert (root / "script").read_bytes() == (b"after" if (root / "new").exists() else b"before")
        settle(root)
        outcomes.append(snapshot(root) == before)
        assert outcomes[-1] or files(snapshot(root)) == files(after)
    assert outcomes.count(True) > 10
    assert outcomes == sorted(outcomes, reverse=True)


def half_written(root):
    make_tree(root)
    for step in itertools.count():
        interrupted(lambda: apply(plan_for(root)), step, kill)
        if (root / "script").read_bytes() == b"after":
            return root
        settle(root)


def test_recovery_may_be_killed_too(tmp_path):
    before = snapshot(make_tree(tmp_path / "model"))
    root = half_written(tmp_path / "tree")
    for step in itertools.count():
        if not interrupted(lambda: settle(root), step, kill):
            break
    assert snapshot(root) == before


def test_recovery_keeps_what_was_edited_after_the_kill(tmp_path, capsys):
    root = half_written(tmp_path / "tree")
    (root / "script").write_bytes(b"mine")
    settle(root)
    assert (root / "script").read_bytes() == b"mine"
    assert (root / "old/gone").exists()
    assert "script was edited" in capsys.readouterr().err


def test_git_does_not_see_the_journal(tmp_path, git):
    root = half_written(tmp_path / "tree")
    git(root, "init", "-q")
    assert git(root, "status", "--short").split() == ["??", "new/", "??", "script"]


def test_a_real_write_failure_changes_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    before = snapshot(make_tree(tmp_path))
    draft = Draft(tmp_path)
    draft.write("a", b"small")
    draft.write("script", bytes(1 << 20))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, limits[1]))
    try:
        with pytest.raises(CannotRun, match="Nothing was changed"):
            apply(draft.plan())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot(tmp_path) == before


def test_modes_follow_the_tree_and_not_the_umask(tmp_path):
    make_tree(tmp_path).chmod(0o755)
    umask = os.umask(0o077)
    try:
        apply(plan_for(tmp_path))
    finally:
        os.umask(umask)
    modes = {path: mode for path, (mode, _) in snapshot(tmp_path).items()}
    assert modes == {"new": 0o755, "new/deep": 0o755, "new/deep/file": 0o644, "script": 0o750}


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").write_bytes(b"before")
    (tmp_path / "link").symlink_to("real")
    draft = Draft(tmp_path)
    draft.write("link", b"after")
    apply(draft.plan())
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"after"


def test_a_link_out_of_the_tree_is_refused(tmp_path):
    make_tree(tmp_path / "tree").joinpath("link").symlink_to(tmp_path)
    with pytest.raises(BadInput, match="leads outside"):
        Draft(tmp_path / "tree").write("link/file", b"")


@pytest.mark.parametrize("target", ["script", "old"])
def test_a_read_only_target_is_named(tmp_path, target):
    (make_tree(tmp_path) / target).chmod(0o555)
    before = snapshot(tmp_path)
    with pytest.raises(BadInput, match=f"{target}: This .* is read-only"):
        apply(plan_for(tmp_path))
    assert snapshot(tmp_path) == before


def test_a_file_saved_after_planning_is_not_overwritten(tmp_path):
    plan = plan_for(make_tree(tmp_path))
    (tmp_path / "script").write_bytes(b"mine")
    with pytest.raises(BadInput, match="changed while"):
        apply(plan)
    assert (tmp_path / "script").read_bytes() == b"mine"


def test_a_folder_on_another_mount_is_written(tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    apply(plan_for(make_tree(tmp_path)))
    assert files(snapshot(tmp_path)).keys() == {"new/deep/file", "script"}
    assert snapshot(tmp_path)["script"] == (0o750, b"after")


def test_a_second_command_waits_for_the_first(tmp_path):
    code = "import sys, pathlib, scaffold.plan as p\nwith p.hold(pathlib.Path()): print(open('file').read())"
    with hold(tmp_path):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        second = subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes)
        assert "Waiting" in second.stderr.readline()
        (tmp_path / "file").write_text("written under the lock")
    assert second.communicate()[0] == "written under the lock\n"


def test_a_folder_that_cannot_be_locked_gets_a_lock_in_the_cache(tmp_path, monkeypatch):
    def flock(descriptor, operation, real=fcntl.flock):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EBADF, "Bad file descriptor")
        real(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setenv("COC_SCAFFOLD_CACHE", str(tmp_path / "cache"))
    with hold(tmp_path), next((tmp_path / "cache/locks").iterdir()).open() as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_root_that_was_only_held_is_not_left_behind(tmp_path):
    with hold(tmp_path / "a/b"):
        assert (tmp_path / "a/b").is_dir()
    assert not list(tmp_path.iterdir())
