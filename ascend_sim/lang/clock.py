"""The system counter, as a kernel reads it: the time that its own core's instructions so far take by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.fold import fold
from ascend_sim.isa.instructions import CrossSet, CrossWait, Instruction
from ascend_sim.isa.program import CoreStream, Node, Program
from ascend_sim.lang.auto_sync import insert_flags
from ascend_sim.lang.faults import unsupported
from ascend_sim.lang.mutex import pair_mutexes
from ascend_sim.lang.printing import printf
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.rewriting import StreamPass
from ascend_sim.timing.cluster import Stuck
from ascend_sim.timing.engine import simulate

__all__ = ["get_system_cycle", "print_time_stamp"]

MAX_READINGS = 1000
"""In one block, since each times all that came before it."""


@dataclass
class _Readings:
    count: int = 0


class _Alone(StreamPass[None]):
    def straight(self, instructions: list[Instruction], state: None) -> tuple[Sequence[Node], None]:
        return [each for each in instructions if type(each) not in (CrossSet, CrossWait)], None


def get_system_cycle() -> int:
    """Ticks since the core started. They leave out waiting for other cores, and sharing memory with them."""
    core = active()
    launch, chip, readings = core.launch, core.chip, core.state(_Readings)
    if core.scope is not None:
        unsupported("get_system_cycle inside repeat or template")
    readings.count += 1
    if readings.count > MAX_READINGS:
        unsupported(f"reading the clock over {MAX_READINGS:,} times in one block")
    scalar_work("access")
    stream = CoreStream(core.core, _Alone().rewrite(core.nodes, None)[0])
    program: Program = replace(launch.program, streams=[stream])
    pair_mutexes(launch, program)
    insert_flags(program, chip, program.auto_sync, launch.wants_sync)
    try:
        timeline = simulate(fold(program), chip)
    except Stuck:
        unsupported("reading the clock while a pipe waits for a flag that is set later")
    cycles = max(each.end for each in timeline.intervals(core.core) if each.pipe is Pipe.SCALAR)
    return int(cycles * chip.system_counter_mhz / chip.clock_mhz)


def print_time_stamp(desc_id: int) -> None:
    """Print `get_system_cycle`."""
    printf(f"time stamp {desc_id} on {active().core}: {get_system_cycle()}\n")
