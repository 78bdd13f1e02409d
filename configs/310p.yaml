# Ascend 310P: cube and vector in one core, no Fixpipe and no bias table. Results leave through UB.
# Its stand-alone vector cores are not modelled.
# Each number carries its unit in its key and its origin beside it: documented by the vendor, fitted to
# published silicon runs, or guessed. docs/chips.md explains the fields and names the sources.
format: 2
family: 310P
soc: Ascend310P3
arch: "2002"
coupled: true
cube_cores: 8  # documented
vectors_per_cube: 1  # documented
clock_mhz: 1060  # documented
features: [partial_sum, iterate_batch, nd_align, position_vecout, position_vecin]
matmul_types:
  - {a: [float16], b: [float16], bias: [float32], c: [float32, float16]}
  - {a: [float16], b: [int8], bias: [float32], c: [float32]}
  - {a: [int8], b: [int8], bias: [int32], c: [int32, float16, int8]}
# What each vector call takes. Documented, on the calls' own pages.
vector_types:
  - calls: [add, sub, mul, max, min, adds, muls, maxs, mins, create_vec_index]
    types: [int16, float16, int32, float32]
  - calls: [exp, ln, sqrt, rsqrt, reciprocal, leaky_relu, fused_mul_add, fused_mul_add_relu, mul_add_dst, axpy, abs,
      div, compare, compare_scalar, select, reduce_sum, reduce_max, reduce_min, whole_reduce_sum, block_reduce_sum,
      block_reduce_max, block_reduce_min, pair_reduce_sum, rp_sort16, mrg_sort4, proposal_concat, proposal_extract]
    types: [float16, float32]
  - {calls: [whole_reduce_max, whole_reduce_min], types: [float16, float32], modes: [value_index, index_value]}
  - {calls: [relu], types: [float16, int32, float32]}
  - {calls: [add_relu, sub_relu], types: [int16, float16, float32]}
  - {calls: [bitwise_not, bitwise_and, bitwise_or], types: [int16, uint16]}
  - {calls: [duplicate], types: [int16, uint16, float16, bfloat16, int32, uint32, float32]}
  - {calls: [brcb, gather, gather_mask, vector_padding], types: [int16, uint16, float16, int32, uint32, float32]}
  - {calls: [scatter], types: [uint16, float16, uint32, float32]}
  - {calls: [transpose], types: [int16, uint16, float16]}
  - {calls: [transpose_nchw, trans_data_to_5hd], types: [int8, uint8, int16, uint16, float16, int32, uint32, float32]}
  - {calls: [bilinear_interpolation], types: [float16]}
  - {calls: [mul_add_dst, axpy], types: [float16], to: [float32]}
  - {calls: [mul_cast], types: [float16], to: [int8, uint8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [int16, float16], to: [int8]}
  - {calls: [add_relu_cast, sub_relu_cast], types: [float32], to: [float16]}
  - {calls: [cast_deq], types: [int16], to: [int8, uint8]}
  - {calls: [cast, add_deq_relu], types: [int32], to: [float16]}
  - {calls: [cast], types: [int8, uint8, int16], to: [float16], modes: [none]}
  - {calls: [cast], types: [float16], to: [int4, float32], modes: [none]}
  - {calls: [cast], types: [float16], to: [int8, uint8], modes: [none, floor, ceil, round, trunc]}
  - {calls: [cast], types: [float16], to: [int16], modes: [rint]}
  - {calls: [cast], types: [float16, float32], to: [int32], modes: [rint, floor, ceil, round, trunc]}
  - {calls: [cast], types: [int32], to: [int16, float32], modes: [none]}
  - {calls: [cast], types: [float32], to: [float16], modes: [none, odd]}
vector_quirks: [compares_whole_repeats, keeps_masked_groups, reduces_in_scratch, gather_mask_counts_all]
atomic_types: [int16, float16, float32]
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
l0c_bytes: 262144  # documented
ub_bytes: 262144  # documented
ub_scratch_bytes: 8192  # documented
bt_bytes: 0  # documented
fb_bytes: 0  # documented
mx_scale_bytes: 0  # documented
l0a_layout: zz

paths:
  gm_to_l1: &read
    pipe: mte2
    bytes_per_cycle: 114  # documented
    setup_cycles: 21.7  # fitted
    latency_cycles: 155  # fitted
    request_cycles: 1.09  # fitted
    miss_cycles_per_kb: 7.94  # fitted
    misaligned_row_cycles: 18  # guessed
  gm_to_l0a: *read
  gm_to_l0b: *read
  gm_to_ub: {pipe: mte2, bytes_per_cycle: 114, setup_cycles: 20, latency_cycles: 150, request_cycles: 0.9, miss_cycles_per_kb: 9, misaligned_row_cycles: 18}  # guessed: as into L1
  # The platform file says twice these rates, as it wrongly does for A2.
  l1_to_l0a: {pipe: mte1, bytes_per_cycle: 256, setup_cycles: 2, latency_cycles: 43}  # guessed
  l1_to_l0b: {pipe: mte1, bytes_per_cycle: 128, setup_cycles: 2, latency_cycles: 43}  # guessed
  l1_to_ub: {pipe: mte1, bytes_per_cycle: 128, latency_cycles: 30}  # documented; latency guessed
  l0c_to_ub: {pipe: vector, bytes_per_cycle: 256, latency_cycles: 30}  # guessed
  ub_to_l0c: {pipe: vector, bytes_per_cycle: 512, latency_cycles: 30}  # guessed
  ub_to_l1: {pipe: mte3, bytes_per_cycle: 256, latency_cycles: 30}  # documented; latency guessed
  ub_to_gm:
    pipe: mte3
    bytes_per_cycle: 99.9  # fitted
    setup_cycles: 18  # guessed
    latency_cycles: 150  # guessed
  ub_to_ub: {pipe: vector, bytes_per_cycle: 256, latency_cycles: 23}  # guessed

macs_per_cycle: {float16: 4096, int8: 8192}  # documented
hf32_fraction_bits: 11  # guessed: unused, as it has no hf32
overflow_modes: [saturate]  # documented
mmad_setup_cycles: 6.44  # fitted
mmad_latency_cycles: 54  # guessed
vector_cycles_per_repeat: {default: 1, exp: 2, ln: 2, sqrt: 2, div: 4, reduce: 7, gather: 12.8, sort: 16}  # guessed: as on A2
vector_setup_cycles: 2  # guessed
vector_latency_cycles: 23  # guessed
vector_call_cycles: 3  # guessed: as on A2

l2_bytes: 16777216  # documented
l2_fill_bytes: 512  # guessed
l2_sector_bytes: 128  # guessed
l2_slices: 8  # documented: one per core
l2_bytes_per_cycle: 108  # fitted
l2_write_slowdown: 0  # documented
conflict_pitch_bytes: 32768  # guessed
conflict_slowdown: 0  # guessed
smallest_request_bytes: 128  # guessed
nd2nz_request_bytes: 32  # documented: no conversion in hardware, so one strided copy per column of blocks
dram_bytes: 24000000000  # documented
dram_gbps: 204  # documented
dram_efficiency: 0.829  # fitted
dram_row_overhead_bytes: 55.5  # fitted
dram_page_bytes: 2048  # guessed
dram_write_slowdown: 0.5  # guessed: as on A2
miss_latency_cycles: 250  # fitted
atomic_slowdown: 0.5  # guessed

queue_depth: 32  # guessed
event_ids: 8  # documented
issue_cycles: 1  # guessed
flag_cycles: 7  # guessed
all_core_sync_cycles: 2000  # guessed: a barrier in software, through global memory
scalar_cycles:
  kernel_start: 383  # fitted
  next_block: 500  # guessed
  library_start: 1000  # guessed
  block_init: 1000  # guessed
  matmul_init: 1000  # guessed
  matmul_init_static: 928  # fitted
  norm_step: 430  # guessed
  basic_block_step: 300  # guessed
  mdl_step: 160  # guessed
  mdl_panel: 220  # guessed
  static_step: 145  # fitted
  block_step: 45  # guessed
  tile: 800  # guessed
  tile_static: 300  # guessed
  copy_call: 20  # guessed
  scaling: 60  # guessed
  group: 200  # guessed: as on A2
  access: 10  # guessed
launch_us: 0.682  # fitted
launch_per_core_us: 0.0487  # fitted

# The error on silicon runs left out of the fit: docs/accuracy.md.
accuracy:
  library: {runs: 13, median_percent: 12.5, p90_percent: 31.4,  # measured
    long: {runs: 10, median_percent: 12.0, p90_percent: 29.1}}  # measured

# What joins devices, for `model`'s collectives.
links:
  - {devices: 8, gbps: 32, efficiency: 0.56, latency_us: 3, launch_us: 10}  # guessed: the 350's PCIe, and A2's launch

# The other SoCs state only their differences.
variants:
  Ascend310P1: {cube_cores: 10, l2_slices: 10}  # documented
  Ascend310P5: {clock_mhz: 800}  # documented
  Ascend310P7: {clock_mhz: 550}  # documented
