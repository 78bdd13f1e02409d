from random import Random

import pytest
from hypothesis import given

from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.operators.matmul.search.bounds import Bounds
from ascend_sim.operators.matmul.search.estimates import Estimates
from ascend_sim.operators.matmul.search.shares import Shares
from ascend_sim.operators.run import run_scenario
from strategies import scenarios, seeded

ROUTES = {
    "direct": [
        {},
        {"schedule": {"split_k": 2, "reduce": "atomic"}},
        {"antiquant": True},
        {"schedule": {"repack": "b"}},
    ],
    "handoff": [{"epilogue": ["gelu"]}, {"a": "int8", "epilogue": ["dequant", "per_token_scale"], "c": "float16"}],
    "workspace": [
        {"epilogue": ["swiglu"], "c": "float16"},
        {"schedule": {"split_k": 3, "reduce": "workspace"}},
        {"schedule": {"single_core_k": 256, "split_k": 1}, "c": "float16"},
        {"schedule": {"mix_mode": True}, "epilogue": ["relu"]},
    ],
}


def over_stepped(mapping):
    """The bound and the estimate, as shares of the stepped time."""
    scenario = parse_scenario(mapping)
    plan, cycles = make_plan(scenario), run_scenario(scenario, exact=True).cycles
    dealt = Shares(plan.workload).of(plan)
    return Bounds(plan.workload).cycles(plan.tiling, dealt) / cycles, Estimates(plan.workload).cycles(
        plan, dealt
    ) / cycles


@seeded(60)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=((), (), ("gelu",))))
def test_no_small_run_beats_its_bound(mapping):
    assert over_stepped(mapping)[0] <= 1


@pytest.mark.parametrize("route", ROUTES)
def test_no_run_of_a_real_size_beats_its_bound(route):
    rng, shares = Random(route), []
    while len(shares) < 8:
        m, n, k = rng.choice([(2048, 2048, 1024), (32, 8192, 4096), (3072, 3072, 96), (512, 768, 8192)])
        m, n, k = (rng.randrange(size // 2, size + 1, 16) for size in (m, n, k))
        rows = rng.choice(
            [
                {"m": m},
                {"op": "batch_matmul", "batch": 2, "m": m // 2},
                {"op": "grouped_matmul", "groups": [m // 2, 0, 9]},
            ]
        )
        # A small L2 makes C, and inputs that start warm, outgrow it.
        chip = {"extends": rng.choice(["910B2", "910B4", "950", "310P"]), **rng.choice([{}, {"l2_bytes": 2**23}])}
        mapping = {"chip": chip, "n": n, "k": k, "cache": rng.choice(["cold", "warm", "warm_a"]), **rows}
        mapping |= rng.choice(ROUTES[route])
        try:
            taken = make_plan(parse_scenario(mapping)).route.kind
        except SimError:
            continue
        if taken == route:
            shares.append(over_stepped(mapping)[0])
            assert shares[-1] <= 1, mapping
    assert max(shares) > 0.5


@pytest.mark.parametrize(
    "mapping",
    [
        {"m": 2048, "n": 3072, "k": 4096},
        {"m": 16, "n": 6144, "k": 4096, "b": {"transposed": True}},
        {"m": 16, "n": 6144, "k": 4096, "b": {"l2": "bypass"}},
        {"m": 12288, "n": 12288, "k": 32, "chip": "950"},
    ],
)
def test_the_bound_is_close_where_the_cube_or_dram_is_the_limit(mapping):
    assert 0.7 < over_stepped(mapping)[0] <= 1


@pytest.mark.parametrize(
    "mapping",
    [
        {"m": 1024, "n": 1024, "k": 2048, "schedule": {"template": "norm", "base_m": 64, "base_n": 64, "base_k": 64}},
        {"m": 2560, "n": 2560, "k": 256, "schedule": {"template": "block", "base_m": 64, "base_n": 64}},
        {"op": "batch_matmul", "batch": 48, "m": 16, "n": 256, "k": 4096, "b": {"batch": 1}},
        {"m": 2048, "n": 4096, "k": 1024, "c": "float16", "epilogue": ["swiglu"]},
    ],
)
def test_the_estimate_is_close_enough_to_rank_with(mapping):
    assert 0.55 < over_stepped(mapping)[1] < 1.02
