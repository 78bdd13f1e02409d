"""Take each synchronisation out in turn; whenever some legal order of the pipes then goes wrong, it is reported."""

import random
from collections import Counter, defaultdict, deque
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from ascend_sim.hardware.units import Pipe
from ascend_sim.hazards.check import find_hazards
from ascend_sim.isa.instructions import Barrier, CrossSet, CrossWait, SetFlag, WaitFlag
from ascend_sim.isa.program import TOP_LEVEL
from ascend_sim.lang import launch
from ascend_sim.numerics.machine import Machine
from ascend_sim.numerics.memories import GlobalMemory
from hazards.kernels import cube_then_vector, double_buffered, integers, run

INTERLEAVINGS = 40


def interleaving(program, rng):
    """A random legal order, or None if it hangs. It shares nothing with the walk or the checker."""
    queues, flags, steps = defaultdict(deque), Counter(), []
    for stream in program.streams:
        queues[stream, Pipe.SCALAR] = deque(stream.nodes)

    def needs(stream, instruction):
        if isinstance(instruction, CrossWait):
            return [
                (other, stream.core, instruction.flag.id) for other in program.partners(stream.core, instruction.flag)
            ]
        return [(stream, instruction.flag)] if isinstance(instruction, WaitFlag) else []

    def can_go(stream, pipe):
        head = queues[stream, pipe][0]
        if head.pipe is not pipe:
            return True  # Scalar only issues it
        if isinstance(head, Barrier) and pipe is Pipe.SCALAR:
            return not any(queues.get((stream, other)) for other in Pipe if other is not pipe)
        return all(flags[need] for need in needs(stream, head))

    # Pipes of very different speeds reach the orders in which one runs far ahead.
    speeds = defaultdict(lambda: 10 ** rng.uniform(0, 6))
    while ready := [lane for lane, queue in queues.items() if queue and can_go(*lane)]:
        stream, pipe = rng.choices(ready, [speeds[lane] for lane in ready])[0]
        for _ in range(rng.choice([1, 4, 16])):
            if not queues[stream, pipe] or not can_go(stream, pipe):
                break
            instruction = queues[stream, pipe].popleft()
            if instruction.pipe is not pipe:
                queues[stream, instruction.pipe].append(instruction)
            elif isinstance(instruction, SetFlag):
                flags[stream, instruction.flag] += 1
            elif isinstance(instruction, CrossSet):
                partners = program.partners(stream.core, instruction.flag)
                flags.update((stream.core, other, instruction.flag.id) for other in partners)
            elif isinstance(instruction, WaitFlag | CrossWait):
                flags.subtract(needs(stream, instruction))
            else:
                steps.append((stream, instruction, TOP_LEVEL))
    return None if any(queues.values()) else steps


def output(program, chip, arrays, rng):
    if (steps := interleaving(program, rng)) is None:
        return None
    memory, copies = GlobalMemory(program), [array.copy() for array in arrays]
    for allocation, array in zip(program.allocations, copies):
        memory.bind(allocation.address, array)
    machine = Machine(program, chip, memory)
    with np.errstate(all="ignore"):
        for step in steps:
            machine.execute(*step)
    return copies[-1]


def removals(program):
    """The n-th set of each flag with its n-th wait; all of a flag; and its first set or first wait alone."""
    places = defaultdict(lambda: defaultdict(list))
    for stream in program.streams:
        for index, node in enumerate(stream.nodes):
            if isinstance(node, SetFlag | WaitFlag | CrossSet | CrossWait):
                owner = stream if isinstance(node, SetFlag | WaitFlag) else None
                places[owner, node.flag][stream, type(node)].append((stream, index))
    for (_, flag), sides in places.items():
        for number, pair in enumerate(zip(*sides.values())):
            yield f"pair {number} of {flag}", set(pair)
        yield f"all of {flag}", {place for side in sides.values() for place in side}
        for (_, kind), side in sides.items():
            yield f"a lone {kind.__name__} of {flag}", {side[0]}


def without(program, removed):
    streams = [
        replace(stream, nodes=[node for index, node in enumerate(stream.nodes) if (stream, index) not in removed])
        for stream in program.streams
    ]
    return replace(program, streams=streams)


def matmul():
    return (
        double_buffered,
        [integers(32, 64), integers(16, 64), np.zeros((32, 16), np.float32)],
        (32, 16, 64, 16, 16, 16),
    )


def fused():
    arrays = [integers(64, 16), integers(16, 16), np.zeros((2, 16, 16), np.float32), np.zeros((64, 16), np.float32)]
    return cube_then_vector, arrays, (16, 4)


@pytest.mark.parametrize("case", [matmul, fused])
def test_a_removal_is_reported_just_when_some_interleaving_goes_wrong(case):
    kernel, arrays, numbers = case()
    filled = [array.copy() for array in arrays]
    with patch.object(launch, "fold", lambda program: program):  # a mutant lacks a flag in one round alone
        result = run(kernel, *filled, *numbers)
    program, chip, rng = result.program, result.hardware, random.Random(0)
    assert result.findings == []
    assert all(np.array_equal(output(program, chip, arrays, rng), filled[-1]) for _ in range(INTERLEAVINGS))
    verdicts = Counter()
    for name, removed in removals(program):
        mutant = without(program, removed)
        reported = {finding.code for finding in find_hazards(mutant, chip).findings}
        wrong = any(not np.array_equal(output(mutant, chip, arrays, rng), filled[-1]) for _ in range(INTERLEAVINGS))
        # A flag left set or set twice does not count: the race or the hang itself has to be found.
        assert bool(reported & {"race", "deadlock"}) == wrong, name
        verdicts[wrong] += 1
    assert verdicts[True] > 50 and verdicts[False] > 5
