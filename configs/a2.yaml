# Atlas A2: one cube core and two vector cores, joined only through global memory.
# Each number carries its unit in its key and its origin beside it: documented by the vendor, fitted to
# published silicon runs, or guessed. docs/chips.md explains the fields and names the sources.
format: 2
family: A2
soc: Ascend910B1
arch: "2201"
coupled: false
cube_cores: 24  # documented
vectors_per_cube: 2  # documented
clock_mhz: 1850  # documented
system_counter_mhz: 50  # documented
features: [unit_flag, cross_core_flags, l2_bypass, unaligned_nd_output, ib_share, basic_block, partial_sum,
  iterate_batch, batch_layouts, vector_format, nd_align, position_vecout, position_tscm, position_vecin,
  position_co1, atomic_max_min]
matmul_types:
  - {a: [float32, hf32], b: [float32, hf32], bias: [float32, float16], c: [float32, float16, bfloat16]}
  - {a: [float16], b: [float16], bias: [float32], c: [float32, float16, bfloat16, int8]}
  - {a: [float16], b: [float16], bias: [float16], c: [float32, float16, bfloat16]}
  - {a: [bfloat16], b: [bfloat16], bias: [float32], c: [float32, float16, bfloat16, int8]}
  - {a: [bfloat16], b: [bfloat16], bias: [float16], c: [float32, float16]}
  - {a: [int8], b: [int8], bias: [int32], c: [int32, float16, int8]}
  - {a: [int4], b: [int4], bias: [int32], c: [int32, float16]}
# What each vector call takes. Documented, on the calls' own pages.
vector_types:
  - calls: [add, sub, mul, max, min, adds, muls, maxs, mins, create_vec_index]
    types: [int16, float16, int32, float32]
  - calls: [exp, ln, sqrt, rsqrt, reciprocal, leaky_relu, fused_mul_add, fused_mul_add_relu, mul_add_dst, axpy, abs,
      div, compare, compare_scalar, select, reduce_sum, reduce_max, reduce_min, whole_reduce_sum, whole_reduce_max,
      whole_reduce_min, block_reduce_sum, block_reduce_max, block_reduce_min, pair_reduce_sum, sort32, mrg_sort]
    types: [float16, float32]
  - {calls: [relu], types: [float16, int32, float32]}
  - {calls: [add_relu, sub_relu], types: [int16, float16, float32]}
  - {calls: [compare, compare_scalar], types: [int32], modes: [eq]}
  - {calls: [bitwise_not], types: [int16, uint16]}
  - {calls: [bitwise_and, bitwise_or, shift_left, shift_right], types: [int16, uint16, int32, uint32]}
  - calls: [copy, duplicate, brcb, gather, gather_mask]
    types: [int16, uint16, float16, bfloat16, int32, uint32, float32]
  - {calls: [gatherb], types: [uint16, uint32]}
  - {calls: [transpose], types: [int16, uint16, float16]}
  - {calls: [transpose_nchw, trans_data_to_5hd], types: [int8, uint8, int16, uint16, float16, int32, uint32, float32]}
  - {calls: [bilinear_interpolation], types: [float16]}
  - {calls: [mul_add_dst, axpy], types: [float16], to: [float32]}
  - {calls: [mul_cast], types: [float16], to: [int8, uint8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [int16, float16], to: [int8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [float32], to: [float16]}
  - {calls: [cast_deq], types: [int16], to: [int8, uint8]}
  - {calls: [cast, cast_deq, add_deq_relu], types: [int32], to: [float16]}
  - {calls: [cast], types: [int4, int8, uint8], to: [float16], modes: [none]}
  - {calls: [cast], types: [float16], to: [int4, int8, uint8], modes: [none, rint, floor, ceil, round, trunc]}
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
vector_quirks: [compares_whole_repeats, keeps_masked_groups, bitwise_in_halves, count_resets_mask, reduces_in_scratch,
  sums_in_register, transposes_in_scratch]
atomic_types: [int8, int16, float16, bfloat16, int32, float32]
library:
  template: mdl
  order: diagonal
  tail_split: false
  l2_window_share: 0.52  # documented: 100 MiB of 192
  repack_unaligned: true
  single_core_split_k: true
  stream_k: false
  grouped_order: true
  msd: true
  broadcast_scale: true
  matmul_v2: true

l1_bytes: 524288  # documented
l1_reserved_bytes: 128  # documented
l1_banks: 2  # documented
l0a_bytes: 65536  # documented
l0b_bytes: 65536  # documented
l0c_bytes: 131072  # documented
ub_bytes: 196608  # documented
ub_scratch_bytes: 8192  # documented
ub_banks: {groups: 16, banks_per_group: 3, run_bytes: 65536, reads_per_group: 1}  # documented
bt_bytes: 1024  # documented
fb_bytes: 2048  # documented
mx_scale_bytes: 0  # documented
l0a_layout: zz

paths:
  gm_to_l1: &read
    pipe: mte2
    bytes_per_cycle: 256  # documented
    setup_cycles: 23.6  # fitted
    latency_cycles: 83.1  # fitted
    request_cycles: 2.75  # fitted
    miss_cycles_per_kb: 8.99  # fitted
    misaligned_row_cycles: 0.721  # fitted
  gm_to_l0a: {<<: *read, bytes_per_cycle: 128}  # documented
  gm_to_l0b: {<<: *read, bytes_per_cycle: 128}  # documented
  gm_to_ub:
    pipe: mte2
    bytes_per_cycle: 128  # documented
    setup_cycles: 19.6  # fitted
    latency_cycles: 122  # fitted
    request_cycles: 3.47  # fitted
    miss_cycles_per_kb: 4.72  # fitted
    misaligned_row_cycles: 8  # guessed
  l1_to_l0a:
    pipe: mte1
    bytes_per_cycle: 256  # documented
    setup_cycles: 2  # documented
    latency_cycles: 39.1  # fitted
    bank_conflict_cycles_per_kb: 2.2  # fitted
  l1_to_l0b:
    pipe: mte1
    bytes_per_cycle: 128  # documented
    setup_cycles: 2  # documented
    latency_cycles: 39.1  # fitted
    bank_conflict_cycles_per_kb: 2.2  # fitted
  l1_to_bt: {pipe: mte1, bytes_per_cycle: 32, setup_cycles: 3, latency_cycles: 20}  # documented
  l1_to_fb: {pipe: fixpipe, bytes_per_cycle: 32, setup_cycles: 15}  # documented
  l1_to_gm: {pipe: mte3, bytes_per_cycle: 128, latency_cycles: 145}  # documented
  l0c_to_gm:
    pipe: fixpipe
    bytes_per_cycle: 128  # documented
    latency_cycles: 172  # fitted
    request_cycles: 2.4  # fitted
    align_bytes: 128  # documented
    misaligned_slowdown: 2.24  # fitted
  l0c_to_l1: {pipe: fixpipe, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  ub_to_gm:
    pipe: mte3
    bytes_per_cycle: 84.1  # fitted
    setup_cycles: 18  # guessed
    latency_cycles: 145  # documented
    align_bytes: 128  # guessed
    misaligned_row_cycles: 68.6  # fitted
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256, latency_cycles: 23}  # documented

macs_per_cycle: {float16: 4096, bfloat16: 4096, float32: 1024, hf32: 2048, int8: 8192, int4: 16384}  # documented
hf32_fraction_bits: 11  # documented
overflow_modes: [inf, saturate]  # documented: the runtime starts in the first
mmad_setup_cycles: 8.31  # fitted
mmad_latency_cycles: 77.9  # fitted
# One repeat is 256 bytes of the widest operand. `name_16` is the cost for 16-bit elements, where it differs.
vector_cycles_per_repeat:
  default: 1  # documented
  mul_add_dst: 2  # documented
  exp: 2  # documented
  exp_16: 4  # documented
  ln: 2  # documented
  ln_16: 4  # documented
  sqrt: 2  # documented
  sqrt_16: 4  # documented
  div: 4  # documented: by the cost tables, though the API's page gives float32 2
  reduce: 7  # documented
  block_reduce: 1  # documented
  block_reduce_16: 7  # documented
  pair_reduce: 1  # documented
  gather: 12.8  # documented: five elements a cycle
  gatherb: 3  # documented
  gather_mask: 2  # documented
  sort: 16  # documented: two records a cycle
vector_setup_cycles: 2  # documented
vector_latency_cycles: 20  # documented: a lone call takes 22 cycles more than its repeats
vector_extra_latency_cycles:
  exp: 8  # documented
  ln: 10  # documented
  div: 8  # documented
  reduce: 55  # guessed: inferred from the vendor's timings of three ways to sum a row
  block_reduce: 55  # guessed: the same
vector_call_cycles: 3  # guessed: the instructions that set the mask and put it back

l2_bytes: 201326592  # documented
l2_fill_bytes: 512  # documented
l2_sector_bytes: 128  # documented
l2_slices: 24  # guessed: the 20-core parts read as fast
l2_bytes_per_cycle: 96.5  # fitted
l2_write_slowdown: 0.241  # fitted
conflict_pitch_bytes: 32768  # documented
conflict_slowdown: 0.82  # fitted
smallest_request_bytes: 64  # guessed: what rows at an odd pitch cost
nd2nz_request_bytes: 512  # documented
dram_bytes: 68719476736  # documented
dram_gbps: 1760  # documented: 1.6 TB/s, of 2^40 bytes
dram_efficiency: 0.865  # fitted
dram_row_overhead_bytes: 77.5  # fitted
dram_page_bytes: 2048  # guessed
dram_write_slowdown: 0.79  # fitted
same_address_slowdown: 0.685  # fitted
shared_miss_cycles_per_kb: 1.93  # fitted
miss_latency_cycles: 203  # fitted
dram_queue_cycles: 118  # fitted
dram_queued_requests: 127  # fitted
dram_load_window_cycles: 4000  # guessed: a few transfers of each core
dram_min_idle_share: 0.15  # guessed
atomic_slowdown: 0.5  # guessed

queue_depth: 32  # documented
event_ids: 8  # documented
issue_cycles: 1  # guessed
flag_cycles: 7  # guessed: what a hand-over adds in single-buffered runs
cross_core_cycles: 235  # fitted
all_core_sync_cycles: 1310  # fitted
scalar_cycles:
  kernel_start: 537  # fitted
  next_block: 500  # guessed
  library_start: 3250  # fitted
  block_init: 2550  # fitted
  matmul_init: 4380  # fitted
  matmul_init_static: 1460  # fitted
  norm_step: 411  # fitted
  basic_block_step: 300  # guessed
  mdl_step: 151  # fitted
  mdl_panel: 220  # guessed
  static_step: 207  # fitted
  block_step: 50.9  # fitted
  tile: 800  # guessed
  tile_static: 300  # guessed
  copy_call: 20  # guessed
  message: 600  # guessed
  scaling: 77.2  # fitted
  broadcast_scale: 52.6  # fitted
  group: 215  # fitted
  access: 10  # guessed: a loop of two loads, an add and a store takes 34 cycles a round
  attention_start: 2380  # fitted
  attention_task: 3500  # fitted
  attention_step: 847  # fitted
  attention_mask: 749  # fitted
start_per_core_cycles: 175  # fitted
mixed_start_cycles: 2750  # fitted
launch_us: 0.718  # fitted
launch_per_core_us: 0.0529  # fitted

# The error on silicon runs left out of the fit: docs/accuracy.md.
accuracy:
  known_tilings: {runs: 39, median_percent: 4.7, p90_percent: 13.2,  # measured
    long: {runs: 34, median_percent: 4.9, p90_percent: 13.6}}  # measured
  library: {runs: 223, median_percent: 5.3, p90_percent: 18.1,  # measured
    short: {runs: 19, median_percent: 9.9, p90_percent: 27.4},  # measured
    long: {runs: 204, median_percent: 5.1, p90_percent: 17.2}}  # measured
  library_v2: {runs: 230, median_percent: 8.5, p90_percent: 34.0,  # measured
    short: {runs: 49, median_percent: 11.2, p90_percent: 46.0},  # measured
    long: {runs: 181, median_percent: 7.9, p90_percent: 32.1}}  # measured
  weight_only: {runs: 16, median_percent: 8.2, p90_percent: 15.5,  # measured
    long: {runs: 14, median_percent: 7.8, p90_percent: 15.7}}  # measured
  attention: {runs: 167, median_percent: 7.4, p90_percent: 22.0,  # measured
    short: {runs: 11, median_percent: 13.2, p90_percent: 26.1},  # measured
    long: {runs: 156, median_percent: 7.2, p90_percent: 21.2}}  # measured
  row_operators: {runs: 109, median_percent: 15.0, p90_percent: 40.5,  # measured
    short: {runs: 79, median_percent: 15.9, p90_percent: 46.9},  # measured
    long: {runs: 30, median_percent: 12.7, p90_percent: 22.7}}  # measured
  kernels: {runs: 19, median_percent: 5.1, p90_percent: 14.1}  # measured
  model_steps: {runs: 9, median_percent: 21.5, p90_percent: 40.9}  # measured
  gain: {runs: 83, median_percent: 4.5, p90_percent: 10.8}  # measured

# What joins devices, for `model`'s collectives. Documented, in the vendor's device profiles, which mark
# the efficiencies and latencies as unconfirmed.
links:
  - {devices: 8, gbps: 196, efficiency: 0.7, latency_us: 0.5, launch_us: 10, mesh: true}  # documented: a node
  - {devices: 1024, gbps: 25, efficiency: 0.7, latency_us: 1.5, launch_us: 10}  # documented: between nodes

# What a serving engine adds to `model`'s steps. benchmarks/model_steps.py fits these, on A2 and A3 together.
host:
  launch_gap_us: 0.85  # fitted
  step_us: 769  # fitted
  prefill_us: 26800  # fitted
  request_us: 30  # guessed: a few passes over one row of logits

# The other SoCs state only their differences.
variants:
  Ascend910B2: {clock_mhz: 1800}  # documented
  Ascend910B2C: {clock_mhz: 1800}  # documented
  Ascend910B3: {cube_cores: 20, clock_mhz: 1800}  # documented
  Ascend910B4: {cube_cores: 20, clock_mhz: 1650, l2_bytes: 100663296, dram_gbps: 880, dram_bytes: 34359738368}  # documented; the clock is that of its profiles
  Ascend910B4-1: {cube_cores: 20, clock_mhz: 1650, l2_bytes: 176160768, dram_bytes: 34359738368}  # documented; the clock is that of its profiles
