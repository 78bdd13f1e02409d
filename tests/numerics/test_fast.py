"""`FastMachine` against the plain walk, on generated programs. Inputs are small whole numbers, so sums are exact."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from ascend_sim import asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32, INT4, INT8, INT16, INT32, UINT8, UINT64
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.findings import KernelFault
from ascend_sim.isa.program import Allocation, Body, Call, Core, CoreStream, Program, Repeat
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.isa.view import CUBE_CORE, View
from ascend_sim.numerics import fast, rounds
from ascend_sim.numerics.formats import decode
from ascend_sim.numerics.machine import Machine
from ascend_sim.numerics.memories import GlobalMemory
from lang.harness import POS, drain
from numerics.cube_programs import HERE, cube_program, move

CHIP = load_chip("A2")


@pytest.fixture(autouse=True)
def executed(monkeypatch):
    """Shortcuts are taken however short the program is. Counts the instructions that take the plain path even so."""
    counts = Counter()

    def execute(self, stream, instruction, bases):
        counts[type(instruction)] += 1
        Machine.execute(self, stream, instruction, bases)

    monkeypatch.setattr(fast, "RUNS_TO_TRACE", 0)
    monkeypatch.setattr(fast, "RUNS_TO_BATCH", 0)
    monkeypatch.setattr(rounds, "MIN_ROUNDS", 2)
    monkeypatch.setattr(fast.FastMachine, "execute", execute)
    return counts


def outcome(machine, program, arrays):
    memory, copies = GlobalMemory(program), [array.copy() for array in arrays.values()]
    for tensor, array in zip(arrays, copies):
        memory.bind(tensor.address, array)
    try:
        notes = machine(program, CHIP, memory).run()
    except KernelFault as fault:
        return [], [each.code for each in fault.findings]
    return copies, sorted(each.message for each in notes)


def check(program, arrays, seed=None):
    """What both machines give."""
    (expected, notes), (found, fast_notes) = (outcome(each, program, arrays) for each in (Machine, fast.FastMachine))
    assert fast_notes == notes, seed
    for one, other in zip(expected, found, strict=True):
        assert one.tobytes() == other.tobytes() or np.array_equal(one, other, equal_nan=True), seed
    return expected, notes


def test_traced_copies_give_what_copied_bytes_give(executed):
    moves = 0
    for seed in range(150):
        program, arrays = cube_program(Random(seed))
        check(program, arrays, seed)
        moves += sum(times for each, times in program.census() if type(each) is isa.Move)
    assert not executed[isa.Mmad] and 0.02 < executed[isa.Move] / moves < 0.6


def test_a_load_past_its_tensor_is_a_fault_even_if_nothing_uses_it():
    x = Allocation("x", 1 << 20, 1024, FLOAT16)
    for space in (Space.L1, Space.UB):
        row = View(space, 0, FLOAT16, 1, 256, 256)
        body = Body([move(row, replace(row, space=Space.GM, base=1))])
        streams = [
            CoreStream(
                Core(CoreKind.COUPLED, core), [Repeat(body, (0, 0), (0, x.address + core * 384), (0, 0), 2, HERE)]
            )
            for core in range(3)
        ]
        assert check(Program(streams, [x]), {x: np.zeros(512, np.float16)})[1] == ["out_of_bounds"]


X = Allocation("x", 1 << 20, 1 << 14, INT32)
COUNTING = {X: np.arange(X.size_bytes // 4, dtype=np.int32)}


def row(space, index=0, **fields):
    return View(space, index * 256 + (X.address if space is Space.GM else 0), INT32, 1, 64, 64, **fields)


def test_a_wait_that_comes_before_its_set_holds_its_pipe_back():
    flag = isa.Flag(Pipe.MTE2, Pipe.MTE3, 0)
    nodes = [
        isa.WaitFlag(Pipe.MTE3, flag, HERE),
        isa.Move(Pipe.MTE3, row(Space.GM, 1), row(Space.UB), HERE),
        isa.Move(Pipe.MTE2, row(Space.UB), row(Space.GM), HERE),
        isa.SetFlag(Pipe.MTE2, flag, HERE),
    ]
    (x,), _ = check(Program([CoreStream(Core(CoreKind.VECTOR, 0), nodes)], [X]), COUNTING)
    assert (x[64:128] == x[:64]).all()
    assert check(Program([CoreStream(Core(CoreKind.VECTOR, 0), nodes[:3])], [X]), COUNTING)[0] == []


@pytest.mark.parametrize("through", [Space.GM, Space.L1])
@pytest.mark.parametrize("seed", range(10))
def test_cores_hand_data_to_each_other_in_the_order_of_their_flags(seed, through):
    """A vector core adds 1 to a row and its cube core passes it back, with the flags inside their loops."""
    rng, streams = Random(seed), []
    there, back = (isa.CrossFlag(number, isa.Scope.ONE) for number in range(2))
    mine, ub = row(Space.GM, base=1), row(Space.UB)
    shared = replace(mine, address=mine.address + 256) if through is Space.GM else row(Space.L1, owner=CUBE_CORE)
    first = [move(ub, mine), isa.Vector(Pipe.VECTOR, "adds", ub, (ub,), HERE, 1), move(shared, ub)]
    vector = Body([*first, isa.CrossSet(Pipe.MTE2, there, HERE), isa.CrossWait(Pipe.SCALAR, back, HERE)])
    fetch = [move(row(Space.L1), shared)] if through is Space.GM else []
    passing = [*fetch, move(mine, row(Space.L1)), move(row(Space.L1, 1), mine)]
    cube = Body([isa.CrossWait(Pipe.SCALAR, there, HERE), *passing, isa.CrossSet(Pipe.MTE2, back, HERE)])
    counts = {group: rng.randint(1, 6) for group in rng.sample(range(16), 6)}
    for group, count in counts.items():
        for kind, body in ((CoreKind.CUBE, cube), (CoreKind.VECTOR, vector)):
            streams.append(CoreStream(Core(kind, group), [Repeat(body, (0, 0), (0, group * 512), (0, 0), count, HERE)]))
    rng.shuffle(streams)
    (x,), _ = check(Program(streams, [X]), COUNTING)
    assert {group: x[group * 128] - group * 128 for group in counts} == counts


def random_call(rng, dtype):
    """One call on a few overlapping tensors in UB, with any strides and mask."""
    lanes, other = 256 // dtype.sizeof(), asc.half if dtype is asc.float32 else asc.float32
    places = [rng.choice([0, 0, 256, 4096, 8192]) for _ in range(3)]
    count, repeats = rng.choice([1, 24, 64, 200, 512]), rng.choice([1, 2, 5])
    mask = rng.choice([lanes, lanes, 20, [rng.getrandbits(64), 0]])
    blocks, strides = ([rng.choice(values) for _ in range(3)] for values in ([1, 1, 1, 2, 0], [8, 8, 16, 0, 3]))
    unary, binary = asc.UnaryRepeatParams(*blocks[:2], *strides[:2]), asc.BinaryRepeatParams(*blocks, *strides)
    one, two = rng.choice([asc.abs, asc.relu, asc.exp, asc.sqrt]), rng.choice([asc.add, asc.mul, asc.max, asc.div])
    scalar, length, step = rng.choice([-0.0, 0.5, 300.0]), rng.choice([2, 30, 64]) * dtype.sizeof(), rng.randrange(3)
    whole, order = rng.choice([asc.whole_reduce_max, asc.whole_reduce_min]), rng.choice(list(asc.ReduceOrder))
    padding = asc.DataCopyPadExtParams(dtype, True, rng.choice([0, 2]), 0, 1.0)
    calls = [
        lambda d, x, y, gm: one(d, x, count),
        lambda d, x, y, gm: one(d, x, mask, repeats, unary),
        lambda d, x, y, gm: two(d, x, y, count),
        lambda d, x, y, gm: two(d, x, y, mask, repeats, binary),
        lambda d, x, y, gm: asc.muls(d, x, scalar, count),
        lambda d, x, y, gm: asc.axpy(d, x, scalar, count),
        lambda d, x, y, gm: asc.duplicate(d, scalar, count),
        lambda d, x, y, gm: asc.cast(d[6144:].reinterpret_cast(other), x, asc.RoundMode.CAST_NONE, count),
        lambda d, x, y, gm: asc.brcb(d[2048:], x, repeats, asc.BrcbRepeatParams(1, 8)),
        lambda d, x, y, gm: whole(d, x, mask, repeats, 1, 1, 8, order=order),
        lambda d, x, y, gm: asc.whole_reduce_sum(d, x, mask, repeats, 1, 1, strides[0]),
        lambda d, x, y, gm: asc.block_reduce_sum(d, x, repeats, lanes, 1, 1, 8),
        lambda d, x, y, gm: asc.reduce_max(d, x, y[4096:], count),
        lambda d, x, y, gm: asc.compare(d.reinterpret_cast(asc.uint8), x, y, asc.CMPMODE.LT, lanes * repeats),
        lambda d, x, y, gm: asc.select(
            d, y.reinterpret_cast(asc.uint8), x, y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, count
        ),
        lambda d, x, y, gm: asc.transpose(d.reinterpret_cast(asc.half), x.reinterpret_cast(asc.half)),
        lambda d, x, y, gm: d.set_value(step, scalar),
        lambda d, x, y, gm: asc.data_copy(d, x, 128),
        lambda d, x, y, gm: asc.data_copy(d, gm, asc.DataCopyParams(repeats, 2, step, 1)),
        lambda d, x, y, gm: asc.data_copy(gm, x, asc.DataCopyParams(repeats, 2, 1, step)),
        lambda d, x, y, gm: asc.data_copy_pad(d, gm, asc.DataCopyExtParams(repeats, length, 4, step, 0), padding),
        lambda d, x, y, gm: asc.data_copy_pad(gm, x, asc.DataCopyExtParams(repeats, length, step, 4, 0)),
    ]
    call = rng.choice(calls)
    return lambda gm: call(*(asc.LocalTensor(dtype, POS.VECCALC, place, 8192) for place in places), gm)


def vector_program(rng, blocks, lengths, overlaps=False):
    """A loop of one of these `lengths` on each core. With `overlaps` some rounds share global memory."""
    dtype, share, most = rng.choice([asc.half, asc.float32]), 4096, max(lengths)
    bodies = [
        [random_call(rng, dtype) for _ in range(rng.randint(1, 8 // blocks + 2))] for _ in range(rng.randint(1, 2))
    ]
    slots, counts = rng.sample(range(most * blocks), most * blocks), [rng.choice(lengths) for _ in range(blocks)]
    slots = sorted(slots) if rng.random() < 0.5 else slots
    pitch = rng.choice([0, 1024, 4080]) if overlaps else share
    loaded = rng.choice([share, share, 128])

    @asc.jit
    def kernel(x):
        block, whole = asc.get_block_idx(), asc.LocalTensor(dtype, POS.VECCALC, 0, 3 * share)
        memory = asc.GlobalTensor()
        memory.set_global_buffer(x)
        asc.data_copy(whole, memory[most * blocks * share :], 3 * share)
        for index in range(counts[block]):
            mine = memory[slots[index * blocks + block] * pitch :]
            asc.data_copy(whole, mine, loaded)
            for call in bodies[index % len(bodies)]:
                call(mine)
            for _ in range(64):  # enough for each round to be folded into a body
                drain()
            asc.data_copy(mine[1024:], whole, share - 1024)
        asc.data_copy(memory[(most * blocks + 3 + 3 * block) * share :], whole, 3 * share)

    size = (most * blocks + 3 + 3 * blocks) * share
    x = np.random.default_rng(rng.getrandbits(32)).integers(-8, 9, size).astype(dtype.name)
    with asc.simulate(numerics=False, hazards=False):
        result = kernel[blocks](x)
    return None if result.failed else (result.program, {result.program.allocations[0]: x})


def test_a_batch_gives_what_each_core_gives_alone(executed):
    programs = {seed: each for seed in range(120) if (each := vector_program(Random(seed), 2 + seed % 5, [2, 2, 3]))}
    for seed, (program, arrays) in programs.items():
        check(program, arrays, seed)
    calls = sum(n for program, _ in programs.values() for each, n in program.census() if type(each) is isa.Vector)
    assert len(programs) > 60 and 0 < executed[isa.Vector] < calls / 4


@pytest.mark.parametrize("overlaps", [False, True])
def test_rounds_that_run_together_give_what_they_give_in_turn(overlaps, monkeypatch):
    run_rounds, together = fast.FastMachine._run_rounds, set()
    monkeypatch.setattr(fast.FastMachine, "_run_rounds", lambda *given: (together.add(seed), run_rounds(*given)))
    monkeypatch.setattr(fast, "SPARE_BYTES", 1 << 16)
    programs = {seed: each for seed in range(80) if (each := vector_program(Random(seed), 1, [8, 11], overlaps))}
    for seed, (program, arrays) in programs.items():
        check(program, arrays, seed)
    assert len(programs) > 40 and (overlaps or 10 < len(together) < len(programs))


@pytest.mark.parametrize("op", [op for op in VECTOR_OPS.values() if op.by_rows], ids=lambda op: op.name)
def test_each_core_of_a_batch_has_operands_of_its_own(op):
    """For every row of the table, as a new formula may take a whole operand where it should take a row."""
    dtype = FLOAT32 if FLOAT32 in op.types.everywhere else INT32
    dtype, result = (INT16, INT8) if op.name == "cast_deq" else (dtype, UINT8 if op.name == "compare" else dtype)
    shapes = {"words": (UINT64, 16), "sel_mask": (UINT8, 8)}
    sources = [
        View(Space.UB, 256 * index, kind, 1, cols, cols)
        for index, name in enumerate(op.operands)
        for kind, cols in [shapes.get(name, (dtype, 1 if op.name == "brcb" else 64))]
        if name != "scalar"
    ]
    cols = 64 // (op.reduction.width(dtype) or 64) if op.reduction else 8 if op.name in ("brcb", "compare") else 64
    dst, scalar = View(Space.UB, 1024, result, 1, cols, cols), 3 if "scalar" in op.operands else None
    mode = {"compare": "lt", "round": "even"}.get(op.name, "")
    vector = isa.Vector(Pipe.VECTOR, op.name, dst, tuple(sources), HERE, scalar, mode)
    own = View(Space.UB, 0, INT32, 1, 512, 512)
    body = Body([move(own, mine := replace(own, space=Space.GM, base=1)), vector, move(mine, own)])
    streams = [
        CoreStream(Core(CoreKind.VECTOR, core), [Call(body, (0, 0), (0, X.address + 2048 * core), HERE)])
        for core in range(4)
    ]
    x = np.random.default_rng(0).uniform(0.01, 2, X.size_bytes // 4).astype(np.float32)
    (found,), _ = check(Program(streams, [X]), {X: x.view(np.int32)})
    assert found[256] != x.view(np.int32)[256]


def test_lanes_that_a_round_masks_out_keep_what_the_core_held():
    load = move(row(Space.UB), row(Space.GM, base=1))
    even = isa.Vector(Pipe.VECTOR, "adds", row(Space.UB, 1), (row(Space.UB),), HERE, 1, mask=int("01" * 32, 2))
    body = Body([load, even, move(row(Space.GM, base=1), row(Space.UB, 1))])
    nodes = [move(row(Space.UB, 1), row(Space.GM)), Repeat(body, (0, 0), (0, 0), (0, 256), 16, HERE)]
    (x,), _ = check(Program([CoreStream(Core(CoreKind.VECTOR, 0), nodes)], [X]), COUNTING)
    assert x[15 * 64 :][:4].tolist() == [961, 1, 963, 3]


def test_a_window_holds_the_bytes_of_its_time_in_a_tensor_of_mixed_types():
    for seed in range(40):
        rng, workspace = Random(seed), Allocation("workspace", 1 << 20, 1 << 14, UINT8)
        memory, raw = GlobalMemory(Program([], [workspace])), np.frombuffer(rng.randbytes(1 << 14), np.uint8).copy()
        memory.bind(workspace.address, raw)
        windows, places = [], rng.sample(range(0, 8192, 32), 6)
        for _ in range(60):
            dtype, rows = rng.choice([FLOAT16, INT32, INT4]), rng.choice([1, 16, 16])
            c0, address = dtype.c0, workspace.address + rng.choice(places)
            view = View(Space.GM, 0, dtype, rows, 2 * c0, *rng.choice([(4 * c0,), (c0, c0, 32 * c0)]))
            if rng.random() < 0.2:
                codes = memory.codes(view, workspace.address + 32 * rng.randrange(256))
                memory.write(view, address, np.vstack([codes, codes]), 2, rng.choice([4096, -(address % 8192)]))
            else:
                windows.append((memory.read(view, address), decode(memory.codes(view, address), dtype)))
        for window, expected in windows:
            assert np.array_equal(window.values(*expected.shape), expected, equal_nan=True), seed
        assert len({id(window.array) for window, _ in windows}) < len(windows)
