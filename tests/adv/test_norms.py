from functools import partial

import numpy as np
import pytest

from adv.harness import adv, assert_close, blank, errors, least, on_both_chips, run, uniform, wide, with_both_floats

pytestmark = [on_both_chips, with_both_floats]
by_shape = pytest.mark.parametrize(("shape", "used", "more"), [((2, 5, 208), 200, 1), ((3, 7, 32), 32, 6)])
EPSILON = 2**-10


def normal(x, axis=-1):
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + EPSILON), mean.ravel(), variance.ravel()


def weights(count, dtype):
    return uniform(count, dtype, seed=1), uniform(count, dtype, seed=2)


@by_shape
def test_rmsnorm(shape, used, more, dtype):
    y, x, gamma = blank(shape, dtype), uniform(shape, dtype), uniform(used, dtype, seed=1)
    scratch = more * least("rmsnorm", x)
    tiling = adv.rmsnorm_tiling(shape, x.itemsize, scratch, used)
    run(partial(adv.rmsnorm, epsilon=EPSILON, tiling=tiling), y, x, gamma, scratch=scratch)
    (data,) = wide(x[..., :used])
    assert_close(y[..., :used], data / np.sqrt((data**2).mean(-1, keepdims=True) + EPSILON) * gamma)


@by_shape
@pytest.mark.parametrize("deep", [False, True])
def test_layernorm_and_deepnorm(shape, used, more, deep, dtype):
    x, gx, (gamma, beta) = uniform(shape, dtype), uniform(shape, dtype, seed=3), weights(used, dtype)
    outputs, scratch = (
        [blank(each, dtype) for each in (shape, shape[:2], shape[:2])],
        more * least("layernorm", x, reuse=True),
    )
    settings = {"epsilon": EPSILON, "tiling": adv.layernorm_tiling(shape, x.itemsize, scratch, used, reuse=True)}
    if deep:
        run(partial(adv.deepnorm, alpha=0.5, **settings), *outputs, x, gx, beta, gamma, scratch=scratch, written=3)
    else:
        run(partial(adv.layernorm, **settings), *outputs, x, gamma, beta, scratch=scratch, written=3)
    y, mean, variance = normal((x.astype(np.float64) / 2 + gx if deep else x.astype(np.float64))[..., :used])
    for found, expected in zip(
        (outputs[0][..., :used], outputs[1].ravel(), outputs[2].ravel()), (y * gamma + beta, mean, variance)
    ):
        assert_close(found, expected)


def test_layernorm_with_rstd_and_normalize(dtype):
    x, (gamma, beta), para = uniform((11, 112), dtype), weights(100, np.float32), adv.LayerNormPara(11, 100, 112)
    y, mean, rstd = blank(x.shape, dtype), blank(11, np.float32), blank(11, np.float32)
    call = partial(adv.layernorm_rstd, epsilon=EPSILON, para=para)
    run(call, y, mean, rstd, x, gamma, beta, scratch=least("layernorm_rstd", x), written=3)
    expected, means, variance = normal(*wide(x[:, :100]))
    assert_close(y[:, :100], expected * gamma + beta)
    assert_close(mean, means)
    assert_close(rstd, (variance + EPSILON) ** -0.5)

    def plain(*tensors, temp_buffer):
        adv.normalize(*tensors, None, None, EPSILON, para, temp_buffer)

    run(plain, y, rstd, mean, variance.astype(np.float32), x, scratch=least("normalize", x, weight_size=4))
    assert_close(y[:, :100], expected)


@pytest.mark.parametrize("more", [1, 4])
def test_groupnorm_leaves_out_the_padding_of_its_channels(more, dtype):
    shape, pitch, (gamma, beta) = (2, 6, 3, 5), 16, weights(6, dtype)
    x, y, mean, variance = uniform((2, 6, pitch), dtype), blank((2, 6, pitch), dtype), blank(6, dtype), blank(6, dtype)
    scratch = more * adv.tmp_sizes("groupnorm", shape, x.itemsize, {"groups": 3}).least
    call = partial(adv.groupnorm, epsilon=EPSILON, tiling=adv.groupnorm_tiling(shape, x.itemsize, scratch, 3))
    run(call, y, mean, variance, x, gamma, beta, scratch=scratch, written=3)
    expected = normal(*wide(x[..., :15].reshape(6, 30)))
    assert_close(y[..., :15], expected[0].reshape(2, 6, 15) * gamma[:, None] + beta[:, None])
    assert_close(np.stack([mean, variance]), expected[1:])


def test_batchnorm(dtype):
    x, (gamma, beta) = uniform((5, 3, 16), dtype), weights(5, dtype)
    y, mean, variance, scratch = (
        blank(x.shape, dtype),
        blank(48, dtype),
        blank(48, dtype),
        least("batchnorm", x, rows=5),
    )
    call = partial(adv.batchnorm, epsilon=EPSILON, tiling=adv.batchnorm_tiling(x.shape, x.itemsize, scratch))
    run(call, y, mean, variance, x, gamma, beta, scratch=scratch, written=3)
    expected = normal(*wide(x), axis=0)
    assert_close(y, expected[0] * gamma[:, None, None] + beta[:, None, None])
    assert_close(np.stack([mean, variance]), expected[1:])


def test_the_gradients_agree_with_finite_differences(dtype):
    x, dy, gamma = uniform((2, 5, 16), dtype), uniform((2, 5, 16), dtype, seed=3), uniform(16, dtype, seed=1)
    (data,), tiling = wide(x), adv.LayerNormTiling(2, 5, 16, 16)
    expected, mean, variance = normal(data)
    pd_x, res, pd_gamma, pd_beta = blank(x.shape, dtype), blank(x.shape, dtype), blank(16, dtype), blank(16, dtype)
    call, given = (
        partial(adv.layernorm_grad, epsilon=EPSILON, tiling=tiling),
        (variance.astype(dtype), mean.astype(dtype)),
    )
    run(call, pd_x, res, dy, x, *given, gamma, scratch=least("layernorm_grad", x), written=2)
    losses = [[(normal(data + sign * step)[0] * gamma * dy).sum(-1) for step in np.eye(16) * 1e-6] for sign in (1, -1)]
    assert_close(pd_x, np.moveaxis(np.subtract(*losses), 0, -1) / 2e-6, 2)
    call = partial(adv.layernorm_grad_beta, tiling=tiling)
    run(call, pd_gamma, pd_beta, res, dy, scratch=least("layernorm_grad_beta", x), written=2)
    assert_close(pd_gamma, (expected * dy).sum((0, 1)), 2)
    assert_close(pd_beta, dy.sum((0, 1), np.float64))


@pytest.mark.parametrize(("count", "counted"), [(480, False), (400, False), (400, True)])
def test_welford_finds_the_mean_and_variance_of_a_long_row(count, counted, dtype):
    x, state, lanes = uniform(480, dtype, 1, 9), [np.zeros(160, np.float32) for _ in range(2)], 160
    for index, block in enumerate(np.split(x, 3)):
        para = adv.WelfordUpdateParam(1, lanes, min(lanes, count - index * lanes), 1 / (index + 1))

        def update(mean, squares, x, temp_buffer):
            adv.welford_update(mean, squares, mean, squares, x, para, temp_buffer, is_inplace=True)

        run(update, *state, block, scratch=least("welford_update", block), written=2)
    head = count - 2 * lanes
    para = adv.WelfordFinalizePara(3, lanes, 3, head, 2, lanes - head, 1 / lanes, 1 / count)

    def finalize(mean, variance, means, squares, counts, temp_buffer):
        adv.welford_finalize(mean, variance, means, squares, para, counts if counted else None, temp_buffer)

    results, counts = [blank(1, np.float32) for _ in range(2)], np.int32(2 + (np.arange(lanes) < head))
    run(finalize, *results, *state, counts, scratch=least("welford_finalize", counts), written=2)
    assert_close(np.hstack(results), np.hstack(normal(*wide(x[:count]))[1:]))


def test_a_tiling_that_does_not_fit_is_empty_and_refused(dtype):
    x = uniform((1, 2, 64), dtype)
    tiling = adv.rmsnorm_tiling(x.shape, x.itemsize, least("rmsnorm", x) - 32)
    assert "fill its tiling" in errors(lambda x: adv.rmsnorm(x, x, x, EPSILON, tiling), x)[0]
