"""Running one side of a claim, a scenario or a kernel, down to the figures that claims speak of."""

import inspect
import runpy
import sys
import traceback
from collections import Counter
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import Positive, convert, fold, lookup
from ascend_sim.isa.findings import Finding
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result
from ascend_sim.studies.claims.claim import TIME_KEYS
from ascend_sim.studies.overrides import laid_over
from ascend_sim.studies.running import run_one
from ascend_sim.studies.script import started_from

_OWN_KEYS = ("kernel", "scenario", "chip", "launches")


class KernelCall(NamedTuple):
    file: Path
    function: str
    """Empty for a script, which is run from its top."""
    arguments: dict[str, Any]
    chip: Chip
    hazards: bool


class _ScriptKeys(Struct):
    args: list[str] = []


def _call(call: KernelCall) -> Any:
    if not call.function:
        return runpy.run_path(str(call.file), run_name="__main__").get("output")
    names = runpy.run_path(str(call.file))
    if not callable(function := names.get(call.function)):
        hint = way_out(call.function, [name for name, value in names.items() if inspect.isfunction(value)])
        raise SimError(f"kernel: {call.file.name} has no function {call.function}; {hint}")
    try:
        inspect.signature(function).bind(**call.arguments)
    except TypeError as error:
        taken = ", ".join(inspect.signature(function).parameters)
        raise SimError(f"kernel: {call.function}({taken}): {error}") from None
    return function(**call.arguments)


def run_kernels(call: KernelCall, numerics: bool, exact: bool) -> tuple[list[Result], Any]:
    """The launches, and what the function returned or the script left in `output`."""
    from ascend_sim.asc.binding import bound_as_asc
    from ascend_sim.asc.session import simulate

    output = None
    arguments = [] if call.function else convert(call.arguments, _ScriptKeys, "script").args
    with (
        simulate(call.chip, numerics=numerics, exact=exact, hazards=call.hazards) as simulation,
        bound_as_asc(),
        redirect_stdout(sys.stderr),
        started_from(call.file, arguments),
    ):
        try:
            output = _call(call)
        except SimError:
            raise
        except (Exception, SystemExit) as error:
            ended_well = isinstance(error, SystemExit) and not error.code
            # A script that trips over a broken kernel's output is better explained by the kernel's findings.
            if not ended_well and not any(result.failed for result in simulation.results):
                frames = traceback.extract_tb(error.__traceback__)
                line = "".join([f":{frame.lineno}" for frame in frames if frame.filename == str(call.file)][-1:])
                raise SimError(f"{call.file}{line}: {type(error).__name__}: {error}") from None
    if not simulation.results:
        raise SimError(f"kernel: {call.file.name} launched nothing; name a function that does, as FILE.py:FUNCTION")
    return simulation.results, output


class SideRun(NamedTuple):
    chip: str
    figures: dict[str, float]
    """Summed over the side's launches. A path that moved nothing is left out."""
    errors: list[Finding]
    output: Any
    skipped: float


class ClaimSide(NamedTuple):
    work: BaseScenario | KernelCall
    launches: int


def read_side(keys: Mapping[str, Any], chip: Chip | None, folder: Path) -> ClaimSide:
    rest = {key: value for key, value in keys.items() if fold(key) not in _OWN_KEYS}
    kernel, scenario_file, own_chip = (lookup(keys, key) for key in _OWN_KEYS[:3])
    launches = convert(lookup(keys, "launches", 1), Positive, "launches")
    if kernel is not None and scenario_file is not None:
        raise SimError("kernel and scenario are both given; keep one")
    if scenario_file is not None:
        path = folder / str(scenario_file)
        record, *others = read_records(path)
        if others or not isinstance(record, Mapping):
            raise SimError(f"scenario: {path} is not one scenario; name a file that holds one")
        rest, chip = laid_over(record, rest), chip or load_chip(lookup(record, "chip", "A2"), path.parent)
    chip = chip or load_chip("A2")
    if isinstance(own_chip, Mapping) and lookup(own_chip, "extends") is None:
        own_chip = {"extends": chip, **own_chip}
    chip = load_chip(own_chip or chip, folder)
    if kernel is None:
        return ClaimSide(parse_scenario(rest, folder, chip), launches)
    file, suffix, function = str(kernel).rpartition(".py")
    if not suffix or function[:1] not in ("", ":") or not (folder / f"{file}.py").is_file():
        raise SimError(
            f"kernel: {kernel} names no Python file in {folder.resolve()}; write FILE.py or FILE.py:FUNCTION"
        )
    hazards = convert(lookup(rest, "hazards", True), bool, "hazards")
    arguments = {key: value for key, value in rest.items() if fold(key) != "hazards"}
    return ClaimSide(KernelCall((folder / f"{file}.py").resolve(), function[1:], arguments, chip, hazards), launches)


def _outcome(results: list[Result], launches: int, output: Any = None) -> SideRun:
    figures: Counter[str] = Counter()
    for result in results:
        figures.update({key: getattr(result, key) for key in TIME_KEYS})
        if timeline := result.timeline:
            figures["dram_bytes"] += round(timeline.traffic.dram_read + timeline.traffic.dram_written)
        for ends, moved in result.moved.items():
            route = "_to_".join(ends)
            for path in (route, "gm") if Space.GM in ends else (route,):
                figures.update({f"moved_bytes.{path}": moved.size_bytes, f"transfers.{path}": moved.transfers})
    errors = [finding for result in results for finding in result.findings if finding.severity == "error"]
    totals: dict[str, float] = {key: value * launches for key, value in figures.items()}
    return SideRun(results[0].chip, totals, errors, output, max(result.skipped for result in results))


def run_side(side: ClaimSide, numerics: bool, inputs: Mapping[str, Any] | None, exact: bool) -> SideRun:
    """A kernel has an output with `numerics`, and a scenario with `inputs`."""
    if isinstance(side.work, KernelCall):
        # A script may check its own results, so it always gets them.
        results, output = run_kernels(side.work, numerics or not side.work.function, exact)
        return _outcome(results, side.launches, output)
    result = run_one(side.work, inputs, exact=exact)
    return _outcome([result], side.launches, result.output)
