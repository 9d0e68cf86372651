"""The rules, and what one of them reports."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Rule(NamedTuple):
    severity: Severity
    """The highest that it reports. A fault that cannot have an effect yet is a warning."""
    meaning: str
    hint: str


_WIRE = "Run `coc-scaffold wire EXAMPLE --abbr A`, which adds what is missing."

RULES = {
    "unreadable": Rule(
        "error",
        "A file has merge markers, or has lost the place where operators register.",
        "Repair the file. The rules that read it did not run.",
    ),
    "script-syntax": Rule("error", "A Python or shell script does not parse.", "Correct the script."),
    "shapes-unusable": Rule(
        "error",
        "A test_shapes.csv has a header or a row that the run.sh beside it cannot read.",
        "Write the header, then one shape on each line, as plain digits separated by commas.",
    ),
    "shapes-refused": Rule(
        "warning",
        "An example's own scripts or host class refuse a shape in its test_shapes.csv on every count of 2 to 8 ranks.",
        "Change the shape, or remove the limit that refuses it.",
    ),
    "script-folder": Rule(
        "warning",
        "An example's script works only when it is started from one folder.",
        "Find the script's own folder from BASH_SOURCE, and start every path there.",
    ),
    "duplicate-entry": Rule("error", "A shared file has the same entry twice.", "Delete one of the two entries."),
    "enumerator-missing": Rule(
        "error",
        "An enumerator is used, but CocCommType lacks it.",
        "Add the enumerator before TYPE_NUM, or correct its spelling.",
    ),
    "enumerator-order": Rule(
        "error",
        "An operator's enumerator follows TYPE_NUM, or has the same value as another enumerator.",
        "Put the enumerator directly before TYPE_NUM, without a value.",
    ),
    "abbreviation-missing": Rule("error", "The harness builds an operator that has no abbreviation.", _WIRE),
    "abbreviation-stale": Rule(
        "warning",
        "A script or table names an abbreviation that CommTypeMap lacks.",
        "Use the operator's present abbreviation, or delete the mention.",
    ),
    "operator-name-missing": Rule(
        "error",
        "An abbreviation's enumerator is not in CommTypeOpNameMap, so the harness throws an exception.",
        "Add the enumerator to that map, with the name that REGISTER_OPERATOR gives.",
    ),
    "operator-unregistered": Rule(
        "error",
        "CommTypeOpNameMap or CreateOperator asks for a name that no REGISTER_OPERATOR gives.",
        "Use the same name in both places.",
    ),
    "host-include-missing": Rule(
        "error", "An operator has an abbreviation, but operator_host.h does not include its host header.", _WIRE
    ),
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
        "Register the launch function in launch_map.h. Write one first if the operator has none.",
    ),
    "launcher-missing": Rule(
        "error",
        "REGISTER_KERNEL_FUNC names a launch function that no impl file in the build defines.",
        "Define the function in a file that impl/CMakeLists.txt lists, or delete the registration.",
    ),
    "wrong-launcher": Rule(
        "error",
        "An enumerator is registered with code of another operator.",
        "Use the operator's own launch function and Config.",
    ),
    "wrong-element-type": Rule(
        "error",
        "A launch function is registered for one data type, but launches the kernel for another type.",
        "Give the Config the registered type, or move the function to the impl file of the type that it launches.",
    ),
    "device-include-missing": Rule(
        "error",
        "An impl file uses a Config without including its header.",
        "Include the device header in that impl file.",
    ),
    "ifdef-mismatch": Rule(
        "error",
        "A registration or a host include is not compiled under the same condition as its launch function.",
        "Move the line under the same #ifdef as the launch function.",
    ),
    "path-missing": Rule(
        "error", "An include or a list of examples names something that does not exist.", "Correct or delete the entry."
    ),
    "example-not-built": Rule(
        "error", "examples/CMakeLists.txt leaves an example out.", "Add the example's folder to the `foreach`."
    ),
    "generator-missing": Rule(
        "error",
        "The harness's run.sh makes no data for an abbreviation, so the kernel runs on garbage.",
        'Add a branch for the abbreviation to `case "$KERNEL_NAME"`.',
    ),
    "verifier-missing": Rule(
        "error",
        "The harness's run.sh compares files that the operator does not write, or compares no files.",
        "Add a branch for the abbreviation to the `if` statement that compares the results.",
    ),
    "generator-name-list": Rule(
        "error",
        "A data script chooses the golden result by name, and the operator's name is in no list or in the wrong list.",
        "Add the name to the right list, or pass a name that is in it.",
    ),
    "dtype-code": Rule(
        "error",
        "A data type has different numbers in CocDataType and in the scripts.",
        "Use the same number in both places.",
    ),
    "duplicate-guard": Rule(
        "error",
        "Two headers have the same include guard, so the compiler skips the second.",
        "Name each guard after its file.",
    ),
    "duplicate-name": Rule(
        "error", "Two operators define or register the same name.", "Change the name in the newer operator."
    ),
    "config-ignores-parameter": Rule(
        "error",
        "A Config does not use one of its template parameters, or an alias such as `_M0_256` passes another tile.",
        "Replace the fixed value with the parameter, or remove the parameter.",
    ),
    "wrong-tile-config": Rule(
        "error",
        "A launch function tests m0 for one value, but then uses the Config for another value.",
        "Use the Config for the value that is tested.",
    ),
    "transpose-skipped": Rule(
        "error",
        "For some transposes a launch function returns without launching, and no check refuses them.",
        "Launch those transposes, fail in a final `else`, or refuse them in CheckCocTilingParams.",
    ),
    "wrong-transpose": Rule(
        "error",
        "In a launch function, the branch for one transpose uses the layout of another.",
        "Use ColumnMajor for a transposed matrix, and RowMajor for one that is not transposed.",
    ),
    "transpose-ignored": Rule(
        "warning",
        "A launch function never reads transA or transB, and no check refuses a transposed matrix.",
        "In CheckCocTilingParams, refuse the layouts that the function does not support.",
    ),
    "wrong-target": Rule(
        "error",
        "An example's scripts build or run another example's program.",
        "Name the target in the example's own CMakeLists.txt.",
    ),
    "wrong-arch": Rule(
        "error",
        "CATLASS_ARCH is not the architecture of the example's ArchTag.",
        "Use 2201 for AtlasA2, and 3510 for Ascend950.",
    ),
    "docs-stale": Rule(
        "warning", "A row in a table of operators does not match the code.", "Correct or delete the row."
    ),
    "docs-file": Rule("warning", "A doc or README names or links to a file that does not exist.", "Correct the path."),
    "docs-command": Rule(
        "warning",
        "A command in a doc or README needs a script, a folder or an abbreviation that does not exist.",
        "Correct the command.",
    ),
    "docs-registry-name": Rule(
        "warning", "A doc or README uses a name that no REGISTER_OPERATOR gives.", "Use the registered name."
    ),
    "docs-missing": Rule("note", "A table of operators has no row for an operator.", "Add the row."),
    "file-missing": Rule("note", "An example lacks its README or one of its scripts.", "Add the file."),
    "tiling-unchecked": Rule(
        "note",
        "An example's main.cpp never calls CheckCocTilingParams.",
        "Call CheckCocTilingParams before you allocate memory.",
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
