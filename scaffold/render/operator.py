"""A CATCCOS operator's files, and its entries for the shared ones."""

from __future__ import annotations

import re
from typing import Any

from scaffold.checkout import Checkout
from scaffold.errors import BadInput, Problem
from scaffold.model.dtypes import UINT8
from scaffold.model.limits import HARNESS_EXPERTS
from scaffold.model.operator import Operator
from scaffold.model.wiring import Launcher, Wiring
from scaffold.render.attributes import git_attributes
from scaffold.render.context.operator import FILTERS, context
from scaffold.render.engine import environment
from scaffold.render.listing import listing
from scaffold.render.picture.svg import picture
from scaffold.render.rendered import Rendered, RenderedFile
from scaffold.spec.naming import is_private_word


def _harness_command(op: Operator, action: str) -> str:
    script = f'"${{PROJECT_ROOT}}/{op.names.example_dir}/scripts/gen_data.py"'
    case = '${DATA_TYPE} ${RANK_SIZE} ${M} ${N} ${K} ${TA} ${TB} "${DATA_PATH}"'
    return f"python3 {script} {action} {case}" + (f" --experts {HARNESS_EXPERTS}" if op.pattern.grouped else "")


def _rename_clashing_members(kernel: str, name: str) -> str:
    """A member cannot have the name of its class, so it gets an underscore. The class itself keeps it."""
    if not is_private_word(name):
        return kernel
    kept = rf"//.*|^class {name}$|^    CATLASS_DEVICE ~?{name}\(\)$"
    return re.sub(rf"(?m)({kept})|(?<![\w:.]){name}\b", lambda found: found[1] or f"{name}_", kernel)


def render(op: Operator, checkout: Checkout) -> Rendered:
    if not op.follows_pattern:
        cause = (
            "The spec gives a, b or d a shape of its own, so it describes a hand-written operator that fits no pattern."
        )
        raise BadInput(Problem(cause, "Only `verify` takes such a spec. To generate an operator, drop those shapes."))
    if packed := [tensor.name for tensor in op.tensors if tensor.element == UINT8]:
        cause = f"The spec makes {', '.join(packed)} uint8, which is for the packed bytes of a hand-written operator."
        raise BadInput(Problem(cause, "Only `verify` takes such a spec. To generate an operator, use int8."))
    env, shared, names = environment("operator"), context(op, checkout), op.names
    env.filters.update(FILTERS)

    def text(template: str, **extra: Any) -> str:
        return env.get_template(f"{template}.jinja").render(shared, **extra)

    def example(path: str, template: str = "", **extra: Any) -> RenderedFile:
        content = text(f"example/{template or path}", **extra)
        return RenderedFile(f"{names.example_dir}/{path}", content, executable=path.endswith(".sh"))

    guard = f"CATCCOS_DGEMM_KERNEL_{names.snake.upper()}"
    fusion = f"patterns/{op.pattern.name}{'_columns' * op.pattern.splits_columns}.hpp"
    skeleton, kind = (fusion, "") if op.pattern.multiplies else ("kernel/collective.hpp", "collective_")
    kernel = text(skeleton, guard=f"{guard}_HPP")
    files = [
        RenderedFile(names.kernel_header, _rename_clashing_members(kernel, names.pascal)),
        example(f"{names.snake}_host.h", "host.h", guard=f"{names.snake.upper()}_HOST_H"),
        example(f"{names.snake}_device.h", f"{kind}device.h", guard=f"{names.snake.upper()}_DEVICE_H"),
        example("README.md", f"README.{op.language}.md"),
        RenderedFile(f"{names.example_dir}/dataflow.svg", picture(op)),
        *map(example, ("main.cpp", "CMakeLists.txt")),
        *(example(f"scripts/{name}") for name in ("build.sh", "run.sh", "gen_data.py", "test_shapes.csv")),
    ]
    if not op.has_plain_steps_only:
        from scaffold.render.context.scripts import script_context

        in_script = script_context(op)
        files += [example(f"scripts/{name}", **in_script) for name in ("maths.py", "bounds.py")]
    if op.maths.has_custom_step:
        files.append(example("scripts/custom_step.py"))
    if op.vector_passes or op.maths.scalars:
        files.insert(1, RenderedFile(names.epilogue_header, text("kernel/epilogue.hpp", guard=f"{guard}_EPILOGUE_HPP")))
    if op.torch:
        from scaffold.render.pytorch.binding import with_binding

        files = with_binding(files, op, shared)
    files.append(git_attributes(names.example_dir, files))
    wiring = Wiring(
        names,
        op.arch,
        tuple(Launcher(dtype, text(f"{kind}launcher.cpp", dtype=dtype)) for dtype in op.dtypes),
        _harness_command(op, "generate"),
        _harness_command(op, "compare"),
        listing(op),
        op.gate,
        op.torch,
        op.transport.engine,
    )
    return Rendered(tuple(files), wiring)
