# docs/chips.md explains each field, and configs/ gives each number's origin.
format: 2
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
vector_types:
- calls: [add, sub, mul, max, min, adds, muls, maxs, mins, create_vec_index]
  types: [int16, float16, int32, float32]
- calls: [exp, ln, sqrt, rsqrt, reciprocal, leaky_relu, fused_mul_add, fused_mul_add_relu, mul_add_dst, axpy, abs, div,
    compare, compare_scalar, select, reduce_sum, reduce_max, reduce_min, whole_reduce_sum, whole_reduce_max, whole_reduce_min,
    block_reduce_sum, block_reduce_max, block_reduce_min, pair_reduce_sum, sort32, mrg_sort]
  types: [float16, float32]
- calls: [relu]
  types: [float16, int32, float32]
- calls: [add_relu, sub_relu]
  types: [int16, float16, float32]
- calls: [compare, compare_scalar]
  types: [int32]
  modes: [eq]
- calls: [bitwise_not]
  types: [int16, uint16]
- calls: [bitwise_and, bitwise_or, shift_left, shift_right]
  types: [int16, uint16, int32, uint32]
- calls: [copy, duplicate, brcb, gather, gather_mask]
  types: [int16, uint16, float16, bfloat16, int32, uint32, float32]
- calls: [gatherb]
  types: [uint16, uint32]
- calls: [transpose]
  types: [int16, uint16, float16]
- calls: [transpose_nchw, trans_data_to_5hd]
  types: [int8, uint8, int16, uint16, float16, int32, uint32, float32]
- calls: [bilinear_interpolation]
  types: [float16]
- calls: [mul_add_dst, axpy]
  types: [float16]
  to: [float32]
- calls: [mul_cast]
  types: [float16]
  to: [int8, uint8]
- calls: [add_relu_cast, sub_relu_cast]
  types: [int16, float16]
  to: [int8]
- calls: [add_relu_cast, sub_relu_cast]
  types: [float32]
  to: [float16]
- calls: [cast_deq]
  types: [int16]
  to: [int8, uint8]
- calls: [cast, cast_deq, add_deq_relu]
  types: [int32]
  to: [float16]
- calls: [cast]
  types: [int4, int8, uint8]
  to: [float16]
  modes: [none]
- calls: [cast]
  types: [float16]
  to: [int4, int8, uint8]
  modes: [none, rint, floor, ceil, round, trunc]
- calls: [cast]
  types: [int16, bfloat16, float16]
  to: [float32]
  modes: [none]
- calls: [cast]
  types: [int32]
  to: [int16, int64]
  modes: [none]
- calls: [cast]
  types: [int64]
  to: [int32]
  modes: [none]
- calls: [cast]
  types: [int16]
  to: [float16]
  modes: [none, rint, floor, ceil, round, trunc]
- calls: [cast]
  types: [int32]
  to: [float32]
  modes: [none, rint, floor, ceil, round, trunc]
- calls: [cast]
  types: [float16]
  to: [int16, int32]
  modes: [rint, floor, ceil, round, trunc]
- calls: [cast]
  types: [bfloat16]
  to: [int32]
  modes: [rint, floor, ceil, round, trunc]
- calls: [cast]
  types: [float32]
  to: [float16]
  modes: [none, rint, floor, ceil, round, trunc, odd]
- calls: [cast]
  types: [float32]
  to: [int16, bfloat16, int32, float32, int64]
  modes: [rint, floor, ceil, round, trunc]
- calls: [cast]
  types: [int64]
  to: [float32]
  modes: [rint, floor, ceil, round, trunc]
vector_quirks: [keeps_masked_groups, bitwise_in_halves, reduces_in_scratch, sums_in_register, transposes_in_scratch, count_resets_mask,
  compares_whole_repeats]
atomic_types: [int8, int16, float16, bfloat16, int32, float32]
library: {template: mdl, order: diagonal, tail_split: false, l2_window_share: 0.52, repack_unaligned: true, single_core_split_k: true,
  stream_k: false, grouped_order: true, msd: true, broadcast_scale: true, matmul_v2: true}
accuracy:
  known_tilings: {runs: 39, median_percent: 4.2, p90_percent: 9.2}
  library: {runs: 404, median_percent: 8.2, p90_percent: 28.0}
  model_steps: {runs: 9, median_percent: 22.6, p90_percent: 41.2}
  gain: {runs: 83, median_percent: 5.5, p90_percent: 11.4}
l1_bytes: 524288
l1_reserved_bytes: 128
l1_banks: 2
l0a_bytes: 65536
l0b_bytes: 65536
l0c_bytes: 131072
ub_bytes: 196608
ub_scratch_bytes: 8192
ub_extra_bytes: 0
ub_banks: {groups: 16, banks_per_group: 3, run_bytes: 65536, reads_per_group: 1}
bt_bytes: 1024
fb_bytes: 2048
mx_scale_bytes: 0
l0a_layout: zz
paths:
  gm_to_l1: {pipe: mte2, bytes_per_cycle: 256.0, setup_cycles: 16.3, latency_cycles: 73.2, request_cycles: 3.0, miss_cycles_per_kb: 8.3,
    misaligned_row_cycles: 4.5}
  gm_to_l0a: {pipe: mte2, bytes_per_cycle: 128.0, setup_cycles: 16.3, latency_cycles: 73.2, request_cycles: 3.0, miss_cycles_per_kb: 8.3,
    misaligned_row_cycles: 4.5}
  gm_to_l0b: {pipe: mte2, bytes_per_cycle: 128.0, setup_cycles: 16.3, latency_cycles: 73.2, request_cycles: 3.0, miss_cycles_per_kb: 8.3,
    misaligned_row_cycles: 4.5}
  gm_to_ub: {pipe: mte2, bytes_per_cycle: 128.0, setup_cycles: 15.0, latency_cycles: 170.0, request_cycles: 3.5, miss_cycles_per_kb: 3.4,
    misaligned_row_cycles: 8.0}
  l1_to_l0a: {pipe: mte1, bytes_per_cycle: 256.0, setup_cycles: 2.0, latency_cycles: 43.0, bank_conflict_cycles_per_kb: 1.93}
  l1_to_l0b: {pipe: mte1, bytes_per_cycle: 128.0, setup_cycles: 2.0, latency_cycles: 43.0, bank_conflict_cycles_per_kb: 1.93}
  l1_to_bt: {pipe: mte1, bytes_per_cycle: 32.0, setup_cycles: 3.0, latency_cycles: 20.0}
  l1_to_fb: {pipe: fixpipe, bytes_per_cycle: 32.0, setup_cycles: 15.0}
  l1_to_gm: {pipe: mte3, bytes_per_cycle: 128.0, latency_cycles: 145.0}
  l0c_to_gm: {pipe: fixpipe, bytes_per_cycle: 128.0, latency_cycles: 174.0, request_cycles: 1.9, align_bytes: 128, misaligned_slowdown: 2.3}
  l0c_to_l1: {pipe: fixpipe, bytes_per_cycle: 128.0, latency_cycles: 30.0}
  ub_to_gm: {pipe: mte3, bytes_per_cycle: 78.1, setup_cycles: 18.0, latency_cycles: 145.0, align_bytes: 128, misaligned_row_cycles: 79.0}
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256.0, latency_cycles: 23.0}
macs_per_cycle: {float16: 4096.0, bfloat16: 4096.0, float32: 1024.0, hf32: 2048.0, int8: 8192.0, int4: 16384.0}
hf32_fraction_bits: 11
overflow_modes: [inf, saturate]
mmad_setup_cycles: 9.66
mmad_latency_cycles: 54.0
vector_cycles_per_repeat: {default: 1.0, mul_add_dst: 2.0, exp: 2.0, exp_16: 4.0, ln: 2.0, ln_16: 4.0, sqrt: 2.0, sqrt_16: 4.0,
  div: 4.0, reduce: 7.0, block_reduce: 1.0, block_reduce_16: 7.0, pair_reduce: 1.0, gather: 12.8, gatherb: 3.0, gather_mask: 2.0,
  sort: 16.0}
register_cycles_per_repeat: {}
vector_setup_cycles: 2.0
vector_latency_cycles: 20.0
vector_extra_latency_cycles: {exp: 8.0, ln: 10.0, div: 8.0, reduce: 55.0, block_reduce: 55.0}
vector_call_cycles: 3.0
l2_bytes: 201326592
l2_fill_bytes: 512
l2_sector_bytes: 128
l2_slices: 24
l2_bytes_per_cycle: 115.0
l2_write_slowdown: 0.227
conflict_pitch_bytes: 32768
conflict_slowdown: 0.83
smallest_request_bytes: 64
nd2nz_request_bytes: 512
dram_bytes: 68719476736
dram_gbps: 1760.0
dram_efficiency: 0.89
dram_row_overhead_bytes: 80.0
dram_page_bytes: 2048
dram_write_slowdown: 0.64
same_address_slowdown: 0.7
shared_miss_cycles_per_kb: 1.5
miss_latency_cycles: 220.0
dram_queue_cycles: 140.0
dram_queued_requests: 220.0
atomic_slowdown: 0.5
queue_depth: 32
event_ids: 8
issue_cycles: 1.0
flag_cycles: 7.0
cross_core_cycles: 240.0
all_core_sync_cycles: 1390.0
scalar_cycles: {kernel_start: 500.0, next_block: 500.0, library_start: 4000.0, block_init: 4500.0, matmul_init: 4600.0,
  matmul_init_static: 1500.0, norm_step: 424.0, basic_block_step: 300.0, mdl_step: 160.0, mdl_panel: 220.0, static_step: 214.0,
  block_step: 48.4, tile: 800.0, tile_static: 300.0, copy_call: 20.0, message: 600.0, scaling: 74.0, broadcast_scale: 40.0,
  group: 200.0, access: 10.0, attention_start: 6000.0, attention_task: 3000.0, attention_step: 1000.0, attention_mask: 600.0}
start_per_core_cycles: 165.0
mixed_start_cycles: 2400.0
launch_us: 0.45
launch_per_core_us: 0.04
system_counter_mhz: 50.0
links:
- {devices: 8, gbps: 196.0, efficiency: 0.7, latency_us: 0.5, launch_us: 10.0, mesh: true}
- {devices: 1024, gbps: 25.0, efficiency: 0.7, latency_us: 1.5, launch_us: 10.0}
host: {launch_gap_us: 0.913, step_us: 857.0, prefill_us: 27200.0, request_us: 30.0}
