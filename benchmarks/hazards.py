"""A hand-written fp16 matmul on 24 cores with numerics and hazards: CPU time and peak memory as it grows.

python benchmarks/hazards.py
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from time import process_time

import numpy as np

from ascend_sim import asc
from ascend_sim.hazards.check import find_hazards
from ascend_sim.runner.run import collector_paused

CORES, TILE_M, TILE_N, STEP = 24, 128, 256, 64
SHAPES = [(2048, 2048, 2048), (4096, 5120, 4096)]  # the second is ten times the work


def load(queue, matrix, rows, pitch):
    buffer = queue.alloc_tensor(asc.float16)
    asc.data_copy(buffer, matrix, asc.Nd2NzParams(1, rows, STEP, 0, pitch, rows, 1, 0))
    queue.enque(buffer)


def split(source, target, calls, fractals, stride):
    staged, block = source.deque(asc.float16), target.alloc_tensor(asc.float16)
    for call in range(calls):
        asc.load_data(block[call * fractals * 256 :], staged, asc.LoadData2DParams(call, fractals, stride))
    source.free_tensor(staged)
    target.enque(block)


@asc.jit(matmul_cube_only=True)
def matmul(a, b, c, m, n, k):
    """Every instruction is recorded: no loop is rolled."""
    pipe, left, right, out = asc.TPipe(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    for tensor, address in ((left, a), (right, b), (out, c)):
        tensor.set_global_buffer(address)
    a1, b1, a2, b2, co1 = (asc.TQue(asc.TPosition[name], 1) for name in ("A1", "B1", "A2", "B2", "CO1"))
    for queue, rows in ((a1, TILE_M), (b1, TILE_N), (a2, TILE_M), (b2, TILE_N)):
        pipe.init_buffer(queue, 2, rows * STEP * 2)
    pipe.init_buffer(co1, 1, TILE_M * TILE_N * 4)
    corners = [(row, col) for row in range(0, m, TILE_M) for col in range(0, n, TILE_N)]
    for row, col in corners[asc.get_block_idx() :: CORES]:
        total = co1.alloc_tensor(asc.float32)
        for at in range(0, k, STEP):
            load(a1, left[row * k + at :], TILE_M, k)
            load(b1, right[col * k + at :], TILE_N, k)
            split(a1, a2, TILE_M // 16, STEP // 16, TILE_M // 16)
            split(b1, b2, 1, TILE_N * STEP // 256, 1)
            x, y = a2.deque(asc.float16), b2.deque(asc.float16)
            asc.mmad(total, x, y, asc.MmadParams(m=TILE_M, n=TILE_N, k=STEP, cmatrix_init_val=at == 0))
            a2.free_tensor(x)
            b2.free_tensor(y)
        co1.enque(total)
        params = asc.FixpipeParamsV220(n_size=TILE_N, m_size=TILE_M, src_stride=TILE_M, dst_stride=n)
        asc.fixpipe(out[row * n + col :], co1.deque(asc.float32), params)
        co1.free_tensor(total)


def measure(shape):
    m, n, k = shape
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, (rows, k), np.int8).astype(np.float16) for rows in (m, n))
    c = np.zeros((m, n), np.float32)
    start = process_time()
    with asc.simulate("910B2") as simulation:
        matmul[CORES](a, b, c, m, n, k)
    whole, (result,) = process_time() - start, simulation.results
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    start = process_time()
    with collector_paused():
        find_hazards(result.program, result.hardware)
    hazards = process_time() - start
    assert not result.findings, result.findings
    assert np.array_equal(c[::97], a[::97].astype(np.float32) @ b.astype(np.float32).T)
    count = result.program.length
    return f"{m}x{n}x{k}: {count:,} instructions, {whole:.1f} s, of which hazards {hazards:.2f} s; peak {peak:.0f} MB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
        for line in fresh_process.map(measure, SHAPES):
            print(line)
