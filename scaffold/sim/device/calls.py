"""Follows the calls from each kernel, and from the host, and applies the rules on who may call whom."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scaffold.errors import Location
from scaffold.sim.device.code import Code, Side
from scaffold.sim.device.frames import Variable, local_variables
from scaffold.sim.device.instructions import breaches, host_call
from scaffold.sim.device.ir import SYMBOL, IrFunction, plain_name
from scaffold.sim.device.rules import STACK_BYTES, DeviceFinding, DeviceRule, found_at, in_library

_Chain = tuple[Location, ...]
"""The lines of the calls that lead to a function, innermost first."""

_UPSTREAM_SCHEDULER = "include/catccos/dgemm/block/block_scheduler_reducescatter_alltoallv.hpp"
_UPSTREAM_ACCESSORS = ("GetProblemShape", "GetBlockGrid", "GetFinishedLoops", "UpdateDstRank", "GetBlockIdxInRank")


class _Stack(NamedTuple):
    """What a function and the deepest chain of calls from it need."""

    size: int = 0
    largest: int = 0
    """The largest variable on that chain, and the lines that lead to it."""
    chain: _Chain = ()

    def under(self, variables: list[Variable]) -> "_Stack":
        """With the caller's variables that exist during the call."""
        total = self.size + sum(variable.size for variable in variables)
        largest = max(variables, key=lambda variable: variable.size, default=None)
        if largest and largest.size > self.largest:
            return _Stack(total, largest.size, (largest.where,) if largest.where else ())
        return self._replace(size=total)


class Calls:
    def __init__(self, code: Code) -> None:
        self._code, self._module = code, code.module
        self._stacks: dict[str, _Stack] = {}
        self._open: set[str] = set()
        self._unmarked: set[str] = set()
        self.findings: list[DeviceFinding] = []
        self.device_functions: list[IrFunction] = []
        """The functions that the cores run, except the simulator's."""
        functions = list(self._module.functions.values())
        self.kernels = [function for function in functions if code.side(function) is Side.KERNEL]
        for kernel in self.kernels:
            self._check_stack(self._visit(kernel, ()))
        for function in functions:
            if code.side(function) is Side.DEVICE:  # One that is not inline is compiled even if nothing calls it.
                self._visit(function, ())
        for function in functions:
            if function.symbol not in self._stacks and function.symbol not in self._unmarked:
                self._check_host(function)

    def _visit(self, function: IrFunction, outer: _Chain) -> _Stack:
        if function.symbol in self._stacks:
            return self._stacks[function.symbol]
        self._open.add(function.symbol)
        if self._code.side(function) is Side.SIMULATOR:
            stack = self._visit_callbacks(function, outer)
        else:
            stack = self._visit_body(function, outer)
        self._open.remove(function.symbol)
        self._stacks[function.symbol] = stack
        return stack

    def _visit_callbacks(self, function: IrFunction, outer: _Chain) -> _Stack:
        """An instruction may be handed one of the operator's functions."""
        callees = filter(None, map(self._module.functions.get, SYMBOL.findall(function.body)))
        sides = (Side.SIMULATOR, Side.DEVICE, Side.BOTH, Side.CALLER)
        followed = [each for each in callees if self._code.side(each) in sides and each.symbol not in self._open]
        return max((self._visit(each, outer) for each in followed), key=lambda stack: stack.size, default=_Stack())

    def _visit_body(self, function: IrFunction, outer: _Chain) -> _Stack:
        self.device_functions.append(function)

        def lines(where: Location | None) -> _Chain:
            return () if function.implicit or not (place := where or function.where) else (place,)

        instructions = list(self._module.instructions(function))
        for rule, cause, where in breaches(self._code, instructions):
            self._add(rule, cause, (*lines(where), *outer))
        variables = [
            variable._replace(where=next(iter(lines(variable.where)), None))
            for variable in local_variables(self._code, instructions)
        ]
        # The stack is at its deepest where a variable begins, or in a call.
        peaks = [(start, _Stack()) for start in sorted({variable.life.start for variable in variables})]
        for index, callee, where in self._callees(function):
            if self._may_call(callee, (*lines(where), *outer)):
                stack = self._visit(callee, (*lines(where), *outer))
                peaks.append((index, stack._replace(chain=(*stack.chain, *lines(where)))))
        stacks = (stack.under([each for each in variables if index in each.life]) for index, stack in peaks)
        return max(stacks, key=lambda stack: stack.size, default=_Stack())

    def _callees(self, function: IrFunction) -> Iterator[tuple[int, IrFunction, Location | None]]:
        """Each with the index of its instruction. Taking a function's address counts as calling it."""
        for index, (text, where) in enumerate(self._module.instructions(function)):
            for symbol in SYMBOL.findall(text):
                if symbol in self._module.functions:
                    yield index, self._module.functions[symbol], where

    def _may_call(self, callee: IrFunction, chain: _Chain) -> bool:
        side, name = self._code.side(callee), callee.name
        if self._is_spared(callee, side, chain):
            return False
        if side is Side.SYSTEM:
            self._add(DeviceRule.STANDARD_LIBRARY, f"Device code calls `{name}` of the standard library.", chain)
        elif side is Side.HOST and not self._is_tolerated(callee):
            self._report_unmarked(callee, chain)
        elif side is Side.KERNEL:
            self._add(DeviceRule.KERNEL_CALL, f"Device code calls the kernel `{name}`.", chain)
        elif callee.symbol in self._open:
            self._add(DeviceRule.RECURSION, f"`{name}` calls itself, directly or through other functions.", chain)
        else:
            return True
        return False

    def _is_spared(self, callee: IrFunction, side: Side, chain: _Chain) -> bool:
        if side is Side.HOST and callee.where:
            # bisheng passes over a host function when it has a device overload to take, and clang does not.
            is_constexpr = "constexpr" in self._code.heading(callee.where).split()
            called = chain[0] if chain else callee.where
            return is_constexpr and self._code.has_device_overload(callee.name, callee.where, called)
        if side is Side.SYSTEM and callee.name == "sqrt" and callee.symbol.endswith("f"):
            # <math.h> offers the library's under the name of the scalar unit's own.
            return not any("std::sqrt" in self._code.line(place) for place in chain[:1])
        return side is Side.SYSTEM and callee.name.startswith("~")  # The object is reported where it is made.

    def _is_tolerated(self, unmarked: IrFunction) -> bool:
        """Against the reference, one of CATCCOS's schedulers has a few unmarked accessors, which call nothing."""
        file = unmarked.where.file if unmarked.where else ""
        is_upstreams = file == _UPSTREAM_SCHEDULER and unmarked.name in _UPSTREAM_ACCESSORS
        return is_upstreams and not any(self._callees(unmarked))

    def _report_unmarked(self, callee: IrFunction, chain: _Chain) -> None:
        finding = found_at(DeviceRule.HOST_FUNCTION, host_call(callee.name), chain)
        if callee.where and not in_library(callee.where) and self._code.is_in_checkout(callee.where):
            finding = finding._replace(sites=(callee.where, finding.sites[0]))
        self.findings.append(finding)
        self._excuse(callee)

    def _excuse(self, function: IrFunction) -> None:
        """It was meant for the device, so its own calls of device functions are no further mistakes."""
        if function.symbol not in self._unmarked:
            self._unmarked.add(function.symbol)
            for _, callee, _ in self._callees(function):
                self._excuse(callee)

    def _check_stack(self, stack: _Stack) -> None:
        if stack.size > STACK_BYTES:
            cause = f"The kernel's variables take about {stack.size} bytes of stack, and a core has {STACK_BYTES}."
            self._add(DeviceRule.STACK, f"{cause} The largest takes {stack.largest}.", stack.chain)

    def _check_host(self, function: IrFunction) -> None:
        if self._code.side(function) not in (Side.HOST, Side.CALLER):
            return
        for text, where in self._module.instructions(function):
            place = where or function.where
            if place is None or not self._code.is_in_checkout(place):
                continue
            for symbol in SYMBOL.findall(text):
                callee = self._module.functions.get(symbol)
                side, name = (self._code.side(callee), callee.name) if callee else (None, plain_name(symbol))
                if side is Side.KERNEL and not (function.name == "operator()" and self._code.is_launch(place)):
                    self._add(DeviceRule.KERNEL_CALL, f"The host calls the kernel `{name}` like a function.", (place,))
                elif side is Side.DEVICE or self._is_instruction(symbol, callee):
                    self._add(
                        DeviceRule.DEVICE_FUNCTION, f"Host code calls `{name}`, which is a device function.", (place,)
                    )

    def _is_instruction(self, symbol: str, callee: IrFunction | None) -> bool:
        if not re.match(r"_ZN7AscendC\d", symbol):
            return False
        if callee is None or callee.where is None:
            return symbol in self._module.declared
        return not callee.implicit and not re.search(r"\b(constexpr|default)\b", self._code.heading(callee.where))

    def _add(self, rule: DeviceRule, cause: str, chain: _Chain) -> None:
        if chain:
            self.findings.append(found_at(rule, cause, chain))
