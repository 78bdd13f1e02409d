"""What timing attention costs, and how far its skip is from booking every transfer. Each row is a fresh process.

python benchmarks/attention.py
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from time import process_time

import ascend_sim as sim
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.workload import Workload

DECODE = {"batch": 64, "q_len": 1, "kv_len": 4096, "page_size": 128}
CASES = {
    "causal prefill, 32 heads x 8192": {"q_len": 8192, "causal": True},
    "decode, 64 x 4096, 8 KV heads": DECODE | {"kv_heads": 8},
    "decode, 64 x 4096, 32 KV heads": DECODE,
}


def measure(case):
    name, chip = case
    start = process_time()
    result = sim.run({"op": "attention", "chip": chip, "heads": 32, "head_dim": 128} | CASES[name])
    seconds, megabytes = process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    whole = replay(Workload(result.program, result.hardware), FOREVER)
    error = result.timeline.cycles / whole.cycles - 1
    return f"{name:34}{chip:5}{seconds:5.2f} s {megabytes:4} MB  {result.skipped:4.0%} skipped  {error:+.2%}"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, product(CASES, ("A2", "950"))):
            print(row, flush=True)
