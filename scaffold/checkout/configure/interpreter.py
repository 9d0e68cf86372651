"""Follows the control flow of the CMake files, from the root down to one folder."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from inspect import signature

from scaffold.checkout.configure.branches import assigned, likeliest, possible_branches
from scaffold.checkout.configure.conditions import Conditions, Truth
from scaffold.checkout.configure.scope import PACKAGES, NotFollowed, Scope, WrongUse, by_keyword
from scaffold.checkout.configure.syntax import CMakeStatement, cmake_error, parse
from scaffold.checkout.configure.targets import CMakeTarget, Project
from scaffold.checkout.configure.unknown import BUILT_IN, guess, is_unknown
from scaffold.checkout.configure.values import COMMANDS, in_source_dir
from scaffold.checkout.tree import Checkout
from scaffold.errors import BadInput, Failed, Location

_LISTS = "CMakeLists.txt"
_MAX_DEPTH = 100
_MAX_TURNS = 10_000
_DECLARES = re.compile(r"\w*add_executable|add_library|add_custom_target")
_WITHOUT_EFFECT = """
add_link_options add_test cmake_policy enable_language enable_testing include_guard install
link_directories link_libraries mark_as_advanced set_target_properties set_tests_properties source_group
"""
"""The commands that have no effect on how a source is compiled."""
_NOT_FOLLOWED = """
aux_source_directory block build_command cmake_host_system_information cmake_language cmake_path configure_file
create_test_sourcelist define_property exec_program execute_process export find_file find_library find_package find_path
find_program get_cmake_property get_directory_property get_property get_source_file_property get_target_property
get_test_property include_regular_expression load_cache math remove_definitions separate_arguments
set_directory_properties set_property set_source_files_properties site_name try_compile try_run variable_watch
"""


class _Jump(Exception):
    """return, break or continue."""


def configure(
    checkout: Checkout, folder: str, cache: Mapping[str, str], environment: Mapping[str, str] = os.environ
) -> Project:
    """As `cmake -D...` with `cache` would, but only for `folder` and those above it. Raises Failed where CMake would.

    The folder is read even if nothing adds it, since `check` tells of that.
    """
    interpreter = _Interpreter(checkout, os.path.normpath(checkout.root / folder))
    scope = Scope(dict(cache), environment)
    for prefix in ("CMAKE", "PROJECT"):
        scope.set(f"{prefix}_SOURCE_DIR", [str(checkout.root)])
        scope.set(f"{prefix}_BINARY_DIR", [str(checkout.root / "build")])
    scope.variables.update(BUILT_IN)
    interpreter.enter(str(checkout.root), scope)
    return interpreter.project


class _Interpreter:
    def __init__(self, checkout: Checkout, goal: str) -> None:
        self.project = Project()
        self._checkout, self._goal = checkout, goal
        self._entered: set[str] = set()
        self._defined: dict[str, tuple[CMakeStatement, list[str]]] = {}
        """Functions and macros, with the names of their parameters."""
        self._callers: list[Location] = []
        self._depth = 0
        self._guesses = 0
        """How many of the open branches were guessed."""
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

    def _run(self, statements: Sequence[CMakeStatement], scope: Scope) -> None:
        for statement in statements:
            where = [*self._callers, statement.where][0]
            self._depth += 1
            try:
                if self._depth > _MAX_DEPTH:
                    raise WrongUse("functions or files call each other without end.")
                self._execute(statement, scope, where)
            except NotFollowed as form:
                self._skip(statement, scope, str(form))
            except WrongUse as error:
                cause, hint = (*error.args, "Fix this command.")[:2]
                self._stop(statement, scope, cmake_error(cause, hint, where))
            except (IndexError, ValueError, re.error):
                cause = f"`{statement.name}` has the wrong arguments."
                self._stop(statement, scope, cmake_error(cause, "Fix them.", where))
            finally:
                self._depth -= 1

    def _note(self, where: Location, what: str) -> None:
        if (note := (where, guess(what))) not in self.project.not_followed:
            self.project.not_followed.append(note)

    def _skip(self, statement: CMakeStatement, scope: Scope, what: str) -> None:
        """Any name among the arguments may be that of a result."""
        self._note(statement.where, what)
        words = _words_if_valid(statement, scope)
        for name in filter(str.isidentifier, (*words, *assigned(statement.body))):
            scope.doubt(name)
        if statement.name == "find_package" and words:
            scope.variables[PACKAGES] = f"{scope.variables.get(PACKAGES, '')} {words[0].upper()}_"

    def _stop(self, statement: CMakeStatement, scope: Scope, error: Failed) -> None:
        """Only what is certain is a failure."""
        words = [] if statement.name == "message" else _words_if_valid(statement, scope)
        if not self._guesses and not any(map(is_unknown, words)):
            raise error from None
        self._may_lack_commands |= statement.name == "include"
        self._skip(statement, scope, f"{statement.name}(), at which CMake may stop")

    def _execute(self, statement: CMakeStatement, scope: Scope, where: Location) -> None:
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
            self._branch(statement, scope, where)
        elif name in ("foreach", "while"):
            self._loop(statement, words, scope)
        elif name in ("function", "macro"):
            self._defined[words[0].lower()] = (statement, words[1:])
        elif name in ("return", "break", "continue"):
            raise _Jump(name)
        elif name == "include":
            self._include(words, scope)
        elif name == "add_subdirectory":
            self._add_subdirectory(words[0], scope, where)
        elif name == "cmake_minimum_required":
            scope.set("CMAKE_MINIMUM_REQUIRED_VERSION", [words[1].partition("...")[0]])
        elif name == "project":
            scope.set("PROJECT_NAME", [words[0]])
            for kind in ("SOURCE", "BINARY"):
                scope.set(f"PROJECT_{kind}_DIR", scope.items(f"CMAKE_CURRENT_{kind}_DIR"))
        elif name == "message":
            if words[0] in ("FATAL_ERROR", "SEND_ERROR"):
                raise WrongUse("".join(words[1:]), "Do what the message asks, or remove it.")
        elif not self.project.declare(name, words, scope, where) and name not in _WITHOUT_EFFECT.split():
            self._may_lack_commands |= name == "find_package"
            if name in _NOT_FOLLOWED.split() or self._may_lack_commands:
                raise NotFollowed(f"{name}()")
            raise WrongUse(f"there is no command `{name}`.", "Correct its name.")

    def _judge(self, statement: CMakeStatement, scope: Scope) -> Truth:
        return Conditions(scope, self.project.targets, self._defined).judge(scope.words(statement.arguments))

    def _branch(self, block: CMakeStatement, scope: Scope, where: Location) -> None:
        possible = possible_branches(block, lambda opener: self._judge(opener, scope))
        if len(possible) == 1:
            self._run(possible[0].body, scope)
            return
        opener, chosen = possible[0].opener, likeliest(possible, self._defined)
        condition = " ".join(f'"{text}"' if kind == "quoted" else text for text, kind in opener.arguments)
        self._note(
            where if self._callers else opener.where, f"the condition `{condition}`, whose value it has to guess"
        )
        before, rules = scope.child(), set(self.project.rules)
        before.cache = dict(scope.cache)
        self._guesses += 1
        try:
            self._run(chosen.body, scope)
        finally:
            self._guesses -= 1
            changed = {name for name in (*scope.cache, *scope.variables) if scope.get(name) != before.get(name)}
            for name in filter(str.isidentifier, changed.union(*(assigned(branch.body) for branch in possible))):
                scope.doubt(name, certain=before.items(name))
            for output in self.project.rules.keys() - rules:
                self.project.rules[output] = self.project.rules[output]._replace(is_guess=True)

    def _add_subdirectory(self, name: str, scope: Scope, where: Location) -> None:
        folder, is_own = in_source_dir(scope, name), self._is_own(in_source_dir(scope, "."))
        if f"{self._goal}/".startswith(f"{folder}/"):
            if folder not in self._entered:
                self.enter(folder, scope.child())
        elif not os.path.isfile(path := os.path.join(folder, _LISTS)):
            if is_own:
                raise WrongUse(f"there is no {name}/{_LISTS}.", "Add it, or correct the folder's name.")
            self._note(where, f"add_subdirectory({name}), which has no {_LISTS}")
        elif is_own:
            self.enter(folder, scope.child())
        else:
            self._reserve_targets(self._shown(path))

    def _is_own(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._goal}/")

    def _reserve_targets(self, path: str) -> None:
        """Another folder is not run, but the names of its targets are in use. Its faults are its own."""
        try:
            statements = parse(path, self._checkout.read(path))
        except (Failed, BadInput):
            return
        for statement in statements:
            if _DECLARES.fullmatch(statement.name) and statement.arguments:
                name = statement.arguments[0].text
                target = CMakeTarget(statement.where, statement.name not in ("add_executable", "add_library"))
                first = self.project.targets.setdefault(name, target)
                if first is not target and self._is_own(str(self._checkout.root / first.where.file)):
                    raise cmake_error(f"{target.where} declares the target {name} too.", "Rename it.", first.where)

    def _loop(self, loop: CMakeStatement, words: list[str], scope: Scope) -> None:
        for _ in self._turns(loop, words, scope):
            try:
                self._run(loop.body, scope)
            except _Jump as jump:
                if str(jump) == "return":
                    raise
                if str(jump) == "break":
                    break

    def _turns(self, loop: CMakeStatement, words: list[str], scope: Scope) -> Iterator[None]:
        if loop.name == "while":
            for _ in range(_MAX_TURNS):
                if (truth := self._judge(loop, scope)).is_guess:
                    raise NotFollowed("a while() whose condition is unknown")
                if not truth.holds:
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

    def _call(self, call: CMakeStatement, words: list[str], scope: Scope) -> None:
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


def _words_if_valid(statement: CMakeStatement, scope: Scope) -> list[str]:
    try:
        return [word.text for word in scope.words(statement.arguments)]
    except WrongUse:
        return []


def _substituted(statements: Sequence[CMakeStatement], values: Mapping[str, str]) -> tuple[CMakeStatement, ...]:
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
