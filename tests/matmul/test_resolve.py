"""Any schedule is refused with values that fit, or is kept as given and computes the right C."""

import re

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.matmul.rules import IllegalSchedule
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario
from strategies import scenarios, seeded

CHOICES = {
    "template": ["mdl", "special_mdl", "ib_share", "basic_block", "nbuffer33"],
    "single_core_m": [7, 50, 2**39],
    "single_core_n": [24, 64, 100],
    "single_core_k": [50, 64, 192],
    "base_k": [32, 64],
    "step_m": [2, 3],
    "depth_b1": [1, 3, 8],
    "order_window": [2**39],
    "l2_split_n": [2, 2**39],
    "tail_split": ["auto", [3, 2]],
    "split_k": [2, 3],
    "reduce": ["workspace"],
    "repack": ["a", "b"],
    "ib_share": ["a", "both"],
}
SETTINGS = [(key, value) for key, values in CHOICES.items() for value in values]
LARGE = {"m": 4096, "n": 4096, "k": 8192, "bias": "float32"}


def resolved(scenario, schedule):
    return make_plan(parse_scenario(scenario | {"schedule": schedule})).tiling


@seeded(25)
@given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul")), st.lists(st.sampled_from(SETTINGS), max_size=4))
def test_what_resolves_keeps_its_values_pastes_back_and_is_right(scenario, settings):
    schedule = dict(settings)
    try:
        tiling = resolved(scenario, schedule)
    except sim.SimError:
        reject()
    result = sim.run(scenario | {"schedule": schedule}, check=True)
    assert result.check.passed
    assert result.schedule | schedule == result.schedule
    assert resolved(scenario, result.schedule) == tiling


def test_four_stages_under_mdl_are_two_buffers_in_either_spelling():
    tiling = resolved(LARGE, {"template": "mdl", "l1b_stages": 4})
    assert tiling.l1_stages == (2, 2)
    assert resolved(LARGE, tiling.as_mapping()) == tiling


def following(schedule, advice):
    changed = dict(schedule)
    for key, axis, value in re.findall(r"(\w+)(?: ([mnk]))? <?= (\d+)", advice):
        changed[key] = [int(value) if x == axis else old for x, old in zip("mnk", changed[key])] if axis else int(value)
    return changed


BASE = {"base_m": 128, "base_n": 256, "base_k": 64}


@pytest.mark.parametrize(
    ("rule", "schedule"),
    [
        ("L0B", BASE | {"base_k": 256}),
        ("L0B", {"l1_tile": [128, 256, 256], "l0_tile": [128, 256, 256]}),
        ("L0C", {"l1_tile": [256, 256, 128], "l0_tile": [64, 64, 64]}),
        ("L0C", BASE | {"template": "special_mdl", "base_n": 128, "base_m": 256}),
        ("BT", BASE | {"template": "special_mdl", "base_m": 16}),
        ("BT", {"l1_tile": [16, 512, 64], "l0_tile": [16, 128, 64]}),
        ("L1", BASE | {"depth_a1": 1, "depth_b1": 64}),
        ("L1", BASE | {"template": "mdl", "step_ka": 16, "step_kb": 16, "depth_a1": 32, "depth_b1": 32}),
        ("L1", {"l1_tile": [128, 256, 1024], "l0_tile": [128, 256, 64]}),
    ],
)
def test_every_value_that_a_refusal_offers_fits(rule, schedule):
    with pytest.raises(IllegalSchedule) as refusal:
        resolved(LARGE, schedule)
    (message,) = (each.message for each in refusal.value.violations if each.rule == rule)
    for advice in message.partition("fits with ")[2].split(" or "):
        changed = following(schedule, advice)
        assert resolved(LARGE, changed).as_mapping().items() >= changed.items()


def test_a_vector_of_ragged_length_is_never_repacked():
    gemv = {"m": 1, "n": 512, "k": 101, "a": {"dtype": "float16", "format": "VECTOR"}}
    assert sim.run(gemv, check=True).check.passed
    with pytest.raises(IllegalSchedule, match="GEMV: repack: both"):
        resolved(gemv, {"repack": "both"})


def test_column_major_int4_weights_need_an_even_k_and_take_an_odd_n():
    weights = {"chip": "950", "m": 16, "antiquant": True, "b": {"dtype": "int4", "format": "COLUMN_MAJOR"}}
    assert sim.run(weights | {"n": 9, "k": 34}, check=True).check.passed
    with pytest.raises(sim.SimError, match="two to a byte"):
        sim.run(weights | {"n": 10, "k": 33})


def test_a_step_whose_resolved_sizes_could_not_be_given_again_is_refused():
    with pytest.raises(IllegalSchedule, match="use smaller steps"):
        resolved(LARGE, BASE | {"step_m": 2**39, "depth_a1": 8})
