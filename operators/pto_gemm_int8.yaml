# An exact int8 product, with A column-major and B row-major, and a README in Chinese.
name: pto_gemm_int8
pattern: pto_gemm
shape: {m: 200, k: 1000, n: 333}
cores: 8
dtypes: [int8]
layouts: {a: DN, b: ND}
language: zh
