"""Time every operator, chip, study and view through Python and through the command, on shapes drawn at random.

python benchmarks/wide.py [--seed N]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

import ascend_sim as sim
from ascend_sim.studies.explain import explain
from ascend_sim.studies.report.page import write_report
from ascend_sim.views.gantt import draw_timeline
from ascend_sim.views.msprof import write_profile
from ascend_sim.views.selection import Selection
from ascend_sim.views.text import table
from ascend_sim.views.trace import write_trace

EXAMPLES = Path(__file__).parents[1] / "examples"


def scenarios(rng):
    def shape(m, n, k, unit=1):
        return {axis: rng.randint(*bounds) // unit * unit or 1 for axis, bounds in zip("mnk", (m, n, k))}

    usual, few, weights = (3000, 6000), (1, 1), {"b": {"transposed": True}}
    for chip in ("A2", "A3", "350", "950", "310P", "310B"):
        yield f"{chip}, tiny", {"chip": chip, **shape(*[(32, 128)] * 3, 32)}
        yield f"{chip}, ragged", {"chip": chip, **shape(usual, usual, usual), "n": rng.randint(90, 190) * 32}
    yield "M = 1", {**shape(few, (50_000, 150_000), usual, 16), **weights}
    yield "huge K", shape((64, 512), (64, 512), (500_000, 1_000_000))
    yield "tiny tiles", {**shape(*[(1500, 2500)] * 3), "schedule": {"base_m": 16, "base_n": 16, "base_k": 16}}
    yield "MIX mode", {**shape(usual, usual, usual), "schedule": {"template": "mdl", "mix_mode": True}}
    yield "shuffled K", {**shape(usual, usual, usual), "schedule": {"l1_tile": [128, 256, 256], "shuffle_k": True}}
    yield "int8, epilogue", {**shape(usual, usual, usual, 32), "a": "int8", "epilogue": ["dequant", "gelu"]}
    yield "MXFP4", {"chip": "350", **shape(usual, usual, usual, 2), "a": "mxfp4", **weights}
    yield "batch", {"op": "batch_matmul", "batch": rng.randint(500, 2000), **shape(*[(32, 300)] * 3)}
    groups = [rng.choice([0, rng.randint(1, 300)]) for _ in range(1000)]
    yield "1,000 groups", {"op": "grouped_matmul", "groups": groups, "n": 2048, "k": rng.randint(16, 64) * 64}
    yield "usual size", {"m": 4096, "n": 4096, "k": 4096, **weights}
    yield "ten times that", {"m": 4096, "n": 40960, "k": 4096, **weights}
    yield "LLM head", {"m": 16384, "n": 152064, "k": 16384, "a": "bf16", "c": "bf16"}
    yield "LLM head, transposed", {"m": 16384, "n": 152064, "k": 16384, "a": "bf16", "c": "bf16", **weights}


def python_seconds(call):
    began = time.perf_counter()
    call()
    return f"{time.perf_counter() - began:.2f}"


def command_figures(*arguments):
    """Wall seconds and peak megabytes of the whole process."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "ascend_sim", *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    return f"{time.perf_counter() - began:.2f}" + " FAILED" * bool(status), f"{usage.ru_maxrss / 1024:.0f}"


def cases(rng):
    """Name, size, the command's arguments and the same work as a Python call, if there is one."""
    for number, (name, scenario) in enumerate(scenarios(rng)):
        (file := Path(f"{number}.json")).write_text(json.dumps(scenario))
        size = "x".join(str(scenario.get(axis) or sum(scenario["groups"])) for axis in "mnk")
        yield name, size, ["run", file], lambda scenario=scenario: sim.run(scenario)
    for side in (rng.randint(32, 128), rng.randint(6000, 8192)):
        scenario, size, shown = {"m": side, "n": side, "k": side}, f"{side}³", Selection(None, None)
        views = {
            "--timeline": ("x.png", lambda result: draw_timeline([result], Path("x.png"), shown)),
            "--trace": ("x.json", lambda result: write_trace(result, Path("x.json"), shown)),
            "--profile": ("x", lambda result: write_profile([result], Path("x"))),
            "--report": ("x.html", lambda each: write_report([each], Path("x.html"), shown, {each: explain(each)})),
        }
        for option, (file, view) in views.items():
            yield option, size, ["matmul", side, side, side, option, file], lambda: view(sim.run(scenario))
        (file := Path("tune.json")).write_text(json.dumps(scenario))
        yield "tune", size, ["tune", file], lambda: sim.tune(scenario)
    yield (
        "--check",
        "1000³",
        ["matmul", 1000, 1000, 1000, "--check"],
        lambda: sim.run(dict.fromkeys("mnk", 1000), check=True),
    )
    yield "compare", "the ladder", ["compare", EXAMPLES / "ladder.yaml"], None
    yield "sweep", "cliffs.yaml", ["sweep", EXAMPLES / "search/cliffs.yaml"], None
    yield "model", "DeepSeek-V3", ["model", EXAMPLES / "models/deepseek-v3.json"], None
    yield "exec", "hand-written matmul", ["exec", EXAMPLES / "double_buffered_matmul.py"], None
    yield "claims", "built in", ["claims"], sim.check_claims
    yield "validate", "built in", ["validate"], None


@click.command(help=__doc__)
@click.option("--seed", type=int, default=lambda: random.randrange(1000))
def main(seed):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # All commands go first: a child's peak memory starts from what its parent holds.
        rows = [[name, size, *command_figures(*arguments)] for name, size, arguments, _ in cases(random.Random(seed))]
        for row, (*_, call) in zip(rows, cases(random.Random(seed))):
            row.append(python_seconds(call) if call else "")
    print("\n".join(table((f"seed {seed}", "size", ">command s", ">MB", ">Python s"), rows)))


if __name__ == "__main__":
    main()
