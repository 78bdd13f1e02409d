"""The three ways of multiplying by integer weights."""

import random

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Mmad, Move
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.runner.run import launch

CHIPS = {"msd": "A2", "l1": "950", "gm": "A2"}


def drawn(mode, seed):
    """A legal scenario with awkward sizes."""
    draw = random.Random(seed).choice
    b, nz, size = draw(["int8", "int4"]), draw([False, False, True]), draw([None, None, 64, 192])
    unit = 64 if nz else 2
    n, k = unit * draw([1, 3, 5] if nz else [3, 40, 171]), size * draw([1, 3, 11]) if size else unit * draw([1, 37])
    rows = draw([{"m": 1}, {"m": 37}, {"op": "grouped_matmul", "groups": [3, 0, 18]}])
    schedule = {"antiquant_mode": mode, "template": draw(["mdl", "block"]), "base_m": 32, "base_n": 64, "base_k": 64}
    schedule |= {"step_ka": 1, "step_kb": 1, "used_core_num": draw([1, 3]), "preload": draw([False, True])}
    if k > 1024 and not size:
        schedule |= {"single_core_k": 384, "split_k": draw([1, 2])}
    a = draw(["float16", "bfloat16"])
    return rows | {
        "chip": CHIPS[mode], "n": n, "k": k if size or nz else k * draw([1, 21]), "a": a, "c": draw([a, "float32"]),
        "b": {"dtype": b, "transposed": draw([False, True]), "format": "NZ" if nz else "ND"},
        "bias": draw([None, "float32"]), "antiquant": True, "antiquant_group_size": size, "schedule": schedule,
    }  # fmt: skip


@pytest.mark.parametrize("mode", ["msd", "l1"])
@pytest.mark.parametrize("seed", range(25))
def test_any_shape_is_right_and_free_of_hazards(mode, seed):
    result = sim.run(drawn(mode, seed), check=True)
    assert result.check.passed
    assert not [
        each for each in launch(result.program, result.hardware, "", hazards=True).findings if each.severity != "note"
    ]


@pytest.mark.parametrize(("chip", "keys", "variant"), [
    ("A2", {"m": 64}, "MSD"),
    ("A2", {"m": 65}, "small shape"),
    ("A2", {"m": 8, "k": 1000}, "small shape"),
    ("A2", {"m": 8, "b": "int4"}, "small shape"),
    ("A2", {"m": 8, "b": {"dtype": "int4", "transposed": True}}, "MSD"),
    ("A2", {"m": 16, "b": "int4", "antiquant_group_size": 128}, "MSD"),
    ("A2", {"m": 17, "b": "int4", "antiquant_group_size": 128}, "small shape"),
    ("A2", {"m": 8, "antiquant_group_size": 128}, "small shape"),
    ("A2", {"op": "grouped_matmul", "groups": [100, 28]}, "MSD"),
    ("A2", {"op": "grouped_matmul", "groups": [100, 29]}, "grouped"),
    ("950", {"m": 1}, "weights through L1"),
    ("950", {"m": 4096, "b": "int4", "antiquant_group_size": 32}, "weights through L1"),
    ("950", {"op": "grouped_matmul", "groups": [100, 29]}, "weights through L1"),
    ("950", {"m": 1, "epilogue": "gelu"}, "small shape"),
    ("310P", {"m": 1}, "small shape"),
])  # fmt: skip
def test_the_librarys_choice(chip, keys, variant):
    assert make_plan(parse_scenario({"chip": chip, "n": 1024, "k": 1024, "antiquant": True} | keys)).variant == variant


@pytest.mark.parametrize("mode", ["msd", "l1"])
def test_no_wide_copy_of_the_weights_goes_through_global_memory(mode):
    n, k = 2048, 4096
    result = sim.run({"chip": CHIPS[mode], "m": 4, "n": n, "k": k, "antiquant": True})
    census = list(result.program.census())
    moves = [(each, times) for each, times in census if isinstance(each, Move) and each.dst.space is Space.GM]
    assert sum(times * each.dst.dtype.bytes_of(each.dst.rows * each.dst.cols) for each, times in moves) < n * k / 50
    assert {each.dtype.name for each, _ in census if isinstance(each, Mmad)} == {"int8" if mode == "msd" else "float16"}


@pytest.mark.parametrize(("weights", "error"), [("int8", 2**-14), ("int4", 2**-10)])
def test_msd_keeps_each_row_to_its_own_size(weights, error):
    """A row of zeros, a tiny one and a huge one, across two slices of K."""
    rng, k = np.random.default_rng(0), 9216
    a = (rng.uniform(-1, 1, (3, k)) * [[0], [2**-10], [2**12]]).astype(np.float16)
    b, scale, offset = rng.integers(-8, 8, (64, k)), np.full(64, 0.25), np.full(64, 1.5)
    scenario = {"m": 3, "n": 64, "k": k, "b": {"dtype": weights, "transposed": True}, "antiquant": True}
    result = sim.run(scenario, inputs={"a": a, "b": b, "antiquant_scale": scale, "antiquant_offset": offset})
    expected = a.astype(float) @ ((b + 1.5) * 0.25).T
    assert result.summary.variant == "MSD"
    assert (np.abs(result.output - expected).max(axis=1) <= error * np.abs(expected).max(axis=1)).all()


@pytest.mark.parametrize(("keys", "schedule", "message"), [
    ({"antiquant": False}, {"antiquant_mode": "gm"}, "is for antiquant: true"),
    ({}, {"antiquant_mode": "l1", "template": "mdl"}, "cannot fill L1"),
    ({"chip": "950"}, {"antiquant_mode": "l1", "template": "norm"}, "template: norm"),
    ({"chip": "950", "b": "int4"}, {"antiquant_mode": "msd"}, "int4 on"),
    ({"relu": True}, {"antiquant_mode": "msd"}, "relu"),
    ({"antiquant_group_size": 96}, {"antiquant_mode": "msd"}, "do not divide K"),
    ({"antiquant_group_size": 64}, {"antiquant_mode": "msd", "single_core_k": 128}, "the groups' 64"),
])  # fmt: skip
def test_a_mode_that_cannot_apply_says_why(keys, schedule, message):
    with pytest.raises(SimError, match=message):
        sim.run({"m": 8, "n": 64, "k": 256, "antiquant": True, "schedule": schedule} | keys)


@pytest.mark.parametrize("mode", CHIPS)
def test_a_resolved_schedule_gives_the_same_run(mode):
    scenario = {"chip": CHIPS[mode], "m": 8 if mode != "gm" else 80, "n": 512, "k": 9216, "antiquant": True}
    first = sim.run(scenario)
    assert first.summary.schedule["antiquant_mode"] == mode
    assert sim.run(scenario | {"schedule": first.summary.schedule}).cycles == first.cycles
