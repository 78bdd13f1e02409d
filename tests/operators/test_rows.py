"""The row operators: their numbers, their hazards, their schedules and their refusals."""

import json
import math
from itertools import permutations
from typing import get_args

import ml_dtypes
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, reject
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.errors import SimError
from ascend_sim.hazards.check import find_hazards
from ascend_sim.operators.rows import recipes
from ascend_sim.operators.rows.problem import RowOp, RowValues
from ascend_sim.operators.rows.scenario import CAST_TYPES
from strategies import seeded

OPS = get_args(RowOp)
WITH_STATISTICS = ("rms_norm", "add_rms_norm", "layer_norm", "softmax", "dynamic_quant")
NORM = {"op": "rms_norm", "chip": "910B3", "dtype": "bfloat16", "rows": 400, "columns": 4096}
sizes = st.sampled_from([1, 2, 7, 8, 16, 31, 33, 63, 64, 65, 127, 128, 200, 256, 1000]) | st.integers(1, 600)


def scenario(op, rows, columns, **keys):
    return {"op": op, "rows": rows, "columns": columns} | ({"to_dtype": "float32"} if op == "cast" else {}) | keys


def assert_right_and_clean(result):
    assert result.check.passed, result.check
    assert not find_hazards(result.program, result.hardware).findings
    assert all(each.severity == "note" for each in result.findings)


@st.composite
def scenarios(draw, op):
    chip = draw(st.sampled_from(["A2", "950", "310P", "310B"]))
    dtype = draw(st.sampled_from(["float16", "float32"] + ([] if chip == "310P" else ["bfloat16"])))
    rows, columns, keys, head = draw(st.integers(1, 40)), draw(sizes), {}, 1
    if op == "rope" and draw(st.booleans()):
        keys["head_dim"] = head = draw(st.sampled_from([16, 48, 128]))
        columns = head * draw(st.integers(1, 9))
    elif op in ("rope", "swiglu"):
        columns = 2 * columns
        head = 1 if op == "swiglu" or columns % 16 else columns if columns % 128 else 128
    least = math.ceil((columns if op in WITH_STATISTICS else rows * columns // 4) / 12 / head)
    choices = {
        "used_core_num": st.integers(1, 1 if chip == "310B" else 5),
        "tile_rows": st.integers(1, 20),
        "tile_columns": sizes.map(lambda size: head * max(least, size // head, 1)),
        "buffers": st.integers(1, 3),
    } | ({"row_values": st.sampled_from(get_args(RowValues))} if op in WITH_STATISTICS else {})
    schedule = draw(st.fixed_dictionaries({}, optional=choices)) or "library"
    return scenario(op, rows, columns, chip=chip, dtype=dtype, schedule=schedule, **keys)


@pytest.mark.parametrize("op", OPS)
@seeded(12)
@given(data=st.data())
def test_every_schedule_meets_the_float64_reference_with_no_hazard(op, data):
    written = data.draw(scenarios(op))
    try:
        timed = sim.run(written)
    except SimError as error:
        assert "B of UB" in str(error) or "event id" in str(error)
        reject()
    assert_right_and_clean(checked := sim.run(written, check=True))
    assert checked.cycles == timed.cycles == sim.run(written | {"schedule": timed.schedule}).cycles


@pytest.mark.parametrize("op", OPS)
def test_a_row_may_be_many_times_the_size_of_ub(op):
    result = sim.run(scenario(op, 2, 100_002, schedule={"used_core_num": 1}), check=True)
    assert_right_and_clean(result)
    sweeps = 1 + {"layer_norm": 2, "softmax": 2}.get(op, op in WITH_STATISTICS)
    assert result.breakdown.read_bytes >= sweeps * 2 * 100_002 * 2


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_every_cast_that_a_chip_can_make_is_right(chip):
    made = 0
    for source, target in permutations(map(str, CAST_TYPES), 2):
        try:
            result = sim.run(scenario("cast", 3, 67, dtype=source, to_dtype=target, chip=chip), check=True)
        except SimError as error:
            assert "needs a cast" in str(error) and not {source, target} <= {"float16", "bfloat16", "float32", "int8"}
            continue
        assert_right_and_clean(result)
        made += 1
    assert made >= 50


HAND_WORKED = [
    ("rms_norm", {"x": [[3, 4, 0, 0]], "gamma": [1, 2, 3, 4]}, [[1.2, 3.2, 0, 0]]),
    ("layer_norm", {"x": [[1, 3, 1, 3]], "gamma": 2, "beta": [0, 0, 1, 1]}, [[-2, 2, -1, 3]]),
    ("softmax", {"x": [[1000, 1000 + math.log(3), -math.inf, -1e30]]}, [[0.25, 0.75, 0, 0]]),
    ("swiglu", {"x": [[math.log(3), -200, 4, 5]]}, [[3 * math.log(3), 0]]),
    ("gelu", {"x": [[1, -1, 30, -30]]}, [[0.841192, -0.158808, 30, 0]]),
    ("rope", {"x": [[1, 2, 3, 4]], "cos": [[0, 1, 0, 1]], "sin": [[1, 0, 1, 0]]}, [[-3, 2, 1, 4]]),
    ("quant", {"x": [[0.25, 0.75, 1e9, -70]], "scale": 2, "offset": [0, 0, 0, 1]}, [[0, 2, 127, -128]]),
]


@pytest.mark.parametrize(("op", "inputs", "expected"), HAND_WORKED)
def test_cases_worked_by_hand(op, inputs, expected):
    output = sim.run(scenario(op, 1, 4, dtype="float32"), inputs).output
    np.testing.assert_allclose(output, expected, rtol=1e-4, atol=1e-6)


def test_second_outputs_and_a_row_of_zeros():
    y, scale = sim.run(scenario("dynamic_quant", 2, 3), {"x": [[1, -254, 100], [0, 0, 0]]}).output
    assert (y.dtype, y.tolist(), scale.tolist()) == (np.int8, [[0, -127, 50], [0, 0, 0]], [2, 0])
    y, total = sim.run(scenario("add_rms_norm", 1, 2, dtype="bfloat16"), {"x": [[1, 2]], "residual": [[2, -5]]}).output
    assert (y.dtype, y.tolist(), total.tolist()) == (ml_dtypes.bfloat16, [[1, -1]], [[3, -3]])


def test_a_wrong_recipe_fails_its_check(monkeypatch):
    monkeypatch.setattr(recipes, "INT8_LARGEST", 126)
    monkeypatch.setitem(recipes.RECIPES, "add", recipes.mul)
    assert all(sim.run(scenario(op, 4, 64), check=True).failed for op in ("add", "dynamic_quant"))


@pytest.mark.parametrize("op", ["add_rms_norm", "softmax", "swiglu", "add"])
def test_replay_gives_the_stepped_time(op):
    written = scenario(op, 3000, 4096, dtype="bfloat16", schedule={"used_core_num": 6, "tile_rows": 1})
    replayed = sim.run(written | {"rows": 6000} if op == "add" else written)
    assert replayed.replayed and replayed.cycles == sim.run(replayed.scenario, exact=True).cycles


def test_each_tensor_crosses_once_and_the_cache_says_from_where():
    x, gamma = 400 * 4096 * 2, 4096 * 2
    cold, first, warm, dirty = (sim.run(NORM | {"cache": each}) for each in ("cold", "warm_a", "warm", "dirty"))
    assert (cold.breakdown.read_bytes, cold.breakdown.written_bytes) == (x + 40 * gamma, x)
    assert [each.breakdown.dram_read_bytes for each in (cold, first, warm)] == [x + gamma, gamma, 0]
    assert dirty.breakdown.dram_written_bytes >= 2 * x and warm.cycles < cold.cycles < dirty.cycles


def test_the_library_deals_as_the_vendors_does():
    def cores(*arguments, **keys):
        return sim.run(scenario(*arguments, chip="910B4", dtype="bfloat16", **keys)).schedule["used_core_num"]

    assert [cores("add_rms_norm", rows, 7168) for rows in (1, 16, 45)] == [1, 16, 23]
    assert [cores("add", 8, columns) for columns in (64, 2048, 7168)] == [1, 16, 38]
    assert sim.run(NORM | {"columns": 12288}).variant == "whole rows"
    own = sim.run(NORM).schedule
    assert (own["tile_rows"], own["buffers"], own["row_values"]) == (1, 1, "scalar")


@pytest.mark.parametrize(
    ("rows", "columns", "blocks"),
    [(32, 512, 1), (45, 512, 2), (3, 4608, 1), (6, 4608, 4), (16, 4608, 8), (45, 4608, 24)],
)
def test_swiglu_starts_the_blocks_that_its_profiles_show(rows, columns, blocks):
    """msopmodeling's profiles of a 910B4."""
    written = scenario("swiglu", rows, columns, chip="910B4", dtype="bfloat16")
    assert_right_and_clean(result := sim.run(written, check=True))
    assert result.schedule["used_core_num"] == blocks
    assert sim.run(written | {"schedule": result.schedule}).cycles == result.cycles


def test_a_softmax_is_quicker_the_fewer_steps_its_values_take_to_their_rows():
    times = [
        sim.run(scenario("softmax", 1024, 256, schedule={"row_values": each})).vector_us
        for each in ("brcb", "broadcast", "scalar")
    ]
    assert times == sorted(set(times))


def test_add_rms_norm_rounds_before_gamma_only_where_the_vendors_does():
    x, gamma = np.arange(1.0, 65).reshape(1, 64), np.linspace(1, 2, 64).astype(ml_dtypes.bfloat16)
    unit = x / np.sqrt((x**2).mean() + 1e-6)
    for chip, factor in (("A2", unit.astype(ml_dtypes.bfloat16).astype(float)), ("950", unit)):
        written = scenario("add_rms_norm", 1, 64, dtype="bfloat16", chip=chip)
        y, _ = sim.run(written, {"x": x, "residual": 0 * x, "gamma": gamma}).output
        assert y.tolist() == (factor * gamma.astype(float)).astype(ml_dtypes.bfloat16).tolist()


def test_rows_that_ub_pads_are_moved_one_by_one():
    def stored(rows, columns):
        written = scenario("softmax", rows, columns, chip="A2", cache="warm", schedule={"used_core_num": 1})
        return sim.run(written).mte3_us

    assert stored(32, 128) == stored(16, 256) < stored(16, 255) < stored(32, 127)


def test_the_studies_use_its_schedule(tmp_path):
    advice = sim.explain(NORM, jobs=1).rows
    assert advice[0]["title"] == "row values by Brcb"
    rows = sim.sweep(NORM, jobs=1, **{"schedule.row_values": ["scalar", "brcb"]}).rows
    assert advice[0]["speedup"] == pytest.approx(rows[0]["cycles"] / rows[1]["cycles"], abs=1e-4)
    assert rows[0]["cycles"] == sim.run(NORM).cycles > rows[1]["cycles"]
    assert sim.compare(NORM, changes={"schedule.buffers": 2}).rows[1]["changes"] == "buffers 1 -> 2"
    (path := tmp_path / "norm.json").write_text(json.dumps(NORM | {"measured": {"time_us": 20}}))
    for arguments in (
        ["run", "--save-baseline", tmp_path / "b.json"],
        ["run", "--baseline", tmp_path / "b.json"],
        ["validate"],
    ):
        printed = CliRunner().invoke(command, [*map(str, arguments), str(path)])
        assert printed.exit_code == 0 and "rms_norm" in printed.stdout, printed.output
    assert sim.run(NORM).kind == "row_operators"


@pytest.mark.parametrize("op", ["cast", "rope", "layer_norm"])
def test_a_tuned_scenario_is_saved_and_runs_again(op, tmp_path):
    (path := tmp_path / "op.json").write_text(json.dumps(written := scenario(op, 64, 512)))
    arguments = ["tune", str(path), "--budget", "6", "--jobs", "1", "--save", str(tmp_path / "best.yaml")]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    best = sim.run(tmp_path / "best.yaml", check=True)
    assert best.check.passed and best.cycles <= sim.run(written).cycles


def test_in_a_chain_any_output_can_be_read():
    norm = scenario("add_rms_norm", 64, 512, name="norm")
    product = {"m": 64, "n": 256, "k": 512, "a": "int8"}
    steps = [norm, scenario("dynamic_quant", 64, 512, name="q"), product, scenario("mul", 64, 512)]
    steps[-1]["reads"] = {"x": "norm.sum", "other": "norm.sum"}
    result = sim.run({"op": "chain", "steps": steps}, check=True)
    assert [step.reads for step in result.steps[1:]] == [{"x": "norm.y"}, {"a": "q.y"}, steps[-1]["reads"]]
    assert result.steps[-1].l2_hit_rate == 1 and result.check.passed


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (NORM | {"dtype": "int8"}, "dtype: rms_norm takes no int8; use float16, bfloat16, float32"),
        (NORM | {"chip": "310P"}, "needs a cast from bfloat16 to float32, which Ascend310P"),
        (NORM | {"op": None}, "op is missing, and these are no matmul's keys"),
        (NORM | {"op": "cast"}, "to_dtype is missing"),
        (NORM | {"head_dim": 64}, "op: rms_norm has no head_dim"),
        (NORM | {"op": "swiglu", "columns": 7}, "7 is odd"),
        (NORM | {"op": "rope", "head_dim": 96}, "not whole heads of 96"),
        (NORM | {"op": "rope", "head_dim": 8}, "give each head a row of its own"),
        (NORM | {"op": "rope", "schedule": {"tile_columns": 100}}, "not whole heads of 128"),
        (NORM | {"schedule": {"base_m": 16}}, "schedule: unknown key 'base_m'"),
        (NORM | {"schedule": {"used_core_num": 41}}, "has 40 vector cores, not 41"),
        (
            NORM | {"schedule": {"tile_rows": 10, "tile_columns": 4096}},
            r"10 x 4,096 with buffers: 1 need [\d,]+ B of UB",
        ),
        (NORM | {"op": "add", "schedule": {"row_values": "brcb"}}, "add has no value for each row"),
        (NORM | {"op": "add", "rows": 2**40, "columns": 2**40}, "tiles, past the limit of 1,000,000; time a slice"),
    ],
)
def test_a_bad_scenario_is_refused(written, message):
    with pytest.raises(SimError, match=message):
        sim.run(written)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, r"x is missing; give an array of shape \(2, 4\)"),
        ({"x": np.ones((4, 2))}, "its shape is"),
        ({"gama": 1}, "gamma"),
    ],
)
def test_bad_inputs_are_refused(inputs, message):
    with pytest.raises(SimError, match=message):
        sim.run(scenario("rms_norm", 2, 4), inputs)
