# Llama-3-70B's gate and up projections at TP8, for the Matmul API. All but the template is left to the search.
name: Llama-3-70B gate/up, TP8
chip: 910B2
m: 4096
n: 7168
k: 8192
a: bfloat16
b: {dtype: bfloat16, transposed: true}
c: bfloat16
schedule: {template: mdl}
