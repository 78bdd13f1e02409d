"""What the numbers cost, beside NumPy doing the same sums. Each row is CPU time in a fresh process.

OMP_NUM_THREADS=1 python benchmarks/numerics.py [WORD]    WORD picks the rows whose names hold it
"""

import resource
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import process_time
from unittest.mock import patch

import numpy as np
from kernels import cpu_seconds, kernels, scaled_sum

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.numerics.fast import FastMachine


def drawn(shape, dtype):
    return np.random.default_rng(0).standard_normal((2, *shape), np.float32).astype(dtype)


def matmul(kernel, dtype, size=4096):
    """This and the others give the work, and what NumPy takes for it."""
    a, b = drawn((size, size), np.float32)
    blas, _ = cpu_seconds(lambda: a @ b, tries=2)
    a, b, c = a.astype(dtype), b.astype(dtype), np.zeros((size, size), np.float32)
    if kernel is None:
        return lambda: sim.matmul(a, b, chip="A2"), blas
    return lambda: kernels()[kernel][24](a, b, c, size, size, size, 2), blas


def vector_loop(blocks, tiles, count, dtype):
    x, y = drawn((blocks * tiles * count,), dtype)
    z = np.zeros_like(x)
    return lambda: scaled_sum[blocks](x, y, z, tiles, count), cpu_seconds(lambda: np.maximum((x + y) / 2, 0))[0]


def fused_attention(heads=8, length=4096):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "flash_attention.py"))
    side = example["SIDE"]

    def simulated():
        with asc.simulate("910B3"):
            return example["run"](heads, length)

    q, k = drawn((length, side), np.float32)

    def one_head():
        for rows in np.split(q, length // side):
            scores = rows @ k.T * np.float32(side**-0.5)
            weights = np.exp(scores - scores.max(axis=1, keepdims=True))
            weights @ k / weights.sum(axis=1, keepdims=True)

    return simulated, heads * cpu_seconds(one_head)[0]


def checked_gemv():
    return lambda: sim.run({"m": 1, "n": 32000, "k": 4096, "a": "bfloat16"}, check=True), None


ROWS = {
    "built-in matmul, 4096^3 float16": (matmul, None, np.float16),
    "built-in matmul, 4096^3 float32": (matmul, None, np.float32),
    "matmul with queues, 4096^3": (matmul, "queues, 3D loads", np.float16),
    "matmul with flags, 4096^3": (matmul, "flags, 2D loads", np.float16),
    "vector loop, 48 cores x 200 tiles of 2048 float32": (vector_loop, 48, 200, 2048, np.float32),
    "vector loop, 1 core x 20,000 tiles of 128 float16": (vector_loop, 1, 20_000, 128, np.float16),
    "attention, 8 heads x 4096": (fused_attention,),
    "--check of 1x32000x4096 bfloat16": (checked_gemv,),
}


def measure(name):
    prepare, *arguments = ROWS[name]
    work, numpy = prepare(*arguments)
    run, spent = FastMachine.run, []

    def timed(machine):
        start, notes = process_time(), run(machine)
        spent.append(process_time() - start)
        return notes

    with patch.object(FastMachine, "run", timed), asc.simulate():
        whole, result = cpu_seconds(work, tries=1)
    assert not result.failed, result.findings
    beside = f" ({sum(spent) / numpy:.2f}x NumPy's {numpy:.2f} s)" if numpy else ""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{name}: numerics {sum(spent):.2f} s{beside}; with every check {whole:.1f} s, {peak:.0f} MB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
        for line in fresh_process.map(measure, [name for name in ROWS if "".join(sys.argv[1:]) in name]):
            print(line, flush=True)
