"""The JSON Schema of a spec, for editors."""

import json

from scaffold.model.pto.gemm import PATTERN as PTO_GEMM
from scaffold.spec.catccos import keys
from scaffold.spec.pto import keys as pto
from scaffold.spec.reading.fields import Schema


def schema() -> Schema:
    """It has the canonical spellings only; the reader also takes others, such as FP16 and half."""
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "coc-scaffold operator spec",
        "if": {"properties": {"pattern": {"const": PTO_GEMM}}, "required": ["pattern"]},
        "then": pto.RECORD.schema(),
        "else": keys.OPERATOR.schema(),
    }


def schema_text() -> str:
    return json.dumps(schema(), indent=2) + "\n"
