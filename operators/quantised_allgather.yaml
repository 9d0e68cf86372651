# yaml-language-server: $schema=../docs/operator.schema.json
name: quantised_allgather
abbr: qag
description: Quantises each row to int8, and gathers all ranks' rows with their scales.
pattern: allgather
dtypes: [bf16]
prologue: [quant]
