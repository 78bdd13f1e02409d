"""Time ascend_sim beside TileSim's closed-form engine, the fastest peer, on the same tilings.

    python -m venv ../tilesim && ../tilesim/bin/pip install msopmodeling==1.0.9
    python benchmarks/peers.py ../tilesim

TileSim needs an environment of its own because it pins NumPy. Each figure is the median over fresh processes, taken
in turns. CPU time is that of the first estimate in a process, without imports.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from ascend_sim.views.text import TextTable, as_text

SHAPES = [(4096, 4096, 4096), (8192, 8192, 8192), (4000, 5000, 3000)]
OURS = """
import json, resource, sys, time
import ascend_sim as sim
m, n, k, exact = json.loads(sys.argv[1])
schedule = {"l1_tile": [128, 256, 256], "l0_tile": [128, 256, 64], "order": "swizzle"}
began = time.process_time()
result = sim.run({"chip": "910B1", "m": m, "n": n, "k": k, "c": "float16", "schedule": schedule}, exact=exact)
print(json.dumps([time.process_time() - began, result.time_us, resource.getrusage(0).ru_maxrss / 1024]))
"""
THEIRS = """
import importlib.util, json, logging, sys, time
logging.disable(logging.WARNING)
root = importlib.util.find_spec("tilesim").submodule_search_locations[0]
sys.path.append(root)
from api.operator_api.op_latency_predict_engineering import op_latency_predict
job = json.loads(sys.argv[1]) | {"accelerator": root + "/core/config/arc_config/910B1/910B1.yaml", "core_num": None}
began = time.process_time()
answer = op_latency_predict(job)
answer = answer[0] if isinstance(answer, tuple) else answer
print(json.dumps([time.process_time() - began, answer["latency"]]))
"""


def tilesim_job(m, n, k):
    return {
        "op_name": "MatMul",
        "backend_type": "eng",
        "input_shapes": [[m, k], [k, n]],
        "output_shapes": [[m, n]],
        "input_precision": ["FLOAT16"] * 2,
        "output_precision": ["FLOAT16"],
    }


def output(command, folder):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def child(python, code, argument, folder):
    return json.loads(output([python, "-c", code, json.dumps(argument)], folder).splitlines()[-1])


def wall(command, folder):
    began = time.perf_counter()
    output(command, folder)
    return time.perf_counter() - began


@click.command(help=__doc__)
@click.argument("environment", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--runs", default=5)
def main(environment, runs):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            job = tilesim_job(*shape) | {"tiling_config": [[["catlass", 128, 256, 64, 256, 1, 3, 0]]]}
            turns = [
                (
                    child(sys.executable, OURS, [*shape, False], folder),
                    child(environment / "bin/python", THEIRS, job, folder),
                )
                for _ in range(runs)
            ]
            ours, theirs = (median(turn[side][0] for turn in turns) for side in (0, 1))
            (_, estimate, megabytes), exact = turns[0][0], child(sys.executable, OURS, [*shape, True], folder)
            figures = f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x", f"{estimate / exact[1] - 1:+.2%}"
            rows.append(["x".join(map(str, shape)) + ", CPU", *figures, f"{exact[0]:.2f}", f"{megabytes:.0f}"])
        (Path(folder) / "job.json").write_text(json.dumps([tilesim_job(1024, 1024, 1024)]))
        commands = (
            [Path(sys.executable).with_name("ascend-sim"), "matmul", "1024", "1024", "1024"],
            [environment / "bin/msopmodeling", "-i", "job.json", "-s", "910B1"],
        )
        ours, theirs = map(median, zip(*([wall(command, folder) for command in commands] for _ in range(runs))))
        rows.append(["1024x1024x1024, command", f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x"])
    headers = "", ">ours s", ">TileSim s", ">faster", ">against --exact", ">--exact s", ">MB"
    print(as_text([TextTable(headers, rows)]))


if __name__ == "__main__":
    main()
