"""An operator in a checkout, and its two programs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from scaffold.check.review import operator_section
from scaffold.checkout import Checkout
from scaffold.checkout.cpp import CppSource
from scaffold.checkout.example import Example, examples
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.slots import with_tree_slots
from scaffold.errors import BadInput, CannotRun, Location, Problem, ScaffoldError
from scaffold.generate.fork.spec import advice
from scaffold.generate.lifecycle.sync import out_of_date, plan_sync
from scaffold.generate.tracking.committed import has_lost_its_lock
from scaffold.generate.tracking.edits import hand_edits
from scaffold.generate.tracking.lock import LOCK
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.library.descriptions import description_of
from scaffold.library.spec import NoSpec
from scaffold.model.arch import MAX_RANKS, SERVER_RANKS
from scaffold.model.dtypes import DType
from scaffold.model.operator import Operator
from scaffold.spec.load import load_spec
from scaffold.spec.shapes import ShapeRow
from scaffold.spelling import meant
from scaffold.verify.backends import Target
from scaffold.verify.data.contract import Contract, SpecContract
from scaffold.verify.described import described_spec
from scaffold.verify.launch.arguments import Arguments, read_arguments
from scaffold.verify.launch.driver import harness_of


@dataclass(frozen=True)
class OperatorUnderTest:
    checkout: Checkout
    operator: Operator
    generated: bool
    """False for a hand-written operator, which is allowed upstream's habits."""
    spec_file: Path
    described: bool = False
    """Whether the spec comes from the tool's own description of the example."""

    @property
    def name(self) -> str:
        return self.operator.names.snake

    @cached_property
    def arguments(self) -> Arguments | None:
        """The arguments of its main.cpp. None if a hand-written one takes arguments whose meaning is not known."""
        if self.generated:
            return Arguments()
        main = self.checkout.source(CppSource, f"{self.operator.names.example_dir}/main.cpp")
        return read_arguments(main.code.decode(errors="replace"))

    @property
    def uses_harness(self) -> bool:
        return self.generated or self.operator.test_harness

    @cached_property
    def needs_sync(self) -> bool:
        try:
            return self.generated and bool(out_of_date(plan_sync(self.checkout.root, [self.name])).changes)
        except ScaffoldError:  # `sync` will say why.
            return True

    @property
    def most_ranks(self) -> int:
        """How many ranks its code is sure to take. Code from an earlier release refuses more than a server has."""
        return MAX_RANKS if self.generated and not self.needs_sync else SERVER_RANKS

    @property
    def summary(self) -> dict[str, object]:
        """What a JSON report says of its spec."""
        return {
            "pattern": self.operator.pattern.name,
            "arch": self.operator.arch.name,
            "dtypes": [dtype.name for dtype in self.operator.dtypes],
            "epilogue": list(self.operator.epilogue),
        }

    def contract(self, *, strict: bool) -> Contract:
        """A hand-written operator may round in other places than ours, so `strict` does not apply to it."""
        return SpecContract(self.operator, self.checkout.root, self.spec_file, strict=strict and self.generated)

    def spec_shapes(self) -> tuple[ShapeRow, ...]:
        operator, where = self.operator, Location(self.operator.names.spec_file)
        return tuple(ShapeRow(*shape, *operator.transposes[0], where) for shape in operator.test_shapes)

    def host_line(self, word: str) -> Location:
        """Where the host class first has a word, or else the example's folder."""
        folder = self.operator.names.example_dir
        for path in sorted((self.checkout.root / folder).glob("*_host.h")):
            before, found, _ = path.read_bytes().partition(word.encode())
            if found:
                return Location(f"{folder}/{path.name}", before.count(b"\n") + 1)
        return Location(folder)

    def review(self) -> str:
        """Markdown for a pull request."""
        edits = hand_edits(self.checkout.root, self.name)
        return operator_section(self.checkout, self.operator.names, edits)

    def example(self) -> Target:
        return Target(self.checkout, self.operator.names, self.operator.arch)

    def harness(self, dtypes: Collection[DType], *, driver: bool = True) -> Target:
        if not self.uses_harness:
            cause = f"This needs the dynamic-tiling harness, and {self.name} runs only through its main.cpp."
            hint = f"`coc-scaffold wire {self.name} --abbr A` adds an example to the harness, where that can be done."
            raise BadInput(Problem(cause, hint, Location(self.operator.names.example_dir)))
        return harness_of(self.checkout, self.operator.names, self.operator.arch, dtypes, driver=driver)


def missing_catlass(checkout: Checkout) -> Problem | None:
    if checkout.has(f"{checkout.catlass}/include/catlass"):
        return None
    hint = f"Run: git submodule update --init {checkout.catlass}"
    return Problem("The CATLASS submodule is not checked out.", hint, Location(checkout.catlass))


def find_operators(checkout: Checkout, names: Sequence[str], spec: Path | None = None) -> list[OperatorUnderTest]:
    """The named operators, or with no name every one that has a spec."""
    if problem := missing_catlass(checkout):
        raise CannotRun(problem)
    known = [example.name for example in examples(checkout)]
    names = [example_name(name, known) for name in names]
    if spec:
        tested = _load(checkout, spec, str(spec))
        if set(names) - {tested.name}:
            cause = f"The spec is for {tested.name}, not for {', '.join(names)}."
            raise BadInput(Problem(cause, "Name that one operator.", Location(str(spec))))
        return [tested]
    with_spec = [name for name in checkout.example_folders if checkout.has(f"examples/{name}/operator.yaml")]
    if not names and not with_spec:
        hint = "Name one of CATCCOS's examples, run them all with --all, or add an operator with `coc-scaffold new`."
        raise BadInput(Problem("No operator in this checkout has a spec.", hint))
    operators, problems = [], []
    index = cache(lambda: TreeIndex(checkout))
    for name in dict.fromkeys(names or with_spec):
        try:
            if name in with_spec:
                operators.append(with_own_spec(checkout, name))
            elif name in known and description_of(name):
                operators.append(with_description(index(), name))
            else:
                problems.append(_not_described(checkout, name, known, with_spec))
        except NoSpec:
            problems.append(_not_described(checkout, name, known, with_spec))
    if problems:
        raise BadInput(*problems)
    return operators


def example_name(given: str, known: Collection[str]) -> str:
    """Shells complete a name to examples/NAME/, and a few examples are one folder further down."""
    nested = "/".join(Path(given).parts[-2:])
    return nested if nested in known else Path(given).name


def with_own_spec(checkout: Checkout, name: str) -> OperatorUnderTest:
    file = f"examples/{name}/operator.yaml"
    tested = _load(checkout, checkout.root / file, file)
    if tested.name != name:
        cause = f"The spec says `name: {tested.name}`, which is not its folder's name."
        raise BadInput(Problem(cause, "Run `coc-scaffold sync` to finish a rename.", Location(file)))
    return tested


def with_description(index: TreeIndex, name: str) -> OperatorUnderTest:
    """Raises NoSpec."""
    path, names = described_spec(index, Example(index.checkout, name))
    operator = load_spec(path).operator
    assert isinstance(operator, Operator)
    operator = operator._replace(names=names, tiling_follows_shape=False)
    return OperatorUnderTest(index.checkout, operator, False, path, described=True)


def _load(checkout: Checkout, path: Path, shown_as: str) -> OperatorUnderTest:
    spec = load_spec(path, shown_as)
    operator = spec.operator
    if not isinstance(operator, Operator):
        cause = "This spec is for a standalone project, not for an operator of a CATCCOS checkout."
        raise BadInput(Problem(cause, "Run the command inside that project.", spec.where("pattern")))
    folder = operator.names.example_dir
    if not checkout.has(f"{folder}/main.cpp"):
        hint = "Generate the operator with `coc-scaffold new --spec`, or correct the name."
        raise BadInput(Problem(f"There is no {folder}/main.cpp.", hint, spec.where("name")))
    lock = WorkTree(checkout.root).lock_at(f"{folder}/{LOCK}")
    # Without its lock it must not count as hand-written, and be allowed what a generated operator is not.
    generated = lock.has_spec if lock else has_lost_its_lock(checkout.root / folder)
    if not generated:  # Its example chooses for itself.
        operator = operator._replace(tiling_follows_shape=False)
    in_tree = with_tree_slots(checkout, operator)
    names_its_slots = generated or any(name for _, name in in_tree.slots_in_use)  # So does a fork of a generated one.
    return OperatorUnderTest(checkout, in_tree if names_its_slots else operator, generated, path)


def _not_described(checkout: Checkout, name: str, known: Collection[str], with_spec: list[str]) -> Problem:
    if name in known or name in checkout.example_folders:
        if inside := [each for each in known if each.startswith(f"{name}/")]:
            return Problem(f"{name} is a group of examples.", f"Choose one: {', '.join(inside)}.")
        obstacle, hint = advice(Example(checkout, name))
        why = f" None can be worked out: {obstacle}." if obstacle else ""
        return Problem(f"{name} has no spec to say what it should compute.{why}", hint)
    hint = f"These have a spec: {', '.join(with_spec)}." if with_spec else "Add it with `coc-scaffold new`."
    if close := meant(name, known):
        hint = f"Did you mean {close}? {hint}"
    return Problem(f"There is no operator called {name!r} under examples/.", hint)
