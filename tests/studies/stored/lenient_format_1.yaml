- {name: tile, m: 16, n: 192, k: 256, schedule: {l1_tile: [16,192, 256]}}
- {name: rows by group, op: grouped_matmul, groups: [8,192], n: [64, 128], k: 64}
- {name: columns by group, op: grouped_matmul, groups: [16, 32], n: [32,768], k: 64}
- {name: round rows, op: grouped_matmul, groups: [64,768], n: 64, k: 64}
- {name: float32 bias, op: grouped_matmul, groups: [16, 32], n: 64, k: 64, bias: float32}
- {name: inf, chip: 310P, m: 16, n: 16, k: 16, overflow: inf}
- {name: slow board, chip: {extends: 310B, dram_gbps: 3.2}, m: 16, n: 16, k: 16}
- name: pasted batch
  op: batch_matmul
  batch: 8
  m: 32
  n: 16
  k: 64
  schedule: {baseM: 32, baseN: 16, baseK: 64, BatchNum: 4, batchM: 8, singleBatchM: 4,
    ALayoutInfoB: 8, ALayoutInfoS: 32, ALayoutInfoN: 1, ALayoutInfoG: 1, ALayoutInfoD: 64,
    BLayoutInfoB: 8, BLayoutInfoS: 16, BLayoutInfoN: 1, BLayoutInfoG: 1, BLayoutInfoD: 64,
    CLayoutInfoB: 8, CLayoutInfoS1: 32, CLayoutInfoN: 1, CLayoutInfoG: 1, CLayoutInfoS2: 16}
- {name: neutral scales, chip: 950, m: 64, n: 64, k: 256, a: mxfp8_e4m3, schedule: {template: mdl, mxTypePara: 257}}
