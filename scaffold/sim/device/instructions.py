"""The rules that one instruction of a device function can break."""

import re
from collections.abc import Iterator, Sequence

from scaffold.errors import Location
from scaffold.model.arch import ATLAS_A2
from scaffold.sim.device.code import Code, is_simulators
from scaffold.sim.device.ir import SYMBOL, VALUE, IrInstruction, plain_name
from scaffold.sim.device.rules import DeviceRule

_Breach = tuple[DeviceRule, str]

_BY_SYMBOL = [
    (re.compile(pattern), rule, cause)
    for pattern, rule, cause in (
        (r"__cxa_(\w+_exception|throw|rethrow|\w+_catch)$|llvm\.eh\.", DeviceRule.EXCEPTION, "uses an exception"),
        (r"__dynamic_cast$|__cxa_bad_|_ZTI", DeviceRule.RTTI, "uses typeid or dynamic_cast"),
        (r"_ZT[VT]", DeviceRule.VIRTUAL, "makes an object of a class with virtual functions or virtual bases"),
        (
            r"_Z(n[wa]|d[la])|(malloc|calloc|realloc|aligned_alloc|free)$",
            DeviceRule.ALLOCATION,
            "allocates or frees memory",
        ),
        (r"__cxa_guard_|_ZGV", DeviceRule.STATIC, "initialises a static variable at run time"),
    )
]
_DEVICE_API = re.compile(
    r"llvm\.|(printf|__assert_fail|GetTPipePtr|__gxx_personality_v0)$"
    r"|aclshmemx?_(my_pe|n_pes|ptr|barrier_all|signal_\w+)$"
)
"""What the simulator only declares, outside its namespaces, and the device has."""
_HOST_API = re.compile(r"acl|rt[A-Z]|util_get_")
_OPERATION = re.compile(r"\s*(?:(%\S+) = )?(\w+) (.*)")
_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fcmp")
_WIDE = re.compile(r"(?<![\w%@.])(double|x86_fp80|fp128)\b")
_QUOTED = re.compile(r'"[^"]*"')
_CAST = re.compile(r"_cast\s*<|\(\s*\w+\s*\)\s*[\w(*]|\bfloat\s*[({]")
_BFLOAT16_TO_FLOAT = "_ZNK10bfloat16_tcv"
_TO_BFLOAT16 = re.compile(r"@_ZN10bfloat16_tC[12]I\w+\(.*, (?:float|half|i\d+)[\w ]* %")


def breaches(code: Code, instructions: Sequence[IrInstruction]) -> Iterator[tuple[DeviceRule, str, Location | None]]:
    on_atlas_a2 = f"-D__NPU_ARCH__={ATLAS_A2.catlass_arch}" in code.unit.preprocessor
    # C passes a float to printf as a double.
    printed = {value for text, _ in instructions if _prints(text) for value in VALUE.findall(text)}
    widened: set[str] = set()
    for text, where in instructions:
        if not (operation := _OPERATION.match(_QUOTED.sub("x", text))):
            continue
        result, opcode, operands = operation.groups()
        found = [breach for symbol in SYMBOL.findall(text) if (breach := _of_symbol(code, symbol))]
        if result and re.fullmatch(r"%(vfn|vbase\.offset)\d*", result):
            found.append((DeviceRule.VIRTUAL, "Device code calls a virtual function, or uses a virtual base."))
        if opcode != "alloca" and _WIDE.search(operands) and result not in printed and not _prints(text):
            found.append((DeviceRule.DOUBLE, "Device code uses double precision."))
        if opcode in ("uitofp", "fptoui") and not re.match(r"(nneg )?i1 ", operands):
            found.append(
                (DeviceRule.UNSIGNED_FLOAT, "Device code converts between an unsigned integer and floating point.")
            )
        if on_atlas_a2:
            # An implicit conversion and a cast look alike here, and only the cast is allowed in arithmetic.
            if opcode == "fpext" and operands.startswith("half ") and where and not _CAST.search(code.line(where)):
                widened.add(result)
            if opcode in _ARITHMETIC and (" half " in f" {operands}" or widened.intersection(VALUE.findall(operands))):
                found.append((DeviceRule.HALF, "Atlas A2 has no scalar arithmetic on half."))
            if _BFLOAT16_TO_FLOAT in text or _TO_BFLOAT16.search(text):
                found.append(
                    (DeviceRule.BFLOAT16, "Atlas A2 can neither compute with a bfloat16_t scalar nor cast one.")
                )
        yield from ((rule, cause, where) for rule, cause in found)


def _prints(text: str) -> bool:
    return "@printf(" in text


def _of_symbol(code: Code, symbol: str) -> _Breach | None:
    """For a variable, or a function that has no body here."""
    for pattern, rule, cause in _BY_SYMBOL:
        if pattern.match(symbol):
            return rule, f"Device code {cause}."
    if symbol in code.module.functions or is_simulators(symbol):
        return None
    name = plain_name(symbol)
    if symbol in code.module.globals:
        return _of_variable(code, symbol, name)
    if symbol not in code.module.declared or _DEVICE_API.match(name):
        return None
    if _HOST_API.match(name) or code.declares(name):
        return None if code.declares(name, on_device=True) else (DeviceRule.HOST_FUNCTION, host_call(name))
    return DeviceRule.STANDARD_LIBRARY, f"Device code calls `{name}` of the standard library."


def host_call(name: str) -> str:
    return f"Device code calls `{name}`, which is a host function."


def _of_variable(code: Code, symbol: str, name: str) -> _Breach | None:
    words = re.split(r"\b(global|constant)\b", code.module.globals[symbol], maxsplit=1)
    if "thread_local" in words[0]:
        return DeviceRule.GLOBAL, "Device code uses a thread_local variable."
    is_constant = words[1:2] == ["constant"] and "external" not in words[0].split()
    is_static_local = symbol.startswith("_ZZ")
    if is_constant or is_static_local or code.declares_in_gm(name):
        return None
    if re.match(r"_ZN?St", symbol) or name in ("stdout", "stderr"):
        return DeviceRule.STANDARD_LIBRARY, f"Device code uses `{name}` of the standard library."
    return DeviceRule.GLOBAL, f"Device code uses `{name}`, which is a variable of the host."
