# Pinned scenarios. `chips` lists where each runs, and `changes` is laid over each of those chips.
# One with `timed_only` is too large to compute.

# Types, formats and Fixpipe
plain: {chips: [A2, A3, "350", "950", 310P, 310B], m: 200, n: 320, k: 384}
ragged: {chips: [A2, "950", 310B], m: 37, n: 75, k: 131, c: float16, bias: float32}
transposed: {chips: [910B3, 310P], m: 96, n: 128, k: 160, a: {transposed: true}, b: {transposed: true}}
nz: {chips: [910B4], m: 64, n: 128, k: 256, a: {format: NZ}, b: {format: NZ}, c: {format: NZ, dtype: float16}}
column major: {chips: ["950"], m: 48, n: 80, k: 96, c: {format: COLUMN_MAJOR}}
gemv: {chips: [A2], m: 1, n: 512, k: 512, a: {format: VECTOR}}
int8 quant: {chips: [A2, 310P], m: 64, n: 128, k: 256, a: int8, c: int8, bias: int32}
int8 scalar quant: {chips: ["950"], m: 64, n: 128, k: 256, a: int8, c: float16, quant: scalar}
# With one tile and no unit flag, the Mmad is on the critical path.
bfloat16 relu: &one_tile {chips: [A2, "950", 310B], m: 64, n: 64, k: 128, schedule: {template: block, unit_flag: false, base_m: 64, base_n: 64, base_k: 64}, a: bfloat16, relu: true}
float32: {<<: *one_tile, a: float32}
hf32: {<<: *one_tile, a: hf32}
int4: {<<: *one_tile, chips: [A2], a: int4}
float8_e4m3fn: &on_950 {<<: *one_tile, chips: ["950"], a: float8_e4m3fn, relu: false}
float8_e5m2: {<<: *on_950, a: float8_e5m2}
hifloat8: {<<: *on_950, a: hifloat8}
mxfp8_e4m3: {<<: *on_950, a: mxfp8_e4m3, c: bfloat16}
mxfp8_e5m2: {<<: *on_950, a: mxfp8_e5m2, b: {transposed: true}}
mxfp4_e1m2: {<<: *on_950, a: mxfp4_e1m2, timed_only: true}
mxfp4_e2m1 transpose_4bit: {<<: *on_950, chips: ["350", "950"], a: {dtype: mxfp4_e2m1, transposed: true}}
atomic add: {chips: [A2, "950", 310P], m: 128, n: 128, k: 64, atomic: add}
atomic max: {chips: [A2], m: 64, n: 64, k: 64, atomic: max, c: float16}

# The library's variants
library basic: {chips: [A2, "950"], changes: {cube_cores: 2}, m: 1024, n: 1024, k: 256, timed_only: true}
library shrinks the base: {chips: [A2], changes: {cube_cores: 4}, m: 640, n: 256, k: 256, timed_only: true}
library keeps the base: {chips: [A2], changes: {cube_cores: 4}, m: 896, n: 256, k: 256, timed_only: true}
library L2 windows: {chips: [A2], changes: {cube_cores: 2, l2_bytes: 2097152}, m: 1024, n: 1024, k: 512, timed_only: true}
library A resident: {chips: [A2], m: 8, n: 64, k: 4096, a: float32, b: {transposed: true}}
library B resident: {chips: [A2], m: 2304, n: 64, k: 64}
library multi-core split-K: {chips: [A2], changes: {cube_cores: 4}, m: 64, n: 64, k: 2048}
library single-core split-K: {chips: [A2], changes: {cube_cores: 1}, m: 256, n: 512, k: 27392, timed_only: true}
library stream-K: {chips: ["950"], changes: {cube_cores: 4}, m: 128, n: 128, k: 4096}
library repacks: {chips: [A2], changes: {cube_cores: 4}, m: 256, n: 515, k: 77}
library tail split: {chips: ["950"], changes: {cube_cores: 4}, m: 2304, n: 512, k: 128, timed_only: true}

# Templates and schedules
norm: &tiled
  chips: [A2, "950", 310P, 310B]
  m: 128
  n: 128
  k: 256
  schedule: &base {template: norm, base_m: 64, base_n: 64, base_k: 32, single_core_m: 128, single_core_n: 128}
mdl: {<<: *tiled, schedule: {<<: *base, template: mdl, step_ka: 2, step_kb: 2}}
block:
  <<: *tiled
  schedule: {l1_tile: [64, 64, 128], l0_tile: [64, 64, 32], used_core_num: 1, l1_layout: by_operand}
basic_block: {<<: *tiled, chips: [A2, "950"], schedule: {<<: *base, template: basic_block}}
basic_block turned on: {<<: *tiled, chips: [310P, 310B], changes: {features: [basic_block]}, m: 32, n: 32, k: 64, schedule: {template: basic_block, base_m: 16, base_n: 16, base_k: 16}}
static_step tile_static matmul_init_static: {<<: *tiled, k: 64, schedule: {<<: *base, template: mdl, base_m: 16, base_n: 16, single_core_m: 32, static_tiling: true}}
block_step: {<<: *tiled, m: 64, n: 64, k: 512, schedule: {l1_tile: [64, 64, 512], l0_tile: [64, 64, 16], l0a_stages: 4, l0b_stages: 4}}
copy_call for a long pitch: {<<: *tiled, chips: [A2, 310P, 310B], m: 16, n: 16, k: 16, a: {pitch: 65600}, schedule: {template: norm}}
copy_call with long_pitch turned off: {<<: *tiled, chips: ["950"], changes: {features: []}, m: 16, n: 16, k: 16, a: {pitch: 65600}, schedule: {template: norm}}
special_mdl: {<<: *tiled, chips: [A2], schedule: {<<: *base, template: special_mdl}}
nbuffer33: {<<: *tiled, chips: [A2], k: 96, schedule: {<<: *base, template: nbuffer33}}
ib_share: {<<: *tiled, chips: [A2], schedule: {template: ib_share, ib_share: b, mix_mode: true, single_core_m: 64, single_core_n: 128}}
mix mode message: {<<: *tiled, chips: [A2, "950"], schedule: {<<: *base, single_core_m: 64, mix_mode: true}}
swizzle preload shuffle_k:
  chips: [A2]
  m: 512
  n: 512
  k: 512
  schedule: {l1_tile: [128, 128, 128], l0_tile: [128, 128, 64], used_core_num: 3, order: swizzle, preload: true, shuffle_k: true, unit_flag: true}
split-K by atomics: {chips: [A2], m: 64, n: 64, k: 1024, schedule: {split_k: 4, reduce: atomic}}
split-K all_core_sync: {chips: ["950", 310P], m: 64, n: 64, k: 1024, c: float16, schedule: {split_k: 2, reduce: workspace}}

# Memory
warm: {chips: [A2], m: 128, n: 256, k: 512, cache: warm}
warm_a: {chips: ["950"], m: 128, n: 256, k: 512, cache: warm_a}
same address past L2: {chips: [A2, "950"], m: 1024, n: 256, k: 512, b: {l2: bypass}, timed_only: true, schedule: {base_m: 64, base_n: 256, used_core_num: 16}}
dram queue and write back: {chips: [A2, "950", 310P, 310B], m: 512, n: 2048, k: 256, cache: dirty, timed_only: true, schedule: {base_m: 128, base_n: 128, base_k: 64}}
bypass: {chips: [A2, "950"], m: 512, n: 256, k: 256, b: {l2: bypass}, c: {l2: bypass}, schedule: {base_m: 64, base_n: 256, used_core_num: 2}}
l2 eviction:
  chips: [A2, "950"]
  changes: {l2_bytes: 524288}
  m: 1024
  n: 256
  k: 512
  timed_only: true
  schedule: {l1_tile: [64, 256, 256], l0_tile: [64, 256, 64], used_core_num: 1}
l2 write slowdown: {chips: [A2, "950"], changes: {l2_slices: 2}, m: 1024, n: 1024, k: 16, timed_only: true}
l2 bound by l2_slices:
  chips: [A2, "350", "950"]
  m: 1536
  n: 16
  k: 2048
  a: {format: NZ}
  b: {format: NZ}
  cache: warm
  timed_only: true
  schedule: {l1_tile: [64, 16, 1024], l0_tile: [64, 16, 256]}
conflict_pitch turned on: {chips: ["950", 310P, 310B], changes: {conflict_slowdown: 100}, m: 16, n: 16, k: 256, a: {pitch: 16384}}
dram_page: {chips: [310P], changes: {dram_gbps: 20}, m: 16, n: 16, k: 4096, timed_only: true, schedule: {l1_tile: [16, 16, 4096], l0_tile: [16, 16, 256]}}
dram bound: {chips: [A2, "350", "950", 310P], m: 16, n: 1024, k: 8192, b: {transposed: true}, timed_only: true}

# Batches and groups
batch: {chips: [A2, 310P], op: batch_matmul, batch: 6, m: 48, n: 64, k: 80, bias: float32}
batch shares B and sums C: {chips: ["950"], op: batch_matmul, batch: [2, 3], m: 32, n: 64, k: 64, b: {batch: [2, 1]}, c: {batch: [2, 1]}}
grouped: {chips: [A2, "950"], op: grouped_matmul, groups: [40, 0, 130, 7], n: 320, k: 128}
grouped antiquant: {chips: [A2, "950"], op: grouped_matmul, groups: [8, 16], n: 256, k: 256, a: float16, b: int8, c: float16}
antiquant few rows: {chips: [A2, "950"], m: 4, n: 256, k: 512, a: float16, b: int8, antiquant: true}
antiquant int4 by rows: {chips: [A2], m: 300, n: 128, k: 256, a: bfloat16, b: {dtype: int4, transposed: true}, antiquant: true}

# Epilogues
broadcast scale: {chips: [A2], m: 256, n: 256, k: 32, a: int8, c: float16, epilogue: [dequant, per_token_scale]}
long group list: {chips: [A2, "950", 310P, 310B], op: grouped_matmul, groups: [0, 0, 0, 0, 0, 16, 0, 0], n: 64, k: 64}
dequant scaling: {chips: [A2, "950", 310P, 310B], m: 96, n: 256, k: 128, a: int8, c: float16, epilogue: [dequant, per_token_scale]}
# With slow issue, so that Scalar is the limit.
scaling bound: {chips: ["950"], changes: {issue_cycles: 16}, m: 1024, n: 256, k: 32, a: int8, c: float16, epilogue: [dequant], timed_only: true, schedule: {template: mdl, base_m: 128, base_n: 256, used_core_num: 1, handoff: ub, workspace_slots: 2}}
relu requant: {chips: [A2], m: 64, n: 128, k: 128, a: int8, c: int8, epilogue: [dequant, relu, requant]}
gelu in registers or UB: {chips: [A2, "950", 310P, 310B], m: 64, n: 128, k: 16, epilogue: [gelu]}
silu through gm: {chips: ["950"], m: 64, n: 128, k: 16, epilogue: [silu], schedule: {handoff: gm, vector_per_cube: 1}}
swiglu: {chips: [A2, 310P, 310B], m: 32, n: 128, k: 16, epilogue: [swiglu]}

# Row operators, and a chain from a dirty L2
rms_norm rows: {chips: [A2, "950"], op: rms_norm, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
add_rms_norm rows: {chips: [A2, "950"], op: add_rms_norm, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
layer_norm rows: {chips: [A2, "950"], op: layer_norm, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
softmax rows: {chips: [A2, "950"], op: softmax, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
swiglu rows: {chips: [A2, "950"], op: swiglu, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
gelu rows: {chips: [A2, "950"], op: gelu, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
rope rows: {chips: [A2, "950"], op: rope, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
library start of a row operator: {chips: [310B], op: rms_norm, rows: 9, columns: 2304, timed_only: true}
add rows: {chips: [A2, "950"], op: add, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
dynamic_quant rows: {chips: [A2, "950"], op: dynamic_quant, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
quant rows: {chips: [A2, "950"], op: quant, dtype: bfloat16, rows: 9, columns: 2304, timed_only: true, schedule: {used_core_num: 2}}
merged rows padded in UB: {chips: [A2], op: rms_norm, rows: 9, columns: 373, timed_only: true, schedule: {used_core_num: 2}}
softmax in pieces: {chips: [310P], op: softmax, rows: 2, columns: 1000, timed_only: true, schedule: {tile_columns: 256}}
dirty chain: {chips: [A2], op: chain, cache: dirty, timed_only: true, steps: [{op: cast, dtype: float32, to_dtype: float16, rows: 16, columns: 256}, {m: 16, n: 512, k: 256}]}

# Attention. Its numbers hang on exp, which differs between machines
prefill: {chips: [A2, "950"], op: attention, q_len: 300, kv_len: 700, heads: 4, kv_heads: 2, head_dim: 128, causal: true, timed_only: true}
split decode: {chips: [A2, "950"], op: attention, q_len: 1, kv_len: [1500, 300], heads: 16, kv_heads: 1, head_dim: 576, v_head_dim: 512, page_size: 128, timed_only: true}
