from contextlib import suppress
from itertools import product

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import SimError, api
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.matmul.rules import check_types
from strategies import FAMILIES, seeded, sizes, up

HALF, FLOAT, BF16 = "float16", "float32", "bfloat16"
FLOATS = [FLOAT, HALF, BF16]
FP8, MX4, MX8 = ["float8_e4m3fn", "float8_e5m2"], ["mxfp4_e2m1", "mxfp4_e1m2"], ["mxfp8_e4m3", "mxfp8_e5m2"]
# The vendor's table of Matmul types: a, b, bias, c, chips.
TABLE = [
    ([FLOAT], [FLOAT], [FLOAT, HALF], FLOATS, "950 A3 A2 310B"),
    ([HALF], [HALF], [FLOAT], [FLOAT, HALF], "950 A3 A2 310P 310B"),
    ([HALF], [HALF], [FLOAT], [BF16], "950 A3 A2 310B"),
    ([HALF], [HALF], [HALF], FLOATS, "950 A3 A2 310B"),
    (["int8"], ["int8"], ["int32"], ["int32", HALF], "950 A3 A2 310P 310B"),
    (["int8"], ["int8"], ["int32"], ["int8"], "950 A3 A2 310P"),
    (["int8"], ["int8"], ["int32"], [BF16], "950"),
    (["int4"], ["int4"], ["int32"], ["int32", HALF], "A3 A2"),
    ([BF16], [BF16], [FLOAT], FLOATS, "950 A3 A2 310B"),
    ([BF16], [BF16], [HALF], [FLOAT, HALF], "950 A3 A2"),
    *(([each], [each], [FLOAT], ["int8"], "950 A3 A2") for each in (HALF, BF16)),
    ([HALF], ["int8"], [FLOAT], [FLOAT], "310P"),
    (FP8, FP8, FLOATS, [*FLOATS, FP8[0]], "950"),
    (["hifloat8"], ["hifloat8"], FLOATS, [*FLOATS, "hifloat8"], "950"),
    *(([each], [each], [BF16], FLOATS, "950") for each in FLOATS),
    *((pair, pair, FLOATS, FLOATS, "950") for pair in (MX4, MX8)),
]


def listed(family):
    column = "950" if family == "350" else family
    return {types for *names, chips in TABLE if column in chips.split() for types in product(*names)}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_chip_takes_exactly_its_rows_of_the_type_table(family):
    chip, taken = load_chip(family), set()
    pairs = {row[:2] for each in FAMILIES for row in listed(each)} | {(HALF, BF16), (MX4[0], MX8[0])}
    biases, outputs = [*FLOATS, "int32"], [*FLOATS, "int32", "int8", FP8[0], "hifloat8"]
    for pair, bias, c in product(pairs, biases, outputs):
        names = (*pair, bias, c)
        with suppress(SimError):
            check_types(chip, *map(dtype_named, names))
            taken.add(names)
    assert taken == listed(family)


@pytest.mark.parametrize("family", ["950", "A2", "310P", "310B"])
def test_every_row_of_the_type_table_gives_right_numbers(family):
    for a, b, bias, c in sorted(listed(family)):
        scenario = {"chip": family, "m": 18, "n": 32, "k": 70, "a": a, "b": b, "bias": bias, "c": c}
        assert api.run(scenario, check=True).check.passed, scenario


def test_a_type_on_the_wrong_chip_names_the_chips_that_have_it():
    with pytest.raises(SimError, match=r"b\.dtype: int8.*antiquant.*310P"):
        api.matmul(np.ones((16, 32), HALF), np.ones((32, 32), "int8"), chip="A2")


@seeded(60)
@given(
    st.sampled_from(FAMILIES),
    sizes(150),
    sizes(150),
    sizes(300),
    st.lists(st.booleans(), min_size=4, max_size=4),
    st.data(),
)
def test_a_product_of_small_integers_is_exact(family, m, n, k, flags, data):
    transpose_a, transpose_b, biased, relu = flags
    rows = sorted(row for row in listed(family) if row[0] in (*FLOATS, *FP8, "int8") and row[3] in (FLOAT, "int32"))
    types = [np.dtype(getattr(ml_dtypes, name, name)) for name in data.draw(st.sampled_from(rows))]
    rng, n = np.random.default_rng(m), up(n, 8) if family == "310P" else n
    a, b, bias = (rng.integers(-4, 5, shape).astype(np.float64) for shape in ((m, k), (k, n), n))
    result = api.matmul(
        (a.T if transpose_a else a).astype(types[0]),
        (b.T if transpose_b else b).astype(types[1]),
        bias.astype(types[2]) if biased else None,
        chip=family,
        transpose_a=transpose_a,
        transpose_b=transpose_b,
        relu=relu,
    )
    assert result.output.dtype == types[3]
    np.testing.assert_array_equal(result.output, np.maximum(a @ b + bias * biased, 0 if relu else -np.inf))


def passed_through(values, out_dtype, **keys):
    """Accumulators of these values, on their way out of L0C."""
    zeros = np.zeros((1, 32), "int8"), np.zeros((32, len(values)), "int8")
    return api.matmul(*zeros, np.array(values, "int32"), out_dtype=out_dtype, **keys).output[0].tolist()


@pytest.mark.parametrize("quant", ["scalar", "per_column"])
def test_fixpipe_scales_rounds_and_then_adds_the_offset(quant):
    assert passed_through([1000, 10**6], np.float16, scale=0.1, quant=quant, overflow="inf") == [100, 65504]
    assert passed_through([5, 7, 1000, -1000], "int8", scale=0.5, offset=1, quant=quant) == [3, 5, 127, -128]
    assert passed_through([-7], "int8", scale=0.5, offset=1, relu=True, quant=quant) == [1]
    assert passed_through([10], "int8", scale=np.uint64(0x7FA03F000000), quant=quant) == [2]


def test_a_half_scale_is_refused_and_a_packed_one_keeps_19_bits():
    a, b = np.full((16, 128), 10, "int8"), np.full((128, 16), 10, "int8")
    for keys in ({}, {"epilogue": "dequant"}):
        with pytest.raises(SimError, match="float32, bfloat16, uint64 or int64"):
            api.matmul(a, b, c=HALF, scale=np.float16(0.3), **keys)
    assert api.quant_words(0.3) == 0x40003E998000
    assert (api.matmul(a, b, c=HALF, scale=api.quant_words(0.3)).output == 3838).all()
    assert (api.matmul(a, b, c=HALF, scale=0.3, epilogue="dequant").output == 3840).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scale": 2}, "no finite scale"),
        ({"scale": np.inf}, "no finite scale"),
        ({"offset": 300}, "-256 to 255"),
        ({"offset": 1, "schedule": {"handoff": "gm"}}, "only Fixpipe"),
    ],
)
def test_a_scale_or_offset_that_would_be_lost_is_refused(keys, message):
    with pytest.raises(SimError, match=message):
        passed_through([1], "int8", **keys)


def test_an_8_bit_float_product_takes_a_scale_if_given_one():
    a = np.full((16, 32), 2, ml_dtypes.float8_e4m3fn)
    assert (api.matmul(a, a.T, chip="950", out_dtype=HALF, scale=0.25).output == 32).all()


def test_overflow_saturates_with_a_count_or_gives_inf():
    a, b = np.array([[700], [1], [-700]], HALF), np.full((1, 16), 100, HALF)
    result = api.matmul(a, b, out_dtype=HALF, overflow="saturate")
    assert result.output[:, 0].tolist() == [65504, 100, -65504]
    assert [each.message.split()[0] for each in result.findings if each.code == "saturated"] == ["32"]
    assert api.matmul(a, b, out_dtype=HALF, overflow="inf").output[:, 0].tolist() == [np.inf, 100, -np.inf]


@pytest.mark.parametrize(("chip", "value", "kept"), [("A2", 2**-12, 0), ("A2", 2**-11, 2**-11), ("950", 2**-11, 0)])
def test_hf32_keeps_the_chips_fraction_bits(chip, value, kept):
    a, b = np.full((1, 1), 1 + value, FLOAT), np.ones((1, 1), FLOAT)
    assert api.matmul(a, b, chip=chip, dtype="hf32").output.item() == 1 + kept
    assert api.matmul(a, b, chip=chip).output.item() == 1 + value


def test_exact_starts_from_the_accumulator_and_rounds_each_block():
    a, b = np.full((16, 32), 1 / 16, HALF), np.ones((32, 16), HALF)
    assert (api.matmul(a, b, np.full(16, 2**24, FLOAT), exact=True).output == 16_777_216).all()


def test_nz_weights_give_equal_numbers_and_are_faster_on_310p():
    shape = {"chip": "310P3", "m": 1, "n": 14336, "k": 4096}
    assert api.run(shape | {"b": {"format": "NZ"}}).time_us < 0.95 * api.run(shape).time_us
    a, b = (np.random.default_rng(0).normal(size=shape).astype(HALF) for shape in ((1, 256), (256, 512)))
    for chip in ("310P3", "910B3"):
        nd, nz = (api.matmul(a, b, chip=chip, b={"format": each}, exact=True).output for each in ("ND", "NZ"))
        np.testing.assert_array_equal(nd, nz)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (np.ones((4, 8)), np.ones((8, 4)), "astype"),
        (np.ones((4, 8), HALF), np.ones((4, 8), HALF), "K is 8 .* transposed"),
        (np.ones((2, 4, 8), HALF), np.ones((8, 4), HALF), "batch_matmul"),
        ([[1, 2], [3]], "text", "differ in length"),
        (np.ones((0, 8), HALF), np.ones((8, 4), HALF), "m: 0"),
    ],
)
def test_bad_arrays_are_refused(a, b, message):
    with pytest.raises(SimError, match=message):
        api.matmul(a, b)
