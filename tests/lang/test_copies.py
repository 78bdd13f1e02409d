import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, codes, drain, in_ub, noise, nz, run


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


def test_ub_to_ub_runs_on_the_vector_pipe():
    dst, src = np.zeros(64, np.int16), noise(64, np.int16)
    assert in_ub(lambda d, s: asc.data_copy(d, s, 64), dst, src).vector_us > 0
    assert np.array_equal(dst, src)


@pytest.mark.parametrize(
    ("pad", "row"),
    [
        (asc.DataCopyPadExtParams(asc.float32, True, 2, 1, 9), [9, 9, 10, 11, 12, 9, 9, 9]),
        (asc.DataCopyPadParams(True, 0, 0, 9), [10, 11, 12, 10, 10, 10, 10, 10]),
        (asc.DataCopyPadParams(False, 1, 0, 9), [np.nan, 10, 11, 12, *[np.nan] * 4]),
    ],
)
def test_padded_loads(pad, row):
    src = np.arange(16, dtype=np.float32)
    dst, _ = through_ub(lambda d, s: asc.data_copy_pad(d, s[5:], asc.DataCopyExtParams(2, 12, 8, 1), pad), src, 24)
    np.testing.assert_array_equal(dst[8:], [-1] * 8 + row)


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
        (lambda ub, gm: asc.set_atomic_max(asc.float32), "310P", "unsupported"),
        (lambda ub, gm: (asc.set_atomic_add(asc.half), asc.data_copy(gm, ub, 8)), "A2", "dtype_mismatch"),
    ],
)
def test_bad_calls(call, chip, code):
    def kernel(gm):
        call(asc.LocalTensor(asc.float32, POS.VECIN, 0, 128), gm)

    assert codes(kernel, np.zeros(64, np.float32), chip=chip) == [code]


def test_recording_goes_on_and_counts_each_line_once():
    def kernel(gm):
        local = asc.LocalTensor(asc.float32, POS.VECIN, 0, 128)
        for _ in range(5):
            asc.data_copy(local[1:], gm, 8)
        asc.data_copy(local, gm, asc.DataCopyParams(5000, 1))

    first, second = attempt(kernel, np.zeros(64, np.float32), blocks=2).findings
    assert (first.code, first.file, first.line) == ("misaligned", __file__, kernel.__code__.co_firstlineno + 3)
    assert "(10 times)" in first.message
    assert "block_count is 5,000" in second.message
