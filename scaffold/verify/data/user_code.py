"""The NumPy that a user wrote for an operator: the custom step's function, and the spec's `reference`."""

from __future__ import annotations

import contextlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scaffold.errors import BadInput, Location, Problem
from scaffold.model.lazy import Arrays
from scaffold.model.operator import Operator
from scaffold.model.reference import golden
from scaffold.model.sizes import Workload
from scaffold.model.tensors import Tensor

_REFERENCE = "It must define reference(ranks): from a list with each rank's inputs by name, to one with its outputs."
_INPUTS = "inputs(ranks, rng) gets each rank's drawn inputs by name, and returns a list with those that it replaces."


class UserFile:
    """A Python file of the user's. Whatever goes wrong in it is reported with its line."""

    def __init__(self, path: Path, shown_as: str, hint: str) -> None:
        self._path, self._shown_as, self._hint = path, shown_as, hint
        if not path.is_file():
            raise self.error("This file is missing.")
        with self.running("The file cannot be loaded"):
            self.names = runpy.run_path(str(path))

    def error(self, cause: str, hint: str = "", line: int | None = None) -> BadInput:
        return BadInput(Problem(cause, hint or self._hint, Location(self._shown_as, line)))

    def function(self, name: str) -> Callable[..., Any]:
        if not callable(found := self.names.get(name)):
            raise self.error(f"The file has no function called {name}.")
        return found  # type: ignore[no-any-return]

    @contextlib.contextmanager
    def running(self, what: str) -> Iterator[None]:
        try:
            with contextlib.redirect_stdout(sys.stderr):  # The report goes to standard output.
                yield
        except (Exception, SystemExit) as error:  # It is the user's program, and may raise anything.
            lines = [
                each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(self._path)
            ]
            line = lines[-1] if lines else getattr(error, "lineno", None)
            raise self.error(f"{what}: {type(error).__name__}: {error}", line=line) from error


def load_custom(root: Path, operator: Operator) -> golden.Custom | None:
    if not operator.maths.has_custom_step:
        return None
    path = f"{operator.names.example_dir}/scripts/custom_step.py"
    file = UserFile(root / path, path, "It must define custom(x), which maps a float32 array to one of the same shape.")
    function = file.function("custom")

    def custom(x: np.ndarray) -> np.ndarray:
        with file.running("The custom step's reference does not work"):
            result = np.asarray(function(x.copy()), np.float32)
        if result.shape != x.shape:
            raise file.error("The custom step's reference changes the shape.")
        return result

    custom(np.ones((2, 3), np.float32))
    return custom


class UserReference:
    """The file that the spec names. It gives any of the outputs, and must give those that the spec's maths does not."""

    def __init__(self, path: Path, shown_as: str, operator: Operator) -> None:
        self._operator, self._file = operator, UserFile(path, shown_as, _REFERENCE)
        self._reference = self._file.function("reference")
        self.chooses_inputs = callable(self._file.names.get("inputs"))
        self.replaced: set[str] = set()
        """The inputs that it has been seen to change."""

    def inputs(self, drawn: list[Arrays], scalars: Mapping[str, float], seed: int, workload: Workload) -> list[Arrays]:
        """The drawn inputs, with those that the file chooses itself."""
        if not self.chooses_inputs:
            return drawn
        function, given = self._file.function("inputs"), _given(drawn, scalars)
        with self._file.running("inputs does not work"):
            arguments = (given, np.random.default_rng(seed))[: len(inspect.signature(function).parameters)]
            answer = function(*arguments) or given
        chosen = self._checked("inputs", answer, self._operator.inputs, workload, _INPUTS, ignored=scalars)
        for rank, own in zip(drawn, chosen, strict=True):
            changed = {name: values.astype(rank[name].dtype) for name, values in own.items()}
            self.replaced.update(name for name, values in changed.items() if not np.array_equal(values, rank[name]))
            rank.update(changed)
        return drawn

    def outputs(
        self, inputs: list[Arrays], scalars: Mapping[str, float], workload: Workload, needed: Sequence[str]
    ) -> list[Arrays]:
        with self._file.running("reference does not work"), np.errstate(all="ignore"):
            answer = self._reference(_given(inputs, scalars))
        outputs = self._checked("reference", answer, self._operator.outputs, workload, _REFERENCE)
        for rank, given in enumerate(outputs):
            if missing := [name for name in needed if name not in given]:
                raise self._file.error(f"reference gives no {', '.join(missing)} for rank {rank}.")
        return outputs

    def logical(self, stored: list[Arrays]) -> list[Arrays]:
        """A run's inputs and outputs as a spec without a reference would have them: unpacked, and under its names."""
        if not callable(function := self._file.names.get("logical")):
            return stored
        with self._file.running("logical does not work"):
            return [{**rank, **own} for rank, own in zip(stored, function(stored), strict=True)]

    def _checked(
        self,
        function: str,
        answer: Any,
        tensors: Sequence[Tensor],
        workload: Workload,
        hint: str,
        ignored: Mapping[str, float] = {},
    ) -> list[Arrays]:
        is_list = isinstance(answer, list | tuple) and all(isinstance(each, Mapping) for each in answer)
        if not is_list or len(answer) != workload.ranks:
            raise self._file.error(
                f"{function} does not return a list of {workload.ranks} dicts, one for each rank.", hint
            )
        known = {tensor.name: tensor for tensor in tensors}
        with self._file.running(f"{function} returns something that is not an array"):
            ranks = [{name: _numbers(each) for name, each in rank.items() if name not in ignored} for rank in answer]
        for name, values in (item for rank in ranks for item in rank.items()):
            if name not in known:
                raise self._file.error(
                    f"{function} gives {name!r}, which the spec does not have.", f"It may give: {', '.join(known)}."
                )
            wanted = known[name].dims(workload)
            # With experts, the kernel writes only as many rows as there are tokens.
            is_short = known[name].is_output and self._operator.pattern.grouped and values.shape[1:] == wanted[1:]
            if values.shape != wanted and not (is_short and values.ndim and len(values) < wanted[0]):
                cause = f"{function} gives {name} the shape {list(values.shape)}, and the spec says {list(wanted)}."
                raise self._file.error(cause, f"That is {known[name].shape_text}. Change the one or the other.")
        return ranks


def _numbers(values: Any) -> np.ndarray:
    array = np.asarray(values)
    return array if array.dtype.kind in "biu" else array.astype(np.float32)


def _given(inputs: list[Arrays], scalars: Mapping[str, float]) -> list[dict[str, Any]]:
    """Copies, so that the user's code may change them."""
    return [{**{name: each.copy() for name, each in rank.items()}, **scalars} for rank in golden.widened(inputs)]
