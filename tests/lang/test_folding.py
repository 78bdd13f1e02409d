"""Folding and the call cache are shortcuts, so each is held to the plain recording on generated kernels."""

from contextlib import ExitStack
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple, replace

from ascend_sim import asc
from ascend_sim.isa import fold
from ascend_sim.isa.program import Call, straight_runs
from ascend_sim.isa.view import View
from ascend_sim.lang import call_cache, cube, launch
from lang.harness import POS, codes, drain, in_ub, noise
from strategies import seeded

EVENT = asc.HardEvent
TILE, ROOM = 128, 40 * 128
"""Elements in a buffer, and in one block's part of each array."""
STEPS = ("scale", "zero", "masked", "keywords", "atomic", "pad", "second_load", "template", "repeat", "read", "bypass")
FAULTS = {
    "no_wait": "race",
    "shared_output": "race",
    "overrun": "out_of_bounds",
    "set_twice": "flag_set_twice",
    "hang": "deadlock",
    "misaligned": "misaligned",
    "after_free": "use_after_free",
    "unwritten": "uninitialized",
}
"""With the finding that each gives."""


@dataclass(frozen=True)
class Plan:
    blocks: int
    tiles: int
    stages: int
    steps: list[tuple[str, int]]
    """Each with the period of the tiles that take it."""
    fault: str | None
    faulty_tile: int
    shuffled: bool
    barrier: bool


plans = st.builds(
    Plan,
    blocks=st.sampled_from([1, 2, 3, 5]),
    tiles=st.integers(6, 32),
    stages=st.integers(1, 3),
    steps=st.lists(st.tuples(st.sampled_from(STEPS), st.integers(1, 3)), max_size=4),
    fault=st.none() | st.sampled_from(list(FAULTS)),
    faulty_tile=st.integers(0, 5),
    shuffled=st.booleans(),
    barrier=st.booleans(),
)


def scale(tensor, factor):
    asc.muls(tensor, tensor, factor, TILE)


scale_once = asc.template(scale)


def take_step(step, tile, total, spare, source):
    if step == "scale":
        scale(total, 1 + tile // 8)
    elif step == "zero":
        scale(total, -0.0 if tile // 7 % 2 else 0.0)
    elif step == "masked":
        asc.set_vector_mask(8 + tile // 5 % 2, total.dtype, asc.MaskMode.NORMAL)
        asc.adds(total, total, 3, 0, 2, asc.UnaryRepeatParams(), is_set_mask=False)
    elif step == "keywords":
        asc.add(total, total, total, mask=[1 + tile % 3, 0], repeat_times=1, repeat_params=asc.BinaryRepeatParams())
    elif step == "atomic":
        asc.set_atomic_add() if tile % 4 else asc.set_atomic_none()
    elif step == "template":
        scale_once(total, 2)
    elif step == "repeat":
        for _ in asc.repeat(2):
            scale(total, -1)
    elif step == "read":
        asc.adds(total, total, source.get_value(tile), TILE)
    else:
        drain()
        if step == "pad":
            asc.set_pad_value(-0.0 if tile // 7 % 2 else 0.0)
            pad = asc.DataCopyPadExtParams(total.dtype, tile % 2 > 0, 0, 2, -0.0 if tile // 3 % 2 else 0.0)
            asc.data_copy_pad(spare, source[tile * 4 :], asc.DataCopyExtParams(1, (TILE - 2) * 4), pad)
        else:
            other = asc.GlobalTensor()
            other.set_global_buffer(source[tile * 2 :])
            if step == "bypass" and tile % 3 == 0:
                other.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
            asc.data_copy(spare, other, TILE)
        drain()
        asc.mul(total, total, spare, TILE)


def vector_kernel(dst, src, plan):
    pipe, inputs, outputs, scratch = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TQue(POS.VECOUT, 1), asc.TBuf()
    pipe.init_buffer(inputs, plan.stages, TILE * 4)
    pipe.init_buffer(outputs, 2, TILE * 4)
    pipe.init_buffer(scratch, 2 * TILE * 4)
    block, spare = asc.get_block_idx(), scratch.get(src.dtype)
    for tile in range(plan.tiles):
        fault = plan.fault if tile % 6 == plan.faulty_tile else None
        at = block * ROOM + ((tile + 5 * block) % plan.tiles if plan.shuffled else tile) * TILE
        local = inputs.alloc_tensor(src.dtype)
        asc.data_copy(local, src[at + (src.get_size() if fault == "overrun" else 0) :], TILE)
        inputs.enque(local)
        local, total = inputs.deque(src.dtype), outputs.alloc_tensor(dst.dtype)
        if fault == "after_free":
            inputs.free_tensor(local)
        operand = {"misaligned": spare[1:], "unwritten": spare[TILE:]}.get(fault, local)
        asc.copy(total, operand, 64, 2, asc.CopyRepeatParams(1, 1, 8, 8))
        if fault != "after_free":
            inputs.free_tensor(local)
        for step, period in plan.steps:
            if tile % period == 0:
                take_step(step, tile, total, spare, src)
        if fault == "no_wait":
            asc.data_copy(dst[at:], total, TILE)
        elif fault == "set_twice":
            asc.set_flag(EVENT.V_MTE2, 3)
        elif fault == "hang":
            asc.wait_flag(EVENT.MTE3_V, 3)
        outputs.enque(total)
        total = outputs.deque(dst.dtype)
        asc.data_copy(dst[tile * TILE if fault == "shared_output" else at :], total, TILE)
        outputs.free_tensor(total)
        if plan.barrier and tile % 4 == 3:
            asc.sync_all()


def cube_kernel(c, a, b, tiles, k_steps, unit_flag, waits):
    """Each tile of C is 16 x 16, and each core starts K at a step of its own."""
    a1, b1 = (asc.LocalTensor(a.dtype, POS.A1, address) for address in (0, 4096))
    a2, b2 = asc.LocalTensor(a.dtype, POS.A2), asc.LocalTensor(a.dtype, POS.B2)
    total = asc.LocalTensor(c.dtype, POS.CO1)
    k, block = 16 * k_steps, asc.get_block_idx()

    def order(event):
        asc.set_flag(event, 0)
        asc.wait_flag(event, 0)

    for tile in range(block * tiles, (block + 1) * tiles):
        for step in range(k_steps):
            at = (step + block) % k_steps * 16
            asc.data_copy(a1, a[tile * 16 * k + at :], asc.Nd2NzParams(1, 16, 16, 0, k, 16, 1, 0))
            asc.data_copy(b1, b[at:], asc.Nd2NzParams(1, 16, 16, 0, k, 16, 1, 0))
            order(EVENT.MTE2_MTE1)
            asc.load_data(a2, a1, asc.LoadData2DParams(0, 1, 1))
            asc.load_data(b2, b1, asc.LoadData2DParams(0, 1, 1))
            order(EVENT.MTE1_M)
            flag = 0 if not unit_flag else 3 if step == k_steps - 1 else 2
            asc.mmad(total, a2, b2, asc.MmadParams(16, 16, 16, flag, cmatrix_init_val=step == 0))
            if waits:
                order(EVENT.M_MTE2)
        if not unit_flag:
            order(EVENT.M_FIX)
        asc.fixpipe(c[tile * 256 :], total, asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=3 if unit_flag else 0))
        if not unit_flag:
            order(EVENT.FIX_M)


def unrolled(program):
    """As text, in which 0.0 is not -0.0."""

    def absolute(value, bases):
        return replace(value, address=value.address + bases[value.base], base=0) if isinstance(value, View) else value

    return [
        (stream.core, type(each), each.where, repr([absolute(value, bases) for value in astuple(each)]))
        for stream in program.streams
        for run, bases in straight_runs(stream.nodes)
        for each in run
    ]


def folded_calls(program):
    return [node for stream in program.streams for node in stream.nodes if type(node) is Call and node.folded]


def assert_equal_to_the_plain_run(kernel, output, *arguments):
    outcomes = []
    for plain in (True, False):
        with ExitStack() as stack:
            if plain:
                stack.enter_context(patch.object(launch, "fold", lambda program: program))
                stack.enter_context(patch.object(call_cache, "MAX_CALLS", 0))
            with asc.simulate("A2"):
                result = kernel(array := output.copy(), *arguments)
        outcomes.append((unrolled(result.program), result.findings, result.timeline and result.cycles, array.tobytes()))
    assert outcomes[0] == outcomes[1]
    return result


@seeded(40)
@given(plans, st.sampled_from([8, fold.CUT_AT_STORE]))
def test_a_vector_kernel_equals_its_plain_run(plan, cut_at_store):
    src = noise(plan.blocks * ROOM, np.float32)
    with patch.object(fold, "CUT_AT_STORE", cut_at_store):
        assert_equal_to_the_plain_run(asc.jit(vector_kernel)[plan.blocks], np.ones_like(src), src, plan)


@pytest.mark.parametrize("step", STEPS)
def test_each_step_equals_its_plain_run_with_a_body_for_each_tile(step):
    src, plan = noise(2 * ROOM, np.float32), Plan(2, 24, 2, [(step, 1)], None, 0, False, False)
    with patch.object(fold, "CUT_AT_STORE", 1):
        result = assert_equal_to_the_plain_run(asc.jit(vector_kernel)[2], np.ones_like(src), src, plan)
    assert folded_calls(result.program) and not result.failed


@seeded(20)
@given(st.integers(2, 3), st.integers(1, 4), st.sampled_from([1, 2, 5, 8, 30]), st.booleans(), st.booleans())
def test_a_cube_kernel_equals_its_plain_run(blocks, tiles, k_steps, unit_flag, waits):
    a, b = noise((blocks * tiles * 16, k_steps * 16), np.float16), noise((16, k_steps * 16), np.float16, 1)
    kernel, c = asc.jit(cube_kernel, kernel_type="AIC_ONLY")[blocks], np.zeros((len(a), 16), np.float32)
    result = assert_equal_to_the_plain_run(kernel, c, a, b, tiles, k_steps, unit_flag, waits)
    assert folded_calls(result.program)


def test_a_repeated_mmad_is_checked_and_built_once():
    def mmads_built(k_steps):
        a, b = noise((16, k_steps * 16), np.float16), noise((16, k_steps * 16), np.float16, 1)
        with patch.object(cube, "_product", wraps=cube._product) as built, asc.simulate("A2"):
            asc.jit(cube_kernel, kernel_type="AIC_ONLY")[1](
                np.zeros((16, 16), np.float32), a, b, 1, k_steps, False, True
            )
        return built.call_count

    assert 0 < mmads_built(30) == mmads_built(8)


@pytest.mark.parametrize(("fault", "code"), FAULTS.items())
def test_each_fault_is_found_in_a_folded_kernel(fault, code):
    src, plan = noise(3 * ROOM, np.float32), Plan(3, 30, 2, [], fault, 4, False, False)
    result = assert_equal_to_the_plain_run(asc.jit(vector_kernel)[3], np.ones_like(src), src, plan)
    assert folded_calls(result.program) and code in {each.code for each in result.findings}


def test_more_cores_and_tiles_add_no_bodies():
    def distinct_instructions(blocks, tiles, k_steps):
        a, c = np.empty((blocks * tiles * 16, k_steps * 16), np.float16), np.empty(blocks * tiles * 256, np.float32)
        with asc.simulate("A2", numerics=False, hazards=False):
            result = asc.jit(cube_kernel, kernel_type="AIC_ONLY")[blocks](c, a, a, tiles, k_steps, False, True)
        assert all(type(node) is Call for stream in result.program.streams for node in stream.nodes)
        return sum(1 for _ in result.program.census())

    assert distinct_instructions(2, 2, 100) == distinct_instructions(7, 5, 100)
    assert distinct_instructions(2, 2, 1000) < 8 * fold.CUT_AT_LOAD


def test_a_scalar_that_changes_in_place_is_read_at_each_call():
    def kernel(tensor):
        factor = np.array(1.0)
        for _ in range(3):
            factor += 1
            asc.muls(tensor, tensor, factor, 8)

    in_ub(kernel, values := np.ones(8, np.float32))
    assert (values == 2 * 3 * 4).all()


def from_one_line(call, values):
    """Run `call(tensor, source, value)` for each value."""

    def kernel(source):
        for value in values:
            call(asc.LocalTensor(source.dtype, POS.VECIN, 0, 64), source, value)

    return assert_equal_to_the_plain_run(asc.jit(kernel, auto_sync=False)[1], noise(64, np.float32))


def pad_by_field(tensor, source, value):
    asc.data_copy_pad(tensor, source, asc.DataCopyParams(1, 8), asc.DataCopyPadParams(True, 0, 2, value))


def pad_by_register(tensor, source, value):
    asc.set_pad_value(value)
    asc.data_copy_pad(tensor, source, asc.DataCopyParams(1, 8), asc.DataCopyPadParams(False, 0, 2))


def fill(tensor, source, value):
    asc.duplicate(tensor, value, 8)


@pytest.mark.parametrize("kind", [float, np.float32, np.float64, np.array])
@pytest.mark.parametrize("call", [pad_by_field, pad_by_register, fill, asc.template(fill)])
def test_minus_zero_is_not_taken_for_zero(call, kind):
    if kind is np.array and hasattr(call, "__wrapped__"):
        kind = np.float16  # a template's arguments have to be hashable
    result = from_one_line(call, [kind(value) for value in (0.0, -0.0, 0.0, -0.0)])
    assert ["-0.0" in text for *_, text in unrolled(result.program)[1:]] == [False, True, False, True]


def test_a_template_is_recorded_again_for_a_tensor_of_another_length():
    fill_all = asc.template(lambda tensor: asc.duplicate(tensor, tensor.get_size(), tensor.get_size()))

    def kernel(tensor):
        for size in (16, 8):
            tensor.set_size(size)
            fill_all(tensor)

    in_ub(kernel, values := np.zeros(16, np.float32))
    assert values.tolist() == [8] * 8 + [16] * 8


@pytest.mark.parametrize("kind", [tuple, list])
def test_a_load_is_checked_again_when_its_pad_list_changes(kind):
    def kernel():
        a1, a2 = asc.LocalTensor(asc.half, POS.A1), asc.LocalTensor(asc.half, POS.A2)
        for pad in (0, 0, 256):
            asc.load_data(a2, a1, asc.LoadData3DParamsV2(kind([0, 0, 0, pad]), 1, 16, 16, 16, 16))

    assert codes(kernel, kernel_type="AIC_ONLY") == ["out_of_range"]


CALLS = {
    "add": lambda t, gm, n: asc.add(t[n], t[0], t[1], 8 << n),
    "masked": lambda t, gm, n: asc.abs(t[n], t[1], 0, 1 + n, asc.UnaryRepeatParams(), is_set_mask=False),
    "sum": lambda t, gm, n: asc.whole_reduce_sum(t[0], t[n], 8, 1, 1, 1, 8),
    "cast": lambda t, gm, n: asc.cast(t[n], t[n], list(asc.RoundMode)[n], 8),
    "too_long": lambda t, gm, n: asc.relu(t[2], t[n], 512),
    "load": lambda t, gm, n: asc.data_copy(t[2], gm[n:], 8),
    "store": lambda t, gm, n: asc.data_copy(gm[8 * n :], t[0], asc.DataCopyParams(1, 1 + n % 2)),
    "mask": lambda t, gm, n: asc.set_vector_mask(8 + n),
    "counter": lambda t, gm, n: asc.set_mask_count() if n else asc.set_mask_norm(),
    "atomic": lambda t, gm, n: (asc.set_atomic_none, asc.set_atomic_add, asc.set_atomic_max)[n](),
    "atomic_type": lambda t, gm, n: asc.set_atomic_type(asc.half if n else None),
    "bypass": lambda t, gm, n: gm.set_l2_cache_hint(asc.CacheMode(n % 2)),
}


@seeded(40)
@given(st.lists(st.tuples(st.sampled_from([*CALLS, "free"]), st.integers(0, 2)), min_size=6, max_size=16))
def test_any_order_of_calls_and_registers_equals_its_plain_run(script):
    def kernel(pointer):
        (gm := asc.GlobalTensor()).set_global_buffer(pointer)
        asc.TPipe().init_buffer(queue := asc.TQue(), 2, 256)
        tensors = [asc.LocalTensor(gm.dtype, POS.VECIN, 4096), *(queue.alloc_tensor(gm.dtype) for _ in range(2))]
        for name, number in script * 3:
            if name != "free":
                CALLS[name](tensors, gm, number)
            elif queue.has_idle_buffer():
                queue.alloc_tensor(gm.dtype)
            else:
                queue.free_tensor(tensors[1])

    assert_equal_to_the_plain_run(asc.jit(kernel)[2], noise(64, np.float32))


def test_an_mmad_under_the_unit_flag_waits_for_each_tiles_fixpipe():
    def kernel(c):
        total, a, b = (asc.LocalTensor(*each) for each in ((c.dtype, POS.CO1), (asc.half, POS.A2), (asc.half, POS.B2)))
        for _ in range(3):
            for flag in (2, 2, 3):  # the first waits and the second does not, with equal arguments
                asc.mmad(total, a, b, asc.MmadParams(16, 16, 16, flag))
            asc.fixpipe(c, total, asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=3))

    assert_equal_to_the_plain_run(asc.jit(kernel, kernel_type="AIC_ONLY")[1], np.zeros(256, np.float32))
