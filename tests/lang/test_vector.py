import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, codes, in_ub, noise, repeat_index

CALLS = {
    "abs": (1, lambda d, x: abs(x)),
    "exp": (1, lambda d, x: np.exp(x)),
    "ln": (1, lambda d, x: np.log(x)),
    "relu": (1, lambda d, x: x.clip(0)),
    "sqrt": (1, lambda d, x: x**0.5),
    "rsqrt": (1, lambda d, x: x**-0.5),
    "reciprocal": (1, lambda d, x: 1 / x),
    "bitwise_not": (1, lambda d, x: ~x),
    "add": (2, lambda d, x, y: x + y),
    "sub": (2, lambda d, x, y: x - y),
    "mul": (2, lambda d, x, y: x * y),
    "div": (2, lambda d, x, y: x / y),
    "max": (2, lambda d, x, y: np.where(x > y, x, y)),
    "min": (2, lambda d, x, y: np.where(x < y, x, y)),
    "bitwise_and": (2, lambda d, x, y: x & y),
    "bitwise_or": (2, lambda d, x, y: x | y),
    "add_relu": (2, lambda d, x, y: (x + y).clip(0)),
    "sub_relu": (2, lambda d, x, y: (x - y).clip(0)),
    "mul_add_dst": (2, lambda d, x, y: d + x * y),
    "fused_mul_add": (2, lambda d, x, y: d * x + y),
    "fused_mul_add_relu": (2, lambda d, x, y: (d * x + y).clip(0)),
    "adds": (0, lambda d, x: x + 2),
    "muls": (0, lambda d, x: x * 2),
    "maxs": (0, lambda d, x: x.clip(2)),
    "mins": (0, lambda d, x: x.clip(None, 2)),
    "leaky_relu": (0, lambda d, x: np.where(x > 0, x, 2 * x)),
    "axpy": (0, lambda d, x: d + 2 * x),
    "shift_left": (0, lambda d, x: x * 4),
    "shift_right": (0, lambda d, x: x // 4),
}
"""Sources (0: one, and the scalar 2), and the oracle."""


@pytest.mark.parametrize("form", ["count", "leading", "bits"])
@pytest.mark.parametrize("name", CALLS)
def test_elementwise(name, form):
    kind, oracle = CALLS[name]
    dtype = np.int32 if name.startswith(("bitwise", "shift")) else np.float32
    dst, *sources = (noise(512, dtype, seed) for seed in range(1 + max(kind, 1)))
    if name in ("ln", "sqrt", "rsqrt", "reciprocal", "div"):
        sources = [abs(each) + 1 for each in sources]
    if form == "count":
        tail, places = (100,), [np.arange(100)] * 3
    else:
        mask, lanes = (20, range(20)) if form == "leading" else ([1 << 63 | 0b1010, 0], [1, 3, 63])
        strides = asc.BinaryRepeatParams(2, 1, 0, 16, 9, 1) if kind == 2 else asc.UnaryRepeatParams(2, 1, 16, 9)
        tail, places = (mask, 3, strides), [repeat_index(lanes, 3, *pair, 8) for pair in ((2, 16), (1, 9), (0, 1))]
    expected = dst.copy()
    expected[places[0]] = oracle(*(array[at] for array, at in zip([dst, *sources], places)))
    chip = "950" if name.startswith("bitwise") else "A2"
    result = in_ub(lambda *tensors: getattr(asc, name)(*tensors, *[2] * (kind == 0), *tail), dst, *sources, chip=chip)
    np.testing.assert_allclose(dst, expected, rtol=1e-6)
    assert result.vector_us > 0


def test_keywords_are_pyascs():
    dst, x = np.zeros(256, np.float16), noise(256, np.float16)

    def call(dst, x):
        asc.add(dst=dst, src0=x, src1=x, mask=128, repeat_times=2, repeat_params=asc.BinaryRepeatParams())
        asc.muls(dst=dst, src=dst, scalar=3, count=256)
        asc.duplicate(dst, 7, mask=[0, 1], repeat_times=2, dst_block_stride=1, dst_repeat_stride=8)

    in_ub(call, dst, x)
    assert np.array_equal(dst, np.where(np.arange(256) % 128 == 64, 7, 6 * x))


def test_repeats_run_in_turn():
    total, rows = np.zeros(64, np.float32), noise((5, 64), np.float32)
    in_ub(lambda t, r: asc.add(t, t, r, 64, 5, asc.BinaryRepeatParams(1, 1, 1, 0, 0, 8)), total, rows)
    assert np.array_equal(total, rows.sum(0))


def test_the_mask_register_and_counter_mode():
    dst = np.zeros(256, np.float32)

    def call(dst):
        asc.set_mask_count()
        asc.set_vector_mask(150, asc.float32, asc.MaskMode.COUNTER)
        asc.adds(dst, dst, 1, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)
        asc.set_mask_norm()
        asc.set_vector_mask(0, 0b100, asc.float32, asc.MaskMode.NORMAL)
        asc.adds(dst, dst, 10, 0, 4, asc.UnaryRepeatParams(), False)

    in_ub(call, dst)
    assert np.array_equal(dst, (np.arange(256) < 150) + 10 * (np.arange(256) % 64 == 2))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("RINT", [2, -2]), ("ROUND", [3, -2]), ("FLOOR", [2, -2]), ("CEIL", [3, -1]), ("TRUNC", [2, -1])],
)
def test_cast_rounds_as_the_manual_says(mode, expected):
    dst, src = np.zeros(8, np.int32), np.tile(np.float32([2.5, -1.5]), 4)
    in_ub(lambda d, s: asc.cast(d, s, asc.RoundMode[f"CAST_{mode}"], 8), dst, src)
    assert list(dst[:2]) == expected


def test_a_repeat_of_a_cast_holds_the_wider_type():
    dst, src = np.zeros(128, np.float16), noise(128, np.float32)
    in_ub(lambda d, s: asc.cast(d, s, asc.RoundMode.CAST_NONE, 64, 2, asc.UnaryRepeatParams(1, 1, 4, 8)), dst, src)
    assert np.array_equal(dst, src)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("mul_cast", np.multiply),
        ("add_relu_cast", lambda x, y: (x + y).clip(0)),
        ("sub_relu_cast", lambda x, y: (x - y).clip(0)),
    ],
)
def test_fused_casts(name, oracle):
    dst, x, y = np.zeros(64, np.int8), noise(64, np.float16), noise(64, np.float16, 1)
    in_ub(lambda *tensors: getattr(asc, name)(*tensors, 64), dst, x, y)
    assert np.array_equal(dst, oracle(x, y))


def test_brcb_transpose_and_copy():
    dst, src = np.zeros(256, np.float16), np.arange(256, dtype=np.float16)
    in_ub(lambda d, s: asc.brcb(d, s, 2, asc.BrcbRepeatParams()), dst, src)
    assert np.array_equal(dst, src[:16].repeat(16))
    in_ub(asc.transpose, dst, src)
    assert np.array_equal(dst, src.reshape(16, 16).T.ravel())
    in_ub(lambda d, s: asc.copy(d, s, 128, 2, asc.CopyRepeatParams(1, 1, 8, 0)), dst, src)
    assert np.array_equal(dst, np.tile(src[:128], 2))


@pytest.mark.parametrize("tail", [(256,), (64, 4, asc.BinaryRepeatParams())])
@pytest.mark.parametrize("mode", asc.CMPMODE)
def test_compare(mode, tail):
    bits, x, y = np.zeros(32, np.uint8), noise(256, np.float32), noise(256, np.float32, 1)
    oracle = getattr(x, f"__{mode.name.lower()}__")
    in_ub(lambda *tensors: asc.compare(*tensors, mode, *tail), bits, x, y)
    assert np.array_equal(np.unpackbits(bits, bitorder="little"), oracle(y))
    in_ub(lambda b, x: asc.compare_scalar(b, x, -1.5, mode, *tail), bits, x)
    assert np.array_equal(np.unpackbits(bits, bitorder="little"), oracle(-1.5))


@pytest.mark.parametrize("tail", [(256,), (64, 4, asc.BinaryRepeatParams())])
@pytest.mark.parametrize("mode", asc.SelMode)
def test_select(mode, tail):
    dst, x, y = (noise(256, np.float32, seed) for seed in range(3))
    chosen, scalar = noise(256, int, 3) > 0, mode is asc.SelMode.VSEL_TENSOR_SCALAR_MODE
    bits = np.packbits(chosen, bitorder="little")
    in_ub(lambda d, b, x, y: asc.select(d, b, x, 0.5 if scalar else y, mode, *tail), dst, bits, x, y)
    chosen = np.tile(chosen[:64], 4) if mode is asc.SelMode.VSEL_CMPMASK_SPR else chosen
    assert np.array_equal(dst, np.where(chosen, x, 0.5 if scalar else y))


@pytest.mark.parametrize("pick", ["sum", "max", "min"])
def test_reductions(pick):
    src = np.random.default_rng(0).permutation(256).astype(np.float32).reshape(4, 64)

    def reduced(call):
        dst = np.zeros(128, np.float32)
        in_ub(call, dst, src, np.zeros(64, np.float32))
        return dst

    every, whole, block = (getattr(asc, f"{kind}reduce_{pick}") for kind in ("", "whole_", "block_"))
    oracle, only = getattr(np, pick), {} if pick == "sum" else {"order": asc.ReduceOrder.ORDER_ONLY_VALUE}
    assert reduced(lambda d, s, t: every(d, s, t, 200))[0] == oracle(src.ravel()[:200])
    assert reduced(lambda d, s, t: every(d, s, t, [0b101, 0], 4, 8))[0] == oracle(src[:, [0, 2]])
    assert list(reduced(lambda d, s, t: whole(d, s, 50, 4, 2, 1, 8, **only))[:8:2]) == list(oracle(src[:, :50], 1))
    assert list(reduced(lambda d, s, t: block(d, s, 4, 64, 1, 1, 8))[:32]) == list(oracle(src.reshape(32, 8), 1))
    if pick == "sum":
        assert list(reduced(lambda d, s, t: asc.pair_reduce_sum(d, s, 4, 64, 1, 1, 8))) == list(
            src.reshape(-1, 2).sum(1)
        )
        assert list(reduced(lambda d, s, t: asc.repeat_reduce_sum(d, s, 4, 64, 0, 1, 1, 8))[:4]) == list(src.sum(1))
        return
    place = getattr(np, f"arg{pick}")
    assert reduced(lambda d, s, t: every(d, s, t, 256, True)).view(np.uint32)[1] == place(src)
    pairs = reduced(lambda d, s, t: whole(d, s, 64, 4, 1, 1, 8))[:8]
    assert list(pairs[::2]) == list(oracle(src, 1))
    assert list(pairs.view(np.uint32)[1::2]) == list(place(src, 1))


def test_longer_calls_take_longer():
    short, long = (in_ub(lambda d, n=n: asc.exp(d, d, n), np.zeros(8192, np.float32)).vector_us for n in (64, 8192))
    assert long > 2 * short


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda t: asc.add(t[9:], t, t, 8), "misaligned"),
        (lambda t: asc.abs(t, t, 65, 1, asc.UnaryRepeatParams()), "out_of_range"),
        (lambda t: asc.abs(t, t, 64, 256, asc.UnaryRepeatParams(1, 1, 0, 0)), "out_of_range"),
        (lambda t: asc.add(t, t, t, 64, 1, asc.UnaryRepeatParams()), "out_of_range"),
        (lambda t: asc.add(t, t, t.reinterpret_cast(asc.half), 8), "dtype_mismatch"),
        (lambda t: asc.bitwise_or(t, t, t, 8), "dtype_mismatch"),
        (lambda t: asc.abs(t, asc.LocalTensor(asc.float32, POS.A1, 0, 8), 8), "no_path"),
    ],
)
def test_bad_calls(call, code):
    assert codes(lambda: call(asc.LocalTensor(asc.float32, POS.VECIN, 0, 64))) == [code]
