"""Where a run's time went: its critical path, each pipe's waits, the cores' load, traffic and buffers."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import Instruction, Mmad, Vector, describe
from ascend_sim.isa.location import SourceLine, Where, as_chain
from ascend_sim.isa.program import Core, Program
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.runner.waits import Awaited, Setters
from ascend_sim.timing.costs import padded_macs
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.timeline import Timeline

_PACKAGE = Path(__file__).parents[1]
ISSUING = "issuing"


class Stall(Struct, frozen=True):
    waits_for: str
    set_by: str
    """The pipe that sets the flag, or for a barrier `all pipes`."""
    file: str | None
    """None in a built-in operator."""
    line: int | None
    us: float
    callers: tuple[SourceLine, ...] = ()
    set_on: str = ""
    """For a cross-core flag, whose pipe sets it: `its cube core`, `all vector cores` and so on."""
    set_at: tuple[SourceLine, ...] = ()


class PipeTime(Struct, frozen=True):
    """Means over the cores of one kind. Busy, stalled and idle add up to the task's time."""

    core: str
    pipe: str
    busy_us: float
    stalled_us: float
    """It had drained and stood at a wait."""
    idle_us: float
    """It had been given nothing: the launch, Scalar running behind, or its core's end."""
    stalls: list[Stall]
    work_us: dict[str, float] = {}
    """Its busy time by kind of instruction, the largest first."""


class Waves(NamedTuple):
    """How an operator's blocks fill the cores."""

    blocks: int
    waves: int
    last_wave_blocks: int


class CoreLoad(Struct, frozen=True):
    core: int
    mmads: int = 0
    macs: int = 0
    cube_us: float = 0.0
    end_us: float = 0.0


class Load(Struct, frozen=True, omit_defaults=True):
    cores_used: int
    cores_available: int
    imbalance: float
    """The share of the slowest core's time that the mean core spends finished."""
    tail_us: float
    """From the first core's end to the last one's."""
    core_us: list[float]
    blocks: int | None = None
    waves: int | None = None
    last_wave_blocks: int | None = None


class Buffer(Struct, frozen=True):
    core: str
    buffer: str
    used_bytes: int
    capacity_bytes: int
    holders: dict[str, int]


class Breakdown(Struct, frozen=True):
    critical_path_us: dict[str, float]
    """Largest first. It adds up to the task's time."""
    pipes: list[PipeTime]
    load: Load
    padding_waste: float
    """The share of the cube's multiply-adds spent on filling up fractals."""
    read_bytes: int
    written_bytes: int
    dram_read_bytes: int
    dram_written_bytes: int
    buffers: list[Buffer]


def short_path(file: str) -> str:
    """A source file as it is shown: from the package's root or the working folder, if it lies in either."""
    return _short_path(file, os.getcwd())


@cache
def _short_path(file: str, folder: str) -> str:
    path = Path(file)
    if path.is_relative_to(_PACKAGE):
        return path.relative_to(_PACKAGE.parent).as_posix()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else file


def shown_lines(*lines: SourceLine) -> tuple[SourceLine, ...]:
    return tuple(SourceLine(short_path(each.file), each.line) for each in lines)


def cores_by_kind(timeline: Timeline) -> list[list[Core]]:
    kinds: dict[CoreKind, list[Core]] = {}
    for core in timeline.runs:
        kinds.setdefault(core.kind, []).append(core)
    return list(kinds.values())


def spent_on(timeline: Timeline, cores: list[Core]) -> dict[Op, float]:
    """Each op's busy or stalled cycles, summed over the cores."""
    spent: defaultdict[Op, float] = defaultdict(float)
    for core in cores:
        for op, cycles in timeline.runs[core].spent.items():
            spent[op] += cycles
    return spent


def _kind_of_work(instruction: Instruction) -> str:
    if isinstance(instruction, Vector) and VECTOR_OPS[instruction.op].reduction:
        return "reductions"
    return describe(instruction)[0]


def _stall(awaited: Awaited, where: Where | None, us: float) -> Stall:
    if where is None:
        return Stall(awaited.flag, awaited.pipe, None, None, us, set_on=awaited.core)
    own, *callers = shown_lines(SourceLine(*where), *as_chain(where).callers)
    set_at = shown_lines(*(SourceLine(*each) for each in sorted({(file, line) for file, line in awaited.lines})))
    return Stall(awaited.flag, awaited.pipe, own.file, own.line, us, tuple(callers), awaited.core, set_at)


def _pipe_times(setters: Setters, timeline: Timeline, chip: Chip, cores: list[Core]) -> list[PipeTime]:
    def mean_us(cycles: float) -> float:
        return chip.microseconds(cycles / len(cores))

    waits: list[defaultdict[tuple[Awaited, Where | None], float]] = [defaultdict(float) for _ in Pipe]
    work: list[defaultdict[str, float]] = [defaultdict(float) for _ in Pipe]
    for op, cycles in spent_on(timeline, cores).items():
        if not op.waits:
            work[op.pipe][_kind_of_work(op.instruction)] += cycles
            continue
        awaited = setters.awaited(next(core for core in cores if op in timeline.runs[core].spent), op.instruction)
        if as_chain(op.instruction.where).in_library:
            waits[op.pipe][awaited._replace(lines=frozenset()), None] += cycles
        else:
            waits[op.pipe][awaited, op.instruction.where] += cycles
    total, times = chip.microseconds(round(timeline.cycles)), []
    for pipe in Pipe:
        cycles = sum(timeline.runs[core].busy[pipe] for core in cores)
        if pipe is Pipe.SCALAR and (issuing := cycles - sum(work[pipe].values())) > 0:
            work[pipe][ISSUING] = issuing
        stalls = [_stall(awaited, where, mean_us(each)) for (awaited, where), each in waits[pipe].items()]
        stalls.sort(key=lambda stall: (-stall.us, repr(stall)))
        kinds = {name: mean_us(each) for name, each in sorted(work[pipe].items(), key=lambda item: (-item[1], item))}
        busy, stalled = mean_us(cycles), mean_us(sum(waits[pipe].values()))
        if busy or stalled:
            times.append(PipeTime(cores[0].kind.value, pipe.key, busy, stalled, total - busy - stalled, stalls, kinds))
    return times


def mmads_in(program: Program) -> Iterator[tuple[Mmad, int, int]]:
    """Each distinct Mmad, how often it runs, and the useful multiply-adds of all those runs."""
    for each, times in program.census():
        if isinstance(each, Mmad):
            yield each, times, times * each.a.rows * each.b.rows * each.a.cols


def core_loads(program: Program, chip: Chip, timeline: Timeline | None) -> list[CoreLoad]:
    loads = [CoreLoad(index) for index in range(chip.cube_cores)]
    for core, run in timeline.runs.items() if timeline else ():
        if found := list(mmads_in(program.on(core))):
            spans = (round(chip.microseconds(cycles), 6) for cycles in (run.busy[Pipe.CUBE], run.end))
            _, mmads, macs = zip(*found)
            loads[core.group] = CoreLoad(core.group, sum(mmads), sum(macs), *spans)
    return loads


def _load(timeline: Timeline, chip: Chip, waves: Waves | None) -> Load:
    cores = [core for core in timeline.runs if core.kind is not CoreKind.VECTOR] or list(timeline.runs)
    on_vector = cores[0].kind is CoreKind.VECTOR
    ends = [chip.microseconds(timeline.runs[core].end) for core in cores]
    return Load(
        len(cores),
        chip.vector_cores if on_vector else chip.cube_cores,
        1 - fmean(ends) / max(ends) if max(ends) > min(ends) else 0.0,
        max(ends) - min(ends),
        ends,
        *(waves or ()),
    )


def _padding_waste(program: Program) -> float:
    useful = padded = 0.0
    for each, times, macs in mmads_in(program):
        useful += macs
        padded += times * padded_macs(each.a.rows, each.b.rows, each.a.cols, each.dtype)
    return 1 - useful / padded if padded else 0.0


def buffer_budget(program: Program, chip: Chip) -> list[Buffer]:
    buffers = []
    for kind, uses in program.buffer_use.items():
        by_space: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
        for space, holder, size in uses:
            by_space[space][holder] += size
        for space, holders in by_space.items():
            buffers.append(Buffer(kind.value, space, sum(holders.values()), chip.capacity(Space(space)), dict(holders)))
    return buffers


def break_down(program: Program, chip: Chip, timeline: Timeline, waves: Waves | None) -> Breakdown:
    setters = Setters(program)
    path = sorted(timeline.critical_path.items(), key=lambda item: -item[1])
    traffic = timeline.traffic
    return Breakdown(
        critical_path_us={limit: chip.microseconds(cycles) for limit, cycles in path if cycles > 0},
        pipes=[time for cores in cores_by_kind(timeline) for time in _pipe_times(setters, timeline, chip, cores)],
        load=_load(timeline, chip, waves),
        padding_waste=_padding_waste(program),
        read_bytes=round(traffic.read),
        written_bytes=round(traffic.written),
        dram_read_bytes=round(traffic.dram_read),
        dram_written_bytes=round(traffic.dram_written),
        buffers=buffer_budget(program, chip),
    )
