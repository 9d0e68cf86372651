"""Where an operator joins the tree's PyTorch library: the list of kernels to link, and the file that registers them."""

from __future__ import annotations

import re

from scaffold.checkout.cmake import CMakeSource, Command
from scaffold.checkout.cpp import CppSource
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.points.lists import append
from scaffold.checkout.source import Splice
from scaffold.errors import BadInput, Location, Problem
from scaffold.model.wiring import Wiring

BINDINGS = "examples/torch_binding/src/torch_bindings.cpp"
_LIST = "CATCCOS_TORCH_SUPPORTED"
_HELPERS = ("get_catccos_state", "get_catccos_symm_ptr", "get_catccos_ffts")
_HINT = "Update the checkout, or drop `torch: true` from the spec."


class TorchKernels(TouchPoint[CMakeSource]):
    """Keys are folders under examples/."""

    kind = "torch_kernel"
    title = _LIST
    syntax = CMakeSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        # A tree without the binding gets one error, from TorchIncludes.
        wanted = wiring.torch and self.checkout.has(BINDINGS)
        return [Block(self.id, wiring.names.snake, wiring.names.snake)] if wanted else []

    def _lists(self, source: CMakeSource) -> list[Command]:
        settings = (command for command in source.commands if command.name == "set" and command.arguments)
        return [command for command in settings if command.arguments[0].text == _LIST]

    def scan(self, source: CMakeSource) -> list[Entry]:
        return [Entry(word.text, word.span) for command in self._lists(source) for word in command.arguments[1:]]

    def place(self, source: CMakeSource, block: Block) -> Splice:
        command = self.only(source, self._lists(source), f"`set({_LIST} ...)`")
        return append(source, self.entries(source.data), command.span.end - 1, block.text)


class TorchIncludes(TouchPoint[CppSource]):
    """Keys are paths under examples/.

    SHMEM's state is private to this file, so a binding has to be compiled as part of it, below the helpers.
    """

    kind = "torch_include"
    title = "the includes of operators' PyTorch bindings"
    set_apart = True
    optional = True
    syntax = CppSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        if not wiring.torch:
            return []
        if not self.checkout.has(self.path):
            raise BadInput(Problem("This checkout has no PyTorch binding to join.", _HINT, Location(self.path)))
        source, name = self.source(), wiring.names.snake
        if missing := [helper for helper in _HELPERS if helper.encode() not in source.code]:
            raise source.error(f"A binding needs {', '.join(missing)}, which this file does not define.", _HINT)
        if taken := re.search(rb'\bdef\(\s*"%b\(' % name.encode(), source.code):
            raise source.error(f"torch.ops.catccos.{name} exists already.", "Choose another name.", taken.start())
        header = f"{name}/{name}_torch.h"
        return [Block(self.id, header, f'#include "{header}"')]

    def scan(self, source: CppSource) -> list[Entry]:
        return [Entry(each.argument, each.span) for each in source.includes if each.argument.endswith("_torch.h")]

    def place(self, source: CppSource, block: Block) -> Splice:
        return source.line_below(len(source.data.rstrip()), "\n" + block.text)
