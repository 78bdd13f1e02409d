import pytest

import ascend_sim as sim
from ascend_sim.operators.matmul import arrays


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
