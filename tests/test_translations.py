"""Each Chinese page has the headings, code, keys and flags of its English page, section by section."""

import re
from dataclasses import dataclass, field
from difflib import ndiff

import pytest

from tools import spec_tables
from tools.matrix import ROOT

CHINESE_PAGES = sorted([*ROOT.glob("*.zh.md"), *ROOT.glob("docs/*.zh.md")])


@dataclass
class Section:
    line: int
    heading: str
    code: list[str] = field(default_factory=list)
    """The lines of its code blocks, without their comments."""
    names: set[str] = field(default_factory=set)
    table_rows: int = 0

    @property
    def level(self):
        return len(self.heading.partition(" ")[0])


def names_in(span):
    """A code span that is one word, or else the flags and keys in it. The rest may be a formula with words."""
    if re.fullmatch(r"\S+", span, re.ASCII) and span.isascii():
        return [span]
    return re.findall(r"(?<![\w-])--[a-z][\w-]*|(?:^|(?<=\{)|(?<=, ))[a-z][\w.]*(?=: )", span, re.ASCII)


def sections_of(text):
    sections, in_block = [Section(1, "")], False
    for number, line in enumerate(text.splitlines(), 1):
        is_fence = line.lstrip().startswith("```")
        in_block ^= is_fence
        if in_block or is_fence or line.startswith("    coc-scaffold "):
            if code := re.sub(r"(^|\s)#( .*|$)", "", line).rstrip():
                sections[-1].code.append(code)
            continue
        if re.match(r"#+ ", line):
            sections.append(Section(number, line))
        sections[-1].table_rows += line.startswith("|")
        sections[-1].names.update(name for span in re.findall(r"`([^`]+)`", line) for name in names_in(span))
    return sections


def differences(name, english_text, chinese_text):
    english, chinese = sections_of(english_text), sections_of(chinese_text)
    if [each.level for each in english] != [each.level for each in chinese]:
        for page, sections in ((f"{name}.md", english), (f"{name}.zh.md", chinese)):
            yield f"{page} has {len(sections) - 1} headings: {', '.join(each.heading for each in sections[1:])}"
        return
    for ours, theirs in zip(english, chinese, strict=True):
        place = f"{name}.md:{ours.line} and {name}.zh.md:{theirs.line}"
        for line in ndiff(ours.code, theirs.code):
            if language := {"-": "English", "+": "Chinese"}.get(line[0]):
                yield f"{place}: only the {language} section has the code: {line[2:]}"
        for language, names in (("English", ours.names - theirs.names), ("Chinese", theirs.names - ours.names)):
            yield from (f"{place}: only the {language} section has `{each}`" for each in sorted(names))
        if ours.table_rows != theirs.table_rows:
            yield f"{place}: the tables have {ours.table_rows} lines in English and {theirs.table_rows} in Chinese"


def english_page(chinese):
    return chinese.with_name(chinese.name.replace(".zh.md", ".md"))


@pytest.mark.parametrize("chinese", CHINESE_PAGES, ids=lambda page: page.name)
def test_a_chinese_page_is_in_step_with_the_english(chinese):
    name = str(chinese.relative_to(ROOT)).removesuffix(".zh.md")
    found = list(differences(name, *(page.read_text(encoding="utf-8") for page in (english_page(chinese), chinese))))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("chinese", CHINESE_PAGES, ids=lambda page: page.name)
def test_a_pair_links_both_ways_and_chinese_links_stay_in_chinese(chinese):
    english = english_page(chinese)
    assert f"[中文]({chinese.name})" in english.read_text(encoding="utf-8")[:300]
    top, link, rest = chinese.read_text(encoding="utf-8").partition(f"[English]({english.name})")
    assert link
    assert top.count("\n") < 4
    targets = {(chinese.parent / file).resolve() for file in re.findall(r"\]\(([^)#]+\.md)", rest)}
    assert not targets & {english_page(page) for page in CHINESE_PAGES}


ENGLISH = """# Title

## Run

Set `top_k` or `torch: true`, and pass `verify --quick`. It gives `D = the sum`.

| Key |
|---|
| One |

```bash
# Not a heading
coc-scaffold verify myop    # a comment
```

```yaml
dtypes: [bf16]
```
"""
CHINESE = ENGLISH.replace("a comment", "注释").replace("Not a heading", "不是标题").replace("the sum", "总和")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Run", "运行", []),
        ("verify myop", "verify op", ["English section has the code: coc-scaffold verify myop", "verify op"]),
        ("[bf16]", "[fp16]", ["English section has the code: dtypes: [bf16]", "Chinese section has the code"]),
        ("`top_k`", "top_k", ["page.md:3 and page.zh.md:3: only the English section has `top_k`"]),
        ("torch: true", "gate: true", ["English section has `torch`", "Chinese section has `gate`"]),
        ("--quick", "--quick --large", ["Chinese section has `--large`"]),
        ("| One |\n", "", ["3 lines in English and 2 in Chinese"]),
        ("## Run\n", "", ["page.md has 2 headings: # Title, ## Run", "page.zh.md has 1 headings"]),
    ],
)
def test_each_kind_of_difference_is_reported_with_its_place(old, new, expected):
    found = list(differences("page", ENGLISH, CHINESE.replace(old, new)))
    assert len(found) == len(expected)
    assert all(any(words in line for line in found) for words in expected)


def test_a_generated_table_needs_a_translation_of_its_present_text():
    chinese = spec_tables.read_translations()
    assert chinese["The NPU architecture."] in spec_tables.sections(chinese)["operator keys in Chinese"]
    chinese["The architecture."] = chinese.pop("The NPU architecture.")
    with pytest.raises(SystemExit, match=r"Add .*: The NPU architecture\.\n.*Remove .*: The architecture\."):
        spec_tables.sections(chinese)
