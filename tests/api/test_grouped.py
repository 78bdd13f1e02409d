import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import SimError, api
from ascend_sim.hardware.units import Space
from strategies import FAMILIES, seeded, sizes, up


def integers(*shape, dtype="float16"):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def wide(array):
    return array.astype(np.float64)


SHAPES = st.lists(st.tuples(st.just(0) | sizes(150), sizes(100), sizes(100)), min_size=2, max_size=4)


@seeded(60)
@given(st.sampled_from(FAMILIES), st.sampled_from(["MMM", "SMM", "MMS", "SMS"]), SHAPES, st.sampled_from("-xw"))
def test_the_four_tensor_list_scenarios(family, case, shapes, transposed):
    shapes = [
        (m, up(shapes[0][1] if case[2] == "S" else n, 16), shapes[0][2] if case[0] == "S" else k) for m, n, k in shapes
    ]
    xs = [integers(m, k) for m, _, k in shapes]
    weights = [integers(k, n) + index for index, (_, n, k) in enumerate(shapes)]
    biases = [integers(n, dtype="float32" if family == "310P" else "float16") for _, n, _ in shapes]
    result = api.grouped_matmul(
        [each.T if transposed == "x" else each for each in ([np.concatenate(xs)] if case[0] == "S" else xs)],
        [each.T if transposed == "w" else each for each in weights],
        biases,
        group_list=np.cumsum([m for m, _, _ in shapes]) if case[0] == "S" else None,
        split_item=3 if case[2] == "S" else 0,
        transpose_x=transposed == "x",
        transpose_weight=transposed == "w",
        chip=family,
    )
    expected = [(wide(x) @ wide(w) + bias).astype("float16") for x, w, bias in zip(xs, weights, biases)]
    pairs = [(result.output, np.concatenate(expected))] if case[2] == "S" else zip(result.output, expected, strict=True)
    for found, wanted in pairs:
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_leading_axes_of_x_fold_into_m():
    xs, weights = [integers(2, 3, 5, 16), integers(7, 32)], [integers(16, 8), integers(32, 4)]
    for found, x, weight in zip(api.grouped_matmul(xs, weights).output, xs, weights):
        np.testing.assert_array_equal(found, x @ weight, strict=True)


@pytest.mark.parametrize(
    ("kind", "group_list"), [(0, [10, 10, 30]), ("counts", [10, 0, 20]), (2, [[0, 10], [2, 20], [1, 0]])]
)
def test_each_form_of_the_group_list(kind, group_list):
    x, weight = integers(30, 32, dtype="int8"), integers(3, 32, 16, dtype="int8")
    result = api.grouped_matmul(x, weight, group_list_optional=group_list, group_list_type=kind)
    np.testing.assert_array_equal(result.output, np.vstack([wide(x[:10]) @ weight[0], wide(x[10:]) @ weight[2]]))


def test_totals_are_told_from_counts_and_later_rows_are_left_alone():
    x, weights = integers(48, 256), list(integers(4, 256, 256))
    whole = api.grouped_matmul(x, weights, group_list=[16, 16, 40, 48])
    assert not whole.findings
    with pytest.raises(SimError, match="if these are counts"):
        api.grouped_matmul(x, weights, group_list=[16, 0, 24, 8])
    with pytest.raises(SimError, match="5 entries for 4 weights"):
        api.grouped_matmul(x, weights, group_list=[16, 16, 40, 48, 48])
    y = np.full((48, 256), 7, "float16")
    (note,) = api.grouped_matmul(x, weights, group_list=[16, 16, 40, 40], y=y).findings
    assert "rows 40 to 47" in note.message
    np.testing.assert_array_equal(y, np.vstack([whole.output[:40], np.full((8, 256), 7)]))
    assert "if these are counts" in api.grouped_matmul(x, weights, group_list=[8, 8, 16, 16]).findings[0].message


def test_empty_groups_read_no_weights_and_all_may_be_empty():
    scenario = {"chip": "A3", "op": "grouped_matmul", "n": 256, "k": 256, "a": "int8"}
    result = api.run(scenario | {"groups": [32, 0, 16, 0]}, check=True)
    assert not result.failed
    assert result.moved[Space.GM, Space.L1].size_bytes == 48 * 256 + 2 * 256 * 256
    for keys in ({}, {"epilogue": "dequant"}, {"a": "float16", "b": "int8"}):
        empty = api.run(scenario | {"groups": [0] * 4} | keys, check=True)
        assert (empty.failed, empty.output.shape, empty.moved) == (False, (0, 256), {})


def test_tiles_are_dealt_by_one_counter_across_groups():
    schedule = {"used_core_num": 4, "base_m": 16, "base_n": 16, "base_k": 16}
    result = api.run({"op": "grouped_matmul", "groups": [48, 0, 96], "n": 16, "k": 16, "schedule": schedule})
    assert [load.mmads for load in result.core_load[:5]] == [3, 2, 2, 2, 0]
    assert sum(load["macs"] for load in result.as_dict()["core_load"]) == 144 * 16 * 16


def test_quant_and_dequant():
    x, weight, bias = integers(40, 64, dtype="int8"), integers(2, 64, 48, dtype="int8"), integers(2, 48, dtype="int32")
    sums = np.vstack([wide(x[:8]) @ weight[0] + bias[0], wide(x[8:]) @ weight[1] + bias[1]])
    scale, by_row = (integers(2, 48, dtype="float32") + 4) / 4, np.arange(40, dtype="float32") / 8
    scaled = sums * np.repeat(scale, [8, 32], 0)
    quant = api.grouped_matmul(x, weight, bias, api.quant_words(scale, -3), group_list=[8, 40])
    np.testing.assert_array_equal(quant.output, np.clip(np.rint(scaled) - 3, -128, 127).astype("int8"), strict=True)
    assert (quant.workspace_size, quant.vector_us) == (0, 0)
    dequant = api.grouped_matmul(x, weight, bias, list(scale), group_list=[8, 40], per_token_scale=by_row)
    np.testing.assert_array_equal(dequant.output, (scaled * by_row[:, None]).astype("float16"), strict=True)
    assert dequant.workspace_size > 0 < dequant.vector_us


@seeded(30)
@given(
    st.sampled_from(FAMILIES),
    st.tuples(sizes(300), sizes(600), sizes(100)),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_antiquant_rounds_the_weights_on_the_vector_cores(family, shape, transposed, bfloat16, int4):
    m, n, k = shape[0], up(shape[1], 16), up(shape[2], 2)
    dtype = ml_dtypes.bfloat16 if bfloat16 and family != "310P" else np.float16
    x, weight = integers(m + 5, k, dtype=dtype), integers(3, k, n, dtype=ml_dtypes.int4 if int4 else "int8")
    offset, scale = integers(3, n, dtype=dtype), (1 + np.random.default_rng(0).random((3, n))).astype(dtype)
    result = api.grouped_matmul(
        x,
        weight.swapaxes(1, 2) if transposed else weight,
        antiquant_scale=scale,
        antiquant_offset=offset,
        group_list=[m, m, m + 5],
        transpose_weight=transposed,
        chip={"extends": family, "cube_cores": 1},
        out_dtype="float32",
    )
    rounded = wide(((wide(weight) + wide(offset)[:, None]) * wide(scale)[:, None]).astype(dtype))
    np.testing.assert_array_equal(result.output, np.vstack([wide(x[:m]) @ rounded[0], wide(x[m:]) @ rounded[2]]))
    assert result.vector_us > 0 and (result.workspace_size > 0 or family in ("350", "950"))  # UB feeds L1


X, WEIGHT = integers(8, 16), integers(16, 16)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"weight": [WEIGHT] * 129}, "1 to 128"),
        ({"weight": [WEIGHT, np.zeros((16, 65536), "float16")]}, "65535 at most"),
        ({"weight": [WEIGHT, integers(16, 32)]}, "a single y needs one N"),
        ({"weight": [WEIGHT, integers(32, 16)]}, "group 1: K is 16"),
        ({"x": [X, X]}, "disagrees with the rows of x"),
        ({"group_list": None}, "group_list: it is missing"),
        ({"group_list": [4, 9]}, "covers 9 rows"),
        ({"group_list": [-1, 8]}, "negative"),
        ({"group_list": [4.5, 8]}, "whole numbers"),
        ({"group_list_type": "sizes?"}, "no form"),
        ({"split_item": 4}, "no mode"),
        ({"offset": [1, 1]}, "quant_words"),
        ({"bias": [integers(16)]}, "1 tensors for 2 weights"),
        ({"y": integers(9, 16)}, "y: this call writes"),
        ({"scale": np.ones((2, 16), "float32")}, "no such input"),
        ({"transpose_x": True, "transpose_weight": True}, "one or the other"),
    ],
)
def test_restrictions_are_refused_by_name(keys, message):
    with pytest.raises(SimError, match=message):
        api.grouped_matmul(**{"x": X, "weight": [WEIGHT] * 2, "group_list": [4, 8]} | keys)
