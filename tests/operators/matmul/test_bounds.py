import pytest
from hypothesis import given

from ascend_sim.operators.matmul.bounds import Bounds
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.run import run_scenario
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.studies.tune.search import BOUND_SLACK
from strategies import scenarios, seeded


def bound_over_time(mapping):
    scenario = parse_scenario(mapping)
    return Bounds(scenario).cycles(make_plan(scenario)) / run_scenario(scenario).cycles


@seeded(60)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=((), (), ("gelu",))))
def test_no_run_beats_its_bound(mapping):
    assert bound_over_time(mapping) * BOUND_SLACK <= 1


@pytest.mark.parametrize(
    "mapping",
    [
        {"m": 2048, "n": 3072, "k": 4096},
        {"m": 16, "n": 6144, "k": 4096, "b": {"transposed": True}},
        {"m": 16, "n": 6144, "k": 4096, "b": {"l2": "bypass"}},
        {"m": 1024, "n": 1024, "k": 2048, "schedule": {"template": "norm", "base_m": 64, "base_n": 64, "base_k": 64}},
        {"m": 2560, "n": 2560, "k": 256, "schedule": {"template": "block", "base_m": 64, "base_n": 64}},
        {"op": "batch_matmul", "batch": 48, "m": 16, "n": 256, "k": 4096, "b": {"batch": 1}},
    ],
)
def test_the_bound_is_close_enough_to_prune_with(mapping):
    assert 0.55 < bound_over_time(mapping) <= 1 / BOUND_SLACK


@pytest.mark.parametrize(("chip", "m", "n", "k"), [("310P", 1160, 2984, 881), ("A2", 1254, 2608, 1209)])
def test_inputs_repacked_to_fractals_do_not_beat_the_bound(chip, m, n, k):
    schedule = {"template": "block", "base_m": 64, "base_n": 32, "base_k": 64, "repack": "both"}
    assert bound_over_time({"chip": chip, "m": m, "n": n, "k": k, "schedule": schedule}) * BOUND_SLACK <= 1
