"""Kernels with hand-placed flags, and the plumbing that the hazard tests share."""

import linecache

import numpy as np

from ascend_sim import asc
from ascend_sim.asc import HardEvent as Event
from ascend_sim.asc import PipeID
from ascend_sim.asc import TPosition as Pos

cube_kernel = asc.jit(matmul_cube_only=True)
mixed_kernel = asc.jit(kernel_type="MIX_AIC_1_2")


def run(kernel, *arguments, blocks=1, chip="A2", **options):
    with asc.simulate(chip, **options) as simulation:
        kernel[blocks](*arguments)
    return simulation.results[0]


def codes(result):
    return [finding.code for finding in result.findings]


def errors(result):
    return [finding.code for finding in result.findings if finding.severity == "error"]


def source_of(finding):
    return linecache.getline(finding.file, finding.line).strip()


def integers(*shape, dtype=np.float16):
    """Small enough for every sum of products to be exact."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32).T


def tensor(address):
    result = asc.GlobalTensor()
    result.set_global_buffer(address)
    return result


def local(dtype, position, address=0, elements=4096):
    return asc.LocalTensor(dtype, position, address, elements)


def order(event, event_id=0):
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def up(value, unit):
    return -(-value // unit) * unit


def to_l1(dst, src, rows, cols, pitch):
    params = asc.Nd2NzParams(
        nd_num=1, n_value=rows, d_value=cols, src_nd_matrix_stride=0, src_d_value=pitch,
        dst_nz_c0_stride=up(rows, 16), dst_nz_n_stride=1, dst_nz_matrix_stride=0,
    )  # fmt: skip
    asc.data_copy(dst, src, params)


def fractals(dst, src, count, start=0, stride=1):
    asc.load_data(dst, src, asc.LoadData2DParams(start_index=start, repeat_times=count, src_stride=stride))


def to_l0a(dst, src, m, k_fractals):
    bands, elements = up(m, 16) // 16, 512 // src.dtype.sizeof()
    for band in range(bands):
        fractals(dst[band * k_fractals * elements :], src, k_fractals, band, bands)


def mmad(dst, a, b, m, n, k, first=True, unit_flag=0):
    asc.mmad(dst, a, b, asc.MmadParams(m=m, n=n, k=k, cmatrix_init_val=first, unit_flag=unit_flag))


def store(dst, src, m, n, pitch=None, unit_flag=0):
    params = asc.FixpipeParamsV220(n_size=n, m_size=m, src_stride=up(m, 16), dst_stride=pitch or n, unit_flag=unit_flag)
    asc.fixpipe(dst, src, params)


@cube_kernel
def double_buffered(a, b, c, m, n, k, tile_m, tile_n, step, without=None, drain_each_step=False):
    """C = A times the transpose of B, with two slots in L1 and L0. `without` is an event that it leaves out."""

    def post(event, slot):
        if event is not without:
            asc.set_flag(event, slot)

    def wait(event, slot):
        if event is not without:
            asc.wait_flag(event, slot)

    a, b, c, dtype = tensor(a), tensor(b), tensor(c), a.dtype
    a_size, b_size = tile_m * step, tile_n * step
    a1 = [local(dtype, Pos.A1, 2 * slot * a_size, a_size) for slot in (0, 1)]
    b1 = [local(dtype, Pos.B1, 4 * a_size + 2 * slot * b_size, b_size) for slot in (0, 1)]
    a2 = [local(dtype, Pos.A2, 2 * slot * a_size, a_size) for slot in (0, 1)]
    b2 = [local(dtype, Pos.B2, 2 * slot * b_size, b_size) for slot in (0, 1)]
    total = local(asc.float32, Pos.CO1, 0, tile_m * tile_n)
    primed = [(Event.MTE1_MTE2, 0), (Event.MTE1_MTE2, 1), (Event.M_MTE1, 0), (Event.M_MTE1, 1), (Event.FIX_M, 0)]
    for flag in primed:
        post(*flag)
    corners = [(row, col) for row in range(0, m, tile_m) for col in range(0, n, tile_n)]
    for row, col in corners[asc.get_block_idx() :: asc.get_block_num()]:
        wait(Event.FIX_M, 0)
        for at in range(0, k, step):
            slot = at // step % 2
            wait(Event.MTE1_MTE2, slot)
            to_l1(a1[slot], a[row * k + at :], tile_m, step, k)
            to_l1(b1[slot], b[col * k + at :], tile_n, step, k)
            post(Event.MTE2_MTE1, slot)
            wait(Event.MTE2_MTE1, slot)
            wait(Event.M_MTE1, slot)
            to_l0a(a2[slot], a1[slot], tile_m, step // 16)
            fractals(b2[slot], b1[slot], b_size // 256)
            post(Event.MTE1_MTE2, slot)
            post(Event.MTE1_M, slot)
            wait(Event.MTE1_M, slot)
            mmad(total, a2[slot], b2[slot], tile_m, tile_n, step, first=at == 0)
            if drain_each_step:
                asc.pipe_barrier(PipeID.PIPE_ALL)
            elif tile_m * tile_n < 10 * 256:
                asc.pipe_barrier(PipeID.PIPE_M)
            post(Event.M_MTE1, slot)
        post(Event.M_FIX, 0)
        wait(Event.M_FIX, 0)
        store(c[row * n + col :], total, tile_m, tile_n, n)
        post(Event.FIX_M, 0)
    for flag in primed:
        wait(*flag)


@mixed_kernel
def cube_then_vector(a, b, slots, c, size, rounds, waits_for_free=True):
    """Each round's product goes through one of two workspace slots; the vector cores double half of it each."""
    ready, free, tile, half = 0, 1, size * size, size * size // 2
    a, b, slots, c = map(tensor, (a, b, slots, c))
    if asc.ascend_is_aic():
        a1, b1 = local(asc.float16, Pos.A1), local(asc.float16, Pos.B1, 8192)
        a2, b2, total = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2), local(asc.float32, Pos.CO1, 0, tile)
        for index in range(rounds):
            to_l1(a1, a[index * size * 16 :], size, 16, 16)
            to_l1(b1, b, size, 16, 16)
            order(Event.MTE2_MTE1)
            fractals(a2, a1, size // 16)
            fractals(b2, b1, size // 16)
            order(Event.MTE1_MTE2)
            order(Event.MTE1_M)
            mmad(total, a2, b2, size, size, 16)
            order(Event.M_MTE1)
            order(Event.M_FIX)
            if waits_for_free and index >= 2:
                asc.cross_core_wait_flag(free, 2, PipeID.PIPE_FIX)
            store(slots[index % 2 * tile :], total, size, size)
            order(Event.FIX_M)
            asc.cross_core_set_flag(ready, 2, PipeID.PIPE_FIX)
    else:
        start = asc.get_sub_block_idx() * half
        x, y = local(asc.float32, Pos.VECIN, 0, half), local(asc.float32, Pos.VECOUT, 4 * half, half)
        for index in range(rounds):
            asc.cross_core_wait_flag(ready, 2, PipeID.PIPE_MTE2)
            asc.data_copy(x, slots[index % 2 * tile + start :], half)
            if waits_for_free and index + 2 < rounds:
                asc.cross_core_set_flag(free, 2, PipeID.PIPE_MTE2)
            order(Event.MTE2_V)
            asc.muls(y, x, 2.0, half)
            order(Event.V_MTE2)
            order(Event.V_MTE3)
            asc.data_copy(c[index * tile + start :], y, half)
            order(Event.MTE3_V)
