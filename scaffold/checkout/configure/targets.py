"""What the CMake files declare: targets, and the custom commands through which CATCCOS runs bisheng."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scaffold.checkout.configure.scope import NotFollowed, Scope, WrongUse, by_keyword
from scaffold.checkout.configure.unknown import guess
from scaffold.checkout.configure.values import in_source_dir
from scaffold.errors import Location

_CUSTOM_KEYWORDS = """
ALL APPEND BYPRODUCTS COMMAND COMMAND_EXPAND_LISTS COMMENT DEPENDS DEPFILE MAIN_DEPENDENCY OUTPUT SOURCES TARGET
USES_TERMINAL VERBATIM WORKING_DIRECTORY
"""
_VISIBILITY = ("PRIVATE", "PUBLIC", "INTERFACE", "SYSTEM", "BEFORE", "AFTER")
_FOLDER_SETTINGS = ("include_directories", "add_definitions", "add_compile_definitions", "add_compile_options")


class CustomCommand(NamedTuple):
    """One add_custom_command."""

    command: tuple[str, ...]
    folder: str
    """Where it runs."""
    depends: tuple[str, ...]
    where: Location
    """The line that led to it, in the CMakeLists.txt of its folder."""
    is_guess: bool = False
    """Whether it stands in a branch that a real build may not take."""


@dataclass
class CMakeTarget:
    where: Location
    is_custom: bool
    depends: list[str] = field(default_factory=list)
    include_dirs: list[str] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)


@dataclass
class Project:
    targets: dict[str, CMakeTarget] = field(default_factory=dict)
    rules: dict[str, CustomCommand] = field(default_factory=dict)
    """The custom commands, by the files that they make."""
    not_followed: list[tuple[Location, str]] = field(default_factory=list)
    folder_settings: list[tuple[Location, str, list[str]]] = field(default_factory=list)
    """Commands such as add_definitions, with their folders or definitions. They do not reach custom commands."""

    def rules_for(self, target: str) -> list[CustomCommand]:
        """The custom commands that run when the target is built."""
        seen, pending = {target: None}, list(self.targets[target].depends)
        while pending:
            if (name := pending.pop(0)) not in seen:
                seen[name] = None
                if needed := self.rules.get(name) or self.targets.get(name):
                    pending += needed.depends
        return [self.rules[name] for name in seen if name in self.rules]

    def declare(self, command: str, words: list[str], scope: Scope, where: Location) -> bool:
        """False for a command that declares nothing."""
        if command in ("add_custom_command", "add_custom_target", "add_executable", "add_library"):
            self._add(command, words, scope, where)
        elif command == "add_dependencies" and words[0] in self.targets:
            self.targets[words[0]].depends += words[1:]
        elif command.startswith("target_"):
            self._configure_target(command, words, scope)
        elif command in _FOLDER_SETTINGS:
            self._configure_folder(command, words, scope, where)
        elif command == "get_directory_property" and words[1:] == ["INCLUDE_DIRECTORIES"]:
            scope.set(words[0], scope.items(".include_directories"))
        else:
            return command == "add_dependencies"
        return True

    def _add(self, command: str, words: list[str], scope: Scope, where: Location) -> None:
        groups = by_keyword(words, _CUSTOM_KEYWORDS.split())
        depends, name = list(map(guess, groups.get("DEPENDS", []))), guess(words[0])
        if command == "add_custom_command":
            if "OUTPUT" not in groups or "APPEND" in groups:
                raise NotFollowed("an add_custom_command that adds to a target or to another command")
            folder = [scope.get("CMAKE_CURRENT_BINARY_DIR") or "", *groups.get("WORKING_DIRECTORY", ())]
            rule = CustomCommand(tuple(groups.get("COMMAND", ())), os.path.join(*folder), tuple(depends), where)
            self.rules.update(dict.fromkeys(map(guess, groups["OUTPUT"]), rule))
        elif name in self.targets:
            raise WrongUse(f"{self.targets[name].where} has declared the target {name} already.")
        else:
            inherited = (scope.items(".include_directories"), scope.items(".definitions"))
            self.targets[name] = CMakeTarget(where, command == "add_custom_target", depends, *inherited)

    def _configure_target(self, command: str, words: list[str], scope: Scope) -> None:
        target = self.targets.get(words[0])
        if target is None or target.is_custom:
            kind = "a custom target, which bisheng builds" if target else "not a target here"
            hint = "Give SOURCES, INCLUDES and COMPILE_DEFINITIONS to the function that declares the program."
            raise WrongUse(f"{command} cannot be used on {words[0]}, which is {kind}.", hint)
        values = [word for word in words[1:] if word not in _VISIBILITY]
        if command == "target_include_directories":
            target.include_dirs += [in_source_dir(scope, value) for value in values]
        elif command in ("target_compile_definitions", "target_compile_options"):
            target.defines += _definitions(command, values)

    def _configure_folder(self, command: str, words: list[str], scope: Scope, where: Location) -> None:
        """They pass to subfolders as variables do, so they are kept as variables that no file can name."""
        if command == "include_directories":
            name, values = ".include_directories", [in_source_dir(scope, w) for w in words if w not in _VISIBILITY]
        else:
            name, values = ".definitions", list(_definitions(command, words))
        scope.set(name, [*scope.items(name), *values])
        self.folder_settings.append((where, command, values))


def _definitions(command: str, words: list[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("-D") or command.endswith("compile_definitions"):
            yield word.removeprefix("-D")
