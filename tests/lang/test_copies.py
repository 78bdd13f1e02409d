import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, codes, drain, in_ub, noise, nz, run

COMPACT = asc.PaddingMode.Compact


def retyped(dtype, *tensors):
    return [each.reinterpret_cast(dtype) for each in tensors]


def through_ub(load, src, size, **options):
    """The first `size` elements of UB, once -1 each, after `load(local, src)`."""

    def kernel(dst, src):
        local = asc.LocalTensor(dst.dtype, POS.VECIN, 0, size)
        asc.duplicate(local, -1, size)
        drain()
        load(local, src)
        drain()
        asc.data_copy(dst, local, size)

    dst = np.zeros(size, src.dtype)
    return dst, attempt(kernel, dst, src, **options)


def out_of_ub(store, src, dst, blocks=1, **options):
    def kernel(dst, src):
        local = asc.LocalTensor(src.dtype, POS.VECOUT, 0, src.get_size())
        asc.data_copy(local, src, src.get_size())
        drain()
        store(dst, local)

    return attempt(kernel, dst, src, blocks=blocks, **options).findings


def test_a_count_is_rounded_down_to_blocks_with_a_warning():
    src = np.arange(32, dtype=np.float32)
    dst, result = through_ub(lambda local, src: asc.data_copy(local, src, count=21), src, 32)
    assert np.array_equal(dst, np.where(src < 16, src, -1))
    assert [(each.code, each.severity) for each in result.findings] == [("partial_copy", "warning")]


def test_strides_are_gaps():
    src = np.arange(120, dtype=np.float32)
    dst, _ = through_ub(lambda d, s: asc.data_copy(d, s, repeat_params=asc.DataCopyParams(3, 2, 3, 1)), src, 72)
    assert np.array_equal(dst.reshape(3, 24), np.hstack([src.reshape(3, 40)[:, :16], np.full((3, 8), -1)]))


def test_a_single_burst_ignores_its_strides():
    def kernel(y, x):
        ub = asc.LocalTensor(asc.float32, POS.VECIN, 0, 16)
        asc.data_copy(ub, x, asc.DataCopyParams(1, 1, 2**20, -1))
        asc.data_copy(ub[8:], x[8:], asc.Nd2NzParams(1, 1, 8, 0, 2**20, 1))
        drain()
        asc.data_copy_pad(y, ub, asc.DataCopyExtParams(1, 64, -1, -3))

    run(kernel, y := np.zeros(16, np.float32), x := noise(16, np.float32))
    assert np.array_equal(y, x)


def test_ub_to_ub_runs_on_the_vector_pipe():
    dst, src = np.zeros(64, np.int16), noise(64, np.int16)
    assert in_ub(lambda d, s: asc.data_copy(d, s, 64), dst, src).vector_us > 0
    assert np.array_equal(dst, src)


@pytest.mark.parametrize(
    ("pad", "row"),
    [
        (asc.DataCopyPadExtParams(asc.float32, True, 2, 1, 9), [9, 9, 10, 11, 12, 9, 9, 9]),
        (asc.DataCopyPadParams(True, 1, 0, 0x40400000), [3, 10, 11, 12, 3, 3, 3, 3]),
        (asc.DataCopyPadParams(True, 0, 0, 9), [10, 11, 12, 10, 10, 10, 10, 10]),
        (asc.DataCopyPadParams(False, 1, 0, 9), [np.nan, 10, 11, 12, *[np.nan] * 4]),
    ],
)
def test_padded_loads(pad, row):
    src = np.arange(16, dtype=np.float32)
    dst, _ = through_ub(lambda d, s: asc.data_copy_pad(d, s[5:], asc.DataCopyExtParams(2, 12, 8, 1), pad), src, 24)
    np.testing.assert_array_equal(dst[8:], [-1] * 8 + row)


@pytest.mark.parametrize(
    ("gap", "padding", "way_out"), [(0, 20, "in elements and not in bytes"), (-4, 0, "check the subtraction")]
)
def test_a_field_that_no_split_would_mend_has_its_own_way_out(gap, padding, way_out):
    def kernel(src):
        params, pad = asc.DataCopyExtParams(2, 12, gap), asc.DataCopyPadExtParams(None, True, 0, padding)
        asc.data_copy_pad(asc.LocalTensor(src.dtype, POS.VECIN, 0, 64), src, params, pad)

    (finding,) = attempt(kernel, np.zeros(8, np.float32)).findings
    assert way_out in finding.message


def test_a_padded_store_writes_only_its_own_bytes():
    src, dst = np.arange(32, dtype=np.float32), np.full(10, -1, np.float32)
    assert not out_of_ub(lambda d, s: asc.data_copy_pad(d[1:], s, asc.DataCopyParams(2, 12, 1, 8)), src, dst)
    assert list(dst) == [-1, 0, 1, 2, -1, -1, 16, 17, 18, -1]


def test_nd_to_nz_zeroes_ragged_columns_and_skips_padding_rows():
    src = noise((2, 5, 24), np.float16)
    params = asc.Nd2NzParams(2, 5, 20, 120, 24, 16, 1, 512)
    dst, _ = through_ub(lambda d, s: asc.data_copy(d, s, intri_params=params), src, 1024)
    expected = np.full((2, 16, 32), -1, np.float16)
    expected[:, :5] = np.pad(src[..., :20], ((0, 0), (0, 0), (0, 12)))
    assert np.array_equal(dst, np.ravel([nz(each) for each in expected]))


def test_nz_to_nd():
    matrix, dst = noise((32, 48), np.float16), np.zeros((20, 64), np.float16)
    assert not out_of_ub(
        lambda d, s: asc.data_copy(d, s, asc.Nz2NdParamsFull(1, 20, 48, 1, 32, 64, 1)), nz(matrix), dst
    )
    assert np.array_equal(dst, np.pad(matrix[:20], ((0, 0), (0, 16))))


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.float16, np.float32])
@pytest.mark.parametrize(
    ("kind", "oracle"), [("add", lambda d, s: d + 3 * s), ("max", np.maximum), ("min", np.minimum)]
)
def test_atomics_of_three_cores(kind, oracle, dtype):
    src, dst = noise(32, dtype), noise(32, dtype, 1)
    expected = oracle(dst, src)

    def store(dst, local):
        getattr(asc, f"set_atomic_{kind}")(dst.dtype)
        asc.data_copy(dst, local, 32)
        asc.set_atomic_none()

    assert not out_of_ub(store, src, dst, blocks=3)
    assert np.array_equal(dst, expected)


def test_ub_reaches_the_cube_cores_l1_and_back_on_950():
    def kernel(dst, src):
        ub, l1 = (asc.LocalTensor(asc.half, position, 0, 256) for position in (POS.VECIN, POS.A1))
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(0, 4, asc.PipeID.PIPE_MTE1)
            asc.data_copy(ub[128:], l1, 128)
            asc.cross_core_set_flag(1, 4, asc.PipeID.PIPE_MTE1)
        elif asc.get_sub_block_idx() == 0:
            asc.data_copy(ub, src, 128)
            drain()
            asc.data_copy(l1, ub, 128)
            asc.cross_core_set_flag(0, 4, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(1, 4, asc.PipeID.PIPE_MTE3)
            asc.data_copy(dst, ub[128:], 128)

    src, dst = noise(128, np.float16), np.zeros(128, np.float16)
    run(kernel, dst, src, chip="950", kernel_type="MIX_AIC_1_2")
    assert np.array_equal(dst, src)
    assert codes(kernel, dst, src, kernel_type="MIX_AIC_1_2") == ["no_path"]


def test_a_source_stride_of_0_repeats_the_first_columns():
    dst, src = np.zeros((16, 32), np.float16), np.repeat(np.float16([1, 2]), 256)
    out_of_ub(lambda d, s: asc.data_copy(d, s, asc.Nz2NdParamsFull(n_value=16, d_value=32, dst_d_stride=32)), src, dst)
    assert (dst == 1).all()


def test_950_repeats_a_burst_under_a_negative_gap():
    src = np.arange(16, dtype=np.float32)
    dst, result = through_ub(
        lambda d, s: asc.data_copy_pad(d, s, asc.DataCopyExtParams(3, 32, -32)), src, 24, chip="950"
    )
    assert result.findings == []
    assert np.array_equal(dst, np.tile(src[:8], 3))


@pytest.mark.parametrize("mode", asc.PaddingMode)
def test_950_pads_each_burst_or_only_the_last_in_two_loops(mode):
    def load(dst, src):
        asc.set_loop_mode_para(asc.LoopModeParams(2, 2, 40, 64, 120, 160), asc.DataCopyMVType.OUT_TO_UB)
        asc.data_copy_pad(
            dst, src, asc.DataCopyExtParams(2, 12, 8), asc.DataCopyPadExtParams(None, True, 0, 0, 99), mode=mode
        )
        asc.reset_loop_mode_para(asc.DataCopyMVType.OUT_TO_UB)
        asc.data_copy(dst[80:], src, 8)

    src, expected = np.arange(60, dtype=np.float32), np.full(96, -1.0)
    for outer, inner in np.ndindex(2, 2):
        bursts = src.reshape(2, 3, 2, 5)[outer, inner, :, :3]
        padded = np.pad(
            bursts.reshape(1, 6) if mode is COMPACT else bursts, ((0, 0), (0, 2 if mode else 5)), constant_values=99
        )
        expected[outer * 40 + inner * 16 :][: padded.size] = padded.ravel()
    expected[80:88] = src[:8]
    dst, result = through_ub(load, src, 96, chip="950")
    assert result.findings == []
    assert np.array_equal(dst, expected)


def test_950_stores_compact_bursts():
    dst, src = np.zeros(16, np.float32), np.arange(1, 17, dtype=np.float32)
    assert not out_of_ub(
        lambda d, s: asc.data_copy_pad(d, s, asc.DataCopyExtParams(3, 12, 0, 4), mode=COMPACT), src, dst, chip="950"
    )
    assert dst.tolist() == [1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 0, 0, 0, 0]


def test_slices_in_three_dimensions():
    src = np.arange(4 * 5 * 50, dtype=np.float32).reshape(4, 5, 50)
    taken = [asc.SliceInfo(3, 39, 5, 2, 50), asc.SliceInfo(0, 4, 1, 1, 5), asc.SliceInfo(1, 3, 1, 1, 4)]
    packed = [asc.SliceInfo(0, 31, 0, 2, 32), asc.SliceInfo(0, 2, 0, 1, 3), asc.SliceInfo(0, 1, 0, 1, 2)]
    where = np.s_[1::2, ::2, [*range(3, 19), *range(24, 40)]]
    dst, result = through_ub(lambda d, s: asc.data_copy(d, s, packed, taken, 3), src, 192)
    assert result.findings == []
    assert np.array_equal(dst, src[where].ravel())
    back, expected = np.zeros_like(src), np.zeros_like(src)
    expected[where] = src[where]
    assert not out_of_ub(
        lambda d, s: asc.data_copy(d, s, slice_list1=taken, slice_list2=packed, dim_value=3), dst, back
    )
    assert np.array_equal(back, expected)


def through_l1(load, src, size):
    """As `through_ub`, for the L1 of a 950, as the second vector core gets it."""

    def kernel(dst, src):
        l1, ub = asc.LocalTensor(dst.dtype, POS.A1, 0, size), asc.LocalTensor(dst.dtype, POS.VECIN, 0, size)
        if asc.ascend_is_aic():
            asc.init_const_value(l1, asc.InitConstValueParams(1, size // 16, 0, -1))
            drain()
            load(l1, src)
            drain()
            asc.data_copy_l1_to_ub(ub, l1, size, sub_block_id=1)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE1)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            if asc.get_sub_block_idx():
                asc.data_copy(dst, ub, size)

    run(kernel, dst := np.zeros(size, np.float16), src, chip="950", kernel_type="MIX_AIC_1_2")
    return dst


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_950_permutes_slices_broadcasts_and_pads_in_one_copy(seed, nearest):
    rng = np.random.default_rng(seed)
    count = 1 + seed % 5
    x = rng.integers(1, 999, rng.integers(2, 5, count), np.int32)
    part = x[tuple(slice(None, None, step) for step in rng.integers(1, 3, count))].transpose(rng.permutation(count))
    if seed % 3 == 0:
        part = np.broadcast_to(part[..., :1], (*part.shape[:-1], 3))
    pads = rng.integers(0, 3 if count < 4 else 2, (count, 2))
    expected = np.pad(part, pads, "edge") if nearest else np.pad(part, pads, constant_values=-7)
    out = np.zeros(-(-expected.size // 8) * 8, np.int32)
    strides = np.array([part.strides, np.ascontiguousarray(expected).strides]) // 4
    info = asc.NdDmaLoopInfo(*(np.array(each)[::-1].tolist() for each in (*strides, part.shape, *pads.T)))

    def kernel(out, x):
        ub = asc.LocalTensor(asc.int32, POS.VECIN, 0, out.get_size())
        asc.data_copy(ub, out, out.get_size())
        drain()
        asc.nd_dma_dci()
        asc.data_copy(ub, x, asc.NdDmaParams(info, -7), config=asc.NdDmaConfig(nearest))
        drain()
        asc.data_copy(out, ub, out.get_size())

    run(kernel, out, x, chip="950")
    assert np.array_equal(out, np.pad(expected.ravel(), (0, out.size - expected.size)))


def test_columns_into_fractals():
    src, params = noise((2, 25, 20), np.float16), asc.Dn2NzParams(2, 16, 23, 500, 20, 16, 1, 512)
    expected = [nz(np.pad(each[:23, :16].T, ((0, 0), (0, 9)))) for each in src]
    assert np.array_equal(through_l1(lambda d, s: asc.data_copy(d, s, params), src, 1024), np.ravel(expected))


@pytest.mark.parametrize("params", [asc.Nd2NzParams(1, 5, 3, 0, 3), asc.Dn2NzParams(1, 5, 3, 0, 5)])
def test_small_c0_packs_rows_of_four(params):
    matrix = 5 + noise((5, 3), np.float16)
    src = matrix if type(params) is asc.Nd2NzParams else matrix.T.copy()
    dst = through_l1(lambda d, s: asc.data_copy(d, s, params, enable_small_c0=True), src, 48)
    assert dst.tolist() == [*np.pad(matrix, ((0, 3), (0, 1))).ravel(), *[-1] * 16]


def test_950_pads_into_l1():
    src, pad = noise((2, 11), np.float16), asc.DataCopyPadExtParams(asc.half, True, 2, 3, 7)
    dst = through_l1(lambda d, s: asc.data_copy_pad(d, s, asc.DataCopyExtParams(2, 22), pad), src, 32)
    assert np.array_equal(dst, np.pad(src, ((0, 0), (2, 3)), constant_values=7).ravel())


@pytest.mark.parametrize(
    "copy",
    [
        lambda ub, gm, more: asc.data_copy(ub, gm, asc.DataCopyParams(1, 8 + more)),
        lambda ub, gm, more: asc.data_copy(ub, gm, asc.DataCopyParams(2, 1, 0, 6 + more)),
        lambda ub, gm, more: asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(8 + more, 4)),
        lambda ub, gm, more: asc.data_copy(ub, gm, asc.Nd2NzParams(2, 2, 16, 32, 16, 2, 1, 32 + 8 * more)),
    ],
)
def test_a_copy_that_runs_into_the_next_buffer_is_found(copy):
    def kernel(gm, more):
        pipe, first, second = asc.TPipe(), asc.TBuf(POS.VECCALC), asc.TBuf(POS.VECCALC)
        pipe.init_buffer(first, 256)
        pipe.init_buffer(second, 256)
        copy(first.get(asc.float32), gm, more)

    assert [codes(kernel, np.zeros(128, np.float32), more) for more in (0, 1)] == [[], ["out_of_bounds"]]


@pytest.mark.parametrize("mode", [asc.BlockMode.BLOCK_MODE_MATRIX, asc.BlockMode.BLOCK_MODE_VECTOR])
def test_310p_broadcasts_rows_into_l0c_and_scales_them_by_column_on_the_way_out(mode):
    rows, scales = noise((2, 3, 16), np.int32), np.float32(2.0 ** noise((2, 16), int))
    height = 16 if mode is asc.BlockMode.BLOCK_MODE_MATRIX else 1

    def call(dst, src, words):
        l0c = asc.LocalTensor(asc.int32, POS.CO1)
        asc.broad_cast_vec_to_mm(l0c, src, 2, 2, src_gap=2, dst_gap=1)
        drain()
        enhanced = asc.DataCopyEnhancedParams(mode, asc.DeqScale.VDEQ16, deq_tensor_addr=words.get_phy_addr())
        asc.data_copy(dst, l0c, asc.DataCopyParams(2, 2, 1, 0), enhanced)

    in_ub(call, dst := np.zeros((2, 2, height, 16), np.float16), rows, np.uint64(scales.view(np.uint32)), chip="310P")
    assert np.array_equal(dst, np.broadcast_to((rows[:, :2] * scales[:, None])[:, :, None], dst.shape))


def test_bypassing_l2_makes_a_second_pass_miss():
    def kernel(src, mode):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(src)
        tensor.set_l2_cache_hint(mode)
        for _ in range(2):
            asc.data_copy(asc.LocalTensor(src.dtype, POS.VECIN, 0, 8192), tensor, 8192)
            drain()

    cached, bypassed = (run(kernel, np.zeros(8192, np.float32), mode) for mode in list(asc.CacheMode)[:2])
    assert cached.l2_hit_rate > bypassed.l2_hit_rate == 0
    assert cached.cycles < bypassed.cycles


@pytest.mark.parametrize(
    ("call", "chip", "code"),
    [
        (lambda ub, gm: asc.data_copy(ub[4:], gm, 8), "A2", "misaligned"),
        (lambda ub, gm: asc.data_copy(ub, gm, asc.DataCopyParams(4096, 1)), "A2", "out_of_range"),
        (lambda ub, gm: asc.data_copy(ub, gm, asc.Nd2NzParams(1, 2, 8, 0, 65536, 16)), "A2", "out_of_range"),
        (lambda ub, gm: asc.data_copy(ub.reinterpret_cast(asc.half), gm, 8), "A2", "dtype_mismatch"),
        (lambda ub, gm: asc.data_copy(gm, gm, 8), "A2", "no_path"),
        (lambda ub, gm: asc.data_copy(ub, gm, 128), "A2", "out_of_bounds"),
        (lambda ub, gm: asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(1, 4)), "310P", "unsupported"),
        (lambda ub, gm: asc.data_copy(ub, gm, asc.Nd2NzParams(2, 1, 8, 8, 8, 1, 1, 70000)), "A2", "out_of_range"),
        (lambda ub, gm: asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(2, 32, -32)), "A2", "out_of_range"),
        (lambda ub, gm: asc.data_copy_pad(ub, gm[16:], asc.DataCopyExtParams(2, 32, -36)), "950", "out_of_range"),
        (lambda ub, gm: asc.data_copy_pad(ub, gm, asc.DataCopyExtParams(1, 4), mode=COMPACT), "A2", "unsupported"),
        (lambda ub, gm: asc.data_copy(ub, gm, asc.Dn2NzParams(1, 2, 8, 0, 2, 16)), "A2", "unsupported"),
        (lambda ub, gm: asc.data_copy(*retyped(asc.bfloat16, ub, gm), 16), "310P", "unsupported"),
        (lambda ub, gm: asc.data_copy(*retyped(asc.hifloat8, ub, gm), 32), "A2", "unsupported"),
        (
            lambda ub, gm: asc.data_copy(*retyped(asc.int64, ub, gm), asc.Nd2NzParams(1, 2, 4, 0, 4, 2)),
            "A2",
            "unsupported",
        ),
        (
            lambda ub, gm: asc.data_copy(ub, gm, [asc.SliceInfo(0, 9, 0, 1)], [asc.SliceInfo(0, 7, 0, 1)]),
            "A2",
            "out_of_range",
        ),
        (
            lambda ub, gm: asc.data_copy(ub, gm, [asc.SliceInfo(4, 11, 0, 1)], [asc.SliceInfo(0, 7, 0, 1)]),
            "A2",
            "misaligned",
        ),
        (lambda ub, gm: asc.data_copy(ub, gm, asc.NdDmaParams(asc.NdDmaLoopInfo([1], [1], [8]))), "A2", "unsupported"),
        (lambda ub, gm: asc.data_copy(ub, gm, asc.NdDmaParams(asc.NdDmaLoopInfo([1], [], [8]))), "950", "out_of_range"),
        (lambda ub, gm: asc.reset_loop_mode_para(asc.DataCopyMVType.OUT_TO_UB), "A2", "unsupported"),
        (lambda ub, gm: asc.set_atomic_max(asc.float32), "310P", "unsupported"),
        (lambda ub, gm: (asc.set_atomic_add(asc.half), asc.data_copy(gm, ub, 8)), "A2", "dtype_mismatch"),
    ],
)
def test_bad_calls(call, chip, code):
    def kernel(gm):
        call(asc.LocalTensor(asc.float32, POS.VECIN, 0, 128), gm)

    findings = attempt(kernel, np.zeros(64, np.float32), chip=chip).findings
    assert [finding.code for finding in findings if finding.severity == "error"] == [code]


def test_recording_goes_on_and_counts_each_line_once():
    def kernel(gm):
        local = asc.LocalTensor(asc.float32, POS.VECIN, 0, 128)
        for _ in range(5):
            asc.data_copy(local[1:], gm, 8)
        asc.data_copy(local, gm, asc.DataCopyParams(5000, 0))

    first, second = attempt(kernel, np.zeros(64, np.float32), blocks=2).findings
    assert (first.code, first.file, first.line) == ("misaligned", __file__, kernel.__code__.co_firstlineno + 3)
    assert "(10 times)" in first.message
    assert "block_count is 5,000" in second.message
