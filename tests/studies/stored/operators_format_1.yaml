- {name: decode, op: attention, dtype: bfloat16, q_len: 1, kv_len: [100, 300], heads: 4, kv_heads: 2, head_dim: 64, page_size: 128}
- {name: norm, op: rms_norm, rows: 16, columns: 512, epsilon: 1e-5, cache: dirty}
- {name: narrow, op: cast, dtype: float32, to_dtype: float16, rows: 4, columns: 256}
- name: block
  op: chain
  steps:
    - {name: up, dtype: float16, m: 16, n: 128, k: 64, c: float16}
    - {name: gate, op: swiglu, rows: 16, columns: 128, reads: {x: up}}
