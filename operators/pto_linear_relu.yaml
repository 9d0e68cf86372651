# relu(nn.Linear(x)) in bf16, on a ragged shape, with several output blocks on each core.
name: pto_linear_relu
pattern: pto_gemm
shape: {m: 300, k: 200, n: 140}
cores: 2
dtypes: [bf16]
output_dtype: bf16
epilogue: [bias, relu]
tiling: {baseM: 64, baseK: 64}
package: linear_relu_ops
