name: prefill
chip: Ascend910B1
op: attention
batch: 1
q_len: 128
kv_len: 128
heads: 2
kv_heads: 2
head_dim: 64
v_head_dim: 64
causal: true
schedule: {block_q: 32, block_kv: 512, stack_heads: always, trim_diagonal: false, pipeline_depth: 2, drain: false, kv_stages: 4,
  handoff: gm, dealing: ranges, split_kv: false, used_core_num: 24, bypass_l2: false}
