# CATLASS's MXFP4 sample under its two schedulers. Two tiles keep two cores busy; ASWT cuts them up for the rest.
- &sample
  name: default scheduler
  chip: 950
  m: 256
  n: 512
  k: 1024
  a: mxfp4_e2m1
  b: {dtype: mxfp4_e2m1, transposed: true}
  schedule: &policy
    l1_tile: [256, 256, 448]
    l0_tile: [256, 256, 128]
    enable_unit_flag: true
    l1_scale_factor_k: 16
    order: swizzle
- <<: *sample
  name: ASWT scheduler
  schedule: {<<: *policy, order: aswt, tail_split: auto}
