# A feed-forward block. Each step reads what the last one wrote, so it finds it in L2.
name: feed-forward
op: chain
chip: 910B3
cache: dirty
steps:
  - {name: norm, op: add_rms_norm, dtype: bfloat16, rows: 128, columns: 1024}
  - {name: gate_up, m: 128, n: 6144, k: 1024, a: bfloat16, c: bfloat16}
  - {name: swiglu, op: swiglu, dtype: bfloat16, rows: 128, columns: 6144}
  - {name: down, m: 128, n: 1024, k: 3072, a: bfloat16, c: bfloat16}
  - {name: residual, op: add, dtype: bfloat16, rows: 128, columns: 1024, reads: {x: down, other: norm.sum}}
