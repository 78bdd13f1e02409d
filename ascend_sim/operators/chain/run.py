"""Running a chain's steps, and joining their results into one."""

from collections.abc import Callable, Iterator

from ascend_sim.operators.chain.links import StepLinks
from ascend_sim.operators.chain.scenario import Chain, naming_step
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.device import Device
from ascend_sim.runner.joining import joined
from ascend_sim.runner.result import Result


def run_chain(chain: Chain, device: Device, check: bool, run_step: Callable[..., Result]) -> Result:
    """`run_step` takes a scenario, `check` and `device`. A step that is stopped ends the chain."""
    results: list[Result] = []
    for number, step in enumerate(chain.with_steps(lambda scenario: scenario).steps, start=1):
        links = StepLinks(step, results)
        with naming_step(number), device.reusing(links.existing):
            apart = check and links.overlap  # one tensor cannot hold two seeded inputs
            links.check(result := run_step(step.scenario, check=check and not apart, device=device))
            if apart:
                result.check = run_step(step.scenario, check=True).check
        result.reads = links.made
        results.append(result)
        if not result.timeline:
            break
    return joined(chain.name, results)


class ChainSearchSpace:
    """A chain is explained by faster chips alone. Each step's schedule is explained when it is run by itself."""

    def __init__(self, pin: Callable[[BaseScenario], BaseScenario]) -> None:
        self._pin = pin

    def pinned(self, scenario: Chain) -> Chain:
        return scenario.with_steps(self._pin)

    def changes(self, scenario: Chain) -> Iterator[tuple[str, Chain]]:
        return iter(())
