# Ascend 310B (Atlas 200I/500 A2): one coupled core that has a Fixpipe.
# Each number carries its unit in its key and its origin beside it: documented by the vendor, fitted to
# published silicon runs, or guessed. docs/chips.md explains the fields and names the sources.
format: 2
family: 310B
soc: Ascend310B1
arch: "3002"
coupled: true
cube_cores: 1  # documented
vectors_per_cube: 1  # documented
clock_mhz: 1224  # documented
features: [unit_flag, unaligned_nd_output]
matmul_types:
  - {a: [float32, hf32], b: [float32, hf32], bias: [float32, float16], c: [float32, float16, bfloat16]}
  - {a: [float16], b: [float16], bias: [float32, float16], c: [float32, float16, bfloat16]}
  - {a: [bfloat16], b: [bfloat16], bias: [float32], c: [float32, float16, bfloat16]}
  - {a: [int8], b: [int8], bias: [int32], c: [int32, float16]}
# What each vector call takes. Documented, on the calls' own pages.
vector_types:
  - calls: [add, sub, mul, max, min, adds, muls, maxs, mins, create_vec_index]
    types: [int16, float16, int32, float32]
  - calls: [exp, ln, sqrt, rsqrt, reciprocal, leaky_relu, fused_mul_add, fused_mul_add_relu, mul_add_dst, axpy, div,
      add_relu, sub_relu, compare, select, reduce_sum, reduce_max, reduce_min, whole_reduce_sum, block_reduce_sum,
      block_reduce_max, block_reduce_min, pair_reduce_sum, sort32, mrg_sort]
    types: [float16, float32]
  - {calls: [whole_reduce_max, whole_reduce_min], types: [float16, float32], modes: [value_index, value]}
  - {calls: [abs], types: [int16, float16, float32]}
  - {calls: [relu], types: [float16, int32, float32]}
  - {calls: [bitwise_not, bitwise_and, bitwise_or], types: [int16, uint16]}
  - {calls: [shift_left, shift_right, mul_add_dst], types: [int16, uint16, int32, uint32]}
  - {calls: [compare_scalar, gather_mask], types: [int16, uint16, float16, int32, uint32, float32]}
  - {calls: [copy, duplicate], types: [int16, uint16, float16, bfloat16, int32, uint32, float32]}
  - {calls: [gather, scatter, trans_data_to_5hd], types: [int8, uint8, int16, uint16, float16, int32, uint32, float32]}
  - {calls: [gatherb], types: [int8, uint8, int16, uint16, float16, bfloat16, int32, uint32, float32, int64]}
  - {calls: [transpose], types: [int16, uint16, float16]}
  - {calls: [axpy], types: [float16], to: [float32]}
  - {calls: [mul_cast], types: [float16], to: [int8, uint8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [float16], to: [int8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [float32], to: [float16]}
  - {calls: [cast], types: [int8, uint8, int32], to: [float16], modes: [none]}
  - {calls: [cast], types: [float16], to: [int8, uint8], modes: [none, rint, floor, ceil, round, trunc]}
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
vector_quirks: [reduces_in_scratch, casts_int32_unscaled, count_always_holds]
atomic_types: [int16, float16, int32, float32]
library:
  template: mdl
  order: m_first
  tail_split: false
  l2_window_share: 0.52  # guessed: as on A2
  repack_unaligned: false
  single_core_split_k: false
  stream_k: false
  grouped_order: true

l1_bytes: 1048576  # documented
l1_banks: 2  # guessed
l0a_bytes: 65536  # documented
l0b_bytes: 65536  # documented
l0c_bytes: 131072  # documented
ub_bytes: 253952  # documented
bt_bytes: 1024  # documented
fb_bytes: 2048  # documented
mx_scale_bytes: 0  # documented
l0a_layout: zz

paths:
  gm_to_l1: &read
    pipe: mte2
    bytes_per_cycle: 256  # documented
    setup_cycles: 20  # guessed
    latency_cycles: 150  # guessed
    request_cycles: 1  # guessed
    miss_cycles_per_kb: 9  # guessed
    misaligned_row_cycles: 18  # guessed
  gm_to_l0a: *read
  gm_to_l0b: *read
  # One third-party 310B1 board copied 26 GB/s to UB from L2, and 10 GB/s from DRAM.
  gm_to_ub: {<<: *read, bytes_per_cycle: 24, miss_cycles_per_kb: 70}  # guessed
  # The platform file says twice these rates, as it wrongly does for A2.
  l1_to_l0a: {pipe: mte1, bytes_per_cycle: 256, setup_cycles: 2, latency_cycles: 43}  # guessed
  l1_to_l0b: {pipe: mte1, bytes_per_cycle: 128, setup_cycles: 2, latency_cycles: 43}  # guessed
  l1_to_ub: {pipe: mte1, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  l1_to_bt: {pipe: mte1, bytes_per_cycle: 32, latency_cycles: 20}  # guessed
  l1_to_fb: {pipe: fixpipe, bytes_per_cycle: 32, setup_cycles: 15}  # guessed
  l1_to_gm: {pipe: mte3, bytes_per_cycle: 128, latency_cycles: 150}  # guessed
  l0c_to_gm: {pipe: fixpipe, bytes_per_cycle: 128, latency_cycles: 150}  # guessed
  l0c_to_l1: {pipe: fixpipe, bytes_per_cycle: 128, latency_cycles: 30}  # guessed
  l0c_to_ub: {pipe: fixpipe, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  ub_to_l1: {pipe: mte3, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  ub_to_gm: {pipe: mte3, bytes_per_cycle: 128, setup_cycles: 18, latency_cycles: 150}  # documented; cycles guessed
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256, latency_cycles: 23}  # guessed

macs_per_cycle: {float16: 4096, bfloat16: 4096, int8: 8192, float32: 1024, hf32: 2048}  # documented; the last two guessed
hf32_fraction_bits: 11  # guessed
overflow_modes: [saturate]  # documented
mmad_setup_cycles: 8  # guessed
mmad_latency_cycles: 54  # guessed
vector_cycles_per_repeat: {default: 1, exp: 2, ln: 2, sqrt: 2, div: 4, reduce: 7, gather: 12.8, sort: 16}  # guessed: as on A2
vector_setup_cycles: 2  # guessed
vector_latency_cycles: 23  # guessed
vector_call_cycles: 3  # guessed: as on A2

l2_bytes: 4194304  # documented
l2_fill_bytes: 512  # guessed
l2_sector_bytes: 128  # guessed
l2_slices: 1  # documented
l2_bytes_per_cycle: 21  # guessed: one third-party board read 26 GB/s
l2_write_slowdown: 0  # guessed
conflict_pitch_bytes: 32768  # guessed
conflict_slowdown: 0  # guessed
smallest_request_bytes: 128  # guessed
nd2nz_request_bytes: 512  # guessed
dram_gbps: 15  # guessed: the core's share of the memory's 51.2, as boards stream 10 to 13
dram_efficiency: 0.9  # guessed
dram_row_overhead_bytes: 92  # guessed
dram_page_bytes: 2048  # guessed
dram_write_slowdown: 0.5  # guessed: as on A2
miss_latency_cycles: 244  # guessed
atomic_slowdown: 0.5  # guessed

queue_depth: 32  # guessed
event_ids: 8  # documented
issue_cycles: 1  # guessed
flag_cycles: 7  # guessed
all_core_sync_cycles: 2000  # guessed: a barrier in software, through global memory
scalar_cycles:
  kernel_start: 1000  # guessed
  next_block: 500  # guessed
  library_start: 1000  # guessed
  block_init: 1000  # guessed
  matmul_init: 1000  # guessed
  matmul_init_static: 500  # guessed
  norm_step: 430  # guessed
  basic_block_step: 300  # guessed
  mdl_step: 160  # guessed
  mdl_panel: 220  # guessed
  static_step: 160  # guessed
  block_step: 45  # guessed
  tile: 800  # guessed
  tile_static: 300  # guessed
  copy_call: 20  # guessed
  scaling: 60  # guessed
  group: 200  # guessed: as on A2
  access: 10  # guessed
launch_us: 1  # guessed
launch_per_core_us: 0.05  # guessed

# The other SoCs state only their differences.
variants:
  Ascend310B2: {}  # documented
  Ascend310B3: {}  # documented
  Ascend310B4: {clock_mhz: 500, l2_bytes_per_cycle: 52}  # documented; L2 guessed to be as fast as on the others
