"""Bytes that nobody wrote are a fault only where they reach global memory or Scalar."""

import numpy as np
import pytest

from ascend_sim import asc
from hazards.kernels import (
    Event,
    Pos,
    codes,
    cube_kernel,
    fractals,
    integers,
    local,
    mmad,
    order,
    run,
    source_of,
    store,
    tensor,
    to_l1,
)
from hazards.test_memory import copies_through


def test_unwritten_bytes_may_not_reach_global_memory():
    x, out = np.ones((2, 64), np.float32)
    (finding,) = run(copies_through, x, out, 0, 56, 64).findings
    assert finding.code == "uninitialized"
    assert "32 bytes that nothing has written, among bytes 224 to 256 of UB" in finding.message
    assert codes(run(copies_through, x, out, 0, 56, 56)) == []


@cube_kernel
def padded_rows(a, c, rows_by_round, m, first=True, stored=None):
    a1, a2, b2 = local(asc.float16, Pos.A1), local(asc.float16, Pos.A2), local(asc.float16, Pos.B2)
    total = local(asc.float32, Pos.CO1)
    for index, rows in enumerate(rows_by_round):
        to_l1(a1[256 * index :], tensor(a), rows, 16, 16)
        order(Event.MTE2_MTE1)
        fractals(a2, a1, 1, index)
        fractals(b2, a1, 1, index)
        order(Event.MTE1_M)
        mmad(total, a2, b2, m, m, 16, first)
        order(Event.M_MTE1)
        order(Event.M_FIX)
        store(tensor(c), total, *(stored or (m, m)), 16)
        order(Event.FIX_M)


def test_padding_may_be_moved_but_not_multiplied():
    a, c = integers(16, 16), np.zeros((16, 16), np.float32)
    assert codes(run(padded_rows, a, c, [10], 10)) == []
    assert codes(run(padded_rows, a, c, [10], 11)) == ["uninitialized"] * 2


@pytest.mark.parametrize(("stored", "blamed"), [((10, 10), []), ((11, 10), ["L0A"]), ((10, 11), ["L0B"])])
def test_unwritten_rows_of_a_and_b_spoil_only_their_rows_and_columns_of_c(stored, blamed):
    findings = run(padded_rows, integers(16, 16), np.zeros((16, 16), np.float32), [10], 16, True, stored).findings
    assert len(findings) == len(blamed)
    for finding, space in zip(findings, blamed):
        assert f"192 bytes that nothing has written, among bytes 320 to 512 of {space}" in finding.message
        assert source_of(finding).startswith("asc.mmad") and "reaches global memory at kernels.py" in finding.message


def test_padding_spoils_a_buffer_that_was_whole_before():
    a, c = integers(16, 16), np.zeros((16, 16), np.float32)
    assert codes(run(padded_rows, a, c, [16, 16], 16)) == []
    assert codes(run(padded_rows, a, c, [16, 10], 16)) == ["uninitialized"] * 2


def test_accumulating_onto_nothing_is_reported_once():
    (finding,) = run(padded_rows, integers(16, 16), np.zeros((16, 16), np.float32), [16], 16, False).findings
    assert "of L0C" in finding.message and "cmatrix_init_val" in finding.message


def store_floats(out, buffer, count):
    order(Event.V_MTE3)
    asc.data_copy_pad(tensor(out), buffer, asc.DataCopyExtParams(1, 4 * count, 0, 0, 0))


@asc.jit
def sums_a_padded_row(x, is_pad, mask):
    row, total = local(asc.float32, Pos.VECIN), local(asc.float32, Pos.VECOUT, 256)
    padding = asc.DataCopyPadExtParams(asc.float32, is_pad, 0, 3, 0.0)
    asc.data_copy_pad(row, tensor(x), asc.DataCopyExtParams(1, 20, 0, 0, 0), padding)
    order(Event.MTE2_V)
    asc.whole_reduce_sum(total, row, [mask, 0], 1, 1, 1, 8)
    store_floats(x, total, 1)


def test_padding_without_a_value_is_unwritten():
    x = np.ones(5, np.float32)
    (finding,) = run(sums_a_padded_row, x, False, 0b1000_0101).findings
    assert "4 bytes" in finding.message and "is_pad" in finding.message
    assert codes(run(sums_a_padded_row, x, True, 0b1000_0101)) == []
    assert codes(run(sums_a_padded_row, x, False, 0b0001_0101)) == []


@asc.jit
def ten_floats(out, compute):
    """`compute` is given a buffer with ten floats in it, and three that are unwritten."""
    buffers = [local(asc.float32, Pos.VECIN, 4096 * index, 1024) for index in range(4)]
    asc.duplicate(buffers[0], 1.0, 10)
    compute(out, *buffers)


def findings_of(compute):
    return run(ten_floats, np.zeros(256, np.float32), compute).findings


def verdicts(compute):
    return [(finding.code, finding.severity) for finding in findings_of(compute)]


ERROR, WARNING = [("uninitialized", "error")], [("uninitialized", "warning")]


@pytest.mark.parametrize("computed", [16, 64])
def test_a_whole_tile_may_be_computed_if_only_its_written_lanes_are_stored(computed):
    def storing(count):
        def compute(out, x, y, z, _):
            asc.muls(y, x, 2.0, computed)
            asc.exp(z, y, computed)
            store_floats(out, z, count)

        return compute

    assert verdicts(storing(10)) == []
    (finding,) = findings_of(storing(11))
    assert finding.severity == "error" and source_of(finding).startswith("asc.muls")


@pytest.mark.parametrize(("summed", "expected"), [(10, WARNING), (11, ERROR)])
def test_the_rest_of_the_block_of_a_sum_is_only_a_warning(summed, expected):
    def compute(out, x, total, root, work):
        asc.reduce_sum(total, x, work, summed)
        asc.sqrt(root, total, 8)
        store_floats(out, root, 8)

    assert verdicts(compute) == expected


def test_the_rest_of_the_block_of_a_sum_may_not_be_summed_or_broadcast():
    def summed_again(out, x, total, again, work):
        asc.reduce_sum(total, x, work, 10)
        asc.reduce_sum(again, total, work, 8)
        store_floats(out, again, 1)

    def divided(out, x, total, share, work):
        asc.reduce_sum(total, x, work, 10)
        asc.div(share, x, total, 10, 1, asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0))
        store_floats(out, share, 10)

    assert verdicts(summed_again) == verdicts(divided) == ERROR


@pytest.mark.parametrize(("stored", "expected"), [(1, []), (2, ERROR)])
def test_a_sum_of_each_block_is_spoilt_only_by_its_own(stored, expected):
    def compute(out, x, sums, *_):
        asc.block_reduce_sum(sums, x, 1, 64, 1, 1, 8)
        store_floats(out, sums, stored)

    assert verdicts(compute) == expected


@pytest.mark.parametrize(("stored", "expected"), [(80, []), (81, ERROR)])
def test_brcb_gives_each_block_the_state_of_its_element(stored, expected):
    def compute(out, x, blocks, *_):
        asc.brcb(blocks, x, 2, asc.BrcbRepeatParams(1, 8))
        store_floats(out, blocks, stored)

    assert verdicts(compute) == expected


@pytest.mark.parametrize(("index", "expected"), [(9, []), (10, ERROR)])
def test_scalar_may_read_only_what_comes_from_written_lanes(index, expected):
    def compute(out, x, y, *_):
        asc.relu(y, x, 64)
        order(Event.V_S)
        y.get_value(index)

    assert verdicts(compute) == expected


def selects(picked):
    def compute(out, x, bits, y, _):
        asc.duplicate(bits, 0.0, 8)
        asc.duplicate(bits.reinterpret_cast(asc.int32), (1 << picked) - 1, 1)
        asc.select(y, bits.reinterpret_cast(asc.uint8), x, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
        store_floats(out, y, 64)

    return compute


def gathers(picked):
    def compute(out, x, offsets, y, _):
        asc.duplicate(offsets.reinterpret_cast(asc.int32), 4 * (picked - 1), 8)
        asc.gather(y, x, offsets.reinterpret_cast(asc.uint32), 0, 8)
        asc.cast(y.reinterpret_cast(asc.int32), y, asc.RoundMode.CAST_RINT, 8)  # which hides a NaN
        store_floats(out, y, 8)

    return compute


def compresses(stored):
    def compute(out, x, bits, y, _):
        asc.duplicate(y, 2.0, 8)
        asc.duplicate(bits.reinterpret_cast(asc.int32), (1 << 10) - 1, 8)
        asc.duplicate(x, 1.0, 64)
        asc.gather_mask(y, x, bits.reinterpret_cast(asc.uint32), True, 32, asc.GatherMaskParams(1, 1, 8, 8))
        store_floats(out, y, stored)

    return compute


@pytest.mark.parametrize("kernel", [selects, gathers, compresses])
def test_the_numbers_tell_whether_a_mask_or_an_index_lets_unwritten_lanes_through(kernel):
    assert verdicts(kernel(10)) == []
    assert verdicts(kernel(11)) == WARNING
    (doubt,) = run(ten_floats, np.zeros(256, np.float32), kernel(10), numerics=False).findings
    assert (doubt.code, doubt.severity) == WARNING[0]
