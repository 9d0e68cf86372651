"""The rule on address spaces: reads the unit again, with __gm__ and the like as real qualifiers.

The host hands plain pointers to kernels, which bisheng allows. So only errors inside device functions count.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import Location
from scaffold.sim.compiler import Compiler, CompilerFailed
from scaffold.sim.device.code import Code
from scaffold.sim.device.ir import IrFunction
from scaffold.sim.device.rules import DeviceFinding, DeviceRule, found_at
from scaffold.sim.objects import run_on

_FLAGS = (
    "-DCOC_SIM_ADDRESS_SPACES",
    "-ferror-limit=0",
    "-ftemplate-backtrace-limit=0",
    "-fno-spell-checking",
    *("-c", "-Xclang", "-fsyntax-only"),  # ziglang does not take the plain flag.
)
_SPACES = ("__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__", "__biasbuf__")
"""Numbered from 101, as in coc_sim/language.h."""
_SPACE_WORD = re.compile("|".join(("address.space", *_SPACES)))
_DIAGNOSTIC = re.compile(r"^(\S.*?):(\d+):\d+: (error|fatal error|note): (.*)", re.MULTILINE)
_LAUNCH_REACHED = "the device check has reached a launch"
"""coc_sim/launch.h fails an assertion with these words at each launch."""
_LAUNCH_SYMBOL = re.compile(r"_ZN3coc3sim5EntryI.*3RunEPKv$")
_MESSAGE_LENGTH = 240


class _Error(NamedTuple):
    message: str
    chain: list[Location]
    """Where it is, and then the lines that instantiated that code."""
    details: list[str]


def check_address_spaces(
    compiler: Compiler, code: Code, functions: Sequence[IrFunction], folder: Path
) -> list[DeviceFinding]:
    """`functions` are those of the device. Raises CompilerFailed unless the compiler got to every kernel."""
    output = ""
    try:
        run_on(compiler, code.unit, _FLAGS, folder)
    except CompilerFailed as failure:
        output = str(failure)
    errors = list(_errors(output))
    lines = {(place.file, line) for function in functions for place, line in _lines_of(code, function)}
    on_device = [error for error in errors if (error.chain[0].file, error.chain[0].line) in lines]
    # After an error in a function, the compiler no longer finds that function for its callers.
    causes = [error for error in on_device if _about_spaces(error)] or on_device
    findings = [
        found_at(
            DeviceRule.ADDRESS_SPACE, _cause(error), [place for place in error.chain if code.is_in_checkout(place)]
        )
        for error in causes
    ]
    reached = sum(_LAUNCH_REACHED in error.message for error in errors)
    others = [error for error in errors if _LAUNCH_REACHED not in error.message]
    lost = [error for error in others if "cocSimArguments" in code.line(error.chain[0])]
    launches = sum(bool(_LAUNCH_SYMBOL.match(symbol)) for symbol in code.module.functions)
    ended_early = output and not re.search(r"^\d+ errors? generated", output, re.MULTILINE)
    if not findings and (reached < launches or lost or ended_early or "fatal error: " in output):
        why = "".join(f"{error.chain[0]}: {_readable(error.message)}" for error in (lost or others)[:1])
        raise CompilerFailed(f"With address spaces, the compiler did not get to every kernel.\n{why or output[-500:]}")
    return findings


def _lines_of(code: Code, function: IrFunction) -> Iterator[tuple[Location, int]]:
    if (start := function.where) and start.line and not function.implicit:
        places = (where for _, where in code.module.instructions(function) if where and where.file == start.file)
        last = max((place.line or 0 for place in places), default=start.line)
        yield from ((start, line) for line in range(start.line, last + 1))


def _errors(output: str) -> Iterator[_Error]:
    error = None
    for file, line, kind, message in _DIAGNOSTIC.findall(output):
        place = Location(os.path.normpath(file), int(line))
        if kind != "note":
            if error:
                yield error
            error = _Error(message, [place], [])
        elif error and message.endswith(("requested here", "required here")):
            error.chain.append(place)
        elif error:
            error.details.append(message)
    if error:
        yield error


def _about_spaces(error: _Error) -> str | None:
    return next((text for text in (error.message, *error.details) if _SPACE_WORD.search(text)), None)


def _cause(error: _Error) -> str:
    return f"Device code mixes address spaces: {_readable(_about_spaces(error) or error.message)}."


def _readable(message: str) -> str:
    for number, space in enumerate(_SPACES, 101):
        message = message.replace(f"__attribute__((address_space({number})))", space).replace(f"'{number}'", space)
    message = message.replace("_Float16", "half")
    message = re.sub(r" \(aka '[^']*'\)|^candidate [\w ]+: ", "", message)
    return message if len(message) <= _MESSAGE_LENGTH else f"{message[:_MESSAGE_LENGTH]}.."
