"""Keys and spellings that every kind of spec shares."""

from scaffold.spec.reading.fields import Choice, Integer, Key, Text

FORMAT_VERSION = 1
MAX_NAME = 48

DTYPE_ALIASES = {
    "float16": "fp16",
    "half": "fp16",
    "f16": "fp16",
    "bfloat16": "bf16",
    "bfloat16_t": "bf16",
    "int8_t": "int8",
    "i8": "int8",
    "mxfp8_e4m3": "mxfp8",
    "float32": "fp32",
    "float": "fp32",
}
ARCH_ALIASES = {"a2": "atlas_a2", "atlasa2": "atlas_a2", "atlas a2": "atlas_a2", "a5": "ascend950", "950": "ascend950"}


def dtype_choice(*names: str) -> Choice:
    return Choice(names, {alias: name for alias, name in DTYPE_ALIASES.items() if name in names})


VERSION = Key("version", Integer(1, FORMAT_VERSION), "The version of this file's format.", FORMAT_VERSION)
NAME = Key(
    "name",
    Text(pattern="^[a-z][a-z0-9]*(_[a-z0-9]+)*$"),
    f"The operator's name, in snake_case, of at most {MAX_NAME} characters. The other names are derived from it.",
    required=True,
)
DESCRIPTION = Key("description", Text(), "One line that describes the operator in its README.")
LANGUAGE = Key("language", Choice(("en", "zh")), "The language of the generated README.", "en")
