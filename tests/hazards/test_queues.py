"""What a TQue's flags stand for on the chip: event ids from one pool, and two pipes."""

import numpy as np
import pytest

from ascend_sim import asc
from hazards.kernels import Event, Pos, codes, order, run, source_of, tensor


@asc.jit
def beside_a_queue(x, event, number, when):
    pipe, queue = asc.TPipe(), asc.TQue(Pos.VECIN, 1)
    pipe.init_buffer(queue, 2, 256)

    def reach(point):
        if point == when:
            order(event, pipe.fetch_event_id(event) if number is None else number)

    reach("at the start")
    if when == "around":
        asc.set_flag(event, number)
    row = queue.alloc_tensor(asc.float32)
    asc.data_copy(row, tensor(x), 64)
    queue.enque(row)
    reach("queued")
    queue.free_tensor(queue.deque(asc.float32))
    reach("freed")
    if when == "around":
        asc.wait_flag(event, number)
    queue.free_all_event()
    reach("given back")


@pytest.mark.parametrize(
    ("event", "number", "when", "clashes"),
    [
        (Event.MTE2_V, 0, "queued", True),
        (Event.MTE2_V, 0, "around", True),
        (Event.V_MTE2, 0, "freed", True),
        (Event.MTE2_V, 1, "queued", False),
        (Event.MTE2_V, None, "queued", False),
        (Event.MTE2_V, 0, "freed", False),
        (Event.V_MTE2, 0, "at the start", False),
        (Event.V_MTE2, 0, "given back", False),
    ],
)
def test_an_id_set_by_hand_clashes_just_while_a_queue_holds_it(event, number, when, clashes):
    findings = run(beside_a_queue, np.zeros(64, np.float32), event, number, when).findings
    assert [each.code for each in findings] == (["flag_set_twice"] if clashes else [])
    assert all("TQue VECIN" in each.message and "set_flag" in source_of(each) for each in findings)


@asc.jit
def through_veccalc(x, computes):
    pipe, queue = asc.TPipe(), asc.TQue(Pos.VECCALC, 1)
    pipe.init_buffer(queue, 1, 256)
    asc.data_copy(row := queue.alloc_tensor(asc.float32), tensor(x), 64)
    queue.enque(row)
    row = queue.deque(asc.float32)
    asc.relu(row, row, 64) if computes else asc.data_copy(tensor(x + 64), row, 64)
    queue.free_tensor(row)


def test_a_queue_at_veccalc_is_a_warning_and_does_not_order_vector():
    (warning,) = run(through_veccalc, np.zeros(128, np.float32), False).findings
    assert (warning.code, warning.severity) == ("queue_misuse", "warning")
    assert codes(run(through_veccalc, np.zeros(128, np.float32), True)) == ["queue_misuse", "race"]
