"""C = A x B + bias on one cube core, in the three ways that the Matmul API can be called.

ascend-sim exec examples/matmul_api.py
"""

import asc
import asc.lib.host as host
import numpy as np

M, N, K = 256, 256, 512


def set_up(pipe, c_type, a, b, bias, workspace, tiling):
    """A plain function, since pyasc passes no MatmulType to a jit function."""
    a_gm, b_gm, bias_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    bias_gm.set_global_buffer(bias)
    half = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    matmul = asc.adv.Matmul(half, half, c_type, asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32))
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(a_gm)
    matmul.set_tensor_b(b_gm)
    matmul.set_bias(bias_gm)
    return matmul


@asc.jit(matmul_cube_only=True)
def all_at_once(a, b, bias, c, workspace, tiling):
    c_gm = asc.GlobalTensor()
    c_gm.set_global_buffer(c)
    c_type = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32)
    matmul = set_up(asc.TPipe(), c_type, a, b, bias, workspace, tiling)
    matmul.iterate_all(c_gm)
    matmul.end()


@asc.jit(matmul_cube_only=True)
def tile_by_tile(a, b, bias, c, workspace, tiling):
    c_gm = asc.GlobalTensor()
    c_gm.set_global_buffer(c)
    c_type = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32)
    matmul = set_up(asc.TPipe(), c_type, a, b, bias, workspace, tiling)
    with matmul.iterate():  # a loop: once for each tile
        matmul.get_tensor_c(c_gm)
    matmul.end()


@asc.jit(matmul_cube_only=True)
def own_fixpipe(a, b, bias, c, workspace, tiling):
    c_gm, pipe, l0c = asc.GlobalTensor(), asc.TPipe(), asc.TQue(asc.TPosition.CO1, 1)
    c_gm.set_global_buffer(c)
    pipe.init_buffer(l0c, 1, tiling.base_m * tiling.base_n * 4)
    c_type = asc.adv.MatmulType(asc.TPosition.CO1, asc.CubeFormat.NZ, asc.float32)
    matmul = set_up(pipe, c_type, a, b, bias, workspace, tiling)
    params = asc.FixpipeParamsV220(tiling.base_n, tiling.base_m, src_stride=tiling.base_m, dst_stride=tiling.n)
    tile = l0c.alloc_tensor(asc.float32)
    with matmul.iterate(False, local_c_matrix=tile) as count:  # a tile is as wide as C
        asc.set_flag(asc.HardEvent.M_FIX, 7)
        asc.wait_flag(asc.HardEvent.M_FIX, 7)
        asc.fixpipe(c_gm[count * tiling.base_m * tiling.n :], tile, params)
        asc.set_flag(asc.HardEvent.FIX_M, 7)
        asc.wait_flag(asc.HardEvent.FIX_M, 7)
    l0c.free_tensor(tile)
    matmul.end()


if __name__ == "__main__":
    tiler = host.MatmulApiTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_bias_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.enable_bias(True)
    tiler.set_shape(M, N, K)
    tiler.set_fix_split(128, N, -1)
    tiling = asc.adv.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0

    random = np.random.default_rng(0)
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((M, K), (K, N)))
    bias = random.integers(-4, 5, N).astype(np.float32)
    for kernel in (all_at_once, tile_by_tile, own_fixpipe):
        c = np.zeros((M, N), np.float32)
        kernel[1](a, b, bias, c, np.zeros(1024, np.uint8), tiling)
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32) + bias)
    print("the result matches NumPy")
