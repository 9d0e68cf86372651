"""What a terminal shows of a long run, and what a pull request gets of it."""

import os
import pty
import subprocess
import sys

COUNT = """
from scaffold.cli.progress_bar import progress_bar
from scaffold.counting import Counted
with progress_bar() as show:
    show("building [bold]")
    show(Counted(1, 12, "first: passed"))
    show(Counted(2, 12, "second: failed", routine=False))
"""


def test_a_terminal_gets_a_bar_in_place_of_routine_lines():
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-c", COUNT], stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert "building [bold]" in shown
    assert "[ 2/12] second: failed" in shown
    assert "first" not in shown
    assert "\x1b[" in shown


def test_a_log_gets_every_line():
    done = subprocess.run([sys.executable, "-c", COUNT], capture_output=True, text=True, check=True)
    assert done.stderr == "building [bold]\n[ 1/12] first: passed\n[ 2/12] second: failed\n"


def test_the_markdown_report_names_the_operator_once_and_has_an_estimate(cli, tree):
    case = "r2-fp16-nn-m48n299k19-exact-tile128-i1t64b64d16p1"
    text = cli("verify", "--backend", "sim", "--case", case, "--format", "markdown", cwd=tree).stdout
    headings = [line for line in text.splitlines() if line.startswith("#")]
    assert headings == ["## `small`: passed", "### What changes", "### What ran", "### Estimated time"]
    assert "| Ranks | M | N | K | Estimate |" in text
    assert "These are estimates" in text
    layer = next(line for line in text.splitlines() if line.startswith("| 8 | 4096 | 8192 | 4096 |"))
    assert int(layer.split("|")[-3].strip(" %")) > 50, "At this size, most of the communication is hidden."


def test_the_markdown_report_adds_no_shape_to_those_that_the_user_chose(cli, tree):
    (tree / "shapes.csv").write_text("M,K,N\n48,19,299\n")
    text = cli(
        "verify", "--backend", "sim", "--quick", "--shapes", "shapes.csv", "--format", "markdown", cwd=tree
    ).stdout
    rows = [line for line in text.partition("### Estimated time")[2].splitlines() if line.startswith("|")][2:]
    assert [row.split(" | ")[1:4] for row in rows] == [["48", "299", "19"]]
