"""Refit a built-in chip file in place from measured runs, and store and print its error on folds left out.

python benchmarks/refit.py A2 known_tilings.jsonl library_ops.jsonl tile_sweep.jsonl --rounds 1
"""

import re
from collections import Counter
from pathlib import Path

import click
import yaml

from ascend_sim.hardware.catalog import CONFIGS, load_chip
from ascend_sim.importers.sources import read_source
from ascend_sim.studies.calibrate.fit import calibrate
from ascend_sim.studies.pool import workers
from ascend_sim.studies.validate.errors import Run, accuracy_of, grouped, shape_of, summarise, with_measurements
from ascend_sim.studies.validate.view import report_lines

MOST_OF_ONE_SHAPE = 100


def rewrite(path: Path, values: dict[str, float]) -> None:
    """Change each constant where it stands, so that the file keeps its comments."""
    lines = path.read_text().split("\n")
    for key, value in values.items():
        node = yaml.compose("\n".join(lines))
        for name in key.split("."):
            node = next(child for label, child in node.value if label.value == name)
        start, end = node.start_mark, node.end_mark
        line = lines[start.line][: start.column] + f"{value:g}" + lines[start.line][end.column :]
        lines[start.line] = line if "{" in line else line.partition("  #")[0] + "  # fitted"
    path.write_text("\n".join(lines))


def store_accuracy(left_out: list[Run]) -> None:
    """Hundreds of tilings of one shape would swamp the rest, so they are fitted but not scored."""
    shapes = Counter(shape_of(run.scenario) for run in left_out)
    scored = [run for run in left_out if shapes[shape_of(run.scenario)] < MOST_OF_ONE_SHAPE]
    for family, runs in grouped(scored, lambda run: run.scenario.chip.family).items():
        rows = [
            f"  {kind}: {yaml.safe_dump(error, default_flow_style=True, sort_keys=False).strip()}  # measured\n"
            for kind, error in accuracy_of(runs).items()
        ]
        path = CONFIGS / f"{family.lower()}.yaml"
        path.write_text(re.sub(r"^accuracy:.*\n(  .*\n)*", "accuracy:\n" + "".join(rows), path.read_text(), flags=re.M))


@click.command(help=__doc__)
@click.argument("family")
@click.argument("files", nargs=-1, required=True, type=Path)
@click.option("--rounds", default=3)
def main(family: str, files: list[Path], rounds: int) -> None:
    scenarios, _ = with_measurements([each for path in files for each in read_source(path).scenarios()])
    arch = load_chip(family).arch
    with workers() as pool:
        found = calibrate([each for each in scenarios if each.chip.arch == arch], pool, rounds)
    rewrite(CONFIGS / f"{family.lower()}.yaml", found.values)
    store_accuracy(found.left_out)
    print("\n".join(report_lines(summarise(found.left_out), found.left_out)))


if __name__ == "__main__":
    main()
