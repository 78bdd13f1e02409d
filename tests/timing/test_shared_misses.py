"""Cores that ask for the same lines while those are on their way from DRAM."""

import pytest

import ascend_sim as sim

A_KB = 64
CYCLES_PER_KB = 50


def cycles(cores, cache, per_kb):
    """Each core has one tile, and all start on the same A."""
    schedule = {"l1_tile": [128, 16, 256], "used_core_num": cores}
    scenario = {"m": 128, "n": 16 * cores, "k": 256, "b": {"transposed": True}, "cache": cache, "schedule": schedule}
    return sim.run(scenario, chip={"extends": "A2", "shared_miss_cycles_per_kb": per_kb}).cycles


@pytest.mark.parametrize(("cores", "cache", "turns"), [(1, "cold", 0), (2, "cold", 1), (8, "cold", 7), (8, "warm", 0)])
def test_each_further_core_waits_one_more_turn(cores, cache, turns):
    added = cycles(cores, cache, 2 * CYCLES_PER_KB) - cycles(cores, cache, CYCLES_PER_KB)
    assert added == pytest.approx(turns * A_KB * CYCLES_PER_KB, rel=0.02)
