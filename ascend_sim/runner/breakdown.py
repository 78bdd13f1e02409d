"""Where a run's time went: its critical path, each pipe's waits, the cores' load, traffic and buffers."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import CrossWait, Mmad, WaitFlag
from ascend_sim.isa.program import Core, Program
from ascend_sim.timing.costs import padded_macs
from ascend_sim.timing.timeline import Timeline

_PACKAGE = Path(__file__).parents[1]


class Stall(Struct, frozen=True):
    waits_for: str
    set_by: str
    """The pipe that sets the flag, `another core`, or for a barrier `all pipes`."""
    file: str
    line: int
    us: float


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
    path = Path(file)
    if path.is_relative_to(_PACKAGE):
        return path.relative_to(_PACKAGE.parent).as_posix()
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else file


def _pipe_times(timeline: Timeline, chip: Chip, cores: list[Core]) -> list[PipeTime]:
    waits: defaultdict[Pipe, defaultdict[tuple[str, str, str, int], float]] = defaultdict(lambda: defaultdict(float))
    for core in cores:
        for wait, cycles in timeline.stalls(core).items():
            flag = str(wait.flag) if isinstance(wait, WaitFlag | CrossWait) else "barrier"
            others = "another core" if isinstance(wait, CrossWait) else "all pipes"
            setter = wait.flag.source.key if isinstance(wait, WaitFlag) else others
            waits[wait.pipe][flag, setter, *wait.where] += chip.microseconds(cycles) / len(cores)
    total, times = chip.microseconds(round(timeline.cycles)), []
    for pipe in Pipe:
        busy = chip.microseconds(fmean(timeline.runs[core].busy[pipe] for core in cores))
        ranked = sorted(waits[pipe].items(), key=lambda item: -item[1])
        stalls = [Stall(flag, setter, short_path(file), line, us) for (flag, setter, file, line), us in ranked]
        stalled = sum(stall.us for stall in stalls)
        if busy or stalled:
            times.append(PipeTime(cores[0].kind.value, pipe.key, busy, stalled, total - busy - stalled, stalls))
    return times


def mmads_in(program: Program) -> Iterator[tuple[Mmad, int, int]]:
    """Each distinct Mmad, how often it runs, and the useful multiply-adds of all those runs."""
    for each, times in program.census():
        if isinstance(each, Mmad):
            yield each, times, times * each.a.rows * each.b.rows * each.a.cols


def core_loads(program: Program, chip: Chip, timeline: Timeline | None) -> list[CoreLoad]:
    loads = [CoreLoad(index) for index in range(chip.cube_cores)]
    for core, run in timeline.runs.items() if timeline else ():
        if found := list(mmads_in(Program([stream for stream in program.streams if stream.core == core]))):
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
    kinds: dict[CoreKind, list[Core]] = {}
    for core in timeline.runs:
        kinds.setdefault(core.kind, []).append(core)
    path = sorted(timeline.critical_path.items(), key=lambda item: -item[1])
    traffic = timeline.traffic
    return Breakdown(
        critical_path_us={limit: chip.microseconds(cycles) for limit, cycles in path if cycles > 0},
        pipes=[time for cores in kinds.values() for time in _pipe_times(timeline, chip, cores)],
        load=_load(timeline, chip, waves),
        padding_waste=_padding_waste(program),
        read_bytes=round(traffic.read),
        written_bytes=round(traffic.written),
        dram_read_bytes=round(traffic.dram_read),
        dram_written_bytes=round(traffic.dram_written),
        buffers=buffer_budget(program, chip),
    )
