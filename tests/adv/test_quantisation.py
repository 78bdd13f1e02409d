from functools import partial

import ml_dtypes
import numpy as np
import pytest

from adv.harness import adv, assert_close, attempt, blank, least, on_both_chips, run, uniform, with_both_floats
from ascend_sim import asc
from ascend_sim.hardware.dtypes import INT4

BF16, POLICY = ml_dtypes.bfloat16, adv.QuantizePolicy


def sixteenths(shape, dtype, limit, seed=0):
    """Values whose products and sums float16 holds exactly."""
    return (uniform(shape, np.int32, -16 * limit, 16 * limit, seed) / 16).astype(dtype)


@on_both_chips
@with_both_floats
@pytest.mark.parametrize("tensors", [0, 1, 2])
def test_quant_rounds_to_even_and_saturates(tensors, dtype):
    y, x = blank((5, 96), np.int8), sixteenths((5, 96), dtype, 60)
    given = [uniform(96, np.int32, 1, 5).astype(dtype), uniform(96, np.int32, -9, 9, 1).astype(dtype)][:tensors]
    scale, offset = [*given, *(4, -3)[tensors:]]

    def call(y, x, *given, temp_buffer):
        adv.quant(y, x, *given, *(4, -3)[tensors:], temp_buffer=temp_buffer)

    assert [each.code for each in attempt(call, y, x, *given, scratch=least("quant", x)).findings] == ["saturated"]
    assert (y == np.clip(np.rint(x.astype(np.float64) * scale + offset), -128, 127)).all()


@on_both_chips
@pytest.mark.parametrize(("dtype", "scale_type"), [(np.float32, np.float32), (BF16, BF16), (np.float16, np.uint64)])
def test_dequant_pads_the_rows_of_its_result(dtype, scale_type):
    x, scale = uniform((6, 24), np.int32, -999, 999), sixteenths(20, np.float32, 2)
    y = blank((6, 24 if dtype is np.float32 else 32), dtype)
    given = scale.view(np.uint32).astype(np.uint64) if scale_type is np.uint64 else scale.astype(scale_type)
    run(partial(adv.dequant, params=adv.DequantParams(6, 24, 20)), y, x, given, scratch=least("dequant", x))
    assert_close(y[:, :20], x[:, :20] * scale.astype(np.float64))
    assert (y[:, 20:] == 7).all()


@on_both_chips
@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize(("transposed", "groups"), [(False, 0), (False, 1), (False, 2), (True, 1), (True, 2)])
def test_antiquant(transposed, groups, dtype):
    x, axis = uniform((48, 64) if transposed else (64, 96), np.int8, -128, 128), int(transposed)
    shape = (48, groups) if transposed else (groups, 96)
    y, offset, scale = blank(x.shape, dtype), sixteenths(shape, dtype, 2, 1), sixteenths(shape, dtype, 2, 2)
    scratch = least("antiquant", x, scales=scale.size or 1, is_transpose=transposed, to_half=dtype is np.float16)
    if groups:
        run(partial(adv.antiquant, k=64, is_transpose=transposed), y, x, offset, scale, scratch=scratch)
        offset, scale = (each.astype(np.float64).repeat(64 // groups, axis) for each in (offset, scale))
    else:
        run(partial(adv.antiquant, offset=(offset := 2), scale=(scale := 0.5), k=64), y, x, scratch=scratch)
    assert_close(y, (x.astype(np.float64) + offset) * scale)


@pytest.mark.parametrize("chip", ["950"], indirect=True)
@pytest.mark.parametrize(
    ("policy", "k_dim", "serves"),
    [
        (POLICY.PER_CHANNEL, 1, (64, 1)), (POLICY.PER_TOKEN, 1, (1, 96)), (POLICY.PER_GROUP, 0, (32, 1)),
        (POLICY.PER_GROUP, 1, (1, 32)), (POLICY.PER_GROUP, 1, (1, 64)),
    ],
)  # fmt: skip
def test_each_policy_of_the_newer_calls(policy, k_dim, serves):
    x, shape = uniform((64, 96), np.float32), (-(-64 // serves[0]), -(-96 // serves[1]))
    scale, offset = sixteenths(shape, np.float16, 30), sixteenths(shape, np.float16, 9, 1)
    scales, offsets = (np.kron(each, np.ones(serves))[:64, :96] for each in (scale, offset))
    config = adv.QuantizeConfig(policy, True, asc.RoundMode.CAST_FLOOR, k_dim)
    settings, codes, y = (
        {"params": adv.QuantizeParams(64, 96, max(serves)), "config": config},
        blank(x.shape, np.int8),
        x.copy(),
    )
    run(partial(adv.quantize, **settings), codes, x, scale, offset)
    assert (codes == np.floor(x * scales + offsets)).all()
    run(partial(adv.antiquantize, **settings), y, codes, scale, offset)
    assert_close(y, (codes + offsets) * scales)
    run(partial(adv.dequantize, **settings), y, codes.astype(np.int32), scale)
    assert_close(y, codes * scales)


@pytest.mark.parametrize("chip", ["950"], indirect=True)
def test_quant_to_a_small_float():
    y, x = blank(64, ml_dtypes.float8_e4m3fn), uniform(64, np.float32)
    run(partial(adv.quant, scale=2, offset=0), y, x)
    assert (y == (2 * x).astype(y.dtype)).all()


@on_both_chips
@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_antiquant_of_int4(dtype):
    x, y = uniform((4, 192), np.int8, -8, 8), blank((4, 192), dtype)
    offset, scale = sixteenths(192, dtype, 2, 1), sixteenths(192, dtype, 2, 2)

    def call(y, packed, offset, scale):
        adv.antiquant(y, packed.reinterpret_cast(INT4), offset, scale, 4)

    run(call, y, x[:, ::2] & 15 | x[:, 1::2] << 4, offset, scale)
    assert_close(y, (x + offset.astype(np.float64)) * scale.astype(np.float64))
