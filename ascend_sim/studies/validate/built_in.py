"""The silicon runs that ship with the package: a spread of every kind."""

from pathlib import Path

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.importers.sources import Refused
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.scenarios import read_scenarios
from ascend_sim.studies.validate.kernels import published_kernels

RUNS = Path(__file__).with_name("runs")
TILE_SWEEP = RUNS / "tile_sweep.yaml"
"""Tilings of one shape. They test ranking, and would swamp the other runs' figures."""


def built_in_runs(spec: ChipSpec | None = None) -> list[BaseScenario | Refused]:
    """All of them; or, given a chip, those that were measured on its SoC, to be estimated on that chip."""
    runs = [*read_scenarios(sorted(set(RUNS.glob("*.yaml")) - {TILE_SWEEP})), *published_kernels()]
    if spec is None:
        return runs
    chip, legal = load_chip(spec), [each for each in runs if isinstance(each, BaseScenario)]
    if not (own := [each for each in legal if each.chip.soc == chip.soc]):
        socs = ", ".join(sorted({each.chip.soc.removeprefix("Ascend") for each in legal}))
        raise SimError(f"--chip: no built-in run was measured on {chip.soc}; give a file of runs, or one of {socs}")
    return [replace(each, chip=chip) for each in own]
