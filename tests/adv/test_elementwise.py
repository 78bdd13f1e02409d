from functools import partial

import numpy as np
import pytest
from scipy import special

from adv.harness import (
    adv,
    assert_close,
    attempt,
    blank,
    errors,
    least,
    on_both_chips,
    run,
    uniform,
    wide,
    with_both_floats,
)
from ascend_sim import asc

pytestmark = on_both_chips


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


# The oracle, the range of inputs, and how many times the usual tolerance the vendor's approximation takes.
UNARY = {
    "log": (np.log, 0.01, 9, 1), "log2": (np.log2, 0.01, 9, 1), "log10": (np.log10, 0.01, 9, 1),
    "floor": (np.floor, -9, 9, 0), "ceil": (np.ceil, -9, 9, 0), "round": (np.rint, -9, 9, 0),
    "trunc": (np.trunc, -9, 9, 0), "sign": (np.sign, -9, 9, 0), "frac": (lambda x: np.modf(x)[0], -9, 9, 0),
    "sin": (np.sin, -99, 99, 1), "cos": (np.cos, -99, 99, 1), "tan": (np.tan, -99, 99, 1),
    "asin": (np.arcsin, -1, 1, 10), "acos": (np.arccos, -1, 1, 10), "atan": (np.arctan, -20, 20, 1),
    "sinh": (np.sinh, -9, 9, 1), "cosh": (np.cosh, -9, 9, 1), "tanh": (np.tanh, -12, 12, 1),
    "asinh": (np.arcsinh, -20, 20, 1), "acosh": (np.arccosh, 1.01, 20, 1), "atanh": (np.arctanh, -0.99, 0.99, 1),
    "erf": (special.erf, -5, 5, 1), "erfc": (special.erfc, -5, 5, 1), "lgamma": (special.gammaln, -3.9, 30, 1),
    "digamma": (special.digamma, -3.9, 30, 1), "sigmoid": (special.expit, -9, 9, 1),
    "silu": (lambda x: x * special.expit(x), -9, 9, 1), "gelu": (gelu, -9, 9, 1),
}  # fmt: skip
BINARY = {
    "geglu": lambda a, b: a * gelu(b), "swiglu": lambda a, b: a * b * special.expit(b),
    "reglu": lambda a, b: a * np.maximum(b, 0), "fmod": np.fmod,
}  # fmt: skip


@with_both_floats
@pytest.mark.parametrize("name", UNARY)
def test_a_function_agrees_with_float64_in_its_least_scratch(name, dtype):
    oracle, low, high, times = UNARY[name]
    y, x = blank(200, dtype), uniform(200, dtype, low, high)
    run(getattr(adv, name), y, x, scratch=least(name, x))
    assert_close(y, oracle(*wide(x)), times)


@with_both_floats
@pytest.mark.parametrize("name", BINARY)
def test_a_function_of_two_tensors(name, dtype):
    y, a, b = blank(200, dtype), uniform(200, dtype), uniform(200, dtype, seed=1)
    run(getattr(adv, name), y, a, b, scratch=least(name, a))
    assert_close(y, BINARY[name](*wide(a, b)))


@with_both_floats
@pytest.mark.parametrize(
    ("call", "oracle"),
    [
        (partial(adv.exp, count=200, taylor_expand_level=0), np.exp),
        (partial(adv.exp, count=200, taylor_expand_level=10), np.exp),
        (partial(adv.swish, count=200, scalar_value=0.5), lambda x: x * special.expit(x / 2)),
        (partial(adv.gelu, high_precision=False, high_performance=True), gelu),
        (adv.faster_gelu, lambda x: x * special.expit(1.702 * x)),
        (partial(adv.clamp_max, scalar=1, count=200), lambda x: np.minimum(x, 1)),
        (partial(adv.clamp_min, scalar=1, count=200), lambda x: np.maximum(x, 1)),
        (partial(adv.axpy, scalar=0.5), lambda x: 7 + x / 2),
        (lambda y, x: adv.power(y, x, 3), lambda x: x**3),
        (lambda y, x: adv.power(y, 2, x), lambda x: 2**x),
    ],
)
def test_calls_with_settings(call, oracle, dtype):
    y, x = blank(200, dtype), uniform(200, dtype)
    run(call, y, x)
    assert_close(y, oracle(*wide(x)), 2)


def test_the_second_faster_gelu_is_near_gelu():
    y, x = blank(200, np.float32), uniform(200, np.float32)
    run(adv.faster_gelu_v2, y, x)
    assert 1e-3 < abs(y - gelu(x)).max() < 0.02


@with_both_floats
def test_powers_in_place_keep_the_special_cases(dtype):
    base, exponent = dtype([-2, -2, -2, 0, 0, 1, 4, 0.5]), dtype([3, 2, 0.5, 0, 2, np.nan, -0.5, 10])
    attempt(lambda x, y, **more: adv.power(x, x, y, **more), base, exponent, scratch=least("power", base))
    assert_close(base, [-8, 4, np.nan, 1, 0, 1, 0.5, 2**-10])


def test_a_call_leaves_the_mask_as_a_count_does(chip):
    def after(call, y, x):
        asc.set_vector_mask(2, asc.float32, asc.MaskMode.NORMAL)
        call(y, x, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adds(y, x, 1.0, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)

    results, x = [blank(64, np.float32) for _ in range(2)], np.zeros(64, np.float32)
    for call, y in zip((asc.abs, adv.tanh), results):
        run(partial(after, call), y, x)
    assert results[0].sum() == results[1].sum() == (64 if chip == "A2" else 2)


def test_integer_powers_and_xor_are_exact():
    y, base, exponent = blank(64, np.int32), uniform(64, np.int32, -5, 6), uniform(64, np.int32, 0, 9, seed=1)
    run(adv.power, y, base, exponent, scratch=least("power", y, integer=True))
    assert (y == base**exponent).all()
    y, a, b = blank(300, np.int16), uniform(300, np.int16, -3e4, 3e4), uniform(300, np.int16, -3e4, 3e4, seed=1)
    run(adv.xor, y, a, b, scratch=least("xor", y))
    assert (y == a ^ b).all()


def test_xor_in_place_gives_the_chips_bits_and_a_warning(chip):
    a, b = np.int16([0b0011] * 16), np.int16([0b0101] * 16)
    findings = attempt(lambda a, b: adv.xor(a, a, b), a, b).findings
    expected = (0b0100, [("overlap", "warning")]) if chip == "A2" else (0b0110, [])
    assert (a[0], [(each.code, each.severity) for each in findings]) == expected


def test_a_repeated_call_follows_its_tensors_length():
    def calls(y, x):
        for length in (16, 16, 48):
            x.set_size(length)
            adv.axpy(y, x, 1.0)

    y = np.zeros(64, np.float32)
    run(calls, y, np.ones(64, np.float32))
    assert (y == np.repeat([3, 1, 1, 0], 16)).all()


def test_a_count_is_kept_to_and_more_scratch_is_quicker(chip):
    y, x = blank(2048, np.float32), uniform(2048, np.float32)
    sizes = adv.tmp_sizes("tanh", [2000], 4)
    cycles = [run(partial(adv.tanh, count=2000), y, x, scratch=size).cycles for size in (sizes.most, sizes.least)]
    assert_close(y, np.where(np.arange(2048) < 2000, np.tanh(x), 7))
    assert cycles[0] < cycles[1]


def test_bad_arguments_are_named(chip):
    x = uniform(64, np.float32)
    assert "has to be float16 or float32" in errors(adv.tanh, x.astype(np.int32), x.astype(np.int32))[0]
    assert errors(partial(adv.tanh, count=72), x, x)[0].startswith("out_of_bounds")
    if chip == "A2":
        assert errors(adv.erf, x, x, scratch=64)[0].startswith("overflow: erf needs 384 B of scratch")
        assert errors(lambda x: adv.silu(x, x), x)[0].startswith("overlap")
        assert "has no fma" in errors(lambda x: adv.fma(x, x, x, x, 64), x)[0]


@pytest.mark.parametrize(
    ("name", "sources", "oracle"),
    [
        ("fma", 3, lambda a, b, c: a * b + c), ("clamp", 3, lambda x, low, high: np.minimum(np.maximum(x, low), high)),
        ("hypot", 2, np.hypot), ("rint", 1, np.rint), ("bitwise_and", 2, np.bitwise_and),
        ("bitwise_or", 2, np.bitwise_or), ("bitwise_xor", 2, np.bitwise_xor), ("bitwise_not", 1, np.invert),
        ("is_nan", 1, np.isnan), ("is_inf", 1, np.isinf), ("is_finite", 1, np.isfinite),
        ("logical_not", 1, np.logical_not), ("logical_and", 2, np.logical_and), ("logical_or", 2, np.logical_or),
        ("logical_xor", 2, np.logical_xor), ("where", 3, lambda a, b, chosen: np.where(chosen, a, b)),
    ],
)  # fmt: skip
def test_calls_of_the_register_chips(name, sources, oracle, chip):
    dtype = np.int32 if name.startswith(("bitwise", "logical")) else np.float32
    inputs = [uniform(100, dtype, seed=seed) for seed in range(sources)]
    if name.startswith("is_"):
        inputs[0][:3] = np.nan, np.inf, -np.inf
    if name == "where":
        inputs[2] = (inputs[2] > 0).astype(np.uint8)
    y = blank(100, np.uint8 if name.startswith(("is_", "logical")) else dtype)
    found = errors(partial(getattr(adv, name), count=100), y, *inputs)
    if chip == "A2":
        assert f"has no {name}" in found[0]
    else:
        assert found == []
        np.testing.assert_allclose(y, oracle(*inputs), 1e-6, 1e-6)
