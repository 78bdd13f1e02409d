name: Qwen3-32B QKV, decode
chip: 910B3
m: 16
n: 2560
k: 5120
a: bfloat16
b: {dtype: bfloat16, transposed: true}
c: bfloat16
