"""The vector unit against the vendor's rules for banks and its published measurements."""

import random
from collections import Counter

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import UbBanks
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.view import View
from ascend_sim.timing.banks import Blocks, bank_cycles
from ascend_sim.timing.vector_costs import bank_conflict_cycles, vector_cost

REPEATS = 32


def ub(address=0):
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, address, 8192)


def timed(body, rounds=100, chip="910B3", **options):
    def kernel(_):
        for index in range(rounds):
            body(index)

    with asc.simulate(chip, numerics=False, hazards=False) as simulation:
        asc.jit(kernel, **options)[1](np.zeros(8, np.float32))
    assert not simulation.findings
    return simulation.results[0]


def call(op, *operands):
    """Each operand is an address, or an address and a stride between blocks."""
    pairs = [each if isinstance(each, tuple) else (each, 1) for each in operands]
    dst, *sources = (View(Space.UB, at, FLOAT32, REPEATS, 64, 64 if by == 1 else 8, 8, 8 * by) for at, by in pairs)
    return Vector(Pipe.VECTOR, op, dst, tuple(sources), ("kernel.py", 1), repeats=REPEATS)


@pytest.mark.parametrize(
    ("chip", "op", "operands", "cycles", "lost"),
    [
        ("A2", "add", (0x20000, 0, 0x10100), 1, 0),
        ("A2", "add", (0x20000, 0, 0x10000), 2, 1),  # two reads in a group, though in different banks
        ("A2", "add", (0x8000, 0, 0x4100), 1.5, 0.5),  # three accesses to each bank in two repeats
        ("A2", "mul", (0x20000, 0, 0), 1, 0),
        ("A2", "abs", (0, 0), 1, 0),
        ("A2", "abs", (0, (0x10000, 16)), 8, 7),
        ("A2", "abs", (0, (0x10000, 8)), 4, 3),
        ("A2", "abs", ((0x10000, 16), 0), 8, 7),
        ("A2", "abs", ((0x10000, 17), 0), 1, 0),
        ("A2", "div", (0x20000, 0, 0x10000), 4, 0),  # the arithmetic is slower than the banks
        ("950", "add", (0x8000, 0, 0x4000), 2, 0.5),
        ("950", "add", (0x8000, 0, 0x4100), 1.5, 0),  # two reads and a write never fit one cycle
        ("950", "mul", (0x4100, 0, 0), 1, 0),
        ("950", "abs", ((0x10000, 8), 0), 8, 7),
        ("310P", "abs", (0, (0x10000, 16)), 1, 0),  # its banks are not published
    ],
)
def test_a_repeat_takes_the_cycles_that_the_rules_for_banks_give(chip, op, operands, cycles, lost):
    chip, instruction = load_chip(chip), call(op, *operands)
    assert vector_cost(instruction, chip).occupancy == chip.vector_setup_cycles + cycles * REPEATS
    assert bank_conflict_cycles(instruction, chip) == lost * REPEATS


def block_by_block(sources, dst, repeats, banks):
    def places(operands, repeat):
        starts = [(each.first + repeat * each.repeat_stride, each) for each in operands]
        blocks = [start + index * each.block_stride for start, each in starts for index in range(each.each_repeat)]
        return [(block % banks.groups, block * 32 // banks.run_bytes % banks.banks_per_group) for block in blocks]

    total = 0
    for first in range(0, repeats, 2):
        cycles, served = 0, Counter()
        for repeat in range(first, min(first + 2, repeats)):
            reads, writes = places(sources, repeat), places([dst], repeat)
            served.update(reads + writes)
            cycles += max(
                *(-(-count // banks.reads_per_group) for count in Counter(group for group, _ in reads).values()),
                *Counter(reads).values(),
                *Counter(group for group, _ in writes).values(),
            )
        total += max(cycles, *served.values())
    return total


@pytest.mark.parametrize("banks", [load_chip("A2").ub_banks, load_chip("950").ub_banks, UbBanks(5, 3, 960, 2)])
def test_counting_a_pattern_once_equals_counting_every_repeat(banks):
    rng = random.Random(1)
    for _ in range(60):
        dst, *sources = (
            Blocks(rng.randrange(4096), rng.choice([1, 4, 8]), rng.choice([1, 1, 2, 8, 17]), rng.choice([0, 1, 8, 24]))
            for _ in range(rng.randint(2, 3))
        )
        repeats = rng.choice([1, 7, 64, 255])
        assert bank_cycles(frozenset(sources), dst, repeats, banks) == block_by_block(sources, dst, repeats, banks)


@pytest.mark.parametrize(("z", "y", "published"), [(0x20000, 0x10100, 2390), (0x10000, 0x4000, 4167)])
def test_the_vendors_sample_of_a_bank_conflict(z, y, published):
    """asc-devkit's bank_conflict_ub: 1,000 adds, in counts of a 50 MHz clock."""
    result = timed(lambda _: asc.add(ub(z), ub(0), ub(y), 4096), rounds=1000)
    assert result.vector_us * 50 == pytest.approx(published, rel=0.02)


@pytest.mark.parametrize(
    ("chip", "cores", "chunk", "published"),
    [("910B1", 48, 4096, 15.885), ("910B1", 48, 16384, 12.845), ("950", 64, 4096, 15.465), ("950", 64, 21760, 11.121)],
)
def test_the_vector_time_of_the_vendors_add(chip, cores, chunk, published):
    """asc-devkit's add_high_performance: 8192 x 8192 halves, in three buffers side by side, a chunk at a time."""

    def add(_):
        x, y, z = (asc.LocalTensor(asc.float16, asc.TPosition.VECCALC, 2 * chunk * each, chunk) for each in range(3))
        asc.add(z, x, y, chunk)

    assert timed(add, 1, chip).vector_us * 8192**2 / cores / chunk == pytest.approx(published, rel=0.03)


@pytest.mark.parametrize(
    ("chip", "op", "dtype", "elements"),
    [
        ("A2", "gather", FLOAT32, 5),
        ("A2", "gather_blocks", FLOAT32, 21),
        ("A2", "keep_pattern", FLOAT32, 32),
        ("A2", "sqrt", FLOAT16, 32),
        ("950", "gather", FLOAT32, 32),
        ("950", "keep_pattern", FLOAT32, 12.8),
        ("950", "ln", FLOAT16, 16),
        ("950", "sqrt", FLOAT16, 16),
    ],
)
def test_elements_a_cycle_are_those_of_the_vendors_tables(chip, op, dtype, elements):
    """The appendices on theoretical performance in asc-devkit's API pages."""
    chip, (dst, src) = load_chip(chip), (View(Space.UB, at, dtype, 1, 8192, 8192) for at in (0x10100, 0))
    cycles = vector_cost(Vector(Pipe.VECTOR, op, dst, (src,), ("kernel.py", 1)), chip).occupancy
    assert 8192 / (cycles - chip.vector_setup_cycles) == pytest.approx(elements, rel=0.02)


def whole(name, dst, src, count):
    order = [] if name == "sum" else [asc.ReduceOrder.ORDER_ONLY_VALUE]
    getattr(asc, f"whole_reduce_{name}")(dst, src, min(count, 64), -(-count // 64), 1, 1, 8, *order)
    return -(-count // 64)


def block(name, dst, src, count):
    getattr(asc, f"block_reduce_{name}")(dst, src, -(-count // 64), min(count, 64), 1, 1, 8)
    return -(-count // 8)


def reduced(stages, name, src, count):
    for index, stage in enumerate(stages):
        count, src = stage(name, dst := ub(0x10000 + 0x4000 * index), src, count), dst
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    return src


def test_three_ways_to_sum_256_floats_take_the_published_times_and_order():
    """The vendor's guide to choosing reductions, 100 sums each."""
    published = {(block, whole): 8.44, (whole, whole): 13, (block, block, block): 13.94}
    times = [timed(lambda _, stages=stages: reduced(stages, "sum", ub(), 256)).vector_us for stages in published]
    assert times == sorted(set(times)) and times == pytest.approx(list(published.values()), rel=0.2)


def test_a_softmax_is_quicker_with_block_and_whole_reductions_than_with_either_alone():
    def softmax(stages):
        x, spread, along = ub(), ub(0x20000), asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0)
        asc.brcb(spread, reduced(stages, "max", x, 256), 1, asc.BrcbRepeatParams())
        asc.sub(x, x, spread, 64, 4, along)
        asc.exp(x, x, 256)
        asc.brcb(spread, reduced(stages, "sum", x, 256), 1, asc.BrcbRepeatParams())
        asc.div(x, x, spread, 64, 4, along)

    mixed, wholes, blocks = (
        timed(lambda _, stages=stages: softmax(stages), rounds=10).cycles
        for stages in ((block, whole), (whole, whole), (block, block, block))
    )
    assert mixed < wholes < blocks


def test_the_950_holds_a_dependent_call_by_itself():
    apart, chained = (
        timed(lambda index, step=step: asc.duplicate(ub(index * step), 1, 64), 10, "950", auto_sync=False).cycles
        for step in (256, 0)
    )
    assert chained - apart == 9 * load_chip("950").vector_latency_cycles


def test_scalar_pays_for_each_call():
    free, dear = (
        timed(lambda index: asc.duplicate(ub(index * 256), 1, 64), 10, {"extends": "A2", "vector_call_cycles": cycles})
        for cycles in (0, 50)
    )
    assert (dear.scalar_us - free.scalar_us) * dear.hardware.clock_mhz == pytest.approx(10 * 50)


def test_a_maximum_of_a_whole_tensor_takes_a_pass_for_each_level():
    chip, result = load_chip("A2"), View(Space.UB, 0, FLOAT32, 1, 1, 1)
    one, many = (
        vector_cost(Vector(Pipe.VECTOR, "reduce_max", result, (source,), ("kernel.py", 1)), chip)
        for source in (View(Space.UB, 0, FLOAT32, 1, count, count) for count in (64, 64 * 64))
    )
    # 64 repeats leave a value and an index each, which are two repeats, and those leave one.
    assert sum(many[:2]) == 3 * sum(one[:2]) + (63 + 1) * chip.vector_cycles_per_repeat["reduce"]


def test_a_chip_file_with_one_rate_for_reductions_keeps_it_for_all():
    instruction, chip = call("block_reduce_sum", 0, 0x10000), load_chip("310P")
    each = chip.vector_cycles_per_repeat["reduce"]
    assert vector_cost(instruction, chip).occupancy == chip.vector_setup_cycles + each * REPEATS


def test_scalar_may_read_a_count_of_reduce_sum_on_a2_with_no_flag_of_its_own():
    def findings(reduce):
        def kernel(_):
            asc.duplicate(ub(), 1, 256)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            reduce(ub(0x10000), ub(), ub(0x20000), 256)
            ub(0x10000).get_value(0)

        with asc.simulate("A2") as simulation:
            asc.jit(kernel, auto_sync=False)[1](np.zeros(8, np.float32))
        return [each.code for each in simulation.findings]

    assert findings(asc.reduce_sum) == [] and findings(asc.reduce_max) == ["race"]
