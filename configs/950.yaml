# Ascend 950: MX and 8-bit floats, and direct paths between the cube core and its vector cores.
# Each number carries its unit in its key and its origin beside it: documented by the vendor, fitted to
# published silicon runs, or guessed. docs/chips.md explains the fields and names the sources.
format: 2
family: "950"
soc: Ascend950PR_9589
arch: "3510"
coupled: false
cube_cores: 32  # documented
vectors_per_cube: 2  # documented
clock_mhz: 1650  # documented
system_counter_mhz: 1000  # documented
features: [unit_flag, cross_core_flags, pipe_level_cross_wait, l2_bypass, gemv_optional, long_pitch,
  unaligned_nd_output, ib_share, basic_block, partial_sum, iterate_batch, batch_layouts, column_major,
  vector_format, nd_align, position_vecout, position_tscm, position_vecin, tscm_source, atomic_max_min,
  bfloat16_vector, load_2d_v2, load_3d_narrow_transpose, half_size_table_copies,
  fixpipe_c310, fixpipe_column_major, fixpipe_scaled_floats, mutex, vector_in_order, scalar_atomics]
matmul_types:
  - {a: [float32, hf32], b: [float32, hf32], bias: [float32, float16, bfloat16], c: [float32, float16, bfloat16]}
  - {a: [float16], b: [float16], bias: [float32, float16, bfloat16], c: [float32, float16, bfloat16]}
  - {a: [float16], b: [float16], bias: [float32], c: [int8]}
  - {a: [bfloat16], b: [bfloat16], bias: [float32], c: [float32, float16, bfloat16, int8]}
  - {a: [bfloat16], b: [bfloat16], bias: [float16], c: [float32, float16]}
  - {a: [bfloat16], b: [bfloat16], bias: [bfloat16], c: [float32, float16, bfloat16]}
  - {a: [int8], b: [int8], bias: [int32], c: [int32, float16, bfloat16, int8]}
  - {a: [float8_e4m3fn, float8_e5m2], b: [float8_e4m3fn, float8_e5m2], bias: [float32, float16, bfloat16], c: [float32, float16, bfloat16, float8_e4m3fn]}
  - {a: [hifloat8], b: [hifloat8], bias: [float32, float16, bfloat16], c: [float32, float16, bfloat16, hifloat8]}
  - {a: [mxfp4_e2m1, mxfp4_e1m2], b: [mxfp4_e2m1, mxfp4_e1m2], bias: [float32, float16, bfloat16], c: [float32, float16, bfloat16]}
  - {a: [mxfp8_e4m3, mxfp8_e5m2], b: [mxfp8_e4m3, mxfp8_e5m2], bias: [float32, float16, bfloat16], c: [float32, float16, bfloat16]}
# What each vector call takes. Documented, on the calls' own pages.
vector_types:
  - calls: [add, sub, max, min, compare, compare_scalar, select, copy, duplicate, brcb, gather, gatherb, scatter,
      interleave, de_interleave,
      scalar_first, scalar_in_tensor]
    types: [int8, uint8, int16, uint16, float16, bfloat16, int32, uint32, float32, int64, uint64]
  - {calls: [adds, maxs, mins], types: [int8, uint8, int16, float16, bfloat16, int32, float32, int64, uint64]}
  - {calls: [mul], types: [int16, uint16, float16, bfloat16, int32, uint32, float32, int64, uint64]}
  - {calls: [muls, subs], types: [int16, float16, bfloat16, int32, float32, int64, uint64]}
  - {calls: [div, reduce_max, reduce_min], types: [int16, uint16, float16, int32, uint32, float32, int64, uint64]}
  - {calls: [divs, reciprocal, mul_add_dst, fused_mul_add_relu], types: [float16, float32, int64, uint64]}
  - {calls: [axpy, fused_mul_add], types: [float16, bfloat16, float32, int64, uint64]}
  - {calls: [add_relu, sub_relu], types: [int16, float16, float32, int64, uint64]}
  - {calls: [abs, neg, create_vec_index], types: [int8, int16, float16, int32, float32, int64]}
  - {calls: [relu], types: [float16, int32, float32, int64]}
  - calls: [exp, ln, sqrt, rsqrt, leaky_relu, prelu, abs_sub, exp_sub, block_reduce_sum, block_reduce_max,
      block_reduce_min, pair_reduce_sum, sort32, mrg_sort]
    types: [float16, float32]
  - {calls: [truncate], types: [float16, bfloat16, float32], modes: [rint, floor, ceil, round, trunc]}
  - {calls: [mull], types: [int32, uint32]}
  - calls: [bitwise_not, bitwise_and, bitwise_or, shift_left, shift_right, shift_by_tensor]
    types: [int8, uint8, int16, uint16, int32, uint32, int64, uint64]
  - {calls: [bitwise_not, bilinear_interpolation], types: [float16]}
  - {calls: [bitwise_not], types: [float32]}
  - {calls: [ands, ors], types: [int16, uint16, int64, uint64]}
  - {calls: [reduce_sum], types: [float16, int32, uint32, float32, int64, uint64]}
  - {calls: [whole_reduce_max, whole_reduce_min], types: [int16, uint16, float16, int32, uint32, float32]}
  - {calls: [whole_reduce_sum], types: [float16, int32, uint32, float32]}
  - {calls: [whole_reduce_sum], types: [int16], to: [int32]}
  - {calls: [whole_reduce_sum], types: [uint16], to: [uint32]}
  - {calls: [transpose], types: [int16, uint16, float16]}
  - calls: [transpose_nchw, trans_data_to_5hd, gather_mask]
    types: [int8, uint8, int16, uint16, float16, bfloat16, int32, uint32, float32]
  - {calls: [copy, duplicate, transpose_nchw], types: [hifloat8, float8_e4m3fn, float8_e5m2, float8_e8m0]}
  - {calls: [mul_add_dst, axpy, exp_sub], types: [float16], to: [float32]}
  - {calls: [mul_cast], types: [float16], to: [int8, uint8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [int16, float16], to: [int8]}
  - {calls: [add_relu_cast, sub_relu_cast, muls_cast], types: [float32], to: [float16]}
  - {calls: [mul_cast, add_relu_cast, sub_relu_cast], types: [int64], to: [int32, float32]}
  - {calls: [cast_deq], types: [int16], to: [int8, uint8]}
  - {calls: [cast, cast_deq, add_deq_relu], types: [int32], to: [float16]}
  - {calls: [cast], types: [int4], to: [int16, float16, bfloat16], modes: [none]}
  - {calls: [cast], types: [int8], to: [int16, float16, int32], modes: [none]}
  - {calls: [cast], types: [uint8], to: [uint16, float16, uint32], modes: [none]}
  - {calls: [cast], types: [mxfp4_e2m1, mxfp4_e1m2], to: [bfloat16], modes: [none]}
  - {calls: [cast], types: [hifloat8], to: [float16, float32], modes: [none]}
  - {calls: [cast], types: [float8_e4m3fn, float8_e5m2], to: [float32], modes: [none]}
  - {calls: [cast], types: [int16], to: [int4, uint8, int32, uint32], modes: [none]}
  - {calls: [cast], types: [uint16], to: [uint8, uint32], modes: [none]}
  - {calls: [cast], types: [int32, uint32], to: [uint8, int16, uint16], modes: [none]}
  - {calls: [cast], types: [float16], to: [int4, int8, uint8], modes: [none, rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [float16], to: [bfloat16], modes: [rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [bfloat16], to: [mxfp4_e2m1, mxfp4_e1m2, float16], modes: [rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [float16, float32], to: [hifloat8], modes: [round, hybrid]}
  - {calls: [cast], types: [float32], to: [float8_e4m3fn, float8_e5m2], modes: [rint]}
  - {calls: [cast], types: [int16, bfloat16, float16], to: [float32], modes: [none]}
  - {calls: [cast], types: [int32], to: [int16, int64], modes: [none]}
  - {calls: [cast], types: [int64], to: [int32], modes: [none]}
  - {calls: [cast], types: [int16], to: [float16], modes: [none, rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [int32], to: [float32], modes: [none, rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [float16], to: [int16, int32], modes: [rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [bfloat16], to: [int32], modes: [rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [float32], to: [float16], modes: [none, rint, floor, ceil, round, trunc, odd]}
  - calls: [cast]
    types: [float32]
    to: [int16, bfloat16, int32, float32, int64]
    modes: [rint, floor, ceil, round, trunc]
  - {calls: [cast], types: [int64], to: [float32], modes: [rint, floor, ceil, round, trunc]}
vector_quirks: [transposes_in_scratch, count_always_holds, outer_widths_by_count]
atomic_types: [int8, int16, float16, bfloat16, int32, float32]
library:
  template: block
  order: aswt
  tail_split: true
  l2_window_share: 0  # documented: the window order alone keeps reuse
  repack_unaligned: false
  single_core_split_k: false
  stream_k: true
  grouped_order: false

l1_bytes: 524288  # documented
l1_banks: 2  # documented
l0a_bytes: 65536  # documented
l0b_bytes: 65536  # documented
l0c_bytes: 262144  # documented
ub_bytes: 253952  # documented
ub_extra_bytes: 8192  # documented: UB has 256 KB, and the vendor's samples use all of it
ub_banks: {groups: 8, banks_per_group: 2, run_bytes: 256, reads_per_group: 2}  # documented
bt_bytes: 4096  # documented
fb_bytes: 4096  # documented
mx_scale_bytes: 4096  # documented
l0a_layout: nz

paths:
  gm_to_l1:
    pipe: mte2
    bytes_per_cycle: 256  # guessed: as on A2
    setup_cycles: 20.6  # fitted
    latency_cycles: 443  # fitted
    request_cycles: 0.544  # fitted
    miss_cycles_per_kb: 10.7  # fitted
    misaligned_row_cycles: 0.587  # fitted
  gm_to_ub:
    pipe: mte2
    bytes_per_cycle: 128  # guessed: as on A2
    setup_cycles: 26.4  # fitted
    latency_cycles: 245  # fitted
    request_cycles: 4.24  # fitted
    miss_cycles_per_kb: 4.48  # fitted
  l1_to_l0a:
    pipe: mte1
    bytes_per_cycle: 256  # documented
    setup_cycles: 1  # guessed
    latency_cycles: 26.1  # fitted
    transpose_4bit_slowdown: 1  # documented
    bank_conflict_cycles_per_kb: 0.789  # fitted
  l1_to_l0b:
    pipe: mte1
    bytes_per_cycle: 256  # documented
    setup_cycles: 1  # guessed
    latency_cycles: 26.1  # fitted
    transpose_4bit_slowdown: 1  # documented
    bank_conflict_cycles_per_kb: 0.789  # fitted
  l1_to_l0a_mx: {pipe: mte1, bytes_per_cycle: 32, setup_cycles: 20, latency_cycles: 25}  # documented; set-up guessed
  l1_to_l0b_mx: {pipe: mte1, bytes_per_cycle: 32, setup_cycles: 20, latency_cycles: 25}  # documented; set-up guessed
  l1_to_bt: {pipe: mte1, bytes_per_cycle: 32, latency_cycles: 20}  # documented
  l1_to_fb: {pipe: fixpipe, bytes_per_cycle: 32, latency_cycles: 20}  # documented
  l1_to_ub: {pipe: mte1, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  l0c_to_gm:
    pipe: fixpipe
    bytes_per_cycle: 128  # documented
    latency_cycles: 422  # fitted
    request_cycles: 0.943  # fitted
    align_bytes: 128  # documented
    misaligned_slowdown: 2.82  # fitted
  l0c_to_l1: {pipe: fixpipe, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  l0c_to_ub: {pipe: fixpipe, bytes_per_cycle: 256, latency_cycles: 30}  # documented; latency guessed
  ub_to_gm:
    pipe: mte3
    bytes_per_cycle: 98.1  # fitted
    setup_cycles: 18  # guessed
    latency_cycles: 278  # documented
  ub_to_l1: {pipe: mte3, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256, latency_cycles: 23}  # documented

macs_per_cycle:
  float16: 4096  # documented
  bfloat16: 4096  # documented
  float32: 256  # documented
  hf32: 2048  # documented
  int8: 8192  # documented
  float8_e4m3fn: 8192  # documented
  float8_e5m2: 8192  # documented
  hifloat8: 8192  # documented
  mxfp8_e4m3: 8192  # documented
  mxfp8_e5m2: 8192  # documented
  mxfp4_e2m1: 16384  # documented
  mxfp4_e1m2: 16384  # documented
hf32_fraction_bits: 10  # documented
overflow_modes: [inf, saturate]  # documented: the boundary tables' default, though SetCtrlSpr's page names the second
mmad_setup_cycles: 3  # fitted
mmad_latency_cycles: 92.1  # fitted
# One repeat is 256 bytes of the widest operand. `name_16` is the cost for 16-bit elements, where it differs.
vector_cycles_per_repeat:
  default: 1  # documented
  exp: 4  # documented
  exp_16: 8  # documented
  ln: 4  # documented
  ln_16: 8  # documented
  sqrt: 4  # documented
  sqrt_16: 8  # documented
  div: 4  # documented
  div_16: 8  # documented
  reduce: 1  # documented
  gather: 2  # documented: half a register a cycle
  gatherb: 2  # documented
  gather_mask: 5  # documented: the rate of Squeeze
  sort: 16  # documented: two records a cycle
# The same for the steps of a sequence that stays in registers, two of which issue in a cycle.
register_cycles_per_repeat:
  default: 0.5  # documented
  exp: 2  # documented
  ln: 2  # documented
  sqrt: 2  # documented
  div: 2  # documented
  reduce: 1  # documented: reductions issue one at a time
vector_setup_cycles: 12  # documented
vector_latency_cycles: 23  # documented
vector_call_cycles: 3  # guessed: as on A2

l2_bytes: 134217728  # documented
l2_fill_bytes: 128  # documented
l2_sector_bytes: 128  # documented
l2_slices: 32  # documented: one per cube core
l2_bytes_per_cycle: 120  # fitted
l2_write_slowdown: 0  # documented
conflict_pitch_bytes: 32768  # guessed
conflict_slowdown: 0  # guessed: no run shows one
smallest_request_bytes: 512  # guessed: no run shows a row cut finer
nd2nz_request_bytes: 512  # documented
dram_bytes: 137438953472  # documented
dram_gbps: 1760  # documented: 1.6 TB/s. Copies reach 1630 GB/s, so a TB is taken as 2^40 bytes, as on A2
dram_efficiency: 0.92  # fitted
dram_row_overhead_bytes: 15  # fitted
dram_page_bytes: 2048  # guessed
dram_write_slowdown: 0.403  # fitted
same_address_slowdown: 0.0654  # fitted
shared_miss_cycles_per_kb: 2.99  # fitted
miss_latency_cycles: 141  # fitted
dram_queue_cycles: 226  # fitted
dram_queued_requests: 417  # fitted
dram_load_window_cycles: 4000  # guessed: a few transfers of each core
dram_min_idle_share: 0.15  # guessed
atomic_slowdown: 0.5  # guessed

queue_depth: 32  # guessed
event_ids: 8  # documented
issue_cycles: 1  # guessed
flag_cycles: 7  # guessed: what a hand-over adds in single-buffered runs
cross_core_cycles: 264  # fitted
all_core_sync_cycles: 4010  # fitted
scalar_cycles:
  kernel_start: 476  # fitted
  next_block: 300  # guessed
  library_start: 2710  # fitted
  block_init: 2300  # fitted
  matmul_init: 5000  # fitted
  matmul_init_static: 1500  # guessed: as on A2
  norm_step: 420  # fitted
  basic_block_step: 300  # guessed
  mdl_step: 154  # fitted
  mdl_panel: 200  # guessed
  static_step: 156  # fitted
  block_step: 37.1  # fitted
  tile: 800  # guessed
  tile_static: 300  # guessed
  copy_call: 20  # guessed
  message: 300  # guessed
  scaling: 10  # guessed
  group: 355  # fitted
  access: 9  # guessed: a loop of two loads, an add and a store takes 30 cycles a round
  attention_start: 5960  # fitted
  attention_task: 775  # fitted
  attention_step: 408  # fitted
  attention_mask: 516  # fitted
start_per_core_cycles: 0  # guessed: no run shows it
mixed_start_cycles: 0  # guessed: no run shows it
launch_us: 0.773  # fitted
launch_per_core_us: 0  # guessed: profiles show the same launch on one core as on 32

# The error on silicon runs left out of the fit: docs/accuracy.md.
accuracy:
  known_tilings: {runs: 69, median_percent: 3.4, p90_percent: 10.8,  # measured
    short: {runs: 22, median_percent: 4.2, p90_percent: 31.8},  # measured
    long: {runs: 47, median_percent: 2.8, p90_percent: 9.2}}  # measured
  library: {runs: 52, median_percent: 2.5, p90_percent: 16.8,  # measured
    short: {runs: 16, median_percent: 11.2, p90_percent: 36.9},  # measured
    long: {runs: 36, median_percent: 1.6, p90_percent: 5.8}}  # measured
  weight_only: {runs: 17, median_percent: 6.3, p90_percent: 31.8,  # measured
    short: {runs: 9, median_percent: 5.3, p90_percent: 38.2},  # measured
    long: {runs: 8, median_percent: 6.4, p90_percent: 14.0}}  # measured
  attention: {runs: 44, median_percent: 14.1, p90_percent: 24.3,  # measured
    short: {runs: 11, median_percent: 15.3, p90_percent: 19.7},  # measured
    long: {runs: 33, median_percent: 11.6, p90_percent: 30.5}}  # measured
  row_operators: {runs: 33, median_percent: 5.5, p90_percent: 14.0,  # measured
    short: {runs: 25, median_percent: 5.5, p90_percent: 13.6},  # measured
    long: {runs: 8, median_percent: 10.5, p90_percent: 14.0}}  # measured
  kernels: {runs: 19, median_percent: 3.6, p90_percent: 23.4}  # measured
  gain: {runs: 170, median_percent: 2.9, p90_percent: 11.6}  # measured

# What joins devices, for `model`'s collectives. Documented, in the vendor's device profiles at 1e5a50b; later ones drop them.
links:
  - {devices: 8, gbps: 840, efficiency: 0.85, latency_us: 3, launch_us: 5}  # documented: a node
  - {devices: 128, gbps: 448, efficiency: 0.85, latency_us: 3, launch_us: 5}  # documented: a pod

# What a serving engine adds to `model`'s steps.
host: {launch_gap_us: 1, step_us: 1000, prefill_us: 25000, request_us: 30}  # guessed: about as on A2

# The other SoCs state only their differences.
variants:
  Ascend950DT_950x: {cube_cores: 8, l2_slices: 8, l2_bytes: 33554432, dram_gbps: 1000, dram_bytes: 25769803776}  # documented; dram_gbps guessed
  Ascend950DT_950y: {cube_cores: 8, l2_slices: 8, l2_bytes: 33554432, dram_gbps: 800, dram_bytes: 17179869184}  # documented; dram_gbps guessed
  Ascend950DT_9571: {cube_cores: 28, l2_slices: 28, dram_gbps: 4000, dram_bytes: 154618822656}  # documented; dram_gbps guessed
  Ascend950DT_9572: {cube_cores: 28, l2_slices: 28, dram_gbps: 4000, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9573: {cube_cores: 28, l2_slices: 28, l2_bytes: 117440512, dram_gbps: 3500, dram_bytes: 135291469824}  # documented; dram_gbps guessed
  Ascend950DT_9574: {cube_cores: 28, l2_slices: 28, l2_bytes: 117440512, dram_gbps: 3500, dram_bytes: 90194313216}  # documented; dram_gbps guessed
  Ascend950DT_9575: {cube_cores: 28, l2_slices: 28, dram_gbps: 3200, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9576: {cube_cores: 28, l2_slices: 28, dram_gbps: 3200, dram_bytes: 68719476736}  # documented; dram_gbps guessed
  Ascend950DT_9577: {cube_cores: 28, l2_slices: 28, l2_bytes: 117440512, dram_gbps: 2800, dram_bytes: 90194313216}  # documented; dram_gbps guessed
  Ascend950DT_9578: {cube_cores: 28, l2_slices: 28, l2_bytes: 117440512, dram_gbps: 2800, dram_bytes: 60129542144}  # documented; dram_gbps guessed
  Ascend950DT_9581: {dram_gbps: 4000, dram_bytes: 154618822656}  # documented
  Ascend950DT_9581x: {dram_gbps: 4000, dram_bytes: 154618822656}  # documented; dram_gbps guessed
  Ascend950DT_9582: {dram_gbps: 4000, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9582x: {dram_gbps: 4000, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9583: {l2_bytes: 117440512, dram_gbps: 3500, dram_bytes: 135291469824}  # documented; dram_gbps guessed
  Ascend950DT_9584: {l2_bytes: 117440512, dram_gbps: 3500, dram_bytes: 90194313216}  # documented; dram_gbps guessed
  Ascend950DT_9585: {dram_gbps: 3200, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9586: {dram_gbps: 3200, dram_bytes: 68719476736}  # documented; dram_gbps guessed
  Ascend950DT_9587: {l2_bytes: 117440512, dram_gbps: 2800, dram_bytes: 90194313216}  # documented; dram_gbps guessed
  Ascend950DT_9588: {l2_bytes: 117440512, dram_gbps: 2800, dram_bytes: 60129542144}  # documented; dram_gbps guessed
  Ascend950DT_9591: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800, dram_gbps: 4000, dram_bytes: 154618822656}  # documented; dram_gbps guessed
  Ascend950DT_9592: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800, dram_gbps: 4000, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9595: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800, dram_gbps: 3200, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950DT_9596: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800, dram_gbps: 3200, dram_bytes: 68719476736}  # documented; dram_gbps guessed
  Ascend950DT_95A1: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800, dram_gbps: 4000, dram_bytes: 154618822656}  # documented; dram_gbps guessed
  Ascend950DT_95A2: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800, dram_gbps: 4000, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950PR_950z: {cube_cores: 4, l2_slices: 4, l2_bytes: 16777216, dram_gbps: 220, dram_bytes: 25769803776}  # documented; dram_gbps guessed
  Ascend950PR_9579: {cube_cores: 28, l2_slices: 28, dram_gbps: 1400}  # documented; dram_gbps guessed: its runs stream 1270 GB/s at most
  Ascend950PR_957d: {cube_cores: 28, l2_slices: 28, l2_bytes: 100663296, dram_gbps: 1320, dram_bytes: 103079215104}  # documented; dram_gbps guessed
  Ascend950PR_958b: {l2_bytes: 117440512, dram_gbps: 1540, dram_bytes: 120259084288}  # documented; dram_gbps guessed
  Ascend950PR_9599: {cube_cores: 36, l2_slices: 36, clock_mhz: 1800}  # documented
