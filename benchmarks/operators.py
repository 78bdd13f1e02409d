"""CPU time to time each operator, per simulated Mmad, against a plain matmul with about as many.

Run it as `python benchmarks/operators.py [SIDE]`. It exits with 1 if a target is missed.
"""

import resource
import sys
from time import process_time

import ascend_sim as sim
from ascend_sim.isa.instructions import Mmad

MAX_RATIO, MAX_SECONDS, MAX_MB = 3, 2, 300
M = N = int(sys.argv[1]) if sys.argv[1:] else 4096
K = 4096
PLAIN = {"m": M, "n": N, "k": K}
GROUPED = {"op": "grouped_matmul", "groups": [M // 16] * 16, "n": N, "k": K}
BATCH = {"op": "batch_matmul", "batch": 16, "m": M // 4, "n": N // 4, "k": K}
INT8 = {"a": "int8", "k": 2 * K}
EXPERTS = {"op": "grouped_matmul", "groups": [1 + 37 * index % 64 for index in range(256)], "n": 4096, "k": 7168}
CASES = {
    "batch": BATCH,
    "batch, BSNGD": BATCH
    | {"batch": [1, 16, 1], "a": {"layout": "BSNGD"}, "b": {"layout": "BSNGD"}, "k": K // 2, "m": M // 2},
    "batch, reduced": BATCH | {"c": {"batch": 4}},
    "grouped": GROUPED,
    "grouped, quant": GROUPED | INT8 | {"c": "int8"},
    "grouped, dequant": GROUPED | INT8 | {"c": "float16", "epilogue": ["dequant", "per_token_scale"]},
    "grouped, antiquant": GROUPED | {"antiquant": True},
    "grouped, antiquant by strips": GROUPED | {"antiquant": True, "groups": [128] * (M // 128)},
    "antiquant": PLAIN | {"antiquant": True},
    "GELU": PLAIN | {"epilogue": "gelu"},
    "SwiGLU": PLAIN | {"epilogue": "swiglu"},
    "split-K, atomic": PLAIN | {"m": M // 2, "k": 2 * K, "schedule": {"template": "mdl", "split_k": 2}},
    "split-K, workspace": PLAIN
    | {"m": M // 2, "k": 2 * K, "schedule": {"template": "mdl", "split_k": 2, "reduce": "workspace"}},
    "MXFP4": PLAIN | {"chip": "950", "a": "mxfp4", "k": 4 * K, "b": {"transposed": True}},
}


def timed(scenario, repeats=2):
    """CPU seconds at best, and Mmads."""
    best = float("inf")
    for _ in range(repeats):
        start = process_time()
        result = sim.run(scenario)
        best = min(best, process_time() - start)
    return best, sum(times for each, times in result.program.census() if isinstance(each, Mmad))


def main():
    seconds, _ = timed(EXPERTS | {"a": "int8", "c": "float16"}, repeats=1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"256 experts: {seconds:.2f} s, {megabytes:.0f} MB")
    missed = seconds > MAX_SECONDS or megabytes > MAX_MB
    plain = {chip: timed(PLAIN | {"chip": chip}) for chip in ("A2", "950")}
    for chip, (seconds, mmads) in plain.items():
        print(f"{'plain on ' + chip:<30}{seconds:6.2f} s {mmads:8,} Mmads")
    for name, scenario in CASES.items():
        (seconds, mmads), (plain_seconds, plain_mmads) = timed(scenario), plain[scenario.get("chip", "A2")]
        ratio = seconds / mmads / (plain_seconds / plain_mmads)
        print(f"{name:<30}{seconds:6.2f} s {mmads:8,} Mmads {ratio:5.1f}x{'  missed' * (ratio > MAX_RATIO)}")
        missed |= ratio > MAX_RATIO
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
