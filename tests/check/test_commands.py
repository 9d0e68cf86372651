import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

MAP = "tests/dynamic_tiling/include/launch_map.h"


def unregister(root, dtype):
    path = root / MAP
    path.write_text(path.read_text().replace(f"REGISTER_KERNEL_FUNC(AllGatherMatmul, ALLGATHER_MATMUL, {dtype});", ""))


@pytest.fixture
def broken(sandbox):
    unregister(sandbox, "BF16")
    return sandbox


def test_text_json_and_junit_agree(cli, broken):
    text, data, xml = (cli("check", "--format", style, cwd=broken / "examples") for style in ("text", "json", "junit"))
    assert [done.returncode for done in (text, data, xml)] == [1, 1, 1]
    (finding,) = json.loads(data.stdout)["findings"]
    assert list(finding) == ["rule", "severity", "symbol", "file", "line", "message"]
    assert f"{finding['file']}:{finding['line']}: error: {finding['message']} [registration-missing]" in text.stdout
    assert text.stdout.endswith("1 error.\n")
    suite = ElementTree.fromstring(xml.stdout).find("testsuite")
    assert suite.get("failures") == "1"
    assert suite.find("testcase[@name='registration-missing']/failure").get("message") == finding["message"]


def test_a_baseline_gates_only_new_faults(cli, broken):
    assert cli("check", "--update-baseline", cwd=broken).returncode == 0
    impl = broken / "tests/dynamic_tiling/impl/kernel_bf16.cpp"
    impl.write_text("\n\n" + impl.read_text())
    accepted = cli("check", cwd=broken)
    assert (accepted.returncode, accepted.stdout) == (0, "No findings. The baseline holds 1 more.\n")
    assert cli("check", "--no-baseline", cwd=broken).returncode == 1
    unregister(broken, "FP16")
    new = cli("check", cwd=broken)
    assert new.returncode == 1
    assert "FP16" in new.stdout
    assert "LaunchAllGatherMatmulBF16" not in new.stdout


def test_many_findings_come_after_a_summary_by_rule(cli, broken):
    (broken / "docs/old.md").write_text("".join(f"[page](gone{number}.md)\n" for number in range(9)))
    lines = cli("check", cwd=broken).stdout.splitlines()
    assert [line.split()[:3] for line in lines[:2]] == [
        ["1", "error", "registration-missing"],
        ["9", "warning", "docs-file"],
    ]
    assert "--update-baseline" in lines[-1]


def test_new_findings_come_with_no_advice_to_accept_them(cli, broken):
    assert cli("check", "--update-baseline", cwd=broken).returncode == 0
    (broken / "docs/old.md").write_text("".join(f"[page](gone{number}.md)\n" for number in range(9)))
    assert cli("check", cwd=broken).stdout.endswith("9 warnings. The baseline holds 1 more.\n")


def test_bad_baselines_are_refused(cli, sandbox):
    (sandbox / "old.json").write_text("[1]")
    refused = cli("check", "--baseline", "old.json", cwd=sandbox)
    assert (refused.returncode, "not a baseline" in refused.stderr) == (2, True)
    (sandbox / MAP).write_text("<<<<<<< HEAD\nREGISTER_KERNEL_FUNC\n")
    refused = cli("check", "--update-baseline", cwd=sandbox)
    assert (refused.returncode, "merge markers" in refused.stderr) == (2, True)
    assert not (sandbox / ".coc-scaffold-baseline.json").exists()


def test_markdown_has_the_spec_the_steps_and_the_hand_edits(cli, sandbox):
    assert cli("new", "myop", "--abbr", "myop", cwd=sandbox).returncode == 0
    main = sandbox / "examples/myop/main.cpp"
    main.write_text(main.read_text() + "int added = 1;\n")
    report = cli("check", "--format", "markdown", cwd=sandbox).stdout
    assert report.startswith("## Wiring check: passed")
    assert "```yaml\nversion: 1\nname: myop\n" in report
    assert "| 1. Kernel | yes | `include/catccos/dgemm/kernel/myop.hpp` |" in report
    assert f"| `examples/myop/main.cpp` | {len(main.read_text().splitlines())} |" in report


def test_list_shows_the_missing_step(cli, broken):
    unregister(broken, "FP16")
    (operator,) = json.loads(cli("list", "--format", "json", cwd=broken).stdout)["operators"]
    assert (operator["name"], operator["abbreviations"]) == ("allgather_matmul", ["agmm"])
    assert [name for name, step in operator["steps"].items() if not step["done"] and name != "gate"] == ["launcher"]
    head, row = (line.split() for line in cli("list", cwd=broken).stdout.splitlines())
    assert (row[head.index("launcher")], row[head.index("host")]) == ("-", "yes")


def test_the_pre_commit_hooks_pass_on_a_clean_tree(cli, sandbox):
    hooks = YAML(typ="safe").load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
    assert [cli(*shlex.split(hook["entry"])[1:], cwd=sandbox).returncode for hook in hooks] == [0, 0]


def test_docs_may_have_links_in_angle_brackets_and_the_script_of_cann(cli, sandbox):
    links = "[here](<operators.md>) [there](<operators.md#top>) [gone](<gone.md>)"
    (sandbox / "docs/use.md").write_text(f"{links}\n\n```bash\nsource ascend-toolkit/set_env.sh\n```\n")
    findings = json.loads(cli("check", "--format", "json", cwd=sandbox).stdout)["findings"]
    assert [(each["rule"], each["symbol"]) for each in findings] == [("docs-file", "gone.md")]
