"""Running the Python file that a claim names."""

import inspect
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.schema import convert
from ascend_sim.runner.result import Result
from ascend_sim.studies.script import started_from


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
