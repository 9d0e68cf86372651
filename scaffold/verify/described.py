"""The spec of an example that has none of its own, as files in the cache."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.library.spec import REFERENCE, fitting_description, in_tree, work_out
from scaffold.model.names import Names
from scaffold.verify.scratch import scratch_folder, scratch_space


def described_spec(index: TreeIndex, example: Example) -> tuple[Path, Names]:
    """The spec's file, and the names that the checkout has for the example. Raises NoSpec."""
    description = fitting_description(example, example.name)
    names, harness = in_tree(index, example)
    lines, reference = work_out(example, description, names, harness)
    heading = f"# From coc-scaffold's description of {description.name}, and the code of {example.folder}."
    files = {REFERENCE: reference, "operator.yaml": "\n".join([heading, *lines, ""])}
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    with scratch_space():
        folder = scratch_folder("specs") / f"{description.name}-{digest}"
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            if text:  # Another run may be reading the file, so it is replaced in one step.
                partial = folder / f".{os.getpid()}"
                partial.write_text(text, encoding="utf-8")
                partial.replace(folder / name)
    return folder / "operator.yaml", names
