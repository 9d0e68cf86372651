"""`new`, `check` and `sync` in trees of 40 and 400 generated operators."""

from __future__ import annotations

import multiprocessing
import tempfile
from pathlib import Path

from benchmarks.timing import TimedCommand, compare, print_table
from benchmarks.trees import new_operator, parser, scratch_checkout, tool

PATTERNS = ("matmul_allreduce", "matmul_reduce_scatter", "allgather_matmul")


def populate(root: Path, count: int) -> None:
    """What `count` runs of `new` would leave, in one step."""
    from scaffold.generate.lifecycle.generated import blank_lock, produce
    from scaffold.generate.tracking.lock import LOCK, SPEC
    from scaffold.generate.tracking.work_tree import WorkTree, file_bytes
    from scaffold.plan import apply
    from scaffold.spec.load import spec_from_flags

    site, blocks = WorkTree(root), []
    for index in range(count):
        spec = spec_from_flags({"name": f"op{index}", "abbr": f"a{index}", "pattern": PATTERNS[index % len(PATTERNS)]})
        product = produce(site, spec.operator)
        record = site.describe(blank_lock(spec.operator), *product)
        site.draft.write(record.beside(SPEC), spec.text.encode())
        site.draft.write(record.beside(LOCK), record.encode())
        for file in product.files:
            site.draft.write(file.path, file_bytes(file), file.executable)
        blocks += product.blocks
    site.add_blocks(blocks)
    apply(site.draft.plan())


def change_every_spec(root: Path) -> None:
    for spec in root.glob("examples/op*/operator.yaml"):
        text = spec.read_text("utf-8")
        both = "transposes: [nn, nt, tn, tt]", "transposes: [nn, tt]"
        old, new = both if both[0] in text else both[::-1]
        assert old in text
        spec.write_text(text.replace(old, new), "utf-8")


def commands_in(root: Path) -> dict[str, TimedCommand]:
    new = new_operator(root)
    return {
        "new": new,
        # A real checkout has faults of its own, for which `check` exits 1.
        "check": TimedCommand(tool("check", "--root", root), exit_codes=(0, 1)),
        "sync, nothing changed": TimedCommand(tool("sync", "--root", root)),
        "sync, every spec changed": TimedCommand(tool("sync", "--root", root), lambda: change_every_spec(root)),
    }


def main() -> None:
    arguments = parser(__doc__, rounds=3)
    arguments.add_argument("--sizes", type=int, nargs=2, default=(40, 400))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        commands: dict[str, TimedCommand] = {}
        for size in options.sizes:
            root = scratch_checkout(Path(scratch, str(size)), options.root)
            # In a process of its own, since a child's peak memory counts its parent's.
            with multiprocessing.Pool(1) as pool:
                pool.apply(populate, (root, size))
            commands |= {f"{name} ({size})": command for name, command in commands_in(root).items()}
        small, large = options.sizes
        print(f"Median of {options.rounds} rounds. Linear growth is a ratio of {large / small:g}.\n")
        ratios = [(f"{name} ({large})", f"{name} ({small})") for name in commands_in(root)]
        print_table(compare(commands, options.rounds), ratios)


if __name__ == "__main__":
    main()
