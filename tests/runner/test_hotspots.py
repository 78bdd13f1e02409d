"""Time by source line and traffic by tensor, against the intervals and the unrolled program."""

import linecache
import runpy
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Move, accesses
from ascend_sim.isa.program import Body, Call, CoreStream, Repeat, straight_runs
from ascend_sim.runner.result import Result
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.stepping import step
from ascend_sim.timing.workload import Workload
from ascend_sim.views.terminal import result_lines
from long_runs import long_run
from random_programs import random_chip, random_program
from strategies import scenarios, seeded

EXAMPLES = Path(__file__).parents[2] / "examples"


def on_lines_of_their_own(program):
    numbers, bodies = count(1), {}

    def moved(node):
        if isinstance(node, Call | Repeat):
            if node.body not in bodies:
                bodies[node.body] = Body(list(map(moved, node.body.nodes)))
            return msgspec.structs.replace(node, body=bodies[node.body])
        return msgspec.structs.replace(node, where=("kernel.py", next(numbers)))

    return replace(program, streams=[CoreStream(each.core, list(map(moved, each.nodes))) for each in program.streams])


def by_line(hotspots, key):
    sums = Counter()
    for each in hotspots:
        sums[each.core, each.pipe, each.line] += getattr(each, key)
    return {key: value for key, value in sums.items() if value}


def source(each):
    return linecache.getline(str(Path(each.file).resolve()), each.line).strip()


@pytest.mark.parametrize("seed", range(12))
def test_each_line_has_the_time_that_its_intervals_cover(seed):
    rng = Random(seed)
    chip = random_chip(rng)
    program = on_lines_of_their_own(random_program(rng, chip))
    workload = Workload(program, chip)
    stepped, replayed = (Result("", chip, program, each) for each in (step(workload), replay(workload, FOREVER)))
    covered, cores = {True: Counter(), False: Counter()}, Counter(core.kind for core in program.cores)
    for core in program.cores:
        reached = Counter()
        for pipe, start, end, instruction, waiting in stepped.timeline.intervals(core):
            if end > (start := max(start, reached[pipe])):
                covered[waiting][core.kind, pipe.key, instruction.where[1]] += (end - start) / cores[core.kind]
                reached[pipe] = end
    for result in stepped, replayed:
        for key, waiting in ("busy_us", False), ("stalled_us", True):
            expected = {line: chip.microseconds(cycles) for line, cycles in covered[waiting].items()}
            found = by_line(result.hotspots, key)
            assert {line: us for line, us in found.items() if waiting or line[1] != "scalar"} == pytest.approx(
                {line: us for line, us in expected.items() if waiting or line[1] != "scalar"}
            )
        for pipe in result.breakdown.pipes:
            own = [each for each in result.hotspots if (each.core, each.pipe) == (pipe.core, pipe.pipe)]
            assert sum(each.busy_us for each in own) == pytest.approx(pipe.busy_us)
            assert sum(pipe.work_us.values()) == pytest.approx(pipe.busy_us)
            assert sum(each.stalled_us for each in own) == pytest.approx(pipe.stalled_us)


def test_runs_that_skip_waves_have_nearly_the_lines_of_the_whole_run():
    for seed, kind in enumerate(["plain", "batch", "small tiles"]):
        whole = replace(long_run(Random(seed), kind, mmads=25_000, chips=["310B"])[1], summary=None)
        short = replace(whole, timeline=replay(Workload(whole.program, whole.hardware), FOREVER, may_skip=True))
        assert short.skipped > 0.5 and not whole.skipped
        for key in "busy_us", "stalled_us":
            ours, real = (Counter(by_line(each.hotspots, key)) for each in (short, whole))
            assert max(abs(ours[line] - real[line]) for line in ours | real) < 0.02 * whole.time_us


def unrolled_traffic(program):
    sizes = Counter()
    for stream in program.streams:
        for run, bases in straight_runs(stream.nodes):
            for move in (each for each in run if isinstance(each, Move)):
                for writes, views in enumerate(accesses(move)):
                    for view in (each for each in views if each.space is Space.GM):
                        runs, length, _ = view.bursts()
                        sizes[program.allocation_at(bases[view.base] + view.address).name, writes] += runs * length
    return sizes


@seeded(20)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=((), ("gelu",))))
def test_traffic_is_that_of_the_unrolled_program(scenario):
    result = sim.run(scenario)
    sizes = {(each.name, 0): each.read_bytes for each in result.traffic}
    sizes |= {(each.name, 1): each.written_bytes for each in result.traffic}
    assert +Counter(sizes) == unrolled_traffic(result.program)
    assert sum(each.read_bytes for each in result.traffic) == result.breakdown.read_bytes


def exponential(tile, elements):
    asc.exp(tile, tile, elements)


@asc.template
def root(tile):
    asc.sqrt(tile, tile, 4096)


@asc.jit
def helpers():
    scratch = asc.TBuf()
    asc.TPipe().init_buffer(scratch, 1 << 16)
    tile = scratch.get(asc.float32)
    for _ in range(3):
        exponential(tile, 16384)
    exponential(tile, 64)
    root(tile)


def test_a_helpers_line_has_a_row_for_each_caller():
    with asc.simulate(numerics=False, hazards=False):
        rows = [each for each in helpers[2]().hotspots if each.pipe == "vector"]
    assert [(each.what, source(each), source(each.callers[0]), each.calls) for each in rows] == [
        ("exp", "asc.exp(tile, tile, elements)", "exponential(tile, 16384)", 6),
        ("sqrt", "asc.sqrt(tile, tile, 4096)", "root(tile)", 2),
        ("exp", "asc.exp(tile, tile, elements)", "exponential(tile, 64)", 2),
    ]


@asc.jit(kernel_type="MIX_AIC_1_2")
def two_rounds_of_one_flag(x):
    if asc.ascend_is_aic():
        asc.cross_core_wait_flag(3)  # first
        asc.cross_core_wait_flag(3)  # second
    else:
        tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 16384)
        asc.data_copy(tile, x, 16384)
        asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_MTE2)  # first
        asc.data_copy(x[16384:], tile, 16384)
        asc.data_copy(x[16384:], tile, 16384)
        asc.data_copy(tile, x, 16384)
        asc.data_copy(tile, x, 16384)
        asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_MTE2)  # second


def test_a_cross_core_wait_names_the_cores_and_the_line_whose_set_it_takes():
    with asc.simulate(numerics=False, hazards=False):
        result = two_rounds_of_one_flag[1](np.zeros(32768, np.float32))
    stalls = [each for pipe in result.breakdown.pipes if pipe.core == "cube" for each in pipe.stalls]
    assert len(stalls) == 2
    for stall in stalls:
        (setter,) = stall.set_at
        assert (stall.set_on, stall.set_by) == ("its vector cores", "mte2")
        assert "set_flag" in source(setter) and source(setter).split("#")[1] == source(stall).split("#")[1]


@pytest.mark.parametrize("name", ["matmul_fused_activation", "matmul_api", "iterate_batch", "flash_attention"])
def test_only_the_users_lines_are_named_and_the_tables_fit_the_terminal(name):
    with asc.simulate() as simulation, bound_as_asc():
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    for result in simulation.results:
        stalls = [each for pipe in result.breakdown.pipes for each in pipe.stalls]
        places = [*result.hotspots, *stalls, *(line for each in stalls for line in each.set_at)]
        places += [line for each in result.hotspots for line in each.callers]
        assert {Path(each.file).name for each in places} == {f"{name}.py"}
        assert max(map(len, list(result_lines(replace(result, findings=[])))[1:])) <= 80
