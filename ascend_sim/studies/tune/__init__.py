"""Finding the fastest schedule among those that a scenario leaves open.

A *candidate* is a legal schedule, and a *trial* is one that was simulated. A candidate is *pruned* if its lower bound
shows that it cannot be among the fastest.
"""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.importers.sources import read_source
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.pool import workers
from ascend_sim.studies.tune.outcome import Trial, Tuning
from ascend_sim.studies.tune.request import make_request, parse_request
from ascend_sim.studies.tune.search import DEFAULT_BUDGET, search

__all__ = ["Trial", "Tuning", "tune"]


def tune(
    scenario: BaseScenario | Mapping[str, Any] | str | PathLike[str],
    *,
    chip: ChipSpec | None = None,
    allow: Mapping[str, Any] | None = None,
    only: bool = False,
    budget: int = DEFAULT_BUDGET,
    exact: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Tuning:
    """Search a scenario, given as a mapping or a path, simulating at most `budget` candidates.

    `allow` maps schedule keys to the values they may take, as a list in the schedule does. With `only`, nothing
    else is varied. With `exact`, every candidate is stepped.
    """
    if isinstance(scenario, BaseScenario):
        request = make_request(scenario, allow or {}, only=only)
    elif isinstance(scenario, str | PathLike):
        source = read_source(Path(scenario), chip)
        if len(source.records) != 1:
            raise SimError(
                f"{scenario}: holds {len(source.records)} scenarios, and this call takes one; pass a mapping"
            )
        request = parse_request(source.records[0], source.folder, chip, allow or {}, only)
    else:
        request = parse_request(scenario, Path(), chip, allow or {}, only)
    with workers(jobs, scheduler) as pool:
        return search(request, pool, budget, exact=exact)
