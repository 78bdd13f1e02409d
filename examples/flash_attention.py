"""Attention with an online softmax, written by hand in MIX mode.

For each block of keys the cube core makes the scores, its two vector cores turn them into weights, and the cube core
multiplies those by the values. All three hand-overs go through global memory, and a cross-core flag announces each.
One slot is enough for each, since a core writes it again only after a flag that follows the other's reading.

    ascend-sim exec examples/flash_attention.py --chip 910B3 --timeline attention.png

The cores wait for each other in turn. `op: attention` lets the scores run ahead; see docs/operators.md.
"""

import numpy as np

from ascend_sim import asc

SIDE, CORES = 128, 20
"""The head's width, and the queries and keys in a block."""
BLOCK, ROWS, LANES = SIDE * SIDE, SIDE // 2, 64
SCORES, WEIGHTS, PRODUCT = range(3)
POS, PIPE = asc.TPosition, asc.PipeID


class Stage:
    """Two buffers at a position. `filled(call)` gives one that `call` has written, to read until `free`."""

    def __init__(self, pipe, position, dtype, elements):
        self._queue, self._dtype = asc.TQue(position, 1), dtype
        pipe.init_buffer(self._queue, 2, elements * dtype.sizeof())
        self.free = self._queue.free_tensor

    def filled(self, call, *arguments):
        buffer = self._queue.alloc_tensor(self._dtype)
        call(buffer, *arguments)
        self._queue.enque(buffer)
        return self._queue.deque(self._dtype)


def on_cube(tasks, keys, q, k, v, scores, weights, product):
    """A task is a block of queries, and a head has `keys` blocks."""
    pipe, fractals = asc.TPipe(), SIDE // 16
    a1, b1, a2, b2 = (Stage(pipe, position, asc.half, BLOCK) for position in (POS.A1, POS.B1, POS.A2, POS.B2))
    l0c, to_nz = Stage(pipe, POS.CO1, asc.float32, BLOCK), asc.Nd2NzParams(1, SIDE, SIDE, 0, SIDE, SIDE, 1, 0)
    as_rows = asc.LoadData3DParamsV2(l1_w=SIDE, channel_size=SIDE, k_extension=SIDE, m_extension=SIDE)

    def multiply(out, a, b, b_params, flag):
        left, right = a1.filled(asc.data_copy, a, to_nz), b1.filled(asc.data_copy, b, to_nz)
        x, y = a2.filled(asc.load_data, left, as_rows), b2.filled(asc.load_data, right, b_params)
        total = l0c.filled(asc.mmad, x, y, asc.MmadParams(SIDE, SIDE, SIDE))
        asc.fixpipe(out, total, asc.FixpipeParamsV220(SIDE, SIDE, SIDE, SIDE))
        for stage, buffer in ((a1, left), (b1, right), (a2, x), (b2, y), (l0c, total)):
            stage.free(buffer)
        asc.cross_core_set_flag(flag, 2, PIPE.PIPE_FIX)

    for task in tasks:
        for block in range(task - task % keys, task - task % keys + keys):
            multiply(scores, q[task * BLOCK :], k[block * BLOCK :], asc.LoadData2DParams(0, fractals**2, 1), SCORES)
            asc.cross_core_wait_flag(WEIGHTS)
            multiply(product, weights, v[block * BLOCK :], as_rows, PRODUCT)


def on_vector(tasks, keys, out, scores, weights, product):
    """Half of each task's rows. `top` is a row's largest score so far, and `decay` what that shrinks its sums by."""
    pipe, size, work, blocks = asc.TPipe(), ROWS * SIDE, asc.TBuf(POS.VECCALC), SIDE // 8
    loads, stores = Stage(pipe, POS.VECIN, asc.float32, size), Stage(pipe, POS.VECOUT, asc.half, size)
    pipe.init_buffer(work, 3 * size * 4)
    result, halves, spread = (work.get(asc.float32)[at:] for at in (0, size, 2 * size))
    top, higher, decay, total, part = (spread[(8 + index) * ROWS :] for index in range(5))

    def by_row(call, tile, numbers):
        asc.brcb(spread, numbers, ROWS // 8, asc.BrcbRepeatParams(1, 8))
        for half in (tile, tile[LANES:]):
            call(half, half, spread, LANES, ROWS, asc.BinaryRepeatParams(1, 1, 0, blocks, blocks, 1))

    def reduced(pair, whole, tile, **order):
        pair(halves, tile, tile[LANES:], LANES, ROWS, asc.BinaryRepeatParams(1, 1, 1, 8, blocks, blocks))
        whole(part, halves, LANES, ROWS, 1, 1, 8, **order)
        return part

    def store(target, tile):
        narrow = stores.filled(asc.cast, tile, asc.RoundMode.CAST_NONE, size)
        asc.data_copy(target, narrow, size)
        stores.free(narrow)

    for task in tasks:
        for tensor, start, count in ((result, 0.0, size), (total, 0.0, ROWS), (top, -1e30, ROWS)):
            asc.duplicate(tensor, start, count)
        for _ in range(keys):
            asc.cross_core_wait_flag(SCORES)
            tile = loads.filled(asc.data_copy, scores, size)
            asc.muls(tile, tile, SIDE**-0.5, size)
            largest = reduced(asc.max, asc.whole_reduce_max, tile, order=asc.ReduceOrder.ORDER_ONLY_VALUE)
            asc.max(higher, top, largest, ROWS)
            by_row(asc.sub, tile, higher)
            asc.exp(tile, tile, size)
            store(weights, tile)
            asc.cross_core_set_flag(WEIGHTS, 2, PIPE.PIPE_MTE3)
            asc.sub(decay, top, higher, ROWS)
            asc.exp(decay, decay, ROWS)
            asc.adds(top, higher, 0.0, ROWS)
            asc.fused_mul_add(total, decay, reduced(asc.add, asc.whole_reduce_sum, tile), ROWS)
            loads.free(tile)
            by_row(asc.mul, result, decay)
            asc.cross_core_wait_flag(PRODUCT)
            tile = loads.filled(asc.data_copy, product, size)
            asc.add(result, result, tile, size)
            loads.free(tile)
        by_row(asc.div, result, total)
        store(out[task * BLOCK :], result)


@asc.jit(kernel_type="MIX_AIC_1_2")
def attention(q, k, v, out, scores, weights, product, heads, keys):
    cube = asc.ascend_is_aic()
    core, half = (asc.get_block_idx(), 0) if cube else divmod(asc.get_block_idx(), 2)
    tasks, mine = range(core, heads * keys, CORES), half * ROWS * SIDE
    slot = core * BLOCK + mine
    if cube:
        on_cube(tasks, keys, q, k, v, scores[slot:], weights[slot:], product[slot:])
    else:
        on_vector(tasks, keys, out[mine:], scores[slot:], weights[slot:], product[slot:])


def run(heads, length):
    """`length` is a multiple of the block. It checks a sample of the last head's rows."""
    q, k, v = np.random.default_rng(0).standard_normal((3, heads, length, SIDE), np.float32).astype(np.float16)
    out, shared = np.zeros_like(q), [np.zeros(CORES * BLOCK, dtype) for dtype in ("float32", "float16", "float32")]
    result = attention[CORES](q, k, v, out, *shared, heads, length // SIDE)
    weights = np.exp(np.float32(q[-1, ::37]) @ np.float32(k[-1]).T * SIDE**-0.5)
    expected = weights / weights.sum(axis=1, keepdims=True) @ np.float32(v[-1])
    assert not result.failed and np.allclose(out[-1, ::37], expected, atol=2e-3), result.findings
    return result


if __name__ == "__main__":
    run(heads=6, length=512)
    print("the result matches NumPy")
