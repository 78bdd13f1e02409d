"""Gathers, transposes, sorts and the unit's registers, judged by NumPy's indexing and Python's `sorted`."""

import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import attempt, in_ub, noise, repeat_index

UNARY, BINARY = asc.UnaryRepeatParams(), asc.BinaryRepeatParams()
RANDOM = np.random.default_rng(0)
ORDER = RANDOM.permutation(256)


def counting(size, dtype=np.float32):
    return np.arange(1, size + 1).astype(dtype)


@pytest.mark.parametrize(("name", "chip"), [("gather", "A2"), ("scatter", "950")])
@pytest.mark.parametrize(
    ("tail", "places", "taken"),
    [((100,), np.arange(100), np.arange(100)), (([0b1101, 0], 2, 16), [0, 2, 3, 128, 130, 131], [0, 2, 3, 64, 66, 67])],
)
def test_offsets_count_bytes_from_the_base(name, chip, tail, places, taken):
    dst, src = np.zeros(512, np.float32), counting(512)
    expected, moved = dst.copy(), ORDER[taken] + 3
    if name == "gather":
        expected[places] = src[moved]
    else:
        expected[moved] = src[places]
    in_ub(lambda *tensors: getattr(asc, name)(*tensors, 12, *tail), dst, src, 4 * ORDER.astype(np.uint32), chip=chip)
    assert np.array_equal(dst, expected)


def test_an_offset_past_the_tensor_is_reported():
    arrays = counting(8), counting(8), np.full(8, 32, np.uint32)
    (finding,) = in_ub(lambda *tensors: asc.gather(*tensors, 0, 8), *arrays, judge=attempt).findings
    assert finding.code == "out_of_bounds" and "byte 32 of a tensor of 32 B" in finding.message


def test_a_gather_costs_by_its_elements_and_not_by_its_table():
    def time(table, count):
        arrays = counting(256), counting(table), np.zeros(256, np.uint32)
        return in_ub(lambda *tensors: asc.gather(*tensors, 0, count), *arrays).vector_us

    assert time(64, 64) == pytest.approx(time(4096, 64)) and time(64, 256) > time(64, 64)


def test_gatherb():
    dst, src, blocks = np.zeros(256, np.uint32), counting(256, np.uint32), ORDER[:16] % 32
    in_ub(lambda *t: asc.gatherb(*t, 2, asc.GatherRepeatParams(2, 1)), dst, src, 32 * blocks.astype(np.uint32))
    assert np.array_equal(dst[repeat_index(range(64), 2, 2, 1, 8)].ravel(), src.reshape(-1, 8)[blocks].ravel())


@pytest.mark.parametrize(("by_blocks", "second"), [(False, 1 * 2 + 129 * 3), (True, 1 * 2 + 129 * 10)])
def test_bilinear_interpolation_gives_the_manuals_example(by_blocks, second):
    dst, src, weights = np.zeros(256, np.float16), counting(512, np.float16), counting(32, np.float16) + 1
    offsets = np.arange(0, 1024, 32, np.uint32)
    in_ub(lambda *t: asc.bilinear_interpolation(*t, 128, 2, by_blocks, 1, 128, 2, t[0]), dst, src, offsets, weights)
    terms = src * (weights.repeat(16) if by_blocks else weights[:4].repeat(128))
    assert dst[0] == second and np.array_equal(dst, terms.reshape(2, 2, 128).sum(1).ravel())


@pytest.mark.parametrize(
    ("pattern", "bits"),
    [*enumerate(("10", "01", "1000", "0100", "0010", "0001", "1"), start=1), (None, "1001011000000001")],
)
@pytest.mark.parametrize(("counts", "width"), [(False, 64), (True, 72)])
def test_gather_mask(pattern, bits, counts, width):
    dst, src, kept = np.zeros(256, np.float32), counting(256), []
    chosen = np.resize([bit == "1" for bit in bits], 256)

    def call(dst, src, words):
        asc.gather_mask(dst, src, pattern or words, counts, width, asc.GatherMaskParams(1, 2, 16, 0))
        kept.append(asc.get_gather_mask_remain_count())

    in_ub(call, dst, src, np.packbits(chosen, bitorder="little").view(np.uint32))
    expected = src.reshape(2, 128)[:, :width][:, chosen[:width]].ravel()
    assert kept == [expected.size] and list(dst) == [*expected, *[0] * (256 - expected.size)]


def test_create_vec_index():
    dst = np.zeros(256, np.int32)
    in_ub(lambda d: (asc.create_vec_index(d, -3, 100), asc.create_vec_index(d[128:], 5, 2, 2, 1, 1)), dst)
    assert list(dst[:101]) == [*range(-3, 97), 0] and list(dst[128:139]) == [5, 6, *[0] * 6, 69, 70, 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
@pytest.mark.parametrize("form", ["tensors", "addresses", "in UB"])
@pytest.mark.parametrize("even", [True, False])
def test_trans_data_to_5hd(dtype, form, even):
    c0 = 32 // np.dtype(dtype).itemsize
    dst, src = np.zeros((16, 2, c0), dtype), (RANDOM.permutation(32 * c0) % 251).astype(dtype).reshape(16, 2, c0)
    slots, params = np.arange(16) if even else ORDER[ORDER < 16], asc.TransDataTo5HDParams(True, False, 2, 1, 1)

    def call(dst, src, room):
        lists = [dst[slot * 2 * c0 :] for slot in slots], [src[row * 2 * c0 :] for row in range(16)]
        if form != "tensors":
            lists = [[tensor.get_phy_addr() for tensor in each] for each in lists]
        if form == "in UB":
            for index, address in enumerate(lists[0] + lists[1]):
                room.set_value(index, address)
            lists = room, room[16:]
        asc.trans_data_to_5hd(*lists, params, dst.dtype)

    in_ub(call, dst, src, np.zeros(32, np.uint64))
    for repeat in range(2):
        assert np.array_equal(dst[slots, repeat, -16:].ravel(), src[:, repeat, :16].T.ravel())
    assert not dst[..., :-16].any()


@pytest.mark.parametrize(
    ("kind", "shape", "axes"), [("NCHW2NHWC", (2, 3, 16), (0, 2, 1)), ("NHWC2NCHW", (2, 16, 3), (0, 2, 1))]
)
def test_transpose_between_nchw_and_nhwc(kind, shape, axes):
    dst, src = np.zeros(96, np.float16), counting(96, np.float16)
    params = asc.TransposeParamsExt(2, 3, 2, 8, asc.TransposeType[f"TRANSPOSE_{kind}"])
    in_ub(lambda *tensors: asc.transpose(*tensors, params), dst, src, np.zeros(4096, np.uint8))
    assert np.array_equal(dst, src.reshape(shape).transpose(axes).ravel())


def test_interleaving_and_back():
    dst, src = np.zeros(64, np.float32), counting(64)
    in_ub(lambda d, s: asc.interleave(d, d[32:], s, s[32:], 32), dst, src, chip="950")
    assert np.array_equal(dst, src.reshape(2, 32).T.ravel())
    for call in (
        lambda d, s: asc.de_interleave(d, d[32:], s, s[32:], 32),
        lambda d, s: asc.de_interleave(d, d[32:], s, None, 64),
    ):
        in_ub(call, back := np.zeros(64, np.float32), dst, chip="950")
        assert np.array_equal(back, src)


@pytest.mark.parametrize(
    ("mode", "left", "right"), [(0, "11111111", "88888888"), (1, "87654321", "87654321"), (2, "08765432", "76543210")]
)
def test_vector_padding(mode, left, right):
    dst = np.zeros(16, np.int32)
    in_ub(lambda d, s: [asc.vector_padding(d[8 * side :], s, mode, side, 8) for side in (False, True)], dst,
          counting(8, np.int32), chip="310P")  # fmt: skip
    assert "".join(map(str, dst)) == left + right


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("chip", "each"), [("A2", 32), ("950", 32), ("310P", 16)])
@pytest.mark.parametrize("repeats", [1, 4, 6, 21])
def test_sort_keeps_equal_scores_in_order(dtype, chip, each, repeats):
    count = each * repeats
    scores, indices = noise(count, dtype), np.arange(count, dtype=np.uint32) * 1000

    def call(out, scores, indices, records, room):
        asc.sort(records, asc.concat(scores, room[4096:], repeats), indices, room, repeats)
        asc.extract(out[count:].reinterpret_cast(scores.dtype), out, records, repeats)

    out = np.zeros(2 * count, np.uint32)
    in_ub(call, out, scores, indices, np.zeros(4096, dtype), np.zeros(8192, dtype), chip=chip)
    expected = sorted(range(count), key=lambda at: -scores[at])
    assert np.array_equal(out[:count], indices[expected])
    assert np.array_equal(out[count:].view(dtype)[:count], scores[expected])


@pytest.mark.parametrize(
    ("suspends", "merged", "taken"), [(False, "98754321", (4, 2, 2, 0)), (True, "9875", (1, 2, 1, 0))]
)
def test_a_merge_may_stop_when_a_list_runs_out(suspends, merged, taken):
    dst, pairs, counts = np.zeros(16, np.float32), np.float32([9, 4, 3, 1, 8, 5, 7, 2]).repeat(2), []

    def call(dst, src):
        lists = asc.MrgSortSrcList(asc.float32, src, src[8:], src[12:], src)
        asc.mrg_sort(dst, lists, asc.MrgSort4Info([4, 2, 2, 9], suspends, 7))
        counts.append(asc.get_mrg_sort_result())

    in_ub(call, dst, pairs)
    assert "".join(str(int(score)) for score in dst[::2]) == merged.ljust(8, "0") and counts == [taken]


def test_the_fields_of_proposals():
    dst, src = np.zeros(160, np.float32), counting(16)
    in_ub(lambda d, s: (asc.proposal_concat(d, s, 1, 2), asc.proposal_extract(d[128:], d, 1, 2)), dst, src, chip="310P")
    assert np.array_equal(dst[2:128:8], src) and np.array_equal(dst[128:144], src) and dst.sum() == 2 * src.sum()


def test_compare_and_select_through_the_register():
    dst, x, y = np.zeros(136, np.float32), noise(128, np.float32), noise(128, np.float32, 1)

    def call(dst, x, y):
        asc.compare(src0=x, src1=y, cmp_mode=asc.CMPMODE.LT, mask=64, repeat_params=BINARY)
        asc.get_cmp_mask(dst[128:])
        asc.select(dst=dst, src0=x, src1=y, repeat_times=2, repeat_params=BINARY, sel_mode=asc.SelMode.VSEL_CMPMASK_SPR)

    in_ub(call, dst, x, y)
    less = x[:64] < y[:64]
    assert np.array_equal(dst[:128], np.where(np.tile(less, 2), x, y))
    assert np.array_equal(np.unpackbits(dst[128:132].view(np.uint8), bitorder="little"), [*less, *[0] * 64])


@pytest.mark.parametrize("holds", ["scalar", "address"])
def test_the_register_may_hold_selects_scalar_or_the_address_of_its_bits(holds):
    dst, x, y, chosen = np.zeros(128, np.float32), counting(128), -counting(128), noise(256, int) > 0

    def call(dst, x, y, bits, room):
        asc.duplicate(room, bits.get_phy_addr(), 8)
        asc.set_cmp_mask(y if holds == "scalar" else room)
        if holds == "scalar":
            asc.select(dst, bits, x, 2, BINARY)
        else:
            asc.select(dst, x, y, 2, BINARY, asc.SelMode.VSEL_TENSOR_TENSOR_MODE)

    in_ub(call, dst, x, y, np.packbits(chosen, bitorder="little"), np.zeros(8, np.uint32))
    assert np.array_equal(dst, np.where(chosen[:128], x, -1 if holds == "scalar" else y))


def test_reductions_leave_their_results_in_registers():
    src, seen = ORDER.astype(np.float32), []

    def call(dst, src):
        asc.reduce_sum(dst, src, dst[8:], 256)
        asc.whole_reduce_min(dst[8:], src, 64, 4, 1, 1, 8)
        seen.extend([asc.get_acc_val(asc.float32), *asc.get_reduce_max_min_count(asc.float32)])

    in_ub(call, np.zeros(64, np.float32), src)
    assert seen == [src.sum(), 0, src.argmin()]
    (finding,) = attempt(lambda: asc.get_acc_val(asc.float32)).findings
    assert "call it after reduce_sum" in finding.message


def test_casts_that_scale():
    dst, x = np.zeros(96, np.float16), np.arange(-16, 16, dtype=np.int32) * 10_000

    def call(dst, x):
        asc.set_deq_scale(0.125)
        asc.cast(dst, x, asc.RoundMode.CAST_NONE, 32)
        asc.cast_deq(dst[32:], x, 32)
        asc.add_deq_relu(dst[64:], x, x, 32)

    in_ub(call, dst, x)
    assert np.array_equal(dst, np.float16([*x / 8, *x / 8, *(x / 4).clip(0)]))


@pytest.mark.parametrize(("by_element", "upper"), [(False, False), (True, True)])
def test_cast_deq_fills_half_of_each_block(by_element, upper):
    dst, x, scales = np.zeros(64, np.int8), np.arange(32, dtype=np.int16), [0.5] * 8 + [2] * 8

    def call(dst, x, room):
        asc.set_deq_scale(*((room, asc.VdeqInfo(scales, [-3] * 16, [True] * 16)) if by_element else (2, -3, True)))
        asc.cast_deq(dst, x, 32, by_element, upper)

    in_ub(call, dst, x, np.zeros(16, np.uint64))
    halves = dst.reshape(2, 2, 16)
    assert np.array_equal(halves[:, int(upper)], np.rint(x.reshape(2, 16) * (scales if by_element else 2)) - 3)
    assert not halves[:, int(not upper)].any()


@pytest.mark.parametrize(
    ("call", "oracle"),
    [
        (lambda d, x, y: asc.subs(d, 3, x, 64), lambda x, y: 3 - x),
        (lambda d, x, y: asc.subs(d, x, y[1:], 64), lambda x, y: x - y[1]),
        (lambda d, x, y: asc.divs(d, y[1:], x, 64, 1, UNARY, scalar_tensor_index=0), lambda x, y: y[1] / x),
        (lambda d, x, y: asc.duplicate(d, y[2:], 64), lambda x, y: 0 * x + y[2]),
        (lambda d, x, y: asc.truncate(d, y, asc.RoundMode.CAST_CEIL, 64), lambda x, y: np.ceil(y)),
        (
            lambda d, x, y: (
                asc.compare_scalar(y, 9, x, asc.CMPMODE.LT, 64),
                asc.select(d, y, 0, x, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64),
            ),
            lambda x, y: np.where(x > 9, 0, x),
        ),
    ],
)
def test_the_950s_scalars_come_first_or_lie_in_tensors(call, oracle):
    dst, x, y = np.zeros(64, np.float32), counting(64), counting(64) / 4
    in_ub(call, dst, x, y, chip="950")
    assert np.array_equal(dst, oracle(x, y))


def test_the_950s_long_products_and_shifts_by_element():
    dst, x, y = np.zeros(24, np.int32), np.int32([-(2**31), 2**31 - 1, -5, 7] * 2), counting(8, np.int32)
    in_ub(lambda d, x, y: (asc.mull(d, d[8:], x, y, 8), asc.shift_right(d[16:], x, y, 8)), dst, x, y, chip="950")
    assert [high << 32 | low % 2**32 for low, high in zip(dst.tolist(), dst[8:16].tolist())] == list(x.astype(int) * y)
    assert np.array_equal(dst[16:], x // 2**y)


def test_scalars_own_calls():
    modes = [asc.RoundMode[f"CAST_{name}"] for name in ("RINT", "ROUND", "FLOOR", "CEIL")]
    assert [asc.scalar_cast(-2.5, asc.int32, mode) for mode in modes] == [-2, -3, -3, -2]
    assert asc.scalar_cast(2048.5, asc.half, asc.RoundMode.CAST_ODD) == 2050
    assert [asc.scalar_get_count_of_value(0xF0, bit) for bit in (1, 0)] == [4, 60]
    assert [asc.scalar_get_sff_value(value, bit) for value, bit in ((28, 1), (0b0111, 0), (0, 1))] == [2, 3, -1]
    assert asc.scalar_count_leading_zero(0x0FFF_FFFF_FFFF_FFFF) == 4
    assert [asc.count_bits_cnt_same_as_sign_bit(value) for value in (0x0F00 << 48, -2, 0, -1)] == [3, 62, -1, -1]
