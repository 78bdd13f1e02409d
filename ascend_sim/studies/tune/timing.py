"""Timing one candidate, perhaps in a worker."""

from typing import NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import errors_among
from ascend_sim.isa.instructions import Move
from ascend_sim.operators.run import run_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import OperatorSummary, Result

_MEMORY_PIPES = (Pipe.MTE2, Pipe.MTE3, Pipe.FIXPIPE)


class Timed(NamedTuple):
    cycles: int
    limit: str
    utilization: float
    exact: bool
    summary: OperatorSummary | None
    effort: float
    """About the CPU-seconds that it took. It is counted, not measured, so that a search is the same everywhere."""


def _effort(result: Result) -> float:
    program, recorded, transfers = result.program, 0, 0
    for instruction, times in program.census():
        recorded += 1
        transfers += times if type(instruction) is Move and instruction.pipe in _MEMORY_PIPES else 0
    calls, stepped = sum(len(stream.nodes) for stream in program.streams), 0 if result.replayed else program.length
    return (2.5 * transfers * (1 - result.skipped) + 14 * recorded + 120 * calls + 2 * stepped) / 1e6


def time_scenario(scenario: BaseScenario, exact: bool) -> Timed | str:
    """What a worker sends back: the figures, or the rule that stopped the run."""
    try:
        result = run_scenario(scenario, exact=exact)
    except SimError:
        return "LIMIT"
    if result.failed:
        return errors_among(result.findings)[0].code.upper()
    return Timed(result.cycles, result.bound, result.utilization, exact, result.summary, _effort(result))
