"""y = 2x in tiles, with faults to order."""

import sys

import asc
import numpy as np
from asc.runtime import config

COUNT = 1024


@asc.jit
def double(x, y, count, tile, ordered):
    values = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, tile)
    for start in range(0, count, tile):
        asc.data_copy(values, x + start, tile)
        if ordered:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.muls(values, values, 2.0, tile)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y + start, values, tile)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def expected(seed=0):
    return 2 * np.random.default_rng(seed).standard_normal(COUNT, np.float32)


def run(tile=128, count=COUNT, ordered=True, checked=True, launches=1, seed=0, gives="y"):
    x, y = expected(seed) / 2, np.zeros(COUNT, np.float32)
    for _ in range(launches):
        double[1](x, x if gives == "in place" else y, count, tile, ordered)
    print("chatter")
    assert not checked or np.array_equal(y, 2 * x)
    forms = {"copy": y.copy(), "part": y[:count], "backwards": y[::-1], "both": (y, y[:count])}
    return (forms | {"x": x, "in place": x, "zeros": np.zeros(3)}).get(gives, y)


if __name__ == "__main__":
    config.set_platform(config.Backend.Model, "Ascend910B4")
    output = run(*map(int, sys.argv[1:]))
