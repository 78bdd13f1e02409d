import re
from itertools import combinations, product

import pytest
import yaml
from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim import tune as tune_anywhere
from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.studies.tune import export_view as exports
from ascend_sim.studies.tune.budget import MIN_DEFAULT_BUDGET
from ascend_sim.studies.tune.outcome import rank

SMALL = {"chip": "910B3", "m": 100, "n": 300, "k": 256}
OPERATORS = [
    SMALL,
    SMALL | {"op": "batch_matmul", "batch": 3, "a": "int8", "c": "float16", "bias": "int32"},
    {"op": "grouped_matmul", "groups": [40, 0, 7], "n": 128, "k": 256, "epilogue": ["gelu"]},
    {"op": "grouped_matmul", "groups": [0, 0], "n": 128, "k": 256},
    SMALL | {"chip": "350", "a": "mxfp4_e2m1", "b": {"transposed": True}},
    SMALL | {"chip": {"extends": "310P", "clock_mhz": 900}, "n": 320},
]


def tune(scenario, **options):
    return tune_anywhere(scenario, jobs=1, **options)


def with_gain_error(percent):
    gain = {"gain": {"runs": 10, "median_percent": percent, "p90_percent": 50}} if percent else {}
    return SMALL | {"chip": {"extends": "910B3", "accuracy": gain}}


@pytest.mark.parametrize("scenario", OPERATORS)
def test_the_winner_is_right_reproducible_and_no_slower_than_the_library(scenario):
    tuning = tune(scenario, budget=10)
    pasted = sim.run(scenario | {"schedule": tuning.schedule}, check=True)
    assert pasted.check.passed
    assert pasted.cycles == tuning.winner.cycles <= sim.run(scenario).cycles == tuning.library.cycles
    assert tuning.counts.simulated <= 10
    exported = parse_scenario(yaml.safe_load(exports.scenario_yaml(tuning.winner)))
    assert exported == tuning.winner.scenario


def test_a_measurement_of_another_schedule_is_not_shown_beside_the_winner():
    assert tune(SMALL | {"measured": {"time_us": 9}}, budget=2).result.measured is None


def test_a_budget_of_one_goes_to_the_library():
    assert tune(SMALL, budget=1).schedule == sim.run(SMALL).schedule


def test_a_fifth_of_the_simulations_finds_the_exhaustive_best():
    lists = {"base_m": [32, 64, 112], "base_n": [32, 64, 128, 256], "base_k": [64, 128], "step_ka": [1, 2]}
    lists["template"] = ["mdl", "block"]
    times = [sim.run(SMALL | {"schedule": dict(zip(lists, values))}).cycles for values in product(*lists.values())]
    tuning = tune(SMALL | {"schedule": lists}, only=True, budget=len(times) // 5)
    assert min(times) <= tuning.winner.cycles <= 1.01 * min(times)
    assert sum(tuning.counts) == len(times)


def test_only_candidates_slower_than_the_top_five_are_pruned():
    scenario = {"chip": "910B3", "m": 1024, "n": 1280, "k": 1024}
    lists = {"used_core_num": [1, 2, 3, 4, 5, 10, 16, 20], "base_m": [128], "base_n": [128, 256], "step_ka": [2, 4]}
    times = [sim.run(scenario | {"schedule": dict(zip(lists, values))}).cycles for values in product(*lists.values())]
    tuning = tune(scenario | {"schedule": lists}, only=True)
    assert tuning.counts.pruned > 0 and tuning.counts.untried == 0
    assert set(sorted(times)[:5]) <= {trial.cycles for trial in tuning.trials}


@pytest.mark.parametrize(
    "fixed",
    [
        {"base_n": 48, "template": "norm", "unit_flag": False, "used_core_num": 3},
        {"l1_tile": [64, 128, 128], "l1a_stages": 1, "order": "n_first"},
        {"depth_a1": 2, "step_kb": 2, "db_l0a": 1, "split_k": 2},
        {"mix_mode": True, "single_core_m": 64},
    ],
)
def test_fixed_values_never_change(fixed):
    tuning = tune(SMALL | {"schedule": fixed}, budget=12)
    assert len(tuning.trials) > 1
    for trial in tuning.trials:
        assert {key: trial.schedule[key] for key in fixed} == fixed
    assert tuning.winner.cycles <= sim.run(SMALL | {"schedule": fixed}).cycles


def test_lists_hold_in_any_spelling_and_for_tiles():
    tiles = [[64, 64, 128], [32, 128, 256]]
    tuning = tune(SMALL | {"schedule": {"L1Tile": tiles}}, allow={"Order": ["N_FIRST"]}, budget=8)
    assert all(each.schedule["l1_tile"] in tiles and each.schedule["order"] == "n_first" for each in tuning.trials)


def test_bypass_is_searched_when_it_is_listed():
    tuning = tune(SMALL, allow={"l2_bypass": ["none", "b"]}, only=True)
    assert tuning.counts.simulated == 2
    exported = yaml.safe_load(exports.scenario_yaml(tune(SMALL, allow={"l2_bypass": "b"}, only=True).winner))
    assert exported["b"]["l2"] == "bypass"


@pytest.mark.parametrize(
    ("schedule", "nearest"),
    [
        ({"base_m": 256, "base_n": [256, 512]}, r"break L0C\n.*\n.*choice is base_n = 128$"),
        ({"l1_tile": [128, 256, 1024], "l1a_stages": 2, "l1b_stages": 2}, r"(?s)break L1.*l1_tile = \[128, 256, 3"),
        ({"handoff": "ub"}, r"(?s)break CHIP.*choice is no handoff"),
    ],
)
def test_when_nothing_is_legal_it_says_why_and_what_is(schedule, nearest):
    with pytest.raises(SimError, match=nearest):
        tune({"chip": "A2", "m": 4096, "n": 4096, "k": 4096, "schedule": schedule})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allow": {"base_q": [16]}}, "unknown key"),
        ({"allow": {"base_n": []}}, "needs 1 to"),
        ({"allow": {"base_n": ["wide"]}}, "base_n"),
        ({"allow": {"base_m": [16, 32]}}, "fixed at 64"),
        ({"only": True}, "no list"),
        ({"budget": 0}, "budget: 0"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(SimError, match=message):
        tune(SMALL | {"schedule": {"base_m": 64}}, **options)


def test_ties_follow_the_measured_error():
    unmeasured, wide = (tune(with_gain_error(percent), budget=8) for percent in (None, 500))
    assert not any(map(unmeasured.ties, unmeasured.trials))
    assert "has not been measured" in str(unmeasured)
    assert all(map(wide.ties, wide.trials))
    assert "\n2=" in str(wide)


def test_a_validated_schedule_wins_a_near_tie_but_not_a_clear_loss():
    usual, odd = (tune(SMALL, allow={"base_n": size}, only=True).winner for size in (128, 80))
    usual = usual._replace(tiling=replace(usual.tiling, base_m=64))
    odd = odd._replace(cycles=10_000)
    assert rank([odd, usual._replace(cycles=10_020)], None)[0].tiling.base_n == 128
    assert rank([odd, usual._replace(cycles=10_020)], 10_010)[0].tiling.base_n == 80
    assert rank([odd, usual._replace(cycles=10_200)], None)[0].tiling.base_n == 80


def test_the_top_five_differ_in_tile_or_in_the_split_of_k():
    tuning = tune({"chip": "910B3", "m": 512, "n": 768, "k": 1024}, budget=32)
    top = tuning.top(5)
    assert len(top) == 5 and top[0] is tuning.winner
    for one, other in combinations(top, 2):
        ratios = [one.schedule.get(key, 1) / other.schedule.get(key, 1) for key in ("base_m", "base_n", "split_k")]
        assert max(*ratios, 1 / min(ratios)) >= 1.5
    assert [line.split()[1] for line in str(tuning).splitlines() if re.match(r"\d=?  ", line)] == [
        f"{each.time_us:.2f}" for each in top
    ]


def test_the_gain_has_the_range_of_both_errors_and_calls_its_baseline_a_guess():
    errors = {"library": 10, "library_v2": 40, "known_tilings": 30}
    accuracy = {kind: {"runs": 9, "median_percent": 1, "p90_percent": p90} for kind, p90 in errors.items()}
    tuning = tune(SMALL | {"chip": {"extends": "910B3", "accuracy": accuracy}}, budget=4)
    ratio = tuning.library.cycles / tuning.winner.cycles
    assert tuning.gain == (ratio, pytest.approx((ratio / 1.5, ratio * 1.5)))
    said = " ".join(str(tuning).split())
    assert f"{ratio / 1.5:.2f}x to {ratio * 1.5:.2f}x" in said and "baseline is a guess" in said
    assert tune(with_gain_error(None), budget=1).gain.range is None


def test_a_better_layout_is_named_before_the_gain():
    scenario = {"chip": "910B3", "m": 16, "n": 1536, "k": 7168, "a": "int8", "c": "float16", "cache": "warm_a"}
    tuning = tune(scenario, budget=8)
    better, said = tuning.layout.trial, " ".join(str(tuning).split())
    assert better.scenario.b.format == "NZ" and better.cycles < tuning.winner.cycles
    assert sim.run(scenario | {"b": {"format": "NZ"}, "schedule": better.schedule}).cycles == better.cycles
    assert said.index("--set b.format=NZ") < said.index("library's speed")
    assert max(map(len, str(tuning).splitlines())) <= 80
    assert tune(scenario | {"b": {"format": "NZ"}}, budget=2).layout is None


def test_bypass_is_advised_only_if_it_is_faster():
    chip = {"extends": "910B3", "l2_bytes": 2**21}
    scenario = {"chip": chip, "m": 128, "n": 8192, "k": 4096, "cache": "warm_a", "b": {"transposed": True}}
    tuning = tune(scenario, allow={"base_n": [128]}, only=True)
    bypassed = sim.run(scenario | {"b": {"transposed": True, "l2": "bypass"}, "schedule": tuning.schedule})
    assert (tuning.bypassing or tuning.winner).cycles == min(bypassed.cycles, tuning.winner.cycles)


def test_the_default_budget_shrinks_when_runs_are_slow_and_a_given_one_does_not(monkeypatch):
    monkeypatch.setattr("ascend_sim.studies.tune.budget.DEFAULT_EFFORT", 0.01)
    short, asked = tune(SMALL), tune(SMALL, budget=MIN_DEFAULT_BUDGET + 2)
    assert (short.counts.simulated, short.cut_short) == (MIN_DEFAULT_BUDGET, True)
    assert "--budget 96 goes on" in " ".join(str(short).split())
    assert (asked.counts.simulated, asked.cut_short) == (MIN_DEFAULT_BUDGET + 2, False)
    assert short.winner.cycles == sim.run(SMALL | {"schedule": short.schedule}, exact=True).cycles


def test_schedule_best_runs_the_winner():
    scenario = {"m": 16, "n": 64, "k": 64}
    assert sim.run(scenario | {"schedule": "best"}).schedule == tune(scenario).schedule


def test_exact_steps_the_candidates_the_library_and_the_result():
    scenario = {"m": 2048, "n": 2048, "k": 8192, "schedule": {"base_n": [256]}}
    tuning = tune_anywhere(scenario, only=True, exact=True, jobs=1)
    assert not tuning.result.replayed and tuning.result.as_dict()["skipped"] == 0
    assert tuning.result.cycles == tuning.winner.cycles
    assert tuning.library.cycles == sim.run(scenario | {"schedule": "library"}, exact=True).cycles
