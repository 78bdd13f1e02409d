"""Where the CPU time of a C++ program's launches goes. The arguments are those of `ascend-sim exec`.

python benchmarks/cpp.py examples/cpp/vector_add.asc --no-numerics

Run it twice, so that the build is cached. Recording includes the kernel's own code, in the child process.
"""

import os
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ascend_sim.cli import main
from ascend_sim.cpp.launch import KernelLaunch
from ascend_sim.hazards import check
from ascend_sim.runner import run

seconds = Counter()
instructions = 0


def children_seconds():
    pids = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids) / 1e9


def measure(owner, name, label):
    function = getattr(owner, name)

    def measured(*arguments, **keywords):
        global instructions
        start = time.process_time() + children_seconds()
        value = function(*arguments, **keywords)
        seconds[label] += time.process_time() + children_seconds() - start
        instructions += value.program.length if label == "launches" else 0
        return value

    setattr(owner, name, measured)


measure(KernelLaunch, "run", "launches")
measure(KernelLaunch, "_record", "recording")
measure(run, "simulate", "timing")
measure(check, "find_hazards", "hazards")
sys.argv[1:1] = ["exec"]
with suppress(SystemExit):
    main()
seconds["numerics and the rest"] = 2 * seconds["launches"] - seconds.total()
seconds["whole command"] = sum(os.times()[:4])
print(f"\n{instructions:,} instructions")
for label, each in seconds.items():
    print(f"{label:22} {each:6.2f} s")
