# yaml-language-server: $schema=../docs/operator.schema.json
name: gate_up_swiglu_quant
abbr: gateupq
description: The gate and up projections of a sequence-parallel MLP, with an int8 result for the down projection.
pattern: allgather_matmul
dtypes: [bf16]
transposes: [nn, nt]
epilogue: [swiglu, quant]
