"""Each way into and out of the cube, judged by the product that comes out."""

import ml_dtypes
import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.hardware.units import Pipe
from lang.harness import POS, attempt, codes, drain, noise, nz, run, zz

M, N, K = 32, 64, 96
A, B = noise((M, K), np.float32), noise((K, N), np.float32, 1)
C = A @ B
NZ, SQUARE = asc.FixpipeConfig.cfg_nz(), asc.LoadData2dTransposeParams()
BY_COLUMN = asc.DataCopyCO12DstParams(N, M, N, M, asc.QuantModes.VQF322B8_PRE, nz2nd_en=True)
HALF_PLUS_ONE = 0x40203F000000  # the manual's word for scale 0.5, offset 1


def flat(dst, src):
    asc.load_data(dst, src, asc.LoadData2DParams(0, src.get_length() // 512, 1))


def plain_mmad(c, a, b, extra):
    asc.mmad(c, a, b, asc.MmadParams(M, N, K))


def plain_store(dst, c, extra):
    asc.fixpipe(dst, c, asc.FixpipeParamsV220(N, M, M, N))


def product(a=None, b=None, dtype=np.float16, *, load_a=flat, load_b=flat, mmad=plain_mmad, store=plain_store,
            out=None, extra=None, chip="A2", launch=run):  # fmt: skip
    """`a` and `b` are what L1 holds; by default just what L0A and L0B need."""
    a = (nz if chip == "950" else zz)(A.astype(dtype)) if a is None else a
    b = nz(B.T.astype(dtype)) if b is None else b
    total = asc.int32 if a.dtype.kind == "i" else asc.float32
    out = np.zeros((M, N), total.name) if out is None else out

    def kernel(dst, *inputs):
        l1 = [asc.LocalTensor(p.dtype, POS.A1, i * 65536, p.get_size()) for i, p in enumerate(inputs)]
        for local, pointer in zip(l1, inputs):
            asc.data_copy(local, pointer, pointer.get_size())
        left, right = asc.LocalTensor(l1[0].dtype, POS.A2), asc.LocalTensor(l1[1].dtype, POS.B2)
        c = asc.LocalTensor(total, POS.CO1)
        drain()
        load_a(left, l1[0])
        load_b(right, l1[1])
        drain()
        mmad(c, left, right, l1[2])
        drain()
        store(dst, c, l1[2])

    outcome = launch(
        kernel, out, a, b, np.zeros(8, np.float32) if extra is None else extra, chip=chip, kernel_type="AIC_ONLY"
    )
    return out if launch is run else outcome


@pytest.mark.parametrize("chip", ["A2", "950"])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.int8])
def test_mmad(dtype, chip):
    assert np.array_equal(product(dtype=dtype, chip=chip), C)


def test_2d_loads_with_strides_gaps_and_transposition():
    def load_a(dst, src):
        for column in range(K // 16):
            asc.load_data(dst[column * 256 :], src, asc.LoadData2DParams(column * M // 16, M // 16, 1, 0, K // 16 - 1))

    def load_b(dst, src):
        for row in range(K // 16):
            asc.load_data(dst[row * 16 * N :], src, asc.LoadData2DParams(row, N // 16, K // 16, if_transpose=True))

    assert np.array_equal(product(nz(np.float16(A)), nz(np.float16(B)), load_a=load_a, load_b=load_b), C)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
def test_square_transposes(dtype):
    c0 = 32 // np.dtype(dtype).itemsize
    side = max(16, c0)
    squares = np.array(
        [[nz(each) for each in np.hsplit(band, N // side)] for band in np.vsplit(B.astype(dtype), K // side)]
    )

    def load_b(dst, src):
        gaps = (1, 0) if c0 == 32 else (0, N // 16 - 1)
        for band in range(K // side):
            params = asc.LoadData2dTransposeParams(band * N // side, N // side, 1, *gaps)
            asc.load_data_with_transpose(dst[band * side * N :], src, params)

    assert np.array_equal(product(b=squares, dtype=dtype, load_b=load_b), C)


def window(rows, cols, **fields):
    params = asc.LoadData3DParamsV2([0] * 4, 1, rows, cols, fields.pop("k", cols), fields.pop("m", rows), **fields)
    return lambda dst, src: asc.load_data(dst, src, params)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_3d_windows(dtype):
    framed, b = nz(np.pad(A, ((16, 0), (32, 0))).astype(dtype)), nz(B.astype(dtype))
    corner = window(M + 16, K + 32, m=M, k=K, m_start_pt=16, k_start_pt=32)
    assert np.array_equal(product(framed, b, load_a=corner, load_b=window(K, N)), C)
    assert np.array_equal(product(nz(A.T.astype(dtype)), dtype=dtype, load_a=window(K, M, en_transpose=True)), C)


@pytest.mark.parametrize("aligned", [True, False])
def test_transposed_float32_needs_k_direction_align(aligned):
    def mmad(c, a, b, extra):
        asc.mmad(c, a, b, asc.MmadParams(M, N, 88, k_direction_align=aligned))

    out = np.zeros((M, N), np.float32)
    load = window(K, M, m=88, en_transpose=True)
    product(nz(A.T.copy()), dtype=np.float32, load_a=load, mmad=mmad, out=out, launch=codes)
    assert np.array_equal(out, A[:, :88] @ B[:88]) == aligned


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
def test_rectangles_on_950(dtype):
    c0 = 32 // np.dtype(dtype).itemsize
    framed = nz(np.pad(A, ((16, 0), (c0, 0))).astype(dtype))
    a = asc.LoadData2DParamsV2(1, 1, M // 16, K // c0, M // 16 + 1, M // 16)
    b = asc.LoadData2DParamsV2(0, 0, K // 16, N // c0, K // 16, N // 16, True)
    loads = {"load_a": lambda d, s: asc.load_data(d, s, a), "load_b": lambda d, s: asc.load_data(d, s, b)}
    assert np.array_equal(product(framed, nz(B.astype(dtype)), chip="950", **loads), C)
    assert product(framed, nz(B.astype(dtype)), launch=codes, **loads) == ["unsupported"]


def test_int4_is_packed_low_nibble_first():
    a, b = noise((M, 128), np.int8), noise((N, 128), np.int8, 1)
    packed = [each[:, ::2] & 15 | each[:, 1::2] << 4 for each in (a, b)]

    def mmad(c, a, b, extra):
        asc.mmad(c, a.reinterpret_cast(asc.int4), b.reinterpret_cast(asc.int4), asc.MmadParams(M, N, 128))

    assert np.array_equal(product(zz(packed[0]), nz(packed[1]), mmad=mmad), a.astype(int) @ b.T)


def test_constants_into_l0():
    def twos(dst, src):
        asc.init_const_value(dst, asc.InitConstValueParams(1, M * K // 256, 0, 2))

    assert np.array_equal(product(load_a=twos), np.full((M, K), 2) @ B)


@pytest.mark.parametrize(
    "again",
    [
        lambda c, a, b: asc.mmad(c, a, b, asc.MmadParams(M, N, K, cmatrix_init_val=False)),
        lambda c, a, b: asc.mmad(c, a, b, c, asc.MmadParams(M, N, K, 0, False, False)),
        lambda c, a, b: asc.mmad(dst=c, fm=a, filter=b, params=asc.MmadParams(M, N, K, True)),
    ],
)
def test_accumulation(again):
    def mmad(c, a, b, extra):
        plain_mmad(c, a, b, extra)
        asc.pipe_barrier(asc.PipeID.PIPE_M)
        again(c, a, b)

    assert np.array_equal(product(mmad=mmad), 2 * C)


@pytest.mark.parametrize(
    ("chip", "unit", "dtype"), [("A2", 64, np.float32), ("A2", 64, np.float16), ("950", 32, np.float16)]
)
def test_bias_table(chip, unit, dtype):
    bias = noise(N, dtype, 2)

    def mmad(c, a, b, extra):
        table = asc.LocalTensor(asc.float32, POS.C2, 0, N)
        asc.data_copy(table, extra, asc.DataCopyParams(1, bias.nbytes // unit))
        drain()
        asc.mmad(c, a, b, table, asc.MmadParams(M, N, K, cmatrix_init_val=False))

    assert np.array_equal(product(mmad=mmad, extra=bias, chip=chip), C + bias)


def test_310p_takes_its_bias_from_ub():
    def mmad(c, a, b, extra):
        ub = asc.LocalTensor(asc.float32, POS.C1, 0, M * N)
        asc.duplicate(ub, 5, M * N)
        asc.data_copy(c, ub, asc.DataCopyParams(1, M * N // 256))
        asc.set_flag(asc.HardEvent.V_M)
        asc.wait_flag(asc.HardEvent.V_M)
        asc.mmad(c, a, b, c, asc.MmadParams(M, N, K, cmatrix_init_val=False))

    def store(dst, c, extra):
        ub = asc.LocalTensor(asc.float32, POS.CO2, 0, M * N)
        asc.data_copy(ub, c, asc.DataCopyParams(1, M * N // 256))
        drain()
        asc.data_copy(dst, ub, M * N)

    assert np.array_equal(product(mmad=mmad, store=store, chip="310P").ravel(), nz(C + 5, 16).ravel())


def test_one_row_is_read_flat_unless_950_is_told_not_to():
    def one_row(**fields):
        return {
            "mmad": lambda c, a, b, _: asc.mmad(c, a, b, asc.MmadParams(1, N, K, **fields)),
            "store": lambda dst, c, _: asc.fixpipe(dst, c, asc.FixpipeParamsV220(N, 1, 16, N)),
        }

    assert np.array_equal(product(np.float16(A), **one_row())[0], C[0])
    assert np.array_equal(product(nz(np.float16(A[:16])), chip="950", **one_row(disable_gemv=True))[0], C[0])


@pytest.mark.parametrize(
    ("on", "away", "kept"), [(False, False, 1 + 2**-12), (True, False, 1), (True, True, 1 + 2**-11)]
)
def test_hf32(on, away, kept):
    def mmad(c, a, b, extra):
        asc.set_hf32_mode(on)
        asc.set_hf32_trans_mode(away)
        plain_mmad(c, a, b, extra)

    out = product(np.full((M, K), 1 + 2**-12, np.float32), nz(np.eye(N, K, dtype=np.float32)), mmad=mmad)
    assert (out == kept).all()


def storing(out, *config, chip="A2", dtype=np.float16, words=None, **fields):
    params = asc.FixpipeParamsV220(**{"n_size": N, "m_size": M, "src_stride": M, "dst_stride": N} | fields)

    def store(dst, c, extra):
        asc.fixpipe(dst, c, *[extra] * (words is not None), params, *config)

    return product(dtype=dtype, store=store, out=out, extra=words, chip=chip)


def test_fixpipe_layouts():
    nz_config = asc.FixpipeConfig.cfg_nz()
    tail = storing(np.zeros((M, 70), np.float32), m_size=20, n_size=50, dst_stride=70, relu_en=True)
    assert np.array_equal(tail, np.pad(C[:20, :50].clip(0), ((0, 12), (0, 20))))
    assert np.array_equal(storing(np.zeros((4, M, 16), np.float32), nz_config, dst_stride=2 * M), nz(C, 16))
    split = storing(np.zeros((8, M, 8), np.float32), nz_config, dst_stride=M, is_channel_split=True)
    assert np.array_equal(split, nz(C, 8))
    halves = storing(
        np.zeros((2, M, 32), np.float32), n_size=32, dst_stride=32, nd_num=2, src_nd_stride=4, dst_nd_stride=M * 32
    )
    assert np.array_equal(halves, np.hsplit(C, 2))
    columns = asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR)
    assert np.array_equal(storing(np.zeros((N, M), np.float32), columns, dst_stride=M, chip="950"), C.T)


@pytest.mark.parametrize(
    "mode", [each for each in asc.QuantModes if "HIF8" not in each.name], ids=lambda mode: mode.name
)
def test_fixpipe_modes(mode):
    source, targets, words, feature = mode.value
    target = (targets or "float32").split()[0]
    scales = 2.0 ** -(1 + np.arange(N) % 3) if words == "column" else 0.5 if words else 1
    table = np.float32(scales).view(np.uint32) | np.uint64(HALF_PLUS_ONE >> 32 << 32) if words == "column" else None
    out = storing(
        np.zeros((M, N), target), quant_pre=mode, deq_scalar=HALF_PLUS_ONE, words=table,
        dtype=np.int8 if source == "int32" else np.float16, chip="950" if feature else "A2",
    )  # fmt: skip
    expected = (np.rint(C * scales) + 1).clip(-128, 127) if target == "int8" else C * scales
    assert np.array_equal(out, expected.astype(target))


def test_more_words_than_the_fixpipe_buffer_holds_go_in_parts():
    scales = np.float32(1 + np.arange(N))
    out, words = np.zeros((M, N), np.float16), scales.view(np.uint32).astype(np.uint64)
    chip = {"extends": "A2", "fb_bytes": 128}
    storing(out, quant_pre=asc.QuantModes.VDEQF16, words=words, dtype=np.int8, chip=chip)
    assert np.array_equal(out, np.float16(C * scales))


def test_hifloat8_output_has_the_published_codes():
    def store(dst, c, extra):
        params = asc.FixpipeParamsV220(N, M, M, N, asc.QuantModes.QF322HIF8_PRE, HALF_PLUS_ONE)
        asc.fixpipe(dst.reinterpret_cast(asc.hifloat8), c, params)

    out = product(store=store, out=np.zeros((M, N), np.uint8), chip="950")
    for value, code in ((1, 0x08), (14, 0x2E), (18, 0x41), (-1, 0x88)):
        assert set(out[value == C / 2]) == {code}


def test_data_copy_out_of_l0c_with_atomic_add():
    def store(dst, c, extra):
        asc.set_atomic_add(asc.half)
        asc.data_copy(dst, c, asc.DataCopyCO12DstParams(N, M, N, M, asc.QuantModes.F322F16, nz2nd_en=True))
        asc.set_atomic_none()

    assert np.array_equal(product(store=store, out=np.ones((M, N), np.float16)), C + 1)


def test_a_source_stride_of_0_repeats_the_first_columns():
    out, params = np.zeros((M, N), np.float32), asc.FixpipeParamsV220(N, M, 0, N)
    (finding,) = product(store=lambda dst, c, _: asc.fixpipe(dst, c, params), out=out, launch=attempt).findings
    assert finding.severity == "warning" and f"at least {M}" in finding.message
    assert np.array_equal(out, np.tile(C[:, :16], N // 16))


@pytest.mark.parametrize(
    ("chip", "kind", "most"), [("A2", asc.FixpipeParamsV220, 65535), ("950", asc.FixpipeParamsC310, 2**17)]
)
def test_the_stride_between_matrices_has_16_bits_before_the_950(chip, kind, most):
    def found(stride):
        params = kind(16, 16, M, 16, nd_num=2, dst_nd_stride=stride)
        out = np.zeros(2**18, np.float32)
        return product(store=lambda dst, c, _: asc.fixpipe(dst, c, params), out=out, chip=chip, launch=codes)

    assert [found(most), found(most + 1)] == [[], ["out_of_range"] if chip == "A2" else []]


@pytest.mark.parametrize(("chip", "rows_in_a_unit"), [("A2", 16), ("950", 1)])
def test_data_copy_out_of_l0c_takes_its_words_and_matrices_from_registers(chip, rows_in_a_unit):
    scales = np.float32(2.0 ** np.resize([-2, -3, -4], 32))

    def store(dst, c, words):
        table = asc.LocalTensor(asc.uint64, POS.C2PIPE2GM, 128, 32)
        asc.data_copy(table, words, asc.DataCopyParams(1, 2))
        asc.pipe_barrier(asc.PipeID.PIPE_FIX)
        asc.set_fix_pipe_config(table)
        asc.set_fixpipe_nz2nd_flag(2, 2 * M // rows_in_a_unit, M * 32)
        asc.data_copy(dst, c, asc.DataCopyCO12DstParams(32, M, 32, M, asc.QuantModes.VQF322B8_PRE, nz2nd_en=True))

    words = np.uint64(scales.view(np.uint32)) | np.uint64(1 << 46)
    out = product(store=store, out=np.zeros((2, M, 32), np.int8), extra=words, chip=chip)
    assert np.array_equal(out, np.rint(np.stack(np.hsplit(C, 2)) * scales))


def test_quant_words_that_are_used_with_no_barrier_get_a_warning():
    def store(dst, c, words):
        asc.data_copy(table := asc.LocalTensor(asc.uint64, POS.C2PIPE2GM, 0, N), words, N)
        asc.set_fix_pipe_config(table)
        asc.data_copy(dst, c, BY_COLUMN)

    result = product(store=store, out=np.zeros((M, N), np.int8), extra=np.ones(N, np.uint64), launch=attempt)
    assert [(each.code, each.severity) for each in result.findings] == [("race", "warning")]


def test_950_takes_every_second_row_into_columns():
    params, config = (
        asc.FixpipeParamsC310(N, M // 2, M, M // 2, src_nz_c0_stride=2),
        asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR),
    )
    out = product(
        store=lambda d, c, _: asc.fixpipe(d, c, params, config), out=np.zeros((N, M // 2), np.float32), chip="950"
    )
    assert np.array_equal(out, C[::2].T)


@pytest.mark.parametrize("clears", [True, False])
def test_unit_flags_that_fixpipe_left_full_can_be_cleared(clears):
    def twice(c, a, b, _):
        asc.mmad(c, a, b, asc.MmadParams(M, N, K, 3))
        asc.fixpipe(
            asc.LocalTensor(asc.half, POS.A1, 2**18),
            c,
            asc.FixpipeParamsV220(16, M, M, M, asc.QuantModes.F322F16, unit_flag=3),
            NZ,
        )
        asc.set_fix_pipe_config(c, clears)
        asc.mmad(c, a, b, asc.MmadParams(M, N, K, 3))

    def store(dst, c, _):
        asc.fixpipe(dst, c, asc.FixpipeParamsV220(N, M, M, N, unit_flag=3))

    assert product(mmad=twice, store=store, launch=codes)[:1] == ([] if clears else ["unit_flag"])


def test_950_leaves_gaps_between_the_fractals_that_it_loads():
    def load_a(dst, src):
        for band in range(M // 16):
            asc.load_data(dst[band * 256], src, asc.LoadData2DParams(band * K // 16, K // 16, 1, 0, M // 16 - 1))

    assert np.array_equal(product(zz(np.float16(A)), load_a=load_a, chip="950"), C)


def test_loads_that_run_backwards():
    def load_a(dst, src):
        asc.load_data(dst, src, asc.LoadData2DParams(11, 12, 1, addr_mode=1))

    def load_b(dst, src):
        asc.load_data_with_transpose(dst, src, asc.LoadData2dTransposeParams(23, 24, 1, addr_mode=1))

    a, b = (zz(np.float16(each)).reshape(-1, 256)[::-1].copy() for each in (A, B))
    assert np.array_equal(product(a, b, load_a=load_a, load_b=load_b), C)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_950_transposes_squares_straight_from_columns_of_fractals(dtype):
    c0 = 32 // np.dtype(dtype).itemsize
    side = max(c0, 16)

    def load_b(dst, src):
        gaps = (0, 0) if c0 >= 16 else (N // 16 - 1, K // 16 - 1)
        for row in range(0, K, side):
            params = asc.LoadData2dTransposeParamsV2(row // 16, N // side, side // c0 * K // 16, side // 16 - 1, *gaps)
            asc.load_data_with_transpose(dst[row * N :], src, params)

    assert np.array_equal(product(b=nz(B.astype(dtype)), dtype=dtype, load_b=load_b, chip="950"), C)


def test_a_sparse_product_takes_about_half_the_cycles():
    m, n, k, rng = 64, 64, 256, np.random.default_rng(0)
    places = np.sort(rng.permuted(np.tile(np.arange(4), (n, k // 4, 1)), axis=2)[..., :2])
    a, kept, whole = noise((m, k), np.int8), noise((n, k // 4, 2), np.int8, 1), np.zeros((n, k // 4, 4), np.int8)
    np.put_along_axis(whole, places, kept, 2)
    index = np.uint8((places - [0, 1]).reshape(n, -1, 4) @ [1, 4, 16, 64])

    def kernel(c, a, b, index, sparse):
        l1 = [asc.LocalTensor(p.dtype, POS.A1, i * 65536, p.get_size()) for i, p in enumerate((a, b, index))]
        for local, pointer in zip(l1, (a, b, index)):
            asc.data_copy(local, pointer, pointer.get_size())
        left, right = asc.LocalTensor(a.dtype, POS.A2), asc.LocalTensor(b.dtype, POS.B2, 1024)
        total = asc.LocalTensor(c.dtype, POS.CO1)
        drain()
        flat(left, l1[0])
        for first in (0, 8) if sparse else ():
            asc.load_data_with_sparse(right[first * 512], l1[1], l1[2], asc.LoadData2DParams(first, 8))
        if not sparse:
            flat(right, l1[1])
        drain()
        (asc.mmad_with_sparse if sparse else asc.mmad)(total, left, right, asc.MmadParams(m, n, k))
        drain()
        asc.fixpipe(c, total, asc.FixpipeParamsV220(n, m, m, n))

    busy = []
    for b, sparse in ((kept, True), (whole, False)):
        result = run(
            kernel,
            c := np.zeros((m, n), np.int32),
            zz(a),
            nz(b.reshape(n, -1)),
            nz(index, 8),
            sparse,
            kernel_type="AIC_ONLY",
        )
        assert np.array_equal(c, np.int32(a) @ whole.reshape(n, k).T)
        busy.append(result.pipe_us(Pipe.CUBE) * result.cycles / result.time_us)
    assert busy[1] - busy[0] == pytest.approx(m * n * k / 2 / 8192, abs=1)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "float4_e2m1"])
def test_mx_products_use_the_scales_that_were_loaded_with_them(name):
    m, n, k, dtype, rng = 32, 48, 128, getattr(asc, name), np.random.default_rng(0)
    values = [noise((rows, k), np.float32, rows) for rows in (m, n)]
    codes_ = [
        each.astype(getattr(ml_dtypes, name if dtype.bits == 8 else "float4_e2m1fn")).view(np.uint8) for each in values
    ]
    packed = [nz(each if dtype.bits == 8 else each[:, ::2] | each[:, 1::2] << 4) for each in codes_]
    exponents = [rng.integers(125, 130, (rows, 6), np.uint8) for rows in (m, n)]  # the first pair is not used

    def kernel(c, a, b, a_scales, b_scales):
        operands = []
        for side, (rows, data, scales) in enumerate(((m, a, a_scales), (n, b, b_scales))):
            l1, l1_scales = (
                asc.LocalTensor(t, POS.A1, (2 * side + i) * 65536) for i, t in enumerate((asc.uint8, asc.half))
            )
            asc.data_copy(l1, data, data.get_size())
            asc.data_copy(l1_scales, scales.reinterpret_cast(asc.half), asc.Dn2NzParams(1, 3, rows, 0, 3, 3, 1))
            drain()
            operands.append(asc.LocalTensor(dtype, (POS.A2, POS.B2)[side], 2048))
            bands = rows // 16
            asc.load_data_mx(
                operands[-1],
                l1.reinterpret_cast(dtype),
                l1_scales.reinterpret_cast(asc.float8_e8m0),
                asc.LoadData2DParamsV2(0, 0, bands, k // dtype.c0, bands, bands),
                asc.LoadData2DMxParams(0, 1, bands, 2, 3, 2),
            )
        drain()
        asc.mmad_mx(total := asc.LocalTensor(c.dtype, POS.CO1), *operands, asc.MmadParams(m, n, k))
        drain()
        asc.fixpipe(c, total, asc.FixpipeParamsC310(n, m, m, n))

    run(kernel, c := np.zeros((m, n), np.float32), *packed, *exponents, chip="950", kernel_type="AIC_ONLY")
    a, b = (each * np.repeat(2.0 ** (scale[:, 2:] - 127.0), 32, 1) for each, scale in zip(values, exponents))
    assert np.array_equal(c, a @ b.T)


def test_310p_leaves_through_ub():
    def store(dst, c, extra):
        ub = asc.LocalTensor(asc.half, POS.CO2, 0, M * N)
        matrix = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX, is_relu_in=True)
        asc.data_copy(ub, c, asc.DataCopyParams(1, M * N // 256), matrix)
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
        asc.data_copy(dst, ub, asc.Nz2NdParamsFull(1, M, N, 1, M, N, 1))

    assert np.array_equal(product(store=store, out=np.zeros((M, N), np.float16), chip="310P"), C.clip(0))
    assert product(chip="310P", launch=codes) == ["no_path"]


@pytest.mark.parametrize(("split", "halves"), [(1, np.vsplit), (2, np.hsplit)])
def test_950_splits_a_tile_between_its_vector_cores(split, halves):
    def kernel(dst, a, b):
        ub = asc.LocalTensor(asc.float32, POS.VECIN, 0, M * N // 2)
        if asc.ascend_is_aiv():
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            asc.data_copy(dst[asc.get_sub_block_idx() * M * N // 2 :], ub, M * N // 2)
            return
        left, right, c = (
            asc.LocalTensor(a.dtype, POS.A2),
            asc.LocalTensor(b.dtype, POS.B2),
            asc.LocalTensor(pos=POS.CO1),
        )
        for l0, pointer in ((left, a), (right, b)):
            l1 = asc.LocalTensor(pointer.dtype, POS.A1, 0, pointer.get_size())
            asc.data_copy(l1, pointer, pointer.get_size())
            drain()
            flat(l0, l1)
            drain()
        asc.mmad(c, left, right, asc.MmadParams(M, N, K, unit_flag=3))
        asc.fixpipe(ub, c, asc.FixpipeParamsC310(N, M, M, N // split, unit_flag=3, dual_dst_ctl=split))
        asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)

    out = np.zeros(M * N, np.float32)
    run(kernel, out, nz(np.float16(A)), nz(np.float16(B.T)), chip="950", kernel_type="MIX_AIC_1_2")
    assert np.array_equal(out, np.ravel(halves(C, 2)))


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"out": np.zeros((M, N), np.float16)}, "dtype_mismatch"),
        ({"load_a": lambda dst, src: flat(dst[16:], src)}, "misaligned"),
        ({"load_a": lambda dst, src: asc.load_data(dst, src, asc.LoadData2DParams(0, 256))}, "out_of_range"),
        ({"load_b": window(K, N), "dtype": np.int8}, "unsupported"),
        ({"load_a": lambda d, s: asc.load_data_with_transpose(d, s, SQUARE), "chip": "950"}, "unsupported"),
        ({"load_a": lambda d, s: asc.init_const_value(d, asc.InitConstValueParams()), "chip": "950"}, "unsupported"),
        ({"mmad": lambda c, a, b, _: asc.mmad_mx(c, a, b, asc.MmadParams(M, N, K))}, "unsupported"),
        ({"store": lambda d, c, _: asc.fixpipe(d, c, asc.FixpipeParamsV220(N, 1, M, 0))}, "out_of_range"),
        ({"store": lambda d, c, l1: asc.fixpipe(l1, c, asc.FixpipeParamsV220(16, 0, M, 2), NZ)}, "unsupported"),
        ({"store": lambda d, c, _: asc.data_copy(d, c, BY_COLUMN), "out": np.zeros((M, N), np.int8)}, "uninitialized"),
        ({"mmad": lambda c, a, b, _: asc.mmad(c, b, a, asc.MmadParams(M, N, K))}, "no_path"),
        ({"mmad": lambda c, a, b, _: asc.mmad(c, a, b, asc.MmadParams(M, N, 4096))}, "out_of_range"),
        ({"mmad": lambda c, a, b, _: asc.mmad(c, a, b, asc.MmadParams(M, N, K, 1))}, "out_of_range"),
    ],
)
def test_bad_calls(change, code):
    assert product(launch=codes, **change) == [code]
