"""A side that is a kernel, and the reference output that one may be held to."""

import sys
from collections.abc import Mapping
from contextlib import chdir, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.guard import note_input
from ascend_sim.inputs.schema import as_list, convert, fold, lookup
from ascend_sim.isa.findings import Finding
from ascend_sim.runner.result import Result
from ascend_sim.studies.programs.call import (
    EMPTY_OUTPUT,
    PROGRAM_FAILED,
    ProgramCall,
    is_cpp,
    is_program,
    program,
    split_function,
)

if TYPE_CHECKING:
    from ascend_sim.numerics.formats import Array


class KernelSide(NamedTuple):
    call: ProgramCall
    folder: Path
    """The claim's, in which a C++ program runs."""
    output_file: Path | None = None


class _ScriptKeys(Struct):
    args: list[str] = []


class _CppKeys(_ScriptKeys):
    defines: dict[str, Any] = {}
    include: list[str] | str = []
    output: str | None = None


def read_kernel(kernel: Any, keys: Mapping[str, Any], chip: Chip, folder: Path) -> KernelSide:
    names = [str(folder / str(each)) for each in as_list(kernel)]
    if not names or not all(is_program(each) and Path(split_function(each)[0]).is_file() for each in names):
        raise SimError(
            f"kernel: {kernel} names no Python file or C++ source in {folder.resolve()}; write FILE.py,"
            " FILE.py:FUNCTION, or one or a list of .asc and .cpp files"
        )
    hazards = convert(lookup(keys, "hazards", True), bool, "hazards")
    rest, output = {key: value for key, value in keys.items() if fold(key) != "hazards"}, None
    if is_cpp(names[0]):
        own = convert(rest, _CppKeys, "program")
        call = program(names, [folder / each for each in as_list(own.include)], args=own.args)
        call, output = call.changed({"defines": own.defines}), (folder / own.output).absolute() if own.output else None
    elif (call := program(names)).function:
        call = call.changed(rest)
    else:
        call = replace(call, args=tuple(convert(rest, _ScriptKeys, "script").args))
    return KernelSide(replace(call, chip=chip, hazards=hazards), folder, output)


def _read_array(path: Path, dtype: str | None) -> "Array":
    import numpy as np

    from ascend_sim.hardware.dtypes import dtype_named
    from ascend_sim.numerics.formats import storage

    try:
        if path.suffix.lower() == ".npy":
            with path.open("rb") as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        if dtype is None:
            raise SimError(f"{path}: only a .npy file states its type; add output_dtype under expect")
        return np.frombuffer(path.read_bytes(), storage(dtype_named(dtype, "output_dtype")))
    except OSError as error:
        raise SimError(f"{path}: {error.strerror}; check the path") from None
    except (ValueError, TypeError) as error:
        raise SimError(f"{path}: not an array of numbers ({error}); write it with np.save or tofile") from None


def _last_change(path: Path | None) -> int | None:
    return path.stat().st_ctime_ns if path and path.is_file() else None


def run_kernels(
    side: KernelSide, with_output: bool, dtype: str | None, exact: bool
) -> tuple[list[Result], Any, list[Finding]]:
    """The launches, the output, and the errors of the program as a whole. `dtype` is that of a raw output file."""
    from ascend_sim.numerics.stores import watching_stores
    from ascend_sim.studies.programs.outputs import why_empty
    from ascend_sim.studies.programs.running import run_quietly

    call, before = side.call, _last_change(side.output_file)
    with chdir(side.folder if call.in_cpp else "."), watching_stores() if with_output else nullcontext() as watch:
        # A function is spared the numbers, unless it turns out to check them.
        run = run_quietly(replace(call, numerics=with_output or not call.function), exact)
        if run.failure and run.results and call.function and not with_output:
            run = run_quietly(call, exact)
    # A script that trips over a broken kernel's output is better explained by the kernel's findings.
    if any(result.failed for result in run.results):
        return run.results, None, []
    if run.failure and not (run.failure.own_check and run.results):
        raise SimError(run.failure.reason)
    if run.failure:
        return run.results, None, [Finding(PROGRAM_FAILED, "error", run.failure.reason)]
    if watch is None:
        return run.results, None, []
    output = run.output
    if file := side.output_file:
        if _last_change(file) in (None, before):
            raise SimError(f"output: the program did not write {file}; name the file that it writes")
        output = _read_array(file, dtype)
    why = why_empty(output, watch)
    return run.results, output, [Finding(EMPTY_OUTPUT, "error", why)] if why else []


def reference_output(name: str, side: KernelSide, dtype: str | None) -> Any:
    """From a file of numbers, or from a function, which gets those of the side's arguments that it takes."""
    from ascend_sim.asc.binding import bound_as_asc
    from ascend_sim.asc.simulation import simulate
    from ascend_sim.studies.programs.running import output_to
    from ascend_sim.studies.programs.script import run_script

    file, function = split_function(name)
    note_input(path := side.folder / file)
    if not is_program(name):
        return _read_array(path, dtype)
    if not (function and path.is_file()):
        raise SimError(f"{name} names no function of a file in {side.folder.resolve()}; write FILE.py:FUNCTION")
    with simulate(side.call.chip), bound_as_asc(), output_to(sys.stderr, 2):
        output, failure = run_script(path.absolute(), function, side.call.keywords, (), (), all_keywords=False)
    if failure:
        raise SimError(failure.reason)
    return output
