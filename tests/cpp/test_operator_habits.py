"""Ways of writing that the vendor's own operators have."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc

PROGRAMS = Path(__file__).parent / "programs"
X = np.linspace(-1, 1, 64, dtype=np.float32)


@pytest.fixture(scope="module")
def kernels():
    return sim.load_kernels(PROGRAMS / "operator_habits.cpp")


@pytest.fixture(scope="module")
def copy():
    return sim.load_operator(PROGRAMS / "host_habits")


def test_a_sources_kernel_type_its_own_float_limit_and_a_tensors_address(kernels):
    result = kernels.habits[1](out := np.zeros(4, np.float32), False)
    assert not result.findings and out.tolist() == [0, 0, 0, np.float32(3e38)]
    assert sorted(str(each.kind) for each in result.program.cores) == ["cube", "vector"]


def test_a_policy_with_modules_of_its_own_is_refused_only_where_it_is_used(kernels):
    with asc.simulate("A2"):
        (finding,) = kernels.habits[1](np.zeros(4, np.float32), True).findings
    assert finding.code == "unsupported" and "inner modules" in finding.message


def test_a_vector_call_may_be_passed_as_a_pointer_and_a_direct_call_still_narrows_nothing(kernels):
    x = X.copy()
    assert not kernels.byPointer[1](x, 1).findings
    np.testing.assert_allclose(x, np.exp(X * X - X) + X, rtol=1e-6)
    with asc.simulate("A2"):
        (finding,) = kernels.byPointer[1](x, 257).findings
    assert finding.code == "out_of_range" and "257" in finding.message


def test_the_vendors_ceil_div_has_16_bits_and_hides_no_other(kernels):
    (finding,) = kernels.quotients[1](out := np.zeros(2, np.int32), 100_000).findings
    assert out.tolist() == [100, 35] and "100,000 becomes 34,464" in finding.message


def test_a_barrier_over_more_blocks_than_there_are_cubes_leaves_a_kernel_on_the_vector_cores():
    count_blocks = sim.load_kernels(PROGRAMS / "undeclared_barrier.cpp").countBlocks
    with asc.simulate("910B1"):
        result = count_blocks[48](total := np.full(8, 5, np.float32))
        assert not result.findings and total.tolist() == [48] * 8
        assert {str(each.kind) for each in result.program.cores} == {"vector"}
        assert [each.code for each in count_blocks[49](total).findings] == ["deadlock"]


@pytest.mark.parametrize("defines", [{}, {"DECLARED": 1}])
def test_a_vector_core_that_registers_a_null_tiling_gets_that_of_its_cube_core(defines):
    rng, c = np.random.default_rng(0), np.zeros((64, 16), np.float32)
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in ((64, 32), (32, 16)))
    assert not sim.load_kernels(PROGRAMS / "tiling_on_the_cube.cpp", defines=defines).product[2](a, b, c).findings
    np.testing.assert_array_equal(c, np.vstack([a[:32, :16] @ b[:16], a[32:] @ b]))


@pytest.mark.parametrize("way", ["local", "lasting", "base"])
def test_each_way_of_saving_a_tiling_reaches_the_kernel(copy, way):
    y = np.zeros(48, np.float32)
    (finding,) = copy(X[:48], y, way=way).findings
    assert finding.severity == "warning" and "only to the workspace" in finding.message
    np.testing.assert_array_equal(y, X[:48])


def test_unwritten_bytes_in_the_workspace_are_an_error_once_they_reach_an_output(copy):
    with asc.simulate("A2"):
        (finding,) = copy(X[:40], np.zeros(48, np.float32), way="local").findings
    assert (finding.code, finding.severity) == ("uninitialized", "error")


def test_a_message_with_no_operators_name_is_the_reason_for_a_refusal(copy):
    with pytest.raises(sim.SimError, match=r"refuses .*\n  no way$"):
        copy(X, X.copy(), way="refuse")
