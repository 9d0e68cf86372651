"""Any combination of keys is either refused with a reason when the spec is read, or gives sound files."""

import random
import re
import subprocess
import sys
from pathlib import Path

from scaffold.checkout import Checkout
from scaffold.errors import BadInput
from scaffold.render.operator import render
from scaffold.spec.catccos.explain import explain_text
from scaffold.spec.load import parse_spec
from tools.combinations import random_combination
from tools.matrix import spec_text

SEEDS = 160
LEFTOVER = re.compile(r"\{[{%]|\b(?:None|True|False)\b")
"""What a template prints by mistake."""


def test_a_combination_is_refused_with_its_reason_or_renders(make_sandbox, tmp_path):
    checkout, scripts, accepted = Checkout(make_sandbox()), {}, 0
    for seed in range(SEEDS):
        text = spec_text("myop", random_combination(random.Random(seed)))
        try:
            spec = parse_spec(text, "op.yaml")
        except BadInput as refusal:
            assert all(each.hint and each.where.file == "op.yaml" for each in refusal.problems), text
            continue
        accepted += 1
        assert explain_text(parse_spec(spec.text, "saved").operator) == explain_text(spec.operator), text
        for file in render(spec.operator, checkout).files:
            if file.path.endswith(".py"):
                scripts[file.text] = f"{seed}_{Path(file.path).name}"
            elif file.path.endswith((".h", ".hpp", ".cpp")):
                assert not LEFTOVER.findall(re.sub(r"//.*", "", file.text)), f"{file.path} of\n{text}"
    assert SEEDS / 3 < accepted < SEEDS * 2 / 3

    for text, name in scripts.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    ruff = [Path(sys.executable).parent / "ruff", "check", "--isolated", "--no-cache", "--select=F", tmp_path]
    done = subprocess.run(ruff, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
