"""CPU time of kernels that use asc.adv.Matmul, beside the built-in operator on the same product.

Given a size, it only launches the MIX kernel once, with every check.
"""

import sys
import time

import numpy as np

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc.lib import host


def kernel(a, b, c, tiling, by_tile):
    half, wide = (asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, each.dtype) for each in (a, c))
    matmul = asc.adv.Matmul(half, half, wide, matmul_config=asc.adv.get_mdl_config())
    asc.adv.register_matmul(asc.TPipe(), None, matmul, tiling)
    across, down = divmod(asc.get_block_idx(), asc.ceildiv(tiling.m, tiling.single_core_m))
    row, col = down * tiling.single_core_m, across * tiling.single_core_n
    if col >= tiling.n:  # the tiler may leave cores without work
        return
    matmul.set_tensor_a(a + row * tiling.k_a)
    matmul.set_tensor_b(b + col)
    matmul.set_tail(min(tiling.single_core_m, tiling.m - row), min(tiling.single_core_n, tiling.n - col))
    while by_tile and matmul.iterate():
        matmul.get_tensor_c(c + row * tiling.n + col)
    if not by_tile:
        matmul.iterate_all(c + row * tiling.n + col)


def launch(size, cube_only=False, by_tile=False):
    tiler, tiling = host.MultiCoreMatmulTiling(), asc.adv.TCubeTiling()
    for set_type in (tiler.set_a_type, tiler.set_b_type):
        set_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_shape(size, size, size)
    tiler.set_dim(24 if cube_only else 48)
    tiler.get_tiling(tiling)
    a, b, c = (np.zeros((size, size), dtype) for dtype in (np.float16, np.float16, np.float32))
    return asc.jit(kernel, matmul_cube_only=cube_only)[24](a, b, c, tiling, by_tile)


def through_the_api(size, cube_only, by_tile, checked):
    with asc.simulate("A2", numerics=checked, hazards=checked):
        return launch(size, cube_only, by_tile)


def show(label, run, *arguments):
    start = time.process_time()
    result = run(*arguments)
    print(f"{label:58} {time.process_time() - start:6.2f} s CPU {result.time_us:9.1f} us simulated")


def compare():
    for size, checked in ((256, False), (4096, False), (2048, True)):
        work = f"{size}^3, " + ("numbers and hazards" if checked else "timing")
        if not checked:
            show(
                f"{work}, built-in", sim.run, {"chip": "A2", "m": size, "n": size, "k": size, "a": "fp16", "b": "fp16"}
            )
        show(f"{work}, cube-only iterate_all", through_the_api, size, True, False, checked)
        show(f"{work}, MIX iterate_all", through_the_api, size, False, False, checked)
        show(f"{work}, MIX tile by tile", through_the_api, size, False, True, checked)


if __name__ == "__main__":
    if sys.argv[1:]:
        launch(int(sys.argv[1]))
    else:
        compare()
