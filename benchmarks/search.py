"""How good and how quick the search is.

    python benchmarks/search.py quality [--shapes 0,3]   tune against every candidate of a listed space
    python benchmarks/search.py stepped [--count 20]     tune random shapes, then step the winner and its rivals
    python benchmarks/search.py speed                    wall time of tune and model
    python benchmarks/search.py scaling [--points 1000]  a sweep on one core and on two, and its memory

Exit status 1 if a target is missed.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter

import click

from ascend_sim import tune
from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.search.bounds import Bounds
from ascend_sim.operators.matmul.search.shares import Shares
from ascend_sim.operators.run import run_scenario
from ascend_sim.studies.pool import workers
from ascend_sim.studies.tune.outcome import CONTENDERS, MAX_GIVEN_UP

EXAMPLES = Path(__file__).parents[1] / "examples"
WEIGHTS = {"transposed": True}
PANELS = {"step_ka": [2, 4], "step_kb": [1, 2, 4], "unit_flag": [True, False]}
WIDE = {"base_m": [64, 96, 128, 256], "base_n": [64, 128, 192, 256], "base_k": [64, 128], **PANELS}
WIDE |= {"template": ["mdl", "block"]}
ORDERS = {"order": ["m_first", "n_first"]}
SKINNY = {"base_n": [32, 48, 64, 128, 256], "base_k": [64, 128, 256], "split_k": [1, 2, 4], **PANELS}
SKINNY |= {"template": ["mdl", "block"]}
LONG_K = {"base_k": [128, 256]}
SHAPES = [
    ({"chip": "910B3", "m": 16, "n": 1280, "k": 1024, "a": "bf16", "b": WEIGHTS}, SKINNY),
    ({"chip": "910B2", "m": 1, "n": 1536, "k": 1024, "a": "int8"}, SKINNY),
    ({"chip": "910B4", "m": 32, "n": 256, "k": 4096, "b": {"format": "NZ"}}, SKINNY),
    ({"chip": "910B1", "m": 512, "n": 768, "k": 512, "c": "float16"}, WIDE | ORDERS),
    ({"chip": "A3", "m": 333, "n": 777, "k": 555, "a": {"transposed": True}}, WIDE | {"tail_split": ["none", "auto"]}),
    ({"chip": "910B3", "m": 2048, "n": 256, "k": 320, "a": "bf16", "bias": "float32", "cache": "warm"}, WIDE | ORDERS),
    ({"chip": "950", "m": 640, "n": 640, "k": 1024, "a": "mxfp4_e2m1", "b": WEIGHTS}, WIDE | LONG_K),
    ({"chip": "310P", "m": 256, "n": 512, "k": 512}, WIDE | {"unit_flag": [False], "preload": [False, True]}),
    ({"chip": "910B2", "op": "batch_matmul", "batch": 6, "m": 192, "n": 256, "k": 384}, WIDE),
    (
        {"chip": "350", "op": "grouped_matmul", "groups": [130, 0, 17, 64], "n": 512, "k": 768, "a": "int8"},
        WIDE | LONG_K,
    ),
]


def cycles_of(scenario):
    return run_scenario(scenario).cycles


def every_plan(scenario, lists):
    plans = {}
    for values in product(*lists.values()):
        try:
            candidate = Candidate.of(parse_scenario(scenario | {"schedule": dict(zip(lists, values))}))
        except SimError:
            continue
        plans[candidate.tiling] = candidate
    return list(plans.values())


@click.group()
def main():
    pass


@main.command()
@click.option("--shapes", default=",".join(map(str, range(len(SHAPES)))))
@click.option("--jobs", type=int)
def quality(shapes, jobs):
    """`listed` searches the same space as the exhaustive run; `open` is given no lists."""
    print(f"{'':42} candidates  best us   listed     open  library  simulated  highest bound/time")
    met = True
    for scenario, lists in (SHAPES[int(index)] for index in shapes.split(",")):
        plans = every_plan(scenario, lists)
        with workers(jobs) as pool:
            cycles = list(pool.map(cycles_of, [each.scenario for each in plans]))
        parsed, best = parse_scenario(scenario), min(cycles)
        bounds, shares = Bounds(plans[0].plan.workload), Shares(plans[0].plan.workload)
        highest = max(bounds.cycles(plan.tiling, shares.of(plan)) / each for (_, plan), each in zip(plans, cycles))
        listed, free = tune(scenario, allow=lists, only=True, jobs=jobs), tune(scenario, jobs=jobs)
        library = cycles_of(parsed)
        gaps = [each / best - 1 for each in (listed.winner.cycles, free.winner.cycles, library)]
        met &= len(plans) >= 500 and max(gaps[:2]) <= 0.01 and free.winner.cycles <= library
        print(
            f"{parsed.name + ' ' + scenario['chip']:42} {len(plans):10} {parsed.chip.microseconds(best):8.2f}",
            *(f"{gap:+8.2%}" for gap in gaps),
            f"{listed.counts.simulated:10} {highest:19.3f}",
            flush=True,
        )
    sys.exit(not met)


def random_shape(rng, wide):
    """`wide` gives a large C with a small K, whose time is all in writing C."""
    if wide:
        m, n, k = rng.randrange(4096, 12288, 128), rng.randrange(4096, 12288, 128), rng.choice([32, 64, 128, 256])
    else:
        m, n, k = (round(2 ** rng.uniform(low, high)) for low, high in ((3, 12), (8, 13), (8, 13)))
        n, k = n // 32 * 32, k // 32 * 32
    operands = rng.choice([{"c": "float16"}, {"b": WEIGHTS}, {"a": "int8"}, {"c": "float16", "epilogue": ["swiglu"]}])
    return {"chip": rng.choice(["910B2", "910B3", "910B4", "A3", "350", "950"]), "m": m, "n": n, "k": k, **operands}


def stepped_cycles(scenario):
    return run_scenario(scenario, exact=True).cycles


@main.command()
@click.option("--count", default=20)
@click.option("--seed", default=0)
@click.option("--jobs", type=int)
def stepped(count, seed, jobs):
    """The winner, its four runners-up and the library's pick are stepped. It may lose only what tune gives up."""
    print(f"{'':42} winner us  stepped us  over best rival  over library")
    rng, met = Random(seed), True
    for index in range(count):
        scenario = random_shape(rng, wide=index % 4 == 3)
        tuning = tune(scenario, jobs=jobs)
        trials = [*tuning.trials[:CONTENDERS], tuning.library]
        with workers(jobs) as pool:
            winner, *rivals = pool.map(stepped_cycles, [trial.scenario for trial in trials])
        wins = winner <= min(rivals) * (1 + MAX_GIVEN_UP) and winner <= rivals[-1]
        met &= wins
        parsed = tuning.winner.scenario
        print(
            f"{parsed.name + ' ' + scenario['chip']:42} {tuning.time_us:9.2f} {parsed.chip.microseconds(winner):11.2f}",
            f"{winner / min(rivals) - 1:+16.2%} {winner / rivals[-1] - 1:+13.2%}",
            "" if wins else "LOSES",
            flush=True,
        )
    sys.exit(not met)


def timed(*arguments):
    """Wall seconds, CPU seconds, and the peak memory in MB of the largest process."""
    began = perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "ascend_sim", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@main.command()
def speed():
    open_schedule = ["--set", "m=4096", "--set", "n=7168", "--set", "k=8192", "--chip", "910B2"]
    cases = [
        ("tune bfloat16 4096x7168x8192", 20, ["tune", EXAMPLES / "search/decode_qkv.yaml", *open_schedule]),
        ("tune bfloat16 16x2560x5120", 5, ["tune", EXAMPLES / "search/decode_qkv.yaml"]),
        ("model Llama-3-70B", 15, ["model", EXAMPLES / "models/llama-3-70b.json"]),
        ("model Llama-3-70B TP8", 15, ["model", EXAMPLES / "models/llama-3-70b.json", "--tp", 8]),
        ("model DeepSeek-V3", 15, ["model", EXAMPLES / "models/deepseek-v3.json"]),
        ("model DeepSeek-V3 TP4 EP16", 15, ["model", EXAMPLES / "models/deepseek-v3.json", "--tp", 4, "--ep", 16]),
        ("whole step Llama-3-70B", 15, ["model", EXAMPLES / "models/llama-3-70b.json", "--input", 4096]),
        ("whole step DeepSeek-V3", 15, ["model", EXAMPLES / "models/deepseek-v3.json", "--input", 4096]),
    ]
    met = True
    for name, target, arguments in cases:
        wall, cpu, memory = timed(*arguments, "--jobs", 2)
        met &= wall < target
        print(f"{name:30} {wall:5.1f} s (target {target}), {cpu:5.1f} CPU s, {memory:4.0f} MB", flush=True)
    sys.exit(not met)


@main.command()
@click.option("--points", default=1000)
def scaling(points):
    def sweep(count, jobs):
        with TemporaryDirectory() as folder:
            grid = ["--grid", "n=2048", "--grid", "k=2048", "--grid", f"m=1..1000:{1000 // count}"]
            wall, cpu, memory = timed("sweep", *grid, "--jobs", jobs, "--out", f"{folder}/rows.csv")
        print(f"{count:5} points, --jobs {jobs}: {wall:5.1f} s, {cpu:5.1f} CPU s, {memory:4.0f} MB", flush=True)
        return wall, memory

    few, one, two = sweep(points // 10, 1), sweep(points, 1), sweep(points, 2)
    print(f"two cores are {one[0] / two[0]:.2f}x as fast; ten times the points take {one[1] / few[1]:.2f}x the memory")
    sys.exit(one[0] / two[0] < 1.7 or one[1] / few[1] > 1.25)


if __name__ == "__main__":
    main()
