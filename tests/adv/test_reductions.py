from functools import partial

import numpy as np
import pytest

from adv.harness import adv, assert_close, blank, least, on_both_chips, run, uniform, wide, with_both_floats
from ascend_sim import asc

pytestmark = on_both_chips


@with_both_floats
@pytest.mark.parametrize(("cols", "used"), [(48, 41), (304, 300), (4208, 4200)])
def test_sum_and_mean(cols, used, dtype):
    x, y, params = uniform((3, cols), dtype, 0, 1), blank(3, dtype), adv.SumParams(3, cols, used)
    (data,) = wide(x[:, :used])
    run(partial(adv.sum, params=params), y, x, scratch=least("sum", x[:, :used]))
    assert_close(y, data.sum(1))
    run(partial(adv.mean, params=params, acc_type=asc.float32), y, x, scratch=least("mean", x[:, :used], acc_size=4))
    assert_close(y, data.mean(1))


@pytest.mark.parametrize(("shape", "reuse"), [((7, 37), False), ((5, 203), False), ((2, 203), True), ((1, 64), False)])
@pytest.mark.parametrize("pattern", adv.ReducePattern)
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("sum", "f4"), ("mean", "f4"), ("max", "f2"), ("min", "f4"), ("prod", "f4"), ("any", "u1"), ("all", "f4")],
)
def test_a_reduction_by_pattern(name, dtype, pattern, shape, reuse):
    x = uniform(shape, np.float32, 0.9, 1.1)
    x = {"any": x > 1.097, "all": x < 1.097}.get(name, x).astype(dtype)
    stored, along_rows = (
        np.pad(x, ((0, 0), (0, -shape[1] % (32 // x.itemsize))), constant_values=9),
        pattern.name == "AR",
    )
    y, scratch = blank(shape[not along_rows], dtype), least(f"reduce_{name}", x, along_rows=along_rows, reuse=reuse)
    call = partial(getattr(adv, f"reduce_{name}"), shape=shape, pattern=pattern, is_reuse_source=reuse)
    kept = stored.copy()
    run(call, y, stored, scratch=scratch, written=2)
    np.testing.assert_allclose(y, getattr(np, name)(*wide(x), axis=int(along_rows)), 1e-5)
    assert reuse or (stored == kept).all()


def test_reduce_xor_sum():
    y, a, b = blank(1, np.int16), uniform(200, np.int16, 0, 99), uniform(200, np.int16, 0, 99, seed=1)
    run(partial(adv.reduce_xor_sum, count=200), y, a, b, scratch=least("reduce_xor_sum", a))
    assert y == (a ^ b).sum()


@with_both_floats
@pytest.mark.parametrize("axis", [0, 1])
def test_cumsum(axis, dtype, chip):
    x, y, last = uniform((21, 48), dtype), blank((21, 48), dtype), blank(48, dtype)
    config = adv.CumSumConfig(bool(axis), sklansky=chip == "950")
    call = partial(adv.cumsum, info=adv.CumSumInfo(21, 48), config=config)
    run(call, y, last, x, scratch=least("cumsum", x, is_last_axis=bool(axis)), written=2)
    assert_close(y, np.cumsum(*wide(x), axis))
    assert (last == y[-1]).all()
