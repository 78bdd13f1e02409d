"""Long random runs of every operator and kind of kernel, on every chip, many of them short of L2 or DRAM bandwidth."""

from contextlib import suppress
from functools import partial
from math import prod

import numpy as np

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc.lib import host
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.operators.matmul.resolving import output_columns

CHIPS = ["910B1", "910B3", "910B4", "A3", "950", "350", "310P", "310B"]
CHIPS += [{"extends": "A2", "l2_bytes": 24 << 20}, {"extends": "A2", "dram_gbps": 600}]
OPERATORS = ["plain", "large C", "long K", "batch", "grouped", "split-K", "epilogue", "MIX", "small tiles", "quantised"]
KERNELS = ["vector kernel", "fill kernel", "Matmul API"]
KINDS = OPERATORS + KERNELS
SCHEDULES = [
    "library",
    "library",
    {"template": "mdl", "order": "diagonal"},
    {"template": "mdl", "order": "n_first", "base_m": 128, "base_n": 128, "step_ka": 2, "step_kb": 2},
    {"template": "norm", "depth_a1": 2, "depth_b1": 2},
    {"template": "block", "order": "aswt"},
    {"order": "swizzle", "l1_tile": [128, 256, 256]},
    {"order": "swizzle", "l1_tile": [128, 256, 256], "preload": True, "shuffle_k": True},
]
QUANTISED = [
    {"a": "int8", "c": "float16", "epilogue": ["dequant", "per_token_scale"]},
    {"a": "int8", "c": "float16", "quant": "per_column"},
    {"a": "float16", "b": {"dtype": "int8"}, "antiquant": True},
    {"a": "mxfp4", "c": "bfloat16", "chip": "950", "schedule": "library"},
    {"a": "mxfp8", "c": "bfloat16", "chip": "350", "schedule": "library"},
]


def _scenario(rng, kind, chip, mmads):
    def pick(*choices):
        return rng.choice(choices)

    scenario = {"chip": chip, "b": {"transposed": pick(True, False)}, "c": pick("float16", "float16", "float32")}
    scenario |= {"cache": pick("cold", "cold", "warm_a", "warm"), "schedule": rng.choice(SCHEDULES)}
    k, count, base = rng.randint(1000, 12000), 1, {"base_m": 128, "base_n": 256, "base_k": 64}
    if kind == "large C":
        k, mmads = pick(32, 64, 128, 256), mmads / 3
    elif kind == "long K":
        k = rng.randint(27000, 150000)
    elif kind == "batch":
        k, count = rng.randint(64, 4096), pick(8, 32, 128)
        scenario |= {"op": "batch_matmul", "batch": count}
    elif kind == "grouped":
        count = pick(8, 16, 64)
    elif kind == "split-K":
        k = rng.randint(8000, 70000)
        scenario["schedule"] = {"template": "mdl", "split_k": pick(2, 4), "reduce": pick("atomic", "workspace")}
    elif kind == "epilogue":
        k, scenario["epilogue"] = rng.randint(500, 8000), [pick("gelu", "silu", "swiglu")]
    elif kind == "MIX":
        scenario["schedule"] = {"template": pick("norm", "mdl"), "mix_mode": True}
    elif kind == "small tiles":
        k, base = rng.randint(64, 4096), {"base_m": pick(16, 64, 128), "base_n": pick(32, 64, 256), "base_k": 32}
        scenario["schedule"] = {"template": pick("mdl", "block", "norm"), **base}
        scenario["b"]["l2"] = pick("normal", "normal", "bypass")
    elif kind == "quantised":
        scenario |= rng.choice(QUANTISED)
    side = (mmads * prod(base.values()) / max(k, base["base_k"]) / count) ** 0.5
    aspect, unit = 2 ** rng.uniform(-2.5, 2.5), pick(1, 32, 256, 256, 1024)
    sizes = (side * aspect, unit), (side / aspect, max(unit, 32)), (k, min(unit, k))
    m, n, k = (max(1, round(size / each)) * each for size, each in sizes)
    if kind == "grouped":
        groups = [m] * count if rng.random() < 0.3 else [rng.randint(0, 2 * m) for _ in range(count)]
        return scenario | {"op": "grouped_matmul", "groups": groups, "n": n, "k": k}
    return scenario | {"m": m, "n": n, "k": k}


def _rounds(rolled, count, stride, *tensors):
    if rolled:
        return asc.repeat(count, *((each, stride) for each in tensors))
    return ([each[index * stride :] for each in tensors] for index in range(count))


def vector_kernel(x, y, tile, rounds, buffers, passes, rolled):
    pipe, inputs, outputs = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(inputs, buffers, 4 * tile)
    pipe.init_buffer(outputs, buffers, 4 * tile)
    first = asc.get_block_idx() * rounds * buffers * tile
    for source, target in _rounds(rolled, rounds, buffers * tile, x + first, y + first):
        for at in range(0, buffers * tile, tile):
            loaded = inputs.alloc_tensor(asc.float32)
            asc.data_copy(loaded, source[at:], tile)
            inputs.enque(loaded)
            loaded, result = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
            for _ in range(passes):
                asc.exp(result, loaded, tile)
            inputs.free_tensor(loaded)
            outputs.enque(result)
            asc.data_copy(target[at:], outputs.deque(asc.float32), tile)
            outputs.free_tensor(result)


def _fill_kernel(x, y, tile, rounds, buffers, passes, rolled):
    zeros = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, tile)
    for (target,) in _rounds(rolled, 4 * rounds, tile, y + asc.get_block_idx() * 4 * rounds * tile):
        asc.data_copy(target, zeros, tile)


def _matmul_api_kernel(a, b, c, tiling, by_tile):
    half, wide = (asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, each.dtype) for each in (a, c))
    matmul = asc.adv.Matmul(half, half, wide, matmul_config=asc.adv.get_mdl_config())
    asc.adv.register_matmul(asc.TPipe(), None, matmul, tiling)
    across, down = divmod(asc.get_block_idx(), asc.ceildiv(tiling.m, tiling.single_core_m))
    row, col = down * tiling.single_core_m, across * tiling.single_core_n
    if col >= tiling.n:
        return
    matmul.set_tensor_a(a + row * tiling.k_a)
    matmul.set_tensor_b(b + col)
    matmul.set_tail(min(tiling.single_core_m, tiling.m - row), min(tiling.single_core_n, tiling.n - col))
    while by_tile and matmul.iterate():
        matmul.get_tensor_c(c + row * tiling.n + col)
    if not by_tile:
        matmul.iterate_all(c + row * tiling.n + col)


def launch_vector(kernel, chip, blocks, tile, rounds, buffers, passes, rolled, exact):
    x, y = (np.empty(4 * blocks * rounds * tile, np.float32) for _ in "xy")  # never touched, so they take no memory
    with asc.simulate(chip, numerics=False, hazards=False, exact=exact):
        return asc.jit(kernel)[blocks](x, y, tile, rounds, buffers, passes, rolled)


def _launch_matmul_api(chip, m, n, k, cube_only, by_tile, exact):
    with asc.simulate(chip, numerics=False, hazards=False, exact=exact):
        tiler, tiling, cores = host.MultiCoreMatmulTiling(), asc.adv.TCubeTiling(), load_chip(chip)
        tiler.set_shape(m, n, k)
        tiler.set_dim(cores.cube_cores if cube_only else cores.vector_cores)
        tiler.get_tiling(tiling)
        a, b, c = np.empty((m, k), np.float16), np.empty((k, n), np.float16), np.empty((m, n), np.float32)
        return asc.jit(_matmul_api_kernel, matmul_cube_only=cube_only)[cores.cube_cores](a, b, c, tiling, by_tile)


def _draw(rng, kind, chip, mmads):
    if kind in OPERATORS:
        return partial(sim.run, _scenario(rng, kind, chip, mmads))
    if kind == "Matmul API":
        shape = _scenario(rng, "plain", chip, mmads)
        return partial(_launch_matmul_api, chip, *(shape[key] for key in "mnk"), rng.random() < 0.5, rng.random() < 0.5)
    blocks = rng.choice([1, 8, load_chip(chip).vector_cores])
    tile, buffers, rolled = rng.choice([256, 264, 2048]), rng.choice([1, 2]), rng.random() < 0.7
    kernel = vector_kernel if kind == "vector kernel" else _fill_kernel
    rounds = max(1, round(mmads / blocks / buffers / 2))
    return partial(launch_vector, kernel, chip, blocks, tile, rounds, buffers, rng.choice([1, 4]), rolled)


def long_run(rng, kind, mmads, chips=CHIPS):
    """A run about as long as so many Mmads, and its default result. Call the run with `exact` to repeat it."""
    for _ in range(100):
        run = _draw(rng, kind, rng.choice(chips), mmads)
        with suppress(sim.SimError):
            if not (result := run(exact=False)).failed:
                return run, result
    raise AssertionError(f"no chip takes a run of the kind {kind}")


def floors(result):
    """Cycles that the cores cannot beat: DRAM's bytes at its full rate, and the multiply-adds at the cube's."""
    chip, traffic = result.hardware, result.timeline.traffic
    compute = sum(macs / chip.macs_per_cycle[dtype] for dtype, macs in result.macs.items()) / chip.cube_cores
    # Of what is written, at most the size of L2 can be there at the end. This floor needs nothing from the L2 model.
    scenario = result.scenario
    outputs = scenario.c.dtype.bytes_of(scenario.batch * scenario.m * output_columns(scenario)) if scenario else 0
    return max(traffic.dram_bytes, outputs - chip.l2_bytes) / chip.dram_bytes_per_cycle, compute
