# Qwen3-14B's output projection, on both sides of every edge of a tile. `--grid m=1..4096` runs every M.
name: Qwen3-14B output projection, tile 128x256
n: 5120
k: 5120
a: bfloat16
b: {dtype: bfloat16, transposed: true}
c: bfloat16
schedule: {template: mdl, unit_flag: true, base_m: 128, base_n: 256, base_k: 64, order: swizzle}
grid:
  chip: [910B2, 910B3]
  m: ["128..4096:128", "1..4096:128"]
