"""Random combinations of a spec's keys. Many cannot work, and those must be refused when the spec is read."""

import random
from typing import Any

from scaffold.model.patterns import ALL_PATTERNS, BY_COLUMNS

Choices = dict[str, Any]
_TYPES = ["fp16", "bf16", ["fp16", "bf16"], "fp16", "bf16", "int8", "int8", "int4", "mxfp8", "mxfp8_e5m2", "mxfp4"]
_PROLOGUES = [["rmsnorm"], ["swiglu"], ["x = x * smooth[column]"], ["kept = x + skip[row, column]", "x = kept"]]
_EPILOGUES = [
    ["bias"],
    ["residual", "gelu"],
    ["x = x * alpha * gate[row]"],
    ["custom"],
    ["swiglu"],
    ["quant"],
    ["h = x + residual[row, column]", "x = h", "rmsnorm"],
    ["swiglu", "quant"],
]
_OUTPUTS = {"kept = x + skip[row, column]": "kept", "h = x + residual[row, column]": "h"}
_STRAY = 0.03
"""How often a key is given where it does not belong."""


def random_combination(rng: random.Random) -> Choices:
    pattern = ALL_PATTERNS[rng.choice(list(ALL_PATTERNS))]
    dtypes = rng.choice(_TYPES if pattern.multiplies else _TYPES[:6])
    is_integer, is_mx = dtypes in ("int8", "int4"), "mx" in str(dtypes)
    is_float, is_packed = not (is_integer or is_mx), is_mx or dtypes == "int4"
    keys: Choices = {"pattern": pattern.name, "dtypes": dtypes}

    def maybe(key: str, values: list[Any], belongs: object = True, chance: float = 0.4) -> None:
        if rng.random() < (chance if belongs else _STRAY):
            keys[key] = rng.choice(values)

    maybe("arch", ["ascend950"], dtypes != "int4", 0.97 if is_mx else 0.3)
    maybe("prologue", [*_PROLOGUES, *([*each, "quant"] for each in ([], [], *_PROLOGUES))], not is_packed)
    quantises = "quant" in keys.get("prologue", ())
    maybe("epilogue", _EPILOGUES, chance=0.6)
    items = [*keys.get("prologue", ()), *keys.get("epilogue", ())]
    if outputs := [_OUTPUTS[item] for item in items if item in _OUTPUTS]:
        keys["outputs"] = outputs
    if any("alpha" in item for item in items):
        keys["scalars"] = {"alpha": 0.5}
    maybe("tensors", [{"d": {"dtype": name}} for name in ("int8", "fp32", "bf16")], "epilogue" in keys, 0.15)
    maybe("output_dtype", ["fp16", "bf16"], pattern.multiplies and not is_float)

    of_a = ["token"] if quantises else ["token", "tensor", "none"]
    scaling = {"a_scale": rng.choice(of_a), "b_scale": rng.choice(["channel", "tensor"]), "bias": rng.random() < 0.5}
    maybe("dequant", [scaling], pattern.multiplies and (is_integer or quantises), 0.97 if is_integer else 0.4)
    layout = {"layout": rng.choice(["nd", "nz"])}
    weights: list[Choices] = [{**layout, "dtype": name} for name in ("int8", "int4")]
    weights += [{**each, "group_size": rng.choice([32, 96, 512]), "offset": rng.random() < 0.5} for each in weights]
    converts = (is_float and not quantises) or rng.random() < _STRAY
    maybe("weights", [{"layout": "nz"}, *weights * converts], pattern.multiplies, 0.6)
    maybe("reduce_dtype", ["int8"], pattern.reduces and pattern.multiplies)
    maybe("reduce", ["ordered"], pattern.reduces, 0.2)

    maybe("split", ["columns"], pattern.name in BY_COLUMNS)
    maybe("transport", ["rdma", "udma"], pattern.name == "allgather_matmul")
    maybe("gather_output", [True], pattern.gathered, 0.2)
    maybe("top_k", [1, 3], pattern.name in ("alltoallv_grouped_matmul", "moe_ffn"))
    maybe("capacity", [40, "2 * m"], pattern.name in ("alltoallv_grouped_matmul", "moe_ffn"))
    maybe("token_table", ["whole"], pattern.grouped and not ("top_k" in keys or pattern.combines), 0.2)
    maybe("transposes", ["nn", "nt", "nt", ["nt", "nn"], "tt"], pattern.multiplies, 0.8)
    maybe("tiles", [[{"m": 64, "n": n, "k": 128}] for n in (64, 96, 192, 256)], pattern.multiplies, 0.3)
    maybe("test", [{"ranks": [1, 5]}, {"ranks": [16]}], chance=0.1)
    maybe("torch", [True], "arch" not in keys, 0.3)
    maybe("language", ["zh"], chance=0.2)
    return keys
