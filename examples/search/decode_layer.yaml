# The four matmuls of a Qwen3-32B layer at TP4, in decode.
name: Qwen3-32B decode, TP4
chip: 910B3
grid:
  matmul:
    qkv: {n: 2560, k: 5120}
    o: {n: 5120, k: 2048}
    gate_up: {n: 12800, k: 5120}
    down: {n: 5120, k: 6400}
  m: [1, 8, 16, 64]
  types:
    bf16: {a: bfloat16, c: bfloat16}
    w8a8: {a: int8, c: float16}
  b.format: [ND, NZ]
  tiling:
    n256: {schedule: {template: mdl, unit_flag: true, base_n: 256}}
    n128: {schedule: {template: mdl, unit_flag: true, base_n: 128}}
    n256 split 2: {schedule: {template: mdl, unit_flag: true, base_n: 256, split_k: 2, reduce: workspace}}
