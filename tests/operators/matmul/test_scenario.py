from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.hardware.units import Space
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import OperandFile, ScenarioFile, parse_scenario
from strategies import seeded

SHAPE = {"m": 64, "n": 64, "k": 64}
LARGEST = 2**31 - 1


def from_yaml(tmp_path, text):
    (path := tmp_path / "case.yaml").write_text(text)
    return sim.run(path)


def test_spellings_mean_the_same():
    plain = SHAPE | {"a": {"dtype": "float16"}, "cache": "warm_a", "schedule": {"base_m": 32, "step_ka": 1}}
    for dtype in ("half", "FP16", "DT_FLOAT16", "torch.float16"):
        spelled = {"M": 64, "N": "64", "k": 64.0, "A": dtype, "Cache": "warmA", "schedule": {"baseM": 32, "stepKa": 1}}
        assert parse_scenario(spelled) == parse_scenario(plain)


@pytest.mark.parametrize(
    ("chip", "soc"), [("350", "Ascend950PR_957b"), ("910_9382", "Ascend910_9382"), ("910B3", "Ascend910B3")]
)
def test_yaml_numbers_are_read_as_they_were_meant(tmp_path, chip, soc):
    result = from_yaml(tmp_path, f"name: 2024\nchip: {chip}\nm: 1e3\nn: 1_024\nk: 64\n")
    assert (result.name, result.chip, result.scenario.m, result.scenario.n) == ("2024", soc, 1000, 1024)


@pytest.mark.parametrize("text", ["m: 1\nn: 1\nk: 1\nm: 2\n", "", "- {m: 1, n: 1, k: 1}\n- {m: 1, n: 1, k: 1}\n"])
def test_a_file_must_hold_one_scenario_with_each_key_once(tmp_path, text):
    with pytest.raises(sim.SimError, match=r"case\.yaml"):
        from_yaml(tmp_path, text)


def test_a_pasted_tcubetiling_keeps_its_values():
    own = {
        "usedCoreNum": 1,
        "singleCoreM": 64,
        "singleCoreN": 64,
        "singleCoreK": 64,
        "baseM": 32,
        "baseN": 64,
        "baseK": 32,
    }
    restated = {"M": 64, "N": "64", "Ka": 64, "Kb": 64, "isBias": False, "shareMode": 0, "transLength": 0, "batchM": 1}
    schedule = sim.run(SHAPE | {"schedule": own | restated}).schedule
    assert (schedule["used_core_num"], schedule["base_m"], schedule["base_k"]) == (1, 32, 32)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"M": 8}, "m is given twice"),
        ({"schedul": "best"}, "did you mean schedule"),
        ({"a": "float17"}, "did you mean float16"),
        ({"dtype": "int8", "a": "bf16"}, "keep one"),
        ({"transpose_b": True}, "did you mean b.transposed"),
        ({"chip": "910C"}, "did you mean A3"),
        ({"chip": "A2,950"}, "one chip"),
        ({"chip": {"extends": "A2", "dram_gbps": 1.6}}, "give GB/s"),
        ({"chip": {"extends": "A2", "dram_bytes": 64}}, "give bytes"),
        ({"chip": {"extends": "A2", "l2_bytes": 192}}, "give bytes"),
        ({"m": 1.5}, "scenario.m: 1.5"),
        ({"m": True}, "scenario.m: True"),
        ({"batch": 2}, "use op: batch_matmul"),
        ({"m": None, "groups": [16, 16]}, "use op: grouped_matmul"),
        ({"n": [64, 64]}, "2 sizes for 0 groups"),
        ({"a": {"layout": "BSNGD"}}, "for op: batch_matmul"),
        ({"bias": {"format": "NZ"}}, "only its dtype"),
        ({"schedule": {"Ka": 32}}, "disagrees with the scenario; use 64"),
        ({"antiquant": True, "a": "float32"}, "use float16 or bfloat16"),
        ({"m": 2**31}, "scenario.m"),
        ({"m": LARGEST, "n": LARGEST, "k": LARGEST}, "past the limit"),
        ({"k": LARGEST}, "past the limit"),
        ({"op": "batch_matmul", "batch": [10**6, 2]}, "past the limit"),
        ({"op": "batch_matmul", "batch": 10**6, "m": 4096}, "past the limit"),
        ({"op": "grouped_matmul", "m": None, "groups": [1] * 10**5}, "past the limit"),
        ({"op": "grouped_matmul", "m": None, "groups": [LARGEST] * 8}, "past the limit"),
        ({"schedule": {"split_k": 10**9}}, "SPLIT_K"),
        ({"m": 16, "n": 10**6, "k": 10**6, "antiquant": True}, "past the limit"),
        ({"m": 16, "n": 10**6, "k": 10**6, "antiquant": True, "chip": "950"}, "past the limit"),
        ({"m": 128, "n": 10**5, "k": 10**5, "antiquant": True}, "weights to convert"),
    ],
)
def test_refusals_name_the_field_before_anything_is_recorded(keys, message):
    with pytest.raises(sim.SimError, match=message):
        make_plan(parse_scenario(SHAPE | keys))


WORDS = [
    "int8",
    "int4",
    "bf16",
    "mxfp4",
    "NZ",
    "BSNGD",
    "add",
    "max",
    "dequant",
    "swiglu",
    "350",
    "310P",
    "a",
    "ub",
    "",
]
LEAVES = st.sampled_from(
    [None, True, False, 0, 1, 2, 16, 48, -1, 10**12, 10**30, 0.5, float("nan"), float("inf"), *WORDS]
)
VALUES = LEAVES | st.lists(LEAVES, max_size=3)


def mappings(record, values, extra=()):
    return st.dictionaries(st.sampled_from([*record.__struct_fields__, *extra]), values, max_size=2)


@seeded(300)
@given(
    st.sampled_from(
        [
            SHAPE,
            SHAPE | {"op": "batch_matmul", "batch": 2},
            {"op": "grouped_matmul", "groups": [3, 0], "n": 32, "k": [32, 64]},
        ]
    ),
    st.one_of(
        mappings(ScenarioFile, VALUES, [7, None]),
        st.dictionaries(st.sampled_from("abc"), mappings(OperandFile, VALUES), max_size=2),
        st.fixed_dictionaries({"schedule": mappings(Schedule, VALUES, ["mxTypePara", "l1_scale_factor_k", "M"])}),
    ),
)
def test_any_input_gives_right_numbers_or_a_sim_error(base, changes):
    with suppress(sim.SimError):
        assert not sim.run(base | changes, check=True).failed


@pytest.mark.parametrize(
    ("keys", "said"), [({"bias": "float32"}, "no float32 bias with float16"), ({"k": 65536}, "65,535 elements at most")]
)
def test_what_the_vendors_grouped_operator_refuses_is_timed_with_a_warning(keys, said):
    grouped = {"op": "grouped_matmul", "groups": [16, 16], "n": 16, "k": 16} | keys
    for schedule, warnings in (("library", 1), ({"base_m": 16}, 0)):
        result = sim.run(grouped | {"schedule": schedule})
        assert result.cycles and sum(said in each.message for each in result.findings) == warnings


BATCH = {"op": "batch_matmul", "batch": 12, "m": 100, "n": 128, "k": 384, "bias": "float32"}


@pytest.mark.parametrize("chip", ["A2", "950", "310P"])
@pytest.mark.parametrize("b_matrices", [12, 4, 1])
@pytest.mark.parametrize(("mode", "products"), [("BATCH_LESS", 3), ("BATCH_LARGE", 6), ("SINGLE_LARGE", 6)])
def test_each_batch_mode_is_right_and_those_that_hold_matrices_read_them_once_a_call(chip, b_matrices, mode, products):
    keys = {"chip": chip, "k": 256, "b": {"batch": b_matrices}, "batch_mode": f"{mode}_THAN_L1", "batch_num": products}
    result = sim.run(BATCH | keys, check=True)
    assert result.check.passed
    assert not result.findings
    if mode == "BATCH_LESS":
        bias_bytes = 0 if chip == "310P" else 12 * 128 * 4
        loaded = 12 * 100 * 256 * 2 + max(b_matrices, 4) * 256 * 128 * 2 + bias_bytes
        assert result.moved[Space.GM, Space.L1].size_bytes == loaded


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"batch_num": 6}, "BATCH_L1: under BATCH_LESS_THAN_L1 this call needs"),
        ({"batch_num": 5}, "batch_num: 5 must divide batch = 12"),
        ({"epilogue": "relu"}, "has no epilogue"),
        ({"schedule": {"template": "mdl"}}, "schedule.template: IterateBatch is Norm"),
        ({"batch_mode": None, "batch_num": 2}, "add batch_mode"),
    ],
)
def test_what_a_batch_mode_refuses(keys, said):
    with pytest.raises(sim.SimError, match=said):
        sim.run(BATCH | {"batch_mode": "BATCH_LESS_THAN_L1"} | keys)


BYTE_COUNTS = {"trans_length", "share_l1_size", "share_l0c_size", "share_ub_size"}


@pytest.mark.parametrize("field", sorted(vars(TCubeTiling()).keys() - BYTE_COUNTS))
def test_every_pasted_field_is_used_or_refused(field):
    scenario = {"chip": "950", "m": 256, "n": 256, "k": 2048, "a": "mxfp8"}
    with suppress(sim.SimError):
        pasted = parse_scenario(scenario | {"schedule": {"template": "mdl", field: 2}})
        assert pasted != parse_scenario(scenario | {"schedule": {"template": "mdl"}})


def test_the_batch_fields_of_a_pasted_tiling_may_repeat_the_scenario():
    fields = {"BatchNum": 4, "ALayoutInfoB": 2, "ALayoutInfoN": 4, "BLayoutInfoS": 16, "CLayoutInfoS2": 16}
    scenario = {"m": 32, "n": 16, "k": 64, "b": {"transposed": True}, "schedule": fields}
    with pytest.raises(sim.SimError, match=r"BatchNum: 4 .* op: batch_matmul"):
        sim.run(scenario)
    batch = {"op": "batch_matmul", "batch": 8, "batch_mode": "BATCH_LESS_THAN_L1", "batch_num": 4}
    cycles = sim.run(scenario | batch | {"schedule": {}}).cycles
    assert sim.run(scenario | batch).cycles == sim.run(scenario | batch | {"batch_num": None}).cycles == cycles
    with pytest.raises(sim.SimError, match="batch_num of 2"):
        sim.run(scenario | batch | {"batch_num": 2})
    with pytest.raises(sim.SimError, match=r"BLayoutInfoD: 16 .* b is 64 x 16"):
        sim.run(scenario | batch | {"schedule": fields | {"BLayoutInfoD": 16}})


def test_dtype_is_that_of_the_inputs_as_for_other_operators():
    assert parse_scenario(SHAPE | {"dtype": "bf16"}) == parse_scenario(SHAPE | {"a": "bf16", "b": "bf16"})
    assert parse_scenario(SHAPE | {"dtype": "bf16", "antiquant": True}).b.dtype.name == "int8"
