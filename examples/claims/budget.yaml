# ascend-sim claims examples/claims/budget.yaml
name: add-budget
says: The add stays within its time, and moves each of its three tensors once.
variant: {kernel: ../cpp/vector_add.asc, defines: {STAGES: 2}}
expect:
  time_us: {max: 40}
  moved_bytes: {gm: {max: 6291456}}
