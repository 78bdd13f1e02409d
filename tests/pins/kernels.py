"""Pinned kernels. Each function launches one on a chip of the given family, and returns its output."""

import numpy as np

from ascend_sim import asc
from ascend_sim.asc.lib import host
from pins.arrays import coarse, whole_numbers

POS = asc.TPosition
FAMILIES = ["A2", "950", "310P", "310B"]
KERNELS = {}
"""By name: the function, the chips that it runs on, and what is laid over them."""
FAST_MEMORY = {"l2_bytes_per_cycle": 256, "dram_gbps": 2000}
"""The 310B's own memory is slower than any of its paths, and hides their costs."""


def pinned(*chips, suffix="", changes=None):
    def register(function):
        KERNELS[function.__name__.replace("_", " ") + suffix] = function, chips or FAMILIES, changes or {}
        return function

    return register


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def local(dtype, position, slot=0, elements=4096):
    return asc.LocalTensor(dtype, position, slot * 16384, elements)


def in_ub(calls, dtype, results):
    """Run `calls(outputs, x, y)` on 1,024 elements of each, where x is positive. Returns the outputs."""

    @asc.jit
    def kernel(out, x, y):
        whole = asc.LocalTensor(x.dtype, POS.VECCALC, 0, (results + 2) * 1024)
        asc.duplicate(whole, 0, results * 1024)
        asc.data_copy(whole[results * 1024 :], x, 1024)
        asc.data_copy(whole[(results + 1) * 1024 :], y, 1024)
        drain()
        *outputs, left, right = [whole[index * 1024 :] for index in range(results + 2)]
        calls(iter(outputs), left, right)
        drain()
        asc.data_copy(out, whole, results * 1024)

    out = np.zeros((results, 1024), dtype)
    kernel[1](out, whole_numbers("x", 1024, dtype) + 3, whole_numbers("y", 1024, dtype))
    return out


def _arithmetic(outputs, x, y):
    for call in (asc.add, asc.sub, asc.mul, asc.div, asc.max, asc.add_relu, asc.mul_add_dst, asc.fused_mul_add):
        call(next(outputs), y, x, 1024)
    for call in (asc.adds, asc.muls, asc.mins, asc.leaky_relu, asc.axpy):
        call(next(outputs), y, 0.5, 1000)
    for call in (asc.abs, asc.relu):
        call(next(outputs), y, 1024)
    asc.add(next(outputs), x, y, [0x5555, 0], 3, asc.BinaryRepeatParams(1, 2, 1, 8, 16, 0))


def _transcendentals(outputs, x, y):
    for call in (asc.exp, asc.ln, asc.sqrt, asc.rsqrt, asc.reciprocal):
        call(next(outputs), x, 1024)


@pinned()
def vector_arithmetic(family):
    return in_ub(_arithmetic, np.float32, 16)


@pinned("A2", "950")
def vector_arithmetic_on_16_bits(family):
    return in_ub(_arithmetic, np.float16, 16)


@pinned()
def vector_exp_ln_sqrt(family):
    return coarse(in_ub(_transcendentals, np.float32, 5))


@pinned("A2", "950")
def vector_exp_on_16_bits(family):
    return coarse(in_ub(_transcendentals, np.float16, 5))


@pinned()
def vector_reduce(family):
    def calls(outputs, x, y):
        asc.reduce_sum(next(outputs), y, local(asc.float32, POS.VECCALC, 5), 1000)
        asc.whole_reduce_max(next(outputs), y, 64, 16, 1, 1, 8)
        asc.block_reduce_min(next(outputs), y, 16, 64, 1, 1, 8)
        asc.pair_reduce_sum(next(outputs), y, 16, 64, 1, 1, 8)

    return in_ub(calls, np.float32, 4)


@pinned("A2")
def vector_pair_reduce(family):
    return in_ub(lambda outputs, x, y: asc.pair_reduce_sum(next(outputs), y, 16, 8, 1, 1, 8), np.float32, 1)


@pinned("A2")
def vector_block_reduce_on_16_bits(family):
    return in_ub(lambda outputs, x, y: asc.block_reduce_max(next(outputs), y, 8, 128, 1, 1, 8), np.float16, 1)


@pinned("A2", "950")
def vector_extra_latency_of_exp_ln_div_and_bank_conflicts(family):
    def calls(outputs, x, y):
        asc.ln(result := next(outputs), x, 1024)
        asc.exp(result, result, 1024)
        asc.div(result, result, x, 1024)
        asc.adds(next(outputs), result, 1, 64, 2, asc.UnaryRepeatParams(1, 16, 8, 1))

    return coarse(in_ub(calls, np.float32, 2))


@pinned("950")
def register_ln(family):
    return coarse(in_ub(lambda outputs, x, y: asc.adv.log(next(outputs), x, 1024), np.float32, 1))


@pinned()
def vector_gather_and_sort(family):
    def calls(outputs, x, y):
        offsets, scores = local(asc.int32, POS.VECCALC, 4), local(asc.float32, POS.VECCALC, 5)
        asc.create_vec_index(offsets, 0, 256)
        asc.muls(offsets, offsets, 12, 256)
        asc.gather(next(outputs), y, offsets.reinterpret_cast(asc.uint32), 0, 256)
        indices, records = offsets.reinterpret_cast(asc.uint32), local(asc.float32, POS.VECCALC, 6)
        asc.sort(records, asc.concat(x, scores, 4), indices, scores[512:], 4)
        asc.extract(next(outputs), indices, records, 4)

    return in_ub(calls, np.float32, 2)


@pinned("A2", "950")
def vector_gatherb_and_gather_mask(family):
    def calls(outputs, x, y):
        offsets = local(asc.int32, POS.VECCALC, 4)
        asc.create_vec_index(offsets, 0, 128)
        asc.muls(offsets, offsets, 32, 128)
        asc.mins(offsets, offsets, 1024, 128)
        unsigned = offsets.reinterpret_cast(asc.uint32)
        bits, source = (each.reinterpret_cast(asc.uint16) for each in (next(outputs), y))
        asc.gatherb(bits, source, unsigned, 4, asc.GatherRepeatParams())
        asc.gather_mask(next(outputs), y, 1, False, 0, asc.GatherMaskParams(1, 4, 8, 0))

    return in_ub(calls, np.float16, 2)


@pinned("A2")
def vector_select_brcb_transpose_cast(family):
    def calls(outputs, x, y):
        bits = local(asc.uint8, POS.VECCALC, 4)
        asc.compare_scalar(bits, y, 0, asc.CMPMODE.GT, 1024)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.select(next(outputs), bits, x, y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 1024)
        asc.brcb(next(outputs), y, 8, asc.BrcbRepeatParams())
        asc.transpose(next(outputs), y)
        asc.cast(local(asc.int32, POS.VECCALC, 5), x, asc.RoundMode.CAST_FLOOR, 1024)

    return in_ub(calls, np.float16, 3)


@pinned("A2")
def adv_maths(family):
    def calls(outputs, x, y):
        for call in (asc.adv.tanh, asc.adv.erf, asc.adv.sin, asc.adv.floor):
            call(next(outputs), y, 1024, local(asc.uint8, POS.VECCALC, 4, 16384))

    return coarse(in_ub(calls, np.float32, 4))


@pinned()
def queues_in_waves(family):
    @asc.jit
    def kernel(out, x):
        pipe, loaded, doubled = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TQue(POS.VECOUT, 1)
        pipe.init_buffer(loaded, 2, 1024)
        pipe.init_buffer(doubled, 2, 1024)
        for tile in range(3):
            start = (asc.get_block_idx() * 3 + tile) * 256
            piece = loaded.alloc_tensor(x.dtype)
            asc.data_copy(piece, x + start, 256)
            loaded.enque(piece)
            piece, result = loaded.deque(x.dtype), doubled.alloc_tensor(x.dtype)
            asc.muls(result, piece, 2, 256)
            loaded.free_tensor(piece)
            doubled.enque(result)
            asc.data_copy(out + start, doubled.deque(x.dtype), 256)
            doubled.free_tensor(result)

    blocks = {"A2": 50, "950": 66, "310P": 19, "310B": 3}[family]
    out = np.zeros(blocks * 768, np.float32)
    kernel[blocks](out, whole_numbers("x", out.shape, np.float32))
    return out


@pinned()
def scalar_access_and_issue_queue_depth(family):
    @asc.jit
    def kernel(out):
        values = local(asc.float32, POS.VECCALC)
        for index in range(80):  # more than a pipe's queue holds, so Scalar has to wait
            asc.duplicate(values, index, 4096)
        for index in range(300):
            out.set_value(index, index)

    @asc.jit
    def entry(out):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(out)
        kernel(tensor)

    out = np.zeros(300, np.float32)
    entry[1](out)
    return out


@pinned("310B", suffix=" with fast memory", changes=FAST_MEMORY)
@pinned()
def gm_to_ub_to_gm(family):
    """One copy at a time, so that every cost of a path is on the critical path."""

    @asc.jit
    def kernel(out, x):
        first, second = local(x.dtype, POS.VECIN), local(x.dtype, POS.VECOUT, 1)
        for start, gap in ((0, 0), (0, 1016), (3, 1)):  # rows that are dense, 32 KB apart, and misaligned
            asc.data_copy(first, x + start, asc.DataCopyParams(16, 8, gap, 0))
            drain()
            asc.data_copy(second, first, 2048)
            drain()
            asc.set_atomic_add(x.dtype)
            asc.data_copy(out + start, second, asc.DataCopyParams(16, 8, 0, 2))
            asc.set_atomic_none()
            drain()

    out = np.zeros(4096, np.float16)
    kernel[1](out, whole_numbers("x", 16 * 16384, np.float16))
    return out


@pinned("310B", suffix=" with fast memory", changes=FAST_MEMORY)
@pinned()
def gm_to_l1_to_l0a_l0b_l0c_bt_fb(family):
    """The cube's paths, one copy at a time."""

    @asc.jit(kernel_type="AIC_ONLY")
    def kernel(out, x):
        l1, left, right = (local(x.dtype, position) for position in (POS.A1, POS.A2, POS.B2))
        total, bias = local(asc.float32, POS.CO1), local(asc.float32, POS.C2, elements=64)
        for start, rows, cols in ((0, 8, 512), (0, 64, 64), (3, 64, 64)):
            asc.data_copy(l1, x + start, asc.Nd2NzParams(1, rows, cols, 0, cols + 256, rows, 1, 0))
            drain()
        for index, l0 in enumerate((left, right)):
            if family != "950":
                for start in (16384, 24579):
                    asc.load_data(l0, x + start + index * 16384, asc.LoadData2DParams(0, 8, 2))
                    drain()
                asc.data_copy(l0, x, asc.DataCopyParams(8, 1, 1, 0))
                drain()
            asc.load_data(l0, l1, asc.LoadData2DParams(0, 16, 1))
            drain()
        if family != "310P":
            for table in (bias, local(x.dtype, POS.C2PIPE2GM, elements=64)):
                asc.data_copy(table, l1, 64)
                drain()
        asc.mmad(total, left, right, asc.MmadParams(64, 64, 64))
        drain()
        if family == "310P":
            ub = local(asc.float32, POS.CO2)
            for dst, src in ((ub, total), (total, ub)):
                asc.data_copy(dst, src, asc.DataCopyParams(1, 16))
                drain()
            asc.data_copy(out, ub, 4096)
            return
        if family == "310B":
            asc.fixpipe(local(asc.float32, POS.VECIN), total, asc.FixpipeParamsV220(64, 64, 64, 64))
            drain()
        nz = asc.FixpipeParamsV220(64, 64, 64, 64, asc.QuantModes.F322F16)
        asc.fixpipe(local(x.dtype, POS.A1, 1), total, nz, asc.FixpipeConfig.cfg_nz())
        drain()
        asc.fixpipe(out + 8, total, asc.FixpipeParamsV220(64, 64, 64, 80))
        drain()
        if family != "950":
            asc.data_copy(x, l1, 4096)

    out = np.zeros(64 * 81, np.float32)
    kernel[1](out, whole_numbers("x", 65536, np.float16))
    return out


@pinned("950", "310P", "310B")
def ub_to_l1_to_ub(family):
    @asc.jit(kernel_type="MIX_AIC_1_1")
    def kernel(out, x):
        ub, l1, back = local(x.dtype, POS.VECIN), local(x.dtype, POS.A1), local(x.dtype, POS.VECOUT, 1)

        def hand_over(flag, to_cube):
            drain()
            if family != "950":
                return
            if asc.ascend_is_aic() == to_cube:
                asc.cross_core_wait_flag(flag, 4, asc.PipeID.PIPE_MTE1 if to_cube else asc.PipeID.PIPE_MTE3)
            else:
                asc.cross_core_set_flag(flag, 4, asc.PipeID.PIPE_MTE3 if to_cube else asc.PipeID.PIPE_MTE1)

        on_vector, on_cube = family != "950" or asc.ascend_is_aiv(), family != "950" or asc.ascend_is_aic()
        if on_vector:
            asc.data_copy(ub, x, 4096)
            drain()
            asc.data_copy(l1, ub, 4096)
        hand_over(0, to_cube=True)
        if on_cube:
            asc.data_copy(back, l1, 4096)
        hand_over(1, to_cube=False)
        if on_vector:
            asc.data_copy(out, back, 4096)

    out = np.zeros(4096, np.float16)
    kernel[1](out, whole_numbers("x", 4096, np.float16))
    return out


def _matmul_api(c_position, config):
    """A x B on one core, 128 x 128 x 128, in tiles of 64 x 64."""

    @asc.jit(matmul_cube_only=c_position is POS.GM)
    def kernel(a, b, c, workspace, tiling):
        pipe, tiles = asc.TPipe(), asc.TQue(POS.VECOUT, 1)
        operand = asc.adv.MatmulType(POS.GM, asc.CubeFormat.ND, a.dtype)
        mm = asc.adv.Matmul(
            operand, operand, asc.adv.MatmulType(c_position, asc.CubeFormat.ND, c.dtype), matmul_config=config
        )
        asc.adv.register_matmul(pipe, workspace, mm, tiling)
        mm.set_tensor_a(a + asc.get_block_idx() * 128 * 128)
        mm.set_tensor_b(b)
        c += asc.get_block_idx() * 128 * 128
        if c_position is POS.GM:
            mm.iterate_all(c)
        else:
            pipe.init_buffer(tiles, 2, 64 * 64 * 4)
            for count in mm.iterate():
                tile = tiles.alloc_tensor(c.dtype)
                mm.get_tensor_c(tile, en_sequential_write=True)
                asc.leaky_relu(tile, tile, 0.25, 64 * 64)
                tiles.enque(tile)
                asc.data_copy(c + count * 64 * 64, tiles.deque(c.dtype), 64 * 64)
                tiles.free_tensor(tile)
        mm.end()

    tiler, tiling = host.MatmulApiTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    tiler.set_shape(128, 128, 128)
    tiler.set_fix_split(64, 64, 64)
    assert tiler.get_tiling(tiling) == 0
    a, b = whole_numbers("a", (256, 128), np.float16), whole_numbers("b", (128, 128), np.float16)
    c = np.zeros((256, 128), np.float32)
    kernel[1](a, b, c, np.zeros(1 << 18, np.uint8), tiling)
    return c


@pinned("A2", "310B")
def matmul_api_on_the_cube(family):
    return _matmul_api(POS.GM, asc.adv.get_mdl_config())


@pinned("A2", "950")
def matmul_api_in_mix_mode(family):
    return _matmul_api(POS.VECIN, asc.adv.get_normal_config())


@pinned("A2", "950")
def matmul_api_iterate_batch(family):
    @asc.jit(matmul_cube_only=True)
    def kernel(a, b, c, tiling):
        left, right, result = (
            asc.adv.MatmulType(POS.GM, asc.CubeFormat.ND, each.dtype, False, asc.LayoutMode.NORMAL)
            for each in (a, b, c)
        )
        mm = asc.adv.Matmul(left, right, result)
        asc.adv.register_matmul(asc.TPipe(), None, mm, tiling)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_batch(c, 4, 4, False)
        mm.end()

    tiler, tiling = host.BatchMatmulTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    tiler.set_shape(32, 48, 64)
    tiler.set_batch_info_for_normal(4, 4, 32, 48, 64)
    tiler.set_batch_num(4)
    assert tiler.get_tiling(tiling) == 0
    c = np.zeros((4, 32, 48), np.float32)
    kernel[1](whole_numbers("a", (4, 32, 64), np.float16), whole_numbers("b", (4, 64, 48), np.float16), c, tiling)
    return c


def run_kernel(name, family, chip, compute):
    """The result and, if it is to be computed, the output."""
    launch, _, changes = KERNELS[name]
    with asc.simulate({"extends": chip, **changes}, exact=True, numerics=compute, hazards=compute) as simulation:
        output = launch(family)
    (result,) = simulation.results
    return result, output if compute else None
