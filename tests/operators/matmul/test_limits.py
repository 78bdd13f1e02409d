import pytest

import ascend_sim as sim
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario

SMALL_TILES = {"base_m": 16, "base_n": 16, "base_k": 16}


def shape(m, n, k, **keys):
    return {"m": m, "n": n, "k": k, **keys}


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        (shape(8192, 8192, 8192, schedule=SMALL_TILES), {"exact": True}, "134,217,728 Mmads to step"),
        (shape(8192, 8192, 8192, schedule=SMALL_TILES), {"check": True}, "Mmads to step"),
        (shape(32768, 32768, 16), {"check": True}, "past the limit of 16 GiB"),
        (shape(16, 16, 16, op="batch_matmul", batch=10**6, a={"pitch": 10**6}), {"inputs": {}}, "16 GiB"),
        (shape(10**6, 16, 10**6 + 1, schedule={"repack": "a"}), {}, "1,000,001,000,000 elements to repack"),
        (shape(10**5, 10**5, 16, epilogue="swiglu"), {}, "10,000,000,000 sums"),
    ],
)
def test_an_oversized_job_is_refused_before_it_is_recorded(monkeypatch, scenario, options, message):
    monkeypatch.delattr(Plan, "record")
    with pytest.raises(sim.SimError, match=message):
        sim.run(scenario, **options)


@pytest.mark.parametrize("chip", ["A2", "350"])
@pytest.mark.parametrize("keys", [{"c": "float16"}, {"a": "int8", "epilogue": ["dequant", "swiglu"]}])
def test_the_largest_matmul_of_a_language_model_is_within_the_limits(chip, keys):
    assert make_plan(parse_scenario(shape(16384, 152064, 16384, chip=chip, **keys))).problem.n == 152064


@pytest.mark.parametrize(("schedule", "advised"), [("library", False), (SMALL_TILES, True)])
def test_larger_blocks_are_advised_only_to_one_who_chose_them(schedule, advised):
    with pytest.raises(sim.SimError, match="tiles, past the limit") as refusal:
        sim.run(shape(10**6, 10**6, 64, schedule=schedule))
    assert ("base blocks" in str(refusal.value)) == advised
