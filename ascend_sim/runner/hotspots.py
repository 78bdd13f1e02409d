"""A kernel's busy and stalled time by source line."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.location import SourceLine, Where, as_chain
from ascend_sim.isa.program import Core, Program
from ascend_sim.runner.breakdown import ISSUING, cores_by_kind, shown_lines, spent_on
from ascend_sim.timing.timeline import Timeline

_ORDERING = isa.SetFlag, isa.WaitFlag, isa.Barrier, isa.CrossSet, isa.CrossWait


class Hotspot(Struct, frozen=True):
    """What one line, reached through one chain of calls, gave one pipe. Times are means over the cores of its kind."""

    file: str
    line: int
    pipe: str
    busy_us: float
    stalled_us: float
    calls: int
    """Its instructions that work, or else those that wait, over all cores."""
    core: str
    what: str
    """The instruction that worked longest, or if none worked, the longest wait."""
    callers: tuple[SourceLine, ...]
    """The calls that led to the line, outwards."""


def _name(instruction: isa.Instruction) -> str:
    name, detail = isa.describe(instruction)
    return f"wait for {detail}" if name == "wait" else name


def _of_one_kind(program: Program, chip: Chip, timeline: Timeline, cores: list[Core]) -> Iterator[Hotspot]:
    own = program.on(cores[0].kind)
    calls: Counter[tuple[Where, Pipe, bool]] = Counter()
    for each, times in own.census():
        if not isinstance(each, isa.SetFlag | isa.CrossSet):
            calls[each.where, each.pipe, isinstance(each, _ORDERING)] += times
    names: defaultdict[tuple[Where, Pipe], defaultdict[tuple[str, bool], float]] = defaultdict(
        lambda: defaultdict(float)
    )
    issuing = sum(timeline.runs[core].busy[Pipe.SCALAR] for core in cores)
    for op, cycles in spent_on(timeline, cores).items():
        pipe, where = Pipe(op.pipe), op.instruction.where
        if pipe is Pipe.SCALAR and not op.waits:
            issuing -= cycles
        names[where, pipe][_name(op.instruction), op.waits] += cycles
    if issuing > 0 and (start := next((node.where for stream in own.streams for node in stream.nodes), None)):
        names[start, Pipe.SCALAR][ISSUING, False] += issuing
    for (where, pipe), parts in names.items():
        line, *callers = shown_lines(SourceLine(*where), *as_chain(where).callers)
        busy, stalled = (sum(cycles for (_, waits), cycles in parts.items() if waits is side) for side in (False, True))
        what, _ = max(sorted(part for part in parts if not (busy and part[1])), key=parts.__getitem__)
        times = calls[where, pipe, False] or calls[where, pipe, True]
        busy_us, stalled_us = (chip.microseconds(cycles / len(cores)) for cycles in (busy, stalled))
        yield Hotspot(
            line.file, line.line, pipe.key, busy_us, stalled_us, times, cores[0].kind.value, what, tuple(callers)
        )


def find_hotspots(program: Program, chip: Chip, timeline: Timeline) -> list[Hotspot]:
    """The busiest first. Scalar's time to issue every instruction goes to the line at which the kernel starts."""
    found = [each for cores in cores_by_kind(timeline) for each in _of_one_kind(program, chip, timeline, cores)]
    return sorted(found, key=lambda each: (-each.busy_us, -each.stalled_us, each.file, each.line, repr(each)))
