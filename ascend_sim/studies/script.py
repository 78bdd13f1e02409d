"""Running a user's Python file as Python itself would."""

import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence, Sized
from contextlib import chdir, contextmanager
from pathlib import Path

from ascend_sim.inputs.guard import script_inputs

_OURS = str(Path(__file__).parents[1]) + os.sep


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


def run_script(script: Path, arguments: Sequence[str], results: Sized) -> bool:
    """Whether it ended well; if not, stderr says why. If it adds nothing to `results`, pytest runs its tests."""
    with started_from(script, arguments):
        try:
            names = runpy.run_path(str(script.absolute()), run_name="__main__")
            if not results and any(name.startswith(("test_", "Test")) and callable(names[name]) for name in names):
                return _run_tests(script, arguments)
        except SystemExit as stop:
            if stop.code:
                print(f"{script} exited with: {stop.code}", file=sys.stderr)
            return not stop.code
        except Exception as error:
            sys.stderr.write(_traceback(error))
            return False
    return True
