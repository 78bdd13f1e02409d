import numpy as np
import pytest

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.units import Space
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import decode, encode, largest, recode, round_as, round_fraction, saturate, storage
from ascend_sim.numerics.quant import quant_words, word_scales
from ascend_sim.numerics.strided import write_codes


def cast(value, dtype, mode):
    rounded = round_as(np.array([value], np.int32 if isinstance(value, int) else np.float32), dtype, mode)
    return decode(encode(saturate(rounded, dtype)[0], dtype), dtype).item()


def values_of(codes, dtype):
    return decode(np.array(codes, np.uint8).view(storage(dtype)), dtype)


@pytest.mark.parametrize(
    ("mode", "results"),
    [("even", [2, -2]), ("away", [3, -2]), ("floor", [2, -2]), ("ceil", [3, -1]), ("trunc", [2, -1])],
)
def test_rounding_modes(mode, results):
    assert [cast(value, dtypes.INT32, mode) for value in (2.5, -1.5)] == results


@pytest.mark.parametrize(
    ("value", "dtype", "mode", "result"),
    [
        (0.5 + 2**-12, dtypes.FLOAT16, "even", 0.5),
        (0.5 + 2**-12, dtypes.FLOAT16, "away", 0.5 + 2**-11),
        (0.5 + 2**-12, dtypes.FLOAT16, "odd", 0.5 + 2**-11),
        (0.5 + 2**-9 + 2**-11, dtypes.BFLOAT16, "even", 0.5 + 2**-8),
        (2**25 + 3, dtypes.FLOAT32, "even", 2**25 + 4),
        (127.5, dtypes.INT8, "even", 127),
        (2.5, dtypes.MXFP4_E2M1, "even", 2),
        (2.5, dtypes.MXFP4_E2M1, "away", 3),
        (3.5, dtypes.MXFP4_E2M1, "even", 4),
        (18.0, dtypes.HIFLOAT8, "away", 20),
        (70000.0, dtypes.FLOAT16, "even", 65504),
        (float("nan"), dtypes.FLOAT16, "even", 0),
    ],
)
def test_the_vendors_casts(value, dtype, mode, result):
    assert cast(value, dtype, mode) == result


def test_quant_words():
    words = quant_words([1.0, 0.1, 0.5, 0.5], [0, 0, 1, -3])
    assert words.tolist() == [0x40003F800000, 0x40003DCCC000, 0x40203F000000, 0x7FA03F000000]
    assert word_scales(words)[1] == 0.0999755859375


def test_hf32_ties():
    tie = np.array([1 + 2**-12], np.float32)
    assert [round_fraction(tie, 11, ties).item() for ties in ("even", "away")] == [1, 1 + 2**-11]


def test_the_small_formats():
    assert values_of(range(8), dtypes.MXFP4_E2M1).tolist() == [0, 0.5, 1, 1.5, 2, 3, 4, 6]
    assert values_of([1, 7, 15], dtypes.MXFP4_E1M2).tolist() == [0.25, 1.75, -1.75]
    np.testing.assert_array_equal(values_of([1, 0x7E, 0x7F], dtypes.FP8_E4M3), [2**-9, 448, np.nan])
    np.testing.assert_array_equal(values_of([1, 0x7B, 0x7C], dtypes.FP8_E5M2), [2**-16, 57344, np.inf])
    np.testing.assert_array_equal(values_of([0, 127, 254, 255], dtypes.E8M0), [2.0**-127, 1, 2.0**127, np.nan])


@pytest.mark.parametrize(
    ("dtype", "values", "byte"), [(dtypes.INT4, [1, -2], 0xE1), (dtypes.MXFP4_E2M1, [1.0, -6.0], 0xF2)]
)
def test_the_even_index_takes_the_low_nibble(dtype, values, byte):
    memory = np.zeros(1, np.uint8)
    write_codes(memory, 0, View(Space.GM, 0, dtype, 1, 2, 2), encode(np.array([values]), dtype))
    assert memory[0] == byte


def test_hifloat8():
    worked = {
        0x08: 1, 0x09: 1.125, 0x10: 2, 0x18: 0.5, 0x2E: 14, 0x40: 16, 0x41: 20, 0x60: 256, 0x6E: 32768, 0x7E: 2**-15,
        0x07: 2**-16, 0x01: 2**-22, 0x88: -1, 0x00: 0, 0x6F: np.inf, 0xEF: -np.inf, 0x80: np.nan,
    }  # fmt: skip
    table = values_of(range(256), dtypes.HIFLOAT8)
    np.testing.assert_array_equal(table[list(worked)], list(worked.values()))
    assert len(set(table[np.isfinite(table)])) == 253
    assert largest(dtypes.HIFLOAT8) == 32768
    assert encode(table, dtypes.HIFLOAT8).tolist() == list(range(256))


@pytest.mark.parametrize("dtype", [dtypes.FLOAT16, dtypes.BFLOAT16])
def test_every_16_bit_code_survives_a_copy(dtype):
    codes = np.arange(1 << 16, dtype=np.uint16)
    assert (recode(decode(codes.view(storage(dtype)), dtype), dtype).view(np.uint16) == codes).all()


def test_float16_is_rounded_as_numpy_rounds_it():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    assert (decode(halves, dtypes.FLOAT16) == halves).all()
    exact = halves.astype(np.float32)
    ties = (exact[1:] + exact[:-1]) / 2
    sizes = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), np.float32([1e-40])])
    values = np.concatenate([sizes, -sizes, np.float32([65519, 65520, np.inf, np.nan])])
    with np.errstate(over="ignore"):
        assert (encode(values, dtypes.FLOAT16).view(np.uint16) == values.astype(np.float16).view(np.uint16)).all()
