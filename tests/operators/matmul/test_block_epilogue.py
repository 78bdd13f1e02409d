"""Epilogues under `template: block`, which follow CATLASS."""

import pytest

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip

A2 = load_chip("A2")
SCALED = {"m": 100, "n": 304, "k": 512, "a": "int8", "c": "float16", "epilogue": ["dequant", "per_token_scale"]}
TILE = {"base_m": 64, "base_n": 128, "base_k": 64}


def added_cycles(schedule, **changes):
    scenario = SCALED | {"schedule": TILE | schedule}
    return sim.run(scenario, chip={"extends": "A2", **changes}).cycles - sim.run(scenario, chip="A2").cycles


def test_only_the_matmul_api_pays_for_the_vector_library():
    dearer = {"scalar_cycles": {"scaling": 1000}}
    assert added_cycles({"template": "block"}, **dearer) == 0 < added_cycles({"template": "mdl"}, **dearer)


@pytest.mark.parametrize(("template", "barriers"), [("mdl", 1), ("block", 2)])
def test_split_k_adds_up_behind_a_barrier_of_its_own(template, barriers):
    schedule = {"template": template, "split_k": 4, "reduce": "workspace"}
    added = added_cycles(schedule, all_core_sync_cycles=A2.all_core_sync_cycles + 10_000)
    assert added == pytest.approx(barriers * 10_000, abs=1000)


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize("epilogue", [["dequant", "per_token_scale"], ["dequant", "swiglu"]])
def test_the_two_passes_give_the_reference(chip, epilogue):
    schedule = TILE | {"template": "block", "split_k": 3, "reduce": "workspace"}
    result = sim.run(SCALED | {"n": 320, "epilogue": epilogue, "schedule": schedule}, chip=chip, check=True)
    assert result.check.passed and not result.failed
