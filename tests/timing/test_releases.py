"""The set that is said to have ended a wait, against the rule that the n-th wait for a flag takes its n-th set."""

from collections import defaultdict, deque
from itertools import count
from random import Random

import pytest
from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Core, CoreStream, Program, straight_runs
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.releases import Releases
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.stepping import step
from ascend_sim.timing.workload import Workload
from random_programs import random_chip, random_program

FLAGGED = isa.SetFlag, isa.WaitFlag, isa.CrossSet, isa.CrossWait, isa.Barrier


def unrolled_with_a_line_each(program):
    lines, streams = count(1), []
    for stream in program.streams:
        nodes = [each for run, _ in straight_runs(stream.nodes) for each in run]
        nodes = [
            replace(each, where=("", next(lines))) if isinstance(each, FLAGGED) else at_top(each) for each in nodes
        ]
        streams.append(CoreStream(stream.core, nodes))
    return Program(streams, program.allocations)


def at_top(instruction):
    if not isinstance(instruction, isa.Move):
        return instruction
    src, dst = (
        replace(view, base=0, address=view.address + (view.base << 20)) for view in (instruction.src, instruction.dst)
    )
    return replace(instruction, src=src, dst=dst)


def sets_taken(program, arrivals):
    """By the line of each wait: the cores and lines of the sets that it takes."""
    sent, taken = defaultdict(deque), {}

    def channels(core, each):
        if isinstance(each, isa.SetFlag | isa.WaitFlag):
            return [(core, core, each.flag)]
        pairs = [(core, other) for other in program.partners(core, each.flag)]
        return [(*(pair if isinstance(each, isa.CrossSet) else pair[::-1]), each.flag.id) for pair in pairs]

    nodes = [(stream.core, each) for stream in program.streams for each in stream.nodes]
    for core, each in nodes:
        for channel in channels(core, each) if isinstance(each, isa.SetFlag | isa.CrossSet) else ():
            sent[channel].append((core, each.where))
    for (sender, receiver, flag), sets in sent.items():
        if isinstance(flag, int):  # two pipes that set one cross-core id may overtake each other
            sent[sender, receiver, flag] = deque(sorted(sets, key=lambda each: min(arrivals[each[1]])))
    for core, each in nodes:
        if isinstance(each, isa.WaitFlag | isa.CrossWait):
            taken[each.where] = [sent[channel].popleft() for channel in channels(core, each)]
        elif isinstance(each, isa.Barrier):
            taken[each.where] = [(core, each.where)]
    return taken


def stalls(program, timeline):
    """Each as its core, its wait, its end, and what released it."""
    releases = Releases([(program, timeline)])
    for core, run in timeline.runs.items():
        for (ops, op, _, end), known, release in releases.of(core, run.tapes).values():
            assert not any(number and not ops[own].waits for own, number in zip(op, release))
            yield from ((core, ops[own], time, known[by]) for own, time, by in zip(op, end, release) if ops[own].waits)


@pytest.mark.parametrize("seed", range(12))
def test_a_wait_is_released_by_the_last_to_arrive_of_the_sets_that_it_takes(seed):
    rng = Random(seed)
    chip = random_chip(rng)
    program = unrolled_with_a_line_each(random_program(rng, chip))
    timeline = step(Workload(program, chip))
    arrivals = defaultdict(set)
    for run in timeline.runs.values():
        ops, op, _, end = run.tapes[0].sets()
        for number, time in zip(op, end):
            arrivals[ops[number].instruction.where].add(time)
    taken = sets_taken(program, arrivals)
    for core, wait, end, release in stalls(program, timeline):
        assert (release.sender or core, release.op.instruction.where) in taken[wait.instruction.where]
        assert end in arrivals[release.op.instruction.where]


def test_a_later_set_that_arrives_in_the_same_cycle_is_not_the_one():
    """Vector core 0 is a round ahead, so its second set arrives with the first of vector core 1."""
    flag, unused = (isa.CrossFlag(number, isa.Scope.GROUP) for number in (1, 2))

    def sets(sub, *flags):
        nodes = [isa.CrossSet(Pipe.MTE3, each, ("", line)) for line, each in enumerate(flags)]
        return CoreStream(Core(CoreKind.VECTOR, 0, sub), nodes)

    cube = CoreStream(Core(CoreKind.CUBE, 0), [isa.CrossWait(Pipe.MTE2, flag, ("", 9))])
    program = Program([cube, sets(0, flag, flag), sets(1, unused, flag)])
    ((*_, release),) = stalls(program, step(Workload(program, load_chip("A2"))))
    assert release.sender.sub == 1


@pytest.mark.parametrize("seed", range(12))
def test_the_replay_names_the_sets_that_stepping_does(seed):
    rng = Random(seed)
    chip = random_chip(rng)
    workload = Workload(program := random_program(rng, chip), chip)
    replayed, stepped = (
        sorted(stalls(program, timeline), key=lambda each: (each[0], each[1].pipe, each[2]))
        for timeline in (replay(workload, FOREVER), step(workload))
    )
    assert replayed == stepped
    assert all(release for *_, release in replayed)


def test_every_wait_of_a_run_with_a_skip_has_its_set():
    result = sim.run({"op": "attention", "batch": 1, "q_len": 4096, "kv_len": 4096, "heads": 16, "head_dim": 128})
    assert result.skipped
    assert all(release for *_, release in stalls(result.program, result.timeline))
