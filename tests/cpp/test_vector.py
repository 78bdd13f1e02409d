"""Each form of the vector headers reaches its call with its arguments in order."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim
from ascend_sim import asc

SOURCE = Path(__file__).parent / "programs" / "vector.asc"
LANES = np.arange(64)
X, Y = LANES + 1.0, np.random.default_rng(0).permutation(64) * 1.5 - 20.25
EVEN = LANES % 2 == 0


def ending_in_its_count(kept):
    return [*kept, *[0] * (63 - len(kept)), len(kept)]


ROWS = [
    X + Y, (X - Y)[:10], X * Y * EVEN, abs(Y[:4]), X * Y[3], X[:20] + 1, 2 * X + X * Y, X * Y,
    np.floor(Y), np.floor(Y) / 2,
    np.minimum(X, Y), np.where(Y > 0, Y, 7) * EVEN, np.maximum(X, Y),
    [X.sum()] * 2, [Y.max()], X.reshape(8, 8).sum(1), Y.reshape(8, 8).min(1), X[::2] + X[1::2], [X.max(), Y.max()],
    Y[:8].repeat(8), X[::-1], ending_in_its_count(Y[1::2]), ending_in_its_count(Y[Y > 0]),
    *np.hstack([X, Y]).reshape(16, 8).T.reshape(2, 64), sorted(Y, reverse=True),
    [-3, 256, 2, 60, 62],
]  # fmt: skip
ROWS_OF_THE_950 = [3 - Y, Y[3] / X, *np.stack([X, Y], axis=1).reshape(2, 64)]


@pytest.mark.parametrize(("chip", "rows"), [("A2", ROWS), ("950", ROWS + ROWS_OF_THE_950)])
def test_every_form(chip, rows):
    found = np.zeros((len(rows), 64), np.float32)
    with asc.simulate(chip):
        result = ascend_sim.load_kernels(SOURCE).every_form[1](found, np.float32([X, Y]))
    assert result.findings == []
    for number, expected in enumerate(rows):
        assert list(found[number]) == [*np.float32(expected), *[0] * (64 - len(expected))], f"row {number}"
