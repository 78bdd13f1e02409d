"""Weights with a scale and an offset for each group along K."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascend_sim as sim
from strategies import seeded


def operands(m, n, k, size):
    """Small integers and powers of two, so that the product is exact."""
    rng, groups = np.random.default_rng(k), -(-k // size)
    x, weight = rng.integers(-2, 3, (m, k)).astype("float16"), rng.integers(-8, 8, (k, n)).astype("int8")
    scale = rng.choice([0.5, 1, 2], (groups, n)).astype("float16")
    offset = rng.integers(-3, 4, (groups, n)).astype("float16")
    wide = (weight + offset.repeat(size, 0)[:k].astype(float)) * scale.repeat(size, 0)[:k]
    return x, weight, {"antiquant_scale": scale, "antiquant_offset": offset}, x.astype(float) @ wide


@seeded(12)
@given(
    st.sampled_from(["A2", "950", "310P"]),
    st.sampled_from([1, 20, 300]),
    st.sampled_from([16, 272]),
    st.sampled_from([64, 200, 1200]),
    st.sampled_from([32, 96, 128]),
    st.sampled_from(["int8", "int4"]),
    st.booleans(),
)
def test_each_group_takes_its_own_scale_and_offset(chip, m, n, k, size, stored, transposed):
    x, weight, tables, expected = operands(m, n, k, size)
    keys = {"chip": chip, "antiquant_group_size": size, "b": {"dtype": stored}, "transpose_b": transposed}
    result = sim.matmul(x, weight.T if transposed else weight, **tables, **keys)
    assert np.array_equal(result.output, expected) and not result.failed


def test_a_grouped_call_has_them_for_each_weight():
    x, weight, tables, expected = operands(8, 64, 256, 64)
    stacked = {name: np.stack([0 * table, table]) for name, table in tables.items()}
    result = sim.grouped_matmul(x, np.stack([weight] * 2), group_list=[3, 8], antiquant_group_size=64, **stacked)
    assert not result.output[:3].any() and np.array_equal(result.output[3:], expected[3:].astype("float16"))


@pytest.mark.parametrize("shape", [{"m": 16, "b": "int4"}, {"op": "grouped_matmul", "groups": [5, 0, 9], "a": "bf16"}])
def test_the_check_passes_with_no_hazard(shape):
    result = sim.run({"n": 96, "k": 320, "antiquant_group_size": 128, **shape}, check=True)
    assert result.check and not result.failed


def test_scales_of_another_shape_and_a_ragged_size_are_refused():
    x, weight, tables, _ = operands(8, 64, 256, 64)
    with pytest.raises(sim.SimError, match=r"needs \(2, 64\)"):
        sim.matmul(x, weight, antiquant_group_size=128, **tables)
    with pytest.raises(sim.SimError, match=r"antiquant_group_size: 48.*multiple of 32"):
        sim.matmul(x, weight, antiquant_group_size=48, **tables)
