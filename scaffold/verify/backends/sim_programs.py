"""An operator's two programs, with the sources, definitions and folders that the checkout's CMake files give them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from scaffold.checkout.configure import MARK, TOOLCHAIN, CustomCommand, configure, guess
from scaffold.errors import Failed, Location, Problem
from scaffold.model.arch import ASCEND950
from scaffold.sim.bisheng import read_command_line
from scaffold.sim.units import CppProgram, SourceOptions, shown
from scaffold.verify.backends.base import Target

_HOMES = dict.fromkeys(("ASCEND_HOME_PATH", "SHMEM_HOME_PATH"), TOOLCHAIN)
"""The folders of CANN and SHMEM, whose headers the simulator replaces."""


class Recipe:
    """Raises Failed where CMake or make would stop, or the architecture is not the spec's."""

    def __init__(self, target: Target) -> None:
        self._target, self._checkout = target, target.checkout
        self._options: dict[Path, SourceOptions] = {}
        folder = self._checkout.impl_dir if target.harness else target.names.example_dir
        self._lists = f"{folder}/CMakeLists.txt"
        if not self._checkout.has(self._lists):
            raise Failed(Problem("This file is missing.", "Restore it.", Location(self._lists)))
        self._project = configure(self._checkout, folder, self._cache(), {**os.environ, **_HOMES})
        self.notes = [_not_followed(*each) for each in self._project.not_followed]
        self.program = self._harness() if target.harness else self._library() if target.library else self._example()

    @property
    def settings(self) -> list[str]:
        """The kernels' definitions and folders, as flags. Upstream gives every example its cache hint."""
        flags = [f"-D{define}" for each in self._options.values() for define in each.defines]
        flags += [f"-I{folder}" for each in self._options.values() for folder in each.include_dirs]
        return [flag for flag in dict.fromkeys(flags) if flag != "-DL2_CACHE_HINT"]

    def _cache(self) -> dict[str, str]:
        """What the build scripts pass to CMake."""
        arch = self._target.arch
        return {
            **_HOMES,
            "CATLASS_BISHENG_ARCH": arch.bisheng_arch,
            "CATCCOS_BUILD_TESTS": "ON" if self._target.harness else "OFF",
            "CATCCOS_ENABLE_A5_BUILD": "ON" if self._target.harness and arch == ASCEND950 else "OFF",
            **({"CATCCOS_TORCH_EXTENSION": "ON"} if self._target.library else {}),
            **({"RDMA_TRANSPORT": "ON"} if self._target.needs_rdma else {}),
        }

    def _example(self) -> CppProgram:
        name = self._example_target()
        rules = list(filter(_runs_bisheng, self._project.rules_for(name)))
        for rule in rules:
            self._take(rule, self._sources(rule))
        if not self._options and (guessed := next(filter(_has_guesses, rules), None)):
            self._take(guessed, [Path(self._target.names.example_dir, "main.cpp")])
        if not self._options:
            hint = "Declare it with catccos_example_add_executable, and list main.cpp after SOURCES."
            raise self._failure(f"The target {name} gives bisheng no source.", hint, self._project.targets[name].where)
        self._note_idle_settings()
        return CppProgram(self._checkout.root, tuple(self._options), arch=self._target.arch, options=self._options)

    def _library(self) -> CppProgram:
        snake = self._target.names.snake
        if (name := f"{snake}_kernel_build") in self._project.targets:
            for rule in filter(_runs_bisheng, self._project.rules_for(name)):
                self._take(rule, self._sources(rule))
        if not self._options:
            hint = f"Add catccos_example_add_library({snake} SOURCES {snake}_wrapper.cpp ...)."
            raise self._failure("This file builds no library for the PyTorch binding.", hint, Location(self._lists))
        sources, arch = tuple(self._options), self._target.arch
        return CppProgram(self._checkout.root, sources, arch=arch, shared=True, options=self._options)

    def _example_target(self) -> str:
        """The operator's name, unless its build script asks for another."""
        names = self._target.names
        script = f"{names.example_dir}/scripts/build.sh"
        text = self._checkout.read(script).decode(errors="replace") if self._checkout.has(script) else ""
        for name in (names.snake, *re.findall(r"--target[ =]+\"?(\w+)", text)):
            if name in self._project.targets and self._project.targets[name].where.file == self._lists:
                return str(name)
        hint = f"Add catccos_example_add_executable({names.snake} SOURCES main.cpp ...), or correct the name."
        raise self._failure(f"This file declares no target {names.snake}.", hint, Location(self._lists))

    def _harness(self) -> CppProgram:
        checkout, files = self._checkout, self._target.harness
        wanted = [Path(path) for path in checkout.impl_files if files.get(path)]
        for rule in filter(_runs_bisheng, self._project.rules.values()):
            self._take(rule, [source for source in self._sources(rule) if source in wanted])
        if left_out := [source for source in wanted if source not in self._options]:
            cause = f"Nothing here compiles {left_out[0]}, which has the operator's launch function."
            raise self._failure(cause, "Add it to the list of kernel libraries.", Location(self._lists))
        main = self._project.targets.get(checkout.harness_target)
        # Our driver stands in for the harness's main.cpp, and for the tiling library that main.cpp links.
        folders = [*self._own(main.include_dirs if main else []), *map(Path, checkout.include_dirs)]
        return CppProgram(
            root=checkout.root,
            kernel_sources=tuple(wanted),
            host_sources=(Path(checkout.harness_main),),
            include_dirs=tuple(dict.fromkeys(folders)),
            defines=tuple(main.defines if main else ()),
            arch=self._target.arch,
            overlay={Path(path): data.decode(errors="replace") for path, data in files.items() if data},
            options=self._options,
            optimised=self._target.optimised,
        )

    def _sources(self, rule: CustomCommand) -> list[Path]:
        """The command's sources, without any that are only guessed and do not exist."""
        certain = [] if rule.is_guess else rule.command
        sources = []
        for name in read_command_line(_guessed_arguments(rule)).sources:
            path = os.path.join(rule.folder, name)
            if name in certain or os.path.isfile(path):
                sources.append(path)
            else:
                self.notes.append(_not_followed(rule.where, f"the missing source {os.path.basename(name)}"))
        return self._own(sources)

    def _own(self, paths: list[str]) -> list[Path]:
        root = self._checkout.root
        return [Path(shown(os.path.normpath(path), root)) for path in paths if not path.startswith(TOOLCHAIN)]

    def _take(self, rule: CustomCommand, sources: list[Path]) -> None:
        if not sources:
            return
        line, arch = read_command_line(_guessed_arguments(rule)), self._target.arch
        if any(MARK in word for word in rule.command):
            self.notes.append(_not_followed(rule.where, "some of bisheng's arguments, whose values it has to guess"))
        if expression := next((word for word in rule.command if "$<" in word), None):
            self.notes.append(_not_followed(rule.where, f"the generator expression in `{expression}`"))
        self.notes += [_not_followed(rule.where, f"bisheng's option {option}") for option in line.unknown]
        sources = [source for source in sources if "$<" not in str(source)]
        defines = tuple(define for define in line.defines if "$<" not in define)
        for source in sources:
            if not (self._checkout.root / source).is_file():
                hint = "Correct the name, or add the file."
                raise self._failure(f"The source {source} does not exist.", hint, self._at(rule.where, source.name))
        wanted = f"CATLASS_ARCH={arch.catlass_arch}"
        given = [define for define in defines if define.partition("=")[0] == "CATLASS_ARCH"]
        is_guess = any(
            MARK in word and word.startswith("-D") and (not given or "CATLASS_ARCH" in word) for word in rule.command
        )
        if is_guess or rule.is_guess:
            defines = (*(define for define in defines if define not in given), wanted)
        elif given[-1:] != [wanted] or line.arch != arch:
            found = "does not define CATLASS_ARCH" if not given else f"defines {given[-1]}"
            found = f"compiles for {line.arch.title}" if given[-1:] == [wanted] else found
            cause = f"The build {found}, and the operator is for {arch.title}."
            raise self._failure(cause, f"Put {wanted} after COMPILE_DEFINITIONS.", self._at(rule.where, "CATLASS_ARCH"))
        folders = self._own([os.path.join(rule.folder, folder) for folder in line.include_dirs])
        self._options.update(dict.fromkeys(sources, SourceOptions(tuple(dict.fromkeys(folders)), defines)))

    def _note_idle_settings(self) -> None:
        used = {str(self._checkout.root / path) for each in self._options.values() for path in each.include_dirs}
        used.update(define for each in self._options.values() for define in each.defines)
        for where, command, values in self._project.folder_settings:
            if where.file == self._lists and not (values and used.issuperset(values)):
                self.notes.append(
                    f"{where}: {command} has no effect, here or in a real build, because a custom command runs "
                    "bisheng. Use INCLUDES or COMPILE_DEFINITIONS."
                )

    def _at(self, command: Location, word: str) -> Location:
        """The line of a command that has the word, if one has."""
        lines = self._checkout.read(command.file).split(b"\n")
        numbers = (at for at, text in enumerate(lines, 1) if at >= (command.line or 1) and os.fsencode(word) in text)
        return Location(command.file, next(numbers, command.line))

    def _failure(self, cause: str, hint: str, where: Location) -> Failed:
        """What was not followed may be the reason."""
        return Failed(Problem(cause, "\n  ".join([hint, *self.notes]), where))


def _has_guesses(rule: CustomCommand) -> bool:
    return rule.is_guess or any(MARK in word for word in rule.command)


def _guessed_arguments(rule: CustomCommand) -> tuple[str, ...]:
    """An argument is left out if the guess for its value is empty."""
    empty = re.compile(rf"(-[DI]|.*/)?{MARK}+")
    return tuple(guess(word) for word in rule.command[1:] if not empty.fullmatch(word))


def _runs_bisheng(rule: CustomCommand) -> bool:
    return bool(rule.command) and os.path.basename(guess(rule.command[0])) in ("bisheng", "ccec")


def _not_followed(where: Location, what: str) -> str:
    return f"{where}: the simulator's build does not follow {what}, so a real build may differ."
