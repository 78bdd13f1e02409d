"""CPU seconds and file size of each view, for a tiny run, a large one and the longest single core."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import ascend_sim as sim
from ascend_sim.inputs.files import read_records
from ascend_sim.studies.report.page import write_report
from ascend_sim.views.gantt import draw_timeline
from ascend_sim.views.msprof import write_profile
from ascend_sim.views.trace import write_trace

LADDER = read_records(Path(__file__).parents[1] / "examples" / "ladder.yaml")
VIEWS = {
    "timeline.png": lambda result, path: draw_timeline([result], path),
    "trace.json": write_trace,
    "report.html": lambda result, path: write_report([result], path),
    "profile": lambda result, path: write_profile([result], path),
}


def main():
    for scenario in ({"m": 32, "n": 32, "k": 32}, LADDER[-1], LADDER[0]):
        result = sim.run(scenario)
        for name, write in VIEWS.items():
            with TemporaryDirectory() as folder:
                started = process_time()
                write(result, Path(folder) / name)
                size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
                print(f"{result.name:18} {name:13} {process_time() - started:5.2f} s {size / 1e6:6.2f} MB")


if __name__ == "__main__":
    main()
