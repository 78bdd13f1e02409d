# docs/chips.md explains each field, and configs/ gives each number's origin.
format: 1
family: 310P
soc: Ascend310P3
arch: '2002'
coupled: true
cube_cores: 8
vectors_per_cube: 1
clock_mhz: 1060.0
features: [iterate_batch, nd_align, partial_sum, position_vecin, position_vecout]
matmul_types:
- a: [float16]
  b: [float16]
  bias: [float32]
  c: [float32, float16]
- a: [float16]
  b: [int8]
  bias: [float32]
  c: [float32]
- a: [int8]
  b: [int8]
  bias: [int32]
  c: [int32, float16, int8]
library: {template: mdl, order: m_first, tail_split: false, l2_window_share: 0.52, repack_unaligned: false, single_core_split_k: false}
accuracy:
  library: {runs: 13, median_percent: 16.0, p90_percent: 44.1}
l1_bytes: 1048576
l1_banks: 2
l0a_bytes: 65536
l0b_bytes: 65536
l0c_bytes: 262144
ub_bytes: 262144
bt_bytes: 0
fb_bytes: 0
mx_scale_bytes: 0
l0a_layout: zz
paths:
  gm_to_l1: {pipe: mte2, bytes_per_cycle: 101.0, setup_cycles: 20.4, latency_cycles: 151.0, request_cycles: 0.892, miss_cycles_per_kb: 8.84,
    misaligned_row_cycles: 18.0}
  gm_to_l0a: {pipe: mte2, bytes_per_cycle: 101.0, setup_cycles: 20.4, latency_cycles: 151.0, request_cycles: 0.892, miss_cycles_per_kb: 8.84,
    misaligned_row_cycles: 18.0}
  gm_to_l0b: {pipe: mte2, bytes_per_cycle: 101.0, setup_cycles: 20.4, latency_cycles: 151.0, request_cycles: 0.892, miss_cycles_per_kb: 8.84,
    misaligned_row_cycles: 18.0}
  gm_to_ub: {pipe: mte2, bytes_per_cycle: 101.0, setup_cycles: 20.4, latency_cycles: 151.0, request_cycles: 0.892, miss_cycles_per_kb: 8.84,
    misaligned_row_cycles: 18.0}
  l1_to_l0a: {pipe: mte1, bytes_per_cycle: 256.0, setup_cycles: 2.0, latency_cycles: 43.0}
  l1_to_l0b: {pipe: mte1, bytes_per_cycle: 128.0, setup_cycles: 2.0, latency_cycles: 43.0}
  l1_to_ub: {pipe: mte1, bytes_per_cycle: 128.0, latency_cycles: 30.0}
  l0c_to_ub: {pipe: vector, bytes_per_cycle: 256.0, latency_cycles: 30.0}
  ub_to_l0c: {pipe: vector, bytes_per_cycle: 512.0, latency_cycles: 30.0}
  ub_to_l1: {pipe: mte3, bytes_per_cycle: 256.0, latency_cycles: 30.0}
  ub_to_gm: {pipe: mte3, bytes_per_cycle: 114.0, setup_cycles: 18.0, latency_cycles: 150.0}
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256.0, latency_cycles: 23.0}
macs_per_cycle: {float16: 4096.0, int8: 8192.0}
hf32_fraction_bits: 11
mmad_setup_cycles: 6.44
mmad_latency_cycles: 54.0
vector_cycles_per_repeat: {default: 1.0, exp: 2.0, ln: 2.0, sqrt: 2.0, div: 4.0, reduce: 7.0, gelu: 15.0, silu: 8.0}
vector_setup_cycles: 2.0
vector_latency_cycles: 23.0
l2_bytes: 16777216
l2_fill_bytes: 512
l2_sector_bytes: 128
l2_slices: 8
l2_bytes_per_cycle: 112.0
l2_write_slowdown: 0.0
conflict_pitch_bytes: 32768
conflict_slowdown: 0.0
smallest_request_bytes: 128
nd2nz_request_bytes: 32
dram_gbps: 204.0
dram_efficiency: 0.8
dram_row_overhead_bytes: 99.1
dram_page_bytes: 2048
miss_latency_cycles: 247.0
atomic_slowdown: 0.5
queue_depth: 32
event_ids: 8
issue_cycles: 1.0
flag_cycles: 7.0
cross_core_cycles: 200.0
all_core_sync_cycles: 2000.0
scalar_cycles: {kernel_start: 642.0, matmul_init: 1000.0, matmul_init_static: 324.0, norm_step: 430.0, basic_block_step: 300.0,
  mdl_step: 160.0, mdl_panel: 220.0, static_step: 154.0, block_step: 45.0, tile: 800.0, tile_static: 300.0, copy_call: 20.0,
  message: 0.0, scaling: 60.0, access: 20.0}
cold_start_cycles: 1500.0
launch_us: 0.718
launch_per_core_us: 0.037
mixed_launch_us: 0.0
mixed_launch_per_core_us: 0.0
