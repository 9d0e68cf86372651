# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_dispatch_gmm
abbr: ourdg
description: Sends each token to its four experts, which multiply it.
pattern: alltoallv_grouped_matmul
top_k: 4
experts_per_rank: 4
dtypes: [fp16]
transposes: [nn]
