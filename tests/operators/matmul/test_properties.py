from hypothesis import given, reject
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.runner.run import launch
from strategies import scenarios, seeded

EPILOGUES = ((), (), ("gelu",), ("dequant", "per_token_scale", "swiglu", "requant"))


@seeded(80)
@given(scenarios())
def test_a_matmul_matches_the_float64_reference(scenario):
    result = sim.run(scenario, check=True)
    assert result.check.passed, result.check
    assert not result.failed, result.findings


@seeded(50)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=EPILOGUES))
def test_every_operator_and_epilogue_matches_the_float64_reference(scenario):
    result = sim.run(scenario, check=True)
    assert result.check.passed, result.check


@seeded(20)
@given(scenarios())
def test_cycles_are_the_same_with_numerics_and_with_the_resolved_schedule(scenario):
    result = sim.run(scenario)
    assert sim.run(scenario, check=True).cycles == result.cycles
    assert sim.run(scenario | {"schedule": result.schedule}).cycles == result.cycles


@seeded(60)
@given(
    scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=EPILOGUES[:3]),
    st.sampled_from(["antiquant", "antiquant", "relu", "add", "max", "reduce", "broadcast", "ragged"]),
)
def test_every_option_is_right_and_free_of_hazards_under_any_schedule(scenario, option):
    weights = {"a": scenario["a"] | {"dtype": "float16"}, "b": scenario["b"] | {"dtype": "int8"}}
    batch = {"op": "batch_matmul", "batch": 4}
    changes = {
        "antiquant": {"antiquant": True, "bias": "float32", "c": "float32", **weights},
        "relu": {"relu": True},
        "reduce": batch | {"c": {"batch": 2}},
        "broadcast": batch | {"b": scenario["b"] | {"batch": 2}},
        "ragged": {
            "op": "grouped_matmul",
            "m": None,
            "batch": None,
            "groups": [64, 0, 128],
            "n": [64, 64, 192],
            "k": [320, 64, 64],
        },
    }.get(option, {"atomic": option})
    try:
        result = sim.run(scenario | changes, check=True)
    except sim.SimError:
        reject()
    assert result.check.passed, result.check
    assert not launch(result.program, result.hardware, "", hazards=True).failed
