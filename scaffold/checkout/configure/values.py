"""The commands that only compute variables. Each takes the scope and its expanded arguments."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable

from scaffold.checkout.configure.scope import NotFollowed, Scope, by_keyword
from scaffold.checkout.configure.unknown import MARK, is_unknown


def in_source_dir(scope: Scope, path: str) -> str:
    return os.path.normpath(os.path.join(scope.get("CMAKE_CURRENT_SOURCE_DIR") or "", path))


def _set(scope: Scope, name: str, *values: str) -> None:
    if name.startswith("ENV{"):
        raise NotFollowed("set(ENV{...})")
    if "CACHE" in values[-4:-2]:
        if values[-1] == "FORCE" or name not in scope.cache:
            scope.cache[name] = ";".join(values[: values.index("CACHE")])
            scope.variables.pop(name, None)
        return
    if values[-1:] == ("PARENT_SCOPE",):
        scope, values = scope.parent or scope.child(), values[:-1]
    if values:
        scope.set(name, values)
    else:
        scope.variables.pop(name, None)


def _unset(scope: Scope, name: str, place: str = "") -> None:
    if place == "CACHE":
        scope.cache.pop(name, None)
    else:
        _set(scope, name, *filter(None, [place]))


def _option(scope: Scope, name: str, _help: str, value: str = "OFF") -> None:
    scope.cache.setdefault(name, value)


def _list(scope: Scope, action: str, name: str, *rest: str) -> None:
    items = scope.items(name)
    match action, rest:
        case "APPEND", _:
            scope.set(name, [*items, *rest])
        case "PREPEND", _:
            scope.set(name, [*rest, *items])
        case "REMOVE_ITEM", _:
            scope.set(name, [item for item in items if item not in rest])
        case "REMOVE_DUPLICATES", ():
            scope.set(name, dict.fromkeys(items))
        case "SORT", ():
            scope.set(name, sorted(items))
        case "LENGTH", (result,):
            scope.set(result, [str(len(items)) + MARK * (MARK in "".join(items))])
        case "JOIN", (glue, result):
            scope.set(result, [glue.join(items)])
        case "GET", (*indices, result):
            scope.set(result, [items[int(index)] for index in indices])
        case "FILTER", (mode, "REGEX", pattern):
            scope.set(name, [item for item in items if bool(re.search(pattern, item)) == (mode == "INCLUDE")])
        case "TRANSFORM", ("PREPEND" | "APPEND" as side, text, *output) if output[:1] in ([], ["OUTPUT_VARIABLE"]):
            scope.set([name, *output][-1], [text + item if side == "PREPEND" else item + text for item in items])
        case _:
            raise NotFollowed(f"list({action} ...)")


def _string(scope: Scope, action: str, *rest: str) -> None:
    match action, rest:
        case "APPEND", (name, *texts):
            scope.set(name, ["".join([scope.get(name) or "", *texts])])
        case "CONCAT", (name, *texts):
            scope.set(name, ["".join(texts)])
        case "TOUPPER" | "TOLOWER", (text, name):
            scope.set(name, [text.upper() if action == "TOUPPER" else text.lower()])
        case "STRIP", (text, name):
            scope.set(name, [text.strip()])
        case "REPLACE", (old, new, name, *texts):
            scope.set(name, ["".join(texts).replace(old, new)])
        case _:
            raise NotFollowed(f"string({action} ...)")


def _file(scope: Scope, action: str, *rest: str) -> None:
    if action == "MAKE_DIRECTORY":
        return
    if action not in ("GLOB", "GLOB_RECURSE") or {"RELATIVE", "LIST_DIRECTORIES"}.intersection(rest):
        raise NotFollowed(f"file({action} ...)")
    if any(map(is_unknown, rest)):
        raise NotFollowed(f"file({action} ...) in a folder that only a real build knows")
    found = []
    for pattern in (word for word in rest[1:] if word != "CONFIGURE_DEPENDS"):
        folder, name = os.path.split(in_source_dir(scope, pattern))
        folder = glob.escape(folder) if os.path.isdir(folder) else folder
        levels = ["**"] if action == "GLOB_RECURSE" else []
        found += sorted(glob.glob(os.path.join(folder, *levels, name), recursive=bool(levels)))
    scope.set(rest[0], found)


def _get_filename_component(scope: Scope, name: str, path: str, mode: str, *rest: str) -> None:
    whole = in_source_dir(scope, os.path.join(*by_keyword(rest, ["BASE_DIR", "CACHE"]).get("BASE_DIR", ()), path))
    folder, file = os.path.split(path)
    parts = {"ABSOLUTE": whole, "REALPATH": os.path.realpath(whole), "DIRECTORY": folder, "PATH": folder}
    parts |= {"NAME": file, "NAME_WE": file.partition(".")[0], "EXT": "".join(file.partition(".")[1:])}
    if mode not in parts:
        raise NotFollowed(f"get_filename_component(... {mode})")
    scope.set(name, [parts[mode] + MARK * (MARK in path and MARK not in parts[mode])])


def _cmake_parse_arguments(scope: Scope, *words: str) -> None:
    if words[0] == "PARSE_ARGV":
        words = (*words[2:], *scope.items("ARGV")[int(words[1]) :])
    prefix = words[0]
    options, single, multiple = (list(filter(None, names.split(";"))) for names in words[1:4])
    groups = by_keyword(filter(None, ";".join(words[4:]).split(";")), [*options, *single, *multiple])
    unparsed = groups[""]
    for keyword in (*options, *single, *multiple):
        values = groups.get(keyword, [])
        kept = len(values) if keyword in multiple else int(keyword in single)
        unparsed += values[kept:]
        _set(scope, f"{prefix}_{keyword}", *([str(keyword in groups).upper()] if keyword in options else values[:kept]))
    _set(scope, f"{prefix}_UNPARSED_ARGUMENTS", *unparsed)


COMMANDS: dict[str, Callable[..., None]] = {
    "set": _set,
    "unset": _unset,
    "option": _option,
    "list": _list,
    "string": _string,
    "file": _file,
    "get_filename_component": _get_filename_component,
    "cmake_parse_arguments": _cmake_parse_arguments,
}
