"""Verifies specs on a CATCCOS checkout, and rewrites docs/support.md from the reports.

    python -m tools.support CHECKOUT [--catlass DIR] [--only PATTERN] [--minutes N]

The specs are those of tools/shipped.py, the others in operators/, and the covering set of tools/matrix.py. It works on
a scratch copy of the commits that are checked out, and fetches nothing. Stop it at any time: the same command goes on
with the specs that have not passed yet.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scaffold.checkout import Checkout
from scaffold.errors import Exit
from scaffold.library.descriptions import description_of
from tools import regenerate, results
from tools.matrix import ROOT, catalogue, covering_set, operator_of
from tools.shipped import example_in, shipped_specs, upstream_specs

_PRODUCT = ("scaffold", "templates")


class Source(NamedTuple):
    repository: Path
    commit: str

    def export(self, folder: Path, *parts: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        command = ["git", "archive", self.commit, *parts]
        archive = subprocess.run(command, cwd=self.repository, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)


def find_sources(catccos: Path, catlass: Path) -> dict[str, Source]:
    for folder in (catccos, catlass):
        if not (folder / ".git").exists():
            sys.exit(f"{folder} is not a git checkout, so its commit is unknown. --catlass names another CATLASS.")
    if not _git(catccos, "ls-tree", "HEAD", Checkout.catlass).startswith("160000"):
        sys.exit(f"{catccos} has no CATLASS submodule. A sandbox earns no R mark: name a real checkout.")
    if _git(ROOT, "status", "--porcelain", "--", *_PRODUCT):
        sys.exit("Commit the changes in scaffold/ and templates/ first: the results name the commit that ran.")
    return {
        "catccos": Source(catccos, _git(catccos, "rev-parse", "HEAD")),
        "catlass": Source(catlass, _git(catlass, "rev-parse", "HEAD")),
        "coc-scaffold": Source(ROOT, _git(ROOT, "log", "-1", "--format=%H", "--", *_PRODUCT)),
    }


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def verify(sources: Mapping[str, Source], name: str, spec: str) -> str:
    """The JSON report of `verify`, on copies of the commits, so that they say what ran.

    It is a default run, except for a spec that stands for an example. That is compared with the example, or gets
    --quick if the example does not run.
    """
    with tempfile.TemporaryDirectory(prefix="coc-support-") as scratch:
        tree, spec_file = Path(scratch, "catccos"), Path(scratch, "spec.yaml")
        sources["catccos"].export(tree)
        sources["catlass"].export(tree / Checkout.catlass, "include")
        sources["coc-scaffold"].export(Path(scratch, "tool"), *_PRODUCT)
        spec_file.write_text(spec, encoding="utf-8")
        environment = {**os.environ, "PYTHONPATH": f"{scratch}/tool"}

        def product(*words: str) -> subprocess.CompletedProcess[str]:
            command = [sys.executable, "-m", "scaffold", *words, "--format", "json"]
            done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True, check=False)
            if not done.stdout:
                print(done.stderr, file=sys.stderr)
            return done

        if not product("new", "--spec", str(spec_file)).stdout:
            return ""
        if not name.startswith(results.UPSTREAM):
            return product("verify", "--backend", "sim").stdout
        example = example_in(name.removeprefix(results.UPSTREAM))
        described = description_of(example)
        if described and not described.left_out:
            done = product("verify", "--backend", "sim", "--against", example)
            if done.returncode != Exit.CANNOT_RUN:
                return done.stdout
        return product("verify", "--backend", "sim", "--quick").stdout


def stored_run(folder: Path, name: str, spec: str) -> results.Run | None:
    """None unless the folder has a whole report of this very spec."""
    try:
        if (folder / f"{name}.yaml").read_text(encoding="utf-8") == spec:
            run = results.reduce(json.loads((folder / f"{name}.json").read_bytes()), operator_of(spec))
            return {**run, "name": name}
    except (OSError, json.JSONDecodeError):
        pass
    return None


def run_missing(sources: Mapping[str, Source], specs: Mapping[str, str], folder: Path, seconds: float) -> bool:
    """Whether everything that it ran passed."""
    folder.mkdir(parents=True, exist_ok=True)
    deadline, all_passed = time.monotonic() + seconds, True
    for number, (name, spec) in enumerate(specs.items(), 1):
        started, run = time.monotonic(), stored_run(folder, name, spec)
        if started >= deadline or (run and results.is_good(run)):
            continue
        (folder / f"{name}.json").write_text(verify(sources, name, spec), encoding="utf-8")
        (folder / f"{name}.yaml").write_text(spec, encoding="utf-8")
        outcome = run["outcome"] if (run := stored_run(folder, name, spec)) else "no report"
        all_passed &= bool(run and results.is_good(run))
        print(f"[{number}/{len(specs)}] {name}: {outcome} ({time.monotonic() - started:.0f} s)", flush=True)
    return all_passed


def all_specs() -> dict[str, str]:
    """Spec texts by the names of their runs, in the order of their importance."""
    upstream = {results.UPSTREAM + folder: spec for folder, spec in upstream_specs().items()}
    others = {path.stem: path.read_text(encoding="utf-8") for path in catalogue()}
    return {**shipped_specs(), **upstream, **others, **covering_set()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--catlass", type=Path, help="A checkout of CATLASS. Default: the submodule.")
    parser.add_argument("--only", default="", help="A regular expression for the start of the specs' names.")
    parser.add_argument("--minutes", type=float, default=math.inf, help="Start no spec after this long.")
    parser.add_argument("--reports", type=Path, default=ROOT / "build" / "support", help="Where reports are kept.")
    options = parser.parse_args()
    sources = find_sources(options.checkout, options.catlass or options.checkout / Checkout.catlass)
    commits = {name: source.commit for name, source in sources.items()}
    specs = {name: spec for name, spec in all_specs().items() if re.match(options.only, name)}
    folder = options.reports / "-".join(commit[:12] for commit in commits.values())
    all_passed = run_missing(sources, specs, folder, options.minutes * 60)
    runs = [run for name, spec in specs.items() if (run := stored_run(folder, name, spec))]
    if not runs:
        sys.exit("There is no report for these commits, so the results were left as they are.")
    results.store(commits, runs)
    page = ROOT / "docs" / "support.md"
    page.write_bytes(regenerate.manual()[page])
    print(f"{len(runs)} of {len(specs)} specs are in {results.RESULTS_FILE.name}. Their reports are in {folder}.")
    sys.exit(0 if all_passed else 1)


if __name__ == "__main__":
    main()
