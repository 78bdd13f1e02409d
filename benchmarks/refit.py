"""Refit a built-in chip file in place from measured runs, and print its error on folds left out.

python benchmarks/refit.py A2 known_tilings.jsonl library_ops.jsonl
"""

from pathlib import Path

import click
import yaml

from ascend_sim.hardware.catalog import CONFIGS, load_chip
from ascend_sim.studies.calibrate import calibrate
from ascend_sim.studies.pool import workers
from ascend_sim.studies.sources import read_source
from ascend_sim.studies.validate import with_measurements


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


if __name__ == "__main__":
    main()
