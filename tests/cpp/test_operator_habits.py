"""Ways of writing that the vendor's own operators have."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc


@pytest.fixture(scope="module")
def habits():
    return sim.load_kernels(Path(__file__).parent / "programs" / "operator_habits.cpp").habits


def test_a_sources_kernel_type_its_own_float_limit_and_a_tensors_address(habits):
    result = habits[1](out := np.zeros(4, np.float32), False)
    assert not result.findings and out.tolist() == [0, 0, 0, np.float32(3e38)]
    assert sorted(str(each.kind) for each in result.program.cores) == ["cube", "vector"]


def test_a_policy_with_modules_of_its_own_is_refused_only_where_it_is_used(habits):
    with asc.simulate("A2"):
        (finding,) = habits[1](np.zeros(4, np.float32), True).findings
    assert finding.code == "unsupported" and "inner modules" in finding.message
