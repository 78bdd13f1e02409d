name: stored
says: A second L1 buffer costs no time, moves the same bytes and changes no result.
chips: [A2]
parameters:
  k: [512]
both:
  m: 64
  n: 64
  schedule: {l1_tile: [64, 64, 64], l0_tile: [64, 64, 64], used_core_num: 1}
baseline:
  schedule: {l1a_stages: 1, l1b_stages: 1}
variant:
  schedule: {l1a_stages: 2, l1b_stages: 2}
expect:
  speedup: {min: 1}
  moved_bytes: {gm_to_l1: {max_ratio: 1}}
  equal_outputs: true
