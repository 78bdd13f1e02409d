name: one-kernel
parameters:
  seed: [0, 1]
variant:
  kernel: ../programs/scale.py:run
  tile: 512
expect:
  time_us: {max: 100.5}
  reference_output: ../programs/scale.py:expected
  output_tolerance: 0
