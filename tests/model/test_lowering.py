"""Runs lowered passes on a small model of a vector core, against NumPy written here from the manual.

It takes no compiler, so it can try many more programs than the simulator does.
"""

import re

import numpy as np
import pytest

from scaffold.model.lower.plan import RESULT, SOURCE, Operand, Shape
from scaffold.model.maths.bounds import Bounded
from scaffold.model.maths.evaluate import evaluate
from scaffold.model.maths.graph import Extent
from scaffold.model.maths.steps import DEQUANT, STEPS
from tools.matrix import operator_of, spec_text
from tools.programs import random_choices

ROWS, COLUMNS, WIDTH = 3, 16, 40
BINARY = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "Min": np.minimum, "Max": np.maximum}
UNARY = {"Exp": np.exp, "Ln": np.log, "Sqrt": np.sqrt, "Abs": np.abs}
COMPARE = {"LT": np.less, "LE": np.less_equal, "GT": np.greater, "GE": np.greater_equal, "EQ": np.equal}
COMPARE["NE"] = np.not_equal
SHAPES = {Shape.COLUMN: (1, COLUMNS), Shape.ROW: (ROWS, 1), Shape.BLOCKS: (ROWS, 1), Shape.LANES: (ROWS, 1)}
MANUAL = {
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "abs", "tanh", "clip", "where")},
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: x * (x > 0),
    "gelu": lambda x: 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "round": np.rint,
    "min": np.minimum,
    "max": np.maximum,
    "custom": lambda x: np.clip(x, -2, 2),
    "row_sum": lambda x: x.sum(axis=1, keepdims=True),
    "row_mean": lambda x: x.mean(axis=1, keepdims=True),
    "row_max": lambda x: x.max(axis=1, keepdims=True),
    "first_half": lambda x: x[:, : x.shape[1] // 2],
    "second_half": lambda x: x[:, x.shape[1] // 2 :],
}


def by_the_manual(programs, data, scalars):
    """Python itself reads the statements, so the product's parser has no part in this."""
    names = {**MANUAL, **data, **scalars, "x": data[SOURCE], "eps": 1e-6}
    for item in (item for program in programs for item in program.items):
        step = DEQUANT if item == "dequant" else STEPS.get(item)
        for text in step.statements if step else [item]:
            exec(re.sub(r"\blambda\b", "lambda_", re.sub(r"\[[^\]]*\]", "", text)), {}, names)
    names.setdefault("hidden_scale", names.get("d_scale"))  # As moe_ffn calls the scale of its own quant step.
    return {RESULT: names["x"], **{name: names[re.sub("^lambda$", "lambda_", name)] for name in programs[-1].outputs}}


class Core:
    """Holds each buffer, and knows which instructions may still be running."""

    def __init__(self, lowered, data, scalars, width):
        self.lowered, self.data, self.scalars, self.width = lowered, data, scalars, width
        self.buffers, self.running, self.results = {}, [], {}
        self.released = [0, 0] if lowered.doubled else [0]
        """For each set of input buffers, the running instructions that come before the flag that frees it."""
        self.needed = set()
        """The barriers that had something to wait for."""

    def run(self):
        for number, phase in enumerate(self.lowered.phases):
            if phase.waits_for:
                self.barrier((number, "before"))
            width = 1 if phase.halvings is None else int(self.width / 2**phase.halvings)
            for column in range(0, width, COLUMNS):
                self.piece(number, phase, column, min(COLUMNS, width - column))

    def piece(self, number, phase, column, columns):
        doubled = self.lowered.doubled
        if phase.loads:
            ended = self.released.pop(0)
            del self.running[:ended]
            self.released = [each - ended for each in self.released]
        for port, buffer, offset in phase.loads:
            busy = (buffer in each.reads | each.writes for each, ended in self.running if not ended)
            assert buffer in doubled or not any(busy)
            start, values = column + int(offset * self.width), self.data[port.name]
            self.buffers[buffer] = (
                values.copy() if port.extent == Extent.ROW else np.full((len(values), COLUMNS), np.nan)
            )
            if port.extent != Extent.ROW:
                self.buffers[buffer][:, :columns] = values[:, start : start + columns]
        if phase.carried:
            self.barrier((number, "carried"))
        place = 0
        for section in (*phase.sections, None):
            for instruction in section.instructions if section else phase.rounding:
                place += 1
                self.issue(instruction, (number, place), columns)
            if section.frees_inputs if section else phase.loads and not any(s.frees_inputs for s in phase.sections):
                self.released.append(len(self.running))
        for port, buffer, _ in phase.stores:
            self.results.setdefault(port.name, {})[column] = self.buffers[buffer][:, :columns].copy()

    def barrier(self, name):
        self.running = [(each, waited_by or name) for each, waited_by in self.running]

    def issue(self, each, place, columns):
        if each.barrier or each.opcode == "Accumulate":
            self.barrier(place)
        for earlier, waited_by in self.running:
            if each.writes & (earlier.reads | earlier.writes) or each.reads & earlier.writes:
                assert waited_by, f"{each.opcode} does not wait for {earlier.opcode}"
                self.needed.add(waited_by)
        self.running.append((each, None))
        args = [self.buffers[one.buffer] if isinstance(one, Operand) else self.scalar(one) for one in each.sources]
        result = np.broadcast_to(self.compute(each, args, columns), SHAPES.get(each.shape, (ROWS, COLUMNS)))
        self.buffers.update(dict.fromkeys(each.clobbers, np.nan))
        self.buffers[each.target.buffer] = result

    def compute(self, each, args, columns):
        opcode = each.mode if each.opcode in ("Rows", "Columns") else each.opcode.removesuffix("s")
        if opcode in BINARY:
            return BINARY[opcode](*args)
        if each.opcode in UNARY:
            return UNARY[each.opcode](*args)
        if opcode == "Accumulate":
            return BINARY[each.mode](args[0], BINARY[each.mode].reduce(args[1][:, :columns], axis=1, keepdims=True))
        if opcode.startswith("Compare"):
            return COMPARE[each.mode](*args)
        if opcode == "Cast" and each.sources[0].buffer.dtype == each.target.buffer.dtype:
            return np.rint(*args)
        return np.where(*args) if opcode == "Select" else np.clip(*args, -2, 2) if opcode == "Custom" else args[0]

    def scalar(self, scalar):
        if scalar.kind == "operator":
            args = [0] * (len(scalar.operands) == 1) + [self.scalar(each) for each in scalar.operands]
            return BINARY[{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}[scalar.text]](*args)
        if scalar.kind == "width":
            return self.width / 2 ** int(scalar.text)
        return self.scalars[scalar.text] if scalar.kind == "argument" else float(scalar.text)


def passes_of(seed):
    op = operator_of(spec_text("op", random_choices(seed)))
    rng = np.random.default_rng(seed)
    for lowered in op.vector_passes:
        width = WIDTH * 8 if lowered.by_rows else COLUMNS - 3
        data = {}
        for program in lowered.programs:
            for name, value in {SOURCE: program.source, **program.tensors}.items():
                columns = int(width / 2**value.halvings) if value.extent & Extent.COLUMN else 1
                values = rng.standard_normal((ROWS if value.extent & Extent.ROW else 1, columns), np.float32)
                data.setdefault(name, values.astype(np.float64))
        yield lowered, data, dict(op.maths.scalars), width


SEEDS = [range(start, start + 40) for start in range(1000, 1120, 40)]


@pytest.mark.parametrize("seeds", SEEDS, ids=str)
def test_a_lowered_pass_computes_its_statements_and_has_just_the_barriers_that_it_needs(seeds):
    for seed in seeds:
        for lowered, data, scalars, width in passes_of(seed):
            core = Core(lowered, data, scalars, width)
            with np.errstate(all="ignore"):
                core.run()
                core.run()  # The next rows follow at once.
                wanted = by_the_manual(lowered.programs, data, scalars)
            for port in (each for each in lowered.ports if each.is_output):
                got = np.concatenate(list(core.results[port.name].values()), axis=1)
                want = np.rint(wanted[port.name]) if port.dtype and port.dtype.name == "int8" else wanted[port.name]
                np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5, err_msg=f"seed {seed}")
            for number, phase in enumerate(lowered.phases):
                placed = [place for place, each in enumerate(phase.instructions, 1) if each.barrier]
                placed += ["before"] * bool(phase.waits_for) + ["carried"] * bool(phase.carried)
                assert {(number, place) for place in placed} <= core.needed, f"seed {seed}"


@pytest.mark.parametrize("seeds", SEEDS[:1], ids=str)
def test_the_range_holds_the_result_for_any_x_in_its_own_range(seeds):
    for seed in seeds:
        for lowered, data, scalars, _ in passes_of(seed):
            program, x = lowered.programs[-1], data[SOURCE]
            if len(lowered.programs) > 1:
                continue
            with np.errstate(all="ignore"):
                ranges = evaluate(
                    program, Bounded(x).widened(0.02), {**data, **scalars}, lambda x: x.each(MANUAL["custom"])
                )
                moved = x + np.random.default_rng(seed).uniform(-0.02, 0.02, x.shape)
                results = by_the_manual([program], {**data, SOURCE: moved}, scalars)
            for name, got in results.items():
                want = ranges["x" if name == RESULT else name]
                slack = 1e-5 * np.maximum(1, np.abs(got))  # This side computes in float64.
                assert not ((got < want.low - slack) | (got > want.high + slack)).any(), f"seed {seed}"
                assert np.isnan(want.low).mean() < 0.5, f"seed {seed}"
