"""Scripts that do not parse, shapes that a run.sh cannot use, and merge markers."""

import json
import shutil

import pytest

from scaffold.check import check_operator, check_tree
from scaffold.checkout import Checkout
from scaffold.checkout.index import TreeIndex
from scaffold.model.names import Names

OWN, OTHER, HARNESS = "examples/myop", "examples/allgather_matmul", "tests/dynamic_tiling"
CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n"


@pytest.fixture(scope="module")
def original(make_sandbox, cli):
    root = make_sandbox()
    assert cli("new", "myop", "--abbr", "myop", "--epilogue", "custom", cwd=root).returncode == 0
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "tree", ignore=shutil.ignore_patterns(".git"))


def append(root, path, text):
    """Returns the first new line."""
    before = (root / path).read_text(encoding="utf-8")
    (root / path).write_text(before + text, encoding="utf-8")
    return before.count("\n") + 1


def errors(root):
    """Those of the whole tree, and those that `verify myop` would fail on."""
    both = check_tree(TreeIndex(Checkout(root))), check_operator(Checkout(root), Names.derive("myop", "myop"))
    return [[(each.rule, each.file, each.line) for each in found if each.severity == "error"] for found in both]


@pytest.mark.parametrize(
    ("rule", "path", "text"),
    [
        ("script-syntax", f"{OWN}/scripts/gen_data.py", "def broken(:\n"),
        ("script-syntax", f"{OWN}/scripts/custom_step.py", "return 1\n"),
        ("script-syntax", f"{OWN}/scripts/run.sh", "fi\n"),
        ("script-syntax", f"{OWN}/scripts/run.sh", "cat <<END\n"),
        ("script-syntax", f"{OWN}/scripts/run.sh", "exit 0; [[ a b ]]\n"),
        ("script-syntax", f"{OWN}/scripts/build.sh", 'echo "open\n'),
        ("script-syntax", f"{OTHER}/scripts/run.sh", "if true; then\n"),
        ("script-syntax", f"{HARNESS}/scripts/run.sh", "done\n"),
        ("script-syntax", "examples/utils/gen_data.py", "x = = 1\n"),
        *(
            ("shapes-unusable", f"{OWN}/scripts/test_shapes.csv", f"{row}\n")
            for row in ("abc", "1,abc,3", "1,2", "1,2,3,4", "0,2,3", "4.096E+03,2,3", "1;2;3", "# later")
        ),
        ("shapes-unusable", f"{OTHER}/scripts/test_shapes.csv", "1,abc,3\n"),
        ("shapes-unusable", f"{HARNESS}/scripts/test_shapes.csv", "1,2,3,0,2\n"),
        *(
            ("unreadable", path, CONFLICT)
            for path in (
                *(f"{OWN}/{name}" for name in ("README.md", "operator.yaml", "operator.lock", "CMakeLists.txt")),
                *(f"{OWN}/scripts/{name}" for name in ("gen_data.py", "run.sh", "test_shapes.csv")),
                "include/catccos/dgemm/kernel/myop_epilogue.hpp",
                "include/catccos/dgemm/device/device_dgemm.hpp",
                "docs/operators.md",
                "CMakeLists.txt",
                f"{HARNESS}/main.cpp",
                f"{OTHER}/README.md",
            )
        ),
    ],
)
def test_a_fault_is_found_at_its_line_and_concerns_the_right_operators(root, rule, path, text):
    fault = (rule, path, append(root, path, text))
    assert errors(root) == [[fault], [] if path.startswith(OTHER) else [fault]]


@pytest.mark.parametrize("table", ["", "M,K,N\n", "1,2,3\n4,5,6\n", "M,N,K\n1,2,3\n"])
@pytest.mark.parametrize("folder", [OWN, OTHER])
def test_a_table_needs_its_header_and_a_shape(root, folder, table):
    (root / folder / "scripts/test_shapes.csv").write_text(table)
    assert errors(root)[0] == [("shapes-unusable", f"{folder}/scripts/test_shapes.csv", 1)]


def test_what_works_is_left_alone_and_nothing_is_run(root):
    (root / OWN / "scripts/test_shapes.csv").write_bytes(b"\xef\xbb\xbfM, K, N\r\n\r\n1, 2, 3\r\n,,\r\n4,5,6")
    append(
        root,
        f"{OWN}/scripts/run.sh",
        f"shopt -s extglob\nls !(*.bin)\nset +n\n: $(touch {root}/ran)\ntouch {root}/ran\n",
    )
    append(root, f"{OWN}/scripts/gen_data.py", 'pattern = "\\d"\n')
    append(root, f"{OWN}/README.md", "Heading\n=======\n")
    assert errors(root) == [[], []]
    assert not (root / "ran").exists()


def test_verify_fails_on_a_script_that_does_not_parse(cli, root):
    append(root, f"{OWN}/scripts/run.sh", "fi\n")
    done = cli("verify", "--backend", "sim", "--fail-fast", "--quick", "--format", "json", cwd=root)
    assert done.returncode == 1
    assert any("[script-syntax]" in fault["message"] for fault in json.loads(done.stdout)["operators"][0]["faults"])


@pytest.mark.parametrize("name", ["info.h.orig", "info.h.rej", "info.h~", "info.h.bak", "info_BACKUP_4711.h"])
def test_what_a_merge_leaves_behind_is_skipped(root, name):
    (root / "utils" / name).write_text(CONFLICT)
    assert errors(root) == [[], []]


def test_what_git_ignores_is_skipped_until_it_is_added(root, git):
    (root / "tools/old").mkdir(parents=True)
    (root / "tools/old/two.py").write_text("print 1\n")
    (root / OWN / "mine.txt").write_text(CONFLICT)
    (root / ".gitignore").write_text("old/\nmine.txt\n")
    assert len(errors(root)[0]) == 2
    git(root, "init", "-q")
    assert errors(root) == [[], []]
    git(root, "add", "--force", "tools/old/two.py")
    assert errors(root)[0] == [("script-syntax", "tools/old/two.py", 1)]


def test_a_tree_in_an_ignored_folder_of_another_repository_is_checked(root, git):
    git(root.parent, "init", "-q")
    (root.parent / ".gitignore").write_text("*\n")
    line = append(root, f"{OWN}/scripts/run.sh", "fi\n")
    assert errors(root)[0] == [("script-syntax", f"{OWN}/scripts/run.sh", line)]


@pytest.mark.parametrize(
    ("autocrlf", "attribute", "reported"),
    [(None, "", True), ("false", "", True), ("true", "", False), ("false", "eol=crlf", False), ("true", "-text", True)],
)
def test_crlf_in_a_script_is_a_fault_unless_git_converts_it(root, git, autocrlf, attribute, reported):
    path = f"{OWN}/scripts/run.sh"
    (root / path).write_bytes((root / path).read_bytes().replace(b"\n", b"\r\n"))
    if autocrlf:
        git(root, "init", "-q")
        git(root, "config", "core.autocrlf", autocrlf)
        (root / ".gitattributes").write_text(f"*.sh {attribute}\n")
    assert errors(root)[1] == [("script-syntax", path, 1)] * reported
