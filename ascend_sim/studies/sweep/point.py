"""One point's row: what a worker sends back, and what a file holds."""

from hashlib import blake2b
from math import gcd
from typing import Any

import msgspec

from ascend_sim.errors import SimError
from ascend_sim.isa.findings import errors_among
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import PIPE_KEYS, TIMING_KEYS, Result, rounded
from ascend_sim.studies.programs.call import ProgramCall
from ascend_sim.studies.running import run_one
from ascend_sim.studies.sweep.grid import GridPoint
from ascend_sim.timing.costs import LARGEST_REQUEST_BYTES
from ascend_sim.version import __version__
from ascend_sim.views.selection import timeline_of

SweepRow = dict[str, Any]
FIGURES = (
    "time_us", "bound", "tflops", "utilization", "soc", "tile", "variant", "blocks", "waves", "busy_cores", "cores",
    "row_alignment", "l2_hit_rate", "dram_mb", *PIPE_KEYS, "cycles", "skipped", "notes", "cliff", "error",
)  # fmt: skip
DEFAULT_MARK, EXACT_MARK = "p", "x"
TEXTS = ("bound", "soc", "tile", "variant", "notes", "cliff", "error", "id")


def _argument(value: Any) -> Any:
    """Of a function, which may be given anything."""
    return value.tolist() if hasattr(value, "shape") and not isinstance(value, type) else repr(value)


def point_id(labels: list[Any], scenario: BaseScenario | ProgramCall | str, exact: bool) -> str:
    """Differs if anything that the row depends on does, the chip's constants included. Its letter tells the mode."""
    encoded = msgspec.json.encode([__version__, labels, scenario], order="deterministic", enc_hook=_argument)
    return (EXACT_MARK if exact else DEFAULT_MARK) + blake2b(encoded, digest_size=6).hexdigest()


def _matmul_figures(scenario: Scenario) -> SweepRow:
    plan = make_plan(scenario)
    tiling, problem = plan.tiling, plan.problem
    pitches = [each.dtype.bytes_of(each.pitch) for each in (problem.a, problem.b, problem.c) if not each.group]
    return {
        "tile": f"{tiling.base_m}x{tiling.base_n}x{tiling.base_k}",
        "blocks": plan.waves.blocks,
        "waves": plan.waves.waves,
        "row_alignment": gcd(LARGEST_REQUEST_BYTES, *pitches),
    }


def _figures(result: Result) -> SweepRow:
    timeline, chip = timeline_of(result), result.hardware
    cubes = sum(core.kind is chip.cube_kind for core in timeline.runs)
    figures = {key: rounded(getattr(result, key)) for key in (*TIMING_KEYS, "skipped") if key in FIGURES} | {
        "variant": result.variant or "",
        "soc": result.chip,
        "busy_cores": cubes or len(timeline.runs),
        "cores": chip.vector_cores if timeline.runs and not cubes else chip.cube_cores,
        "dram_mb": round(timeline.traffic.dram_bytes / 1e6, 3),
        "notes": "; ".join(each.message for each in result.findings),
    }
    return figures | _matmul_figures(result.scenario) if isinstance(result.scenario, Scenario) else figures


def measure(point: GridPoint, exact: bool) -> tuple[list[Any], str, SweepRow]:
    """The point's labels, id and figures. A point that is refused has an `error` instead."""
    labels, scenario = point
    try:
        if isinstance(scenario, str):
            raise SimError(scenario)
        if isinstance(scenario, ProgramCall):
            from ascend_sim.studies.programs.running import program_result, why_failed

            why = why_failed(result := program_result(scenario, exact))
        else:
            result = run_one(scenario, exact=exact, jobs=1)
            why = next((each.message for each in errors_among(result.findings)), None)
        figures = {"error": why} if why else _figures(result)
    except SimError as error:
        figures = {"error": str(error)}
    tidy = {key: " ".join(value.split()) if isinstance(value, str) else value for key, value in figures.items()}
    return labels, point_id(labels, scenario, exact), {key: tidy[key] for key in FIGURES if tidy.get(key, "") != ""}
