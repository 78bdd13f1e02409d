"""The compiler's own calls, against NumPy."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim


@pytest.fixture(scope="module")
def kernels():
    return sim.load_kernels(Path(__file__).parent / "programs/intrinsics.asc")


def test_vector_calls_follow_their_strides_and_the_mask_register(kernels):
    x = np.random.default_rng(0).uniform(-5, 5, (2, 64)).astype(np.float32)
    (a, b), y = x, np.zeros((18, 64), np.float32)
    assert not kernels.steps[1](x, y).findings
    starts = [
        a - b, a / np.tile(b[:8], 8), 7 + a * b, 7 * a + b, 3 * a, 7 + 2 * a, np.exp(a), x.reshape(16, 8)[::2].ravel(),
        a[:8].repeat(8), x.sum(1), x.max(1), x.reshape(16, 8).min(1), a.astype(np.float16), np.floor(a) // 2,
        np.minimum(a, b), [abs(a[0]), 7, abs(a[2])], a + 1, b[:6] + 1,
    ]  # fmt: skip
    for row, start in zip(y, starts, strict=True):
        np.testing.assert_allclose(row, [*start, *[7] * (64 - len(start))], rtol=1e-5, atol=1e-5)


def test_unaligned_copies_count_bytes(kernels):
    x, y = np.arange(16, dtype=np.float16), np.zeros(8, np.float16)
    assert not kernels.unaligned[1](x, y).findings
    assert y.tolist() == [0, 1, 2, 5, 6, 7, 0, 0]


def test_a_product_goes_from_global_memory_to_global_memory(kernels):
    a, b = (np.random.default_rng(rows).integers(-4, 5, (rows, 32)).astype(np.float16) for rows in (16, 48))
    c = np.zeros((16, 48), np.float32)
    assert not kernels.product[1](a, b, c).findings
    np.testing.assert_array_equal(c, a @ b.T)


def test_a_mode_with_no_model_is_named(kernels):
    with pytest.warns(RuntimeWarning):
        [finding] = kernels.accumulating[1]().findings
    assert finding.code == "unsupported" and "vcadd into the accumulator" in finding.message
