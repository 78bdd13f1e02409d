"""Users' kernels against their speed targets, in CPU time. Run with OMP_NUM_THREADS=1."""

import gc
import runpy
import time
import tracemalloc
from pathlib import Path

import numpy as np

from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.isa.instructions import Mmad, Move

BASE_M, BASE_N, BASE_K = 128, 256, 64
EVENT, POS = asc.HardEvent, asc.TPosition


@asc.jit(kernel_type="AIC_ONLY")
def by_fractal_rows(a, b, c, m, n, k, stages):
    """Hand-placed tensors and flags, with a 2D load for each row of fractals, as the vendor's samples do it."""
    sizes = BASE_M * BASE_K, BASE_K * BASE_N
    a1, a2, b2 = (asc.LocalTensor(a.dtype, position) for position in (POS.A1, POS.A2, POS.B2))
    b1, total = a1[stages * sizes[0] :], asc.LocalTensor(asc.float32, POS.CO1)
    primed = [(event, slot) for event in (EVENT.MTE1_MTE2, EVENT.M_MTE1) for slot in range(stages)] + [(EVENT.FIX_M, 0)]
    for flag in primed:
        asc.set_flag(*flag)
    for tile in range(asc.get_block_idx(), m // BASE_M * (n // BASE_N), asc.get_block_num()):
        row, col = tile // (n // BASE_N) * BASE_M, tile % (n // BASE_N) * BASE_N
        asc.wait_flag(EVENT.FIX_M, 0)
        for step in range(k // BASE_K):
            slot = step % stages
            left1, left2 = a1[slot * sizes[0] :], a2[slot * sizes[0] :]
            right1, right2 = b1[slot * sizes[1] :], b2[slot * sizes[1] :]
            asc.wait_flag(EVENT.MTE1_MTE2, slot)
            asc.data_copy(left1, a[row * k + step * BASE_K :], asc.Nd2NzParams(1, BASE_M, BASE_K, 0, k, BASE_M, 1, 0))
            asc.data_copy(right1, b[step * BASE_K * n + col :], asc.Nd2NzParams(1, BASE_K, BASE_N, 0, n, BASE_K, 1, 0))
            asc.set_flag(EVENT.MTE2_MTE1, slot)
            asc.wait_flag(EVENT.MTE2_MTE1, slot)
            asc.wait_flag(EVENT.M_MTE1, slot)
            for i in range(BASE_M // 16):
                asc.load_data(left2[i * 16 * BASE_K :], left1, asc.LoadData2DParams(i, BASE_K // 16, BASE_M // 16))
            for i in range(BASE_K // 16):
                params = asc.LoadData2DParams(i, BASE_N // 16, BASE_K // 16, if_transpose=True)
                asc.load_data(right2[i * 16 * BASE_N :], right1, params)
            asc.set_flag(EVENT.MTE1_MTE2, slot)
            asc.set_flag(EVENT.MTE1_M, slot)
            asc.wait_flag(EVENT.MTE1_M, slot)
            asc.mmad(total, left2, right2, asc.MmadParams(BASE_M, BASE_N, BASE_K, cmatrix_init_val=step == 0))
            asc.set_flag(EVENT.M_MTE1, slot)
        asc.set_flag(EVENT.M_FIX, 0)
        asc.wait_flag(EVENT.M_FIX, 0)
        asc.fixpipe(c[row * n + col :], total, asc.FixpipeParamsV220(BASE_N, BASE_M, BASE_M, n))
        asc.set_flag(EVENT.FIX_M, 0)
    for flag in primed:
        asc.wait_flag(*flag)


@asc.jit
def scaled_sum(x, y, z, tiles, count):
    """z = relu((x + y) / 2), through double-buffered queues."""
    pipe, queues = asc.TPipe(), [asc.TQue(position, 2) for position in (POS.VECIN, POS.VECIN, POS.VECOUT)]
    for queue in queues:
        pipe.init_buffer(queue, 2, count * x.dtype.sizeof())
    xs, ys, zs = queues
    for tile in range(tiles):
        at = (asc.get_block_idx() * tiles + tile) * count
        left, right = xs.alloc_tensor(x.dtype), ys.alloc_tensor(x.dtype)
        asc.data_copy(left, x[at:], count)
        asc.data_copy(right, y[at:], count)
        xs.enque(left)
        ys.enque(right)
        left, right, total = xs.deque(x.dtype), ys.deque(x.dtype), zs.alloc_tensor(x.dtype)
        asc.add(total, left, right, count)
        asc.muls(total, total, 0.5, count)
        asc.relu(total, total, count)
        zs.enque(total)
        xs.free_tensor(left)
        ys.free_tensor(right)
        total = zs.deque(x.dtype)
        asc.data_copy(z[at:], total, count)
        zs.free_tensor(total)


def vector_timing_alone(blocks=48, tiles=200, count=2048):
    arrays = [np.empty(blocks * tiles * count, np.float32) for _ in range(3)]
    with asc.simulate(numerics=False, hazards=False):
        seconds, _ = cpu_seconds(lambda: scaled_sum[blocks](*arrays, tiles, count))
    print(f"vector, {blocks} cores x {tiles} tiles: timing alone {seconds:.2f} s")


def kernels():
    with bound_as_asc():
        example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "double_buffered_matmul.py"))
    return {"flags, 2D loads": by_fractal_rows, "queues, 3D loads": example["matmul"]}


def cpu_seconds(work, tries=3):
    times = []
    for _ in range(tries):
        gc.collect()
        start = time.process_time()
        outcome = work()
        times.append(time.process_time() - start)
    return min(times), outcome


def timing_alone(kernel, m, size=2048):
    arrays = np.empty((m, size), np.float16), np.empty((size, size), np.float16), np.empty((m, size), np.float32)

    def work():
        with asc.simulate(numerics=False, hazards=False):
            return kernel[24](*arrays, m, size, size, 2)

    return work


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def with_everything(kernel, size=2048):
    a, b = np.random.default_rng(0).standard_normal((2, size, size), np.float32).astype(np.float16)
    c = np.zeros((size, size), np.float32)
    with asc.simulate():
        seconds, result = cpu_seconds(lambda: kernel[24](a, b, c, size, size, size, 2), tries=1)
    assert not result.findings and np.allclose(c, np.float32(a) @ np.float32(b), atol=1e-2)
    return seconds


def main():
    for name, kernel in kernels().items():
        seconds, result = cpu_seconds(timing_alone(kernel, 2048))
        work = sum(times for each, times in result.program.census() if isinstance(each, Move | Mmad))
        print(f"{name}: timing alone {work / seconds:,.0f} loads, Mmads and stores a second (target 100,000),"
              f" {result.program.length / seconds:,.0f} instructions with the flags")  # fmt: skip
        larger, _ = cpu_seconds(timing_alone(kernel, 4096, 4096), tries=2)
        print(f"{name}: timing alone {seconds:.2f} s for 2048^3, and {larger:.2f} s for 4096^3")
        print(f"{name}: 2048^3 with numerics and hazards {with_everything(kernel):.1f} s (target 10 s)")
    one, ten = (peak_megabytes(timing_alone(kernel, m)) for m in (2048, 20480))
    print(f"{name}: timing alone peaks at {one:.1f} MB for 2048^3, and {ten:.1f} MB for ten times that")
    vector_timing_alone()


if __name__ == "__main__":
    main()
