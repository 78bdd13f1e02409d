# docs/chips.md explains each field, and configs/ gives each number's origin.
format: 1
family: '950'
soc: Ascend950PR_9589
arch: '3510'
coupled: false
cube_cores: 32
vectors_per_cube: 2
clock_mhz: 1650.0
features: [atomic_max_min, basic_block, batch_layouts, column_major, cross_core_flags, gemv_optional, ib_share, iterate_batch,
  l2_bypass, long_pitch, nd_align, partial_sum, pipe_level_cross_wait, position_tscm, position_vecin, position_vecout,
  tscm_source, unaligned_nd_output, unit_flag, vector_format]
matmul_types:
- a: [float32, hf32]
  b: [float32, hf32]
  bias: [float32, float16, bfloat16]
  c: [float32, float16, bfloat16]
- a: [float16]
  b: [float16]
  bias: [float32, float16, bfloat16]
  c: [float32, float16, bfloat16]
- a: [float16]
  b: [float16]
  bias: [float32]
  c: [int8]
- a: [bfloat16]
  b: [bfloat16]
  bias: [float32]
  c: [float32, float16, bfloat16, int8]
- a: [bfloat16]
  b: [bfloat16]
  bias: [float16]
  c: [float32, float16]
- a: [bfloat16]
  b: [bfloat16]
  bias: [bfloat16]
  c: [float32, float16, bfloat16]
- a: [int8]
  b: [int8]
  bias: [int32]
  c: [int32, float16, bfloat16, int8]
- a: [float8_e4m3fn, float8_e5m2]
  b: [float8_e4m3fn, float8_e5m2]
  bias: [float32, float16, bfloat16]
  c: [float32, float16, bfloat16, float8_e4m3fn]
- a: [hifloat8]
  b: [hifloat8]
  bias: [float32, float16, bfloat16]
  c: [float32, float16, bfloat16, hifloat8]
- a: [mxfp4_e2m1, mxfp4_e1m2]
  b: [mxfp4_e2m1, mxfp4_e1m2]
  bias: [float32, float16, bfloat16]
  c: [float32, float16, bfloat16]
- a: [mxfp8_e4m3, mxfp8_e5m2]
  b: [mxfp8_e4m3, mxfp8_e5m2]
  bias: [float32, float16, bfloat16]
  c: [float32, float16, bfloat16]
library: {template: block, order: aswt, tail_split: true, l2_window_share: 0.0, repack_unaligned: false, single_core_split_k: false}
accuracy:
  known_tilings: {runs: 69, median_percent: 2.9, p90_percent: 12.7}
  library: {runs: 52, median_percent: 3.9, p90_percent: 29.3}
  gain: {runs: 170, median_percent: 2.7, p90_percent: 16.9}
l1_bytes: 524288
l1_banks: 2
l0a_bytes: 65536
l0b_bytes: 65536
l0c_bytes: 262144
ub_bytes: 253952
bt_bytes: 4096
fb_bytes: 4096
mx_scale_bytes: 4096
l0a_layout: nz
paths:
  gm_to_l1: {pipe: mte2, bytes_per_cycle: 196.0, setup_cycles: 38.7, latency_cycles: 352.0, request_cycles: 0.35, miss_cycles_per_kb: 10.8,
    misaligned_row_cycles: 0.465}
  gm_to_ub: {pipe: mte2, bytes_per_cycle: 100.0, setup_cycles: 36.0, latency_cycles: 550.0, request_cycles: 0.67, miss_cycles_per_kb: 8.4}
  l1_to_l0a: {pipe: mte1, bytes_per_cycle: 256.0, setup_cycles: 1.0, latency_cycles: 25.0, transpose_4bit_slowdown: 1.0,
    bank_conflict_cycles_per_kb: 0.823}
  l1_to_l0b: {pipe: mte1, bytes_per_cycle: 256.0, setup_cycles: 1.0, latency_cycles: 25.0, transpose_4bit_slowdown: 1.0,
    bank_conflict_cycles_per_kb: 0.823}
  l1_to_l0a_mx: {pipe: mte1, bytes_per_cycle: 32.0, latency_cycles: 25.0}
  l1_to_l0b_mx: {pipe: mte1, bytes_per_cycle: 32.0, latency_cycles: 25.0}
  l1_to_bt: {pipe: mte1, bytes_per_cycle: 32.0, latency_cycles: 20.0}
  l1_to_fb: {pipe: fixpipe, bytes_per_cycle: 32.0, latency_cycles: 20.0}
  l1_to_ub: {pipe: mte1, bytes_per_cycle: 128.0, latency_cycles: 30.0}
  l0c_to_gm: {pipe: fixpipe, bytes_per_cycle: 103.0, latency_cycles: 537.0, request_cycles: 0.088, align_bytes: 128, misaligned_slowdown: 2.47}
  l0c_to_l1: {pipe: fixpipe, bytes_per_cycle: 128.0, latency_cycles: 30.0}
  l0c_to_ub: {pipe: fixpipe, bytes_per_cycle: 256.0, latency_cycles: 30.0}
  ub_to_gm: {pipe: mte3, bytes_per_cycle: 101.0, setup_cycles: 18.0, latency_cycles: 278.0}
  ub_to_l1: {pipe: mte3, bytes_per_cycle: 128.0, latency_cycles: 30.0}
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256.0, latency_cycles: 23.0}
macs_per_cycle: {float16: 4096.0, bfloat16: 4096.0, float32: 256.0, hf32: 2048.0, int8: 8192.0, float8_e4m3fn: 8192.0,
  float8_e5m2: 8192.0, hifloat8: 8192.0, mxfp8_e4m3: 8192.0, mxfp8_e5m2: 8192.0, mxfp4_e2m1: 16384.0, mxfp4_e1m2: 16384.0}
hf32_fraction_bits: 10
mmad_setup_cycles: 3.0
mmad_latency_cycles: 89.0
vector_cycles_per_repeat: {default: 1.0, add: 1.5, sub: 1.5, mul: 1.5, exp: 4.0, exp_16: 8.0, ln: 4.0, sqrt: 4.0, div: 4.0,
  div_16: 8.0, reduce: 7.0, gelu: 5.72, silu: 5.0}
vector_setup_cycles: 12.0
vector_latency_cycles: 23.0
l2_bytes: 134217728
l2_fill_bytes: 128
l2_sector_bytes: 128
l2_slices: 32
l2_bytes_per_cycle: 117.0
l2_write_slowdown: 0.0
conflict_pitch_bytes: 32768
conflict_slowdown: 0.0
smallest_request_bytes: 512
nd2nz_request_bytes: 512
dram_gbps: 1600.0
dram_efficiency: 0.909
dram_row_overhead_bytes: 15.3
dram_page_bytes: 2048
miss_latency_cycles: 241.0
atomic_slowdown: 0.5
queue_depth: 32
event_ids: 8
issue_cycles: 1.0
flag_cycles: 7.0
cross_core_cycles: 148.0
all_core_sync_cycles: 4590.0
scalar_cycles: {kernel_start: 1010.0, matmul_init: 920.0, matmul_init_static: 407.0, norm_step: 440.0, basic_block_step: 300.0,
  mdl_step: 153.0, mdl_panel: 200.0, static_step: 160.0, block_step: 36.6, tile: 800.0, tile_static: 300.0, copy_call: 20.0,
  message: 300.0, scaling: 10.0, access: 20.0}
cold_start_cycles: 1340.0
launch_us: 1.47
launch_per_core_us: 0.0
mixed_launch_us: 0.192
mixed_launch_per_core_us: 0.0
