# The vector work of one decoder layer, for 256 tokens.
- {op: add_rms_norm, chip: 910B3, dtype: bfloat16, rows: 256, columns: 4096}
- {op: rope, chip: 910B3, dtype: bfloat16, rows: 256, columns: 5120, head_dim: 128}
- {op: swiglu, chip: 910B3, dtype: bfloat16, rows: 256, columns: 8192}
- {op: dynamic_quant, chip: 910B3, dtype: bfloat16, rows: 256, columns: 4096}
- {op: cast, chip: 910B3, dtype: bfloat16, to_dtype: float32, rows: 256, columns: 4096}
- name: rms_norm, double-buffered
  op: rms_norm
  chip: 910B3
  rows: 256
  columns: 4096
  schedule: {buffers: 2, row_values: brcb}
