"""The C++ forms of the vector library reach Python with each argument in its place."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax

import ascend_sim as sim
from ascend_sim import asc

SOURCE = Path(__file__).parent / "programs" / "adv.asc"
X = np.random.default_rng(0).integers(-32, 33, (4, 64)) / 16


def normal(x, axis):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 0.25)


def over_x(start, width=None):
    """X with its first elements replaced, or those of each of its first rows of `width`."""
    whole = X.copy().reshape(-1, width or X.size)
    whole[: len(start) if width else 1, : np.shape(start)[-1]] = start
    return whole


def two_blocks():
    first = X[:2].max(1, keepdims=True)
    return np.exp(X - np.vstack([first, np.maximum(first, X[2:].max(1, keepdims=True))]))


BY_ROW = X[0, :4, None], X[1, :4, None]
EVERYWHERE = {
    "tanh_counted": over_x(np.tanh(X[0])),
    "power_of_number": 2**X,
    "exp_by_series": np.exp(X),
    "swiglu": X * X * expit(2 * X),
    "clamp": X.clip(-1, 0.5),
    "softmax_by_tiling": softmax(X, 1),
    "softmax_by_tensor": np.exp(X) / np.exp(X[:, :60]).sum(1, keepdims=True),
    "softmax_in_two_blocks": two_blocks(),
    "rmsnorm": X / np.sqrt((X**2).mean(1, keepdims=True) + 0.25) * X[1],
    "layernorm": normal(X, 1) * X[0] + X[1],
    "layernorm_without_beta": normal(X, 1) * X[0],
    "batchnorm": normal(X, 0) * BY_ROW[0] + BY_ROW[1],
    "groupnorm": normal(X.reshape(2, -1), 1).reshape(X.shape) * BY_ROW[0] + BY_ROW[1],
    "quant_and_back": (np.rint(4 * X + 1) - 1) / 4,
    "dequant": np.floor(X) * X[0],
    "row_maxima": X.max(1).repeat(64),
    "column_sums": over_x(X.sum(0)),
    "row_means": over_x(X[:, :60].mean(1)),
    "cumsum": X.cumsum(1),
    "three_smallest": over_x(np.sort(X)[:, :3], 8),
    "arange": over_x(1 + np.arange(64) / 2),
    "transposed": X.reshape(16, 16).T,
}
ON_950 = {
    "by_token": np.floor(X * BY_ROW[0]) * BY_ROW[0],
    "where_both": np.where(X, X.clip(-1, 1), 9),
    "sorted": np.sort(X, None),
}


@pytest.fixture(scope="module")
def kernels():
    libraries = {}
    for chip in "A2", "950":
        with asc.simulate(chip):
            libraries[chip] = sim.load_kernels(SOURCE)
    return libraries


def launched(kernels, chip, name):
    y = np.zeros(X.size, np.float32)
    with asc.simulate(chip):
        assert getattr(kernels[chip], name)[1](y, np.float32(X)).findings == []
    return y


@pytest.mark.parametrize(
    ("chip", "name"), [*(("A2", name) for name in EVERYWHERE), *(("950", name) for name in EVERYWHERE | ON_950)]
)
def test_a_form_agrees_with_numpy(kernels, chip, name):
    np.testing.assert_allclose(launched(kernels, chip, name), (EVERYWHERE | ON_950)[name].ravel(), 1e-5, 1e-5)


def test_the_helpers_give_the_vendors_sizes(kernels):
    """The most and the least bytes, worked out by hand from the formulas of the vendor's helpers."""
    sizes = [(32768, 512), (8, 0), (32896, 1056), (8192, 512), (320, 320), (768, 256)]
    assert launched(kernels, "A2", "sizes")[:12].tolist() == [size for pair in sizes for size in pair]
