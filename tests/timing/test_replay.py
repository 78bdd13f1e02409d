"""The replay against stepping, which defines the model."""

from random import Random

import pytest
from hypothesis import given

import ascend_sim as sim
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.stepping import step
from ascend_sim.timing.workload import Workload
from random_programs import random_chip, random_program
from strategies import scenarios, seeded

AWKWARD = scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=((), (), ("gelu",), ("swiglu",)))


def by_pipe(timeline, core):
    return sorted(timeline.intervals(core), key=lambda each: each.pipe)


def assert_replay_equals_stepping(program, chip):
    workload = Workload(program, chip)
    replayed, stepped = replay(workload, FOREVER), step(workload)
    assert replayed.traffic == stepped.traffic
    for core, run in stepped.runs.items():
        ours = replayed.runs[core]
        assert (ours.end, ours.busy, ours.trailing, ours.stalls) == (run.end, run.busy, run.trailing, run.stalls)
        assert by_pipe(replayed, core) == by_pipe(stepped, core)
    assert sum(replayed.critical_path.values()) == sum(stepped.critical_path.values()) == stepped.cycles
    return replayed, stepped


@pytest.mark.parametrize("seed", range(60))
def test_replay_equals_stepping_on_random_ops_and_chips(seed):
    rng = Random(seed)
    chip = random_chip(rng)
    assert_replay_equals_stepping(random_program(rng, chip), chip)


@seeded(100)
@given(AWKWARD)
def test_replay_equals_stepping_on_awkward_scenarios(scenario):
    result = sim.run(scenario)
    assert_replay_equals_stepping(result.program, result.hardware)
