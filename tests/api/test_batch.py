import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import SimError, api
from strategies import FAMILIES, seeded, sizes, up

FROM_BNGSD = {"BSNGD": (0, 3, 1, 2, 4), "SBNGD": (3, 0, 1, 2, 4), "BNGS1S2": (0, 1, 2, 3, 4)}


def integers(*shape):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float64)


@seeded(40)
@given(
    st.sampled_from(FAMILIES),
    st.sampled_from([(1, 1), (3, 3), (2, 6), (4, 1), (6, 3)]),
    st.tuples(sizes(70), sizes(70), sizes(130)),
    st.integers(0, 3),
    st.booleans(),
)
def test_consecutive_products_share_the_smaller_batch(family, counts, shape, atomic, shared_bias):
    (m, n, k), total = shape, max(counts)
    n, atomic = up(n, 8), atomic % 2 if family.startswith("310") else atomic
    a, b, old = integers(counts[0], m, k), integers(counts[1], k, n), integers(total, m, n)
    bias = integers(n) if shared_bias else integers(total, n)
    arrays = a.astype("float16"), b.astype("float16"), bias.astype("float32")
    result = api.batch_matmul(
        *arrays, chip=family, en_atomic=atomic, initial_c=old.astype("float32") if atomic else None
    )
    new = np.repeat(a, total // counts[0], 0) @ np.repeat(b, total // counts[1], 0) + bias[..., None, :]
    np.testing.assert_array_equal(result.output, [new, new + old, np.maximum(new, old), np.minimum(new, old)][atomic])


@seeded(40)
@given(
    st.sampled_from(["A2", "A3", "350", "950"]),
    st.lists(st.sampled_from(list(FROM_BNGSD)), min_size=2, max_size=2),
    st.sampled_from([(2, 2, 3), (2, 2, 1), (2, 1, 3), (1, 2, 3)]),
    st.tuples(sizes(40), sizes(40), sizes(40)),
    st.booleans(),
    st.booleans(),
)
def test_layouts_broadcast_and_reduce_over_g(family, layouts, axes_b, shape, reduce_g, transpose_b):
    m, n, k = shape
    a, b, bias = integers(2, 2, 3, m, k), integers(*axes_b, k, n), integers(2, 2, 1 if reduce_g else 3, n)
    stored = (
        each.transpose(FROM_BNGSD[layouts[0]]).astype("float16") for each in (a, b.swapaxes(3, 4 if transpose_b else 3))
    )
    keys = {"layout": layouts[0], "layout_c": layouts[1], "reduce_g": reduce_g, "transpose_b": transpose_b}
    result = api.batch_matmul(*stored, bias.astype("float32"), chip=family, **keys)
    expected = ((a @ b).sum(2, keepdims=True) if reduce_g else a @ b) + bias[..., None, :]
    np.testing.assert_array_equal(result.output, expected.transpose(FROM_BNGSD[layouts[1]]))


def test_one_matrix_serves_a_batch_with_gaps_which_spreads_over_the_cores():
    a, b = integers(8, 16, 32), integers(32, 16)
    result = api.batch_matmul(a.astype("int8"), b.astype("int8"), batch_a=8, batch_b=1, matrix_stride_a=1000)
    np.testing.assert_array_equal(result.output, a @ b)
    assert sum(load.macs > 0 for load in result.core_load) == 8


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"layout": "BSNGD", "chip": "310P"}, "not on Ascend310P3; use NORMAL"),
        ({"layout": "BSNGD", "a": {"format": "NZ"}}, "is ND"),
        ({"layout": "BNGS1S2", "b": {"layout": "NORMAL"}}, "one layout for both"),
        ({"batch_a": 3}, "batch_a: 3 disagrees"),
        ({"en_atomic": 4}, "en_atomic"),
        ({"en_atomic": 2, "chip": "310P"}, "atomic: max is not on"),
        ({"en_sequential_write": True}, "asc.adv.Matmul"),
        ({"matrix_stride_a": 8}, "matrix_stride: 8"),
        ({"reduce_g": True, "relu": True}, "add up in C"),
        ({"reduce_g": True, "schedule": {"handoff": "gm"}}, "straight from L0C"),
    ],
)
def test_restrictions_are_refused_by_name(keys, message):
    a = np.ones((1, 16, 2, 16, 16), "float16")
    with pytest.raises(SimError, match=message):
        api.batch_matmul(a, a, **keys)


def test_batches_must_divide():
    with pytest.raises(SimError, match=r"a\.batch: \[2\] must divide batch \[3\]"):
        api.batch_matmul(np.ones((2, 4, 4), "float16"), np.ones((3, 4, 4), "float16"))
