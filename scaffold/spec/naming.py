"""Whether a name can be used at all, whatever the checkout: its form, and the words that the languages have taken."""

from __future__ import annotations

import errno
import fcntl
import keyword
import os
import re
import signal
import stat
import time
from collections.abc import Callable, Collection, Iterator
from functools import cache

from scaffold.errors import Location, Problem
from scaffold.model.names import Names
from scaffold.resources import templates_dir
from scaffold.spec.common import MAX_NAME

MAX_ABBR = 24
CPP_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum explicit
export extern false float for friend goto half if inline int long main mutable namespace new noexcept not not_eq nullptr
operator or or_eq private protected public register requires return short signed sizeof static static_assert static_cast
std struct switch template this throw true try typedef typeid typename union unsigned using virtual void volatile while
xor xor_eq"""
_BUILD_TARGETS = "all clean depend edit_cache help install package package_source preinstall rebuild_cache test"
_UNTRACKED_FOLDERS = "build dist out output"
_MIRRORS_OF_LIBC = (errno, fcntl, os, signal, stat, time)
_MACROS = """AIC AIV MIX BUFSIZ DEBUG DOMAIN EOF FILE INFINITY NAN NDEBUG NULL OVERFLOW UNDERFLOW MIN MAX BIG_ENDIAN
LITTLE_ENDIAN BYTE_ORDER CHAR_BIT EXIT_SUCCESS EXIT_FAILURE HUGE_VAL GM_ADDR ONE_BLK_SIZE L2_CACHE_HINT"""
_MACRO_FAMILIES = re.compile(
    r"(ACL|ACLSHMEM|ACLSHMEMX|ASCENDC|CATLASS|LC|FLT|DBL)_\w+"
    r"|PIPE_([SVM]\d?|MTE\d|ALL|FIX|BUF)|EVENT_ID\d|DT_(FLOAT\d*|U?INT\d+|BF16|BOOL|DOUBLE)"
    r"|FP_(NAN|INFINITE|ZERO|(SUB)?NORMAL|(ILOGB|FAST_FMA|INT_)\w*)"
    r"|M_(E|PI\w*|LN\d+|LOG\d+E|SQRT\w+|\d_\w+)"
    r"|(U?(INT|CHAR|LONG|LLONG|SHRT)\d*|S?SIZE|PATH|NAME|RAND|LINE)_(MIN|MAX)"
)
_ONLY_WITH_ROWS_OR_SCALARS = "BlockPrologue DefaultScalars Scalars"
"""Other operators may keep these names, as stored specs may have them."""
_DECLARED = re.compile(r"(?:struct|class) ([A-Z]\w*)\s*\{|(?:DEVICE|static)[^(\n=]* ([A-Z]\w*)(?:\(| =)")
_LOCAL_WORDS = """BlockActivation BlockRescale BlockRowScale DirectoryBytes ElementScale FirstBytes FractalsB Order
PIECE ROW_MAJOR_B Scale ScalesA ScalesB TOKEN_PITCH TRANSPOSED Tensor TilePut Tiled"""
"""The templates declare these too, in forms that _DECLARED does not find. Stored specs may have them as names."""
_OTHER_CPP = ("*.cpp.jinja", "example/*.h.jinja", "example/*.cpp.jinja")
_KERNEL_INTERFACE = {"Arguments", "Params", "GetWorkspaceSize", "ToUnderlyingArguments", "TILE_M", "TILE_N", "STAGES"}


@cache
def _text_of(pattern: str) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in (templates_dir() / "operator").glob(pattern))


def _code_of(*patterns: str) -> str:
    return re.sub(r'//.*|"[^"\n]*"|(?s:\{##.*?##\})|\bTrue\b', "", "\n".join(map(_text_of, patterns)))


def _is_in_templates(word: str) -> bool:
    """Few names are, so `new` seldom has to take the templates apart."""
    return any(word in _text_of(pattern) for pattern in ("kernel/*", "patterns/*", *_OTHER_CPP))


def is_private_word(word: str) -> bool:
    """Whether a generated kernel has a member of this name. If the operator has it too, that member is renamed."""
    return _is_in_templates(word) and word in _private_words()


@cache
def _private_words() -> frozenset[str]:
    declared = _DECLARED.findall(_code_of("kernel/*", "patterns/*"))
    return frozenset({*(name or member for name, member in declared), *_LOCAL_WORDS.split()} - _KERNEL_INTERFACE)


@cache
def _template_words() -> frozenset[str]:
    """The other identifiers of the generated C++. A class or an enumerator of the same name would hide one."""
    in_kernels = re.findall(
        r"(?<![\w:.])(?<!template )[A-Z]\w*", _code_of("kernel/*", "patterns/*", "example/device.h.jinja")
    )
    # The kernel's class is in a namespace, so elsewhere only the enumerator can clash.
    elsewhere = re.findall(r"(?<![\w:.])[A-Z][A-Z0-9_]*\b", _code_of(*_OTHER_CPP))
    return frozenset({*in_kernels} - _private_words() | {*elsewhere} - {*_LOCAL_WORDS.split()})


def to_snake(text: str) -> str:
    spaced = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"AllToAllV?|All(Gather|Reduce)", _as_one_word, text))
    snake = "_".join(re.findall(r"[a-z0-9]+", spaced.lower()))[:MAX_NAME].rstrip("_") or "my_op"
    return snake if snake[0].isalpha() else f"op_{snake}"[:MAX_NAME].rstrip("_")


def _as_one_word(match: re.Match[str]) -> str:
    return f"_{match[0].lower()}_"


def name_problems(name: str, where: Location) -> Iterator[Problem]:
    """For the snake_case name of any kind of operator."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        hint = f"Use '{to_snake(name)}'."
        if re.fullmatch(r"[A-Z][a-z]\w*", name, re.ASCII):
            hint += f" To keep this spelling for the C++ class, add `names: {{class: {name}}}` to a spec."
        cause = f"The name {name!r} is not lower-case words and digits joined by single underscores, letter first."
        yield Problem(cause, hint, where)
    elif len(name) > MAX_NAME:
        yield Problem(f"The name has {len(name)} characters.", f"Keep it to {MAX_NAME}.", where)
    elif name in CPP_KEYWORDS.split() or keyword.iskeyword(name):
        yield Problem(f"The name '{name}' is reserved in C++ or Python.", f"Use another, such as '{name}_op'.", where)
    elif name in _BUILD_TARGETS.split():
        yield Problem(f"CMake reserves the target name '{name}'.", f"Use another, such as '{name}_op'.", where)


def _is_taken(word: str, rows_or_scalars: bool) -> bool:
    if word in _ONLY_WITH_ROWS_OR_SCALARS.split():
        return rows_or_scalars
    system = word in _MACROS.split() or (word.isupper() and any(hasattr(each, word) for each in _MIRRORS_OF_LIBC))
    return system or bool(_MACRO_FAMILIES.fullmatch(word)) or (_is_in_templates(word) and word in _template_words())


def names_problems(
    names: Names, where: Callable[[str], Location], *, rows_or_scalars: bool = False, roles: Collection[str] = ()
) -> Iterator[Problem]:
    """`where` gives the place of `name`, `abbr`, `names.class` and `names.enum`. `roles` are those of the passes."""
    if not re.fullmatch(rf"[a-z][a-z0-9_]{{0,{MAX_ABBR - 1}}}", names.abbr):
        cause = f"The abbreviation {names.abbr!r} is not 1 to {MAX_ABBR} lower-case letters and digits, letter first."
        yield Problem(cause, f"Use '{to_snake(names.abbr).replace('_', '')[:MAX_ABBR]}'.", where("abbr"))
    malformed = list(name_problems(names.snake, where("name")))
    yield from malformed
    if names.snake in _UNTRACKED_FOLDERS.split():
        cause = f"CATCCOS has git ignore every folder named '{names.snake}', so the example would never be committed."
        yield Problem(cause, f"Use another name, such as '{names.snake}_op'.", where("name"))
    derived = Names.derive(names.snake, names.abbr)
    for key, word, default, form, example in (
        ("class", names.pascal, derived.pascal, r"[A-Z][A-Za-z0-9]*", "MyOp"),
        ("enum", names.enum, derived.enum, r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)*", "MY_OP"),
    ):
        if word == default and malformed:
            continue
        place = where("name" if word == default else f"names.{key}")
        if not re.fullmatch(form, word) or len(word) > MAX_NAME:
            hint = f"Write it like {example}, in at most {MAX_NAME} characters."
            yield Problem(f"{word!r} cannot be the {key} name.", hint, place)
        elif _is_taken(word, rows_or_scalars) or word in (f"Block{role}" for role in roles):
            cause = f"The {key} name {word} is reserved by the C library, CANN or the generated code."
            yield Problem(cause, f"Choose another name, or set `names: {{{key}: ...}}` in a spec.", place)
