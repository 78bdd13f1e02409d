import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, codes, drain, in_ub, run


def test_a_kernel_switches_saturation_on_and_off():
    def call(x):
        seen.append(asc.get_saturation_flag(asc.SaturationMode.FLOAT))
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, True)
        asc.muls(x, x, 4, 16)
        seen.append(asc.get_ctrl_spr(48, 48))
        asc.reset_ctrl_spr(48, 48)
        asc.muls(x[16:], x[16:], 4, 16)

    seen, x = [], np.full(32, 60000, np.float16)
    in_ub(call, x, judge=attempt)
    assert (seen, list(x[::16])) == ([False, 0], [65504, np.inf])


def test_the_control_register_holds_the_atomic_mode():
    def kernel(x):
        asc.duplicate(local := asc.LocalTensor(x.dtype, POS.VECOUT, 0, 8), 3, 8)
        drain()
        asc.set_ctrl_spr(9, 10, 1)
        asc.set_ctrl_spr(6, 8, 1)
        asc.data_copy(x, local, 8)
        asc.set_atomic_min(asc.int32)
        seen.append(asc.get_ctrl_spr(6, 10))
        asc.set_atomic_none()

    seen = []
    run(kernel, x := np.arange(8, dtype=np.float32), chip="950")
    assert (list(x), seen) == ([3, 3, 3, 3, 4, 5, 6, 7], [0b10_100])
    assert codes(lambda: asc.set_ctrl_spr(53, 53, 1)) == ["unsupported"]


@pytest.mark.parametrize(("chip", "ticks_per_us"), [("A2", 50), ("950", 1000)])
def test_the_system_counter_follows_the_launchs_time(chip, ticks_per_us):
    def kernel(rounds, ticks):
        local, start = asc.LocalTensor(asc.float32, POS.VECIN, 0, 8192), asc.get_system_cycle()
        for _ in range(rounds):
            asc.duplicate(local, 1, 8192)
        drain()
        ticks.append(asc.get_system_cycle() - start)

    ticks = []
    short, long = (run(kernel, rounds, ticks, chip=chip) for rounds in (1, 200))
    assert ticks[1] - ticks[0] == pytest.approx((long.time_us - short.time_us) * ticks_per_us, abs=2)


def test_a_dump_takes_the_shape_that_its_tensor_carries():
    def kernel(x):
        x.set_shape_info(asc.ShapeInfo(asc.array(asc.uint32, [2, 3])))
        asc.dump_tensor(x, 0, asc.get_shape_size(x.get_shape_info()), x.get_shape_info())

    assert run(kernel, np.arange(8, dtype=np.int32)).dumps[0].values.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_the_image_registers_leave_other_copies_alone():
    def kernel(out, image):
        swapped = asc.AippParams(asc.int8, swap_params=asc.AippSwapParams(is_swap_rb=True))
        asc.set_aipp_functions(image, asc.AippInputFormat.RGB888_U8, swapped)
        asc.data_copy(local := asc.LocalTensorAuto(image.dtype, 96), image, 96)
        asc.data_copy(out, local, 96)

    (finding,) = attempt(kernel, out := np.zeros(96, np.uint8), np.arange(96, dtype=np.uint8)).findings
    assert (finding.code, finding.severity) == ("unsupported", "warning")
    assert list(out) == list(range(96))
    assert codes(lambda image: asc.set_aipp_functions(image), out) == ["out_of_range"]
