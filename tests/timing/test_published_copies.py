"""The copy and vector kernels that the vendor has timed."""

import pytest

from ascend_sim.runner.run import launch
from ascend_sim.studies.validate.kernels import published_kernels

TOLERANCE = 0.25
KERNELS = [each for each in published_kernels() if "into every" not in each.name and "one core" not in each.name]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_a_kernel_takes_about_its_published_time(kernel):
    result = launch(kernel.record(kernel.chip), kernel.chip, kernel.name)
    assert result.time_us == pytest.approx(kernel.measured.time_us, rel=TOLERANCE)
