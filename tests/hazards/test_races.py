import runpy
from pathlib import Path

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.hazards.check import find_hazards
from ascend_sim.isa.instructions import Move, Vector
from ascend_sim.isa.program import Allocation, Core, CoreStream, Program
from ascend_sim.isa.view import View
from hazards.kernels import (
    Event,
    PipeID,
    Pos,
    codes,
    cube_kernel,
    errors,
    fractals,
    integers,
    local,
    mixed_kernel,
    mmad,
    order,
    run,
    source_of,
    store,
    tensor,
)


def floats(count=1024):
    return np.arange(count, dtype=np.float32)


@asc.jit
def two_copies(x, offset, barrier):
    buffer, every_other = local(asc.float32, Pos.VECIN), asc.DataCopyParams(4, 1, 0, 1)
    asc.data_copy(buffer, tensor(x), every_other)
    if barrier:
        asc.pipe_barrier(PipeID.PIPE_MTE2)
    asc.data_copy(buffer[offset:], tensor(x), every_other)


def test_copies_on_one_pipe_need_a_barrier_only_where_their_bytes_meet():
    assert codes(run(two_copies, floats(), 8, False)) == []
    (race,) = run(two_copies, floats(), 16, False).findings
    assert race.message.startswith("write after write on 96 of bytes 64 to 224 of UB")
    assert race.message.endswith("pipe_barrier(PIPE_MTE2) between them")
    assert codes(run(two_copies, floats(), 16, True)) == []


@cube_kernel
def loads_twice(x, second_start):
    asc.data_copy(staged := local(asc.float16, Pos.A1), tensor(x), 512)
    order(Event.MTE2_MTE1)
    fractals(local(asc.float16, Pos.A2), staged, 1)
    fractals(local(asc.float16, Pos.A2), staged, 1, second_start)


@pytest.mark.parametrize("second_start", [0, 1])
def test_loads_into_l0_keep_their_order(second_start):
    assert codes(run(loads_twice, integers(512), second_start)) == []


@cube_kernel
def two_mmads(x, n, barrier):
    a2, b2, total = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2), local(asc.float32, Pos.CO1)
    staged = local(asc.float16, Pos.A1)
    asc.data_copy(staged, tensor(x), 4096)
    order(Event.MTE2_MTE1)
    fractals(a2, staged, 1)
    fractals(b2, staged, 16)
    order(Event.MTE1_M)
    mmad(total, a2, b2, 16, n, 16)
    if barrier:
        asc.pipe_barrier(PipeID.PIPE_M)
    mmad(total, a2, b2, 16, n, 16, first=False)


@pytest.mark.parametrize(("n", "barrier", "found"), [(144, False, ["race"]), (144, True, []), (160, False, [])])
def test_only_mmads_of_under_ten_fractals_need_a_barrier(n, barrier, found):
    assert codes(run(two_mmads, integers(4096), n, barrier)) == found


@asc.jit
def stores(out, step, value_of_block, atomic=False):
    buffer = local(asc.float32, Pos.VECOUT)
    asc.duplicate(buffer, value_of_block * asc.get_block_idx(), 64)
    asc.adds(buffer, buffer, 1.0, 64)
    order(Event.V_MTE3)
    if atomic:
        asc.set_atomic_add(asc.float32)
    asc.data_copy(tensor(out + step * asc.get_block_idx()), buffer, 64)
    asc.set_atomic_none()


def test_cores_that_store_different_bytes_to_one_place_race():
    (race,) = run(stores, floats(), 32, 1.0, blocks=4).findings
    assert race.message.startswith("write after write on bytes 128 to 256 of out: MTE3 of vector 0.1")
    assert race.message.endswith("(3 times on 3 cores)")
    assert codes(run(stores, floats(), 64, 1.0, blocks=4)) == []


@asc.jit
def all_store_to_the_start(x, out, step):
    buffer = local(asc.float32, Pos.VECIN)
    asc.data_copy(buffer, tensor(x + step * asc.get_block_idx()), 64)
    order(Event.MTE2_MTE3)
    asc.data_copy(tensor(out), buffer, 64)


@pytest.mark.parametrize("numerics", [True, False])
def test_stores_race_unless_they_are_equal_whatever_the_data(numerics):
    ones = np.ones(256, np.float32)
    assert codes(run(stores, floats(), 32, 0.0, blocks=4, numerics=numerics)) == ["race"]
    assert codes(run(all_store_to_the_start, ones, floats(), 64, blocks=4, numerics=numerics)) == ["race"]
    (wasted,) = run(all_store_to_the_start, ones, floats(), 0, blocks=4, numerics=numerics).findings
    assert (wasted.code, wasted.severity) == ("wasted_work", "warning")


@asc.jit(kernel_type="MIX_AIV_1_0")
def all_clear_then_part(out, again):
    buffer, block = local(asc.float32, Pos.VECOUT), asc.get_block_idx()
    for value, at in ((0, 0), (block, 0 if again else 64 * block)):
        asc.duplicate(buffer, value, 64)
        order(Event.V_MTE3)
        asc.data_copy(tensor(out + at), buffer, 64)
        asc.sync_all()


def test_cores_are_twins_only_until_they_part():
    assert codes(run(all_clear_then_part, floats(), False, blocks=4)) == ["wasted_work"]
    assert codes(run(all_clear_then_part, floats(), True, blocks=4)) == ["wasted_work", "race"]


@mixed_kernel
def both_fill_l1(x, step):
    if asc.ascend_is_aiv():
        buffer = local(asc.float32, Pos.VECIN)
        asc.data_copy(buffer, tensor(x + step * asc.get_sub_block_idx()), 64)
        order(Event.MTE2_MTE3)
        asc.data_copy(local(asc.float32, Pos.A1), buffer, 64)


def test_so_do_two_vector_cores_copies_into_l1():
    assert codes(run(both_fill_l1, floats(), 64, chip="950")) == ["race"]
    assert codes(run(both_fill_l1, floats(), 0, chip="950")) == ["wasted_work"]


@mixed_kernel
def is_given_its_operand(x, out, step):
    staged, a2, b2 = (local(asc.float16, each) for each in (Pos.A1, Pos.A2, Pos.B2))
    if asc.ascend_is_aiv():
        if asc.get_sub_block_idx() == 0:
            asc.data_copy(buffer := local(asc.float16, Pos.VECIN), tensor(x + step * asc.get_block_idx()), 256)
            order(Event.MTE2_MTE3)
            asc.data_copy(staged, buffer, 256)
        asc.cross_core_set_flag(0, 2, PipeID.PIPE_MTE3)
        return
    asc.cross_core_wait_flag(0, 2)
    fractals(a2, staged, 1)
    fractals(b2, staged, 1)
    order(Event.MTE1_M)
    mmad(total := local(asc.float32, Pos.CO1), a2, b2, 16, 16, 16)
    order(Event.M_FIX)
    store(tensor(out), total, 16, 16)


@pytest.mark.parametrize(("step", "code"), [(0, "wasted_work"), (16, "race")])
def test_cube_cores_are_twins_only_if_those_that_fill_their_l1_are(step, code):
    assert codes(run(is_given_its_operand, integers(512), floats(), step, blocks=2, chip="950")) == [code]


def test_atomic_stores_do_not_race_with_each_other():
    out = np.zeros(64, np.float32)
    assert codes(run(stores, out, 0, 1.0, True, blocks=4)) == []
    assert (out == 1 + 2 + 3 + 4).all()


@asc.jit(kernel_type="MIX_AIV_1_0")
def reads_its_neighbour(x, synchronised):
    block, mine, theirs = asc.get_block_idx(), local(asc.float32, Pos.VECOUT), local(asc.float32, Pos.VECIN, 1024)
    asc.duplicate(mine, 1.0, 64)
    order(Event.V_MTE3)
    asc.data_copy(tensor(x + 64 * block), mine, 64)
    if synchronised:
        asc.sync_all()
    asc.data_copy(theirs, tensor(x + 64 * ((block + 2) % asc.get_block_num())), 64)


def test_a_race_between_all_cores_is_one_finding_and_sync_all_orders_it():
    (race,) = run(reads_its_neighbour, floats(), False, blocks=8).findings
    assert "sync_all" in race.message and "8 times" in race.message
    assert codes(run(reads_its_neighbour, floats(), True, blocks=8)) == []


@mixed_kernel
def issued_around_a_wait(x, before):
    """MTE2 stands at a wait of its own until Scalar has passed the one that would order its copy."""
    if asc.ascend_is_aic():
        asc.cross_core_wait_flag(1, 2, PipeID.PIPE_S)
        asc.cross_core_set_flag(2, 2, PipeID.PIPE_FIX)
        return
    buffer = local(asc.float32, Pos.VECIN)
    if asc.get_sub_block_idx() == 0:
        asc.cross_core_set_flag(1, 2, PipeID.PIPE_V)
        asc.duplicate(buffer, 1.0, 64)
        order(Event.V_MTE3)
        asc.data_copy(tensor(x), buffer, 64)
        asc.cross_core_set_flag(0, 1, PipeID.PIPE_MTE3)
        return
    asc.cross_core_set_flag(0, 1, PipeID.PIPE_MTE3)
    asc.cross_core_set_flag(1, 2, PipeID.PIPE_V)
    asc.cross_core_wait_flag(2, 2, PipeID.PIPE_MTE2)
    if before:
        asc.data_copy(buffer, tensor(x), 64)
    asc.cross_core_wait_flag(0, 1, PipeID.PIPE_S)
    if not before:
        asc.data_copy(buffer, tensor(x), 64)


def test_a_wait_on_scalar_orders_only_what_is_issued_after_it():
    assert errors(run(issued_around_a_wait, floats(), True, chip="950")) == ["race"]
    assert errors(run(issued_around_a_wait, floats(), False, chip="950")) == []


@asc.jit
def gathers_rows(x, rounds, waits):
    buffer = local(asc.float32, Pos.VECIN)
    for _ in range(rounds):
        for row in range(300):
            asc.data_copy(buffer[8 * row :], tensor(x), 8)
        order(Event.MTE2_V)
        asc.relu(buffer, buffer, 2400)
        if waits:
            order(Event.V_MTE2)


def test_pruning_covered_accesses_loses_no_race():
    assert codes(run(gathers_rows, floats(), 3, True)) == []
    (race,) = run(gathers_rows, floats(), 3, False).findings
    assert "V_MTE2" in race.message and race.message.endswith("(2 times)")


@asc.jit
def ever_shorter(x, start):
    buffer = local(asc.float32, Pos.VECIN)
    for blocks in asc.static_range(100, 0, -1):
        asc.duplicate(buffer, 0.0, 8 * blocks)
    asc.data_copy(buffer[start:], tensor(x), 8)


def test_pruning_keeps_the_part_of_an_access_that_later_writes_leave_uncovered():
    (race,) = run(ever_shorter, floats(), 792).findings
    assert "bytes 3,168 to 3,200" in race.message and "(round 0); put" in race.message
    assert codes(run(ever_shorter, floats(), 800)) == []


@asc.jit
def skips_the_queue(x):
    pipe, queue = asc.TPipe(), asc.TQue(Pos.VECIN, 1)
    pipe.init_buffer(queue, 1, 256)
    buffer = queue.alloc_tensor(asc.float32)
    asc.data_copy(buffer, tensor(x), 64)
    asc.relu(buffer, buffer, 64)
    queue.free_tensor(buffer)


def test_a_race_names_the_queue_whose_buffer_it_is():
    (race,) = run(skips_the_queue, floats()).findings
    assert "of UB (in TQue VECIN)" in race.message
    assert source_of(race).startswith("asc.relu")


def row(space, address=0):
    return View(space, address, FLOAT32, 1, 64, 64)


def findings_of(*nodes):
    program = Program([CoreStream(Core(CoreKind.VECTOR, 0), list(nodes))], [Allocation("x", 0, 1024, FLOAT32)])
    return find_hazards(program, load_chip("A2")).findings


def test_a_race_inside_the_built_in_matmul_is_reported_at_the_call_that_ran_it(tmp_path):
    example = (Path(__file__).parents[2] / "examples" / "matmul_api.py").read_text()
    lines = [line for line in example.splitlines() if "M_FIX" not in line and "np.testing" not in line]
    (path := tmp_path / "mine.py").write_text("\n".join(lines))
    with bound_as_asc(), asc.simulate("A2") as simulation:
        runpy.run_path(str(path), run_name="__main__")
    race = next(each for each in simulation.results[-1].findings if each.code == "race")
    assert {party.file for party in race.parties} == {str(path)}
    reader, writer = (lines[party.line - 1] for party in sorted(race.parties, key=lambda party: party.does))
    assert "asc.fixpipe(" in reader and "matmul.iterate(" in writer


@pytest.mark.parametrize(("mask", "races"), [(0xFF, False), (0x1FF, True)])
def test_masked_off_elements_are_not_touched(mask, races):
    load = Move(Pipe.MTE2, row(Space.UB, 32), row(Space.GM), ("mine.py", 1))
    fill = Vector(Pipe.VECTOR, "duplicate", row(Space.UB), (), ("mine.py", 2), scalar=0, mask=mask)
    assert bool(findings_of(load, fill)) == races


@asc.jit(auto_sync=False)
def scalar_in_the_middle(x, missing):
    buffer = local(asc.float32, Pos.VECIN)
    asc.data_copy(buffer, tensor(x), 64)
    for event in {Event.MTE2_S} - {missing}:
        order(event)
    buffer.set_value(1, buffer.get_value(0))
    for event in {Event.S_V} - {missing}:
        order(event)
    asc.relu(buffer, buffer, 64)


def test_scalar_needs_flags_to_and_from_the_other_pipes():
    assert codes(run(scalar_in_the_middle, floats(), None)) == []
    for missing in (Event.MTE2_S, Event.S_V):
        (race,) = run(scalar_in_the_middle, floats(), missing).findings
        assert f"put set_flag of {missing.name} after" in race.message


@asc.jit
def reads_c_after_matmul(a, b, c, workspace, tiling, waits):
    pipe = asc.TPipe()
    operands = (asc.adv.MatmulType(Pos.GM, asc.CubeFormat.ND, each.dtype) for each in (a, b, c))
    matmul = asc.adv.Matmul(*operands)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    if asc.get_block_idx() == 0:
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(b))
        matmul.iterate_all(tensor(c), sync=False, wait_iterate_all=True)
        if waits:
            matmul.wait_iterate_all()
        asc.data_copy(local(asc.float32, Pos.VECIN), tensor(c), 64)


def test_reading_c_before_an_asynchronous_matmul_has_answered_names_both_of_the_users_lines():
    sizes = dict.fromkeys(("m", "n", "k_a", "k_b"), 32)
    sizes |= {f"{part}_{axis}": 32 for part in ("single_core", "base") for axis in "mnk"}
    tiling = asc.adv.TCubeTiling(used_core_num=1, depth_a1=1, depth_b1=1, step_m=1, step_n=1, **sizes)
    arguments = integers(32, 32), integers(32, 32), floats(), np.zeros(1024, np.uint8), tiling
    (race,) = run(reads_c_after_matmul, *arguments, False).findings
    assert race.file == __file__ and race.message.count(" at test_races.py:") == 2
    assert codes(run(reads_c_after_matmul, *arguments, True)) == []


@asc.jit
def two_kinds_of_atomic(out, second):
    buffer = local(asc.float32, Pos.VECOUT)
    asc.duplicate(buffer, 1.0, 64)
    order(Event.V_MTE3)
    (second if asc.get_block_idx() else asc.set_atomic_add)(asc.float32)
    asc.data_copy(tensor(out), buffer, 64)
    asc.set_atomic_none()


def test_an_atomic_add_races_with_an_atomic_max():
    (race,) = run(two_kinds_of_atomic, floats(), asc.set_atomic_max, blocks=2).findings
    assert "an atomic add and an atomic max" in race.message
    assert codes(run(two_kinds_of_atomic, floats(), asc.set_atomic_add, blocks=2)) == []


def vector_chain(x, barrier):
    first, second = local(asc.float32, Pos.VECIN, 0, 64), local(asc.float32, Pos.VECOUT, 256, 64)
    asc.data_copy(first, tensor(x), 64)
    order(Event.MTE2_V)
    asc.muls(second, first, 2, 64)
    if barrier:
        asc.pipe_barrier(PipeID.PIPE_V)
    asc.exp(first, second, 64)


@pytest.mark.parametrize(
    ("auto_sync", "barrier", "chip", "races"),
    [(False, False, "A2", True), (False, True, "A2", False), (True, False, "A2", False), (False, False, "950", False)],
)
def test_dependent_vector_calls_need_a_barrier_from_the_kernel_the_compiler_or_the_chip(
    auto_sync, barrier, chip, races
):
    findings = run(asc.jit(auto_sync=auto_sync)(vector_chain), floats(), barrier, chip=chip).findings
    assert [each.message.endswith("pipe_barrier(PIPE_V) between them") for each in findings] == (
        [True] if races else []
    )


@asc.jit
def relies_on_block_0(x, reader, reloads):
    buffer = local(asc.float32, Pos.VECIN)
    if asc.get_block_idx() == 0:
        asc.duplicate(buffer, 1.0, 64)
        order(Event.V_MTE3)
        asc.data_copy(tensor(x), buffer, 64)
    if asc.get_block_idx() == reader:
        asc.data_copy(buffer, tensor(x), 64) if reloads else asc.data_copy(tensor(x + 64), buffer, 64)


@pytest.mark.parametrize(("reloads", "code"), [(True, "race"), (False, "uninitialized")])
@pytest.mark.parametrize("reader", [47, 48])
def test_blocks_that_share_a_core_here_are_as_far_apart_as_any(reader, reloads, code):
    assert codes(run(relies_on_block_0, floats(), reader, reloads, blocks=49)) == [code]


@cube_kernel
def two_steps_of_k(x, out, second_starts, stores_between):
    a2, b2, total = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2), local(asc.float32, Pos.CO1)
    asc.data_copy(staged := local(asc.float16, Pos.A1), tensor(x), 256)
    order(Event.MTE2_MTE1)
    fractals(a2, staged, 1)
    fractals(b2, staged, 1)
    for step in range(2):
        asc.pipe_barrier(PipeID.PIPE_ALL)
        mmad(total, a2, b2, 16, 16, 16, first=step == 0 or second_starts)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        if step or stores_between:
            store(tensor(out), total, 16, 16)


def test_a_product_that_is_overwritten_unread_is_a_dead_store():
    (dead,) = run(two_steps_of_k, integers(256), floats(), True, False).findings
    assert (dead.code, dead.severity) == ("dead_store", "warning")
    assert "(round 1" in dead.message and "cmatrix_init_val" in dead.message
    assert codes(run(two_steps_of_k, integers(256), floats(), False, False)) == []
    assert codes(run(two_steps_of_k, integers(256), floats(), True, True)) == []
