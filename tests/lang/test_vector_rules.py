"""Where a chip does less than a call's arguments suggest, or refuses them. Values are the vendor's manual's."""

import ml_dtypes
import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.hardware.catalog import family_chips, load_chip
from ascend_sim.lang.tpipe import pop_stack_buffer
from lang.harness import POS, attempt, drain, in_ub, noise

UNARY, BINARY = asc.UnaryRepeatParams(), asc.BinaryRepeatParams()
RINT, NONE, EQ = asc.RoundMode.CAST_RINT, asc.RoundMode.CAST_NONE, asc.CMPMODE.EQ
BF16 = ml_dtypes.bfloat16


def found(call, *arrays, **options):
    return [(each.code, each.severity) for each in in_ub(call, *arrays, judge=attempt, **options).findings]


def counting(call):
    def body(*tensors):
        asc.set_mask_count()
        call(*tensors)
        asc.set_mask_norm()

    return body


def by_register(d, x):
    asc.set_vector_mask(200, dtype=asc.float32, mode=asc.MaskMode.COUNTER)
    asc.adds(d, x, 0.0, count=1, is_set_mask=False)


def after(first):
    def body(d, x):
        first(x)
        asc.adds(d, x, 0.0, mask=0, repeat_times=1, repeat_params=UNARY, is_set_mask=False)

    return body


@pytest.mark.parametrize(
    ("call", "written"),
    [
        (counting(by_register), 200),
        (counting(lambda d, x: asc.adds(d, x, 0.0, [130, 0], 1, UNARY)), 130),
        (counting(lambda d, x: asc.copy(d, x, 70, 2, asc.CopyRepeatParams(1, 1, 16, 16))), 140),
        (after(lambda x: asc.abs(x, x, 8, 1, UNARY)), 8),
        (after(lambda x: (asc.abs(x, x, 8, 1, UNARY), asc.abs(x, x, 8))), 64),
        (after(lambda x: (asc.set_vector_mask(0, 0b101), asc.compare(x[128:], x, x, EQ, 8, 1, BINARY))), 2),
    ],
)
def test_the_mask_register_decides_how_many_are_written(call, written):
    dst = np.zeros(256, np.float32)
    in_ub(call, dst, np.ones(256, np.float32))
    assert np.count_nonzero(dst) == written


def test_on_the_950_a_count_holds_whatever_the_register_says():
    dst = np.zeros(256, np.float32)
    in_ub(counting(by_register), dst, np.ones(256, np.float32), chip="950")
    assert np.count_nonzero(dst) == 1


@pytest.mark.parametrize(("field", "expected"), [(4, []), (0, [("uninitialized", "warning")])])
def test_a_sort_leaves_unwritten_fields_in_their_places(field, expected):
    def call(dst, scores):
        asc.proposal_concat(proposals := placed(99840, 128, asc.half), scores, 1, 4)
        asc.rp_sort16(proposals, proposals, 1)
        asc.proposal_extract(dst, proposals, 1, field)

    assert found(call, np.zeros(16, np.float16), noise(16, np.float16), chip="310P") == expected


@pytest.mark.parametrize(("chip", "written"), [("A2", 32), ("950", 64)])
def test_a2_counts_a_bitwise_call_in_halves(chip, written):
    dst, warned = np.zeros(64, np.int32), [("partial_compute", "warning")] * (chip == "A2")
    assert found(lambda d, x: asc.bitwise_and(d, x, x, 64), dst, np.full(64, -1, np.int32), chip=chip) == warned
    assert np.count_nonzero(dst) == written


@pytest.mark.parametrize(
    ("chip", "tail", "bits", "warned"),
    [
        ("A2", (100,), 64, True),
        ("950", (100,), 100, False),
        ("A2", (8, 1, BINARY), 64, False),
        ("950", (8, 1, BINARY), 8, False),
        ("950", ([0b10101, 0], 1, BINARY), 3, False),
    ],
)
def test_a2_compares_whole_repeats(chip, tail, bits, warned):
    dst = np.zeros(32, np.uint8)
    findings = found(lambda d, x: asc.compare(d, x, x, EQ, *tail), dst, np.ones(128, np.float32), chip=chip)
    assert (np.unpackbits(dst).sum(), findings) == (bits, [("partial_compute", "warning")] * warned)


@pytest.mark.parametrize(("chip", "left"), [("A2", 7), ("950", 0)])
def test_a_group_that_is_masked_out_is_left_or_filled(chip, left):
    dst, src = np.full(64, 7, np.float32), np.arange(1, 65, dtype=np.float32)
    in_ub(lambda d, x: asc.block_reduce_sum(d, x, 1, [0xFF00FF, 0], 1, 1, 8), dst, src, chip=chip)
    assert list(dst[:9]) == [36, left, 164, *[left] * 5, 7]
    dst[:] = 7
    in_ub(lambda d, x: asc.pair_reduce_sum(d, x, 1, [0b110011, 0], 1, 1, 8), dst, src, chip=chip)
    assert list(dst[:33]) == [3, left, 11, *[left] * 29, 7]


def test_each_step_of_a_half_sum_is_half():
    dst, src = np.zeros(16, np.float16), np.zeros(128, np.float16)
    src[:4] = 60000, 60000, -30000, 100
    in_ub(lambda d, x: asc.block_reduce_sum(d, x, 1, 128, 1, 1, 8), dst, src, chip="310P", judge=attempt)
    assert abs(float(dst[0]) - 35604) < 32  # one step of float16
    src[2:4] = -60000
    findings = found(lambda d, x: asc.whole_reduce_sum(d, x, 128, 1, 1, 1, 8), dst, src)
    assert np.isnan(dst[0]) and findings[0][0] == "not_finite"


@pytest.mark.parametrize(
    ("call", "dtype", "given", "expected"),
    [
        (lambda d: asc.shift_left(d, d, 1, 16), np.int16, 0xAAAA, 0xD554),
        (lambda d: asc.shift_left(d, d, 3, 16), np.int16, 0xAAAA, 0xD550),
        (lambda d: asc.shift_left(d, d, 1, 16), np.uint16, 0xAAAA, 0x5554),
        (lambda d: asc.shift_right(d, d, 3, 16), np.int16, 0xAAAA, 0xF555),
        (lambda d: asc.shift_right(d, d, 5, 16, 1, UNARY, round_en=True), np.int16, 17, 1),
    ],
)
def test_shifts(call, dtype, given, expected):
    data = np.full(16, given, np.uint16)
    in_ub(call, data.view(dtype))
    assert data[0] == expected


def casting(mode):
    return lambda d, x: asc.cast(d, x, mode, 128)


@pytest.mark.parametrize(
    ("chip", "call", "dst", "src", "words"),
    [
        ("A2", casting(RINT), np.int8, np.float32, "no cast from float32 to int8; from float32 it gives float16"),
        ("A2", casting(NONE), np.float32, np.int8, "from int8 it gives float16"),
        ("A2", casting(RINT), BF16, np.float16, "it works on 350, 950"),
        ("A2", casting(NONE), BF16, np.float32, "in mode none; its modes are rint, floor"),
        ("A2", casting(NONE), np.int32, np.float32, "in mode none"),
        ("A2", casting(RINT), np.float32, np.float16, "its modes are none"),
        ("A2", casting(NONE), np.float16, np.int32, "call set_deq_scale(scale) first"),
        (
            "310P",
            lambda d, x: asc.cast(d.reinterpret_cast(asc.bfloat16), x, RINT, 128),
            np.uint16,
            np.float32,
            "no cast from float32 to bfloat16",
        ),
        ("A2", lambda d, x: asc.add(d, x, x, 128), np.int8, np.int8, "it takes int16, float16, int32, float32"),
        ("A3", lambda d, x: asc.add(d, x, x, 128), np.int64, np.int64, "no add on int64"),
        ("A2", lambda d, x: asc.abs(d, x, 128), np.int32, np.int32, "no abs on int32"),
        ("A2", lambda d, x: asc.duplicate(d, 0, 128), np.int8, np.int8, "no duplicate on int8"),
        ("A2", lambda d, x: asc.reduce_sum(d, x, x[64:], 64), np.int32, np.int32, "no reduce_sum on int32"),
        ("A2", lambda d, x: asc.reduce_max(d, x, x[64:], 64), BF16, BF16, "no built-in chip has it"),
        ("A2", lambda d, x: asc.compare(d, x, x, asc.CMPMODE.LT, 128), np.uint8, np.int32, "its modes are eq"),
        ("A2", lambda d, x: asc.bitwise_or(d, x, x, 64, 1, BINARY), np.int32, np.int32, "16-bit types only"),
        ("A2", lambda d, x: asc.adds(d, 1.0, x, 64), np.float32, np.float32, "no scalar_first"),
        ("A2", lambda d, x: asc.scatter(d, x, x, 0, 64), np.uint32, np.uint32, "no scatter;"),
        ("310P", lambda d, x: asc.shift_left(d, x, 1, 128), np.int16, np.int16, "no shift_left;"),
        ("950", lambda d, x: asc.exp(d, x, 128), BF16, BF16, "no exp on bfloat16"),
    ],
)
def test_what_a_chip_lacks_is_refused_by_name(chip, call, dst, src, words):
    (finding,) = in_ub(call, np.ones(128, dst), np.ones(128, src), judge=attempt, chip=chip).findings
    assert finding.severity == "error" and words in finding.message


def test_every_name_in_a_table_is_a_call_or_a_form_of_one():
    forms = {"transpose_nchw", "shift_by_tensor", "scalar_first", "scalar_in_tensor"}
    names = {name for chip in family_chips() for name in chip.vector_calls}
    assert {name for name in names if not callable(getattr(asc, name, None))} == forms


def test_a_chip_with_no_table_takes_any_type():
    chip = {"extends": "A2", "vector_types": []}
    assert found(lambda d: asc.add(d, d, d, 32), np.ones(32, np.int8), chip=chip) == []


def test_the_950_divides_integers_and_inverts_floats():
    dst, x, y = np.zeros(8, np.int32), np.int32([7, -7, 7, -7, 6, 0, 1, -6]), np.int32([2, 2, -2, -2, 3, 5, 2, 3])
    in_ub(lambda *tensors: asc.div(*tensors, 8), dst, x, y, chip="950")
    assert list(dst) == [3, -3, -3, 3, 2, 0, 0, -2]
    data = noise(8, np.float32)
    bits = ~data.view(np.uint32)
    in_ub(lambda d: asc.bitwise_not(d, d, 8), data, chip="950")
    assert np.array_equal(data.view(np.uint32), bits)


def placed(address, size, dtype=asc.float32):
    return asc.LocalTensor(dtype, POS.VECCALC, address, size)


def select_over(address):
    def body(d, x):
        asc.adds(kept := placed(address, 128), x, 1.0, 128)
        asc.select(d, x.reinterpret_cast(asc.uint8), x, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 128)
        asc.add(d, d, kept, 128)

    return body


def overrun(d, x):
    asc.TPipe().init_buffer(buffer := asc.TBuf(), 256)
    asc.adds(buffer.get(asc.float32), x, 1.0, 64, 2, UNARY)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda d, x: asc.adds(d, x, 1.0, 512, 1, UNARY), "out_of_range warning"),
        (lambda d, x: asc.add(d, x, x, 64, 2, asc.BinaryRepeatParams(1, 1, 1, 8, 256, 256)), "out_of_range error"),
        (lambda d, x: asc.add(d, x, x, 64, 1, asc.BinaryRepeatParams(1, 1, 1, 8, 256, 256)), ""),
        (lambda d, x: asc.adds(d[8:], d, 1.0, 64, 1, UNARY), "overlap error"),
        (lambda d, x: asc.adds(d, d[8:], 1.0, 64), "overlap warning"),
        (lambda d, x: asc.add(d, d, d[32:], 32), ""),
        (lambda d, x: asc.cast(d, d.reinterpret_cast(asc.half), NONE, 128), "overlap error"),
        (lambda d, x: asc.cast(d, d.reinterpret_cast(asc.half)[128:], NONE, 128), ""),
        (lambda d, x: asc.cast(d.reinterpret_cast(asc.half), d, NONE, 128), ""),
        (lambda d, x: asc.block_reduce_sum(d[1:], x, 1, 64, 1, 1, 8), "misaligned error"),
        (lambda d, x: asc.reduce_max(d, x, placed(99840, 8), 4096, True), "out_of_bounds error"),
        (lambda d, x: asc.reduce_max(d, x, placed(99840, 136), 4096, True), ""),
        (lambda d, x: asc.reduce_max(d, x, d, 64), ""),
        (lambda d, x: (asc.reduce_max(d, x, x, 64), asc.add(d, d, x, 64)), "uninitialized error"),
        (lambda d, x: (asc.reduce_sum(d, x, x, 64), asc.add(d, d, x, 64)), ""),
        (select_over(184 * 1024), "uninitialized error"),
        (select_over(183 * 1024), ""),
        (overrun, "out_of_bounds error"),
        (lambda d, x: asc.set_mask_count(), "mode_left_set warning"),
    ],
)
def test_fields_overlaps_and_scratch(call, expected):
    assert " ".join(sum(found(call, np.ones(4096, np.float32), np.ones(4096, np.float32)), ())) == expected


def test_a_sums_work_buffer_is_its_own():
    def kernel(out):
        x, work = placed(0, 64), placed(256, 64)
        asc.duplicate(placed(0, 128), 1, 128)
        drain()
        asc.data_copy(out, work, 64)
        asc.reduce_sum(placed(512, 8), x, work, 64)

    assert [each.code for each in attempt(kernel, np.zeros(64, np.float32)).findings] == ["race"]


@pytest.mark.parametrize(("ends", "expected"), [(asc.set_atomic_none, []), (lambda: None, ["mode_left_set"])])
def test_an_atomic_mode_is_not_left_for_the_next_kernel(ends, expected):
    def kernel(out):
        asc.duplicate(ones := placed(0, 8, asc.int32), 1, 8)
        drain()
        asc.set_atomic_add(asc.int32)
        asc.data_copy(out, ones, 8)
        ends()

    out = np.ones(8, np.int32)
    assert [each.code for each in attempt(kernel, out, chip="310B", blocks=2).findings] == expected
    assert list(out) == [3] * 8


def test_the_stack_buffer_reaches_the_top_of_ub_and_l1_keeps_its_reserve():
    sizes = []
    attempt(lambda: sizes.extend([pop_stack_buffer(asc.uint8).get_size(), asc.property(asc.TOTAL_L1_SIZE)]))
    assert sizes == [load_chip("A2").ub_bytes, 524160]


@pytest.mark.parametrize(("end_kb", "expected"), [(256, set()), (257, {"overflow"})])
def test_a_kernel_can_touch_all_256_kb_of_the_950s_ub(end_kb, expected):
    def call(dst):
        asc.adds(top := placed(end_kb * 1024 - 256, 64), dst, 1, 64)
        asc.add(dst, dst, top, 64)

    data = np.ones(64, np.float32)
    assert {code for code, _ in found(call, data, chip="950")} == expected
    assert expected or (data == 3).all()


@pytest.mark.parametrize(("dtype", "by_mask"), [(np.int8, False), (np.int32, True), (np.int64, False)])
def test_the_950_takes_its_narrowest_and_widest_types_by_count_only(dtype, by_mask):
    x, refused = np.ones(256, dtype), [] if by_mask else [("unsupported", "error")]
    assert found(lambda d, a: asc.add(d, a, a, 32), x, x, chip="950") == []
    assert found(lambda d, a: asc.add(d, a, a, 32, 1, BINARY), x, x, chip="950") == refused
    assert found(lambda d, a: asc.adds(d, a, 1, 32, 1, UNARY), x, x, chip="950") == refused


def _offsets():
    asc.duplicate(offsets := asc.LocalTensor(asc.uint32, asc.TPosition.VECCALC, 100_000 // 32 * 32, 256), 0, 256)
    return offsets


_BOTH_FORMS = {
    "shift": (lambda d, a, *last: asc.shift_left(d, a, 1, *last), (UNARY,), {8, 64}),
    "fill": (lambda d, a, *last: asc.duplicate(d, 1, *last), (), {8, 64}),
    "index": (lambda d, a, *last: asc.create_vec_index(d, 1, *last), (), {8, 64}),
    "compare": (lambda d, a, *last: asc.compare(d, a, a, asc.CMPMODE.EQ, *last), (BINARY,), {8, 64}),
    "compare_scalar": (lambda d, a, *last: asc.compare_scalar(d, a, 1, asc.CMPMODE.EQ, *last), (UNARY,), {8, 64}),
    "select": (lambda d, a, *last: asc.select(d, a, a, a, asc.SelMode.VSEL_CMPMASK_SPR, *last), (BINARY,), {8, 64}),
    "gather": (lambda d, a, *last: asc.gather(d, a, _offsets(), 0, *last), (), {8}),
    "scatter": (lambda d, a, *last: asc.scatter(d, a, _offsets(), 0, *last), (), {8}),
    "reduce": (lambda d, a, *last: asc.reduce_max(d, a, a[128:], *last), (8,), {8, 64}),
}


@pytest.mark.parametrize("name", _BOTH_FORMS)
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_every_family_of_the_950_refuses_a_mask_on_its_count_only_types(name, dtype):
    (call, params, count_only), x = _BOTH_FORMS[name], np.ones(256, dtype)
    if (name, dtype) != ("reduce", np.int8):  # which it lacks in any form
        assert found(lambda d, a: call(d, a, 32), x.copy(), x, chip="950") == []
        refused = [("unsupported", "error")] if x.itemsize * 8 in count_only else []
        assert found(lambda d, a: call(d, a, 32, 1, *params), x.copy(), x, chip="950") == refused


def test_hybrid_rounding_is_refused_rather_than_guessed():
    def to_hifloat8(d, x):
        asc.cast(d.reinterpret_cast(asc.hifloat8), x, asc.RoundMode.CAST_HYBRID, 64)

    assert found(to_hifloat8, np.zeros(64, np.uint8), noise(64, np.float32), chip="950") == [("unsupported", "error")]
