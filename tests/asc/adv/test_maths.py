import math

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc.adv import maths
from lang.harness import POS, codes, in_ub

ORACLES = {
    "log": np.log, "floor": np.floor, "ceil": np.ceil, "round": np.rint, "trunc": np.trunc, "sign": np.sign,
    "frac": lambda x: np.modf(x)[0], "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh, "sin": np.sin, "cos": np.cos,
    "erf": np.vectorize(math.erf),
}  # fmt: skip


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float16, 1e-3)])
@pytest.mark.parametrize("name", ORACLES)
def test_maths_agree_with_numpy(name, dtype, tolerance):
    x = (np.arange(1, 2305) / 256 if name == "log" else np.arange(-1152, 1152) / 128).astype(dtype)
    y = np.zeros_like(x)
    in_ub(getattr(asc.adv, name), y, x)
    np.testing.assert_allclose(y, ORACLES[name](x.astype(np.float64)), rtol=tolerance, atol=tolerance)


def test_a_count_and_a_small_temp_buffer_are_kept_to():
    x, y = np.linspace(-2, 2, 128, dtype=np.float32), np.full(128, 9, np.float32)

    def call(y, x):
        asc.adv.exp(y, x, 100, 0, asc.LocalTensor(asc.uint8, POS.VECCALC, 512, 400))
        asc.adv.axpy(y, x, 2.0, 100)

    in_ub(call, y, x)
    np.testing.assert_allclose(y, np.where(np.arange(128) < 100, np.exp(x) + 2 * x, 9), atol=1e-6)


def test_a_longer_sequence_takes_longer():
    x = np.ones(2048, np.float32)
    assert in_ub(asc.adv.sin, x.copy(), x).cycles > in_ub(asc.adv.floor, x.copy(), x).cycles


@pytest.mark.parametrize(("dtype", "scratch", "code"), [(asc.int32, 512, "dtype_mismatch"), (asc.half, 64, "overflow")])
def test_maths_refuse_integers_and_too_little_scratch(dtype, scratch, code):
    def body():
        x = asc.LocalTensor(dtype, POS.VECIN, 0, 64)
        asc.adv.tanh(x, x, temp_buffer=asc.LocalTensor(asc.uint8, POS.VECCALC, 512, scratch))

    assert codes(body) == [code]


def test_every_call_is_in_adv():
    assert all(getattr(asc.adv, name) is getattr(maths, name) for name in maths.__all__)
    assert {"gelu", "silu", *ORACLES} < set(maths.__all__)
