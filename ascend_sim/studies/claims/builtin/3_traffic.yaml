# Moving fewer bytes, in better pieces. docs/claims.md gives the rule behind each range.

- name: base-block
  says: A 128x256x64 base block loads less per Cube cycle than 64x64x64.
  source: &ladder asc-devkit 82b89a15f, sample matmul_high_performance
  chips: 910B1
  both:
    <<: &cube8192 {m: 8192, n: 8192, k: 8192, b: {dtype: float16, transposed: true}, c: float16}
    schedule:
      {template: norm, used_core_num: 1, single_core_m: 8192, single_core_n: 8192, base_k: 64, depth_a1: 1, depth_b1: 1}
  baseline: {schedule: {base_m: 64, base_n: 64}}
  variant: {schedule: {base_m: 128, base_n: 256}}
  silicon: {baseline_us: 759363.98, variant_us: 249467.08}
  expect: {moved_bytes: {gm_to_l1: {max_ratio: 0.375}}}  # 96 bytes per Cube cycle against 256

- name: mdl
  says: On a large shape MDL, which copies whole panels, beats Norm.
  source: *ladder
  chips: 910B1
  both: &blocks
    <<: *cube8192
    schedule: {template: mdl, single_core_m: 2048, single_core_n: 1536, base_m: 128, base_n: 256, base_k: 64}
  baseline: {schedule: {template: norm, depth_a1: 1, depth_b1: 1}}
  variant: &half_full {schedule: {depth_a1: 4, depth_b1: 8, step_ka: 2, step_kb: 4}}
  silicon: {baseline_us: 12283.84, variant_us: 5039.86}

- name: mdl-wide
  known_miss:
    speedup: Norm's small copies from DRAM take longer on silicon, for a cause that is not known.
  says: MDL beats Norm on a short, wide product too.
  source: asc-devkit 82b89a15f, Matmul tuning cases, MDL template
  chips: 910B1
  both:
    m: 128
    n: 30720
    k: 1024
    schedule:
      {single_core_m: 128, single_core_n: 1280, base_m: 128, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8,
       step_ka: 4, step_kb: 4}
  baseline: {schedule: {template: norm}}
  variant: {schedule: {template: mdl}}
  timed_by: core_time_us
  silicon: {baseline_us: 83.68, variant_us: 53.4}

- name: fill-l1
  says: Panels that fill L1 need fewer, longer copies.
  source: *ladder
  chips: 910B1
  both: *blocks
  baseline: *half_full
  variant: &full {schedule: {depth_a1: 16, depth_b1: 8, step_ka: 8, step_kb: 4}}
  silicon: {baseline_us: 5039.86, variant_us: 4156.76}

- name: l2-split
  says: Doing M in two passes keeps more of the operands in L2.
  source: *ladder
  chips: 910B1
  both: *blocks
  baseline: *full
  variant: {schedule: {depth_a1: 16, depth_b1: 8, step_ka: 8, step_kb: 4, single_core_m: 1024, l2_split: 2}}
  silicon: {baseline_us: 4156.76, variant_us: 4088.36}
  expect: {dram_bytes: {max_ratio: 0.98}}

- name: l2-split-copy
  says: Four reads of a matrix larger than L2 go faster a quarter at a time.
  source: &copies asc-devkit 82b89a15f, sample data_copy
  chips: 910B1
  both: &reading
    kernel: ../kernels/copies.py:read_into_l1
    hazards: false  # like the sample, it copies onto one buffer without waiting, and never reads it
    rows: 12288
    cols: 12288
    tile: [64, 256]
  baseline: {tile: [64, 1024], passes: 4}
  variant: {tile: [64, 1024], passes: 4, strips: 4}
  silicon: {baseline_us: 899.34, variant_us: 414.96}
  expect: {dram_bytes: {max_ratio: 0.98}}

- name: alignment
  says: Rows that start on 512-byte boundaries load faster than rows at an odd pitch.
  source: *copies
  chips: 910B1
  both: *reading
  baseline: {cols: 12287}
  variant: {}
  silicon: {baseline_us: 438.76, variant_us: 230.24}

- name: long-rows
  says: Copies with 512-byte rows load faster than copies with 128-byte rows.
  source: *copies
  chips: 910B1
  both: *reading
  baseline: {tile: [64, 64]}
  variant: {}
  silicon: {baseline_us: 300.7, variant_us: 230.24}

- name: repack-unaligned
  says: An operand with an odd pitch is worth rewriting as NZ on the vector cores first.
  source: asc-devkit 82b89a15f, Matmul tuning cases, ND2NZ on the vector cores
  chips: 910B1
  both:
    m: 1024
    n: 4095
    k: 1024
    schedule:
      {template: mdl, single_core_m: 128, single_core_n: 1408, base_m: 128, base_n: 256, base_k: 64, step_ka: 4,
       step_kb: 4}
  variant: {schedule: {repack: b}}
  silicon: {baseline_us: 149.82, variant_us: 93.76}

- name: unaligned-output
  says: Fixpipe is slow on unaligned rows of C, so they are better written through UB.
  source: catlass 0dfcf9df, example 46
  chips: 950
  both:
    m: 2048
    n: 2038
    k: 256
    b: {dtype: float16, transposed: true}
    schedule: {l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, order: aswt, tail_split: auto}
  variant: {schedule: {handoff: ub}}
  silicon: {baseline_us: 19.09, variant_us: 12.35}

- name: nz-weights
  says: Weights stored as NZ load faster than ND.
  source: &catlass_guide catlass 0dfcf9df, guide to matmul optimisation
  chips: 910B3
  both: &decode
    m: 20
    n: 6144
    k: 16384
    c: float16
    schedule:
      {l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, order: swizzle, preload: true,
       shuffle_k: true}
  variant: {b: {format: NZ}}
  silicon: {baseline_us: 238.8, variant_us: 181.4}

- name: nz-weights-odd-tiles
  says: NZ weights also tolerate a tile width that is no multiple of 512 bytes.
  source: *catlass_guide
  chips: 910B3
  both: *decode
  baseline: {schedule: &narrow {l1_tile: [32, 320, 128], l0_tile: [32, 320, 32]}}
  variant: {b: {format: NZ}, schedule: *narrow}
  silicon: {baseline_us: 252.4, variant_us: 139.6}

- name: staggered-k
  says: Cores that start K at different places do not queue for the same lines.
  source: asc-devkit 82b89a15f, Matmul tuning cases, staggered access along K
  chips: 910B1
  both:
    m: 768
    n: 2048
    k: 6144
    bias: float32
    schedule: {template: mdl, single_core_m: 128, single_core_n: 512, base_m: 128, base_n: 256, base_k: 64}
  variant: {schedule: {shuffle_k: true}}
  silicon: {baseline_us: 98.72, variant_us: 85.68}

- name: mx-scale-copies
  known_miss:
    speedup: MTE2 is simulated too fast with the small copies, so Cube hides most of what they cost.
  says: MX scales are best fetched in large pieces.
  source: asc-devkit 82b89a15f, sample matmul_mxfp4_high_performance
  chips: 950
  both:
    m: 8192
    n: 8192
    k: 8192
    a: mxfp4_e1m2
    c: bfloat16
    schedule:
      {template: mdl, single_core_m: 2048, single_core_n: 1024, base_m: 256, base_n: 256, base_k: 256,
       depth_a1: 4, depth_b1: 4, step_ka: 2, step_kb: 2, static_tiling: true}
  baseline: {schedule: {scale_k: 512}}
  variant: {schedule: {scale_k: 2048}}
  silicon: {baseline_us: 750.219, variant_us: 693.283}
