import numpy as np
import pytest

from adv.harness import adv, blank, errors, least, on_both_chips, run, uniform, with_both_floats

pytestmark = on_both_chips


@with_both_floats
@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize(
    ("cols", "small", "own"), [(32, False, False), (352, False, True), (32, True, False), (32, True, True)]
)
def test_topk_keeps_equal_elements_in_their_order(cols, small, own, largest, dtype):
    x, k = uniform((5, cols), np.int32, -20, 20).astype(dtype), 6
    y, indices = blank((5, k if small else 32 // x.itemsize), dtype), blank((5, k if small else 8), np.int32)
    given = np.tile(np.arange(cols, dtype=np.int32) + 100, (5 if small else 1, 1))
    finish = np.uint8([0, not small, 0, 0, 0])

    def call(y, indices, x, given, finish, temp_buffer):
        others = given if own else None, None if small else finish, temp_buffer, small
        adv.topk(y, indices, x, k, adv.TopKInfo(5, cols, cols), largest, *others)

    scratch = least("topk", x, is_init_index=own, small=small, is_largest=largest)
    run(call, y, indices, x, given, finish, scratch=scratch, written=2)
    order = np.argsort(-x if largest else x, axis=1, kind="stable")[:, :k]
    assert (y[:, :k] == np.take_along_axis(x, order, 1)).all()
    assert (indices[:, :k] == np.where(finish[:, None], cols, order + 100 * own)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int16, np.uint8])
@pytest.mark.parametrize("falling", [True, False])
def test_sort_of_a_whole_tensor(falling, dtype, chip):
    x, y, indices = uniform(150, dtype, 0, 99), blank(150, dtype), blank(150, np.uint32)

    def call(y, indices, x):
        adv.sort(y, indices, x, 150, falling)

    if chip == "A2":
        assert "has no sort of a whole tensor" in errors(call, y, indices, x)[0]
        return
    run(call, y, indices, x, written=2)
    assert (indices == np.argsort(x.astype(np.float64) * (-1 if falling else 1), kind="stable")).all()
    assert (y == x[indices]).all()
