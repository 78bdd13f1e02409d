# ascend-sim claims examples/cpp/l0c_accumulation/claim.yaml --all
name: l0c-accumulation-in-cpp
says: Products are summed faster in L0C than through global memory and the vector unit.
chips: [A2]
parameters: {terms: [2, 4, 8]}
baseline: {kernel: "sides.py:sum_on_vector"}
variant: {kernel: "sides.py:sum_in_l0c"}
expect:
  speedup: {min: 1.02}
  moved_bytes: {gm_to_ub: {max_ratio: 0}}
  transfers: {gm: {max_ratio: 0.98}}
  equal_outputs: true
