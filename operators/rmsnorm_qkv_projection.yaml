# yaml-language-server: $schema=../docs/operator.schema.json
name: rmsnorm_qkv_projection
abbr: normqkv
description: Each rank normalises its own tokens, which are then gathered for the QKV projection.
pattern: allgather_matmul
dtypes: [fp16]
prologue: [rmsnorm]
