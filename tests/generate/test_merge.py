import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scaffold.generate.merge.chunks import split
from scaffold.generate.merge.rename import Renaming
from scaffold.generate.merge.three_way import edited_lines, merge, with_markers

CODE = r"""/*
 * A header whose lines are long enough that a narrow style has to wrap them, and wrap them again.
 */
#include "zeta.h"
#include <vector>

#include "alpha.h"
#define TWICE(x) \
    ((x) + (x))  // A comment on a directive, which is also long enough to be wrapped by a narrow style.

namespace Outer
{
using std::vector;
using std::array;

// Sums the numbers, in a sentence that goes on for long enough to be wrapped by most of the styles,
// and then goes on some more.
template <class T> struct Sum { T values[2]{1, 2}; };

int Run(int first, int second)
{
    const char *message = "A message; with {braces} and // slashes that is long enough to be broken in two or three";
    char quote = '"';
    for (int index = 0; index < first; ++index) { second += index; }  // Trailing.
    Call([&](int value) { return value + first; }, {1, 2});
    return second;
}
/* A block comment on one line, which the styles break in different places. */
/* A block comment that just fills a line, 50. */
}
"""


def fingerprints(text, path="a.cpp"):
    return [chunk.fingerprint for chunk in split(text, path)]


def merged(base, edited, generated, path="a.cpp", renamed=None):
    result = merge(fingerprints(base, path), edited, generated, path, renamed or {})
    return result.by_hand if result.by_hand == result.generated else result


def formatted(style):
    command = [Path(sys.executable).with_name("clang-format"), f"--style={style}"]
    return subprocess.run(command, input=CODE, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", ["LLVM", "Google", "Chromium", "Mozilla", "WebKit", "Microsoft", "GNU"])
@pytest.mark.parametrize("options", ["", ", ColumnLimit: 50, UseTab: Always, IncludeBlocks: Regroup"])
def test_formatting_is_no_edit_and_is_kept(name, options):
    edited = formatted(f"{{BasedOnStyle: {name}{options}}}")
    assert edited != CODE
    assert edited_lines(fingerprints(CODE), edited, "a.cpp") == []
    change = ("return second;", "return -second;")
    assert merged(CODE, edited, CODE.replace(*change)) == edited.replace(*change)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("A message;", "A  message;", 22),
        ("index < first", "index <= first", 24),
        ("Trailing.", "Trailing!", 24),
        ('"zeta.h"', '"eta.h"', 4),
        ("    char quote = '\"';\n", "", 23),
        ("// slashes", "// slash", 22),
    ],
)
def test_an_edit_is_found_on_its_line(old, new, line):
    assert edited_lines(fingerprints(CODE), CODE.replace(old, new), "a.cpp") == [(line, line)]


@given(st.text(alphabet="ab ;{}()\"'/*#\\\n\r\tR", max_size=60), st.sampled_from(["a.cpp", "a.py"]))
def test_chunks_lose_no_character_of_any_text(text, path):
    assert "".join(chunk.gap + chunk.text for chunk in split(text, path)) == text.rstrip()


ACTIONS = st.lists(st.sampled_from(["keep", "keep", "change", "drop", "add"]), min_size=8, max_size=8)


def acted(actions, side):
    forms = {"keep": "b{0};\n", "change": "{1}{0};\n", "drop": "", "add": "b{0};\n{1}{0};\n"}
    return "".join(forms[action].format(index, side) for index, action in enumerate(actions))


@given(ACTIONS, ACTIONS, st.sampled_from(["a.cpp", "a.py"]))
def test_neither_side_is_ever_lost(mine, other, path):
    base, edited, generated = acted(["keep"] * 8, ""), acted(mine, "mine"), acted(other, "other")
    result = merge(fingerprints(base, path), edited, generated, path, {})
    assert set(edited.split()) - set(base.split()) <= set(result.by_hand.split())
    assert set(generated.split()) - set(base.split()) <= set(result.generated.split())
    assert set(result.by_hand.split()) & set(base.split()) <= set(edited.split())
    assert merged(base, base, generated, path).split() == generated.split()
    assert merged(base, edited, base, path) == edited == merged(base, edited, edited, path)


def test_neighbouring_changes_merge():
    assert merged("a;\nb;\n", "mine;\nb;\n", "a;\nother;\n") == "mine;\nother;\n"


def test_a_line_that_both_sides_add_is_not_doubled():
    assert merged("a;\nb;\n", "a;\nnew;\nmine;\n", "a;\nnew;\nb;\n") == ("a;\nnew;\nmine;\n", "a;\nnew;\nb;\n")


def test_a_conflict_shows_both_sides_in_whole_lines():
    result = merged("a;\nif (b) { c; }\n", "a;\nif (b) { mine; }\n", "z;\nif (b) { other; }\n")
    data, lines = with_markers(*(side.encode() for side in result))
    assert data == b"z;\n<<<<<<< edited by hand\nif (b) { mine; }\n=======\nif (b) { other; }\n>>>>>>> generated\n"
    assert lines == [2]


def test_no_code_ends_up_behind_a_comment():
    result = merged("void f()\n{\n  a;\n}\n", "void f() { a; }\n", "void f()\n{\n  // Why.\n  a;\n}\n")
    assert result == "void f() {\n  // Why.\na; }\n"


def test_includes_merge_however_they_were_sorted():
    def includes(letters):
        return "".join(f'#include "{letter}"\n' for letter in letters) + "code;\n"

    assert sorted(merged(includes("abc"), includes("mcab"), includes("axc")).split("\n")) == sorted(
        includes("mcax").split("\n")
    )


def test_a_rename_reaches_hand_written_lines_without_a_conflict():
    base, generated = "struct OldOp;\nOldOp::Run(1);\n", "struct NewOp;\nNewOp::Run(1);\n"
    words = Renaming({"name": "old_op"}, {"name": "new_op"}, [generated]).words(generated)
    edited = "struct OldOp;\nOldOp mine, MyOldOp;\nOldOp::Run(2);\n"
    assert merged(base, edited, generated, renamed=words) == "struct NewOp;\nNewOp mine, MyOldOp;\nNewOp::Run(2);\n"


def test_a_name_that_is_also_an_ordinary_word_is_not_replaced_blindly():
    base, generated = 'run("m", m);\n', 'run("x", m);\n'
    words = Renaming({"name": "op", "abbr": "m"}, {"name": "op", "abbr": "x"}, [generated]).words(generated)
    assert merged(base, base + "use(m);\n", generated, renamed=words) == generated + "use(m);\n"
    assert merged(base, 'run("m", 2 * m);\n', generated, renamed=words) == ('run("m", 2 * m);\n', generated)


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        ("void Reduce(int a) {", "void Send(int a) {", "Reduce"),
        ("void operator()<AIC>(int a) {", "void operator()<AIV>(int a) {", "operator()<AIC>"),
        ("template <class T> struct Round : Base {", "template <class T> struct Span : Base {", "Round"),
        ("if (round > 0) {", "if (round < 9) {", "if(round>0)"),
    ],
)
def test_an_edit_never_moves_into_another_scope_silently(old, new, label):
    result = merged(f"{old}\na;\nb;\n}}\n", f"{old}\na;\nmine;\nb;\n}}\n", f"{new}\na;\nb;\n}}\n")
    assert result == (f"{new}\na;\n// This edit was in: {label}\nmine;\nb;\n}}\n", f"{new}\na;\nb;\n}}\n")
    assert "This edit was in" in merged(f"{old}\na;\nb;\n}}\n", f"{old}\na;\n}}\n", f"{new}\na;\nb;\n}}\n").by_hand


def test_an_edit_stays_in_a_python_function_whose_signature_changes():
    base, edited = "def f(a):\n    x\n    y\n", "def f(a):\n    x\n    mine\n    y\n"
    assert merged(base, edited, base.replace("(a)", "(b)"), "a.py") == edited.replace("(a)", "(b)")
    assert "# This edit was in: f\n" in merged(base, edited, base.replace("f(", "g("), "a.py").by_hand


def test_a_short_abbreviation_changes_no_unrelated_word():
    script, kernel = '"ag")\n', "int stage, flag;\n"
    renaming = Renaming({"name": "op", "abbr": "ar"}, {"name": "op", "abbr": "ag"}, [script, kernel])
    assert renaming.words(script) == {"ar": "ag"}
    assert renaming.words(kernel) == {}
