name: qkv
chip: Ascend910B3
m: 48
n: 512
k: 256
a: {dtype: float16}
b: {dtype: float16, transposed: true}
c: {dtype: float32}
bias: float32
schedule: {template: block, used_core_num: 20, single_core_m: 48, single_core_n: 64, single_core_k: 256, base_m: 48, base_n: 64,
  base_k: 256, depth_a1: 2, depth_b1: 2, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1,
  iterate_order: 0, order: swizzle, order_window: 3, order_direction: 0, l2_split: 1, l2_split_n: 1, tail_split: none,
  split_k: 1, reduce: atomic, unit_flag: true, preload: true, shuffle_k: false, static_tiling: false, mix_mode: false,
  l1_layout: by_operand, vector_per_cube: 2, workspace_slots: 4}
