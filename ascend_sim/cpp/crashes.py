"""How a program ended badly, as a finding at its line."""

import signal
from collections.abc import Callable, Sequence

from ascend_sim.cpp.process import MAX_MEMORY_BYTES, ChildEnded
from ascend_sim.cpp.shared_memory import CrashReport
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.location import Where

_NULL_PAGE_BYTES = 1 << 16
_DEEP_STACK = 60
_QUIET_SECONDS, _QUIET_SHARE = 10, 30
_CAUSES = {
    signal.SIGABRT: "the program aborted, as a failed assert or an uncaught exception does",
    signal.SIGFPE: "an integer was divided by zero",
    signal.SIGILL: "the program reached code that its compiler took for unreachable",
    signal.SIGTRAP: "the program reached code that its compiler took for unreachable",
}


def quiet_seconds(timeout_s: float) -> int:
    """How long a kernel may compute with no call. The chip's Scalar is slower than the host, so none needs long."""
    return max(_QUIET_SECONDS, round(timeout_s / _QUIET_SHARE))


def _cause(report: CrashReport) -> str:
    if report.out_of_memory:
        return f"the program ran out of memory, of which it may take {MAX_MEMORY_BYTES / 2**30:.0f} GiB"
    if report.signal in _CAUSES:
        return _CAUSES[signal.Signals(report.signal)]
    if len(report.stack) >= _DEEP_STACK:
        return "the stack overflowed; look for endless recursion"
    if report.address < _NULL_PAGE_BYTES:
        return "a null or wild pointer was used"
    return f"the program touched address {report.address:#x}, which is not its own"


def finding_for(
    ended: ChildEnded, report: CrashReport, where: Callable[[Sequence[int]], Where], seconds: float
) -> Finding:
    if ended.timed_out:
        message = f"the program was still here after {seconds:g} s; look for an endless loop, or raise the timeout"
        return Finding.at(where(report.stack), "timeout", "error", message)
    if report.signal == signal.SIGVTALRM:
        message = (
            f"the kernel was still here after {quiet_seconds(seconds)} s with no call; look for an endless loop,"
            f" or raise the timeout, of which it may spend 1/{_QUIET_SHARE} so"
        )
        return Finding.at(where(report.stack), "timeout", "error", message)
    if ended.status is None:
        return Finding.at(where(report.stack), "crash", "error", _cause(report))
    how = f"exited with status {ended.status}" if ended.status >= 0 else f"was killed by signal {-ended.status}"
    return Finding("crash", "error", f"the program {how} before its work was done")
