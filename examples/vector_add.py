"""z = x + y on eight vector cores, with two buffers in each queue.

ascend-sim exec examples/vector_add.py
"""

import asc
import asc.lib.runtime as rt
import numpy as np
from asc.runtime import config

CORES = 8
TILE = 4096  # elements


@asc.jit
def vector_add(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, share: int, stages: asc.ConstExpr[int]
):
    start = asc.get_block_idx() * share
    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    z_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + start, share)
    y_gm.set_global_buffer(y + start, share)
    z_gm.set_global_buffer(z + start, share)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, stages, TILE * x.dtype.sizeof())
    pipe.init_buffer(y_queue, stages, TILE * y.dtype.sizeof())
    pipe.init_buffer(z_queue, stages, TILE * z.dtype.sizeof())

    for tile in asc.range(share.ceildiv(TILE)):
        fetch(x_queue, x_gm[tile * TILE :])
        fetch(y_queue, y_gm[tile * TILE :])

        left = x_queue.deque(x.dtype)
        right = y_queue.deque(y.dtype)
        total = z_queue.alloc_tensor(z.dtype)
        asc.add(total, left, right, count=TILE)
        z_queue.enque(total)
        x_queue.free_tensor(left)
        y_queue.free_tensor(right)

        total = z_queue.deque(z.dtype)
        asc.data_copy(z_gm[tile * TILE :], total, count=TILE)
        z_queue.free_tensor(total)


@asc.jit
def fetch(queue: asc.TQue, source: asc.GlobalTensor):
    local = queue.alloc_tensor(source.dtype)
    asc.data_copy(local, source, count=TILE)
    queue.enque(local)


if __name__ == "__main__":
    config.set_platform(config.Backend.Model)
    x, y = np.random.default_rng(0).standard_normal((2, CORES * 16 * TILE), np.float32)
    z = np.zeros_like(x)
    vector_add[CORES, rt.current_stream()](x, y, z, x.size // CORES, 2)
    assert np.array_equal(z, x + y)
    print("z equals x + y")
