"""The 3D loads, against NumPy's sliding windows. A product with the identity shows what reached L0."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from ascend_sim import asc
from lang.harness import POS, codes, drain, nz, run

KEPT = asc.IsResetLoad3dConfig(False, False)


def feature_map(height, width, channels, dtype=np.float16):
    return np.random.default_rng(0).integers(1, 100, (height, width, channels)).astype(dtype)


def planes(image):
    c0 = 32 // image.itemsize
    return [image[..., first : first + c0] for first in range(0, image.shape[2], c0)]


def im2col(image, taps=(1, 1), strides=(1, 1), dilations=(1, 1), pads=(0, 0, 0, 0), value=0):
    reach = [(count - 1) * apart + 1 for count, apart in zip(taps, dilations)]
    parts = []
    for plane in planes(np.pad(image, (pads[2:], pads[:2], (0, 0)), constant_values=value)):
        windows = sliding_window_view(plane, reach, (0, 1))[
            :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]
        ]
        parts.append(windows.transpose(0, 1, 3, 4, 2).reshape(windows.shape[0] * windows.shape[1], -1))
    return np.hstack(parts)


def loaded(load, image, rows, cols, chip="A2", position=POS.A2, launch=run):
    """The `rows` x `cols` that `load(l0, l1)` leaves in L0A, or as n x k in L0B."""
    c0 = 32 // image.itemsize
    side = -(-cols // 32) * 32
    eye, stored = (
        np.eye(side, dtype=image.dtype)[:, : -(-cols // c0) * c0],
        np.concatenate([each.ravel() for each in planes(image)]),
    )
    left = position is POS.A2
    m, n = (rows, side) if left else (side, rows)

    def kernel(out, source, identity):
        l1, l1_eye = asc.LocalTensor(source.dtype, POS.A1), asc.LocalTensor(source.dtype, POS.B1, 2**18)
        a, b, c = (
            asc.LocalTensor(l1.dtype, POS.A2),
            asc.LocalTensor(l1.dtype, POS.B2),
            asc.LocalTensor(out.dtype, POS.CO1),
        )
        asc.data_copy(l1, source, source.get_size())
        asc.data_copy(l1_eye, identity, identity.get_size())
        drain()
        asc.load_data(b if left else a, l1_eye, asc.LoadData2DParams(0, identity.get_size() // c0 // 16, 1))
        load(a if left else b, l1)
        drain()
        asc.mmad(c, a, b, asc.MmadParams(m, n, cols))
        drain()
        if chip == "310P":
            ub = asc.LocalTensor(out.dtype, POS.CO2)
            asc.data_copy(ub, c, asc.DataCopyParams(1, m * n // 256))
            drain()
            asc.data_copy(out, ub, asc.Nz2NdParamsFull(1, m, n, 1, m, n))
        else:
            asc.fixpipe(out, c, asc.FixpipeParamsV220(n, m, -(-m // 16) * 16, n))

    fractals = (
        nz(eye) if left or chip == "950" else eye.reshape(-1, 16, eye.shape[1] // c0, c0).transpose(0, 2, 1, 3).copy()
    )
    out = np.zeros((m, n), np.int32 if image.dtype == np.int8 else np.float32)
    outcome = launch(kernel, out, np.pad(stored, (0, -stored.size % c0)), fractals, chip=chip, kernel_type="AIC_ONLY")
    return (out if left else out.T)[:, :cols] if launch is run else outcome


@pytest.mark.parametrize("seed", range(30))
def test_any_window_of_any_filter(seed):
    rng = np.random.default_rng(seed)
    dtype, chip = (np.float16, np.int8, np.float32)[seed % 3], ("A2", "950")[seed % 2]
    c0 = 32 // np.dtype(dtype).itemsize
    taps, strides, dilations = (tuple(map(int, rng.integers(1, most + 1, 2))) for most in (3, 2, 2))
    pads, channels = tuple(map(int, rng.integers(0, 3, 4))), int(rng.choice([4, c0, 2 * c0, c0 + 4]))
    image = feature_map(*rng.integers(11, 15, 2), channels, dtype)
    whole = im2col(image, taps, strides, dilations, pads, 7)
    row, col = int(rng.integers(len(whole) - 2)), c0 * int(rng.integers(-(-whole.shape[1] // c0)))
    part = whole[row:, col:][:48, : 3 * c0]
    rows, cols = part.shape
    params = asc.LoadData3DParamsV2(
        pads, *image.shape, cols, rows, col, row, *strides[::-1], *taps[::-1], *dilations[::-1], pad_value=7
    )
    assert np.array_equal(loaded(lambda dst, src: asc.load_data(dst, src, params), image, rows, cols, chip), part)


IMAGE, PADS = feature_map(8, 8, 32), (1, 1, 1, 1)
WHOLE = im2col(IMAGE, (3, 3), pads=PADS, value=5)


def three_by_three(rows, cols, **fields):
    return asc.LoadData3DParamsV2(PADS, 8, 8, 32, cols, rows, filter_w=3, filter_h=3, pad_value=5, **fields)


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize("position", [POS.A2, POS.B2])
@pytest.mark.parametrize(("mode", "stride"), [(0, 1), (0, 2), (1, 2), (1, 5)])
def test_repeats_are_joined_and_transposed_as_one(chip, position, mode, stride):
    def load(dst, src):
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(2, stride, mode))
        asc.load_data(dst, src, three_by_three(16, 32))

    second = WHOLE[:, 16 * stride :] if mode else WHOLE[16 * stride :]
    expected = np.concatenate([WHOLE[:16, :32], second[:16, :32]], axis=mode)
    expected = expected.T if position is POS.B2 else expected
    assert np.array_equal(loaded(load, IMAGE, *expected.shape, chip, position), expected)


def test_950_interleaves_two_loads_by_their_stride():
    def load(dst, src):
        asc.set_load_data_repeat_with_stride(asc.LoadDataRepeatParamWithStride(dst_stride=2))
        asc.load_data_with_stride(dst, src, three_by_three(16, 48, m_start_pt=32))
        asc.load_data_with_stride(dst[256:], src, three_by_three(16, 48))

    assert np.array_equal(loaded(load, IMAGE, 32, 48, "950"), np.vstack([WHOLE[32:48, :48], WHOLE[:16, :48]]))


def test_the_registers_hold_what_was_set_or_what_the_last_load_brought():
    packed = asc.LoadData3DParamsV2Pro(32, ext_config=16 << 48 | 16 << 32 | 16 << 16 | 32, filter_config=0x010103030101)

    def set_by_hand(dst, src):
        asc.set_fmatrix(8, 8, PADS)
        asc.set_load_data_padding_value(5)
        asc.load_data(dst, src, asc.LoadData3DParamsV2([0] * 4, 0, 0, 32, 32, 16, 16, 16, 1, 1, 3, 3), KEPT)

    def left_behind(dst, src):
        for _ in range(3):  # the later rounds find their calls cached
            asc.set_fmatrix(4, 16, [0] * 4)
            asc.load_data(dst[4096:], src, three_by_three(16, 16))
            asc.load_data(dst, src, packed)
            drain()

    for load in (set_by_hand, left_behind):
        assert np.array_equal(loaded(load, IMAGE, 16, 32), WHOLE[16:32, 16:48])


def test_a_repeat_may_hold_loads_that_set_the_registers():
    def load(dst, src):
        for _ in asc.repeat(3):
            asc.load_data(dst, src, three_by_three(16, 16))
            drain()

    assert np.array_equal(loaded(load, IMAGE, 16, 16), WHOLE[:16, :16])


def test_a_load_wraps_round_at_the_boundary():
    def load(dst, src):
        asc.set_load_data_boundary(4096)
        asc.load_data(dst, src[1536:], asc.LoadData3DParamsV2([0] * 4, 8, 8, 16, 16, 64))

    first, second = (each.reshape(64, 16) for each in planes(IMAGE))
    assert np.array_equal(loaded(load, IMAGE, 64, 16), np.vstack([second[32:], first[:32]]))


@pytest.mark.parametrize("along_m", [False, True])
def test_the_310ps_form_makes_a_fractal_at_a_time(along_m):
    def load(dst, src):
        for outer in range(2):
            tap = 8 + outer if along_m else 8
            top = -1 if along_m else -1 + 2 * outer
            params = asc.LoadData3DParamsV1(
                PADS, 8, 8, tap // 9, tap % 3, tap % 9 // 3, 2, top, 1, 1, 3, 3, 1, 1, 1 + along_m, along_m, 2, 0, 5
            )
            asc.load_data(dst[outer * (256 if along_m else 512)], src, params)

    assert np.array_equal(loaded(load, IMAGE, 32, 32, "310P"), WHOLE[3:35, 128:160])


@pytest.mark.parametrize(
    ("load", "chip", "code"),
    [
        (lambda d, s: asc.load_data(d, s, three_by_three(16, 16), KEPT), "A2", "uninitialized"),
        (lambda d, s: asc.load_data(d, s, three_by_three(16, 16, dilation_filter_h=5)), "A2", "out_of_range"),
        (lambda d, s: asc.load_data(d, s, asc.LoadData3DParamsV1()), "A2", "unsupported"),
        (lambda d, s: asc.load_data_with_stride(d, s, three_by_three(16, 16)), "A2", "unsupported"),
        (lambda d, s: asc.load_data_with_stride(d, s, three_by_three(16, 32)), "950", "out_of_range"),
        (lambda d, s: asc.set_load_data_boundary(1024), "950", "unsupported"),
        (lambda d, s: asc.load_data(d, s[1024:], three_by_three(16, 16, k_start_pt=208)), "A2", "uninitialized"),
    ],
)
def test_bad_loads(load, chip, code):
    assert loaded(load, IMAGE, 16, 16, chip, launch=codes) == [code]
