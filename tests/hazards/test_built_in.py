from hypothesis import given

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hazards.check import find_hazards
from ascend_sim.ops.plan import make_plan
from ascend_sim.ops.scenario import parse_scenario
from strategies import scenarios, seeded

EPILOGUES = ((), ("gelu",), ("dequant", "per_token_scale", "swiglu", "requant"))


def findings_of(scenario):
    program, _ = make_plan(parse_scenario(scenario)).record()
    return find_hazards(program, load_chip(scenario["chip"])).findings


@seeded(100)
@given(scenarios())
def test_every_built_in_schedule_is_clean(scenario):
    assert findings_of(scenario) == []


@seeded(60)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=EPILOGUES))
def test_every_operator_and_epilogue_is_clean(scenario):
    assert findings_of(scenario) == []
