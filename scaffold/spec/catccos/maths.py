"""From the keys that say a spec's maths to the model, with every rule that spans several of them."""

from __future__ import annotations

import keyword
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scaffold.errors import Location, Problem
from scaffold.model.dtypes import MXFP8, OPERAND_DTYPES, UINT8, DType
from scaffold.model.index import Index, index
from scaffold.model.maths.build import ItemError, build_program
from scaffold.model.maths.declared import Maths, fill_for
from scaffold.model.maths.graph import Extent, Op, Program
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.patterns.base import Pattern
from scaffold.model.quantisation.scaling import QUANT_OF_A
from scaffold.model.sizes import Condition
from scaffold.model.syntax import ExpressionError
from scaffold.model.tensors import Element, Tensor, pascal_case
from scaffold.spec.catccos import experts
from scaffold.spec.catccos.maths_keys import TENSOR_DTYPES, Written
from scaffold.spec.catccos.quantisation import taken_names
from scaffold.spec.catccos.sizes import pointing_at, read_formula
from scaffold.spec.reading.fields import Values, suggestion

KEYS = ("prologue", "epilogue", "scalars", "outputs", "tensors", "requires")
MAX_TENSORS = 32
_MATRICES = ("a", "b", "d")
_TAKEN = {
    "x": "that is the value which the statements work on",
    "rank_size": "the PyTorch operator has an argument of that name",
    **dict.fromkeys(("symmetric", "workspace", "prepared"), "the kernel has a buffer of that name"),
    **dict.fromkeys(("lhs", "rhs", "expert"), "the data script uses that name"),
}


class MathsFields(NamedTuple):
    """The fields of an Operator that these keys give."""

    maths: Maths
    requires: tuple[Condition, ...]
    own_tensors: tuple[Tensor, ...]
    is_valid: bool = True
    """False if those keys have a problem."""


def read_maths(values: Values, pattern: Pattern, problems: list[Problem]) -> MathsFields:
    """Adds to `problems`. If it does, the result has no maths, so that the other keys can still be checked."""
    if not any(map(values.is_wrong, KEYS)):
        reader = _Reader(values, pattern)
        fields = reader.read()
        problems += reader.problems
        if fields and not reader.problems:
            return fields
    return MathsFields(Maths(), (), (), is_valid=False)


class _Reader:
    def __init__(self, values: Values, pattern: Pattern) -> None:
        self.problems: list[Problem] = []
        self._values, self._pattern = values, pattern
        self._scalars: dict[str, float] = values["scalars"].given if values["scalars"] else {}
        self._entries: dict[str, Values] = values["tensors"].given if values["tensors"] else {}
        self._variables = ("m", "n", *["k"] * pattern.multiplies, "ranks", *["experts"] * pattern.grouped)
        self._matrices = _MATRICES if pattern.multiplies else ("a", "d")
        self._conditions: list[Condition] = []
        fixed = [*pattern.tensors, *[pattern.gathered] * values["gather_output"]]
        self._taken = _TAKEN | {
            each.name: f"that is the pattern's own tensor, {each.shape_text}" for each in fixed if each
        }
        if not pattern.multiplies:
            self._taken["b"] = "KernelParams keeps that place for the B of a matmul"
        self._taken |= taken_names(values) | experts.taken_names(pattern)

    def _refuse(self, cause: str, hint: str, where: Location) -> None:
        self.problems.append(Problem(cause, hint, where))

    def read(self) -> MathsFields | None:
        prologue = self._program("prologue", self._taken)
        in_prologue = dict.fromkeys(prologue.tensors if prologue else (), "the prologue has one, whose shape follows A")
        epilogue = self._program("epilogue", self._taken | in_prologue)
        if self.problems:
            return None
        prologue, epilogue = self._with_outputs([prologue, epilogue])
        programs = [each for each in (prologue, epilogue) if each]
        declared = [name for each in programs for name in (*each.tensors, *each.outputs) if name not in self._taken]
        own = tuple(self._own_tensors(declared))
        self._check_names([*declared, *(each.name for each in own if each.name not in _MATRICES)])
        dtypes = self._dtypes(declared, epilogue, prologue)
        written = tuple(tuple(map(str, self._values[key])) for key in ("prologue", "epilogue", "outputs"))
        maths = Maths(prologue, epilogue, written, tuple(self._scalars.items()), tuple(dtypes.items()))
        return MathsFields(maths, (*self._halving_conditions(maths), *self._requires(), *self._conditions), own)

    def _program(self, key: str, taken: Mapping[str, str]) -> Program | None:
        items: Sequence[Written] = self._values[key]
        if key == "prologue" and items and (dtype := OPERAND_DTYPES[self._values["dtypes"][0]]).is_packed:
            cause = f"A prologue cannot read or write rows of {dtype.name}."
            self._refuse(cause, "Drop the prologue, or choose fp16, bf16 or int8.", self._values.where(key))
        for number, item in enumerate(items):
            step = STEPS.get(item)
            if key == "prologue" and item in (DEQUANT.name, "custom"):
                self._refuse(f"{item} cannot be in a prologue.", "It is a step of the epilogue.", item.where)
            elif step and step.result_dtype and number < len(items) - 1:
                result = "A" if key == "prologue" else "d"
                cause = f"{item} gives {result} in {step.result_dtype.name}, so nothing can follow it."
                self._refuse(cause, "Put it last.", item.where)
        items = [item for item in items if item != DEQUANT.name]
        if not items or self.problems:
            return None
        try:
            steps = {QUANT_OF_A.name: QUANT_OF_A} if key == "prologue" else {}
            program = build_program(list(map(str, items)), self._scalars, taken, steps)
        except ItemError as failure:
            self.problems.append(pointing_at(items[failure.item], failure.error))
            return None
        if program.result.extent != Extent.FULL:
            cause = f"The last x of the {key} cannot be its result: {_extent_text(program.result.extent)}."
            self._refuse(
                cause,
                "To store a value for each row, give it another name and list that in `outputs`.",
                items[-1].where,
            )
        return program

    def _with_outputs(self, programs: list[Program | None]) -> list[Program | None]:
        for name in self._values["outputs"]:
            homes = [number for number, each in enumerate(programs) if each and name in each.names]
            program = programs[homes[0]] if homes else None
            if name in ("x", "d") and (name == "x" or not homes):
                self._refuse(f"{name} cannot be listed in `outputs`.", "The last x is always stored, as d.", name.where)
            elif program is None:
                known = [each for program in programs if program for each in program.names if each != "x"]
                hint = suggestion(name, known) if known else f"Add a statement such as `{name} = x`."
                self._refuse(f"No statement gives {name!r} a value.", hint, name.where)
            elif len(homes) > 1:
                self._refuse(f"Both the prologue and the epilogue assign {name}.", "Rename one of the two.", name.where)
            elif name in self._taken or any(each and name in each.tensors for each in programs):
                reason = self._taken.get(name, "an input has that name")
                self._refuse(f"An output cannot be called {name}: {reason}.", "Choose another name.", name.where)
            elif not program.names[name].extent & Extent.ROW:
                cause = f"{name} cannot be stored: {_extent_text(program.names[name].extent)}."
                self._refuse(cause, "An output has a value for each element, or for each row.", name.where)
            else:
                outputs = {
                    **{key: value for key, value in program.outputs.items() if key != name},
                    str(name): program.names[name],
                }
                programs[homes[0]] = program._replace(outputs=outputs)
        return programs

    def _own_tensors(self, declared: Sequence[str]) -> Iterator[Tensor]:
        for name, entry in self._entries.items():
            if not entry["shape"]:
                if entry["output"]:
                    hint = "Give it a shape if it is your own. List a value of the maths in `outputs`."
                    self._refuse(f"{name} is marked as an output, and has no shape.", hint, entry.where())
            elif name in declared or (name in self._taken and name not in self._matrices):
                reason = self._taken.get(name, "the maths gives it its shape")
                self._refuse(
                    f"{name} cannot have a shape: {reason}.", "Drop the shape, or choose another name.", entry.where()
                )
            elif (entry["output"] or name in _MATRICES) and not self._values["reference"]:
                hint = "Add `reference: reference.py`, and define reference(ranks) in that file, beside the spec."
                self._refuse(f"Nothing says what {name} should hold, or what comes of it.", hint, entry.where())
            elif shape := self._shape(name, entry["shape"]):
                usual = next((each for each in self._pattern.tensors if each.name == name), None)
                element = (
                    TENSOR_DTYPES[entry["dtype"]] if entry["dtype"] else usual.element if usual else Element.OUTPUT
                )
                is_output = name == "d" if usual else entry["output"]
                fill = None if is_output else usual.fill if usual else fill_for(element)
                doc = ("for your own device code", "供自行编写的设备代码使用")
                yield Tensor(name, shape, element, *doc, fill, is_output, stem=usual.stem if usual else "", is_own=True)

    def _shape(self, name: str, sides: Sequence[Written]) -> tuple[Index, ...]:
        shape = []
        for text in sides:
            try:
                side, least, needs = read_formula(text, self._variables, condition=False)
            except ExpressionError as error:
                self.problems.append(pointing_at(text, error))
                return ()
            shape.append(side)
            self._conditions += needs
            if least == 0:
                self._conditions.append(
                    Condition(index("side >= 1", side=side), f"{name} must not be empty", "tensors")
                )
        return tuple(shape)

    def _check_names(self, tensors: Sequence[str]) -> None:
        """The generated code spells a name in several ways, and files must differ where case does not count."""
        spellings = {pascal_case(name).lower(): name for name in self._taken}
        for name in (*tensors, *self._scalars):
            where = self._values.where(f"scalars.{name}" if name in self._scalars else "epilogue")
            if name.startswith("expected_"):
                self._refuse(
                    f"The name {name} cannot be used.",
                    "`verify --dump` uses the names that start with expected_.",
                    where,
                )
            elif tensors.count(name) > 1:
                self._refuse(f"A step gives an output called {name}, and the spec has another.", "Rename yours.", where)
            elif self._values["torch"] and keyword.iskeyword(name):
                cause = f"{name} is a keyword, so it cannot be an argument of the PyTorch operator."
                self._refuse(cause, f"Choose another name, such as {name}_.", where)
            elif name in self._scalars and (name in self._taken or name in tensors):
                reason = self._taken.get(name, "a tensor has that name")
                self._refuse(f"A scalar cannot be called {name}: {reason}.", "Choose another name.", where)
            elif (other := spellings.setdefault(pascal_case(name).lower(), name)) != name:
                cause = f"{name} and {other} differ only in case or underscores, so the C++ would give them one name."
                self._refuse(cause, f"Rename {name}.", where)
        if len(tensors) > MAX_TENSORS:
            cause = f"The spec declares {len(tensors)} tensors, and the limit is {MAX_TENSORS}."
            self._refuse(cause, "Use fewer.", self._values.where("epilogue"))

    def _dtypes(self, declared: Sequence[str], epilogue: Program | None, prologue: Program | None) -> dict[str, DType]:
        # With no matmul, no sum and no epilogue, d is the rows as they travel.
        only_moves = not (self._pattern.multiplies or self._pattern.reduces or self._values["epilogue"])
        computes_d = epilogue or (only_moves and prologue)
        last = STEPS.get(epilogue.items[-1]) if epilogue else None
        dtypes = {"d": last.result_dtype} if last and last.result_dtype else {}
        for name, entry in self._entries.items():
            if entry["shape"]:
                continue
            if entry["dtype"] == UINT8.name:
                hint = "Give it a shape in bytes, or choose another type."
                self._refuse(f"{name} cannot be uint8: the maths cannot read packed bytes.", hint, entry.where())
            elif name not in declared and not (name == "d" and (computes_d or entry["dtype"] == MXFP8.name)):
                stage = "prologue" if only_moves else "epilogue"
                hint = f"Types follow `dtypes`. d can have another if the {stage} has a statement, such as `x = x`."
                if name not in self._taken:
                    hint = "Use it in a statement, or give it a shape. " + (
                        suggestion(name, declared) if declared else ""
                    )
                self._refuse(f"The maths has no tensor {name!r} whose type can be chosen.", hint.strip(), entry.where())
            elif entry["dtype"] and dtypes.setdefault(name, TENSOR_DTYPES[entry["dtype"]]).name != entry["dtype"]:
                self._refuse(f"The last step gives d in {dtypes[name].name}.", "Drop this entry.", entry.where())
        return dtypes

    def _halving_conditions(self, maths: Maths) -> Iterator[Condition]:
        if self._pattern.combines:
            yield Condition.of("n % 2 == 0", "N must be even, because SwiGLU takes halves", "test.shapes")
        of_a, of_d = (str(each.shape[-1]) for each in (self._pattern.tensors[0], self._pattern.result))
        for key, program, side in (("prologue", maths.prologue, of_a), ("epilogue", maths.epilogue, of_d)):
            if program:
                widths = [
                    each.halvings for each in (*program.values, *program.tensors.values()) if each.op is not Op.SOURCE
                ]
                times = max([0, *widths]) - (program.result.halvings if key == "prologue" else 0)
                if times > 0:
                    message = f"{side.capitalize()} must be a multiple of {2**times}, because the {key} takes halves"
                    yield Condition.of(f"{side} % {2**times} == 0", message, "test.shapes")

    def _requires(self) -> Iterator[Condition]:
        for text in self._values["requires"]:
            try:
                formula, _, needs = read_formula(text, self._variables, condition=True)
                yield from needs
                yield Condition(formula, f"the spec requires {formula}", "requires")
            except ExpressionError as error:
                self.problems.append(pointing_at(text, error))


def _extent_text(extent: Extent) -> str:
    same = {Extent.ROW: "in every column", Extent.COLUMN: "in every row", Extent.SCALAR: "everywhere"}
    return f"it is the same {same[extent]}"
