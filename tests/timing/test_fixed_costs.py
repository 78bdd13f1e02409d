"""Launch and start-up: what each depends on, and where it shows."""

from pathlib import Path

import pytest
import yaml

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip

A2 = load_chip("A2")
ONE_TILE = {"m": 64, "n": 64, "k": 64}
STORED = Path(__file__).parents[1] / "studies" / "stored" / "chip_format_1.yaml"


def longer(scenario, **changes):
    """Cycles that the changes add to the task, and to the core."""
    before, after = sim.run(scenario, chip="A2"), sim.run(scenario, chip={"extends": "A2", **changes})
    return after.cycles - before.cycles, round((after.core_time_us - before.core_time_us) * A2.clock_mhz)


@pytest.mark.parametrize(
    ("scenario", "cores"),
    [
        ({"op": "add", "dtype": "float16", "rows": 1, "columns": 64}, 1),
        (ONE_TILE | {"schedule": {"template": "mdl", "single_core_m": 32, "single_core_n": 64}}, 2),
        (ONE_TILE | {"schedule": {"l1_tile": [64, 64, 64], "used_core_num": 5}}, 5),
        (ONE_TILE | {"schedule": {"l1_tile": [64, 64, 64], "used_core_num": 5}, "epilogue": ["gelu"]}, 15),
    ],
)
def test_every_launched_core_delays_the_start(scenario, cores):
    assert longer(scenario, start_per_core_cycles=A2.start_per_core_cycles + 100) == (100 * cores, 100 * cores)


def test_a_mixed_start_is_the_cores_time_and_the_launch_is_not():
    slower = {"mixed_start_cycles": A2.mixed_start_cycles + 500}
    assert longer(ONE_TILE, **slower) == (0, 0)
    assert longer(ONE_TILE | {"epilogue": ["gelu"]}, **slower) == (500, 500)
    assert longer(ONE_TILE, launch_us=A2.launch_us + 1) == (A2.clock_mhz, 0)


def test_the_state_of_the_cache_moves_no_fixed_cost():
    cold, warm = (sim.run(ONE_TILE | {"cache": cache}) for cache in ("cold", "warm"))
    assert cold.scalar_us == warm.scalar_us and cold.cycles > warm.cycles


def test_a_stored_chip_keeps_the_fixed_costs_of_a_cold_launch_on_all_cores():
    old, chip = yaml.safe_load(STORED.read_text()), load_chip(STORED)
    mixed_us = old["mixed_launch_us"] + old["cube_cores"] * old["mixed_launch_per_core_us"]
    assert chip.scalar_cycles["kernel_start"] == old["scalar_cycles"]["kernel_start"] + old["cold_start_cycles"]
    assert chip.microseconds(chip.mixed_start_cycles) == pytest.approx(mixed_us, abs=1e-3)
    assert chip.start_per_core_cycles == chip.scalar_cycles["block_init"] == chip.scalar_cycles["library_start"] == 0


def test_the_old_names_still_change_a_built_in_chip():
    chip = load_chip({"extends": "A2", "cold_start_cycles": 70, "mixed_launch_us": 2})
    assert chip.scalar_cycles["kernel_start"] == A2.scalar_cycles["kernel_start"] + 70
    assert chip.mixed_start_cycles == 2 * A2.clock_mhz


def test_a_cube_core_that_serves_two_vector_cores_fetches_the_matmul_code_once():
    schedule = {"template": "norm", "mix_mode": True, "used_core_num": 2, "single_core_m": 32, "single_core_n": 64}
    slower = {"matmul_init": A2.scalar_cycles["matmul_init"] + 1000}
    assert longer(ONE_TILE | {"schedule": schedule}, scalar_cycles=slower) == (1000, 1000)
