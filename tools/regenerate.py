"""Rewrites all that the code produces: generated/, the schema, chips.h and the manual's tables.

    python -m tools.regenerate [--check]

With --check it writes nothing, and exits 1 if anything differs.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from scaffold.generate.init import plan_init
from scaffold.generate.lifecycle.new import plan_new
from scaffold.model.operator import Operator
from scaffold.plan import apply, as_patch, hold
from scaffold.spec.load import load_spec
from scaffold.spec.schema import schema_text
from tools import chips, reference
from tools.matrix import ROOT

# Between them: both pipelines, both architectures, maths on tiles and on rows, experts, and a PTO project.
REPRESENTATIVES = (
    "plain_allreduce",
    "w8a8_sequence_parallel_projection",
    "moe_dispatch",
    "attention_out_add_rmsnorm",
    "ascend950_gather_projection",
    "pto_gemm_basic",
)
_SECTION = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _operators() -> dict[Path, bytes]:
    """What `new` makes of each representative spec in a sandbox: the new files, and one patch for the edits."""
    files = {}
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = Path(scratch).resolve() / "sandbox"
        with hold(sandbox):
            apply(plan_init(sandbox))
        for name in REPRESENTATIVES:
            spec = load_spec(ROOT / "operators" / f"{name}.yaml")
            plan = plan_new(sandbox if isinstance(spec.operator, Operator) else sandbox.with_name(name), spec)
            folder = ROOT / "generated" / name
            files.update(
                {folder / each.path: each.after for each in plan.changes if each.before is None and each.after}
            )
            if edits := tuple(each for each in plan.changes if each.before is not None):
                files[folder / "edits.patch"] = as_patch(plan._replace(changes=edits))
    return files


def manual() -> dict[Path, bytes]:
    sections = reference.sections()
    files = {ROOT / "docs" / "operator.schema.json": schema_text().encode()}
    for page in sorted((ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        files[page] = _SECTION.sub(lambda found: f"{found[1]}{sections[found[2]]}\n{found[3]}", text).encode()
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    wanted = {**_operators(), **manual(), chips.HEADER: chips.header_text().encode()}
    present = {path for path in (ROOT / "generated").glob("*/**/*") if path.is_file()}
    stale = sorted(
        (present - set(wanted))
        | {path for path, data in wanted.items() if not path.is_file() or path.read_bytes() != data}
    )
    for path in stale:
        print(f"{'differs' if check else 'updated'}: {path.relative_to(ROOT)}")
        if check:
            continue
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(wanted[path])
        else:
            path.unlink()
    if check and stale:
        sys.exit("Run `python -m tools.regenerate`, read the difference, and commit it.")


if __name__ == "__main__":
    main()
