"""The default against `--exact` on long random runs of every operator and kind of kernel, on every chip.

    python benchmarks/replay.py [--seed N] [--runs N] [SCENARIO_FILE...]

It exits 1 unless every run is above its floors and equals stepping, or is within 2% where it skipped waves.
"""

import sys
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from time import process_time

import click

import ascend_sim as sim
from ascend_sim.inputs.files import read_records
from ascend_sim.studies.pool import workers
from ascend_sim.views.text import TextTable, as_text

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from long_runs import KINDS, floors, long_run

LONGEST_MMADS = 300_000
"""One run in five is this long, so that it may skip."""


def compare(case):
    if isinstance(case, dict):
        kind, run = "from files", partial(sim.run, case)
    else:
        seed, number = case
        rng, kind = Random(f"{seed} {number}"), KINDS[number % len(KINDS)]
        run, _ = long_run(rng, kind, LONGEST_MMADS if number % 5 == 0 else rng.uniform(8_000, 50_000))
    began = process_time()
    default = run(exact=False)
    between = process_time()
    stepped = run(exact=True)
    error = default.cycles / stepped.cycles - 1
    close = abs(error) <= 0.02 if default.skipped else error == 0
    return {
        "kind": kind,
        "replayed": default.replayed,
        "skipped": default.skipped > 0,
        "error": abs(error),
        "other limit": default.bound != stepped.bound,
        "speed-up": (process_time() - between) / (between - began),
        "fault": None if close and default.timeline.end >= max(floors(default)) else f"{error:+.2%}: {run}",
    }


def row(kind, runs):
    skipped = [run["error"] for run in runs if run["skipped"]]
    counts = len(runs), sum(run["replayed"] for run in runs), sum(run["error"] == 0 for run in runs), len(skipped)
    worst, faster = f"{max(skipped):.2%}" if skipped else "", f"{median(run['speed-up'] for run in runs):.1f}x"
    return [kind, *map(str, counts), worst, str(sum(run["other limit"] for run in runs)), faster]


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=Path)
@click.option("--seed", default=1)
@click.option("--runs", default=260)
def main(files, seed, runs):
    cases = [(seed, number) for number in range(runs)] + [each for file in files for each in read_records(file)]
    with workers() as pool:
        outcomes = list(pool.map(compare, cases))
    kinds = {kind: [each for each in outcomes if each["kind"] == kind] for kind in (*KINDS, "from files")}
    rows = [row(kind, some) for kind, some in (kinds | {"all": outcomes}).items() if some]
    header = "", ">runs", ">replayed", ">equal", ">skipped", ">worst skip", ">other limit", ">faster"
    faults = [each["fault"] for each in outcomes if each["fault"]]
    print(as_text([TextTable(header, rows), *faults]))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
