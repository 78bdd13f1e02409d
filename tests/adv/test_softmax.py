from functools import partial

import numpy as np
import pytest
from scipy.special import softmax

from adv.harness import adv, assert_close, blank, errors, least, on_both_chips, run, uniform, wide, with_both_floats
from lang.harness import nz

pytestmark = on_both_chips
SHAPES = [(3, 16, 16), (20, 208, 200), (2, 1024, 1024), (16, 64, 64)]


def blocks(rows, dtype):
    return blank((rows, 32 // np.dtype(dtype).itemsize), dtype)


def tiled(call, x, more=1, **settings):
    scratch = more * least(call, x, **settings)
    return adv.softmax_tiling(x.shape, x.itemsize, scratch, call, **settings), scratch


@with_both_floats
@pytest.mark.parametrize("more", [1, 9])
@pytest.mark.parametrize(("rows", "cols", "used"), SHAPES)
def test_softmax_and_its_statistics(rows, cols, used, more, dtype, chip):
    x, y, sums, maxima = (
        uniform((rows, cols), dtype),
        blank((rows, cols), dtype),
        blocks(rows, dtype),
        blocks(rows, dtype),
    )
    tiling, scratch = tiled("softmax", x, more if chip == "A2" else 1)
    shape = adv.SoftMaxShapeInfo(rows, cols, rows, used)
    run(partial(adv.softmax, tiling=tiling, shape_info=shape), y, sums, maxima, x, scratch=scratch, written=3)
    (data,) = wide(x[:, :used])
    assert_close(y[:, :used] * dtype(used), softmax(data, axis=1) * used)
    assert_close(maxima, data.max(1, keepdims=True), 0)
    assert_close(sums, np.exp(data - data.max(1, keepdims=True)).sum(1, keepdims=True))
    again = blank((rows, cols), dtype)
    run(partial(adv.simple_softmax, tiling=tiling), again, sums, maxima, x, scratch=scratch)
    assert_close(again[:, :used] * dtype(used), softmax(data, axis=1) * used, 2)


@with_both_floats
def test_softmax_in_place_in_nz_and_as_a_logarithm(dtype):
    x, tiling = uniform((32, 96), dtype), adv.SoftMaxTiling(32, 96)
    y, expected = nz(x, 16), softmax(*wide(x), axis=1)
    run(lambda y: adv.softmax(y, None, None, y, tiling, data_format_nz=True), y)
    assert_close(y, nz(expected, 16))
    y = blank(x.shape, dtype)
    run(
        partial(adv.log_softmax, tiling=tiling),
        y,
        blocks(32, dtype),
        blocks(32, dtype),
        x,
        scratch=least("log_softmax", x),
    )
    assert_close(y, np.log10(expected))


@with_both_floats
@pytest.mark.parametrize("front", [False, True])
def test_the_gradient(front, dtype):
    p, grad = uniform((10, 80), dtype, 0, 0.1), uniform((10, 80), dtype, seed=1)
    y, (tiling, scratch) = (
        blocks(10, dtype) if front else blank(p.shape, dtype),
        tiled("softmax_grad", p, is_front=front),
    )
    run(partial(adv.softmax_grad, tiling=tiling, is_front=front), y, grad, p, scratch=scratch)
    total = np.multiply(*wide(p, grad)).sum(1, keepdims=True)
    assert_close(y, total if front else (grad - total) * p)


@pytest.mark.parametrize(
    ("dtype", "sum_type", "version", "dense"),
    [
        (np.float32, np.float32, 2, False), (np.float16, np.float32, 2, False), (np.float16, np.float16, 2, False),
        (np.float32, np.float32, 2, True), (np.float16, np.float16, 2, True), (np.float32, np.float32, 1, False),
        (np.float16, np.float32, 1, False),
    ],
)  # fmt: skip
def test_flash_softmax_over_three_blocks_is_softmax(dtype, sum_type, version, dense):
    x, parts = uniform((18, 3 * 144), dtype, -6, 6), []
    sums, maxima, scale = (blank((18, 1), each) if dense else blocks(18, each) for each in (sum_type, sum_type, dtype))
    name = "softmax_flash_v2" if version == 2 else "softmax_flash"
    for index, block in enumerate(np.split(x, 3, axis=1)):
        y, layout = blank(block.shape, dtype), {"without_brc": True} if dense else {}
        sizes = {"sum_size": sums.itemsize} if version == 2 else {}
        tiling, scratch = tiled(name, block, is_update=index > 0, **layout, **sizes)

        def step(y, sums, maxima, scale, x, temp_buffer):
            getattr(adv, name)(y, sums, maxima, x, scale, sums, maxima, tiling, temp_buffer, index > 0, **layout)

        run(step, y, sums, maxima, scale, block.copy(), scratch=scratch, written=4)
        parts = [*(each * scale[:, :1] for each in parts), *wide(y)]
    found = np.hstack(parts) / (sums[:, :1] if version == 2 else 1)
    assert_close((found * 50).astype(dtype), softmax(*wide(x), axis=1) * 50, 2)
    assert_close(maxima, x.max(1, keepdims=True), 0)


def test_version_3_undoes_the_shift_of_its_scores():
    scores, parts, alpha = uniform((4, 2, 512), np.float64) + np.array([[[2], [5]]]), [], 0.9375
    eighths = scores.reshape(4, 2, 8, 64)
    shifted = (eighths - alpha * eighths.mean(3, keepdims=True)).reshape(scores.shape).astype(np.float16)
    state, scale = [blocks(4, np.float32) for _ in range(3)], blocks(4, np.float16)
    for index in range(2):
        x, y = shifted[:, index].copy(), blank((4, 512), np.float16)
        params = adv.SoftMaxParams(4, 512, 4, 512, index + 1, 8, alpha)
        tiling, scratch = tiled("softmax_flash_v3", x, sum_size=4, is_update=index > 0)

        def step(y, scale, mean, sums, maxima, x, temp_buffer):
            kept = mean, sums, maxima
            adv.softmax_flash_v3(y, *kept, x, scale, *kept, tiling, params, temp_buffer, index > 0)

        run(step, y, scale, *state, x, scratch=scratch, written=5)
        parts = [*(each * scale[:, :1] for each in parts), *wide(y)]
    np.testing.assert_allclose(np.hstack(parts) / state[1][:, :1], softmax(scores.reshape(4, -1), axis=1), 1e-2)


def test_rows_with_a_marked_maximum_are_overwritten():
    y, maxima = blank((4, 16), np.float32), np.repeat(np.float32([[1], [-2], [3], [-2]]), 8, axis=1)
    marked, answers = int(np.float32(-2).view(np.uint32)), []
    run(
        lambda y, maxima: answers.append(adv.adjust_softmax_res(y, maxima, marked, 0, adv.SoftMaxShapeInfo(4, 16))),
        y,
        maxima,
    )
    assert (y == [[7], [0], [7], [0]]).all()
    assert answers[-1] is True


def test_an_empty_tiling_and_unpadded_rows_are_refused():
    x = uniform((4, 12), np.float32)
    assert "fill its tiling" in errors(lambda x: adv.softmax(x, None, None, x, adv.SoftmaxTiling()), x)[0]
    assert "multiple of 8" in errors(lambda x: adv.softmax(x, None, None, x, adv.SoftmaxTiling(4, 12)), x)[0]


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_and_scratch_gives_softmax(seed):
    random = np.random.default_rng(seed)
    used, dtype = int(random.choice([1, 17, 63, 64, 65, 129, 500, 2049, 4500])), (np.float32, np.float16)[seed % 2]
    cols = -(-used // 16) * 16
    rows = int(random.integers(1, min(300, 10_000 // cols) + 1))
    x = uniform((rows, cols), dtype, -9, 9, seed)
    expected, shape = softmax(*wide(x[:, :used]), axis=1), adv.SoftMaxShapeInfo(rows, cols, rows, used)
    x[:, used:] = -9

    def call(x, temp_buffer):
        adv.softmax(x, None, None, x, adv.SoftMaxTiling(), temp_buffer, shape_info=shape)

    run(call, x, scratch=int(4 * (cols + 80) * random.uniform(1, min(rows, 40))))
    np.testing.assert_allclose(x[:, :used], expected, 2e-3 if seed % 2 else 1e-5, 1e-7)
