"""Renames in a Python file through its syntax tree. Importing libcst is slow, so only a fork that needs it does."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst


class _Renamer(cst.CSTTransformer):
    def __init__(self, rename: Callable[[str], str]) -> None:
        super().__init__()
        self.rename = rename
        self.comparisons = 0

    def on_visit(self, node: cst.CSTNode) -> bool:
        self.comparisons += isinstance(node, cst.Comparison)
        return True

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        self.comparisons -= isinstance(original_node, cst.Comparison)
        node: cst.CSTNode = updated_node
        if isinstance(node, cst.SimpleString | cst.FormattedStringText) and self.comparisons:
            return updated_node
        if isinstance(node, cst.SimpleString | cst.FormattedStringText | cst.Name | cst.Comment):
            return updated_node.with_changes(value=self.rename(node.value))
        return updated_node


def renamed(text: str, rename: Callable[[str], str]) -> str:
    """A file that does not parse is renamed as plain text, so that the fork is no worse than its parent."""
    try:
        return cst.parse_module(text).visit(_Renamer(rename)).code
    except (cst.ParserSyntaxError, UnicodeError):
        return rename(text)
