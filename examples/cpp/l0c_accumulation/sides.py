"""The two sides of claim.yaml. Each launches one kernel of kernels.cpp, and returns its sum of 2 to 15 products."""

from pathlib import Path

import numpy as np

import ascend_sim as sim

SIZE = 32  # M, N and K in kernels.cpp

kernels = sim.load_kernels([Path(__file__).with_name("kernels.cpp")])


def matrices(terms):
    a, b = np.random.default_rng(0).uniform(-0.5, 0.5, (2, terms, SIZE, SIZE)).astype(np.float16)
    return a, b, np.zeros((SIZE, SIZE), np.float32)


def sum_on_vector(terms):
    a, b, c = matrices(terms)
    kernels.accumulate_on_vector[1](a, b, c, np.zeros((terms, SIZE, SIZE), np.float32), terms)
    return c


def sum_in_l0c(terms):
    a, b, c = matrices(terms)
    kernels.accumulate_in_l0c[1](a, b, c, terms)
    return c
