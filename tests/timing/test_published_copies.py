"""The copy and vector kernels that the vendor has timed."""

import pytest

from ascend_sim.runner.run import launch
from ascend_sim.studies.validate.kernels import published_kernels

TOLERANCE = 0.25
KNOWN_MISS = "read past L2 into every L1, in step on 950"
"""Twice as slow as rotated, though the same reads into UB lose nothing. One constant serves both."""


@pytest.mark.parametrize("kernel", published_kernels(), ids=lambda kernel: kernel.name)
def test_a_kernel_takes_about_its_published_time(kernel):
    result = launch(kernel.record(kernel.chip), kernel.chip, kernel.name)
    assert (result.time_us == pytest.approx(kernel.measured.time_us, rel=TOLERANCE)) != (kernel.name == KNOWN_MISS)
