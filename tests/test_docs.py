"""The manual's commands run, its specs load and its links lead somewhere."""

import re
import shlex
import subprocess

import pytest
import typer.main

from scaffold.cli.app import app
from scaffold.spec.load import parse_spec
from tools.matrix import ROOT

PAGES = [ROOT / "README.md", ROOT / "README.zh.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = [ROOT / "README.md", ROOT / "docs/walkthrough.md"]
"""Pages whose blocks are one session. A block marked `fails` must exit 1, and one marked `setup` needs a network.

In a block marked `long`, `verify` gets --quick. The README's session runs the default cases of the same operator.
"""
ENGLISH_PAGES = [page for page in PAGES if not page.name.endswith(".zh.md")]
"""test_translations.py shows that the Chinese pages have the same commands."""
BUILDS = {"verify", "bench", "estimate", "sim", "demo"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^ *```{language}\b ?(\w*)\n(.*?)^ *```", page.read_text(encoding="utf-8"))


def commands(page):
    lines = re.findall(r"(?m)^ *coc-scaffold (.*?)(?: > \S+)?$", "\n".join(code(page)))
    return [shlex.split(line, comments=True) for line in lines]


def code(page):
    indented = re.findall(r"(?m)^    (coc-scaffold .*)", page.read_text(encoding="utf-8"))
    return [text for _, text in blocks(page, "(?:bash|sh|console)")] + indented


def specs(page):
    return [text for _, text in blocks(page, "yaml") if text.startswith("name:")]


def save_specs(page, folder):
    for text in specs(page):
        (folder / f"{text.split()[1]}.yaml").write_text(text)


@pytest.mark.parametrize("page", SCRIPTS, ids=lambda page: page.name)
def test_a_session_runs_as_shown(page, sandbox):
    session = [(mark, text) for mark, text in blocks(page, "bash") if mark != "setup"]
    assert session
    save_specs(page, sandbox)
    for mark, text in session:
        script = text.replace("coc-scaffold verify", "coc-scaffold verify --quick") if mark == "long" else text
        done = subprocess.run(["bash", "-ec", script], cwd=sandbox, capture_output=True, text=True)
        assert done.returncode == (mark == "fails"), text + done.stdout + done.stderr
        assert mark != "fails" or "race" in done.stdout


def test_commands_that_need_no_build_run_as_shown(cli, make_sandbox):
    ran = 0
    for page in ENGLISH_PAGES:
        wanted = [words for words in commands(page) if words[0] not in BUILDS] if page not in SCRIPTS else []
        if not wanted:
            continue
        root = make_sandbox()
        cli("new", "myop", "--abbr", "myop", cwd=root)
        save_specs(page, root)
        for words in wanted:
            if words[0] == "wire":  # The page names an example of upstream's, which a fork stands in for.
                cli("new", words[1], "--abbr", words[3], "--from", "allgather_matmul", cwd=root)
            done = cli(*words, cwd=root)
            assert done.returncode == 0, (page.name, words, done.stdout + done.stderr)
            ran += 1
    assert ran >= 10


@each_page
def test_every_command_line_parses_and_every_spec_loads(page):
    group = typer.main.get_command(app)
    for name, *arguments in commands(page):
        assert group.commands[name].make_context(name, arguments).command.name == name
    for text in specs(page):
        assert text.split()[1] in parse_spec(text, page.name).text


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{file}#{anchor}"
