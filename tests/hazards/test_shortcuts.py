"""The shortcuts find what the plain walk finds: the same findings, in the same order, words and counts."""

import random
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hazards import check, screen, skipping
from ascend_sim.hazards.check import find_hazards, walk_for_hazards
from ascend_sim.hazards.clocks import Clocks
from ascend_sim.hazards.operands import RegionFinder
from ascend_sim.isa.fold import fold
from ascend_sim.lang import launch
from hazards.kernels import Event, Pos, cube_then_vector, double_buffered, integers, local, order, run, tensor
from hazards.programs import looping_program
from hazards.test_mutations import removals, without

A2 = load_chip("A2")


def counting(owner, name, calls):
    real = getattr(owner, name)

    def counted(*arguments):
        calls[name] += 1
        return real(*arguments)

    return patch.object(owner, name, counted)


def work_of(program):
    """The findings, and how often an instruction was stepped and a region of global memory looked up."""
    calls = Counter()
    with counting(Clocks, "advance", calls), counting(RegionFinder, "in_global", calls):
        return find_hazards(program, A2), calls["advance"], calls["in_global"]


@pytest.fixture
def eager(monkeypatch):
    """Skip whatever can be skipped, even where stepping would be cheaper."""
    monkeypatch.setattr(skipping, "ALLOWANCE", 1 << 30)
    monkeypatch.setattr(skipping, "_SNAPSHOT_COST", 1)


def test_on_random_loops_with_planted_faults(eager):
    seen = Counter()
    for seed in range(120):
        program = looping_program(random.Random(seed))
        found, stepped, _ = work_of(program)
        assert found == walk_for_hazards(program, A2), seed
        if stepped < 0.7 * program.length:
            seen.update({each.code for each in found.findings} or ["clean"])
    assert min(seen[code] for code in ("race", "uninitialized", "out_of_bounds", "dead_store", "deadlock")) >= 3


def test_on_random_loops_that_have_a_workspace_and_fill_with_zeros(eager):
    changed = 0
    for seed in range(60):
        program = looping_program(rng := random.Random(seed))
        plain = find_hazards(program, A2)
        lines = dict.fromkeys(each.where for each, _ in program.census())
        program.clears = frozenset(line for line in lines if rng.random() < 0.5)
        program.scratch = frozenset(each.address for each in program.allocations if rng.random() < 0.7)
        found = find_hazards(program, A2)
        assert found == walk_for_hazards(program, A2), seed
        changed += found != plain
    assert changed > 5


@pytest.mark.parametrize(("module", "limit"), [(screen, "_MAX_RUNS"), (screen, "_BATCH"), (check, "_MAX_PIECES")])
def test_past_the_limits_on_memory(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 20)
    for seed in range(6):
        program = looping_program(random.Random(seed))
        assert find_hazards(program, A2) == walk_for_hazards(program, A2), seed


def unrolled(kernel, *arguments, blocks):
    with patch.object(launch, "fold", lambda program: program):
        return run(kernel, *arguments, blocks=blocks, hazards=False, numerics=False).program


def matmul(m, k=128, blocks=2):
    arrays = np.zeros((m, k), np.float16), np.zeros((32, k), np.float16), np.zeros((m, 32), np.float32)
    return unrolled(double_buffered, *arrays, m, 32, k, 16, 16, 16, blocks=blocks)


def fused():
    arrays = integers(192, 16), integers(16, 16), np.zeros((2, 16, 16), np.float32), np.zeros((192, 16), np.float32)
    return unrolled(cube_then_vector, *arrays, 16, 12, blocks=1)


@pytest.mark.parametrize("kernel", [lambda: matmul(96, 64), fused], ids=["matmul", "fused"])
def test_on_kernels_that_lack_a_flag(eager, kernel):
    program, faulty = kernel(), 0
    for name, removed in random.Random(0).sample(list(removals(program)), 25):
        mutant = fold(without(program, removed))
        found = find_hazards(mutant, A2)
        assert found == walk_for_hazards(mutant, A2), name
        faulty += bool(found.findings)
    assert faulty > 15


def test_a_longer_loop_on_more_cores_is_no_more_work():
    (small, *less), (large, *more) = work_of(fold(matmul(128))), work_of(fold(matmul(512, blocks=4)))
    assert small.findings == large.findings == []
    assert less == more and more[1] == 0


@asc.jit(kernel_type="MIX_AIV_1_0")
def rows_then_columns(x, size, synchronised):
    buffer, block = local(asc.float32, Pos.VECIN), asc.get_block_idx()
    asc.duplicate(buffer, 1.0, size)
    order(Event.V_MTE3)
    for row in range(block, size, asc.get_block_num()):
        asc.data_copy(tensor(x + row * size), buffer, size)
    if synchronised:
        asc.sync_all()
    asc.data_copy(buffer[1024:], tensor(x + 8 * block), asc.DataCopyParams(size, 1, size // 8 - 1, 0))


@pytest.mark.parametrize("synchronised", [True, False])
def test_what_a_barrier_over_all_cores_keeps_apart_is_screened_out(synchronised):
    program = unrolled(rows_then_columns, np.zeros((64, 64), np.float32), 64, synchronised, blocks=4)
    found, _, looked_up = work_of(program)
    assert found == walk_for_hazards(program, A2)
    assert ({each.code for each in found.findings}, looked_up) == ((set(), 0) if synchronised else ({"race"}, 68))
