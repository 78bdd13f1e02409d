import runpy

import pytest

from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.asc.missing import NAMES
from ascend_sim.asc.pyasc_names import PYASC_NAMES
from lang.harness import codes, run

SCRIPT = """import asc

@asc.jit
def helper(n: int):
    {}

@asc.jit
def kernel(n: int):
    for i in range(n):
        helper(i)

kernel[1](2)
"""


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("m = n + 1 if n > 0 else 0", None),
        ("m = [j for j in range(2)]", "a comprehension"),
        ("(lambda: n)()", "a lambda"),
        ("while n > 0: break", "`break`"),
        ("m = 0 < n < 2", "a chain of comparisons"),
        ("for j in enumerate([1]): pass", "a loop over enumerate"),
        ("m = asc.bfloat16", "asc.bfloat16"),
        ("m = asc.KernelType", "asc.KernelType"),
    ],
)
def test_what_pyasc_refuses_is_a_warning(tmp_path, line, named):
    (script := tmp_path / "script.py").write_text(SCRIPT.format(line))
    with bound_as_asc(), asc.simulate() as simulation:
        runpy.run_path(str(script))
    found = [(each.code, each.severity, each.line, f"{named} (line 5)" in each.message) for each in simulation.findings]
    assert found == [("not_pyasc", "warning", 5, True)] * bool(named)


def test_every_name_of_pyascs_is_there_and_few_are_refused():
    assert [name for name in PYASC_NAMES if not hasattr(asc, name)] == []
    assert len(NAMES) <= 25


def test_names_that_pyascs_own_tests_use():
    def kernel(x: asc.GlobalAddress, n):
        asc.pipe_barrier(6)
        asc.set_pad_value(0, asc.TPosition.MAX)
        asc.TPipe().init_buffer(buffer := asc.TBuf(), 512)
        seen.extend([x.dtype.bitwidth, x.get_value(n), buffer.get(x.dtype, [4, 16]).get_size()])

    seen = []
    with bound_as_asc():
        from asc.language.core.dtype import KnownTypes
        from asc.runtime.jit import MockTensor, MockValue
    run(kernel, MockTensor(KnownTypes.half), MockValue(KnownTypes.int_))
    assert seen == [16, 0, 64]
    assert codes(lambda: asc.pipe_barrier(0)) == ["out_of_range"]


@pytest.mark.parametrize("kernel_type", [None, "AIV_ONLY", "AIC_ONLY"])
def test_cores_cannot_signal_in_a_kernel_of_one_kind(kernel_type):
    def flags():
        asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_MTE2)
        asc.cross_core_wait_flag(0, 0)

    for kernel in flags, lambda: asc.sync_all():
        assert codes(kernel, blocks=2, kernel_type=kernel_type) == ["kernel_type"]
        run(kernel, blocks=2, kernel_type="MIX_AIV_1_0")
