"""`new` against copier and cookiecutter on the same files, and `--help` against an empty Typer app."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import TimedCommand, compare, print_table, program
from benchmarks.trees import new_operator, parser, scratch_checkout

EMPTY_APP = "import typer; app = typer.Typer(rich_markup_mode=None); app.command()(lambda: None); app()"
"""With plain help, as ours is. Typer's default would import rich, and flatter us."""


def write_template(folder: Path, texts: list[str], variable: str, suffix: str) -> None:
    """One file for each that `new` writes or edits, with one substitution and no logic."""
    folder.mkdir(parents=True)
    for index, text in enumerate(texts):
        body = f"{{{{ {variable} }}}}\n{{% raw %}}{text}{{% endraw %}}"
        (folder / f"file{index}.txt{suffix}").write_text(body, "utf-8")


def main() -> None:
    options = parser(__doc__, rounds=15).parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        root, output = scratch_checkout(scratch / "checkout", options.root), scratch / "output"
        new = new_operator(root)
        report = json.loads(subprocess.check_output([*new.argv, "--format", "json"]))
        texts = [(root / file["path"]).read_text("utf-8", "replace") for file in report["files"]]

        write_template(scratch / "copier", texts, "name", ".jinja")
        (scratch / "copier/copier.yml").write_text("name: timed\n")
        write_template(scratch / "cookiecutter/{{ cookiecutter.name }}", texts, "cookiecutter.name", "")
        (scratch / "cookiecutter/cookiecutter.json").write_text('{"name": "timed"}')
        (scratch / "config.yml").write_text(json.dumps({"replay_dir": str(scratch / "replay")}))
        cookiecutter: list[str | Path] = [
            program("cookiecutter"),
            "--no-input",
            "--config-file",
            scratch / "config.yml",
        ]

        def clear() -> None:
            shutil.rmtree(output, ignore_errors=True)

        commands = {
            "new": new,
            "copier": TimedCommand(
                [program("copier"), "copy", "--defaults", "--quiet", scratch / "copier", output], clear
            ),
            "cookiecutter": TimedCommand([*cookiecutter, "-o", output, scratch / "cookiecutter"], clear),
            "--help": TimedCommand([program("coc-scaffold"), "--help"]),
            "empty Typer app": TimedCommand([sys.executable, "-c", EMPTY_APP, "--help"]),
        }
        print(f"{len(texts)} files each, median of {options.rounds} rounds\n")
        ratios = [("new", "copier"), ("new", "cookiecutter"), ("--help", "empty Typer app")]
        print_table(compare(commands, options.rounds), ratios)


if __name__ == "__main__":
    main()
