import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, codes, drain, noise, run


def zeros(count):
    return np.zeros(count, np.int32)


def ub(address, count, dtype=asc.int32):
    return asc.LocalTensor(dtype, POS.VECCALC, address, count)


def rotate(data, workspace, rounds, used=0, clears=False):
    """In each round a block takes its right neighbour's row, and adds 1."""
    index, blocks, row, counts = asc.get_block_idx(), used or asc.get_block_num(), ub(0, 1024), ub(4096, 512)
    if index >= blocks:
        return
    if clears:
        asc.duplicate(counts, 0, 8 * blocks)
        drain()
        asc.data_copy(workspace, counts, 8 * blocks)
    for _ in range(rounds):
        asc.data_copy(row, data[(index + 1) % blocks * 1024 :], 1024)
        asc.sync_all(workspace, counts, used)
        asc.adds(row, row, 1, 1024)
        drain()
        asc.data_copy(data[index * 1024 :], row, 1024)
        asc.sync_all(workspace, counts, used)


@pytest.mark.parametrize(("chip", "blocks", "used"), [("A2", 6, 0), ("A2", 8, 3), ("310P", 4, 0), ("950", 3, 0)])
def test_the_barrier_through_memory_orders_its_rounds_and_counts_them(chip, blocks, used):
    data, workspace = noise((used or blocks, 1024), np.int32), zeros(64)
    expected = np.roll(data, -2, axis=0) + 2
    run(rotate, data, workspace, 2, used, blocks=blocks, chip=chip)
    assert (data == expected).all()
    assert list(workspace[::8]) == [4] * len(data) + [0] * (8 - len(data))


def test_each_block_may_clear_the_barriers_workspace():
    data = noise((4, 1024), np.int32)
    expected = np.roll(data, -1, axis=0) + 1
    run(rotate, data, zeros(32) + 7, 1, 0, True, blocks=4)
    assert (data == expected).all()


def test_a_workspace_that_is_not_zero_lets_a_block_through_early():
    workspace = zeros(16)
    workspace[8] = 100
    assert {"race", "deadlock"} & set(codes(rotate, noise((2, 1024), np.int32), workspace, 1, blocks=2))


def test_a_block_that_skips_the_barrier_is_a_deadlock():
    def kernel(workspace):
        if asc.get_block_idx() != 1:
            asc.sync_all(workspace, ub(0, 24))

    (finding,) = attempt(kernel, zeros(24), blocks=3).findings
    assert finding.code == "deadlock" and "[1, 0, 1]" in finding.message
    assert codes(lambda workspace: asc.sync_all(workspace, ub(0, 8)), zeros(24), blocks=3) == ["out_of_bounds"]


@pytest.mark.parametrize("producer", [0, 1])
def test_ib_flags_hand_rows_over(producer):
    def kernel(out, box, data, flags, returns):
        row, word = ub(0, 1024), ub(4096, 8)
        for turn in range(3):
            if asc.get_block_idx() == producer:
                asc.data_copy(row, data[turn * 1024 :], 1024)
                drain()
                asc.data_copy(box, row, 1024)
                asc.ib_set(flags, word, producer, 0)
                if returns:
                    asc.ib_wait(flags, word, producer, 1)
            else:
                asc.ib_wait(flags, word, producer, 0)
                asc.data_copy(row, box, 1024)
                drain()
                asc.data_copy(out[turn * 1024 :], row, 1024)
                if returns:
                    asc.ib_set(flags, word, producer, 1)

    out, data, flags = zeros(3072), noise(3072, np.int32), zeros(32)
    run(kernel, out, zeros(1024), data, flags, True, blocks=2)
    assert (out == data).all() and not flags.any()
    assert set(codes(kernel, out, zeros(1024), data, flags, False, blocks=2)) == {"race"}


def test_blocks_take_their_turns_in_order():
    def kernel(digits, workspace):
        counts, number = ub(0, 40), ub(1024, 8)
        asc.init_determine_compute_workspace(workspace, counts)
        for _ in range(2):
            asc.wait_pre_block(workspace, counts)
            asc.data_copy(number, digits, 8)
            number.set_value(0, number.get_value(0) * 10 + asc.get_block_idx() + 1)
            asc.data_copy(digits, number, 8)
            asc.notify_next_block(workspace, counts)

    run(kernel, digits := zeros(8), zeros(32) - 1, blocks=4)
    assert digits[0] == 12341234


def test_a_group_barrier_holds_its_waiters_for_every_arrival():
    def kernel(totals, workspace, seen):
        barrier, index, value = asc.GroupBarrier(workspace, 2, 3), asc.get_block_idx(), ub(0, 16)
        for turn in range(3):
            if index < 3:
                barrier.wait(index)
                seen.append(asc.read_gm_by_pass_dcache(totals[16 * turn :]))
            else:
                drain()
                asc.duplicate(value, index + turn, 16)
                drain()
                asc.set_atomic_add(asc.int32)
                asc.data_copy(totals[16 * turn :], value, 16)
                barrier.arrive(index - 3)

    run(kernel, zeros(48), np.zeros(3 * 512, np.uint8), seen := [], blocks=5)
    assert sorted(seen) == [7] * 3 + [9] * 3 + [11] * 3


@pytest.mark.parametrize("fill", [asc.init_output, asc.init_global_memory])
def test_filling_global_memory_stops_at_the_last_element(fill):
    run(lambda out: fill(out[1:], 40_001, 2.5), out := np.zeros(40_010, np.float16))
    assert (out[1:40_002] == 2.5).all() and np.count_nonzero(out) == 40_001


def test_every_core_may_clear_an_output_but_none_may_use_it_before_a_barrier():
    def kernel(out, step, reads):
        asc.init_output(out, 64 - asc.get_block_idx(), asc.get_block_idx() * step)
        drain()
        if reads:
            asc.data_copy(ub(0, 64), out, 64)

    found = [set(codes(kernel, zeros(64), *each, blocks=3)) for each in ((0, 0), (1, 0), (0, 1))]
    assert found == [set(), {"race"}, {"race"}]


@pytest.mark.parametrize(("first", "second", "found"), [(0, 0, []), (0, 1, ["race"]), (1, 0, ["race"])])
def test_one_fill_may_follow_another_at_once_only_if_both_are_of_zeros(first, second, found):
    def kernel(one, other):
        asc.init_output(one, 64, first)
        asc.init_output(other, 64, second)

    assert codes(kernel, zeros(64), zeros(64)) == found


def test_scalar_atomics_deal_each_ticket_once():
    def kernel(words, tickets):
        tickets += [asc.atomic_add(words, 1) for _ in range(3)]
        asc.atomic_max(words[1:], 10 * asc.get_block_idx())
        asc.atomic_min(words[2:], 10 + asc.get_block_idx())

    run(kernel, words := np.uint32([0, 0, 99]), tickets := [], blocks=4, chip="950")
    assert (sorted(tickets), list(words)) == (list(range(12)), [12, 30, 10])
    assert codes(kernel, words, []) == ["unsupported"]


def test_a_spin_lock_keeps_its_holders_apart():
    def kernel(lock, total):
        while asc.atomic_cas(lock, 0, 1):
            pass
        asc.write_gm_by_pass_dcache(total, asc.read_gm_by_pass_dcache(total) + 5)
        asc.atomic_exch(lock, 0)

    run(kernel, np.zeros(1, np.uint32), total := zeros(1), blocks=4, chip="950")
    assert total[0] == 20
