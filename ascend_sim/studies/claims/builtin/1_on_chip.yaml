# Keeping data on the chip. docs/claims.md gives the rule behind each range.

- &accumulation
  name: l0c-accumulation-32
  says: Products are summed faster in L0C than through global memory and the vector unit.
  source: &guide asc-devkit 82b89a15f, best practices for matrix computation
  chips: [A2, A3, 350, 310P]
  parameters: {terms: [2, 3, 4, 5, 6, 7, 8]}
  both: {m: 32, n: 32, k: 32}
  baseline: {kernel: "../kernels/l0c_accumulation.py:sum_on_vector"}
  variant: {kernel: "../kernels/l0c_accumulation.py:sum_in_l0c"}
  expect: &no_round_trip
    speedup: {min: 1.02}
    moved_bytes: {gm_to_ub: {max_ratio: 0}}
    transfers: {gm: {max_ratio: 0.98}}
    equal_outputs: true

- <<: *accumulation
  name: l0c-accumulation-128x256x512
  both: {m: 128, n: 256, k: 512}

- name: bias-table
  says: A bias fed to Mmad through the bias table spares a round trip and a vector add.
  source: *guide
  chips: [A2, A3, 350]
  both: {m: 128, n: 256, k: 512}
  baseline: {kernel: "../kernels/bias_table.py:bias_on_vector"}
  variant: {kernel: "../kernels/bias_table.py:bias_in_table"}
  expect: *no_round_trip

- name: fixpipe-quantisation
  says: Scaling in Fixpipe spares a round trip and the vector work.
  source: *guide
  chips: [A2, A3]
  both: {m: 512, n: 1024, k: 512, a: int8, c: float16, schedule: {l1_tile: [128, 256, 512], l0_tile: [128, 256, 128]}}
  baseline: {epilogue: [dequant]}
  variant: {quant: per_column}
  expect: *no_round_trip

- name: resident-a
  says: A small A is loaded once and kept in L1.
  source: cann-samples a934ed9, feature full_load
  chips: 950
  both:
    m: 64
    n: 9000
    k: 256
    a: bfloat16
    c: bfloat16
    schedule:
      {l1_tile: [256, 256, 256], l0_tile: [256, 256, 64], l1a_stages: 2, l1b_stages: 2, order: n_first, unit_flag: false}
  variant: {schedule: {resident: a, l1_layout: by_stage}}
  silicon: {baseline_us: 12.86, variant_us: 12.565}
  expect: {moved_bytes: {gm_to_l1: {max_ratio: 0.98}}}

- name: ib-share
  says: Two vector cores that share B in L1 load it once.
  source: asc-devkit 82b89a15f, Matmul tuning cases, IBShare on B
  chips: 910B3
  both:
    m: 64
    n: 256
    k: 384
    schedule:
      {mix_mode: true, used_core_num: 2, single_core_m: 32, single_core_n: 256, base_m: 32, base_n: 256, base_k: 64,
       step_ka: 6, step_kb: 6}
  baseline: {schedule: {template: norm}}
  variant: {schedule: {template: ib_share, ib_share: b}}
  timed_by: core_time_us
  silicon: {baseline_us: 10.29, variant_us: 9.93}
  expect: {moved_bytes: {gm_to_l1: {max_ratio: 0.98}}}
