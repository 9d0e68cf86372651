# yaml-language-server: $schema=../docs/operator.schema.json
name: w8a8_exchange_relu
abbr: w8a8ex
description: Exchanges quantised rows and their scales, then projects them through ReLU and a step of your own.
pattern: alltoall_matmul
dtypes: [int8]
transposes: [nn, tn]
epilogue: [dequant, relu, custom]
