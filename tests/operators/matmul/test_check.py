import tracemalloc

import pytest

import ascend_sim as sim
from ascend_sim.operators.matmul import arrays, check


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"a": "bfloat16", "c": "bfloat16"},
        {"a": "int8"},
        {"a": "int8", "c": "int8"},
        {"a": "mxfp4", "chip": "350"},
        {"antiquant": True},
        {"epilogue": "gelu"},
        {"op": "batch_matmul", "batch": 4, "c": {"batch": 2}},
    ],
)
def test_one_wrong_element_fails_the_check(monkeypatch, keys):
    scenario, read_output = {"m": 32, "n": 32, "k": 256} | keys, arrays.read_output
    assert sim.run(scenario, check=True).check.passed

    def spoiled(*arguments):
        output = read_output(*arguments).copy()
        output.flat[5] += 1
        return output

    monkeypatch.setattr(arrays, "read_output", spoiled)
    result = sim.run(scenario, check=True)
    assert result.failed
    assert result.check.max_abs_error > 0.5


@pytest.mark.parametrize(("m", "n"), [(24, 200), (200, 24)])
@pytest.mark.parametrize(
    "keys",
    [
        {"a": {"transposed": True}, "b": {"transposed": True}},
        {"a": "mxfp4", "chip": "350"},
        {"antiquant": True},
        {"op": "batch_matmul", "batch": 4, "b": {"batch": 2}},
        {"op": "grouped_matmul", "m": None, "groups": [30, 0, 9]},
    ],
)
def test_a_check_in_small_parts_is_the_same_check(monkeypatch, keys, m, n):
    scenario = {"m": m, "n": n, "k": 128} | keys
    whole = sim.run(scenario, check=True)
    monkeypatch.setattr(check, "CHUNK_ELEMENTS", 1000)
    in_parts = sim.run(scenario, check=True)
    assert in_parts.check.passed and in_parts.output.tobytes() == whole.output.tobytes()
    assert in_parts.check.max_abs_error == pytest.approx(whole.check.max_abs_error, abs=1e-12)


def test_a_split_k_into_16_bits_rounds_only_once():
    scenario = {"m": 32, "n": 32, "k": 6144, "a": "bfloat16", "c": "bfloat16"}
    whole, split, atomic = (
        sim.run(scenario | {"schedule": keys}, check=True).check.max_abs_error
        for keys in ({"split_k": 1}, {"split_k": 24}, {"split_k": 24, "reduce": "atomic"})
    )
    assert split == pytest.approx(whole, rel=0.01)
    assert atomic > 2 * whole


def test_checking_a_wide_gemv_holds_little_more_than_two_copies_of_the_weights():
    tracemalloc.start()
    try:
        assert sim.run({"m": 1, "n": 8192, "k": 2048, "a": "bfloat16"}, check=True).check.passed
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * 8192 * 2048 * 2
