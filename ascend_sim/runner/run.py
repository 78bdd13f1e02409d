"""Handing one program to its three readers."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from gc import disable, enable, isenabled
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.findings import Finding, KernelFault, errors_among
from ascend_sim.isa.program import Program
from ascend_sim.isa.walk import Walk
from ascend_sim.runner.result import Result
from ascend_sim.timing.cluster import Stuck
from ascend_sim.timing.engine import simulate

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

MAX_NUMERIC_INSTRUCTIONS = 100_000_000
_OTHER_POISON = 0x4B
"""A large finite number in every type."""
_IN_WORKSPACE = "; they go only to the workspace, and changed no output in this run"


@contextmanager
def collector_paused() -> Iterator[None]:
    """A run makes millions of small objects that all live to its end; looking for cycles among them is waste."""
    was_on = isenabled()
    disable()
    try:
        yield
    finally:
        if was_on:
            enable()


def launch(
    program: Program,
    chip: Chip,
    name: str,
    *,
    exact: bool = False,
    memory: "GlobalMemory | None" = None,
    saturating: bool = True,
    hazards: bool = False,
) -> Result:
    """Time `program`. Given `memory`, also carry it out on those bytes; with `hazards`, also look for races."""
    result = Result(name, chip, program, None, list(program.findings), exact=exact)
    if not program.runs_despite.issuperset(errors_among(program.findings)):
        return result
    if memory is not None and program.length > MAX_NUMERIC_INSTRUCTIONS:
        raise SimError(
            f"computing the numbers of {program.length:,} instructions is past the limit of"
            f" {MAX_NUMERIC_INSTRUCTIONS:,}; check a smaller shape, or time it without inputs or with --no-numerics"
        )
    doubts: list[Finding] = []
    explained: set[str] = set()
    try:
        with collector_paused():
            if hazards:
                from ascend_sim.hazards.check import find_hazards

                found = find_hazards(program, chip)
                result.findings += found.findings
                doubts, explained = found.doubts, {each.code for each in found.findings}
                if found.hangs:
                    return result
            try:
                result.timeline = simulate(program, chip, exact)
            except Stuck:
                deque(Walk(program, chip.queue_depth), maxlen=0)  # raises, saying who waits for what
                raise KernelFault(Finding("deadlock", "error", "the cores wait for each other's requests")) from None
            if memory is not None:
                # On the chip such a load seldom does harm, so the numbers are still worth having.
                memory.may_overread = "out_of_bounds" in explained
                _compute(result, memory, saturating, doubts)
    except KernelFault as fault:
        # Numerics stop at a fault that the hazard checker may have reported already.
        result.findings += [each for each in fault.findings if each.code not in explained]
    return result


def _compute(result: Result, memory: "GlobalMemory", saturating: bool, doubts: list[Finding]) -> None:
    """Carry out the program. `doubts` are dropped if its stores are the same whatever unwritten bytes hold."""
    from ascend_sim.numerics.fast import FastMachine
    from ascend_sim.numerics.local_buffers import local_poison
    from ascend_sim.numerics.machine import Machine

    def run(memory: "GlobalMemory") -> list[Finding]:
        if result.exact:
            return Machine(result.program, result.hardware, memory, True, saturating).run()
        return FastMachine(result.program, result.hardware, memory, saturating).run()

    def trial() -> "GlobalMemory | None":
        local_poison.set(_OTHER_POISON)
        try:
            run(fork := memory.fork())
        except KernelFault:  # Scalar has read another value, or an offset has gone astray
            return None
        return fork

    other = copy_context().run(trial) if doubts else None
    result.findings += run(memory)
    if other and memory.agrees_with(other):
        # Two fills can agree by chance, as in a comparison, so what would be an error is still pointed out.
        unproven = [
            replace(each, severity="warning", message=each.message + _IN_WORKSPACE) for each in errors_among(doubts)
        ]
        result.findings = [each for each in result.findings if each not in doubts] + unproven
