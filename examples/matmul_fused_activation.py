"""LeakyReLU(A x B + bias) in MIX mode: each vector core asks its cube core for tiles, and finishes them in UB.

ascend-sim exec examples/matmul_fused_activation.py
"""

import asc
import asc.lib.host as host
import numpy as np

M, N, K = 1024, 512, 256
VECTOR_CORES = 8
SLOPE = 0.125


@asc.jit
def matmul_leaky_relu(a, b, bias, c, workspace, tiling, slope):
    blocks_down = tiling.m // tiling.single_core_m
    row = asc.get_block_idx() % blocks_down * tiling.single_core_m
    col = asc.get_block_idx() // blocks_down * tiling.single_core_n
    a_gm, b_gm, bias_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a + row * tiling.k_a)
    b_gm.set_global_buffer(b + col)
    bias_gm.set_global_buffer(bias + col)
    c_gm.set_global_buffer(c + row * tiling.n + col)

    pipe = asc.TPipe()
    finished = asc.TQue(asc.TPosition.VECOUT, 1)
    elements = tiling.base_m * tiling.base_n
    pipe.init_buffer(finished, 2, elements * c.dtype.sizeof())
    matmul = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        c=asc.adv.MatmulType(asc.TPosition.VECIN, asc.CubeFormat.ND, c.dtype),
        bias=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, bias.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(a_gm)
    matmul.set_tensor_b(b_gm)
    matmul.set_bias(bias_gm)

    tiles_down = tiling.single_core_m // tiling.base_m
    per_block = asc.property(asc.DEFAULT_C0_SIZE) // c.dtype.sizeof()
    rows = asc.DataCopyParams(tiling.base_m, tiling.base_n // per_block, 0, (tiling.n - tiling.base_n) // per_block)
    with matmul.iterate() as count:  # a loop: once for each tile, M fastest as the tiling was asked for
        tile = finished.alloc_tensor(c.dtype)
        matmul.get_tensor_c(tile, en_sequential_write=True)
        asc.leaky_relu(tile, tile, slope, count=elements)
        finished.enque(tile)
        tile = finished.deque(c.dtype)
        corner = count % tiles_down * tiling.base_m * tiling.n + count // tiles_down * tiling.base_n
        asc.data_copy(c_gm[corner:], tile, rows)
        finished.free_tensor(tile)
    matmul.end()


def make_tiling():
    tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_c_type(host.TPosition.VECIN, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_bias_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.enable_bias(True)
    tiler.set_dim(VECTOR_CORES)
    tiler.set_org_shape(M, N, K)
    tiler.set_shape(M, N, K)
    tiler.set_fix_split(128, 128, -1)
    tiler.set_traverse(host.MatrixTraverse.FIRSTM)
    tiling = asc.adv.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0
    tiling.step_m = tiling.step_n = 1  # or tiles would come in groups
    return tiling


if __name__ == "__main__":
    random = np.random.default_rng(0)
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((M, K), (K, N)))
    bias, c = random.integers(-4, 5, N).astype(np.float32), np.zeros((M, N), np.float32)
    matmul_leaky_relu[VECTOR_CORES // 2](a, b, bias, c, np.zeros(1 << 20, np.uint8), make_tiling(), SLOPE)
    product = a.astype(np.float32) @ b.astype(np.float32) + bias
    np.testing.assert_array_equal(c, np.where(product > 0, product, SLOPE * product))
    print("the result matches NumPy")
