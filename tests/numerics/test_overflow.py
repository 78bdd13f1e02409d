"""What becomes of a result that its type cannot hold. Expected values are from the vendor's boundary tables."""

from fractions import Fraction
from math import ceil, floor, trunc

import ml_dtypes
import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import SimError, asc
from ascend_sim.hardware import dtypes
from ascend_sim.numerics.formats import encode, round_as, saturate
from lang.harness import POS, drain

INF, NAN = np.inf, np.nan


def on_vector(call, dtype, source, chip="A2", overflow=None, loaded=128):
    """The first results, and the notes. Only `loaded` elements of the source are ever written."""

    @asc.jit
    def kernel(out, x):
        dst, src = asc.LocalTensor(out.dtype, POS.VECIN, 0, 128), asc.LocalTensor(x.dtype, POS.VECIN, 4096, 128)
        asc.data_copy(src, x, loaded)
        drain()
        call(dst, src)
        drain()
        asc.data_copy(out, dst, 128)

    out, x = np.zeros(128, dtype), np.ones(128, source.dtype)
    x[: len(source)] = source
    with asc.simulate(chip, overflow=overflow, hazards=False):
        findings = kernel[1](out, x).findings
    assert all(each.severity == "note" for each in findings), findings
    return out[: len(source)], [f"{each.code}: {each.message}" for each in findings]


def half(*values):
    return np.array(values, np.float16)


@pytest.mark.parametrize(
    ("chip", "expected"), [("A2", INF), ("A3", INF), ("950", INF), ("350", INF), ("310P", 65504), ("310B", 65504)]
)
def test_the_default_mode_is_the_chips(chip, expected):
    a = np.full((16, 16), 100, np.float16)
    result = sim.matmul(a, a, chip=chip, out_dtype="float16")
    assert (result.output == expected).all()
    assert [each.code for each in result.findings] == ["not_finite" if expected == INF else "saturated"]
    assert on_vector(lambda dst, src: asc.exp(dst, src, 128), np.float16, half(12), chip)[0] == expected


@pytest.mark.parametrize("chip", ["310P", "310B"])
def test_a_chip_that_only_saturates_refuses_inf(chip):
    with pytest.raises(SimError, match=r"overflow: 'inf' is not a mode of Ascend310.*use saturate"):
        sim.run({"m": 16, "n": 16, "k": 16, "chip": chip, "overflow": "inf"}, check=True)
    with pytest.raises(SimError, match="use saturate"), asc.simulate(chip, overflow="inf"):
        pass
    with asc.simulate(overflow="inf") as simulation, pytest.raises(SimError, match="use saturate"):
        simulation.use(chip)
        asc.jit(lambda: None)[1]()


@pytest.mark.parametrize(
    ("dtype", "largest"), [(np.float16, 65504), (ml_dtypes.bfloat16, 255 * 2.0**120)], ids=["float16", "bfloat16"]
)
def test_a_nan_or_an_inf_in_an_operand_reaches_a_16_bit_product(dtype, largest):
    a, b, name = np.ones((16, 32), dtype), np.ones((32, 16), dtype), np.dtype(dtype).name
    a[:2, 0] = NAN, INF
    np.testing.assert_array_equal(np.float32(sim.matmul(a, b, out_dtype=name, chip="A2").output[:3, 0]), [NAN, INF, 32])
    assert sim.matmul(a, b, out_dtype=name, chip="A2", overflow="saturate").output[:3, 0].tolist() == [0, largest, 32]


def test_a_cast_to_bfloat16_keeps_inf_and_nan():
    special = np.float32([INF, -INF, NAN])
    out, notes = on_vector(lambda d, x: asc.cast(d, x, asc.RoundMode.CAST_RINT, 128), ml_dtypes.bfloat16, special)
    np.testing.assert_array_equal(np.float32(out), special)
    assert notes == []


def test_a_nan_is_noted_where_it_is_made_or_lost():
    def root(dst, src):
        asc.sqrt(dst, src, 128)

    out, notes = on_vector(root, np.float16, half(-1, NAN, INF))
    np.testing.assert_array_equal(out, [NAN, NAN, INF])
    assert notes == ["not_finite: 1 elements became NaN in float16"]
    out, notes = on_vector(root, np.float16, half(-1, NAN, INF), overflow="saturate")
    assert out.tolist() == [0, 0, 65504]
    assert notes == [
        "saturated: 1 elements were out of the range of float16 and saturated",
        "saturated: 2 elements were NaN, and became 0 in float16",
    ]


def test_a_mask_of_minus_inf_passes_through_without_a_note():
    for value, scalar in ((-INF, 1.0), (1, -INF)):
        out, notes = on_vector(lambda dst, src, scalar=scalar: asc.adds(dst, src, scalar, 128), np.float16, half(value))
        assert (out, notes) == (-INF, [])


@pytest.mark.parametrize("overflow", ["inf", "saturate"])
def test_lanes_that_are_masked_or_unwritten_bring_no_note(overflow):
    def masked(dst, src):
        asc.exp(dst, src, [0b10, 0], 1, asc.UnaryRepeatParams())

    assert on_vector(masked, np.float16, half(12, 0), overflow=overflow)[1] == []
    assert on_vector(lambda d, x: asc.exp(d, x, 128), np.float16, half(0), overflow=overflow, loaded=16)[1] == []


@pytest.mark.parametrize(("chip", "overflow"), [("A2", None), ("A2", "saturate"), ("310P", None)])
def test_float32_never_saturates(chip, overflow):
    def widen(dst, src):
        asc.cast(dst, src, asc.RoundMode.CAST_NONE, 128)

    out, notes = on_vector(widen, np.float32, half(INF, -INF, NAN), chip, overflow)
    np.testing.assert_array_equal(out, [INF, -INF, NAN])
    assert notes == []
    out, notes = on_vector(lambda d, x: asc.exp(d, x, 128), np.float32, np.float32([100]), chip, overflow)
    assert (out, notes) == (INF, ["not_finite: 1 elements became inf in float32"])


@pytest.mark.parametrize("chip", ["A2", "310P"])
def test_high_level_maths_in_float32_never_saturates(chip):
    assert on_vector(lambda d, x: asc.adv.exp(d, x, 128, 0), np.float32, np.float32([100]), chip)[0] == INF
    assert np.isnan(on_vector(lambda d, x: asc.adv.log(d, x, 128), np.float32, np.float32([-1]), chip)[0])


def test_a_float32_inf_that_a_formula_absorbs_has_no_note():
    def inverse_exp(dst, src):
        asc.exp(dst, src, 128)
        asc.reciprocal(dst, dst, 128)

    assert on_vector(inverse_exp, np.float32, np.float32([100])) == (0, [])
    assert on_vector(inverse_exp, np.float16, half(100)) == (0, ["not_finite: 1 elements became inf in float16"])


def test_an_accumulator_that_overflows_is_noted_as_it_leaves():
    a = np.full((16, 16), 1e30, ml_dtypes.bfloat16)
    result = sim.matmul(a, a, overflow="saturate")
    assert (result.output == INF).all()
    assert [each.message for each in result.findings] == ["256 elements became inf in float32"]


@pytest.mark.parametrize("name", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_floats_saturate_to_the_exact_ends_of_an_integer_type(name, source):
    dtype, info = dtypes.DTYPES[name], np.iinfo(name)
    clamped, outside = saturate(np.array([INF, 1e20, info.max + 1, -INF, NAN, 5], source), dtype)
    assert (encode(clamped, dtype).tolist(), outside) == ([info.max] * 3 + [info.min, 0, 5], 5)
    assert saturate(np.array([info.max + 1], source), dtype)[0].item() == info.max


def test_a_cast_to_int64_stops_at_its_ends():
    source = np.float32([INF, 1e19, -INF, NAN])
    out, _ = on_vector(lambda d, x: asc.cast(d, x, asc.RoundMode.CAST_RINT, 128), np.int64, source)
    assert out.tolist() == [2**63 - 1, 2**63 - 1, -(2**63), 0]


@pytest.mark.parametrize(
    ("mode", "rounded"),
    [
        ("floor", floor),
        ("ceil", ceil),
        ("trunc", trunc),
        ("away", lambda x: trunc(x + Fraction(x > 0) - Fraction(1, 2))),
    ],
)
def test_large_integers_round_to_float32_exactly(mode, rounded):
    rng = np.random.default_rng(0)
    values = (rng.integers(-(2**24), 2**24, 500) << rng.integers(28, 39, 500)) + rng.integers(-2, 3, 500)
    spacings = [2 ** (abs(value).bit_length() - 24) for value in values.tolist()]
    expected = [rounded(Fraction(value, step)) * step for value, step in zip(values.tolist(), spacings)]
    assert encode(round_as(values, dtypes.FLOAT32, mode), dtypes.FLOAT32).tolist() == expected


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("trunc", [65504, -65504]), ("floor", [65504, -INF]), ("ceil", [INF, -65504]), ("away", [INF, -INF])],
)
def test_rounding_towards_zero_never_reaches_inf(mode, expected):
    rounded = round_as(np.float32([1e6, -1e6, INF]), dtypes.FLOAT16, mode)
    assert encode(rounded, dtypes.FLOAT16).tolist() == [*expected, INF]


@pytest.mark.parametrize(("chip", "expected"), [("A2", 16), ("950", 32)])
def test_only_the_older_fixpipe_shifts_before_it_scales(chip, expected):
    a = np.ones((16, 32), np.int8)
    word = sim.quant_words(1.0) | np.uint64(1 << 36)
    assert (sim.matmul(a, a.T, chip=chip, out_dtype="float16", scale=word).output == expected).all()
