"""Small runs for the report's tests."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc

EXAMPLES = Path(__file__).parents[1] / "examples"
NAME = "</script><script>window.ran = 1</script><a id='injected'>=1+1</a><!--"
TINY = {"m": 64, "n": 64, "k": 64}


def launches(script, chip="A2"):
    with bound_as_asc(), asc.simulate(chip) as simulation:
        runpy.run_path(str(script), run_name="__main__")
    return simulation.results


def relu(fixed, script=EXAMPLES / "broken_kernel.py"):
    """The example's kernel, with its race or without."""
    with bound_as_asc(), asc.simulate() as simulation:
        names = runpy.run_path(str(script))
        x = np.ones(names["BLOCKS"] * names["TILES"] * names["TILE"], np.float32)
        names["relu"][names["BLOCKS"]](x, np.zeros_like(x), fixed)
    return simulation.results[0]


def line_of(code, script=EXAMPLES / "broken_kernel.py"):
    return next(number for number, line in enumerate(script.read_text().splitlines(), start=1) if code in line)


@cache
def large():
    return sim.run({"m": 8192, "n": 8192, "k": 8192})
