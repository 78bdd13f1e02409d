"""What holds a run back, in the words of its headline. It takes no further run.

The largest share of the critical path is the start. By itself it misleads where two resources are about equally
loaded, since doubling either then buys little, and where no resource is loaded because they wait for each other.
"""

from collections import defaultdict
from statistics import fmean
from typing import Literal

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.isa.instructions import CrossWait, Instruction, Mmad, Move, ScalarWork, Scope, Vector
from ascend_sim.isa.program import Program, first_copies
from ascend_sim.runner.breakdown import cores_by_kind, spent_on
from ascend_sim.timing import costs
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.timeline import Timeline
from ascend_sim.timing.vector_costs import vector_cost

LEVEL = 0.8
"""A resource with this much of another's load is level with it."""
MIN_TURN, MIN_TURNS = 0.1, 0.25
"""Of the run: the part of the critical path that one side holds, and that all but the limit hold."""
MAX_ACTIVE = 0.7
"""Of the time. A core that works for longer than this on some pipe is not held up much by its partners."""
SAMPLED_CYCLES, SAMPLED_INSTRUCTIONS = 500_000, 1000
MAX_STREAMING = 0.35
"""Of a pipe's busy time. The rest is what each instruction costs however short it is."""
MIN_DRAM_LOAD = 0.7
"""Of the time of the pipe that it serves."""
_CUBE_SIDE, _VECTOR_SIDE = ("mte1", "cube", "fixpipe"), ("vector", "mte3")
_LABELS = {pipe.key: pipe.label for pipe in Pipe} | {"l2": "L2", "dram": "DRAM", "sync": "flags", "launch": "launch"}


def label(limit: str) -> str:
    """A pipe's or another limit's name as people write it."""
    return _LABELS.get(limit, limit)


class RunLimit(Struct, frozen=True):
    kind: Literal["resource", "level", "pipes_take_turns", "cores_take_turns", "start_up", "latency"]
    resources: tuple[str, ...]
    """As `bound` names them, which is the first."""
    text: str
    """What follows `limited by`."""


def _busy(timeline: Timeline) -> dict[str, float]:
    """Each pipe's cycles on the core where it has most."""
    return {pipe.key: max(run.busy[pipe] for run in timeline.runs.values()) for pipe in Pipe}


def _start_cycles(timeline: Timeline) -> float:
    spent = max(timeline.runs.values(), key=lambda run: run.end).spent.items()
    return sum(cycles for op, cycles in spent if type(work := op.instruction) is ScalarWork and work.starts_block)


def _streaming_cycles(each: Instruction, chip: Chip, addresses: list[int]) -> float:
    """The part of an instruction's time that grows with its size. A copy's depends on how its `addresses` align."""
    if type(each) is Vector:
        return max(0, vector_cost(each, chip).occupancy - chip.vector_setup_cycles)
    if type(each) is Mmad:
        return costs.cube_cost(each, chip).occupancy - chip.mmad_setup_cycles
    if type(each) is not Move:
        return 0
    if remote := each.global_view:
        shape = costs.transfer_shape(each, chip, 0)
        return each.count * fmean(costs.transfer_cost(shape, at, chip).port for at in addresses or [remote.address])
    setup = each.pieces * chip.routes[each.src.space, each.dst.space][1].setup_cycles
    return costs.local_move_cost(each, chip).occupancy - setup


def _mostly_latency(program: Program, timeline: Timeline, chip: Chip, pipe: Pipe) -> bool:
    """On the core where the pipe is busiest."""
    core = max(timeline.runs, key=lambda each: timeline.runs[each].busy[pipe])
    busy, cycles = timeline.runs[core].busy[pipe], 0.0
    if pipe is Pipe.MTE2:  # a miss slows the port, and each core takes its share of them
        slowest = max(path.miss_cycles_per_kb for path in chip.paths.values()) / costs.KB
        cycles = timeline.traffic.dram_read * slowest * busy / sum(run.busy[pipe] for run in timeline.runs.values())
    own, addresses = program.on(core), defaultdict[Instruction, list[int]](list)
    for move, address in first_copies(own.streams[0].nodes, SAMPLED_INSTRUCTIONS):
        addresses[move].append(address)
    for each, times in own.census():
        if each.pipe is pipe:
            cycles += times * _streaming_cycles(each, chip, addresses[each])
            if cycles >= MAX_STREAMING * busy:
                return False
    return True


def _wait_for_each_other(timeline: Timeline) -> bool:
    kinds = cores_by_kind(timeline)
    if {cores[0].kind for cores in kinds} != {CoreKind.CUBE, CoreKind.VECTOR}:
        return False
    for cores in kinds:
        spent = spent_on(timeline, cores).items()
        crossing = ((op.instruction.flag, cycles) for op, cycles in spent if type(op.instruction) is CrossWait)
        waited = sum(cycles for flag, cycles in crossing if flag.scope not in (Scope.SAME_KIND, Scope.SIBLINGS))
        if waited / len(cores) < MIN_TURNS * fmean(timeline.runs[core].end for core in cores):
            return False
    return True


def _both_often_idle(timeline: Timeline) -> bool:
    """Scalar also waits for a flag while its pipes still have work. This looks at those, in the middle of the run."""
    last = max(timeline.runs, key=lambda core: timeline.runs[core].end)
    start = max(0.0, (timeline.runs[last].end - SAMPLED_CYCLES) / 2)
    first, latest, most = FOREVER, 0.0, 0.0
    for core in (core for core in timeline.runs if core.group == last.group):
        intervals, active, reached = timeline.intervals(core, start, start + SAMPLED_CYCLES), 0.0, 0.0
        for begins, ends in sorted((each.start, each.end) for each in intervals if each.pipe and not each.waiting):
            active += max(0.0, ends - max(begins, reached))
            first, reached = min(first, begins), max(reached, ends)
        latest, most = max(latest, reached), max(most, active)
    return most < MAX_ACTIVE * (latest - first)


def _has_gaps(timeline: Timeline, pipe: Pipe) -> bool:
    """Between its own instructions, in the middle of the run. A late start or an early end is no turn."""
    core = max(timeline.runs, key=lambda each: timeline.runs[each].busy[pipe])
    start = max(0.0, (timeline.runs[core].end - SAMPLED_CYCLES) / 2)
    sampled = timeline.intervals(core, start, start + SAMPLED_CYCLES)
    work = [each for each in sampled if each.pipe is pipe and not each.waiting]
    span = max((each.end for each in work), default=0.0) - min((each.start for each in work), default=0.0)
    return sum(each.end - each.start for each in work) <= (1 - MIN_TURN) * span


def find_limit(program: Program, timeline: Timeline, chip: Chip) -> RunLimit:
    path, busy, whole = timeline.critical_path, _busy(timeline), timeline.cycles
    first, second, *_ = ranked = sorted(path, key=lambda each: -path[each])
    sides = (sum(path[pipe] for pipe in side) for side in (_CUBE_SIDE, _VECTOR_SIDE))
    if min(sides) >= MIN_TURN * whole and _wait_for_each_other(timeline) and _both_often_idle(timeline):
        return RunLimit("cores_take_turns", (first,), "waits: cube and vector take turns")
    if first == "scalar" and 2 * _start_cycles(timeline) > path[first]:
        return RunLimit("start_up", (first,), "Scalar, mostly its start-up")
    if first in busy and first != "scalar" and _mostly_latency(program, timeline, chip, Pipe[first.upper()]):
        return RunLimit("latency", (first,), f"{label(first)}, mostly its latency")

    def level_with(other: str) -> RunLimit:
        return RunLimit("level", (first, other), f"{label(first)} and {label(other)}")

    mover = max(("mte2", "mte3", "fixpipe"), key=busy.__getitem__)
    # A copy that DRAM delays at all is charged to it whole, though the pipe may need nearly as long.
    if first == "dram" and timeline.traffic.dram_bytes / chip.dram_bytes_per_cycle < MIN_DRAM_LOAD * busy[mover]:
        return level_with(mover)
    own = mover if first in ("dram", "l2") else first
    if own in busy:
        rival = max((pipe for pipe in busy if pipe != own), key=busy.__getitem__)
        if busy[rival] >= LEVEL * max(busy[own], LEVEL * whole):
            return level_with(rival)
        others = [each for each in ranked if each in busy and each not in (own, "scalar")]
        stands_still = min(whole - busy[own], sum(path[each] for each in others)) >= MIN_TURNS * whole
        on_path = busy[own] - path[first] < MIN_TURNS * whole
        if own != "scalar" and stands_still and on_path and _has_gaps(timeline, Pipe[own.upper()]):
            text = f"{label(first)}, {'which takes' if own == first else 'whose copies take'} turns with "
            return RunLimit("pipes_take_turns", (first, others[0]), text + label(others[0]))
    if path[second] >= LEVEL * path[first]:
        return level_with(second)
    return RunLimit("resource", (first,), label(first))
