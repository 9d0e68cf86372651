"""Breaks the few C++ lines whose length depends on an operator's name, where upstream's clang-format would.

Running clang-format itself would take longer than the rest of `new`. The tests compare the two at every name length.
"""

COLUMNS = 120
_CONTINUATION = 4


def _packed(head: str, items: list[str], start: int, indent: int) -> list[str] | None:
    """Fills lines with `items`, the first after `head` at column `start`. None if one does not fit."""
    lines, column = [head + items[0]], start
    for item in items[1:]:
        if column + len(lines[-1]) + 1 + len(item) <= COLUMNS:
            lines[-1] += f" {item}"
        else:
            lines.append(" " * indent + item)
            column = 0
    return lines if start + len(lines[0]) <= COLUMNS and all(len(line) <= COLUMNS for line in lines) else None


def _aligned(text: str, start: int) -> list[str] | None:
    """Each further line starts under the first argument."""
    head, items = _split(text)
    return _packed(head, items, start, start + len(head))


def _below(text: str, indent: int) -> list[str]:
    head, items = _split(text)
    inner = indent + _CONTINUATION
    return [head, *(_packed(" " * inner, items, 0, inner) or [" ".join(items)])]


def _split(text: str) -> tuple[str, list[str]]:
    head, _, rest = text.partition("(")
    return f"{head}(", rest.replace(", ", ",\n").split("\n")


def call(text: str, indent: int = 0) -> str:
    """A call or a signature that starts at column `indent`."""
    if indent + text.index("(") >= COLUMNS:
        return "\n".join(_long_template_call(text, indent))
    aligned, below = _aligned(text, indent), _below(text, indent)
    is_signature = not text.endswith(";")
    return "\n".join(aligned if aligned and (is_signature or len(aligned) <= len(below)) else below)


def _long_template_call(text: str, indent: int) -> list[str]:
    """`f<A, B>(a, b);`, where not even the template's arguments fit on the first line."""
    name, _, rest = text.partition("<")
    (types, arguments), inner = _split(rest), " " * (indent + _CONTINUATION)
    below = _below(rest, indent)[1:]
    head = _packed(f"{name}<", _items(types), indent, indent + len(name) + 1)
    if head is None:
        return [f"{name}<", inner + types, *below]
    aligned = _packed(head[-1], arguments, 0, len(head[-1]))
    return [*head[:-1], *aligned] if aligned and len(aligned) <= 2 else [*head, *below]


def _items(text: str, separator: str = ",") -> list[str]:
    """Cuts after each separator that is outside all parentheses."""
    items, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == separator and depth <= 0:
            items.append(text[start : position + 1].strip())
            start = position + 1
    return [*items, text[start:].strip()]


def assignment(text: str, indent: int = 0) -> str:
    """`x = y;`, starting at column `indent`. A y that is longer than a line must be a sum or a call."""
    if indent + len(text) <= COLUMNS:
        return text
    target, _, value = text.partition(" = ")
    inner, callee, items = indent + _CONTINUATION, "", _items(value, "+")
    if inner + len(value) <= COLUMNS:
        items = [value]
    elif len(items) == 1 and "(" in value:
        callee = value[: value.index("(") + 1]
        items = _items(value.removeprefix(callee))
    head = f"{target} = {callee}"
    beside = _packed(head, items, indent, indent + len(head))
    below = [f"{target} =", *(_packed(" " * inner + callee, items, 0, inner + len(callee)) or [" " * inner + value])]
    return "\n".join(beside if beside and len(beside) <= len(below) else below)


def returned_sum(terms: list[str], indent: int) -> str:
    """`return a + b + c;`, starting at column `indent`. Each term must fit on a line."""
    items = [*(f"{term} +" for term in terms[:-1]), f"{terms[-1]};"]
    return "\n".join(_packed("return ", items, indent, indent + len("return ")) or [f"return {' '.join(items)}"])


def comment(text: str, indent: int, prefix: str = "// ") -> list[str]:
    """The lines of a comment that starts at column `indent`."""
    if indent + len(prefix) + len(text) <= COLUMNS:
        return [prefix + text]
    import textwrap

    return [prefix + line for line in textwrap.wrap(text, COLUMNS - indent - len(prefix), break_on_hyphens=False)]


def conditional(statement: str, indent: int) -> str:
    """`return a ? b : c;`, with the colon under the question mark if it is too long for a line."""
    if indent + len(statement) <= 120 or " ? " not in statement:
        return statement
    return statement.replace(" : ", "\n" + " " * (indent + statement.index(" ? ")) + " : ")
