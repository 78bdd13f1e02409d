from hypothesis import given

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hazards.check import find_hazards
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario
from strategies import scenarios, seeded

EPILOGUES = ((), ("gelu",), ("dequant", "per_token_scale", "swiglu", "requant"))


def findings_of(scenario):
    program, _ = make_plan(parse_scenario(scenario)).record()
    return find_hazards(program, load_chip(scenario["chip"])).findings


@seeded(80)
@given(scenarios())
def test_every_built_in_schedule_is_clean(scenario):
    assert findings_of(scenario) == []


@seeded(50)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=EPILOGUES))
def test_every_operator_and_epilogue_is_clean(scenario):
    assert findings_of(scenario) == []


def test_slices_of_k_on_one_core_are_ordered_when_they_use_different_accumulators():
    schedule = {"base_m": 64, "base_n": 64, "base_k": 64, "single_core_k": 64, "split_k": 1, "db_l0c": 2}
    scenario = {"chip": "A2", "m": 64, "n": 64, "k": 128, "a": "float16", "b": "float16"}
    assert findings_of(scenario | {"schedule": schedule | {"used_core_num": 1, "unit_flag": False}}) == []
