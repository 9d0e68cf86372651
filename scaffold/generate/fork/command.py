"""`new --from`: a renamed copy of an example and its kernel, wired as the parent is or would be."""

from __future__ import annotations

import os
import re
from pathlib import Path
from posixpath import basename

from scaffold.check import check_tree
from scaffold.checkout import Block, Checkout, collisions
from scaffold.checkout.collisions import identifier_collisions
from scaffold.checkout.cpp import CppSource
from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.docs import OperatorTable
from scaffold.checkout.points.harness import DeviceIncludes, HostIncludes, LaunchFunctions, Registrations
from scaffold.checkout.points.info import Enumerators
from scaffold.checkout.tree import CPP_SUFFIXES
from scaffold.errors import BadInput, Location
from scaffold.generate.fork.names import ForkRenaming
from scaffold.generate.fork.repairs import Repairs
from scaffold.generate.fork.spec import FORK_OF, fork_spec, how_to_write
from scaffold.generate.lifecycle.install import install, repeated
from scaffold.generate.lifecycle.new import root_flag
from scaffold.generate.tracking.lock import LOCK, SPEC
from scaffold.generate.wire.blocks import ExampleWiring, by_hand
from scaffold.generate.wire.command import next_steps, top_level_example
from scaffold.generate.wire.launcher import CannotDerive
from scaffold.library.spec import NoSpec
from scaffold.model.names import Names
from scaffold.model.wiring import Phrase
from scaffold.plan import Plan
from scaffold.render.attributes import git_attributes
from scaffold.render.rendered import RenderedFile
from scaffold.spec.naming import names_problems

# The parent's bookkeeping, measurements and run products say nothing about the fork.
_NOT_COPIED = re.compile(rf"^({re.escape(SPEC)}|{re.escape(LOCK)})$|^perf\w*/|\.(bin|log|o|so|pyc|orig|rej)$")


def plan_fork(root: Path, names: Names, example: str) -> Plan:
    if problems := list(names_problems(names, lambda key: Location("--abbr" if key == "abbr" else "NAME"))):
        raise BadInput(*problems)
    index = TreeIndex.complete(Checkout(root))
    parent = top_level_example(index, example)
    origin = FORK_OF + parent.name
    if plan := repeated(index.points, names, origin):
        return plan
    if problems := collisions(index.points, names):
        raise BadInput(*problems)

    needs = ExampleWiring(index, parent, names.abbr)
    renaming = ForkRenaming(needs, names, _own_files(parent))
    repairs = Repairs(check_tree(index, only=()), names.abbr)
    blocks = needs.basics()
    try:
        blocks += needs.harness()
        closing = next_steps(needs, blocks)
    except CannotDerive as reason:
        gap = f"Like {parent.name}, {names.snake} is not in the harness, and has no abbreviation yet: {reason}."
        closing = [gap, by_hand(needs, names.snake, names.pascal)]
    _name_launchers(needs, blocks, renaming)
    if problems := identifier_collisions(
        index.checkout, {new: f"copy of {old}" for old, new in renaming.words.items() if new != names.pascal}
    ):
        raise BadInput(*problems)

    files = [_copy(needs, path, renaming, repairs) for path in renaming.paths]
    files.append(git_attributes(names.example_dir, files))
    try:
        spec, references = fork_spec(needs, blocks, names, renaming.paths)
        files += references
        command = f"coc-scaffold verify {names.snake}{root_flag(root)}"
        closing.append(f"{names.spec_file} says what it computes. To test it, run: {command}")
    except NoSpec as reason:
        spec = ""
        closing += [f"{names.snake} has no spec, so `verify` cannot run it yet: {reason}.", how_to_write(names.snake)]
    cells = needs.docs_cells(blocks)
    cells |= {column: renaming.plain(cells[column]) for column in ("registry", "kernel", "example") if column in cells}
    blocks = [_renamed(needs, block, renaming, repairs) for block in blocks]
    for point in index.points.all(OperatorTable):
        title = point.qualified(cells["summary"], Phrase.of(names.snake))
        blocks += point.row(names.snake, {**cells, "summary": title, "abbr": names.abbr})
    mended = [f"Unlike in {parent.name}, {', and '.join(sorted(repairs.made))}."] if repairs.made else []
    return install(index.points, names, files, blocks, origin, [*mended, *_left_out(needs, names), *closing], spec)


def _own_files(parent: Example) -> list[str]:
    paths = parent.checkout.files(parent.folder)
    return [path for path in paths if not _NOT_COPIED.search(path.removeprefix(f"{parent.folder}/"))]


def _name_launchers(needs: ExampleWiring, blocks: list[Block], renaming: ForkRenaming) -> None:
    """A registration need not use the operator's name, and a helper may serve several operators."""
    old, new = needs.names.pascal, renaming.new.pascal
    for block in blocks:
        if isinstance(needs.points[block.point], Registrations):
            kernel, dtype = re.findall(r"\w+", block.text)[1], block.key.partition(" ")[2]
            renamed = renaming.words.get(kernel) or (kernel.replace(old, new) if old in kernel else new)
            renaming.words.update({kernel: renamed, f"Launch{kernel}{dtype}": f"Launch{renamed}{dtype}"})
    for block in blocks:
        if isinstance(needs.points[block.point], LaunchFunctions):
            if old in block.key:
                renaming.add(block.key, block.key.replace(old, new))
            else:
                renaming.add(
                    block.key, f"Launch{new}WithConfig" if block.key.endswith("WithConfig") else new + block.key
                )


def _copy(needs: ExampleWiring, path: str, renaming: ForkRenaming, repairs: Repairs) -> RenderedFile:
    checkout = needs.example.checkout
    data = needs.own_host() if path == needs.host.path else checkout.read(path)
    if path in needs.example.headers:
        data = repairs.header(CppSource(path, data))
    text = data.decode(errors="surrogateescape")
    if path.endswith(CPP_SUFFIXES):
        text = renaming.cpp(text, path)
    elif path.endswith(".py"):
        text = renaming.python(text)
    elif b"\0" not in data:
        text = renaming.plain(text)
    return RenderedFile(renaming.paths[path], text, bool(os.stat(checkout.root / path).st_mode & 0o100))


def _renamed(needs: ExampleWiring, block: Block, renaming: ForkRenaming, repairs: Repairs) -> Block:
    """`beside` keeps naming the parent's entry."""
    point = needs.points[block.point]
    if isinstance(point, HostIncludes | DeviceIncludes):
        return point.include(renaming.paths[f"examples/{block.key}"].removeprefix("examples/"), block.guard)
    if isinstance(point, LaunchFunctions):
        text = renaming.code(repairs.launcher(block.key, block.text))
        return block._replace(key=renaming.words[block.key], text=text)
    return block._replace(key=renaming.plain(block.key), text=renaming.plain(block.text))


def _left_out(needs: ExampleWiring, names: Names) -> list[str]:
    """Tuning data and bindings were made for the parent, so the user decides whether they hold for the fork."""
    checkout, old = needs.example.checkout, needs.names
    wired = {point.path for point in needs.points if not isinstance(point, Enumerators)}
    mention = re.compile(rb"\b%b\b" % old.enum.encode())
    paths = (path for path in checkout.files(checkout.harness, CPP_SUFFIXES) if path not in wired)
    tuned = [basename(path) for path in paths if mention.search(checkout.read(path))]
    notes = []
    if tuned:
        notes.append(f"{names.enum} is not in the tuning data ({', '.join(tuned)}), which was made for {old.enum}.")
    if checkout.has(needs.example.cmake) and b"add_library" in checkout.read(needs.example.cmake):
        notes.append(
            f"{names.snake} has a copy of the PyTorch wrapper, but is not registered in examples/torch_binding."
        )
    return notes
