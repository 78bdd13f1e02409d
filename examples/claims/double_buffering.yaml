# ascend-sim claims examples/claims/double_buffering.yaml
name: double-buffering
says: Two buffers in L1 and L0 gain at least 20%, move the same bytes and change no result.
chips: [A2, 350]
parameters:
  k: [1024, 2048]
both:
  m: 256
  n: 512
  schedule: {l1_tile: [128, 256, 256], l0_tile: [128, 256, 64], used_core_num: 1}
baseline:
  schedule: {l1a_stages: 1, l1b_stages: 1, l0a_stages: 1, l0b_stages: 1}
variant:
  schedule: {l1a_stages: 2, l1b_stages: 2, l0a_stages: 2, l0b_stages: 2}
expect:
  speedup: {min: 1.2}
  moved_bytes: {gm_to_l1: {max_ratio: 1}}
  equal_outputs: true
