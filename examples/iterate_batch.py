"""Q x K^T for every head with IterateBatch: from matrices stored one after another, and straight from BSNGD.

ascend-sim exec examples/iterate_batch.py
"""

import asc
import asc.lib.host as host
import numpy as np

BATCH, HEADS, GROUPS = 2, 1, 3
QUERIES, KEYS, DEPTH = 32, 256, 64
PER_CALL = HEADS * GROUPS


@asc.jit
def scores(q, k, out, workspace, tiling, layout: asc.ConstExpr[int], out_layout: asc.ConstExpr[int]):
    """Each vector core takes one batch. In all these layouts a batch is contiguous."""
    batch = asc.get_block_idx()
    q_gm, k_gm, out_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    q_gm.set_global_buffer(q + batch * PER_CALL * QUERIES * DEPTH)
    k_gm.set_global_buffer(k + batch * PER_CALL * KEYS * DEPTH)
    out_gm.set_global_buffer(out + batch * PER_CALL * QUERIES * KEYS)
    matmul = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16, False, layout),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16, True, layout),
        c=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32, False, out_layout),
        matmul_config=asc.adv.get_normal_config(bmm_mode=asc.BatchMode.BATCH_LESS_THAN_L1),
    )
    asc.adv.register_matmul(asc.TPipe(), workspace, matmul)
    matmul.init(tiling)
    matmul.set_tensor_a(q_gm)
    matmul.set_tensor_b(k_gm, True)
    matmul.iterate_batch(out_gm, PER_CALL, PER_CALL, False)
    matmul.end()


def make_tiling(layout):
    tiler = host.BatchMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, True)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_shape(QUERIES, KEYS, DEPTH)
    if layout == asc.LayoutMode.NORMAL:
        tiler.set_batch_info_for_normal(PER_CALL, PER_CALL, QUERIES, KEYS, DEPTH)
    else:
        tiler.set_a_layout(BATCH, QUERIES, HEADS, GROUPS, DEPTH)
        tiler.set_b_layout(BATCH, KEYS, HEADS, GROUPS, DEPTH)
        tiler.set_c_layout(BATCH, QUERIES, HEADS, GROUPS, KEYS)
        tiler.set_batch_num(PER_CALL)
    tiling = asc.adv.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0
    return tiling


if __name__ == "__main__":
    random = np.random.default_rng(0)
    q, k = (random.integers(-4, 5, (BATCH, HEADS, GROUPS, rows, DEPTH)).astype(np.float16) for rows in (QUERIES, KEYS))
    expected = q.astype(np.float32) @ k.astype(np.float32).swapaxes(3, 4)
    for layout, out_layout, axes in (
        (asc.LayoutMode.NORMAL, asc.LayoutMode.NORMAL, (0, 1, 2, 3, 4)),
        (asc.LayoutMode.BSNGD, asc.LayoutMode.BNGS1S2, (0, 3, 1, 2, 4)),
    ):
        out, stored = np.zeros_like(expected), [each.transpose(axes).copy() for each in (q, k)]
        scores[BATCH // 2](*stored, out, np.zeros(1024, np.uint8), make_tiling(layout), layout, out_layout)
        np.testing.assert_array_equal(out, expected)
    print("the result matches NumPy")
