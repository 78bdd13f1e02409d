"""Sum 2 to 8 products in L0C and on the vector unit, and print what L0C saves.

The two kernels are those of a built-in claim, in ascend_sim/studies/claims/kernels/l0c_accumulation.py.
"""

import ascend_sim as sim

print("chip   terms  on vector     in L0C  speed-up  GM transfers")
for verdict in sim.check_claims(only="l0c-accumulation-32"):
    assert verdict.status == "holds"  # it is faster, and the two sums are equal
    slow, fast = verdict.baseline, verdict.variant
    print(
        f"{verdict.chip.removeprefix('Ascend'):8} {verdict.parameters['terms']:3}"
        f" {slow['time_us']:7.2f} us {fast['time_us']:7.2f} us {verdict.speedup:8.2f}x"
        f"  {slow['transfers.gm']} -> {fast['transfers.gm']}"
    )
