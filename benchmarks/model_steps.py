"""`model` against the published steps of served models: python benchmarks/model_steps.py"""

from pathlib import Path
from statistics import median

import yaml

import ascend_sim as sim
from ascend_sim.studies.model.serving import WORK_KINDS


def main():
    published = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    errors = {"ttft": [], "tpot": []}
    print(f"{'run':39} {'measured':>8} {'model':>8} {'error':>6}  {', '.join(WORK_KINDS)}")
    for name, run in published["runs"].items():
        measured = {phase: run.pop(f"{phase}_ms") for phase in errors if f"{phase}_ms" in run}
        (row,) = sim.model(published["models"][run.pop("model")], **run).rows
        assert "error" not in row, row["error"]
        for phase, time_ms in measured.items():
            estimate = row[f"{phase}_ms"]
            errors[phase].append(abs(error := estimate / time_ms - 1))
            parts = ", ".join(f"{row[f'{phase}_{kind}_ms']:.1f}" for kind in WORK_KINDS)
            print(f"{name:34} {phase} {time_ms:8.1f} {estimate:8.1f} {error:+6.0%}  {parts}", flush=True)
    for phase, found in (errors | {"all": errors["ttft"] + errors["tpot"]}).items():
        print(f"{phase}: {len(found)} times, median error {median(found):.1%}, worst {max(found):.0%}")


if __name__ == "__main__":
    main()
