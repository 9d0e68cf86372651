"""What the table of operators says of a hand-written example, as far as its names and its code tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from posixpath import basename

from scaffold.checkout.example import Example
from scaffold.errors import BadInput
from scaffold.generate.tracking.lock import SPEC
from scaffold.library import evidence
from scaffold.model.dtypes import DTYPES, OPERAND_DTYPES
from scaffold.model.operator import Operator
from scaffold.model.wiring import COLLECTIVES, Listing, Phrase, type_title
from scaffold.render.listing import listing
from scaffold.spec.load import load_spec

_STAGES = {
    **{each.lower(): each for each in COLLECTIVES},
    "dispatchffn": "MoE FFN Dispatch",
    "dispatchgmm": "MoE Dispatch GMM",
    "groupedmatmul": "GroupedMatMul",
    "mxquant": "MX Quant",
    **{each.lower(): each for each in ("MatMul", "GMM", "Combine", "Dequant", "Quant", "Bias", "SwiGLU", "RMSNorm")},
}
_UNKNOWN = Phrase("Custom", "自定义")


def listing_of(example: Example, registered: Sequence[str]) -> Listing:
    """`registered` is the types that the harness has for it, such as FP16."""
    with suppress(BadInput):  # Most have no spec, and `verify` is the command that reports a bad one.
        path = f"{example.folder}/{SPEC}"
        op = load_spec(example.checkout.root / path, path).operator
        if isinstance(op, Operator) and op.follows_pattern and not op.reference:
            return listing(op)
    names = (basename(example.name), example.pascal, *map(basename, example.kernels))
    stages = next(filter(_collective, map(_stages_in, names)), None) or _stages_in_code(example)
    dtypes = _dtypes(example, registered)
    family = f"{dtypes.split()[0]} " if dtypes.startswith("MX-") else ""
    engine = re.search(r"(?:^|_)(rdma|udma|urma)(?:_|$)", example.name)
    transport = engine[1].upper() if engine else ""
    if collective := _collective(stages):
        variants = (Phrase.of(transport),) * bool(transport)
        return Listing(family + " + ".join(stages), Phrase.of(collective), dtypes, variants, transport)
    return Listing(example.pascal, _UNKNOWN, dtypes)


def _stages_in(name: str) -> list[str]:
    return [_STAGES[word] for word in re.findall("|".join(_STAGES), name.lower().replace("_", ""))]


def _collective(stages: list[str]) -> str:
    if any(each.startswith("MoE") for each in stages):
        return "AllToAllV"
    return next((each for each in stages if each in COLLECTIVES), "")


def _stages_in_code(example: Example) -> list[str]:
    """From the blocks that its kernel is built of. Only an AllToAll could come on either side of the product."""
    code = " ".join(source.code.decode(errors="replace") for source in example.sources)
    found = _stages_in(code)
    if {"ReduceScatter", "AllGather"} <= set(found):
        found.insert(0, "AllReduce")
    collective = _collective(found)
    product = ["GroupedMatMul" if collective == "AllToAllV" else "MatMul"] * ("BlockMmad" in code)
    return [collective, *product] if collective == "AllGather" else [*product, collective]


def _dtypes(example: Example, registered: Sequence[str]) -> str:
    """The harness has no names for the MX types or for int4, so the example's own program knows those better."""
    aliases = evidence.main_aliases(example) if example.checkout.has(example.main) else {}
    given = aliases.get("ElementA") or aliases.get("ElementInput", "half")
    result = aliases.get("ElementD") or aliases.get("ElementC") or aliases.get("ElementOutput", given)
    titles = {each.cpp.rpartition(":")[2]: type_title(each) for each in (DTYPES | OPERAND_DTYPES).values()}
    given, result = (titles.get(each, "FP16") for each in (given, result))
    if "MX Quant" in _stages_in(example.name):  # Its program holds the result as bytes.
        result = "MX"
    if given == result:
        return "/".join(registered) or given
    return given if given.startswith("MX-") else f"{given} → {result}"
