"""A CATCCOS operator's PyTorch binding, derived from its tensors so that it serves every pattern and epilogue."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import pass_context

from scaffold.model.dtypes import DType
from scaffold.model.index import Index
from scaffold.model.operator import Operator
from scaffold.model.sizes import Tile
from scaffold.model.tensors import Tensor
from scaffold.render.context import FILTERS
from scaffold.render.cpp_names import Scope, camel_case
from scaffold.render.engine import environment
from scaffold.render.rendered import RenderedFile
from scaffold.render.torch_types import TORCH_TYPES

_OWN_VARIABLES = """at c10 at_npu c10_npu uint8_t uint32_t uint64_t int64_t size_t m n k experts ranks input supported
state guard result problem refusal tensors pointers workspace symmetric fftsAddr stream task get_catccos_state
get_catccos_symm_ptr get_catccos_ffts"""


def with_binding(files: Sequence[RenderedFile], op: Operator, shared: Mapping[str, Any]) -> list[RenderedFile]:
    """The example's files with the binding's sections added, then the binding's own. `shared` is their context."""
    env, folder = environment("torch_binding"), op.names.example_dir
    scope = Scope(_OWN_VARIABLES.split())

    def variable(named: Tensor | str) -> str:
        name = named if isinstance(named, str) else named.name
        return scope.name(name, name if name.islower() else camel_case(name))

    env.filters.update(FILTERS, variable=pass_context(lambda jinja, named: jinja["variable_of"](named)))
    scalars = [variable(name) for name, _ in op.maths.scalars]
    context = {
        **shared,
        **_context(op, shared["example_tiles"]),
        "variable_of": variable,
        "scalar_parameters": "".join(f", [[maybe_unused]] double {name}" for name in scalars),
        "scalar_arguments": "".join(f", {name}" for name in scalars),
    }

    def text(template: str) -> str:
        return env.get_template(f"{template}.jinja").render(context)

    sections = {f"{folder}/{name}": text(name) for name in ("CMakeLists.txt", "README.md")}
    sources = ("wrapper.h", "wrapper.cpp", "torch.h")
    return [
        *(file._replace(text=file.text + sections.get(file.path, "")) for file in files),
        *(RenderedFile(f"{folder}/{op.names.snake}_{name}", text(name)) for name in sources),
        RenderedFile(f"{folder}/scripts/build_python.sh", text("build_python.sh"), executable=True),
        RenderedFile(f"{folder}/scripts/test_torch.py", text("test_torch.py")),
    ]


def _context(op: Operator, tiles: Sequence[Tile]) -> dict[str, Any]:
    workload = op.workload(1, 1, 1, 1)

    def column_major(tensor: Tensor) -> bool:
        return tensor.is_transposed(workload)

    def scalar_type(tensor: Tensor) -> str:
        fixed = _fixed_dtype(op, tensor)
        return TORCH_TYPES[fixed.name].cpp if fixed else "input"

    def python_type(tensor: Tensor) -> str:
        fixed = _fixed_dtype(op, tensor)
        return TORCH_TYPES[fixed.name].python if fixed else "dtype"

    def allocation(tensor: Tensor) -> str:
        sides = (*tensor.shape[:-2], *tensor.shape[:-3:-1]) if column_major(tensor) else tensor.shape
        shape = _symbolic(sides)
        options = "a.options()" + (f".dtype({scalar_type(tensor)})" if _fixed_dtype(op, tensor) else "")
        maker = "zeros" if op.pattern.grouped and not op.pattern.combines else "empty"
        return f"at::{maker}_symint({{{shape}}}, {options})" + ".mT()" * column_major(tensor)

    sizes = _sizes(op)
    return {
        "namespace": f"{op.names.pascal}Binding",
        "guard": op.names.snake.upper(),
        "torch": TORCH_TYPES,
        "sizes": sizes,
        "measured": list(dict.fromkeys(tensor for tensor, _ in sizes.values())),
        "launches": _launches(op, tiles),
        "column_major": column_major,
        "column_major_inputs": [tensor.name for tensor in op.inputs if column_major(tensor)],
        "scalar_type": scalar_type,
        "python_type": python_type,
        "allocation": allocation,
        "symbolic": _symbolic,
        "counts_owned_experts": bool(op.pattern.top_k),
    }


def _symbolic(sides: Sequence[Index]) -> str:
    return ", ".join(side.printed({"min": "std::min<c10::SymInt>"}) for side in sides)


def _fixed_dtype(op: Operator, tensor: Tensor) -> DType | None:
    """None if the tensor has the type of A."""
    dtype = op.dtype_of(tensor, op.dtypes[0])
    return None if all(op.dtype_of(tensor, each) == each for each in op.dtypes) else dtype


def _sizes(op: Operator) -> dict[str, tuple[Tensor, int]]:
    """For each size of the problem, the first input and axis that has it as its length."""
    places: dict[str, tuple[Tensor, int]] = {}
    for tensor in op.inputs:
        for axis, formula in enumerate(tensor.shape):
            places.setdefault(str(formula), (tensor, axis))
    if op.pattern.top_k:  # Only the weights show it, and they have this rank's share.
        places["experts"] = places["experts / ranks"]
    return {name: places[name] for name in ("m", "n", "k", *["experts"] * op.pattern.grouped)}


def _launches(op: Operator, tiles: Sequence[Tile]) -> list[tuple[str, str]]:
    """Each compiled configuration, after the condition that picks it; that is empty if there is only one."""
    launches = []
    for dtype in op.dtypes:
        for tile in tiles:
            tests = [f"problem.dataType == {dtype.enum}"] * (len(op.dtypes) > 1)
            tests += [f"tiling.m0 == {tile.m}"] * (len(tiles) > 1)
            launches.append((" && ".join(tests), f"Config{tile.m}<{dtype.cpp}, {op.output_dtype(dtype).cpp}>"))
    return launches
