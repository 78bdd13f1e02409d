# Matmuls timed on real chips with a known schedule, as published by the vendor and by its open projects.
# Times are microseconds; each source is repository@commit:path.
# `tiling: partial` means that part of the schedule had to be inferred. Like runs share a fold.
- {name: mm8192-910b1-c0, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 1, single_core_m: 8192, single_core_n: 8192, single_core_k: 8192, base_m: 64, base_n: 64, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 759363.98, core_time_us: 759363.46, cube_us: 141699.459, mte1_us: 162104.184, mte2_us: 582515.828, fixpipe_us: 34303.063, scalar_us: 508787.509, tiling: exact, fold: 0, source: &s1 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_high_performance/README_en.md"}}
- {name: mm8192-910b1-c1, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 1, single_core_m: 8192, single_core_n: 8192, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 249467.08, core_time_us: 249466.54, cube_us: 81477.188, mte1_us: 52003.703, mte2_us: 195613.432, fixpipe_us: 11313.746, scalar_us: 63608.818, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-910b1-c2, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 24, single_core_m: 4096, single_core_n: 683, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 12541.22, core_time_us: 12537.56, cube_us: 3462.802, mte1_us: 2260.551, mte2_us: 10177.798, fixpipe_us: 875.439, scalar_us: 2987.47, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-910b1-c3, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 24, single_core_m: 2048, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 12283.84, core_time_us: 10870.96, cube_us: 3394.884, mte1_us: 2166.824, mte2_us: 8616.671, fixpipe_us: 488.829, scalar_us: 2656.33, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-910b1-c4, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 2048, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 4, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 2, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false},
   measured: {time_us: 5039.86, core_time_us: 4487.89, cube_us: 3116.472, mte1_us: 2332.914, mte2_us: 4051.458, fixpipe_us: 44.749, scalar_us: 2073.97, tiling: partial, fold: 3, source: *s1}}
- {name: mm8192-910b1-c5, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 2048, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false},
   measured: {time_us: 4156.76, tiling: exact, fold: 3, source: *s1}}
- {name: mm8192-910b1-c6, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 1024, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false, l2_split: 2},
   measured: {time_us: 4088.36, tiling: exact, fold: 3, source: *s1}}
- {name: mm8192-910b1-c7, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 1024, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false, l2_split: 2, static_tiling: true},
   measured: {time_us: 4053.44, tiling: exact, fold: 3, source: *s1}}
- {name: mm8192-910b1-c8, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 1024, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, l2_split: 2, static_tiling: true},
   measured: {time_us: 4012.44, core_time_us: 3559.06, cube_us: 3076.396, mte1_us: 2533.512, mte2_us: 3435.584, fixpipe_us: 272.576, scalar_us: 1026.069, tiling: exact, fold: 3, source: *s1}}
- {name: mm8192-950pr-c0, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 1, single_core_m: 8192, single_core_n: 8192, single_core_k: 8192, base_m: 64, base_n: 64, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 1096626.431, core_time_us: 1096625.66, cube_us: 198351.65, mte1_us: 115705.132, mte2_us: 960571.993, fixpipe_us: 28615.988, scalar_us: 583195.222, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-950pr-c1, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 1, single_core_m: 8192, single_core_n: 8192, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 130560.475, core_time_us: 130559.56, cube_us: 88685.142, mte1_us: 22489.156, mte2_us: 106793.342, fixpipe_us: 4200.385, scalar_us: 36462.067, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-950pr-c2, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 32, single_core_m: 4096, single_core_n: 512, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 4294.619, core_time_us: 4293.9, cube_us: 2788.781, mte1_us: 707.592, mte2_us: 3540.645, fixpipe_us: 141.876, scalar_us: 1149.24, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-950pr-c3, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: norm, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 1, depth_b1: 1, step_m: 1, step_n: 1, step_ka: 1, step_kb: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 4332.557, core_time_us: 4331.82, cube_us: 2774.213, mte1_us: 703.896, mte2_us: 3582.246, fixpipe_us: 144.525, scalar_us: 1143.276, tiling: exact, fold: 0, source: *s1}}
- {name: mm8192-950pr-c4, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, step_m: 1, step_n: 1, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false},
   measured: {time_us: 2668.224, core_time_us: 2667.49, cube_us: 2571.074, mte1_us: 799.378, mte2_us: 2531.912, fixpipe_us: 33.864, scalar_us: 1377.736, tiling: partial, fold: 4, source: *s1}}
- {name: mm8192-950pr-c5, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false},
   measured: {time_us: 2591.366, core_time_us: 2590.51, cube_us: 2547.046, mte1_us: 834.311, mte2_us: 1926.358, fixpipe_us: 35.44, scalar_us: 612.956, tiling: partial, fold: 4, source: *s1}}
- {name: mm8192-950pr-c6, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 1024, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false, l2_split: 2},
   measured: {time_us: 2589.888, core_time_us: 2589.18, cube_us: 2547.518, mte1_us: 826.429, mte2_us: 1879.029, fixpipe_us: 33.261, scalar_us: 765.125, tiling: partial, fold: 4, source: *s1}}
- {name: mm8192-950pr-c7, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 1024, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: false, l2_split: 2, static_tiling: true},
   measured: {time_us: 2589.09, core_time_us: 2588.38, cube_us: 2547.049, mte1_us: 827.939, mte2_us: 1895.165, fixpipe_us: 33.648, scalar_us: 426.398, tiling: exact, fold: 4, source: *s1}}
- {name: mm8192-950pr-c8, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 1024, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, l2_split: 2, static_tiling: true},
   measured: {time_us: 2558.155, core_time_us: 2557.49, cube_us: 2549.657, mte1_us: 835.579, mte2_us: 1900.322, fixpipe_us: 213.789, scalar_us: 412.29, tiling: exact, fold: 4, source: *s1}}
- {name: mm8192b-910b1-s2, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: block, used_core_num: 24, single_core_m: 1024, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, l2_split: 2},
   measured: {time_us: 4081.64, core_time_us: 3636.85, cube_us: 3082.158, mte1_us: 2553.064, mte2_us: 3487.068, fixpipe_us: 161.812, scalar_us: 345.139, tiling: exact, fold: 1, source: &s2 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_basic_api_high_performance/README_en.md"}}
- {name: mm8192b-950pr-s1, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 2572.047, core_time_us: 2571.44, cube_us: 2564.813, mte1_us: 828.001, mte2_us: 1874.267, fixpipe_us: 221.997, scalar_us: 144.604, tiling: exact, fold: 3, source: *s2}}
- {name: mm8192b-950pr-s2, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float16,
   schedule: {template: block, used_core_num: 32, single_core_m: 1024, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, l2_split: 2},
   measured: {time_us: 2574.492, core_time_us: 2573.39, cube_us: 2564.147, mte1_us: 819.207, mte2_us: 1892.742, fixpipe_us: 223.129, scalar_us: 104.845, tiling: exact, fold: 3, source: *s2}}
- {name: mx8192-950pr-c1, chip: '950', m: 8192, n: 8192, k: 8192, a: mxfp4_e1m2, b: mxfp4_e1m2, c: bfloat16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 256, depth_a1: 4, depth_b1: 4, step_m: 1, step_n: 1, step_ka: 2, step_kb: 2, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, scale_k: 512, order: m_first, unit_flag: false, static_tiling: true},
   measured: {time_us: 750.219, tiling: exact, fold: 2, source: &s3 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_mxfp4_high_performance/README_en.md"}}
- {name: mx8192-950pr-c2, chip: '950', m: 8192, n: 8192, k: 8192, a: mxfp4_e1m2, b: mxfp4_e1m2, c: bfloat16,
   schedule: {template: mdl, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 256, depth_a1: 4, depth_b1: 4, step_m: 1, step_n: 1, step_ka: 2, step_kb: 2, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, scale_k: 2048, order: m_first, unit_flag: false, static_tiling: true},
   measured: {time_us: 693.283, core_time_us: 692.34, cube_us: 641.444, mte1_us: 428.914, mte2_us: 612.536, fixpipe_us: 33.965, scalar_us: 241.563, tiling: exact, fold: 2, source: *s3}}
- {name: mx8192-950pr-basic, chip: '950', m: 8192, n: 8192, k: 8192, a: mxfp4_e1m2, b: {dtype: mxfp4_e1m2, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 256, depth_a1: 4, depth_b1: 4, step_m: 1, step_n: 1, step_ka: 2, step_kb: 2, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, scale_k: 2048, order: m_first, unit_flag: false},
   measured: {time_us: 681.056, core_time_us: 679.99, cube_us: 640.16, mte1_us: 312.728, mte2_us: 588.736, fixpipe_us: 32.422, scalar_us: 62.824, tiling: exact, fold: 1, source: &s4 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_mxfp4_basic_api_high_performance/README_en.md"}}
- {name: mx8192-950pr-tensor, chip: '950', m: 8192, n: 8192, k: 8192, a: mxfp4_e1m2, b: {dtype: mxfp4_e1m2, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 256, depth_a1: 4, depth_b1: 4, step_m: 1, step_n: 1, step_ka: 2, step_kb: 2, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, scale_k: 2048, order: m_first, unit_flag: false},
   measured: {time_us: 682.316, core_time_us: 681.54, cube_us: 640.591, mte1_us: 315.894, mte2_us: 589.308, fixpipe_us: 31.646, scalar_us: 63.466, tiling: exact, fold: 1, source: &s5 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_mxfp4_tensor_api_high_performance/README_en.md"}}
- {name: gelu8192-910b1-mm, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 24, single_core_m: 2048, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 4227.605, core_time_us: 3760.55, cube_us: 3083.197, mte1_us: 2516.081, mte2_us: 3685.713, fixpipe_us: 193.704, scalar_us: 338.636, tiling: exact, fold: 1, source: &s6 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/03_fusion_compute/matmul_gelu_high_performance/README_en.md"}}
- {name: gelu8192-910b1-gm, chip: 910B1, m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float32, epilogue: [gelu],
   schedule: {template: block, used_core_num: 24, single_core_m: 2048, single_core_n: 1536, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 64, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, handoff: gm, vector_per_cube: 2},
   measured: {time_us: 4236.944, core_time_us: 3770.16, cube_us: 3083.235, mte1_us: 2520.852, mte2_us: 3687.839, fixpipe_us: 193.933, scalar_us: 531.971, vector_us: 174.327, mte3_us: 66.373, tiling: exact, fold: 1, source: *s6}}
- {name: gelu8192-950pr-mm, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true},
   measured: {time_us: 2601.311, core_time_us: 2600.55, cube_us: 2593.264, mte1_us: 816.91, mte2_us: 1875.057, fixpipe_us: 252.163, scalar_us: 104.582, tiling: exact, fold: 3, source: *s6}}
- {name: gelu8192-950pr-gm, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float32, epilogue: [gelu],
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, handoff: gm, vector_per_cube: 2},
   measured: {time_us: 2606.91, core_time_us: 2605.9, cube_us: 2597.856, mte1_us: 818.781, mte2_us: 1917.737, fixpipe_us: 252.231, scalar_us: 105.131, vector_us: 59.897, mte3_us: 50.516, tiling: exact, fold: 3, source: *s6}}
- {name: gelu8192-950pr-ub, chip: '950', m: 8192, n: 8192, k: 8192, a: float16, b: {dtype: float16, transposed: true}, c: float32, epilogue: [gelu],
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 256, base_n: 256, base_k: 64, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, iterate_order: 0, order: m_first, unit_flag: true, handoff: ub, vector_per_cube: 2},
   measured: {time_us: 2573.584, core_time_us: 2572.67, cube_us: 2565.251, mte1_us: 819.934, mte2_us: 2096.38, fixpipe_us: 212.403, scalar_us: 104.669, vector_us: 60.438, mte3_us: 68.76, tiling: exact, fold: 3, source: *s6}}
- {name: qgmm-910b1-s0, chip: 910B1, op: grouped_matmul, groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024], n: 8192, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: float16, epilogue: [dequant, per_token_scale, gelu],
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 1024, single_core_k: 1024, base_m: 128, base_n: 256, base_k: 128, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, order: n_first, unit_flag: true, static_tiling: true, handoff: gm, vector_per_cube: 1, workspace_slots: 1},
   measured: {time_us: 583.512, core_time_us: 564.06, cube_us: 192.02, mte1_us: 168.645, mte2_us: 141.648, fixpipe_us: 79.47, scalar_us: 115.317, vector_us: 471.71, mte3_us: 94.682, tiling: exact, fold: 2, source: &s7 "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices/03_fusion_compute/quant_group_matmul_high_performance/README_en.md"}}
- {name: qgmm-910b1-s1, chip: 910B1, op: grouped_matmul, groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024], n: 8192, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: float16, epilogue: [dequant, per_token_scale, gelu],
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 1024, single_core_k: 1024, base_m: 128, base_n: 256, base_k: 128, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, order: n_first, unit_flag: true, static_tiling: true, handoff: gm, vector_per_cube: 2, workspace_slots: 1},
   measured: {time_us: 353.887, core_time_us: 344.01, cube_us: 192.612, mte1_us: 170.031, mte2_us: 160.396, fixpipe_us: 107.662, scalar_us: 143.518, vector_us: 235.871, mte3_us: 56.494, tiling: exact, fold: 2, source: *s7}}
- {name: qgmm-910b1-s2, chip: 910B1, op: grouped_matmul, groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024], n: 8192, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: float16, epilogue: [dequant, per_token_scale, gelu],
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 1024, single_core_k: 1024, base_m: 128, base_n: 256, base_k: 128, depth_a1: 16, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 8, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, order: n_first, unit_flag: true, static_tiling: true, handoff: gm, vector_per_cube: 2, workspace_slots: 4},
   measured: {time_us: 299.286, core_time_us: 288.65, cube_us: 193.576, mte1_us: 173.003, mte2_us: 170.193, fixpipe_us: 167.936, scalar_us: 196.668, vector_us: 235.872, mte3_us: 56.645, tiling: exact, fold: 2, source: *s7}}
- {name: qgmm-950pr-s0, chip: '950', op: grouped_matmul, groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024], n: 8192, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: float16, epilogue: [dequant, per_token_scale, gelu],
   schedule: {template: mdl, used_core_num: 32, single_core_m: 256, single_core_n: 1024, single_core_k: 1024, base_m: 256, base_n: 256, base_k: 128, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, order: n_first, unit_flag: true, static_tiling: true, handoff: gm, vector_per_cube: 1, workspace_slots: 1},
   measured: {time_us: 282.717, core_time_us: 281.84, cube_us: 167.952, mte1_us: 50.792, mte2_us: 148.151, fixpipe_us: 59.619, scalar_us: 34.137, vector_us: 229.166, mte3_us: 87.937, tiling: exact, fold: 3, source: *s7}}
- {name: qgmm-950pr-s1, chip: '950', op: grouped_matmul, groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024], n: 8192, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: float16, epilogue: [dequant, per_token_scale, gelu],
   schedule: {template: mdl, used_core_num: 32, single_core_m: 256, single_core_n: 1024, single_core_k: 1024, base_m: 256, base_n: 256, base_k: 128, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, order: n_first, unit_flag: true, static_tiling: true, handoff: gm, vector_per_cube: 2, workspace_slots: 1},
   measured: {time_us: 224.125, core_time_us: 223.27, cube_us: 168.201, mte1_us: 50.367, mte2_us: 153.263, fixpipe_us: 104.334, scalar_us: 33.531, vector_us: 112.441, mte3_us: 43.409, tiling: exact, fold: 3, source: *s7}}
- {name: qgmm-950pr-s2, chip: '950', op: grouped_matmul, groups: [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024], n: 8192, k: 1024, a: int8, b: {dtype: int8, format: NZ}, c: float16, epilogue: [dequant, per_token_scale, gelu],
   schedule: {template: mdl, used_core_num: 32, single_core_m: 256, single_core_n: 1024, single_core_k: 1024, base_m: 256, base_n: 256, base_k: 128, depth_a1: 8, depth_b1: 8, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, db_l0a: 2, db_l0b: 2, db_l0c: 1, order: n_first, unit_flag: true, static_tiling: true, handoff: gm, vector_per_cube: 2, workspace_slots: 4},
   measured: {time_us: 204.129, core_time_us: 203.26, cube_us: 180.347, mte1_us: 51.726, mte2_us: 172.252, fixpipe_us: 185.875, scalar_us: 36.598, vector_us: 112.218, mte3_us: 50.123, tiling: exact, fold: 3, source: *s7}}
- {name: case-preload-0, chip: 910B1, m: 128, n: 24576, k: 512, a: float16, b: float16, c: float32,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 1024, single_core_k: 512, base_m: 128, base_n: 128, base_k: 64, depth_a1: 8, depth_b1: 16, step_m: 1, step_n: 1, step_ka: 8, step_kb: 8, iterate_order: 1},
   measured: {core_time_us: 30.88, tiling: partial, fold: 4, source: &s8 "mirror-cann/asc-devkit@82b89a15f:docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/Matmul高阶API使能MTE2-Preload.md"}}
- {name: case-preload-1, chip: 910B1, m: 128, n: 24576, k: 512, a: float16, b: float16, c: float32,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 1024, single_core_k: 512, base_m: 128, base_n: 128, base_k: 64, depth_a1: 8, depth_b1: 16, step_m: 1, step_n: 1, step_ka: 8, step_kb: 8, iterate_order: 1, preload: true},
   measured: {core_time_us: 28.5, tiling: partial, fold: 4, source: *s8}}
- {name: case-kreorder-0, chip: 910B1, m: 768, n: 2048, k: 6144, a: float16, b: float16, c: float32, bias: float32,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 512, single_core_k: 6144, base_m: 128, base_n: 256, base_k: 64, order: m_first},
   measured: {time_us: 98.72, mte2_us: 90, tiling: partial, fold: 1, source: &s9 "mirror-cann/asc-devkit@82b89a15f:docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/Matmul高阶API使能多核K轴错峰访问内存.md"}}
- {name: case-kreorder-1, chip: 910B1, m: 768, n: 2048, k: 6144, a: float16, b: float16, c: float32, bias: float32,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 512, single_core_k: 6144, base_m: 128, base_n: 256, base_k: 64, order: m_first, shuffle_k: true},
   measured: {time_us: 85.68, mte2_us: 69.87, tiling: partial, fold: 1, source: *s9}}
- {name: case-nd2nz-0, chip: 910B1, m: 1024, n: 4095, k: 1024, a: float16, b: float16, c: float32,
   schedule: {template: mdl, used_core_num: 24, single_core_m: 128, single_core_n: 1408, single_core_k: 1024, base_m: 128, base_n: 256, base_k: 64, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4},
   measured: {time_us: 149.82, mte2_us: 130.77, tiling: partial, fold: 3, source: &s10 "mirror-cann/asc-devkit@82b89a15f:docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/AIV核上的ND2NZ格式转换.md"}}
- {name: feat-950-naive, chip: '950', m: 1024, n: 4096, k: 2048, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 128], l1a_stages: 1, l1b_stages: 1, l0a_stages: 1, l0b_stages: 1, l0c_stages: 1, order: n_first, unit_flag: false},
   measured: {time_us: 86.87, cube_us: 43.804, mte1_us: 12.997, mte2_us: 51.857, fixpipe_us: 2.97, scalar_us: 1.85, tiling: exact, fold: 4, source: &s11 "hicann/cann-samples@a934ed9:Samples/0_Introduction/matmul/README.md"}}
- {name: feat-950-preload, chip: '950', m: 1024, n: 4096, k: 2048, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: false, preload: true},
   measured: {time_us: 53.328, cube_us: 40.791, mte1_us: 13.191, mte2_us: 38.916, fixpipe_us: 2.11, scalar_us: 3.166, tiling: exact, fold: 4, source: &s12 "hicann/cann-samples@a934ed9:Samples/1_Features/instruction_optimization/mte2_preload/README.md"}}
- {name: feat-950-weightnz, chip: '950', m: 1024, n: 4096, k: 2048, a: bfloat16, b: {dtype: bfloat16, format: NZ}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: false},
   measured: {time_us: 53.598, cube_us: 40.511, mte1_us: 10.659, mte2_us: 35.529, fixpipe_us: 3.216, scalar_us: 2.664, tiling: exact, fold: 4, source: &s13 "hicann/cann-samples@a934ed9:Samples/1_Features/instruction_optimization/weightnz/README.md"}}
- {name: feat-950-l1bank, chip: '950', m: 1024, n: 4096, k: 2048, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: false, l1_layout: by_stage},
   measured: {time_us: 50.871, cube_us: 40.212, mte1_us: 11.065, mte2_us: 36.999, fixpipe_us: 2.751, scalar_us: 2.842, tiling: exact, fold: 4, source: &s14 "hicann/cann-samples@a934ed9:Samples/1_Features/memory_optimization/l1_bank_conflict/README.md"}}
- {name: feat-950-swat, chip: '950', m: 1024, n: 4096, k: 2048, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false},
   measured: {time_us: 49.738, cube_us: 40.524, mte1_us: 12.922, mte2_us: 33.809, fixpipe_us: 1.976, scalar_us: 2.727, tiling: exact, fold: 4, source: &s15 "hicann/cann-samples@a934ed9:Samples/1_Features/memory_optimization/slide_window_adaptive_template/README.md"}}
- {name: feat-950-streamk-base, chip: '950', m: 1024, n: 1024, k: 2048, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: false},
   measured: {time_us: 28.455, tiling: exact, fold: 2, source: &s16 "hicann/cann-samples@a934ed9:Samples/1_Features/system_optimization/streamk/README.md"}}
- {name: feat-950-streamk, chip: '950', m: 1024, n: 1024, k: 2048, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: true, split_k: 2, reduce: workspace},
   measured: {time_us: 23.423, tiling: exact, fold: 2, source: *s16}}
- {name: feat-950-fullload-base, chip: '950', m: 64, n: 9000, k: 256, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: false},
   measured: {time_us: 12.86, cube_us: 0.885, mte1_us: 0.581, mte2_us: 5.713, fixpipe_us: 1.216, scalar_us: 1.581, tiling: exact, fold: 4, source: &s17 "hicann/cann-samples@a934ed9:Samples/1_Features/memory_optimization/full_load/README.md"}}
- {name: feat-950-fullload, chip: '950', m: 64, n: 9000, k: 256, a: bfloat16, b: bfloat16, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: n_first, unit_flag: false, resident: a, l1_layout: by_stage},
   measured: {time_us: 12.565, cube_us: 0.853, mte1_us: 0.567, mte2_us: 5.54, fixpipe_us: 1.177, scalar_us: 1.292, tiling: exact, fold: 4, source: *s17}}
- {name: mxtut-128x81920x4096-s0, chip: '950', m: 128, n: 81920, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 1024], l0_tile: [256, 256, 256], scale_k: 1024, l1a_stages: 1, l1b_stages: 1, l0a_stages: 1, l0b_stages: 1, l0c_stages: 1, order: m_first, unit_flag: false},
   measured: {time_us: 202.06, tiling: exact, fold: 0, source: &s18 "hicann/cann-samples@a934ed9:Samples/2_Performance/matmul_story/docs/images/perf_demo_steps.png"}}
- {name: mxtut-128x81920x4096-s1, chip: '950', m: 128, n: 81920, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: m_first, unit_flag: false},
   measured: {time_us: 143.21, tiling: exact, fold: 0, source: *s18}}
- {name: mxtut-128x81920x4096-s2, chip: '950', m: 128, n: 81920, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false},
   measured: {time_us: 141.74, tiling: exact, fold: 0, source: *s18}}
- {name: mxtut-128x81920x4096-s3, chip: '950', m: 128, n: 81920, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false, tail_split: [1, 2]},
   measured: {time_us: 141.21, tiling: exact, fold: 0, source: *s18}}
- {name: mxtut-128x81920x4096-s4, chip: '950', m: 128, n: 81920, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2]},
   measured: {time_us: 141.13, tiling: exact, fold: 0, source: *s18}}
- {name: mxtut-128x81920x4096-s5, chip: '950', m: 128, n: 81920, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2], l1_layout: by_stage},
   measured: {time_us: 140.17, tiling: exact, fold: 0, source: *s18}}
- {name: mxtut-4096x4096x1024-s0, chip: '950', m: 4096, n: 4096, k: 1024, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 1024], l0_tile: [256, 256, 256], scale_k: 1024, l1a_stages: 1, l1b_stages: 1, l0a_stages: 1, l0b_stages: 1, l0c_stages: 1, order: m_first, unit_flag: false},
   measured: {time_us: 56.7, tiling: exact, fold: 1, source: *s18}}
- {name: mxtut-4096x4096x1024-s1, chip: '950', m: 4096, n: 4096, k: 1024, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: m_first, unit_flag: false},
   measured: {time_us: 35.91, tiling: exact, fold: 1, source: *s18}}
- {name: mxtut-4096x4096x1024-s2, chip: '950', m: 4096, n: 4096, k: 1024, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false},
   measured: {time_us: 35.89, tiling: exact, fold: 1, source: *s18}}
- {name: mxtut-4096x4096x1024-s3, chip: '950', m: 4096, n: 4096, k: 1024, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false, tail_split: [1, 2]},
   measured: {time_us: 35.63, tiling: exact, fold: 1, source: *s18}}
- {name: mxtut-4096x4096x1024-s4, chip: '950', m: 4096, n: 4096, k: 1024, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2]},
   measured: {time_us: 29.57, tiling: exact, fold: 1, source: *s18}}
- {name: mxtut-4096x4096x1024-s5, chip: '950', m: 4096, n: 4096, k: 1024, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2], l1_layout: by_stage},
   measured: {time_us: 28.44, tiling: exact, fold: 1, source: *s18}}
- {name: mxtut-8448x4096x4096-s0, chip: '950', m: 8448, n: 4096, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 1024], l0_tile: [256, 256, 256], scale_k: 1024, l1a_stages: 1, l1b_stages: 1, l0a_stages: 1, l0b_stages: 1, l0c_stages: 1, order: m_first, unit_flag: false},
   measured: {time_us: 408.5, tiling: exact, fold: 2, source: *s18}}
- {name: mxtut-8448x4096x4096-s1, chip: '950', m: 8448, n: 4096, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: m_first, unit_flag: false},
   measured: {time_us: 205.86, tiling: exact, fold: 2, source: *s18}}
- {name: mxtut-8448x4096x4096-s2, chip: '950', m: 8448, n: 4096, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false},
   measured: {time_us: 197.1, tiling: exact, fold: 2, source: *s18}}
- {name: mxtut-8448x4096x4096-s3, chip: '950', m: 8448, n: 4096, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: false, tail_split: [1, 2]},
   measured: {time_us: 193.16, tiling: exact, fold: 2, source: *s18}}
- {name: mxtut-8448x4096x4096-s4, chip: '950', m: 8448, n: 4096, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2]},
   measured: {time_us: 182.1, tiling: exact, fold: 2, source: *s18}}
- {name: mxtut-8448x4096x4096-s5, chip: '950', m: 8448, n: 4096, k: 4096, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 512], l0_tile: [256, 256, 256], scale_k: 512, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2], l1_layout: by_stage},
   measured: {time_us: 181.45, tiling: exact, fold: 2, source: *s18}}
- {name: mxtut-scale1024, chip: '950', m: 128, n: 4096, k: 8192, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [128, 128, 1024], l0_tile: [128, 128, 512], scale_k: 1024, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2], l1_layout: by_stage},
   measured: {time_us: 39.53, mte2_us: 34.4, tiling: exact, fold: 4, source: &s19 "hicann/cann-samples@a934ed9:Samples/2_Performance/matmul_story/docs/quant_matmul_mxfp4_tutorials.md"}}
- {name: mxtut-scale8192, chip: '950', m: 128, n: 4096, k: 8192, a: mxfp4_e2m1, b: {dtype: mxfp4_e2m1, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, l1_tile: [128, 128, 1024], l0_tile: [128, 128, 512], scale_k: 8192, l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: [1, 2], l1_layout: by_stage},
   measured: {time_us: 36.76, mte2_us: 31.27, tiling: exact, fold: 4, source: *s19}}
- {name: cat-bal2-a, chip: 910B3, m: 20, n: 6144, k: 16384, a: float16, b: {dtype: float16, format: NZ}, c: float16,
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, preload: true, shuffle_k: true},
   measured: {time_us: 181.4, tiling: exact, fold: 1, source: &s20 "hicann/catlass@0dfcf9df:docs/zh/1_Practice/11_matmul_optimization.md"}}
- {name: cat-bal2-b, chip: 910B3, m: 20, n: 6144, k: 16384, a: float16, b: {dtype: float16, format: NZ}, c: float16,
   schedule: {template: block, used_core_num: 20, l1_tile: [32, 320, 128], l0_tile: [32, 320, 32], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, preload: true, shuffle_k: true},
   measured: {time_us: 139.6, tiling: exact, fold: 1, source: *s20}}
- {name: cat-bal2nd-a, chip: 910B3, m: 20, n: 6144, k: 16384, a: float16, b: float16, c: float16,
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, preload: true, shuffle_k: true},
   measured: {time_us: 238.8, tiling: partial, fold: 1, source: *s20}}
- {name: cat-bal2nd-b, chip: 910B3, m: 20, n: 6144, k: 16384, a: float16, b: float16, c: float16,
   schedule: {template: block, used_core_num: 20, l1_tile: [32, 320, 128], l0_tile: [32, 320, 32], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, preload: true, shuffle_k: true},
   measured: {time_us: 252.4, tiling: partial, fold: 1, source: *s20}}
- {name: cat-swz-31, chip: 910B3, m: 160, n: 6144, k: 2048, a: float16, b: {dtype: float16, format: NZ}, c: float16,
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: true, preload: true, shuffle_k: true},
   measured: {time_us: 40.6, tiling: exact, fold: 4, source: *s20}}
- {name: cat-swz-41, chip: 910B3, m: 160, n: 6144, k: 2048, a: float16, b: {dtype: float16, format: NZ}, c: float16,
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 4, order_direction: 1, unit_flag: true, preload: true, shuffle_k: true},
   measured: {time_us: 35.3, tiling: exact, fold: 4, source: *s20}}
- {name: cat-swz-2048x2048x256, chip: '950', m: 2048, n: 2048, k: 256, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: true},
   measured: {time_us: 11.95, tiling: partial, fold: 2, source: &s21 "hicann/catlass@0dfcf9df:docs/zh/2_Design/01_kernel_design/05_aswt.md"}}
- {name: cat-aswt-2048x2048x256, chip: '950', m: 2048, n: 2048, k: 256, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 12.09, tiling: partial, fold: 2, source: *s21}}
- {name: cat-swz-2208x2048x512, chip: '950', m: 2208, n: 2048, k: 512, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true},
   measured: {time_us: 22.07, tiling: partial, fold: 3, source: *s21}}
- {name: cat-aswt-2208x2048x512, chip: '950', m: 2208, n: 2048, k: 512, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 18.65, tiling: partial, fold: 3, source: *s21}}
- {name: cat-swz-1024x2368x1024, chip: '950', m: 1024, n: 2368, k: 1024, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: true},
   measured: {time_us: 26.18, tiling: partial, fold: 3, source: *s21}}
- {name: cat-aswt-1024x2368x1024, chip: '950', m: 1024, n: 2368, k: 1024, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 19.82, tiling: partial, fold: 3, source: *s21}}
- {name: cat-swz-1024x2368x2048, chip: '950', m: 1024, n: 2368, k: 2048, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: true},
   measured: {time_us: 45.88, tiling: partial, fold: 0, source: *s21}}
- {name: cat-aswt-1024x2368x2048, chip: '950', m: 1024, n: 2368, k: 2048, a: float16, b: float16, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 34.25, tiling: partial, fold: 0, source: *s21}}
- {name: cat-fixgm-567x488x399, chip: '950', m: 567, n: 488, k: 399, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 6.53, tiling: exact, fold: 0, source: &s22 "hicann/catlass@0dfcf9df:examples/46_ascend950_matmul_fixpipe_opti/46_ascend950_matmul_fixpipe_opti.md"}}
- {name: cat-fixub-567x488x399, chip: '950', m: 567, n: 488, k: 399, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto, handoff: ub},
   measured: {time_us: 6.34, tiling: exact, fold: 0, source: *s22}}
- {name: cat-fixgm-2058x2038x256, chip: '950', m: 2058, n: 2038, k: 256, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 20.69, tiling: exact, fold: 2, source: *s22}}
- {name: cat-fixub-2058x2038x256, chip: '950', m: 2058, n: 2038, k: 256, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto, handoff: ub},
   measured: {time_us: 12.64, tiling: exact, fold: 2, source: *s22}}
- {name: cat-fixgm-2048x2048x256, chip: '950', m: 2048, n: 2048, k: 256, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 11.97, tiling: exact, fold: 2, source: *s22}}
- {name: cat-fixub-2048x2048x256, chip: '950', m: 2048, n: 2048, k: 256, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto, handoff: ub},
   measured: {time_us: 12.09, tiling: exact, fold: 2, source: *s22}}
- {name: cat-fixgm-2048x2038x256, chip: '950', m: 2048, n: 2038, k: 256, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto},
   measured: {time_us: 19.09, tiling: exact, fold: 1, source: *s22}}
- {name: cat-fixub-2048x2038x256, chip: '950', m: 2048, n: 2038, k: 256, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 32, l1_tile: [256, 256, 128], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: aswt, order_window: 4, unit_flag: true, tail_split: auto, handoff: ub},
   measured: {time_us: 12.35, tiling: exact, fold: 1, source: *s22}}
- {name: cat-basic-4096x4096x8000, chip: 910B2, m: 4096, n: 4096, k: 8000, a: float16, b: float16, c: float16,
   schedule: {template: block, used_core_num: 24, l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true},
   measured: {time_us: 1231, tiling: exact, fold: 4, source: &s23 "hicann/catlass@0dfcf9df:examples/34_single_core_splitk_matmul/34_single_splitk_matmul.md"}}
- {name: cat-q-512x4096x1024, chip: 910B1, m: 512, n: 4096, k: 1024, a: int8, b: int8, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 24, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 33.26, tiling: partial, fold: 0, source: &s24 "hicann/catlass@0dfcf9df:examples/44_quant_matmul_full_loadA_tla/44_quant_matmul_full_loadA_tla.md"}}
- {name: cat-q-128x16384x1024, chip: 910B1, m: 128, n: 16384, k: 1024, a: int8, b: int8, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 24, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 38.68, tiling: partial, fold: 4, source: *s24}}
- {name: cat-qfull-128x16384x1024, chip: 910B1, m: 128, n: 16384, k: 1024, a: int8, b: int8, c: bfloat16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 24, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 1, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: false, shuffle_k: true, resident: a, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 37.05, tiling: partial, fold: 4, source: *s24}}
- {name: cat-q-512x8192x1024, chip: 910B1, m: 512, n: 8192, k: 1024, a: int8, b: int8, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 24, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 52.36, tiling: partial, fold: 3, source: *s24}}
- {name: cat-qbase-128x256x1024, chip: 910B3, m: 128, n: 256, k: 1024, a: int8, b: {dtype: int8, transposed: true}, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 18.64, tiling: exact, fold: 2, source: &s25 "hicann/catlass@0dfcf9df:examples/52_quant_multi_core_splitk_matmul_tla/52_quant_multi_core_splitk_matmul_tla.md"}}
- {name: cat-qsplitk-128x256x1024, chip: 910B3, m: 128, n: 256, k: 1024, a: int8, b: {dtype: int8, transposed: true}, c: bfloat16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, split_k: 2, reduce: workspace},
   measured: {time_us: 18.11, tiling: exact, fold: 2, source: *s25}}
- {name: cat-qbase-128x256x8192, chip: 910B3, m: 128, n: 256, k: 8192, a: int8, b: {dtype: int8, transposed: true}, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 47.73, tiling: exact, fold: 0, source: *s25}}
- {name: cat-qsplitk-128x256x8192, chip: 910B3, m: 128, n: 256, k: 8192, a: int8, b: {dtype: int8, transposed: true}, c: bfloat16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, split_k: 16, reduce: workspace},
   measured: {time_us: 20.01, tiling: exact, fold: 0, source: *s25}}
- {name: cat-qbase-128x256x16384, chip: 910B3, m: 128, n: 256, k: 16384, a: int8, b: {dtype: int8, transposed: true}, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 78.52, tiling: exact, fold: 3, source: *s25}}
- {name: cat-qsplitk-128x256x16384, chip: 910B3, m: 128, n: 256, k: 16384, a: int8, b: {dtype: int8, transposed: true}, c: bfloat16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, split_k: 20, reduce: workspace},
   measured: {time_us: 23.83, tiling: exact, fold: 3, source: *s25}}
- {name: cat-qbase-256x1024x16384, chip: 910B3, m: 256, n: 1024, k: 16384, a: int8, b: {dtype: int8, transposed: true}, c: float16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 1, unit_flag: false, preload: true, shuffle_k: true, handoff: gm, vector_per_cube: 2, workspace_slots: 2},
   measured: {time_us: 77.35, tiling: exact, fold: 1, source: *s25}}
- {name: cat-qsplitk-256x1024x16384, chip: 910B3, m: 256, n: 1024, k: 16384, a: int8, b: {dtype: int8, transposed: true}, c: bfloat16, epilogue: [dequant, per_token_scale],
   schedule: {template: block, used_core_num: 20, l1_tile: [128, 256, 512], l0_tile: [128, 256, 128], l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2, l0c_stages: 1, order: swizzle, order_window: 3, order_direction: 0, unit_flag: true, split_k: 2, reduce: workspace},
   measured: {time_us: 51.41, tiling: exact, fold: 1, source: *s25}}
- {name: pto-fp16-1536, chip: A3, m: 1536, n: 1536, k: 1536, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 24, single_core_m: 384, single_core_n: 256, single_core_k: 1536, base_m: 128, base_n: 256, base_k: 64, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, depth_a1: 8, depth_b1: 8, db_l0a: 2, db_l0b: 2, db_l0c: 1, unit_flag: false},
   measured: {time_us: 38.8, tiling: partial, fold: 3, source: &s26 "hw-native-sys/pto-isa@3186c381:kernels/manual"}}
- {name: pto-fp16-6144, chip: A3, m: 6144, n: 6144, k: 6144, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 24, single_core_m: 1536, single_core_n: 1024, single_core_k: 6144, base_m: 128, base_n: 256, base_k: 64, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, depth_a1: 8, depth_b1: 8, db_l0a: 2, db_l0b: 2, db_l0c: 1, unit_flag: false},
   measured: {time_us: 1506.0, tiling: partial, fold: 4, source: *s26}}
- {name: pto-fp16-7680, chip: A3, m: 7680, n: 7680, k: 7680, a: float16, b: {dtype: float16, transposed: true}, c: float32,
   schedule: {template: block, used_core_num: 24, single_core_m: 1920, single_core_n: 1280, single_core_k: 7680, base_m: 128, base_n: 256, base_k: 64, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, depth_a1: 8, depth_b1: 8, db_l0a: 2, db_l0b: 2, db_l0c: 1, unit_flag: false},
   measured: {time_us: 3168.0, tiling: partial, fold: 0, source: *s26}}
- {name: pto-mxfp8-2048, chip: '950', m: 2048, n: 2048, k: 2048, a: mxfp8_e4m3, b: {dtype: mxfp8_e4m3, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, single_core_m: 512, single_core_n: 256, single_core_k: 2048, base_m: 128, base_n: 256, base_k: 128, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, depth_a1: 8, depth_b1: 8, db_l0a: 2, db_l0b: 2, db_l0c: 1, unit_flag: false},
   measured: {time_us: 38.3, tiling: partial, fold: 0, source: *s26}}
- {name: pto-mxfp8-6144, chip: '950', m: 6144, n: 6144, k: 6144, a: mxfp8_e4m3, b: {dtype: mxfp8_e4m3, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, single_core_m: 1536, single_core_n: 768, single_core_k: 6144, base_m: 128, base_n: 256, base_k: 128, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, depth_a1: 8, depth_b1: 8, db_l0a: 2, db_l0b: 2, db_l0c: 1, unit_flag: false},
   measured: {time_us: 602.0, tiling: partial, fold: 1, source: *s26}}
- {name: pto-mxfp8-8192, chip: '950', m: 8192, n: 8192, k: 8192, a: mxfp8_e4m3, b: {dtype: mxfp8_e4m3, transposed: true}, c: bfloat16,
   schedule: {template: block, used_core_num: 32, single_core_m: 2048, single_core_n: 1024, single_core_k: 8192, base_m: 128, base_n: 256, base_k: 128, step_m: 1, step_n: 1, step_ka: 4, step_kb: 4, depth_a1: 8, depth_b1: 8, db_l0a: 2, db_l0b: 2, db_l0c: 1, unit_flag: false},
   measured: {time_us: 1474.9, tiling: partial, fold: 2, source: *s26}}
