"""How a call stops its kernel, or reports a finding, at the user's line."""

from collections.abc import Callable
from typing import Literal, NoReturn

from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Feature
from ascend_sim.isa.findings import KernelFault
from ascend_sim.lang.recorder import active, error_here


def fault(code: str, message: str) -> NoReturn:
    """Stop the kernel at the calling line."""
    raise KernelFault(error_here(code, message))


def report(code: str, message: str, severity: Literal["error", "warning"] = "error", runs_on: bool = False) -> None:
    """Note a finding at the calling line, and go on recording so that one run shows them all.

    With `runs_on` the launch is timed, checked and computed even though this is an error.
    """
    active().launch.report(code, message, severity, runs_on)


class WrongCore(KernelFault):
    """The call belongs on the other kind of core."""


def wrong_core(lacked: str) -> NoReturn:
    """Stop the kernel, since this kind of core has no `lacked`."""
    message = f"a {active().core.kind} core has no {lacked}; guard the call with ascend_is_aic() or ascend_is_aiv()"
    raise WrongCore(error_here("no_path", message))


def unsupported(what: str) -> NoReturn:
    """Stop the kernel at something that has no model here."""
    fault("unsupported", f"{what} is not simulated; the manual lists what is")


def lacking(name: str) -> Callable[..., NoReturn]:
    """Stands in for a call of the vendor's that has no model here."""

    def call(*_: object, **__: object) -> NoReturn:
        unsupported(name)

    return call


def require(feature: Feature, what: str) -> None:
    """Stop the kernel if its chip lacks a feature."""
    chip = active().chip
    if feature not in chip.features:
        fault("unsupported", f"{chip.soc} has no {what}; {families_where(lambda each: feature in each.features)}")
