"""A double-buffered ReLU with one flag missing. Its numbers come out right here; on a card they sometimes would not.

ascend-sim exec examples/broken_kernel.py             # the report is in broken_kernel.txt
ascend-sim exec examples/broken_kernel.py -- --fixed
"""

import sys

import asc
import numpy as np

BLOCKS, TILES, TILE = 4, 8, 1024


@asc.jit
def relu(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x + asc.get_block_idx() * TILES * TILE)
    target.set_global_buffer(y + asc.get_block_idx() * TILES * TILE)
    inputs = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 2 * TILE)
    outputs = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 2 * TILE * x.dtype.sizeof(), 2 * TILE)

    for tile in range(TILES):
        slot = tile % 2
        if fixed and tile >= 2:
            asc.wait_flag(asc.HardEvent.V_MTE2, slot)  # the slot's last tile has been read
        asc.data_copy(inputs[slot * TILE :], source[tile * TILE :], TILE)
        asc.set_flag(asc.HardEvent.MTE2_V, slot)

        asc.wait_flag(asc.HardEvent.MTE2_V, slot)
        if tile >= 2:
            asc.wait_flag(asc.HardEvent.MTE3_V, slot)
        asc.relu(outputs[slot * TILE :], inputs[slot * TILE :], TILE)
        if fixed and tile + 2 < TILES:
            asc.set_flag(asc.HardEvent.V_MTE2, slot)
        asc.set_flag(asc.HardEvent.V_MTE3, slot)

        asc.wait_flag(asc.HardEvent.V_MTE3, slot)
        asc.data_copy(target[tile * TILE :], outputs[slot * TILE :], TILE)
        if tile + 2 < TILES:
            asc.set_flag(asc.HardEvent.MTE3_V, slot)


if __name__ == "__main__":
    x = np.random.default_rng(0).standard_normal(BLOCKS * TILES * TILE, np.float32)
    y = np.zeros_like(x)
    relu[BLOCKS](x, y, "--fixed" in sys.argv)
    print("matches NumPy:", np.array_equal(y, np.maximum(x, 0)))
