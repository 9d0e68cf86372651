"""Reads scopes from the braces of C++ that has no comments or literals. The debug information has only lines."""

import re

Scope = tuple[str, ...]
"""From the outside in. A namespace goes by its name, and a class or a block by the place of its brace."""

_OPENING_OR_CLOSING = re.compile(r"(?:\bnamespace\b([\w:\s]*)|\b(extern)\s*)?\{|\}")


def scope_at(file: str, text: str, offset: int) -> Scope:
    opened: list[list[str]] = []
    for brace in _OPENING_OR_CLOSING.finditer(text, 0, offset):
        if brace[0] == "}":
            del opened[-1:]
        elif brace[0] == "{":
            opened.append([f"{file}:{brace.start()}"])
        else:
            opened.append(re.findall(r"\w+", brace[1] or ""))
    return tuple(name for names in opened for name in names)


def is_namespace(scope: Scope) -> bool:
    return all(name.isidentifier() for name in scope)


def end_of_block(text: str, offset: int) -> int:
    """The offset of the brace that closes the innermost block around this one."""
    depth = 0
    for brace in re.compile("[{}]").finditer(text, offset):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return brace.start()
    return len(text)
