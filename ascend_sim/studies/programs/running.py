"""Running a call: its launches, its output, and whether it passed its own check."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.asc.simulation import simulate
from ascend_sim.cpp.diagnostics import CompileError
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import DEFAULT_CHIP, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.guard import note_input
from ascend_sim.isa.findings import Finding, errors_among
from ascend_sim.isa.program import Program
from ascend_sim.numerics.stores import watching_stores
from ascend_sim.runner.joining import joined
from ascend_sim.runner.result import Result
from ascend_sim.runner.traffic import TensorTraffic
from ascend_sim.studies.overrides import changed_chip
from ascend_sim.studies.programs.call import DOES_NOT_BUILD, EMPTY_OUTPUT, PROGRAM_FAILED, ProgramCall
from ascend_sim.studies.programs.outputs import output_error, why_empty
from ascend_sim.studies.programs.script import Failure, run_script
from ascend_sim.views.text import place

_TAIL_BYTES = 200


class ProgramRun(NamedTuple):
    results: list[Result]
    """One for each launch."""
    output: Any
    """What the function returned, or the script left in `output`."""
    failure: Failure | None


@contextmanager
def output_to(file: IO[str], descriptor: int) -> Iterator[None]:
    """Standard output, also that of C extensions and child processes."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(descriptor, 1)
    try:
        with redirect_stdout(file):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def _run_main(call: ProgramCall, chip: Chip) -> Failure | None:
    from ascend_sim.cpp.program import LoadedProgram

    for each in call.args:
        note_input(Path(each))
    status = LoadedProgram(call.sources, chip, call.auto_sync, call.timeout_s).run_main(call.args, call.launches)
    said = f"{Path(call.files[0]).name} exited with status {status}"
    return Failure(said, f"{said}\n", own_check=True, exited=True) if status else None


def run_program(call: ProgramCall, exact: bool) -> ProgramRun:
    """What it prints is not caught."""
    with simulate(call.chip, numerics=call.numerics, exact=exact, hazards=call.hazards, overflow=call.overflow) as run:
        if call.chip_changes:
            run.adjusted = partial(changed_chip, changes=call.chip_changes)
            run.chip = run.adjusted(run.chip)
        if call.in_cpp:
            output, failure = None, _run_main(call, run.chip)
        else:
            with bound_as_asc():
                output, failure = run_script(Path(call.files[0]), call.function, call.keywords, call.args, run.results)
    for result in run.results:
        result.settings = call.settings
    return ProgramRun(run.results, output, failure)


def run_quietly(call: ProgramCall, exact: bool) -> ProgramRun:
    """For a study. A program that exits with a failure has the last line that it printed added to the reason."""
    with TemporaryFile("w+", buffering=1, encoding="utf-8", errors="replace") as file:
        with output_to(file, file.fileno()):
            run = run_program(call, exact)
        file.flush()
        tail = os.pread(file.fileno(), _TAIL_BYTES, max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
    last = tail.decode(errors="replace").strip().rpartition("\n")[2].strip()
    if run.failure and run.failure.exited and last:
        return run._replace(failure=run.failure._replace(reason=f"{run.failure.reason}, after printing: {last}"))
    if not (run.results or run.failure):
        hint = (
            "check its arguments" if call.in_cpp or call.function else "name a function that does, as FILE.py:FUNCTION"
        )
        raise SimError(f"{Path(call.files[0]).name} launched nothing; {hint}")
    return run


def why_failed(result: Result) -> str | None:
    """Its first error, in brief. A kernel's own comes before that of the program that then tripped over it."""
    if not (errors := errors_among(result.findings)):
        return None
    error = errors[0]
    if error.code == DOES_NOT_BUILD:
        return ": ".join(error.message.splitlines()[:2])
    if not error.file:
        return error.message
    return f"{error.code} at {place(error.file, error.line)}: {re.split('[:;] ', error.message)[0]}"


def _stopped(call: ProgramCall) -> Result:
    return Result(call.name, call.chip or load_chip(DEFAULT_CHIP), Program(), None)


def _traffic(launches: list[Result]) -> list[TensorTraffic]:
    """By name and size, since launches from Python all use the same addresses."""
    sums: dict[tuple[str, int], tuple[int, int]] = {}
    for each in (tensor for launch in launches for tensor in launch.traffic):
        read, written = sums.get((each.name, each.size_bytes), (0, 0))
        sums[each.name, each.size_bytes] = read + each.read_bytes, written + each.written_bytes
    return [TensorTraffic(*key, *sums[key]) for key in sorted(sums, key=lambda key: -sum(sums[key]))]


def _as_one(call: ProgramCall, launches: list[Result]) -> Result:
    if len(launches) < 2:
        return replace(launches[0], name=call.name) if launches else _stopped(call)
    if any(each.hardware != launches[0].hardware for each in launches):
        raise SimError(f"{call.name}: its launches are on different chips, so their times do not add; give --chip")
    whole = joined(call.name, launches)
    whole.traffic = _traffic(launches)
    return whole


def program_result(call: ProgramCall, exact: bool, check: bool = False) -> Result:
    """All its launches as one result, with its `output`. If it does not build, or fails, that is an error finding.

    With `check` it must have an output, which a kernel wrote.
    """
    try:
        with watching_stores() if check else nullcontext() as watch:
            run = run_quietly(call, exact)
    except CompileError as error:
        result = _stopped(call)
        result.findings.append(Finding(DOES_NOT_BUILD, "error", str(error)))
    else:
        result = _as_one(call, run.results)
        result.output = run.output
        if run.failure:
            result.findings.append(Finding(PROGRAM_FAILED, "error", run.failure.reason))
        if watch and not result.failed and (why := why_empty(run.output, watch)):
            result.findings.append(Finding(EMPTY_OUTPUT, "error", why))
    result.settings = {"program": " ".join(map(os.path.relpath, call.files)), "function": call.function} | call.settings
    return result


def hold_to(reference: Result, result: Result) -> None:
    """Fail `result` if its output is not that of `reference`. Both were run with `check`."""
    if reference.failed or result.failed:
        return
    error, allowed = output_error(reference.output, result.output)
    if not error <= allowed:
        message = f"its output differs from that of {reference.name} by {error:.3g} of the largest element"
        result.findings.append(Finding(PROGRAM_FAILED, "error", message))
