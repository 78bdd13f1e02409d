"""Launch the kernels of a library that has no main, on NumPy arrays.

ascend-sim exec examples/cpp/kernel_library/run.py
"""

from pathlib import Path

import numpy as np

import ascend_sim as sim

CORES = 8

kernels = sim.load_kernels([Path(__file__).with_name("activations.cpp")])
x = np.random.default_rng(0).standard_normal(CORES * 8 * 4096, np.float32)
limits = np.array((-0.25, 1.0), dtype=[("low", np.float32), ("high", np.float32)])  # stands for the struct Limits

y = x.copy()
kernels.leaky_relu[CORES](y, y.size // CORES, 0.125)
kernels.clamp[CORES](y, y.size // CORES, limits)

assert np.array_equal(y, np.clip(np.where(x < 0, x * 0.125, x), -0.25, 1.0))
print("y equals clamp(leaky_relu(x))")
