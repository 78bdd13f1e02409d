"""The `ascend` fixture. pytest loads this in every project, so it imports the simulator only on use."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ascend_sim.asc.session import Simulation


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


@pytest.fixture
def ascend(request: pytest.FixtureRequest) -> Iterator["Simulation"]:
    """This test's launches: `.results`, `.findings`, and `.use(chip)` to choose the chip."""
    from ascend_sim.asc.session import simulate

    with simulate(request.config.getoption("ascend_chip")) as simulation:
        yield simulation


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Under --ascend-sim, a test that does not look at its own findings fails on an error among them."""
    if not item.config.getoption("ascend_sim") or "ascend" in getattr(item, "fixturenames", ()):
        return (yield)
    from ascend_sim.asc.session import current_simulation, simulate
    from ascend_sim.isa.findings import KernelFault

    chip = item.config.getoption("ascend_chip")
    outer = current_simulation().chip  # as a set-up function's set_platform left it
    with simulate(chip) as simulation:
        simulation.prefer(outer)
        try:
            return (yield)
        finally:
            if errors := [each for each in simulation.findings if each.severity == "error"]:
                pytest.fail(str(KernelFault(*errors)), pytrace=False)
