"""A CATCCOS operator's PyTorch binding, derived from its tensors so that it serves every pattern and epilogue."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from scaffold.model.index import Index
from scaffold.model.operator import Operator
from scaffold.model.sizes import Tile
from scaffold.render.context.operator import FILTERS
from scaffold.render.emit import cpp_layout
from scaffold.render.emit.cpp_names import NameScope, camel_case
from scaffold.render.engine import environment
from scaffold.render.pytorch.dtypes import TORCH_TYPES
from scaffold.render.pytorch.signature import Signature, TorchTensor
from scaffold.render.pytorch.unfused import Unfused
from scaffold.render.rendered import RenderedFile

_OWN_VARIABLES = """at c10 at_npu c10_npu uint8_t uint32_t uint64_t int64_t size_t m n k experts ranks batch input
supported state guard result problem refusal tensors pointers workspace symmetric fftsAddr stream task get_catccos_state
get_catccos_symm_ptr get_catccos_ffts"""
_SYMBOLIC = {"and": "&&", "or": "||", "min": "Min", "max": "Max"}


def with_binding(files: Sequence[RenderedFile], op: Operator, shared: Mapping[str, Any]) -> list[RenderedFile]:
    """The example's files with the binding's sections added, then the binding's own. `shared` is their context."""
    env, folder, signature = environment("torch_binding"), op.names.example_dir, Signature(op)
    env.filters.update(FILTERS)
    context = {
        **shared,
        "namespace": f"{op.names.pascal}Binding",
        "guard": op.names.snake.upper(),
        "torch": TORCH_TYPES,
        "signature": signature,
        "cpp": _Cpp(op, signature),
        "unfused": Unfused(op),
        "launches": _launches(op, shared["example_tiles"]),
    }

    def text(template: str) -> str:
        return env.get_template(f"{template}.jinja").render(context)

    sections = {f"{folder}/{name}": text(name) for name in ("CMakeLists.txt", "README.md")}
    sources = ("wrapper.h", "wrapper.cpp", "torch.h")
    # What a reference computes is the user's own, so there is no PyTorch for it.
    scripts = ("build_python.sh", "test_torch.py", *["unfused.py"] * (not op.reference))
    return [
        *(file._replace(text=file.text + sections.get(file.path, "")) for file in files),
        *(RenderedFile(f"{folder}/{op.names.snake}_{name}", text(name)) for name in sources),
        *(RenderedFile(f"{folder}/scripts/{name}", text(name), executable=name.endswith(".sh")) for name in scripts),
    ]


class _Cpp:
    """The expressions of <name>_torch.h. Sizes are c10::SymInt, so that torch.compile can trace them."""

    def __init__(self, op: Operator, signature: Signature) -> None:
        self._op, self._signature, self._scope = op, signature, NameScope(_OWN_VARIABLES.split())
        scalars = [self.variable(name) for name, _ in op.maths.scalars]
        tensors = [self.variable(each.name) for each in op.inputs]
        self.arguments = ", ".join([*tensors, "ranks", *scalars])
        parameters = [f"const at::Tensor &{name}" for name in tensors] + ["int64_t ranks"]
        self.parameters = ", ".join(parameters + [f"[[maybe_unused]] double {name}" for name in scalars])
        # Which side of an `or` holds would become a guard of the compiled graph. The launch checks those conditions.
        self.conditions = [each for each in signature.conditions if not _has(each.formula, "or")]

    def variable(self, name: str) -> str:
        return self._scope.name(name, name if name.islower() else camel_case(name))

    def formula(self, formula: Index) -> str:
        return formula.printed(_SYMBOLIC)

    def calls(self, function: str) -> bool:
        return any(_has(side, function) for each in self._signature.arguments.values() for side in each.shape)

    @property
    def sizes(self) -> dict[str, str]:
        sizes = {"m": "Rows(a)"}
        for name, (source, axis, formula) in self._signature.sizes.items():
            sizes[name] = formula.printed({"length": f"{self.variable(source.name)}.sym_size({axis})"})
        return sizes

    @property
    def measured(self) -> list[TorchTensor]:
        """The inputs whose axes are read before they are checked."""
        sources = (size.source for size in self._signature.sizes.values())
        return list(dict.fromkeys([self._signature.inputs[0], *sources]))

    def check(self, each: TorchTensor) -> str:
        arguments = [f'"{each.name}"', self.variable(each.name), "a", self._dtype(each), self._list(each.shape)]
        arguments += [self.formula(each.first_axis)] if each.first_axis else []
        return _statement("Check", arguments)

    def require(self, condition: str, message: str) -> str:
        return _statement("TORCH_CHECK", [condition, "NAME", f'": {message}"'])

    def is_zeroed(self, each: TorchTensor) -> bool:
        """The kernel leaves the rows past the last token alone."""
        pattern = self._op.pattern
        return pattern.grouped and each.name not in pattern.counts and not pattern.combines

    def allocation(self, each: TorchTensor) -> str:
        options = "a.options()" + (f".dtype({self._dtype(each)})" if each.dtype else "")
        shape = self._list(each.shape)
        if each.first_axis:
            shape = f"WithRowsOf(a, {self._list([each.first_axis, *each.shape[1:]])})"
        maker = "at::zeros_symint" if self.is_zeroed(each) else "at::empty_symint"
        return f"{'ColumnMajor' if each.column_major else maker}({shape}, {options})"

    def _dtype(self, each: TorchTensor) -> str:
        return TORCH_TYPES[each.dtype.name].cpp if each.dtype else "input"

    def _list(self, sides: Iterable[Index]) -> str:
        return f"{{{', '.join(map(self.formula, sides))}}}"


def _statement(function: str, arguments: Iterable[str]) -> str:
    """A call whose lines break only between its arguments."""
    kept_whole = (argument.replace(", ", ",\0") for argument in arguments)
    return cpp_layout.call(f"{function}({', '.join(kept_whole)});", 4).replace("\0", " ")


def _has(formula: Index, head: str) -> bool:
    return any(part.head == head for part in formula.walk())


def _launches(op: Operator, tiles: Sequence[Tile]) -> list[tuple[str, str]]:
    """Each compiled configuration, after the condition that picks it; that is empty if there is only one."""
    launches = []
    for dtype in op.dtypes:
        for tile in tiles:
            tests = [f"problem.dataType == {dtype.enum}"] * (len(op.dtypes) > 1)
            tests += [f"tiling.m0 == {tile.m}"] * (len(tiles) > 1)
            config = f"Config{tile.m}<{dtype.cpp}, {op.output_dtype(dtype).cpp}>"
            launches.append((" && ".join(tests), config if op.pattern.multiplies else f"Config<{dtype.cpp}>"))
    return launches
