"""The C++ forms of the copies and the cube reach Python with each field in its place."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc

SOURCE = Path(__file__).parent / "programs" / "copies_and_cube.asc"
X = np.arange(256, dtype=np.float32)
M, N, K = 32, 48, 64
A, B = (np.random.default_rng(0).integers(-2, 3, shape).astype(np.float16) for shape in ((M, K), (K, N)))
C = np.float32(A) @ np.float32(B)
SCALES = np.float32(2.0 ** np.resize([0, -1, -2], N))
BOTH = ("A2", "950")


@pytest.fixture(scope="module")
def launch():
    built = {}

    def launch(chip, name, *arguments):
        with asc.simulate(chip):
            if chip not in built:
                built[chip] = sim.load_kernels(SOURCE)
            assert getattr(built[chip], name)[1](*arguments).findings == []

    return launch


def over_tens(runs):
    """256 tens, with each run of values put at its start."""
    whole = np.full(256, 10, np.float32)
    for start, values in runs.items():
        whole[start : start + len(values)] = values
    return whole


LOADED = [
    {0: X[:8], 40: X[32:40]},
    {0: np.pad(X[:3], (2, 3), constant_values=-1.5), 16: np.pad(X[4:7], (2, 3), constant_values=-1.5)},
    {0: [*X[:5], 2.5, 2.5, 2.5]},
    {0: [7, 7, 7, *X[:5]]},
    {32 * half: X.reshape(8, 32)[:3, 8 * half : 8 * half + 8].ravel() for half in (0, 1)},
    {0: X.reshape(8, 32)[1:4:2, 8:16].ravel()},
    {0: np.pad(X.reshape(8, 32)[:5, :3].T, ((0, 1), (1, 2)), "edge").ravel()},
    {0: [64 * i + 10 * j + 5 * burst + k for i, j, burst, k in np.ndindex(3, 2, 2, 4)]},
]
STORED = [
    {0: X[:3], 5: X[16:19]},
    {40 * row + 16 * half: X[64 * half + 16 * row :][:16] for row, half in np.ndindex(3, 2)},
    {0: X[:16] + 10},
    {0: X[:16].clip(10)},
    {0: X[:8], 40: X[32:40]},
]


@pytest.mark.parametrize(("chip", "form"), [*product(BOTH, range(6)), ("950", 6), ("950", 7)])
def test_copies_into_ub(launch, chip, form):
    launch(chip, "load", y := over_tens({}), X.copy(), form)
    assert np.array_equal(y, over_tens(LOADED[form]))


@pytest.mark.parametrize(("chip", "form"), list(product(BOTH, range(5))))
def test_copies_out_of_ub(launch, chip, form):
    launch(chip, "store", y := over_tens({}), X.copy(), form)
    assert np.array_equal(y, over_tens(STORED[form]))


@pytest.mark.parametrize(("chip", "form"), list(product(BOTH, range(4))))
def test_loads(launch, chip, form):
    launch(chip, "product", c := np.zeros_like(C), A, B, np.zeros(N, np.uint64), form, 0, 0)
    a = np.where(np.arange(K) // 16 % 2, A, 3) if form == 1 else A
    assert np.array_equal(c, np.float32(a) @ B)


@pytest.mark.parametrize("chip", BOTH)
def test_a_bias(launch, chip):
    bias = np.arange(2 * N, dtype=np.float32)
    launch(chip, "product", c := np.zeros_like(C), A, B, bias, 0, 1, 0)
    assert np.array_equal(c, C + bias[:N])


DRAINED = {
    1: np.float16(np.hsplit(C.clip(0), 3)),
    **dict.fromkeys((2, 3, 5), np.int8(np.rint(C * SCALES))),
    4: C[::2].T,
    6: np.float16([C[:, :16], C[:, 32:]]),
    7: np.float16(np.hstack([C[:, :16], C[:, 32:36]])),
}


@pytest.mark.parametrize(("chip", "form"), [*product(BOTH, (1, 2, 3)), ("950", 4), *product(["A2"], (5, 6, 7))])
def test_ways_out_of_l0c(launch, chip, form):
    c = np.zeros_like(DRAINED[form], order="C")
    launch(chip, "product", c, A, B, sim.quant_words(SCALES), 0, 0, form)
    assert np.array_equal(c, DRAINED[form])


@pytest.mark.parametrize("chip", BOTH)
def test_each_kind_of_core_skips_the_others_calls(launch, chip):
    x = np.float16(X.reshape(16, 16) % 5)
    launch(chip, "unguarded", c := np.zeros((16, 16), np.float32), y := np.zeros_like(x), x)
    assert np.array_equal(c, np.float32(x) @ x) and np.array_equal(y, x)
