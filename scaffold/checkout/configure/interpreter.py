"""Follows the control flow of the CMake files, from the root down to one folder."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from inspect import signature

from scaffold.checkout.configure.conditions import Conditions
from scaffold.checkout.configure.scope import NotFollowed, Scope, WrongUse, by_keyword
from scaffold.checkout.configure.syntax import Statement, cmake_error, parse
from scaffold.checkout.configure.targets import Project
from scaffold.checkout.configure.values import COMMANDS, in_source_dir
from scaffold.checkout.tree import Checkout
from scaffold.errors import Location

_LISTS = "CMakeLists.txt"
_MAX_DEPTH = 100
_MAX_TURNS = 10_000
_WITHOUT_EFFECT = """
add_link_options add_test cmake_minimum_required cmake_policy enable_language enable_testing include_guard install
link_directories link_libraries mark_as_advanced project set_target_properties set_tests_properties source_group
"""
"""On how a source is compiled."""
_NOT_FOLLOWED = """
aux_source_directory block build_command cmake_host_system_information cmake_language cmake_path configure_file
create_test_sourcelist define_property exec_program execute_process export find_file find_library find_package find_path
find_program get_cmake_property get_directory_property get_property get_source_file_property get_target_property
get_test_property include_regular_expression load_cache math remove_definitions separate_arguments
set_directory_properties set_property set_source_files_properties site_name try_compile try_run variable_watch
"""


class _Jump(Exception):
    """return, break or continue."""


def configure(checkout: Checkout, folder: str, cache: Mapping[str, str]) -> Project:
    """As `cmake -D...` with `cache` would, but only for `folder` and those above it. Raises Failed where CMake would.

    The folder is read even if nothing adds it, since `check` tells of that.
    """
    interpreter = _Interpreter(checkout, os.path.normpath(checkout.root / folder))
    scope = Scope(dict(cache), os.environ)
    for prefix in ("CMAKE", "PROJECT"):
        scope.set(f"{prefix}_SOURCE_DIR", [str(checkout.root)])
        scope.set(f"{prefix}_BINARY_DIR", [str(checkout.root / "build")])
    scope.variables.update(UNIX="1", LINUX="1", CMAKE_SYSTEM_NAME="Linux", CMAKE_SYSTEM_PROCESSOR=os.uname().machine)
    interpreter.enter(str(checkout.root), scope)
    return interpreter.project


class _Interpreter:
    def __init__(self, checkout: Checkout, goal: str) -> None:
        self.project = Project()
        self._checkout, self._goal = checkout, goal
        self._entered: set[str] = set()
        self._defined: dict[str, tuple[Statement, list[str]]] = {}
        """Functions and macros, with the names of their parameters."""
        self._callers: list[Location] = []
        self._depth = 0
        self._may_lack_commands = False

    def enter(self, folder: str, scope: Scope) -> None:
        self._entered.add(folder)
        scope.set("CMAKE_CURRENT_SOURCE_DIR", [folder])
        scope.set("CMAKE_CURRENT_BINARY_DIR", [os.path.normpath(self._checkout.root / "build" / self._shown(folder))])
        callers, self._callers = self._callers, []
        if os.path.isfile(path := os.path.join(folder, _LISTS)):
            self._run_file(path, scope)
        if self._goal not in self._entered and folder != self._goal:
            self.enter(os.path.join(folder, os.path.relpath(self._goal, folder).split(os.sep)[0]), scope.child())
        self._callers = callers

    def _shown(self, path: str) -> str:
        return os.path.relpath(path, self._checkout.root)

    def _run_file(self, path: str, scope: Scope) -> None:
        outer = {name: scope.get(name) or "" for name in ("CMAKE_CURRENT_LIST_DIR", "CMAKE_CURRENT_LIST_FILE")}
        scope.variables.update(CMAKE_CURRENT_LIST_DIR=os.path.dirname(path), CMAKE_CURRENT_LIST_FILE=path)
        with contextlib.suppress(_Jump):
            self._run(parse(self._shown(path), self._checkout.read(self._shown(path))), scope)
        scope.variables.update(outer)

    def _run(self, statements: Sequence[Statement], scope: Scope) -> None:
        for statement in statements:
            where = [*self._callers, statement.where][0]
            self._depth += 1
            try:
                if self._depth > _MAX_DEPTH:
                    raise WrongUse("functions or files call each other without end.")
                self._execute(statement, scope, where)
            except NotFollowed as form:
                self.project.not_followed.append((statement.where, str(form)))
            except WrongUse as error:
                cause, hint = (*error.args, "Mend this command.")[:2]
                raise cmake_error(cause, hint, where) from None
            except (IndexError, ValueError, re.error):
                raise cmake_error(f"`{statement.name}` has the wrong arguments.", "Mend them.", where) from None
            finally:
                self._depth -= 1

    def _execute(self, statement: Statement, scope: Scope, where: Location) -> None:
        name, words = statement.name, [word.text for word in scope.words(statement.arguments)]
        if name in self._defined:
            self._call(statement, words, scope)
        elif name in COMMANDS:
            try:
                signature(COMMANDS[name]).bind(scope, *words)
            except TypeError:
                raise WrongUse(f"`{name}` has the wrong number of arguments.") from None
            COMMANDS[name](scope, *words)
        elif name == "if":
            self._run(self._branch(statement, scope), scope)
        elif name in ("foreach", "while"):
            self._loop(statement, words, scope)
        elif name in ("function", "macro"):
            self._defined[words[0].lower()] = (statement, words[1:])
        elif name in ("return", "break", "continue"):
            raise _Jump(name)
        elif name == "include":
            self._include(words, scope)
        elif name == "add_subdirectory":
            folder = in_source_dir(scope, words[0])
            if f"{self._goal}/".startswith(f"{folder}/") and folder not in self._entered:
                self.enter(folder, scope.child())
        elif name == "message":
            if words[0] in ("FATAL_ERROR", "SEND_ERROR"):
                raise WrongUse("".join(words[1:]), "Do what the message asks, or remove it.")
        elif not self.project.declare(name, words, scope, where) and name not in _WITHOUT_EFFECT.split():
            self._may_lack_commands |= name == "find_package"
            if name in _NOT_FOLLOWED.split() or self._may_lack_commands:
                raise NotFollowed(f"{name}()")
            raise WrongUse(f"there is no command `{name}`.", "Correct its name.")

    def _holds(self, statement: Statement, scope: Scope) -> bool:
        return Conditions(scope, self.project.targets, self._defined).hold(scope.words(statement.arguments))

    def _branch(self, block: Statement, scope: Scope) -> list[Statement]:
        taken, chosen = self._holds(block, scope), []
        for statement in block.body:
            if statement.name in ("elseif", "else"):
                if taken:
                    break
                taken = statement.name == "else" or self._holds(statement, scope)
            elif taken:
                chosen.append(statement)
        return chosen

    def _loop(self, loop: Statement, words: list[str], scope: Scope) -> None:
        for _ in self._turns(loop, words, scope):
            try:
                self._run(loop.body, scope)
            except _Jump as jump:
                if str(jump) == "return":
                    raise
                if str(jump) == "break":
                    break

    def _turns(self, loop: Statement, words: list[str], scope: Scope) -> Iterator[None]:
        if loop.name == "while":
            for _ in range(_MAX_TURNS):
                if not self._holds(loop, scope):
                    return
                yield
            raise NotFollowed("a while() that does not end")
        variable, *items = words
        if "ZIP_LISTS" in items:
            raise NotFollowed("foreach(... ZIP_LISTS ...)")
        if items[:1] == ["RANGE"]:
            start, stop, step = [*map(int, items[1:] if items[2:] else ["0", items[1]]), 1][:3]
            items = [str(number) for number in range(start, stop + 1, step)]
        elif items[:1] == ["IN"]:
            groups = by_keyword(items[1:], ("LISTS", "ITEMS"))
            items = [item for name in groups.get("LISTS", ()) for item in scope.items(name)] + groups.get("ITEMS", [])
        before = scope.items(variable)
        for item in items:
            scope.set(variable, [item])
            yield
        scope.set(variable, before)

    def _call(self, call: Statement, words: list[str], scope: Scope) -> None:
        definition, parameters = self._defined[call.name]
        if len(words) < len(parameters):
            raise WrongUse(f"`{call.name}` needs {' '.join(parameters)}.")
        values = dict(zip(parameters, words, strict=False)) | {f"ARGV{at}": word for at, word in enumerate(words)}
        values |= {"ARGC": str(len(words)), "ARGV": ";".join(words), "ARGN": ";".join(words[len(parameters) :])}
        self._callers.append(call.where)
        try:
            if definition.name == "macro":
                self._run(_substituted(definition.body, values), scope)
            else:
                inner = scope.child()
                inner.variables.update(values)
                with contextlib.suppress(_Jump):
                    self._run(definition.body, inner)
        finally:
            self._callers.pop()

    def _include(self, words: list[str], scope: Scope) -> None:
        modules = (os.path.join(folder, f"{words[0]}.cmake") for folder in scope.items("CMAKE_MODULE_PATH"))
        if path := next(filter(os.path.isfile, (*modules, in_source_dir(scope, words[0]))), None):
            self._run_file(path, scope)
        elif re.fullmatch(r"\w+", words[0]):
            self._may_lack_commands = True
            raise NotFollowed(f"include({words[0]})")
        elif "OPTIONAL" not in words:
            raise WrongUse(f"there is no file {words[0]} to include.", "Add it, or correct its name.")


def _substituted(statements: Sequence[Statement], values: Mapping[str, str]) -> tuple[Statement, ...]:
    """A macro's arguments are replaced as text, and are no variables."""

    def replace(text: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)

    return tuple(
        statement._replace(
            arguments=tuple(argument._replace(text=replace(argument.text)) for argument in statement.arguments),
            body=_substituted(statement.body, values),
        )
        for statement in statements
    )
