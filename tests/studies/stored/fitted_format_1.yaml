# Fitted to 6 measured runs by `ascend-sim calibrate`. The fitted constants:
#   paths.gm_to_l1.bytes_per_cycle: was 199
#   paths.gm_to_l1.setup_cycles: was 16.3
#   paths.gm_to_l1.latency_cycles: was 73.2
#   paths.gm_to_l1.request_cycles: was 2.61
#   paths.gm_to_l1.miss_cycles_per_kb: was 9.4
#   paths.l0c_to_gm.bytes_per_cycle: was 150
#   paths.l0c_to_gm.latency_cycles: was 174
#   paths.l0c_to_gm.request_cycles: was 2.42
#   paths.l1_to_l0a.bank_conflict_cycles_per_kb: was 1.93
#   paths.l1_to_l0b.bank_conflict_cycles_per_kb: was 1.93
#   miss_latency_cycles: was 355
#   scalar_cycles.kernel_start: was 3100
#   scalar_cycles.matmul_init_static: was 997
#   cold_start_cycles: was 3170
#   launch_us: was 1.12
#   launch_per_core_us: was 0.102
format: 1
family: A2
soc: Ascend910B3
arch: '2201'
coupled: false
cube_cores: 20
vectors_per_cube: 2
clock_mhz: 1800.0
features: [atomic_max_min, basic_block, batch_layouts, cross_core_flags, ib_share, iterate_batch, l2_bypass, nd_align,
  partial_sum, position_co1, position_tscm, position_vecin, position_vecout, unaligned_nd_output, unit_flag, vector_format]
matmul_types:
- a: [float32, hf32]
  b: [float32, hf32]
  bias: [float32, float16]
  c: [float32, float16, bfloat16]
- a: [float16]
  b: [float16]
  bias: [float32]
  c: [float32, float16, bfloat16, int8]
- a: [float16]
  b: [float16]
  bias: [float16]
  c: [float32, float16, bfloat16]
- a: [bfloat16]
  b: [bfloat16]
  bias: [float32]
  c: [float32, float16, bfloat16, int8]
- a: [bfloat16]
  b: [bfloat16]
  bias: [float16]
  c: [float32, float16]
- a: [int8]
  b: [int8]
  bias: [int32]
  c: [int32, float16, int8]
- a: [int4]
  b: [int4]
  bias: [int32]
  c: [int32, float16]
library: {template: mdl, order: diagonal, tail_split: false, l2_window_share: 0.52, repack_unaligned: true, single_core_split_k: true}
accuracy:
  library: {runs: 6, median_percent: 3.8, p90_percent: 9.8}
l1_bytes: 524288
l1_banks: 2
l0a_bytes: 65536
l0b_bytes: 65536
l0c_bytes: 131072
ub_bytes: 196608
bt_bytes: 1024
fb_bytes: 2048
mx_scale_bytes: 0
l0a_layout: zz
paths:
  gm_to_l1: {pipe: mte2, bytes_per_cycle: 199.0, setup_cycles: 16.4, latency_cycles: 73.3, request_cycles: 2.61, miss_cycles_per_kb: 9.42,
    misaligned_row_cycles: 9.6}
  gm_to_l0a: {pipe: mte2, bytes_per_cycle: 128.0, setup_cycles: 16.3, latency_cycles: 73.2, request_cycles: 2.61, miss_cycles_per_kb: 9.4,
    misaligned_row_cycles: 9.6}
  gm_to_l0b: {pipe: mte2, bytes_per_cycle: 128.0, setup_cycles: 16.3, latency_cycles: 73.2, request_cycles: 2.61, miss_cycles_per_kb: 9.4,
    misaligned_row_cycles: 9.6}
  gm_to_ub: {pipe: mte2, bytes_per_cycle: 128.0, setup_cycles: 18.0, latency_cycles: 500.0, request_cycles: 3.0, miss_cycles_per_kb: 9.0,
    misaligned_row_cycles: 8.0}
  l1_to_l0a: {pipe: mte1, bytes_per_cycle: 256.0, setup_cycles: 2.0, latency_cycles: 43.0, bank_conflict_cycles_per_kb: 1.93}
  l1_to_l0b: {pipe: mte1, bytes_per_cycle: 128.0, setup_cycles: 2.0, latency_cycles: 43.0, bank_conflict_cycles_per_kb: 1.93}
  l1_to_bt: {pipe: mte1, bytes_per_cycle: 32.0, setup_cycles: 3.0, latency_cycles: 20.0}
  l1_to_fb: {pipe: fixpipe, bytes_per_cycle: 32.0, setup_cycles: 15.0}
  l1_to_gm: {pipe: mte3, bytes_per_cycle: 128.0, latency_cycles: 145.0}
  l0c_to_gm: {pipe: fixpipe, bytes_per_cycle: 150.0, latency_cycles: 175.0, request_cycles: 2.46, align_bytes: 128, misaligned_slowdown: 1.02}
  l0c_to_l1: {pipe: fixpipe, bytes_per_cycle: 128.0, latency_cycles: 30.0}
  ub_to_gm: {pipe: mte3, bytes_per_cycle: 78.1, setup_cycles: 18.0, latency_cycles: 145.0, align_bytes: 128, misaligned_row_cycles: 79.0}
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256.0, latency_cycles: 23.0}
macs_per_cycle: {float16: 4096.0, bfloat16: 4096.0, float32: 1024.0, hf32: 2048.0, int8: 8192.0, int4: 16384.0}
hf32_fraction_bits: 11
mmad_setup_cycles: 9.66
mmad_latency_cycles: 54.0
vector_cycles_per_repeat: {default: 1.0, add: 2.0, sub: 2.0, mul: 2.0, add_16: 1.0, sub_16: 1.0, mul_16: 1.0, mul_add_dst: 2.0,
  exp: 2.0, exp_16: 4.0, ln: 2.0, sqrt: 2.0, div: 4.0, reduce: 7.0, gelu: 14.5, silu: 8.0}
vector_setup_cycles: 2.0
vector_latency_cycles: 23.0
l2_bytes: 201326592
l2_fill_bytes: 512
l2_sector_bytes: 128
l2_slices: 24
l2_bytes_per_cycle: 113.0
l2_write_slowdown: 0.227
conflict_pitch_bytes: 32768
conflict_slowdown: 0.646
smallest_request_bytes: 64
nd2nz_request_bytes: 512
dram_gbps: 1600.0
dram_efficiency: 0.996
dram_row_overhead_bytes: 120.0
dram_page_bytes: 2048
miss_latency_cycles: 364.0
atomic_slowdown: 0.5
queue_depth: 32
event_ids: 8
issue_cycles: 1.0
flag_cycles: 7.0
cross_core_cycles: 240.0
all_core_sync_cycles: 1390.0
scalar_cycles: {kernel_start: 4050.0, matmul_init: 3770.0, matmul_init_static: 1160.0, norm_step: 424.0, basic_block_step: 300.0,
  mdl_step: 160.0, mdl_panel: 220.0, static_step: 214.0, block_step: 48.4, tile: 800.0, tile_static: 300.0, copy_call: 20.0,
  message: 600.0, scaling: 61.3, access: 20.0}
cold_start_cycles: 4180.0
launch_us: 1.31
launch_per_core_us: 0.142
mixed_launch_us: 4.72
mixed_launch_per_core_us: 0.0531
