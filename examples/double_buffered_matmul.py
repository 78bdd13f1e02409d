"""C = A x B written by hand on the cube cores, with two buffers at each stage so that loads hide behind Mmads.

ascend-sim exec examples/double_buffered_matmul.py -- --size 1024 --stages 2
"""

import argparse

import asc
import asc.lib.runtime as rt
import numpy as np
from asc.runtime import config

BASE_M, BASE_N, BASE_K = 128, 256, 64
PANEL_K = 256  # how much of K one copy into L1 covers
HALF_BYTES, FLOAT_BYTES = 2, 4


@asc.jit(kernel_type=config.KernelType.AIC_ONLY)
def matmul(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, m: int, n: int, k: int, stages: asc.ConstExpr[int]
):
    a_gm = asc.GlobalTensor()
    b_gm = asc.GlobalTensor()
    c_gm = asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c)

    pipe = asc.TPipe()
    a1_queue = asc.TQue(asc.TPosition.A1, 1)
    b1_queue = asc.TQue(asc.TPosition.B1, 1)
    a2_queue = asc.TQue(asc.TPosition.A2, 1)
    b2_queue = asc.TQue(asc.TPosition.B2, 1)
    c_queue = asc.TQue(asc.TPosition.CO1, 1)
    pipe.init_buffer(a1_queue, stages, BASE_M * PANEL_K * HALF_BYTES)
    pipe.init_buffer(b1_queue, stages, PANEL_K * BASE_N * HALF_BYTES)
    pipe.init_buffer(a2_queue, stages, BASE_M * BASE_K * HALF_BYTES)
    pipe.init_buffer(b2_queue, stages, BASE_K * BASE_N * HALF_BYTES)
    pipe.init_buffer(c_queue, 1, BASE_M * BASE_N * FLOAT_BYTES)

    for tile in range(asc.get_block_idx(), m // BASE_M * (n // BASE_N), asc.get_block_num()):
        row = tile // (n // BASE_N) * BASE_M
        col = tile % (n // BASE_N) * BASE_N
        total = c_queue.alloc_tensor(asc.float32)
        for panel in range(0, k, PANEL_K):
            a1 = a1_queue.alloc_tensor(a.dtype)
            fetch(a1, a_gm[row * k + panel :], BASE_M, PANEL_K, k)
            a1_queue.enque(a1)
            a1 = a1_queue.deque(a.dtype)
            b1 = b1_queue.alloc_tensor(b.dtype)
            fetch(b1, b_gm[panel * n + col :], PANEL_K, BASE_N, n)
            b1_queue.enque(b1)
            b1 = b1_queue.deque(b.dtype)
            for step in range(0, PANEL_K, BASE_K):
                a2 = a2_queue.alloc_tensor(a.dtype)
                cut(a2, a1, BASE_M, PANEL_K, 0, BASE_M, step, BASE_K)
                a2_queue.enque(a2)
                a2 = a2_queue.deque(a.dtype)
                b2 = b2_queue.alloc_tensor(b.dtype)
                cut(b2, b1, PANEL_K, BASE_N, step, BASE_K, 0, BASE_N)
                b2_queue.enque(b2)
                b2 = b2_queue.deque(b.dtype)
                # pyasc drops every field, m, n and k too, unless it is given all three of these keywords.
                product = asc.MmadParams(
                    BASE_M, BASE_N, BASE_K, unit_flag=0, cmatrix_source=False, cmatrix_init_val=panel + step == 0
                )
                asc.mmad(total, a2, b2, product)
                a2_queue.free_tensor(a2)
                b2_queue.free_tensor(b2)
            a1_queue.free_tensor(a1)
            b1_queue.free_tensor(b1)
        c_queue.enque(total)
        total = c_queue.deque(asc.float32)
        asc.fixpipe(c_gm[row * n + col :], total, asc.FixpipeParamsV220(BASE_N, BASE_M, BASE_M, n))
        c_queue.free_tensor(total)


@asc.jit
def fetch(panel: asc.LocalTensor, source: asc.GlobalTensor, rows: int, cols: int, pitch: int):
    """A panel of a row-major matrix, into L1 as fractals."""
    asc.data_copy(panel, source, asc.Nd2NzParams(1, rows, cols, 0, pitch, rows, 1, 0))


@asc.jit
def cut(
    block: asc.LocalTensor, panel: asc.LocalTensor, height: int, width: int, row: int, rows: int, col: int, cols: int
):
    """A window of a panel, into L0A or L0B. On the way to L0B it is transposed."""
    window = asc.LoadData3DParamsV2(
        l1_w=height, channel_size=width, k_extension=cols, m_extension=rows, k_start_pt=col, m_start_pt=row
    )
    asc.load_data(block, panel, window)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--size", type=int, default=1024, help=f"M, N and K: a multiple of {PANEL_K}")
    parser.add_argument("--stages", type=int, default=2)
    parser.add_argument("--cores", type=int, default=24)
    options = parser.parse_args()
    size = options.size
    if size < 1 or size % PANEL_K:
        parser.error(f"--size has to be a multiple of {PANEL_K}")

    config.set_platform(config.Backend.Model)
    a, b = np.random.default_rng(0).standard_normal((2, size, size), np.float32).astype(np.float16)
    c = np.zeros((size, size), np.float32)
    matmul[options.cores, rt.current_stream()](a, b, c, size, size, size, options.stages)
    assert np.allclose(c, a.astype(np.float32) @ b.astype(np.float32), rtol=1e-3, atol=1e-3)
    print("C matches NumPy")
