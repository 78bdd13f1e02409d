"""Small kernels around one call, and the layouts worked out in NumPy alone."""

import numpy as np

from ascend_sim import asc

POS = asc.TPosition
_SLOT_BYTES = 32 * 1024


def noise(shape, dtype, seed=0):
    """Small whole numbers, so that every type holds them and their sums exactly."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def attempt(body, *arguments, chip="A2", blocks=1, **options):
    with asc.simulate(chip):
        return asc.jit(**options)(body)[blocks](*arguments)


def run(body, *arguments, **options):
    result = attempt(body, *arguments, **options)
    assert result.findings == [], result.findings
    return result


def codes(body, *arguments, **options):
    return [finding.code for finding in attempt(body, *arguments, **options).findings]


def in_ub(call, *arrays, judge=run, **options):
    """Give `call` a UB tensor for each array, and copy the first one back."""

    def kernel(*pointers):
        local = [asc.LocalTensor(p.dtype, POS.VECIN, i * _SLOT_BYTES, p.get_size()) for i, p in enumerate(pointers)]
        for tensor, pointer in zip(local, pointers):
            asc.data_copy(tensor, pointer, pointer.get_size())
        drain()
        call(*local)
        drain()
        asc.data_copy(pointers[0], local[0], pointers[0].get_size())

    return judge(kernel, *arrays, **options)


def nz(matrix, width=None):
    width = width or 32 // matrix.itemsize
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2))


def zz(matrix):
    width = 32 // matrix.itemsize
    return np.ascontiguousarray(matrix.reshape(len(matrix) // 16, 16, -1, width).transpose(0, 2, 1, 3))


def repeat_index(lanes, repeats, block_stride, repeat_stride, c0):
    """The element that each lane of each repeat names."""
    lanes = np.asarray(lanes)
    return (np.arange(repeats)[:, None] * repeat_stride + lanes // c0 * block_stride) * c0 + lanes % c0
