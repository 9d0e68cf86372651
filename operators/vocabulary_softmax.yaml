# yaml-language-server: $schema=../docs/operator.schema.json
name: vocabulary_softmax
abbr: vocabsm
description: A row-parallel language-model head, which gives each rank the probabilities for its own tokens.
pattern: matmul_reduce_scatter
dtypes: [fp16]
scalars: {temperature: 1.0}
epilogue:
  - x = x / temperature
  - e = exp(x - row_max(x))
  - x = e / row_sum(e)
