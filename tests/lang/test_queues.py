import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, codes, noise, run


def queue(count=1, size=256, position=POS.VECIN, depth=1):
    made = asc.TQue(position, depth)
    asc.get_tpipe_ptr().init_buffer(que=made, num=count, len=size)
    return made


def fill_each_buffer(que, elements):
    for _ in que.buffers:
        asc.duplicate(que.alloc_tensor(asc.float32), 0, elements)


def test_memory_reserved_past_the_end_is_a_warning_until_it_is_touched():
    (finding,) = attempt(lambda: fill_each_buffer(queue(2, 48_000 * 4), 1152)).findings
    assert (finding.code, finding.severity) == ("over_reserved", "warning")
    assert codes(lambda: fill_each_buffer(queue(2, 48_000 * 4), 1153)) == ["overflow"]


def test_ub_overflow_names_who_holds_the_space_and_what_fits():
    (finding,) = attempt(lambda: fill_each_buffer(queue(2, 48_000 * 4), 48_000)).findings
    assert finding.code == "overflow"
    for words in ("384,000 B of 196,608", "TQue VECIN: 2 x 192,000 = 384,000 B", "at most 98,304 B"):
        assert words in finding.message
    run(lambda: queue(2, 98_304))


def test_the_overflow_table_has_a_row_for_each_holder():
    def kernel():
        queue(2, 65536)
        asc.get_tpipe_ptr().init_buffer(buf=asc.TBuf(POS.VECCALC), num=1000)
        fill_each_buffer(queue(1, 65536, POS.VECOUT), 16384)

    rows = attempt(kernel).findings[0].message.splitlines()[1:]
    assert [row.split(":")[0].strip() for row in rows] == ["TQue VECIN", "TBuf VECCALC", "TQue VECOUT"]
    assert codes(lambda: asc.LocalTensor(asc.float32, POS.VECIN, 100_000, 48_000)) == ["overflow"]


@pytest.mark.parametrize("chip", ["A2", "A3", "310P"])
def test_more_than_eight_buffers_at_one_position(chip):
    assert codes(lambda: [queue(2) for _ in range(5)], chip=chip) == ["too_many_events"]
    run(lambda: [queue(2) for _ in range(4)], chip=chip)
    run(lambda: [queue(2) for _ in range(5)].pop().free_all_event(), chip=chip)


def test_a_kernel_whose_queues_pass_the_limit_of_event_ids_still_runs():
    def kernel(dst, src):
        inward, outward = [queue(2, 4096) for _ in range(6)], queue(2, 4096, POS.VECOUT)
        asc.get_tpipe_ptr().fetch_event_id(asc.HardEvent.V_MTE2)
        for index, each in enumerate(inward):
            doubled(dst + 2048 * index, src + 2048 * index, each, outward)

    src, dst = noise(6 * 2048, np.float32), np.zeros(6 * 2048, np.float32)
    assert {(each.code, each.severity) for each in attempt(kernel, dst, src).findings} == {("too_many_events", "error")}
    assert (dst == 2 * src).all()


def test_a_ninth_event_id_of_the_kernels_own_stops_it():
    result = attempt(lambda: [asc.get_tpipe_ptr().alloc_event_id(asc.HardEvent.V_MTE2) for _ in range(9)])
    assert result.failed and result.timeline is None


def freed(que):
    tensor = que.alloc_tensor(asc.float32)
    que.free_tensor(tensor)
    return tensor


@pytest.mark.parametrize(
    ("misuse", "code"),
    [
        (lambda que: [que.alloc_tensor(asc.half) for _ in range(3)], "deadlock"),
        (lambda que: que.deque(asc.half), "queue_misuse"),
        (lambda que: [que.enque(que.alloc_tensor(asc.half)) for _ in range(2)], "queue_misuse"),
        (lambda que: que.enque(queue().alloc_tensor(asc.half)), "queue_misuse"),
        (lambda que: asc.TQue(POS.VECOUT).alloc_tensor(asc.half), "queue_misuse"),
        (lambda que: que.free_tensor(freed(que)), "use_after_free"),
        (lambda que: asc.duplicate(freed(que)[8:], 0, 8), "use_after_free"),
        (lambda que: asc.duplicate(que.alloc_tensor(asc.float32), 0, 65), "out_of_bounds"),
        (lambda que: [asc.get_tpipe_ptr().alloc_event_id(asc.HardEvent.V_MTE2) for _ in range(7)], "too_many_events"),
        (lambda que: asc.set_flag(asc.HardEvent.MTE2_V, 8), "out_of_range"),
        (lambda que: asc.set_flag(asc.HardEvent.M_V), "no_path"),
        (lambda que: asc.set_flag(asc.HardEvent.MTE1_M), "no_path"),
    ],
)
def test_misuse(misuse, code):
    assert codes(lambda: misuse(queue(2)), kernel_type="AIV_ONLY") == [code]


def test_a_write_past_a_buffer_or_into_a_freed_one_is_an_error_and_still_gives_the_chips_numbers():
    def kernel(out, count):
        pipe, first, second = asc.TPipe(), asc.TQue(POS.VECOUT), asc.TBuf(POS.VECCALC)
        pipe.init_buffer(first, 1, 32)
        pipe.init_buffer(second, 64)
        asc.duplicate(behind := second.get(asc.int32), 1, 16)
        first.free_tensor(tile := first.alloc_tensor(asc.int32))
        asc.duplicate(tile, 7, count)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(out, behind, 16)

    result = attempt(kernel, out := np.zeros(16, np.int32), 16)
    assert {(each.code, each.severity) for each in result.findings} == {
        ("use_after_free", "error"),
        ("out_of_bounds", "error"),
    }
    assert result.failed and result.cycles and out.tolist() == [7] * 8 + [1] * 8
    assert not attempt(kernel, out, 100_000).cycles  # past the end of UB


def test_a_warning_about_ub_does_not_hide_a_load_past_an_array_when_hazards_are_off():
    def kernel(short):
        pipe, small, large = asc.TPipe(), asc.TBuf(POS.VECCALC), asc.TBuf(POS.VECCALC)
        pipe.init_buffer(small, 32)
        pipe.init_buffer(large, 256)
        asc.data_copy(large.get(asc.int32), short, 64)
        asc.data_copy(short, small.get(asc.int32), asc.DataCopyParams(1, 2, 0, 0))

    with asc.simulate("A2", hazards=False):
        found = asc.jit(kernel)[1](np.zeros(16, np.int32)).findings
    assert [(each.code, each.severity) for each in found] == [("out_of_bounds", "warning"), ("out_of_bounds", "error")]


def test_event_ids_and_queue_state():
    def kernel(seen):
        pipe, event = asc.TPipe(), asc.HardEvent.MTE2_V
        seen += [
            pipe.fetch_event_id(event),
            pipe.fetch_event_id(event),
            pipe.alloc_event_id(event),
            pipe.alloc_event_id(event),
        ]
        pipe.release_event_id(0, event)
        que = queue()
        que.enque(que.alloc_tensor(asc.half))
        seen += [pipe.fetch_event_id(event), que.get_tensor_count_in_que(), que.has_idle_buffer(), que.vacant_in_que()]
        pipe.reset()
        seen.append(queue().alloc_tensor(asc.half).get_phy_addr())

    run(kernel, seen := [])
    assert seen == [0, 0, 0, 1, 0, 1, False, False, 0]


def test_a_bound_queue_copies_through_in_place_from_a_pool():
    def kernel(dst, src):
        pipe, pool = asc.TPipe(), asc.TBufPool(POS.VECCALC)
        pipe.init_buf_pool(pool, 512)
        for stage in range(5):
            que, local = asc.TQueBind(POS.VECIN, POS.VECOUT), asc.LocalTensor(src.dtype)
            pool.init_buffer(que, 2, 256)
            for at in range(stage * 256, stage * 256 + 256, 64):
                que.alloc_tensor(local)
                asc.data_copy(local, src[at:], 64)
                que.enque(local)
                que.deque(local)
                asc.data_copy(dst[at:], local, 64)
                que.free_tensor(local)
            pool.reset()

    src, dst = noise(1280, np.float32), np.zeros(1280, np.float32)
    run(kernel, dst, src)
    assert np.array_equal(dst, src)


def doubled(dst, src, inward, outward):
    for at in (0, 1024):
        local = inward.alloc_tensor(src.dtype)
        asc.data_copy(local, src[at:], 1024)
        inward.enque(local)
        local, twice = inward.deque(src.dtype), outward.alloc_tensor(src.dtype)
        asc.muls(twice, local, 2, 1024)
        inward.free_tensor(local)
        outward.enque(twice)
        asc.data_copy(dst[at:], outward.deque(src.dtype), 1024)
        outward.free_tensor(twice)


def twice_doubled(dst, src, inward, outward, wrap):
    wrap(doubled)(dst, src, inward, outward)
    wrap(doubled)(dst[2048:], src[2048:], inward, outward)


@pytest.mark.parametrize("style", ["repeat", "template"])
def test_rolled_equals_unrolled(style):
    def kernel(dst, src, style):
        queues, start = (queue(2, 4096), queue(2, 4096, POS.VECOUT)), asc.get_block_idx() * 32768
        rounds = [(dst + at, src + at) for at in range(start, start + 32768, 4096)]
        wrap = asc.template if style == "template" else lambda function: function
        for pointers in asc.repeat(8, (dst + start, 4096), (src + start, 4096)) if style == "repeat" else rounds:
            wrap(twice_doubled)(*pointers, *queues, wrap)

    src, outputs = noise(3 * 32768, np.float32), np.zeros((2, 3 * 32768), np.float32)
    with asc.simulate(exact=True):
        rolled, unrolled = (asc.jit(kernel)[3](dst, src, each) for dst, each in zip(outputs, (style, "")))
    assert (outputs == 2 * src).all()
    assert rolled.as_dict() == unrolled.as_dict()
    assert sum(1 for _ in rolled.program.census()) < rolled.program.length / 4


def test_a_fault_in_a_template_has_the_callers_and_rounds_of_the_plain_function():
    def copy(dst, local):
        asc.data_copy(local, dst, 64)
        asc.data_copy(dst[64:], local, 64)

    def kernel(dst, wrap):
        local = asc.LocalTensor(asc.float32, POS.VECIN, 0, 64)
        for at in (0, 256):
            wrap(copy)(dst + at, local)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            wrap(copy)(dst + at + 128, local)

    rolled, plain = (attempt(kernel, np.zeros(512, np.float32), each) for each in (asc.template, lambda copy: copy))
    assert plain.failed and rolled.findings == plain.findings


@pytest.mark.parametrize(("mode", "blocks"), [(0, 6), (1, 2)])
def test_cross_core_modes_order_vector_cores(mode, blocks):
    def kernel(dst, board, synced):
        local, me = asc.LocalTensorAuto(asc.float32, 8), asc.get_block_idx()
        asc.duplicate(local, me, 8)
        asc.data_copy(board[me * 8 :], local, 8)
        if synced:
            asc.cross_core_set_flag(3, mode, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(3, mode, asc.PipeID.PIPE_S)
        asc.data_copy(local, board[(me + 1) % blocks * 8 :], 8)
        asc.data_copy(dst[me * 8 :], local, 8)

    dst, board = np.zeros((2, blocks, 8), np.float32)
    run(kernel, dst, board, True, blocks=blocks, kernel_type="MIX_AIV_1_0")
    assert list(dst[:, 0]) == [*range(1, blocks), 0]
    assert "race" in codes(kernel, dst, board, False, blocks=blocks, kernel_type="MIX_AIV_1_0")
