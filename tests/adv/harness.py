"""One high-level call between copies, with every tensor and its scratch in a buffer of just its own size."""

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.isa.instructions import Vector

adv = asc.adv
on_both_chips = pytest.mark.parametrize("chip", ["A2", "950"], indirect=True)
with_both_floats = pytest.mark.parametrize("dtype", [np.float32, np.float16])
_CALLS = {"round": "cast", "transpose": "trans_data_to_5hd"}
_TOLERANCES = {"float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


def uniform(shape, dtype, low=-3, high=3, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def wide(*arrays):
    return [each.astype(np.float64) for each in arrays]


def blank(shape, dtype):
    return np.full(shape, 7, dtype)


def attempt(call, *arrays, scratch=None, written=1):
    """Give `call` a tensor for each array, and a `temp_buffer` of `scratch` bytes. The first `written` come back."""

    def buffer(pipe, dtype, size):
        pipe.init_buffer(holder := asc.TBuf(asc.TPosition.VECCALC), max(32, -(-size // 32) * 32))
        return holder.get(dtype)

    def kernel(*pointers):
        pipe, tensors = asc.TPipe(), []
        for pointer in pointers:
            tensors.append(buffer(pipe, pointer.dtype, pointer.size_bytes))
            asc.data_copy(tensors[-1], pointer, pointer.get_size())
        keywords = {} if scratch is None else {"temp_buffer": buffer(pipe, asc.uint8, scratch)}
        for tensor, array in zip(tensors, arrays):
            tensor.set_buffer_len(array.nbytes)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        call(*tensors, **keywords)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for pointer, tensor in zip(pointers[:written], tensors):
            asc.data_copy(pointer, tensor, pointer.get_size())

    padded = [np.pad(each.ravel(), (0, -each.nbytes % 32 // each.itemsize)) for each in arrays]
    result = asc.jit(auto_sync=False)(kernel)[1](*padded)
    for array, whole in zip(arrays[:written], padded):
        array[...] = whole[: array.size].reshape(array.shape)
    return result


def lacking(result):
    """The instructions, with their types, that the chip's file does not list."""
    calls, found = current_simulation().chip.vector_calls, set()
    for each, _ in result.program.census():
        if isinstance(each, Vector) and (name := _CALLS.get(each.op, each.op)) in calls:
            target = each.sources[0] if name == "compare" else each.dst
            pair = (each.sources[0] if each.sources else target).dtype.name, target.dtype.name
            found |= set() if pair in calls[name] else {(name, *pair)}
    return found


def run(call, *arrays, **options):
    result = attempt(call, *arrays, **options)
    assert result.findings == [], result.findings
    assert lacking(result) == set()
    return result


def errors(call, *arrays, **options):
    return [f"{each.code}: {each.message}" for each in attempt(call, *arrays, **options).findings]


def least(call, x, **settings):
    return adv.tmp_sizes(call, x.shape, x.itemsize, settings).least


def assert_close(found, expected, times=1):
    tolerance = times * _TOLERANCES[found.dtype.name]
    np.testing.assert_allclose(found.astype(np.float64), np.broadcast_to(expected, found.shape), tolerance, tolerance)
