"""What each of a parent's names and files is called in a fork, and how each kind of text is renamed."""

from __future__ import annotations

import re
from posixpath import basename, dirname, normpath, splitext

from scaffold.checkout.outline import Definition, outline
from scaffold.checkout.tree import CPP_SUFFIXES
from scaffold.generate.wire.blocks import ExampleWiring
from scaffold.model.names import Names

# The toolchain looks this variable up by name.
_FIXED = ("g_opSystemRunCfg",)
_INCLUDE = re.compile(r'(?m)^([ \t]*#[ \t]*include[ \t]*")([^"]+)')
_WORD = re.compile(r"\w+", re.ASCII)
_OPENING = re.compile(r"[(<{](?=\s*\S)")
_CLOSING = {"(": ")", "<": ">", "{": "}"}
_FOREIGN_SCOPE = ("AscendC::", "std::", "tla::")


class ForkRenaming:
    """Whole tokens are renamed, and only those that the parent defines."""

    def __init__(self, needs: ExampleWiring, names: Names, files: list[str]) -> None:
        self.parent, self.old, self.new = needs.example, needs.names, names
        self.paths = {**self._kernel_paths(), **{path: self._own_path(path, needs.host.path) for path in files}}
        self.words = {self.old.pascal: names.pascal}
        for number, enum in enumerate(needs.enums):
            self.words[enum] = f"{names.enum}_{enum.removeprefix(f'{self.old.enum}_')}" if number else names.enum
        self._name_definitions()
        self._name_exports()
        self._name_macros()
        self.files = {basename(old): basename(new) for old, new in self.paths.items()}
        """The lower-case names: of files, of the folder, and of CMake targets."""
        libraries = (self.old.snake + suffix for suffix in ("", "_kernel", "_kernel_build"))
        for name in (*libraries, *(target.text for target in self.parent.targets)):
            suffix = name.removeprefix(self.old.snake)
            self.files[name] = names.snake + (suffix if suffix != name else f"_{name}")
        self.files = {old: new for old, new in self.files.items() if old != new}
        either = "|".join(map(re.escape, sorted(self.files, key=len, reverse=True)))
        self._file_name = re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.ASCII)

    def _kernel_paths(self) -> dict[str, str]:
        stems = [splitext(basename(path))[0] for path in self.parent.kernels]
        paths = {}
        for path, stem in zip(self.parent.kernels, stems, strict=True):
            words = stem.split("_")
            own = [word for word in words if word not in stems[0].split("_")] or words * (stem != stems[0])
            paths[path] = f"{dirname(path)}/{'_'.join([self.new.snake, *own])}{splitext(path)[1]}"
        return paths

    def _own_path(self, path: str, host: str) -> str:
        folder, name = dirname(path).removeprefix(self.parent.folder), basename(path)
        stems = (self.old.snake, basename(host).removesuffix("_host.h"))
        stem = next((stem for stem in stems if name.startswith((f"{stem}_", f"{stem}."))), None)
        return f"{self.new.example_dir}{folder}/{self.new.snake + name[len(stem) :] if stem else name}"

    def _name_definitions(self) -> None:
        parent, pascal = self.parent, self.new.pascal
        in_kernels = [outline(parent.cpp(path)) for path in parent.kernels]
        definitions = [each for found in (*in_kernels, *parent.definitions.values()) for each in found]
        stems = [self.old.pascal]
        if kernel := _kernel_class(in_kernels[0] if in_kernels else []):
            is_free = kernel == self.old.pascal or all(each.name != self.old.pascal for each in definitions)
            self.words[kernel] = pascal if is_free else f"{pascal}Kernel"
            stems.append(kernel)
        for each in definitions:
            stem = max((stem for stem in stems if stem in each.name), key=len, default=None)
            if stem:
                self.add(each.name, each.name.replace(stem, pascal))
            elif each.kind != "alias" and each.name not in _FIXED:
                # The harness includes parent and fork together, so even their helpers must differ.
                self.add(each.name, f"{self.new.enum}_{each.name}" if each.name.isupper() else pascal + each.name)

    def _name_exports(self) -> None:
        """Such as the function of a PyTorch wrapper, which is linked together with its parent's."""
        for path in self.paths:
            for each in outline(self.parent.cpp(path)) if path.endswith(".cpp") else ():
                if self.old.snake in each.name:
                    self.add(each.name, each.name.replace(self.old.snake, self.new.snake))

    def _name_macros(self) -> None:
        """Other macros are left alone: they configure library headers."""
        for old, new in self.paths.items():
            if old.endswith(CPP_SUFFIXES):
                source = self.parent.cpp(old)
                if source.include_guard:
                    name = new.removeprefix("include/") if new.startswith("include/") else basename(new)
                    name = name if self.new.snake in name else f"{self.new.snake}_{name}"
                    self.add(source.include_guard.argument, re.sub(r"\W", "_", name).upper())
                for line in source.directives:
                    macro = _WORD.match(line.argument)
                    if line.name == "define" and macro and macro[0].startswith(self.old.enum):
                        self.add(macro[0], self.new.enum + macro[0].removeprefix(self.old.enum))

    def add(self, old: str, new: str) -> None:
        """Two names never become one."""
        if old not in self.words:
            while new in self.words.values():
                new += "Copy"
            self.words[old] = new

    def plain(self, text: str) -> str:
        """For prose, CMake and shell. A name that a script passes to a generator selects its maths, so it stays."""

        def file_name(match: re.Match[str]) -> str:
            before = text[max(0, match.start() - 16) : match.start()]
            return match[0] if re.search(r"""\.py["']?\s+["']?$""", before) else self.files[match[0]]

        for old, new in self.paths.items():
            if old.startswith("include/"):
                text = text.replace(old.removeprefix("include/catccos/"), new.removeprefix("include/catccos/"))
        return self.identifiers(self._file_name.sub(file_name, text))

    def identifiers(self, text: str) -> str:
        def word(match: re.Match[str]) -> str:
            is_foreign = text.endswith(_FOREIGN_SCOPE, 0, match.start())
            return match[0] if is_foreign else self.words.get(match[0], match[0])

        return _WORD.sub(word, text)

    def cpp(self, text: str, path: str) -> str:
        def include(match: re.Match[str]) -> str:
            for folder in (dirname(path), "examples", "include"):
                if new := self.paths.get(normpath(f"{folder}/{match[2]}")):
                    return match[1] + (new.partition("/")[2] if "/" in match[2] else basename(new))
            return match[0]

        def prose(match: re.Match[str]) -> str:
            return match[0] if match[1] else self._file_name.sub(lambda name: self.files[name[0]], match[0])

        text = re.sub(r'(#[ \t]*include[^\n]*)|//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', prose, text, flags=re.DOTALL)
        return self.code(_INCLUDE.sub(include, text))

    def code(self, text: str) -> str:
        return _realigned(text, self.identifiers(text))

    def python(self, text: str) -> str:
        """Names, strings and comments. A string that is compared with something is a selector, and stays."""
        if self.plain(text) == text:
            return text
        from scaffold.generate.fork.python import renamed

        return renamed(text, self.plain)


def _kernel_class(definitions: list[Definition]) -> str | None:
    """The largest type of a kernel header."""
    types = [each for each in definitions if each.kind == "type"]
    return max(types, key=lambda each: len(each.body)).name if types else None


def _realigned(before: str, after: str) -> str:
    """Arguments that were lined up behind a bracket follow it, when a name in front of it changes length."""
    lines = []
    moved: dict[int, int] = {}
    for old, new in zip(before.split("\n"), after.split("\n"), strict=True):
        margin = len(old) - len(old.lstrip(" "))
        moved = {column: target for column, target in moved.items() if column <= margin}
        line = " " * moved[margin] + new.lstrip(" ") if margin in moved else new
        if line != old:
            for bracket, counterpart in zip(_OPENING.finditer(old), _OPENING.finditer(line), strict=False):
                if old.count(bracket[0], bracket.start()) > old.count(_CLOSING[bracket[0]], bracket.start()):
                    moved[bracket.end()] = counterpart.end()
        lines.append(line)
    return "\n".join(lines)
