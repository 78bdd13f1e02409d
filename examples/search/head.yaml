# Llama-3-8B's output head for one token, with its weights stored K x N.
name: Llama-3-8B head
m: 1
n: 128256
k: 4096
grid:
  a.dtype: [bfloat16, float16]
  chip: [310P3, 910B4, 350]
