"""The rules, and what one of them reports."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Rule(NamedTuple):
    severity: Severity
    """The most that it reports. A fault that nothing reaches yet is a warning."""
    meaning: str
    hint: str


_WIRE = "`coc-scaffold wire EXAMPLE --abbr A` adds it."

RULES = {
    "unreadable": Rule(
        "error",
        "A file has merge markers, or has lost the place where operators register.",
        "Mend the file: the rules that need it did not run.",
    ),
    "script-syntax": Rule("error", "A Python or shell script does not parse.", "Correct the script."),
    "shapes-unusable": Rule(
        "error",
        "A test_shapes.csv has something that the run.sh beside it cannot use.",
        "Write the header, then one shape a line, in plain digits with commas between them.",
    ),
    "shapes-refused": Rule(
        "warning",
        "An example's own scripts or host class refuse a shape of its test_shapes.csv, on 2 to 8 ranks.",
        "Change the shape, or lift the limit.",
    ),
    "script-folder": Rule(
        "warning",
        "An example's script works only when it is started from one folder.",
        "Find the script's own folder from BASH_SOURCE, and start every path there.",
    ),
    "duplicate-entry": Rule("error", "A shared file has the same entry twice.", "Delete one."),
    "enumerator-missing": Rule(
        "error", "An enumerator is used, but CocCommType lacks it.", "Add it before TYPE_NUM, or correct its spelling."
    ),
    "enumerator-order": Rule(
        "error",
        "An operator's enumerator follows TYPE_NUM, or has another's number.",
        "Put it right before TYPE_NUM, without a number.",
    ),
    "abbreviation-missing": Rule("error", "The harness builds an operator that has no abbreviation.", _WIRE),
    "abbreviation-stale": Rule(
        "warning",
        "A script or table names an abbreviation that CommTypeMap lacks.",
        "Use the operator's present abbreviation, or delete the mention.",
    ),
    "operator-name-missing": Rule(
        "error",
        "An abbreviation's enumerator is not in CommTypeOpNameMap, so the harness throws.",
        "Add it, with the name in REGISTER_OPERATOR.",
    ),
    "operator-unregistered": Rule(
        "error",
        "CommTypeOpNameMap or CreateOperator asks for a name that no REGISTER_OPERATOR gives.",
        "Spell the two alike.",
    ),
    "host-include-missing": Rule("error", "operator_host.h lacks the host header of an abbreviation.", _WIRE),
    "device-type-in-host": Rule(
        "error",
        "A host header in the harness uses a type that only the device compiler knows, so the harness does not build.",
        "Use `half`, or an integer type of the same size.",
    ),
    "wrong-host-class": Rule(
        "error", "REGISTER_OPERATOR names the host class of another example.", "Name the example's own class."
    ),
    "wrong-kernel-type": Rule(
        "error",
        "GetActualKernelType returns another operator's enumerator, so the harness launches that operator.",
        "Return the operator's own enumerator.",
    ),
    "registration-missing": Rule(
        "error",
        "An operator or a launch function has no REGISTER_KERNEL_FUNC, so the harness calls a null pointer.",
        "Give it a launch function, and register that in launch_map.h.",
    ),
    "launcher-missing": Rule(
        "error",
        "REGISTER_KERNEL_FUNC names a launch function that no impl file in the build defines.",
        "Define it in an impl file that impl/CMakeLists.txt lists, or delete the line.",
    ),
    "wrong-launcher": Rule(
        "error",
        "An enumerator is registered with code of another operator.",
        "Use the operator's own launcher and Config.",
    ),
    "wrong-element-type": Rule(
        "error",
        "A launcher is registered for one data type, and launches the kernel for another.",
        "Give the Config that type, or move the launcher to that type's impl file.",
    ),
    "device-include-missing": Rule(
        "error", "An impl file uses a Config without including its header.", "Include the device header there."
    ),
    "ifdef-mismatch": Rule(
        "error",
        "A registration or a host include is not compiled under the same condition as its launch function.",
        "Move it into the right #ifdef block.",
    ),
    "path-missing": Rule(
        "error", "An include or a list of examples names something that does not exist.", "Correct or delete it."
    ),
    "example-not-built": Rule("error", "examples/CMakeLists.txt leaves an example out.", "Add it to the `foreach`."),
    "generator-missing": Rule(
        "error",
        "The harness's run.sh makes no data for an abbreviation, so the kernel runs on garbage.",
        'Add an arm to `case "$KERNEL_NAME"`.',
    ),
    "verifier-missing": Rule(
        "error",
        "The harness's run.sh compares files that the operator does not write, or none.",
        "Give the abbreviation a branch in the verify chain.",
    ),
    "generator-name-list": Rule(
        "error",
        "A Python generator chooses the golden result by name, and this one is in no list, or in the wrong one.",
        "Add the name to the right list, or pass a name that is in it.",
    ),
    "dtype-code": Rule(
        "error", "A data type has different numbers in CocDataType and in the scripts.", "Use one number for it."
    ),
    "duplicate-guard": Rule(
        "error", "Two headers have one include guard, so the second is skipped.", "Name each guard after its file."
    ),
    "duplicate-name": Rule("error", "Two operators define or register the same name.", "Rename the newer one."),
    "config-ignores-parameter": Rule(
        "error",
        "A Config does not use one of its template parameters, or an alias such as `_M0_256` passes another tile.",
        "Use the parameter where the fixed value stands, or drop it.",
    ),
    "wrong-tile-config": Rule(
        "error", "A launcher tests m0 for one value, then takes the Config of another.", "Take the matching Config."
    ),
    "transpose-skipped": Rule(
        "error",
        "A launcher returns without launching for some transposes, and nothing refuses them.",
        "Launch them, fail in a last `else`, or refuse them in CheckCocTilingParams.",
    ),
    "wrong-transpose": Rule(
        "error", "A launcher's branch for one transpose uses the layout of another.", "Use ColumnMajor for a transpose."
    ),
    "transpose-ignored": Rule(
        "warning",
        "A launcher never looks at transA or transB, and nothing refuses them.",
        "Refuse the layouts that it lacks in CheckCocTilingParams.",
    ),
    "wrong-target": Rule(
        "error",
        "An example's scripts build or run another example's program.",
        "Name the target in the example's own CMakeLists.txt.",
    ),
    "wrong-arch": Rule(
        "error",
        "CATLASS_ARCH is not the architecture of the example's ArchTag.",
        "Use 2201 for AtlasA2, 3510 for Ascend950.",
    ),
    "docs-stale": Rule("warning", "A table's row does not match the tree.", "Correct or delete the row."),
    "docs-file": Rule("warning", "A doc or README names or links to a file that does not exist.", "Correct the path."),
    "docs-command": Rule(
        "warning",
        "A command in a doc or README needs a script, a folder or an abbreviation that does not exist.",
        "Correct the command.",
    ),
    "docs-registry-name": Rule(
        "warning", "A doc or README uses a name that no REGISTER_OPERATOR gives.", "Use the registered name."
    ),
    "docs-missing": Rule("note", "A table of operators leaves one out.", "Add a row."),
    "file-missing": Rule("note", "An example lacks its README or one of its scripts.", "Add the file."),
    "tiling-unchecked": Rule(
        "note", "An example's main.cpp never calls CheckCocTilingParams.", "Call it before allocating."
    ),
    "not-in-harness": Rule("note", "The harness cannot run an example.", _WIRE),
}


class Finding(NamedTuple):
    rule: str
    severity: Severity
    symbol: str
    file: str
    line: int
    message: str
    example: str = ""
    """The example that it concerns, if one does."""

    @property
    def hint(self) -> str:
        return RULES[self.rule].hint

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {self.message} [{self.rule}]\n  {self.hint}"
