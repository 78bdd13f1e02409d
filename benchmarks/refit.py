"""Refit a built-in chip file in place from measured runs, and store and print its error on folds left out.

python benchmarks/refit.py A2 known_tilings.jsonl library_ops.jsonl attention.jsonl

The package's hand-written kernels are always among the runs.
"""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import click
import yaml

from ascend_sim.hardware.catalog import CONFIGS
from ascend_sim.importers.sources import read_source
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.accuracy import KIND_NAMES
from ascend_sim.studies.calibrate.constants import FREE, Free
from ascend_sim.studies.calibrate.fit import Calibration, calibrate, on_chips_like
from ascend_sim.studies.pool import Workers, workers
from ascend_sim.studies.validate.errors import Run, accuracy_of, grouped, shape_of, summarise, with_measurements
from ascend_sim.studies.validate.kernels import published_kernels
from ascend_sim.studies.validate.view import report_lines
from ascend_sim.views.text import as_text

MAX_OF_ONE_SHAPE = 100


def node_of(text: str, key: str) -> yaml.Node | None:
    node = yaml.compose(text)
    for name in key.split("."):
        node = node and next((child for label, child in node.value if label.value == name), None)
    return node


def marked_fitted(path: Path) -> list[Free]:
    """A documented or guessed constant stays as it is."""
    text = path.read_text()
    nodes = {free.keys: node_of(text, free.keys[0]) for free in FREE}
    return [
        free for free in FREE if (node := nodes[free.keys]) and "# fitted" in text.split("\n")[node.start_mark.line]
    ]


def rewrite(path: Path, values: dict[str, float]) -> None:
    """Change each constant where it stands, so that the file keeps its comments."""
    text = path.read_text()
    for key, value in values.items():
        node = node_of(text, key)
        text = f"{text[: node.start_mark.index]}{value:g}{text[node.end_mark.index :]}"
    path.write_text(text)


def accuracy_lines(entries: dict[str, dict[str, Any]]) -> str:
    def flow(figures: dict[str, Any]) -> str:
        return ", ".join(f"{key}: {value}" for key, value in figures.items() if not isinstance(value, dict))

    lines = []
    for kind, figures in entries.items():
        parts = [f"    {name}: {{{flow(figures[name])}}}" for name in ("short", "long") if name in figures]
        lines.append(",  # measured\n".join([f"  {kind}: {{{flow(figures)}", *parts]) + "}  # measured\n")
    return "accuracy:\n" + "".join(lines)


def scored(runs: list[Run]) -> list[Run]:
    """Hundreds of tilings of one shape would swamp the rest, so they are fitted but not scored."""
    shapes = Counter(shape_of(run.scenario) for run in runs)
    return [run for run in runs if shapes[shape_of(run.scenario)] < MAX_OF_ONE_SHAPE]


def store_entries(family: str, measured: dict[str, Any]) -> None:
    """The errors of other kinds of run stay as they are."""
    path = CONFIGS / f"{family.lower()}.yaml"
    text = path.read_text()
    entries = yaml.safe_load(text).get("accuracy", {}) | measured
    entries = {kind: entries[kind] for kind in KIND_NAMES if kind in entries}
    path.write_text(re.sub(r"^accuracy:.*\n(  .*\n)*", accuracy_lines(entries), text, flags=re.M))


def store_accuracy(left_out: list[Run]) -> None:
    for family, runs in grouped(scored(left_out), lambda run: run.scenario.chip.family).items():
        store_entries(family, accuracy_of(runs))


def refit(family: str, scenarios: list[BaseScenario], pool: Workers, rounds: int) -> Calibration:
    path, runs = CONFIGS / f"{family.lower()}.yaml", on_chips_like(family, [*scenarios, *published_kernels()])
    found = calibrate(runs, pool, rounds, fixed_priors=True, movable=marked_fitted(path))
    rewrite(path, found.values)
    store_accuracy(found.left_out)
    return found


@click.command(help=__doc__)
@click.argument("family")
@click.argument("files", nargs=-1, required=True, type=Path)
@click.option("--rounds", default=1, help="With 0 the constants stay, and only their error is measured.")
def main(family: str, files: list[Path], rounds: int) -> None:
    scenarios, _ = with_measurements([each for path in files for each in read_source(path).scenarios()])
    with workers() as pool:
        left_out = scored(refit(family, scenarios, pool, rounds).left_out)
    print(as_text(report_lines(summarise(left_out), left_out)))


if __name__ == "__main__":
    main()
