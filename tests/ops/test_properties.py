from hypothesis import given

import ascend_sim as sim
from strategies import scenarios, seeded

EPILOGUES = ((), (), ("gelu",), ("dequant", "per_token_scale", "swiglu", "requant"))


@seeded(250)
@given(scenarios())
def test_a_matmul_matches_the_float64_reference(scenario):
    result = sim.run(scenario, check=True)
    assert result.check.passed, result.check
    assert not result.failed, result.findings


@seeded(100)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=EPILOGUES))
def test_every_operator_and_epilogue_matches_the_float64_reference(scenario):
    result = sim.run(scenario, check=True)
    assert result.check.passed, result.check


@seeded(60)
@given(scenarios())
def test_cycles_are_the_same_with_numerics_and_with_the_resolved_schedule(scenario):
    result = sim.run(scenario)
    assert sim.run(scenario, check=True).cycles == result.cycles
    assert sim.run(scenario | {"schedule": result.schedule}).cycles == result.cycles
