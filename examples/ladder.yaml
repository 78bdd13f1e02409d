# The vendor's nine-step tuning of one matmul on a 910B1: 8192 cubed, float16, B transposed.
# Each step states only what it changes. The silicon figures are shown beside the estimates and never enter them.
#
#   ascend-sim compare examples/ladder.yaml --timeline ladder.png

- &problem
  name: 0 baseline
  chip: 910B1
  m: 8192
  n: 8192
  k: 8192
  a: float16
  b: {dtype: float16, transposed: true}
  c: float16
  schedule: &baseline {
    template: norm, unit_flag: true, order: m_first, iterate_order: 0,
    used_core_num: 1, single_core_m: 8192, single_core_n: 8192, single_core_k: 8192,
    base_m: 64, base_n: 64, base_k: 64, db_l0a: 2, db_l0b: 2,
    depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1}
  measured:
    <<: &published
      tiling: exact
      source: mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_high_performance/README_en.md
    time_us: 759363.98
    core_time_us: 759363.46
    cube_us: 141699.459
    mte1_us: 162104.184
    mte2_us: 582515.828
    fixpipe_us: 34303.063
    scalar_us: 508787.509

- <<: *problem
  name: 1 larger tile
  schedule: &tile {<<: *baseline, base_m: 128, base_n: 256, db_l0c: 1}
  measured: {<<: *published, time_us: 249467.08, core_time_us: 249466.54,
    cube_us: 81477.188, mte1_us: 52003.703, mte2_us: 195613.432, fixpipe_us: 11313.746, scalar_us: 63608.818}

- <<: *problem
  name: 2 all cores
  schedule: &cores {<<: *tile, used_core_num: 24, single_core_m: 4096, single_core_n: 683}
  measured: {<<: *published, time_us: 12541.22, core_time_us: 12537.56,
    cube_us: 3462.802, mte1_us: 2260.551, mte2_us: 10177.798, fixpipe_us: 875.439, scalar_us: 2987.47}

- <<: *problem
  name: 3 aligned split
  schedule: &split {<<: *cores, single_core_m: 2048, single_core_n: 1536}
  measured: {<<: *published, time_us: 12283.84, core_time_us: 10870.96,
    cube_us: 3394.884, mte1_us: 2166.824, mte2_us: 8616.671, fixpipe_us: 488.829, scalar_us: 2656.33}

# B's depth is not published for this step; it is that of the next, which leaves it alone.
- <<: *problem
  name: 4 MDL
  schedule: &mdl {<<: *split, template: mdl, unit_flag: false, depth_a1: 4, step_ka: 2, depth_b1: 8, step_kb: 4}
  measured: {<<: *published, tiling: partial, time_us: 5039.86, core_time_us: 4487.89,
    cube_us: 3116.472, mte1_us: 2332.914, mte2_us: 4051.458, fixpipe_us: 44.749, scalar_us: 2073.97}

- <<: *problem
  name: 5 full L1
  schedule: &full {<<: *mdl, depth_a1: 16, step_ka: 8}
  measured: {<<: *published, time_us: 4156.76}

- <<: *problem
  name: 6 L2 split
  schedule: &passes {<<: *full, l2_split: 2, single_core_m: 1024}
  measured: {<<: *published, time_us: 4088.36}

- <<: *problem
  name: 7 static tiling
  schedule: &static {<<: *passes, static_tiling: true}
  measured: {<<: *published, time_us: 4053.44}

- <<: *problem
  name: 8 unit flag
  schedule: {<<: *static, unit_flag: true}
  measured: {<<: *published, time_us: 4012.44, core_time_us: 3559.06,
    cube_us: 3076.396, mte1_us: 2533.512, mte2_us: 3435.584, fixpipe_us: 272.576, scalar_us: 1026.069}
