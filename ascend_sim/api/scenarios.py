"""Running scenarios from Python."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.runner.result import Result
from ascend_sim.studies.outcome import Results
from ascend_sim.studies.running import run_all, run_one, the_only
from ascend_sim.studies.scenarios import ScenarioSpec, read_scenarios


@overload
def run(  # type: ignore[overload-overlap]
    scenario: ScenarioSpec,
    inputs: Mapping[str, Any] | None = None,
    *,
    chip: ChipSpec | None = None,
    check: bool = False,
    exact: bool = False,
) -> Result: ...
@overload
def run(
    scenario: Sequence[ScenarioSpec], *, chip: ChipSpec | None = None, check: bool = False, exact: bool = False
) -> Results: ...
def run(
    scenario: Any,
    inputs: Mapping[str, Any] | None = None,
    *,
    chip: ChipSpec | None = None,
    check: bool = False,
    exact: bool = False,
) -> Result | Results:
    """Time a scenario, given as a mapping or a path. A result's times are in microseconds.

    A list gives a list of results, and a file in it may hold many scenarios. With `inputs`, arrays by name,
    `result.output` is C, or another operator's output. `chip` replaces the scenario's own, `check` computes the output
    from seeded inputs and checks it, and `exact` steps every instruction.
    """
    chips = [] if chip is None else [chip]
    if isinstance(scenario, list | tuple):
        if inputs is not None:
            raise SimError("inputs: they are for one scenario, and this is a list; run each with its own")
        return Results(run_all(read_scenarios(scenario, chips, keep_measured=True), check, exact))
    found = read_scenarios([scenario], chips, keep_measured=True)
    return run_one(the_only(found, scenario, "to run them all, pass it in a list"), inputs, check=check, exact=exact)
