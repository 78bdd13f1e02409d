"""`model` against the published steps of served models, and the fit of the chip files' `host` to them.

python benchmarks/model_steps.py [--store]

Each run is scored with constants that were fitted to the other runs, from fixed priors. --store writes the fit to all
runs, and those errors, into the chip files.
"""

from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import yaml
from refit import rewrite, store_entries
from scipy.optimize import least_squares

import ascend_sim as sim
from ascend_sim.hardware.catalog import CONFIGS, load_chip
from ascend_sim.studies.model.serving import WORK_KINDS
from ascend_sim.studies.model.serving_view import PHASES

PRIORS = {"launch_gap_us": 1, "step_us": 1000, "prefill_us": 10_000}
OPERATIONS = "launch_gaps", "scheduling", "admission"
"""What pays each of those."""
DOUBT, SCATTER = 1, 0.1
"""As logarithms: the width of a prior, and the error beyond which a run counts for less and less."""


class Step(NamedTuple):
    run: str
    phase: str
    family: str
    measured_ms: float
    device_ms: list[float]
    host_calls: list[int]
    sampling_ms: float
    """Not fitted: the only sweep of batches is from an engine far slower than the others."""

    def estimate_ms(self, host_us: np.ndarray) -> float:
        return sum(self.device_ms) + self.sampling_ms + float(host_us @ self.host_calls) / 1000


def simulated() -> list[Step]:
    published, steps = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text()), []
    for name, run in published["runs"].items():
        measured = {phase: run.pop(f"{key}_ms") for phase, key in PHASES.items() if f"{key}_ms" in run}
        if "prefill" not in measured:  # the same middle step of decoding, after a prompt that is quick to time
            run |= {"input": 1, "output": run["output"] + 2 * (run["input"] - 1)}
        (row,) = sim.model(published["models"][run.pop("model")], jobs=1, **run).rows
        assert "error" not in row, row["error"]
        for phase, time_ms in measured.items():
            work = {each["name"]: each for each in row["operations"] if each["phase"] == phase}
            calls = [work[each]["calls"] if each in work else 0 for each in OPERATIONS]
            device = [row[f"{PHASES[phase]}_{kind}_ms"] for kind in WORK_KINDS if kind != "host"]
            family = load_chip(run["chip"]).family
            steps.append(Step(name, PHASES[phase], family, time_ms, device, calls, work["sampling"]["time_us"] / 1000))
    return steps


def fit(steps: list[Step]) -> np.ndarray:
    priors = np.array([*PRIORS.values()], float)

    def misfits(moves: np.ndarray) -> np.ndarray:
        ratios = [step.estimate_ms(priors * np.exp(moves)) / step.measured_ms for step in steps]
        return np.concatenate([np.log(ratios) / SCATTER, moves / DOUBT])

    return priors * np.exp(least_squares(misfits, np.zeros(len(priors)), loss="cauchy").x)


def figures(errors: list[float]) -> dict[str, float]:
    median, p90 = (round(float(each), 1) for each in np.percentile(100 * np.abs(errors), [50, 90]))
    return {"runs": len(errors), "median_percent": median, "p90_percent": p90}


@click.command(help=__doc__)
@click.option("--store", is_flag=True)
def main(store: bool) -> None:
    steps, errors = simulated(), {}
    print(f"{'run':39} {'measured':>8} {'model':>8} {'error':>6}  {', '.join(WORK_KINDS)}")
    for step in steps:
        estimate = step.estimate_ms(fit([other for other in steps if other.run != step.run]))
        for group in (step.phase, step.family, "all"):
            errors.setdefault(group, []).append(error := estimate / step.measured_ms - 1)
        parts = ", ".join(f"{each:.1f}" for each in (*step.device_ms, estimate - sum(step.device_ms)))
        print(f"{step.run:34} {step.phase} {step.measured_ms:8.1f} {estimate:8.1f} {error:+6.0%}  {parts}")
    errors["all, with no host"] = [sum(step.device_ms) / step.measured_ms - 1 for step in steps]
    for group, found in sorted(errors.items()):
        print(f"{group}: {figures(found)}")
    print(values := {f"host.{key}": float(f"{value:.3g}") for key, value in zip(PRIORS, fit(steps))})
    if store:
        rewrite(CONFIGS / "a2.yaml", values)  # A3 extends it
        for family in {step.family for step in steps}:
            store_entries(family, {"model_steps": figures(errors[family])})


if __name__ == "__main__":
    main()
