"""Inputs and digests that are the same with any BLAS, NumPy version and CPU."""

import hashlib
import zlib

import numpy as np

COARSE_STEPS = 8
"""Steps per unit in which the results of exp, ln and the like are digested."""


def whole_numbers(name, shape, dtype, most=2):
    """Small enough that sums are exact in any order. RandomState's stream is frozen, and Generator's is not."""
    return np.random.RandomState(zlib.crc32(name.encode())).randint(-most, most + 1, shape).astype(dtype)


def coarse(values):
    """The step that each value is in. Libraries differ in the last bits of exp, so none may be near an edge."""
    scaled = np.asarray(values, np.float64) * COARSE_STEPS + 0.37
    assert (np.abs(scaled - np.rint(scaled)) > 1e-6 * (np.abs(scaled) + 1)).all(), "choose other inputs"
    return np.floor(scaled)


def digest(output):
    total = hashlib.sha256()
    for array in output if isinstance(output, list) else [output]:
        total.update(f"{array.dtype.name}{array.shape}".encode())
        total.update((array.astype("<f8") + 0.0).tobytes())  # the sign of a zero sum depends on the BLAS
    return total.hexdigest()[:16]
