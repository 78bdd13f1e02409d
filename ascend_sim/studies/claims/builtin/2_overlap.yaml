# Keeping several pipes busy at once. docs/claims.md gives the rule behind each range.

- name: double-buffering
  says: With two buffers in L1 and L0, loading overlaps computing.
  source: &tutorial cann-samples a934ed9, MXFP4 matmul tutorial
  chips: 950
  both: &mxfp4
    m: 4096
    n: 4096
    k: 1024
    a: mxfp4_e2m1
    b: {dtype: mxfp4_e2m1, transposed: true}
    c: bfloat16
    schedule:
      {l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2,
       l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, unit_flag: false}
  baseline:
    schedule: {l1_tile: [256, 256, 1024], scale_k: 1024, l1a_stages: 1, l1b_stages: 1, l0a_stages: 1, l0b_stages: 1}
  variant: {}
  silicon: {baseline_us: 56.7, variant_us: 35.91}

- name: unit-flag
  says: The unit flag lets Fixpipe drain a tile while Mmad is still filling it.
  source: *tutorial
  chips: 950
  both: *mxfp4
  baseline: {schedule: {order: aswt, tail_split: [1, 2]}}
  variant: &flagged {schedule: {order: aswt, tail_split: [1, 2], unit_flag: true}}
  silicon: {baseline_us: 35.63, variant_us: 29.57}

- name: unit-flag-long-k
  says: With a long K there is little draining to hide, and the unit flag gains little.
  source: asc-devkit 82b89a15f, sample matmul_high_performance, cases 7 and 8
  chips: 910B1
  both:
    m: 8192
    n: 8192
    k: 8192
    b: {dtype: float16, transposed: true}
    c: float16
    schedule:
      {template: mdl, single_core_m: 1024, single_core_n: 1536, base_m: 128, base_n: 256, base_k: 64,
       depth_a1: 16, depth_b1: 8, step_ka: 8, step_kb: 4, l2_split: 2, static_tiling: true}
  baseline: {schedule: {unit_flag: false}}
  variant: {schedule: {unit_flag: true}}
  silicon: {baseline_us: 4053.44, variant_us: 4012.44}

- name: l1-banks
  known_miss:
    speedup: MTE1 gets faster, but Cube and MTE2 set the pace, and a conflict is not charged to MTE2.
  says: With ping and pong in different halves of L1, MTE1 and MTE2 do not meet in one bank.
  source: *tutorial
  chips: 950
  both: *mxfp4
  baseline: *flagged
  variant: {schedule: {order: aswt, tail_split: [1, 2], unit_flag: true, l1_layout: by_stage}}
  silicon: {baseline_us: 29.57, variant_us: 28.44}
  expect: {mte1_us: {max_ratio: 0.98}}

- name: preload
  says: Requesting the next panel early closes the gaps between copies.
  source: asc-devkit 82b89a15f, Matmul tuning cases, MTE2 Preload
  chips: 910B1
  both:
    m: 128
    n: 24576
    k: 512
    schedule:
      {template: mdl, single_core_m: 128, single_core_n: 1024, base_m: 128, base_n: 128, base_k: 64,
       depth_a1: 8, depth_b1: 16, step_ka: 8, step_kb: 8, iterate_order: 1}
  variant: {schedule: {preload: true}}
  timed_by: core_time_us
  silicon: {baseline_us: 30.88, variant_us: 28.5}

- name: fused-epilogue
  says: A fused GELU hides behind the matmul, and costs next to nothing.
  source: asc-devkit 82b89a15f, sample matmul_gelu_high_performance
  chips: 910B1
  both:
    m: 8192
    n: 8192
    k: 8192
    b: {dtype: float16, transposed: true}
    schedule:
      {template: block, single_core_m: 2048, single_core_n: 1536, base_m: 128, base_n: 256, base_k: 64,
       depth_a1: 16, depth_b1: 8, step_ka: 8, step_kb: 4, unit_flag: true}
  variant: {epilogue: [gelu], schedule: {handoff: gm}}
  silicon: {baseline_us: 4227.605, variant_us: 4236.944}

- name: two-vector-cores
  says: A vector-bound grouped matmul needs both vector cores of each cube core.
  source: &grouped_sample asc-devkit 82b89a15f, sample quant_group_matmul_high_performance
  chips: 910B1
  both: &grouped
    op: grouped_matmul
    groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024]
    n: 8192
    k: 1024
    b: {dtype: int8, format: NZ}
    c: float16
    epilogue: [dequant, per_token_scale, gelu]
    schedule:
      {template: mdl, single_core_m: 128, single_core_n: 1024, base_m: 128, base_n: 256, base_k: 128,
       depth_a1: 16, depth_b1: 8, step_ka: 8, step_kb: 4, order: n_first, unit_flag: true, static_tiling: true,
       handoff: gm, vector_per_cube: 2, workspace_slots: 1}
  baseline: {schedule: {vector_per_cube: 1}}
  variant: {}
  silicon: {baseline_us: 583.512, variant_us: 353.887}

- name: workspace-slots
  says: With four workspace slots the cube core does not wait for the vector cores.
  source: *grouped_sample
  chips: 910B1
  both: *grouped
  variant: {schedule: {workspace_slots: 4}}
  silicon: {baseline_us: 353.887, variant_us: 299.286}
