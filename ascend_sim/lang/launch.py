"""Launching a kernel, for any front end: `record` deals its blocks to the cores, and `run` gives the result."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip, Overflow
from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.findings import Finding, KernelFault, errors_among
from ascend_sim.isa.fold import fold
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Core, CoreStream, Program
from ascend_sim.lang.auto_sync import insert_flags
from ascend_sim.lang.blocks import KernelBlock, Mode, NeedsCube, current_block
from ascend_sim.lang.cross_core import SchedulerUse, SyncState
from ascend_sim.lang.faults import WrongCore
from ascend_sim.lang.modes import check_modes_left
from ascend_sim.lang.mutex import pair_mutexes
from ascend_sim.lang.polling import CountedLoops, Polls, check_loops_polled
from ascend_sim.lang.printing import Dumps
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.signals import Signals
from ascend_sim.lang.turns import BlockTask, BlockTurns
from ascend_sim.lang.values import NeverSet
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused, launch

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

MAX_BLOCKS = 65535
MAX_NOTES_ON_FAILURE = 4

KernelBody = Callable[[], object]
"""Makes one block's kernel calls. `lang.blocks` tells it which block it is, and on which kind of core."""
Bind = Callable[[Recorder, "GlobalMemory"], KernelBody]
"""Allocates a kernel's tensors, puts its inputs in memory, and returns its body."""


class KernelType(Enum):
    """Which cores run a kernel's body: vector cores (AIV), cube cores (AIC), or both in a ratio."""

    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


UNSCHEDULED = KernelType.AIV_ONLY, KernelType.AIC_ONLY
"""The chip starts these without the scheduler that carries cross-core flags."""


@dataclass
class LaunchSettings:
    """The chip, and what a run does besides timing."""

    chip: Chip
    numerics: bool = True
    exact: bool = False
    hazards: bool = True
    overflow: Overflow | None = None
    """None is the mode that the chip starts in."""


class Recording(Struct, frozen=True):
    """A launch that is ready to run."""

    recorder: Recorder
    memory: "GlobalMemory"


class _Placement(Struct, frozen=True):
    device: Device
    blocks: int
    mode: Mode
    ratio: int
    """Vector cores for each cube core."""
    declared: bool
    """Whether the kernel named its type."""
    auto_sync: bool
    counted_loops: frozenset[Where] = frozenset()
    storing_polls: frozenset[Where] = frozenset()


def checked_blocks(kernel: str, shape: object) -> int:
    """The number in `kernel[blocks]` or `kernel[blocks, stream]`."""
    blocks = shape[0] if isinstance(shape, tuple) and shape else shape
    if not isinstance(blocks, Integral) or not 1 <= int(blocks) <= MAX_BLOCKS:
        raise SimError(f"{kernel}[{blocks!r}]: give a whole number of blocks from 1 to {MAX_BLOCKS:,}")
    return int(blocks)


def record(
    bind: Bind,
    blocks: int,
    settings: LaunchSettings,
    kernel_type: KernelType | None = None,
    insert_sync: bool | None = None,
    device: Device | None = None,
    auto_sync: bool = True,
) -> Recording:
    """Record the body once for each block. A fault of the kernel's ends up among the program's findings.

    The body starts on the cores that `kernel_type` names, or with none on vector cores. If it turns out to need cube
    cores, recording starts again from `bind`. `insert_sync` puts in the flags between pipes that work in UB; None
    does so if the kernel leaves the placing of a tensor to the compiler. `auto_sync` puts in those between Scalar and
    those pipes, and the barriers between dependent vector calls. Launches that are given one `device` share its
    addresses and its L2.
    """
    if not 1 <= blocks <= MAX_BLOCKS:
        raise SimError(f"a launch of {blocks:,} blocks; give a whole number of blocks from 1 to {MAX_BLOCKS:,}")
    mode: Mode = "cube" if kernel_type and "AIC" in kernel_type.name else "vector"
    if kernel_type in (KernelType.MIX_AIC_1_1, KernelType.MIX_AIC_1_2):
        mode = "both"
    ratio = 1 if kernel_type is KernelType.MIX_AIC_1_1 else settings.chip.vectors_per_cube
    placement = _Placement(device or Device(settings.chip), blocks, mode, ratio, kernel_type is not None, auto_sync)
    with collector_paused():
        recording = _record(bind, placement, settings)
        recorder, program = recording.recorder, recording.recorder.program
        program.streams.sort(key=lambda stream: (stream.core.group, stream.core.kind, stream.core.sub, stream.client))
        insert_flags(program, settings.chip, auto_sync, recorder.wants_sync if insert_sync is None else insert_sync)
    return recording


def without_scheduler(recorder: Recorder, way_out: str) -> Iterator[Finding]:
    """The fault of an unscheduled kernel that uses cross-core flags. `way_out` has a place for the better type."""
    kinds = {stream.core.kind for stream in recorder.program.streams}
    if (line := recorder.state(SchedulerUse).first) and len(kinds) == 1:
        now, better = ("AIC_ONLY", "MIX_AIC_1_0") if CoreKind.CUBE in kinds else ("AIV_ONLY", "MIX_AIV_1_0")
        message = f"cores cannot signal each other in hardware in an {now} kernel; {way_out.format(better)}"
        yield Finding.at(line, "kernel_type", "error", message)


def run(name: str, recording: Recording, settings: LaunchSettings) -> Result:
    """Fold the loops of a recorded launch, time it, check it, and with numerics on write its outputs to its memory."""
    recorder = recording.recorder
    with collector_paused():
        for stream, folded in zip(recorder.program.streams, fold(recorder.program).streams):
            stream.nodes[:] = folded.nodes  # in place, which frees the unrolled instructions
    result = launch(
        recorder.program,
        settings.chip,
        name,
        exact=settings.exact,
        memory=recording.memory if settings.numerics else None,
        saturating=settings.chip.saturates(settings.overflow),
        hazards=settings.hazards,
    )
    result.dumps += recorder.state(Dumps)
    if errors_among(result.findings):
        result.findings += list(recorder.notes_on_failure.values())[:MAX_NOTES_ON_FAILURE]
    recorder.device.end_launch(result)
    return result


def _cores(chip: Chip, placement: _Placement) -> Iterator[tuple[Core, int]]:
    """Each core that runs the body, with its block index. Blocks past the last core start again at the first."""
    for block in range(placement.blocks):
        group = block % chip.cube_cores
        if chip.coupled or placement.mode == "cube":
            yield Core(chip.cube_kind, group), block
        elif placement.mode == "vector":
            yield Core(CoreKind.VECTOR, *divmod(block % chip.vector_cores, chip.vectors_per_cube)), block
        else:
            # Vector cores first: they are the ones to find out that the cube core is Matmul's.
            for sub in range(placement.ratio):
                yield Core(CoreKind.VECTOR, group, sub), block * placement.ratio + sub
            if placement.mode == "both":
                yield Core(CoreKind.CUBE, group), block


def _empty_streams(cores: list[Core], mode: Mode, program: Program) -> Program:
    """A stream for each that the launch can have, from which a flag's partners are known before they are recorded."""
    streams = [CoreStream(core) for core in dict.fromkeys(cores)]
    if mode == "matmul_mix":
        streams += [CoreStream(Core(CoreKind.CUBE, each.core.group), client=each.core.sub) for each in streams]
    return Program(streams, program.allocations)


def _record_block(recorder: Recorder, core: Core, block: KernelBlock, body: KernelBody) -> None:
    current_block.set(block)
    # A block that can never go on ends at its wait, which the run then explains.
    with recorder.next_block(core) as own, suppress(NeverSet):
        own.stateful.append(own.state(SyncState))
        recorder.stack.call(body)
        check_loops_polled(own)
        check_modes_left(own)
    recorder.state(Polls).block_ends[own.stream] = len(own.stream.nodes)


def _record(bind: Bind, placement: _Placement, settings: LaunchSettings) -> Recording:
    from ascend_sim.numerics.memories import GlobalMemory
    from ascend_sim.numerics.preview import Preview

    chip, recorder = settings.chip, Recorder(placement.device)
    program, memory = recorder.program, GlobalMemory(recorder.program)
    body = bind(recorder, memory)
    blocks = list(_cores(chip, placement))
    all_cores = _empty_streams([core for core, _ in blocks], placement.mode, program)
    program.auto_sync, recorder.saturating = placement.auto_sync, chip.saturates(settings.overflow)
    recorder.preview = Preview(program, all_cores, chip, memory, settings.exact, recorder.saturating)
    on_vectors = placement.mode == "vector" and not chip.coupled
    recorder.in_waves = placement.blocks > (chip.vector_cores if on_vectors else chip.cube_cores)
    ratio = 1 if on_vectors else placement.ratio
    polls = recorder.state(Polls)
    polls.counted, polls.storing = placement.counted_loops, placement.storing_polls
    try:
        places = [(core, KernelBlock(placement.mode, index, placement.blocks, ratio)) for core, index in blocks]
        tasks = [BlockTask(core, partial(_record_block, recorder, core, block, body)) for core, block in places]
        recorder.state(BlockTurns).run(recorder, tasks)
        recorder.state(Signals).put_in_sets()
        pair_mutexes(recorder, program)
    except NeedsCube:
        return _record(bind, replace(placement, mode="matmul_mix"), settings)
    except CountedLoops as found:
        return _record(bind, replace(placement, counted_loops=placement.counted_loops | found.lines), settings)
    except KernelFault as fault:
        if isinstance(fault, WrongCore) and on_vectors and not placement.declared:
            on_cubes = _record(bind, replace(placement, mode="cube"), settings)
            findings = on_cubes.recorder.program.findings
            if not any(each.code == "no_path" for each in findings):
                message = "this needs a cube core, and ran on them here; on the chip, give jit kernel_type=AIC_ONLY"
                findings.append(replace(fault.findings[0], code="kernel_type", severity="warning", message=message))
                return on_cubes
        program.findings += fault.findings
    if polls.late:
        return _record(bind, replace(placement, storing_polls=polls.storing | polls.late), settings)
    return Recording(recorder, memory)
