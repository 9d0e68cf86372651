"""A Markdown parser reads back the text that was put in."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scaffold.markup import markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = (
    st.text("a_*`\\|[]()<>&;~$#!-+=1. 树", min_size=1, max_size=12)
    .map(lambda text: " ".join(text.split()))
    .filter(bool)
)
SEEDED = settings(derandomize=True, max_examples=200, deadline=None)


def last_inline(source):
    inline = [token for token in PARSER.parse(source) if token.type == "inline"][-1]
    return [(child.type, child.content) for child in inline.children]


@SEEDED
@given(TEXTS)
def test_text_and_code_survive_a_table_cell(text):
    assert last_inline(f"| a |\n|---|\n| {markdown.escape(text)} |") == [("text", text)]
    assert last_inline(f"| a |\n|---|\n| {markdown.code(text)} |") == [("code_inline", text)]


@SEEDED
@given(TEXTS)
@example("1. first")
@example("# title")
def test_a_paragraph_stays_a_paragraph(text):
    source = markdown.paragraph(text)
    assert PARSER.parse(source)[0].type == "paragraph_open"
    assert last_inline(source) == [("text", text)]


@SEEDED
@given(TEXTS)
@example("```")
def test_a_code_block_is_not_closed_by_its_text(text):
    assert [token.content for token in PARSER.parse(markdown.code_block(text, "text"))] == [f"{text}\n"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `a <b>|_c_` on *x*", [("text", "Run "), ("code_inline", "a <b>|_c_"), ("text", " on *x*")]),
        ("One ` <b>", [("text", "One ` <b>")]),
        ("Two ``<b>`` and\nmore", [("text", "Two ``<b>`` and more")]),
        ("\\`<b>`", [("text", "\\"), ("code_inline", "<b>")]),
    ],
)
def test_a_message_keeps_only_its_quoted_code(text, expected):
    assert last_inline(markdown.message(text)) == expected
