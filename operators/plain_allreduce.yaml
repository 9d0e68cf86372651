# yaml-language-server: $schema=../docs/operator.schema.json
# The least that a spec can say: matmul_allreduce on Atlas A2, in fp16 and bf16, with every transpose and both tiles.
name: plain_allreduce
abbr: plainar
