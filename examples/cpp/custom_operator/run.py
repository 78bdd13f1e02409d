"""Call a custom operator, which has op_host/ and op_kernel/ and no main, on NumPy arrays.

ascend-sim exec examples/cpp/custom_operator/run.py
"""

from pathlib import Path

import numpy as np

import ascend_sim as sim

scale_add = sim.load_operator(Path(__file__).parent)
x, residual = np.random.default_rng(0).standard_normal((2, 300, 1001), np.float32)

y = np.zeros_like(x)
scale_add(x, residual, y, scale=0.5)  # the inputs, then the outputs
assert np.array_equal(y, x * 0.5 + residual)

x = x.astype(np.float16)
[y] = scale_add.outputs(x, None)  # as InferShape and InferDataType size it
scale_add(x, None, y, scale=2.0)  # another dtype and another tiling key, so another build
assert np.array_equal(y, x * 2)
print("y equals x * scale + residual")
