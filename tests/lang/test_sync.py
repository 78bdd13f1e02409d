"""Cross-core flags, mutexes, and the flags that the compiler inserts."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from ascend_sim import asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Allocation, Body, Call, Core, CoreStream, Program, Repeat, straight_runs
from ascend_sim.isa.view import View
from ascend_sim.lang.auto_sync import insert_flags
from ascend_sim.lang.blocks import current_block
from ascend_sim.lang.rewriting import distinct_nodes
from lang.harness import POS, attempt, codes, drain, noise, run

PIPE, EVENT = asc.PipeID, asc.HardEvent
MIX = {"kernel_type": "MIX_AIC_1_2"}


def ub(address, elements=64, dtype=asc.float32):
    return asc.LocalTensor(dtype, POS.VECIN, address, elements)


def unrolled(nodes):
    return [(each, bases) for instructions, bases in straight_runs(nodes) for each in instructions]


def inserted(result):
    """The inserted flags and the vector barriers of the first core, in order."""
    return [
        "V" if type(each) is isa.Barrier else f"{each.flag.source.letter}_{each.flag.target.letter}"
        for each, _ in unrolled(result.program.streams[0].nodes)
        if (type(each) is isa.Barrier and each.pipe is Pipe.VECTOR)
        or (type(each) is isa.SetFlag and each.flag.label == "inserted flag")
    ]


@pytest.mark.parametrize("given", [0, 1, 2])
def test_a_wait_on_a2_takes_the_mode_of_the_sets(given):
    @asc.template
    def announce(mode, pipe):
        asc.cross_core_set_flag(3, mode, pipe)

    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(3, given)
            for mode in (0, 2):
                announce(mode, PIPE.PIPE_FIX)
                if mode == 0:
                    asc.cross_core_wait_flag(3, given)
            return
        for mode in (0, 1):
            announce(mode, PIPE.PIPE_MTE3)
            asc.cross_core_wait_flag(3, given)
        announce(2, PIPE.PIPE_MTE3)
        asc.cross_core_wait_flag(3, given)

    for stream in run(kernel, blocks=2, **MIX).program.streams:
        scopes = [each.flag.scope.name for each, _ in unrolled(stream.nodes) if type(each) is isa.CrossWait]
        on_cube = stream.core.kind is CoreKind.CUBE
        assert scopes == (["GROUP", "SAME_KIND"] if on_cube else ["SAME_KIND", "SIBLINGS", "GROUP"])


def test_a_wait_on_950_ignores_mode_0_and_only_mode_4_is_set_from_scalar():
    def kernel(sets, waits, pipe):
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(0, sets, pipe)
        elif asc.get_sub_block_idx() == 0:
            asc.cross_core_wait_flag(0, waits, PIPE.PIPE_S)

    assert codes(kernel, 4, 4, PIPE.PIPE_S, chip="950", **MIX) == []
    assert codes(kernel, 2, 2, PIPE.PIPE_S, chip="950", **MIX) == ["out_of_range"]
    assert codes(kernel, 2, 0, PIPE.PIPE_FIX, chip="950", kernel_type="MIX_AIC_1_1") == []


def test_950_passes_over_a_flag_on_a_pipe_that_the_core_lacks():
    def kernel():
        asc.cross_core_set_flag(0, 2, PIPE.PIPE_FIX)
        asc.cross_core_wait_flag(0, 2, PIPE.PIPE_V)

    run(kernel, chip="950", **MIX)


def test_arguments_in_the_order_of_cpp_are_a_finding():
    assert "in that order" in attempt(lambda: asc.cross_core_set_flag(2, PIPE.PIPE_V, 0), **MIX).findings[0].message


@pytest.mark.parametrize(("declared", "ratio"), [("MIX_AIC_1_1", 1), ("MIX_AIC_1_2", 2), (None, 2)])
def test_a_launch_that_is_served_by_the_cube_keeps_its_ratio(declared, ratio):
    def kernel(seen):
        current_block.get().server()
        seen.append((asc.get_block_idx(), asc.get_task_ratio()))

    run(kernel, seen := [], blocks=2, kernel_type=declared)
    assert seen == [(index, ratio) for index in range(2 * ratio)]


def locked_copy(dst, src, buffers, rolled=False, skipped=None):
    ids = [asc.alloc_mutex_id() for _ in range(buffers)]

    def tiles(to, fro):
        for number in ids:
            local, at = ub(number * 4096, 1024), number * 1024
            for pipe, work in (
                (PIPE.PIPE_MTE2, lambda: asc.data_copy(local, fro[at:], 1024)),  # noqa: B023
                (PIPE.PIPE_V, lambda: asc.adds(local, local, 1, 1024)),  # noqa: B023
                (PIPE.PIPE_MTE3, lambda: asc.data_copy(to[at:], local, 1024)),  # noqa: B023
            ):
                if pipe is not skipped:
                    asc.mutex_lock(number, pipe)
                work()
                if pipe is not skipped:
                    asc.mutex_unlock(number, pipe)

    step, rounds = 1024 * buffers, 8 // buffers
    in_turn = ((dst[each * step :], src[each * step :]) for each in range(rounds))
    for to, fro in asc.repeat(rounds, (dst, step), (src, step)) if rolled else in_turn:
        tiles(to, fro)
    for number in ids:
        asc.release_mutex_id(number)
    assert asc.alloc_mutex_id() == 0


def test_mutexes_order_three_pipes_and_let_two_buffers_overlap():
    src, dst = noise(8192, np.float32), np.zeros(8192, np.float32)
    one, two, rolled = (run(locked_copy, dst, src, *form, chip="950") for form in ([1], [2], [2, True]))
    assert np.array_equal(dst, src + 1)
    assert two.cycles == rolled.cycles < 0.8 * one.cycles
    assert set(codes(locked_copy, dst, src, 2, False, PIPE.PIPE_V, chip="950")) == {"race"}
    assert codes(locked_copy, dst, src, 2) == ["unsupported"]


@pytest.mark.parametrize("calls", ["unlock V", "lock V,lock V", "lock V,unlock MTE2"])
def test_a_mutex_out_of_turn(calls):
    def kernel():
        for call, pipe in map(str.split, calls.split(",")):
            getattr(asc, f"mutex_{call}")(0, PIPE[f"PIPE_{pipe}"])

    assert codes(kernel, chip="950") == ["mutex_misuse"]


def normalise(data, by_hand=False):
    row, total = ub(0), ub(256, 8)
    asc.data_copy(row, data, 64)
    drain()
    asc.whole_reduce_sum(total, row, 64, 1, 1, 1, 8)
    if by_hand:
        asc.set_flag(EVENT.V_S)
        asc.wait_flag(EVENT.V_S)
    asc.muls(row, row, 1 / total.get_value(0), 64)
    row.set_value(0, 7)
    asc.set_flag(EVENT.V_MTE3)
    asc.wait_flag(EVENT.V_MTE3)
    asc.data_copy(data, row, 64)
    data.get_value(1)


def test_auto_sync_orders_scalar_against_the_other_pipes():
    data = np.ones(64, np.float32)
    assert inserted(run(normalise, data)) == ["V_S", "V", "V_S", "S_MTE3", "MTE3_S"]
    assert list(data) == [7] + [1 / 64] * 63
    assert inserted(run(normalise, data, True)) == ["V", "V_S", "S_MTE3", "MTE3_S"]
    assert inserted(run(normalise, data, chip="950")) == ["V_S", "V", "V_S", "S_MTE3", "MTE3_S"]
    without = attempt(normalise, data, auto_sync=False)
    assert inserted(without) == [] and {each.code for each in without.findings} == {"race"}


def test_only_dependent_vector_calls_get_a_barrier_and_it_costs_their_latency():
    def kernel(step, by_hand):
        for index in range(10):
            asc.duplicate(ub(index * step, 256), 1, 256)
            if by_hand:
                asc.pipe_barrier(PIPE.PIPE_V)

    apart, chained, by_hand = run(kernel, 1024, False), run(kernel, 0, False), run(kernel, 0, True)
    assert [len(inserted(each)) for each in (apart, chained, by_hand)] == [0, 9, 10]
    assert chained.cycles == by_hand.cycles == apart.cycles + 9 * load_chip("A2").vector_latency_cycles


def random_nodes(rng, bodies):
    def local():
        return View(Space.UB, 32 * rng.randrange(6), FLOAT32, 1, 8, 8)

    here, remote = ("kernel.py", rng.randrange(3)), View(Space.GM, 0, FLOAT32, 1, 8, 8, base=1)
    flag = isa.Flag(Pipe.VECTOR, Pipe.SCALAR, 0)
    makers = [
        *[lambda: isa.Vector(Pipe.VECTOR, "abs", local(), (local(),), here)] * 6,
        lambda: isa.Move(Pipe.MTE2, local(), remote, here),
        lambda: isa.Move(Pipe.MTE3, remote, local(), here),
        lambda: isa.ScalarWork(Pipe.SCALAR, "access", here, reads=local()),
        lambda: isa.ScalarWork(Pipe.SCALAR, "access", here, writes=local()),
        lambda: rng.choice([isa.SetFlag(Pipe.VECTOR, flag, here), isa.WaitFlag(Pipe.SCALAR, flag, here)]),
    ]
    if bodies:
        makers += [
            lambda: Call(rng.choice(bodies), (0, 1), (0, 32 * rng.randrange(4)), here),
            lambda: Repeat(rng.choice(bodies), (0, 1), (0, 64), (0, 32), rng.randrange(1, 9), here),
        ] * 4
    return [rng.choice(makers)() for _ in range(rng.randrange(1, 6))]


@pytest.mark.parametrize("insert_sync", [False, True])
def test_rolled_streams_get_the_flags_of_unrolled_ones(insert_sync):
    def synced(nodes):
        program = Program([CoreStream(Core(CoreKind.VECTOR, 0), nodes)], [Allocation("x", 0, 1 << 20, FLOAT32)])
        insert_flags(program, load_chip("A2"), True, insert_sync)
        return program.streams[0].nodes

    def placed(nodes):
        """Unrolled, with each transfer's address in its source line."""
        steps = unrolled(nodes)
        return [replace(each, count=1, pieces=bases[1]) if type(each) is isa.Move else each for each, bases in steps]

    for seed in range(400):
        rng, bodies = random.Random(seed), []
        for _ in range(3):
            bodies.append(Body(random_nodes(rng, bodies)))
        nodes = [Repeat(body, (0, 0), (0, 0), (0, 4096), 7, ("kernel.py", 9)) for body in bodies]
        assert placed(synced(list(nodes))) == synced(placed(nodes)), seed


def test_bodies_stay_shared_and_cube_cores_are_left_alone():
    view, here = View(Space.UB, 0, FLOAT32, 1, 8, 8), ("kernel.py", 1)
    calls = [Call(Body([isa.Vector(Pipe.VECTOR, "abs", view, (view,), here)] * 3), (0,), (0,), here)] * 100
    program = Program([CoreStream(Core(kind, group), list(calls)) for kind in CoreKind for group in (0, 1)])
    insert_flags(program, load_chip("A2"), True, False)
    cubes, others = program.streams[:2], [stream.nodes for stream in program.streams[2:]]
    assert all(stream.nodes == calls for stream in cubes)
    assert sorted(len(nodes) for nodes in distinct_nodes(others))[:3] == [5, 6, 100]
