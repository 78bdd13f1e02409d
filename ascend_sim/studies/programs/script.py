"""Running a user's Python file as Python itself would."""

import inspect
import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ascend_sim.errors import SimError, way_out
from ascend_sim.inputs.guard import script_inputs

_OURS = str(Path(__file__).parents[2]) + os.sep


class Failure(NamedTuple):
    """Why a program did not end well."""

    reason: str
    report: str
    """As the program would say it by itself: a traceback, or its exit status."""
    own_check: bool = False
    """An assertion or its exit status, rather than an error on the way."""
    exited: bool = False


class _BadCall(SimError):
    """Not the script's fault."""


@contextmanager
def started_from(file: Path, arguments: Sequence[str]) -> Iterator[None]:
    """As Python starts a script. Its neighbours are forgotten afterwards: the next script may have its own."""
    folder, before, loaded = file.resolve().parent, (sys.argv, sys.path), set(sys.modules)
    sys.argv, sys.path = [str(file), *arguments], [str(folder), *sys.path]
    try:
        # The working folder is restored, since the output files belong there.
        with script_inputs(file, arguments), chdir("."):
            yield
    finally:
        sys.argv, sys.path = before
        for name in set(sys.modules) - loaded:
            top = name.partition(".")[0]
            if top not in loaded and ((folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file()):
                del sys.modules[name]


def _traceback(error: BaseException) -> str:
    """As Python would print it, less the simulator's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [each for each in report.stack if not each.filename.startswith((_OURS, "<frozen runpy"))]
    return "".join(report.format())


def _run_tests(script: Path, arguments: Sequence[str]) -> bool:
    import pytest

    print(f"note: {script} launched no kernel by itself, so pytest runs its tests", file=sys.stderr)
    return pytest.main([str(script), "-q", "-p", "no:cacheprovider", *arguments]) == pytest.ExitCode.OK


def _call(script: Path, name: str, keywords: Mapping[str, Any], all_keywords: bool) -> Any:
    names = runpy.run_path(str(script))
    if not callable(function := names.get(name)):
        hint = way_out(name, [each for each, value in names.items() if inspect.isfunction(value)])
        raise _BadCall(f"{script.name} has no function {name}; {hint}")
    signature = inspect.signature(function)
    if not (all_keywords or any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())):
        keywords = {key: value for key, value in keywords.items() if key in signature.parameters}
    try:
        signature.bind(**keywords)
    except TypeError as error:
        raise _BadCall(f"{name}({', '.join(signature.parameters)}): {error}") from None
    return function(**keywords)


def _raised(script: Path, error: Exception) -> Failure:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(script)]
    line, code = (f":{frames[-1].lineno}", frames[-1].line) if frames else ("", "")
    reason = f"{script.name}{line}: {type(error).__name__}: {str(error).strip() or code}"
    return Failure(reason, _traceback(error), own_check=isinstance(error, AssertionError))


def run_script(
    script: Path,
    function: str,
    keywords: Mapping[str, Any],
    arguments: Sequence[str],
    results: Sized,
    all_keywords: bool = True,
) -> tuple[Any, Failure | None]:
    """What `function` returns, or with none the script's global `output`; and how it failed.

    If a script adds nothing to `results`, pytest runs its tests. Without `all_keywords`, the function gets only those
    that it takes.
    """
    with started_from(script, arguments):
        try:
            if function:
                return _call(script, function, keywords, all_keywords), None
            names = runpy.run_path(str(script), run_name="__main__")
            has_tests = any(name.startswith(("test_", "Test")) and callable(names[name]) for name in names)
            if not results and has_tests and not _run_tests(script, arguments):
                return None, Failure(f"the tests of {script.name} failed", "", own_check=True)
            return names.get("output"), None
        except SystemExit as stop:
            said = f"{script.name} exited with: {stop.code}"
            return None, Failure(said, f"{said}\n", own_check=True, exited=True) if stop.code else None
        except KeyboardInterrupt as stop:  # it may be in a loop that no limit sees
            print(_traceback(stop), end="", file=sys.stderr)
            raise
        except _BadCall:
            raise
        except Exception as error:
            return None, _raised(script, error)
