"""Whether scripts parse. None of them is run."""

from __future__ import annotations

import codecs
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping

SyntaxFault = tuple[str, int, str]
"""A file, a line and a message."""

# After `set -n` bash only parses, as with `bash -n`. A subshell for each script costs far less than a new bash.
_PARSE_EACH = r"""while IFS= read -r -d '' text; do (eval $'set -n\n'"$text") 2>&1 || echo failed; printf '\0'; done"""
_HARMFUL_CRLF = re.compile(rb"(?m)^(?![ \t]*#(?!!))[^\n]*\r\n")
"""bash takes the CR as part of the line's last word. That does no harm in a comment."""
_COMPLAINT = re.compile(r"line (\d+): (?:warning: )?(.*)")


def python_faults(scripts: Mapping[str, bytes]) -> Iterator[SyntaxFault]:
    for path, data in scripts.items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compile(data, path, "exec", dont_inherit=True)
        except SyntaxError as error:
            yield path, error.lineno or 1, f"Python cannot parse this script: {error.msg}."
        except (ValueError, RecursionError, MemoryError) as error:
            yield path, 1, f"Python cannot parse this script: {str(error) or 'it nests too deeply'}."


def shell_faults(scripts: Mapping[str, bytes]) -> Iterator[SyntaxFault]:
    """bash itself is asked, because tree-sitter's grammar accepts a stray `fi` or `done`."""
    yield from ((path, 1, "This script is UTF-16 or binary.") for path, data in scripts.items() if b"\0" in data)
    texts = {}
    for path, data in scripts.items():
        if b"\0" in data:
            continue
        if crlf := _HARMFUL_CRLF.search(data):
            line = data.count(b"\n", 0, crlf.start()) + 1
            yield path, line, "This script has CRLF line endings, which bash cannot run. Save it with LF endings."
        texts[path] = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if not texts or not (bash := shutil.which("bash")):
        return
    command = [bash, "--norc", "-O", "extglob"]
    with tempfile.TemporaryFile() as joined:  # bash reads a pipe one byte at a time.
        joined.write(b"".join(text + b"\0" for text in texts.values()))
        joined.seek(0)
        parsed = subprocess.run([*command, "-c", _PARSE_EACH], stdin=joined, env={}, capture_output=True, check=False)
    outputs = parsed.stdout.split(b"\0")[:-1]
    for index, (path, text) in enumerate(texts.items()):
        if outputs[index : index + 1] == [b""]:
            continue
        # This gives the script's own line. It exits with 0 after some faults, such as a here-document with no end.
        done = subprocess.run([*command, "-n"], input=text, env={}, capture_output=True, check=False)
        if complaint := _COMPLAINT.search(done.stderr.decode(errors="replace")):
            line = min(int(complaint[1]), len(text.splitlines()))
            yield path, line, f"bash cannot parse this script: {complaint[2]}."
        elif done.returncode:
            yield path, 1, "bash cannot parse this script."
