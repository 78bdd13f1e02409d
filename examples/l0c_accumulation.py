"""Sum 2 to 8 products in L0C and on the vector unit, and print what L0C saves.

The two kernels are in ascend_sim/studies/claims/kernels/l0c_accumulation.py, where `ascend-sim claims` finds them too.
"""

import numpy as np

from ascend_sim import asc
from ascend_sim.hardware.units import Space
from ascend_sim.studies.claims.kernels.l0c_accumulation import sum_in_l0c, sum_on_vector
from ascend_sim.studies.claims.kernels.tile import operands

_, a, b = operands(32, 32, 32)
product = a.astype(np.float64) @ b.astype(np.float64)

print("chip  terms  on vector     in L0C  speed-up  GM transfers")
for chip in ("A2", "A3", "350", "310P"):
    for terms in (2, 4, 8):
        with asc.simulate(chip) as simulation:
            for kernel in (sum_on_vector, sum_in_l0c):
                np.testing.assert_allclose(kernel(32, 32, 32, terms), terms * product, atol=1e-4)
        slow, fast = simulation.results
        before, after = (
            sum(moved.transfers for ends, moved in result.moved.items() if Space.GM in ends) for result in (slow, fast)
        )
        print(
            f"{chip:5} {terms:5} {slow.time_us:7.2f} us {fast.time_us:7.2f} us"
            f" {slow.time_us / fast.time_us:8.2f}x  {before} -> {after}"
        )
