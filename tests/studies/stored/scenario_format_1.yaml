- format: 1
  name: projection
  chip: 910B3
  m: 100
  n: 256
  k: 512
  a: {dtype: bfloat16, pitch: 640, l2: bypass}
  b: {transposed: true, format: NZ}
  c: bfloat16
  bias: float32
  relu: true
  cache: warm
  schedule: {template: mdl, baseM: 64, baseN: 128, baseK: 64, stepKa: 2, stepKb: 2, order: swizzle, tail_split: auto}
  measured: {time_us: 9.5, note: an example}
- name: heads
  chip: {extends: 350, clock_mhz: 1500}
  op: batch_matmul
  batch: [1, 2, 2]
  m: 32
  n: 48
  k: 64
  a: {layout: BSNGD}
  b: {layout: BSNGD, batch: [1, 2, 1]}
  atomic: add
  schedule: {l1_tile: [32, 48, 64], l0_tile: [32, 48, 32], l1a_stages: 2, unit_flag: false}
- name: experts
  op: grouped_matmul
  groups: [16, 0, 40]
  n: 128
  k: 256
  a: int8
  c: float16
  epilogue: [dequant, per_token_scale, swiglu]
  overflow: inf
