"""Small Matmul API kernels, and ways to look at what they recorded."""

from collections import Counter

import numpy as np

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.asc.adv import CubeFormat, MatmulType, TCubeTiling
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.isa.instructions import Mmad, Move

P = asc.TPosition


def kind(dtype="float16", position="GM", form="ND", **options):
    return MatmulType(P[position], CubeFormat[form], dtype_named(dtype), **options)


def small(*shape, dtype=np.float16, seed=0):
    """Whole numbers, so that every product is exact."""
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def tiling(m, n, k, base=(32, 32, 32), single=None, **fields):
    single_m, single_n, single_k = single or (m, n, k)
    shape = {"m": m, "n": n, "k_a": k, "k_b": k}
    shape |= {"single_core_m": single_m, "single_core_n": single_n, "single_core_k": single_k}
    return TCubeTiling(**shape | dict(zip(("base_m", "base_n", "base_k"), base)) | fields)


def matmul(plan, a=None, b=None, c=None, bias=None, config=None, policy=0):
    made = adv.Matmul(a or kind(), b or kind(), c or kind("float32"), bias, config, policy)
    adv.register_matmul(asc.TPipe(), None, made, plan)
    return made


def launch(body, *arrays, chip="A2", mode="cube", blocks=1):
    """`mode` is "cube", "mix", or "one": MIX with only the first vector core at work."""

    def kernel(*tensors):
        if mode != "one" or asc.get_block_idx() == 0:
            body(*tensors)

    with asc.simulate(chip):
        return asc.jit(matmul_cube_only=mode == "cube")(kernel)[blocks](*arrays)


def clean(result):
    assert [each for each in result.findings if each.code != "missing_workspace"] == [], result.findings
    assert result.cycles > 0
    return result


def refusal(result):
    (finding,) = (each for each in result.findings if each.severity == "error")
    return f"{finding.code}: {finding.message}"


def in_ub(dtype, elements, source=None):
    """A new tensor in UB, filled from `source` if there is one."""
    queue = asc.TQue(P.VECIN)
    asc.TPipe().init_buffer(queue, 1, dtype.bytes_of(elements))
    tensor = queue.alloc_tensor(dtype)
    if source is not None:
        asc.data_copy(tensor, source, elements)
    queue.enque(tensor)
    return queue.deque(dtype)


def out_of_ub(target, tensor, elements):
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tensor, elements)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def to_nz(matrix, group):
    rows, cols = matrix.shape
    return np.ascontiguousarray(matrix.reshape(rows, cols // group, group).transpose(1, 0, 2))


def moves(result, source, target):
    """{bytes in a copy: how many} over one path."""
    found = Counter()
    for each, times in result.program.census():
        if isinstance(each, Move) and (each.src.space, each.dst.space) == (source, target):
            found[each.src.size_bytes * each.count] += times
    return dict(found)


def moved(result, source, target):
    return sum(size * times for size, times in moves(result, source, target).items())


def mmads(result):
    """{(m, n, k): how many}."""
    found = Counter()
    for each, times in result.program.census():
        if isinstance(each, Mmad):
            found[each.a.rows, each.b.rows, each.a.cols] += times
    return dict(found)
