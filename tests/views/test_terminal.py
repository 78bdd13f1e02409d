import numpy as np

from ascend_sim import asc
from ascend_sim.views.facts import finding_line


def store(out, zeros):
    asc.data_copy(out, zeros, 64)


@asc.jit
def every_core_stores_to_one_place(out: asc.GlobalAddress):
    queue = asc.TQue(asc.TPosition.VECOUT, 1)
    asc.TPipe().init_buffer(queue, 1, 256)
    zeros = queue.alloc_tensor(asc.float32)
    asc.duplicate(zeros, asc.get_block_idx(), 64)
    queue.enque(zeros)
    store(out, queue.deque(asc.float32))
    queue.free_tensor(zeros)


def test_a_finding_shows_its_callers():
    with asc.simulate() as simulation:
        every_core_stores_to_one_place[2](np.ones(64, np.float32))
    (finding,) = simulation.findings
    first, second = finding_line(finding).splitlines()
    assert "test_terminal.py:8: error: race" in first
    assert second.startswith("    called from ") and second.endswith("test_terminal.py:18")
