from functools import partial

import numpy as np
import pytest

from adv.harness import adv, blank, errors, least, on_both_chips, run, uniform, with_both_floats
from ascend_sim import asc
from ascend_sim.hardware.catalog import load_chip

pytestmark = on_both_chips


def numbered(shape, dtype):
    return (np.arange(np.prod(shape)) % 2039 % (127 if dtype is np.int8 else 2039)).reshape(shape).astype(dtype)


def padded(x, *axes):
    return np.pad(x, [(0, -length % 16 if axis - x.ndim in axes else 0) for axis, length in enumerate(x.shape)])


def as_nz(x):
    x = padded(x, -1)
    return np.swapaxes(x.reshape(*x.shape[:-1], -1, 16), -2, -3).copy()


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
@pytest.mark.parametrize(
    ("small", "large"),
    [
        ((1,), (100,)), ((20, 1), (20, 160)), ((20, 1), (20, 13)), ((1, 96), (9, 96)), ((1, 13), (9, 13)),
        ((4, 8), (4, 8)), ((1, 1), (5, 7)), ((2, 1, 3, 1), (2, 4, 3, 5)), ((1, 3, 1, 8), (2, 3, 4, 8)),
    ],
)  # fmt: skip
def test_broadcast(small, large, dtype, chip):
    y, x, call = (
        blank(large, dtype),
        numbered(small, dtype) + 1,
        partial(adv.broadcast, dst_shape=large, src_shape=small),
    )
    if len(large) > 2 and chip == "A2":
        assert "more than two axes" in errors(call, y, x)[0]
    else:
        run(call, y, x, scratch=least("broadcast", x, dst_shape=large))
        assert (y == x).all()


def test_shapes_that_do_not_broadcast_are_named():
    x = numbered(16, np.float32)
    assert "cannot make [4, 4] of [2, 4]" in errors(lambda x: adv.broadcast(x, x, (4, 4), (2, 4)), x)[0]


@with_both_floats
def test_pad_and_unpad(dtype):
    x, y = numbered((16, 29), dtype), blank((16, 32), dtype)
    run(partial(adv.pad, params=adv.PadParams(1, 2, -5), tiling=adv.PadTiling(16, 29, 29)), y, x)
    assert (y == np.pad(x, ((0, 0), (1, 2)), constant_values=-5)).all()
    z = blank(y.shape, dtype)
    run(partial(adv.pad, params=adv.PadParams(0, 3, 9), tiling=adv.PadTiling(16, 32, 29)), z, y)
    assert (z == np.where(np.arange(32) < 29, y, 9)).all()
    run(partial(adv.unpad, params=adv.PadParams(0, 3), tiling=adv.PadTiling(16, 32)), x, y)
    assert (x == y[:, :29]).all()


@pytest.mark.parametrize("depth", [32, 24])
@pytest.mark.parametrize("number", range(1, 7))
def test_the_layouts_of_attention_heads(number, depth):
    heads = numbered((2, 3, 32, depth), np.float16)
    tokens = heads.transpose(0, 2, 1, 3)
    joined = tokens.reshape(2, 32, -1)
    kind, x, expected = [
        ("NZ2ND_0213", as_nz(heads), padded(tokens, -1)), ("NZ2NZ_0213", as_nz(heads), as_nz(tokens)),
        ("NZ2NZ_012_WITH_N", as_nz(joined), as_nz(heads)), ("NZ2ND_012_WITH_N", as_nz(joined), padded(heads, -1)),
        ("NZ2ND_012_WITHOUT_N", as_nz(heads), padded(joined, -1)), ("NZ2NZ_012_WITHOUT_N", as_nz(heads), as_nz(joined)),
    ][number - 1]  # fmt: skip
    y, scratch = blank(expected.shape, np.float16), least("transpose", heads, transpose_type=number)
    run(partial(adv.transpose, transpose_type=f"TRANSPOSE_{kind}", shape=heads.shape), y, x, scratch=scratch)
    assert (y == expected).all()


@pytest.mark.parametrize("order", ["ONLY", "021", "102", "210"])
def test_plain_transposes(order, chip):
    x = numbered((32, 48) if order == "ONLY" else (3, 5, 7), np.float32)
    expected = x.T if order == "ONLY" else x.transpose([*map(int, order)])
    y = blank(expected.shape, np.float32)
    found = errors(partial(adv.transpose, transpose_type=f"TRANSPOSE_ND2ND_{order}", shape=x.shape), y, x)
    if chip == "A2" and order != "ONLY":
        assert "has no transpose" in found[0]
    else:
        assert found == []
        assert (y == expected).all()


@pytest.mark.parametrize("packing", ["NDC1HWC0", "FRACTAL_Z_3D"])
def test_trans_data_there_and_back(packing):
    shape, x = (3, 20, 2, 3, 5), numbered((3, 20, 2, 15), np.float16)
    if packing == "NDC1HWC0":
        expected = padded(x, -3).reshape(3, 2, 16, 2, 15).transpose(0, 3, 1, 4, 2)
    else:
        expected = padded(x, -4, -3).reshape(16, 2, 16, 2, 15).transpose(3, 1, 4, 0, 2)
    y, back = blank(expected.shape, np.float16), blank((3, 20, 2, 16), np.float16)
    run(partial(adv.trans_data, src_format="NCDHW", dst_format=packing, shape=shape), y, padded(x, -1))
    run(partial(adv.trans_data, src_format=packing, dst_format="NCDHW", shape=shape), back, y)
    assert (y == expected).all()
    assert (back[..., :15] == x).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32])
@pytest.mark.parametrize("count", [5, 48, 304])
def test_arange(count, dtype):
    y = blank(count, dtype)
    run(partial(adv.arange, first_value=-4, diff_value=3, count=count), y)
    assert (y == np.arange(count) * 3 - 4).all()


def test_an_arange_of_one_block_or_less_may_start_anywhere(chip):
    if chip == "950":
        pytest.skip("the vector unit writes it there")
    y = blank(8, np.int32)
    run(lambda dst: [adv.arange(dst[start:], 10 * start, 1, 4) for start in (0, 4)], y)
    assert y.tolist() == [0, 1, 2, 3, 40, 41, 42, 43]


@with_both_floats
@pytest.mark.parametrize(("mask_type", "mask_cols"), [(np.uint8, 48), (np.uint8, 64), (np.int16, 48), (np.uint32, 48)])
def test_select_by_a_mask_of_elements(mask_type, mask_cols, dtype):
    x, y, mask = uniform((9, 48), dtype), blank((9, 48), dtype), uniform((9, mask_cols), mask_type, 0, 2)
    info, scratch = adv.MaskShapeInfo(9, 48, mask_cols), least("select", x)
    run(lambda y, x, mask, **more: adv.select(y, x, -9, mask, info, **more), y, x, mask, scratch=scratch)
    assert (y == np.where(mask[:, :48], -9, x)).all()
    run(lambda y, x, mask, **more: adv.select(y, -9, x, mask, info, **more), y, x, mask, scratch=scratch)
    assert (y == np.where(mask[:, :48], x, -9)).all()


@with_both_floats
@pytest.mark.parametrize("mask_cols", [96, 128, 12, 32])
def test_dropout_by_bytes_and_by_bits(mask_cols, dtype):
    x, y = uniform((6, 96), dtype), blank((6, 96), dtype)
    mask = uniform((6, mask_cols), np.uint8, 0, 2 if mask_cols >= 96 else 256)
    call = partial(adv.dropout, keep_prob=0.5, info=adv.MaskShapeInfo(6, 96, mask_cols))
    run(call, y, x, mask, scratch=least("dropout", x))
    assert (y == 2 * x * (mask if mask_cols >= 96 else np.unpackbits(mask, 1, bitorder="little"))[:, :96]).all()


def test_bit_mode_init_gives_select_a_zero():
    x, y, mask = uniform(64, np.float32), blank(64, np.float32), uniform(8, np.uint8, 0, 256)

    def call(y, x, mask):
        adv.dropout_bit_mode_init()
        asc.select(y, mask, x, 1, asc.BinaryRepeatParams())

    assert errors(call, y, x, mask) == []
    assert (y == x * np.unpackbits(mask, bitorder="little")).all()


def test_a_call_gets_by_with_the_last_kilobyte_of_ub(chip):
    def call(y, x):
        pipe = asc.get_tpipe_ptr()
        pipe.init_buffer(asc.TBuf(asc.TPosition.VECCALC), load_chip(chip).ub_bytes - y.size_bytes - x.size_bytes - 1024)
        adv.broadcast(y, x, (40, 16), (40, 1))

    y, x = blank((40, 16), np.float32), numbered((40, 1), np.float32)
    run(call, y, x)
    assert (y == x).all()
