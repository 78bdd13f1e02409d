# Sharing the work evenly, and paying less per call. docs/claims.md gives the rule behind each range.

- name: every-core
  says: 24 cores are nearly 24 times as fast as one.
  source: asc-devkit 82b89a15f, sample matmul_high_performance
  chips: 910B1
  both:
    m: 8192
    n: 8192
    k: 8192
    b: {dtype: float16, transposed: true}
    c: float16
    schedule: {template: norm, base_m: 128, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1}
  baseline: {schedule: {used_core_num: 1, single_core_m: 8192, single_core_n: 8192}}
  variant: {schedule: {single_core_m: 4096, single_core_n: 683}}
  silicon: {baseline_us: 249467.08, variant_us: 12541.22}

- name: tiles-fit-cores
  says: On 20 cores, 20 tiles finish sooner than 24.
  source: &catlass_guide catlass 0dfcf9df, guide to matmul optimisation
  chips: 910B3
  both: &nz
    m: 20
    n: 6144
    k: 16384
    b: {format: NZ}
    c: float16
    schedule:
      {l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, order: swizzle, preload: true,
       shuffle_k: true}
  variant: {schedule: {l1_tile: [32, 320, 128], l0_tile: [32, 320, 32]}}
  silicon: {baseline_us: 181.4, variant_us: 139.6}

- name: swizzle-offset
  says: The swizzle offset decides which cores get the short tiles.
  source: *catlass_guide
  chips: 910B3
  both: {<<: *nz, m: 160, k: 2048}
  baseline: {schedule: {order_window: 3, order_direction: 1}}
  variant: {schedule: {order_window: 4, order_direction: 1}}
  silicon: {baseline_us: 40.6, variant_us: 35.3}
  known_miss:
    speedup: The gain has the right sign but under half its size, as the uneven split is simulated too fast.

- name: tail-split
  says: A last round that fills at most half the cores is worth cutting into smaller tiles.
  source: &aswt catlass 0dfcf9df, design note on ASWT
  chips: 950
  both: &ragged
    m: 1024
    n: 2368
    k: 2048
    schedule: {l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2}
  baseline: &swizzled {schedule: {order: swizzle, order_direction: 1}}
  variant: &split {schedule: {order: aswt, tail_split: auto}}
  silicon: {baseline_us: 45.88, variant_us: 34.25}

- name: tail-split-no-tail
  says: With no last round to cut, it gains nothing.
  source: *aswt
  chips: 950
  both: {<<: *ragged, m: 2048, n: 2048, k: 256}
  baseline: *swizzled
  variant: *split
  silicon: {baseline_us: 11.95, variant_us: 12.09}

- name: split-k
  says: When M and N make one tile, only splitting K can use the other cores.
  source: catlass 0dfcf9df, example 52
  chips: 910B3
  both:
    m: 128
    n: 256
    k: 16384
    b: {dtype: int8, transposed: true}
    epilogue: [dequant, per_token_scale]
    schedule: {l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, order: swizzle}
  baseline: {c: float16, schedule: {unit_flag: false, preload: true, shuffle_k: true, handoff: gm, workspace_slots: 2}}
  variant: {c: bfloat16, schedule: {split_k: 20, reduce: workspace}}
  silicon: {baseline_us: 78.52, variant_us: 23.83}

- name: static-tiling
  says: A tiling fixed at compile time cuts the scalar work.
  source: asc-devkit 82b89a15f, Matmul tuning cases, constant tiling
  chips: 910B1
  both: &short_k
    m: 128
    n: 30720
    k: 64
    c: float16
    schedule:
      {template: mdl, single_core_m: 128, single_core_n: 1280, base_m: 128, base_n: 256, base_k: 64,
       depth_a1: 8, depth_b1: 8, step_ka: 4, step_kb: 4}
  variant: {schedule: {static_tiling: true}}
  timed_by: core_time_us
  silicon: {baseline_us: 10.62, variant_us: 7.87}
  expect: {scalar_us: {max_ratio: 0.98}}

- name: cube-only
  says: Cube-only mode spares the messages that MIX mode sends from the vector cores.
  source: asc-devkit 82b89a15f, Matmul tuning cases, cube-only mode
  chips: 910B1
  both: *short_k
  baseline: {schedule: {template: norm, mix_mode: true, single_core_n: 640}}
  variant: {schedule: {template: norm}}
  timed_by: core_time_us
  silicon: {baseline_us: 17.85, variant_us: 11.21}
  expect: {scalar_us: {max_ratio: 0.98}}

- &batching
  name: batching
  says: One IterateBatch beats a loop of small Matmul calls.
  source: &batch_guide asc-devkit 82b89a15f, guide to Batch Matmul
  chips: [A2, A3, 350]
  both: {kernel: "../kernels/batching.py:multiply", m: 32, n: 32, k: 64, batch: 16}
  baseline: {batched: false}
  variant: {batched: true}
  expect:
    speedup: {min: 1.02}
    equal_outputs: true

- <<: *batching
  name: batching-coupled-core
  chips: 310P

- name: batch-one-launch
  says: One batched launch beats a launch for each small product.
  source: *batch_guide
  chips: [A2, A3, 350, 310P]
  both: {m: 32, n: 128, k: 64}
  baseline: {launches: 16}
  variant: {op: batch_matmul, batch: 16}
  expect: {speedup: {min: 1.02}}
