"""The `ascend` fixture. pytest loads this in every project, so it imports the simulator only on use."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

    from ascend_sim.asc.simulation import Simulation

_WAY_OUT = "run pytest with --ascend-sim, or write `from ascend_sim import asc`"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascend-sim")
    group.addoption("--ascend-chip", help="the chip of the ascend fixture; it wins over set_platform")
    group.addoption(
        "--ascend-sim",
        action="store_true",
        help="bind `import asc` to the simulator, and fail any test whose launches have an error finding",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("ascend_sim"):
        from ascend_sim.asc.binding import bound_as_asc

        stack = ExitStack()
        stack.enter_context(bound_as_asc())
        config.add_cleanup(stack.close)


def pytest_terminal_summary(terminalreporter: "TerminalReporter") -> None:
    failures = [*terminalreporter.stats.get("error", ()), *terminalreporter.stats.get("failed", ())]
    if any("No module named 'asc'" in str(each.longrepr) for each in failures):
        terminalreporter.write_line(f"ascend-sim: to make asc the simulator, {_WAY_OUT}")


@pytest.fixture
def ascend(request: pytest.FixtureRequest) -> Iterator["Simulation"]:
    """This test's launches: `.results`, `.findings`, and `.use(chip)` to choose the chip."""
    from ascend_sim.asc.simulation import simulate

    # Binding `asc` here would come too late: the test's module has made its imports. Its launches would pass us by.
    for each in vars(request.module).values():
        if isinstance(each, ModuleType) and each.__name__ == "asc":
            pytest.fail(f"this module's asc is not the simulator, which would see no launch; {_WAY_OUT}", pytrace=False)
    with simulate(request.config.getoption("ascend_chip")) as simulation:
        yield simulation


@pytest.hookimpl(tryfirst=True)  # not a wrapper, which pluggy 1.0 has no way to fail a test from
def pytest_runtest_call(item: pytest.Item) -> None:
    """Under --ascend-sim, a test that does not look at its own findings fails on an error among them."""
    if item.config.getoption("ascend_sim") and "ascend" not in getattr(item, "fixturenames", ()):
        item.runtest = partial(_run_checked, item.runtest, item.config.getoption("ascend_chip"))  # type: ignore[method-assign]


def _run_checked(test: Callable[[], None], chip: str | None) -> None:
    from ascend_sim.asc.simulation import current_simulation, simulate
    from ascend_sim.isa.findings import KernelFault

    outer = current_simulation().chip  # as a set-up function's set_platform left it
    with simulate(chip) as simulation:
        simulation.prefer(outer)
        try:
            test()
        finally:
            if errors := [each for each in simulation.findings if each.severity == "error"]:
                pytest.fail(str(KernelFault(*errors)), pytrace=False)
