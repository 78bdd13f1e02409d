"""Each expected value is what the C++ gives that pyasc emits for the kernel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import asc
from lang.harness import POS, attempt, codes


class Settings(asc.Struct):
    scale = asc.Field(asc.float32, default=1.0)
    narrow = asc.Field(asc.uint16, default=0)


@asc.jit
def half_of(size: int):
    return size / 2


def fields(seen, out, settings):
    seen += 1 / settings.scale, settings.narrow.cast(asc.int32), settings.narrow - 5000


def quotients(seen, out, n: asc.ConstExpr[int], x: float):
    seen += n / out.dtype.sizeof(), asc.number(7, asc.int32) / 2, half_of(14) / 2, x // 2.0, x / 0.0


def variables(seen, out, n: int):
    carried, total = 7, 0
    for _ in range(2):
        constant = 7
        seen += carried / 2, constant / 2
        carried = n
    total += n
    seen.append(total / 2)


def negatives(seen, out, n: int):
    before = asc.get_block_idx() - 1
    seen += before % n, before // n, before >> 1, (asc.get_block_idx() + 1) << 31


def values(seen, out):
    seen += out.get_value(0) + 16777216, out(0) / 4


def fractions(seen, out, n: int):
    seen += n * 1.5, 1.0 / n, n.cast(asc.float32) * 1.5


def descending(seen, out, n: int):
    for index in range(n, 0, -1):
        seen.append(index)
    for index in asc.static_range(2, 0, -1):
        seen.append(index)


def wide(seen, out, n: int):
    seen += n * n, n.cast(asc.int64) * n


def narrow(seen, out, n):
    seen += n + 10, -n


@pytest.mark.parametrize(
    ("kernel", "arguments", "expected", "warns"),
    [
        (fields, [Settings(scale=4, narrow=70000)], [0.25, 4464, 65000], False),
        (quotients, [10, 7.0], [2.5, 3, 3, 3.5, np.inf], False),
        (variables, [7], [3, 3.5, 3, 3.5, 3], False),
        (negatives, [4], [-1, 0, -1, -(2**31)], False),
        (values, [], [16777216, 0.25], False),
        (narrow, [np.uint8(250)], [4, 6], False),
        (fractions, [10], [10, 0, 15], True),
        (descending, [4], [2, 1], True),
        (wide, [70000], [605032704, 4900000000], True),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_numbers_behave_as_in_pyascs_cpp(kernel, arguments, expected, warns):
    findings = attempt(kernel, seen := [], np.ones(8, np.float32), *arguments).findings
    assert seen == expected
    assert [(each.code, each.severity) for each in findings] == [("integer_arithmetic", "warning")] * warns


@asc.jit
def all_operators(a, b):
    return a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b


@given(st.integers(-(2**31) + 1, 2**31 - 1), st.integers(-(2**31), 2**31 - 1).filter(bool))
def test_int32_agrees_with_numpys(a, b):
    x, y = np.int32([a]), np.int32([b])
    rest = np.fmod(x, y)
    assert list(all_operators(a, b)) == [x + y, x - y, x * y, (x - rest) // y, rest, x & y, x | y, x ^ y]


def test_an_offset_that_wraps_or_goes_negative_is_out_of_bounds():
    def kernel(x, rows: int, pitch: int):
        asc.data_copy(asc.LocalTensor(x.dtype, POS.VECIN, 0, 64), x + (asc.get_block_idx() - 1) % 4 * rows * pitch, 64)

    x = np.zeros(256, np.float32)
    assert codes(kernel, x, 1, 64, blocks=4) == ["out_of_bounds"]
    wrap, bounds = attempt(kernel, x, 50_000, 50_000).findings
    assert "wraps to" in wrap.message and bounds.code == "out_of_bounds"


def test_dividing_by_zero_is_a_finding():
    def kernel(n: int):
        asc.printf("%d", 1 // n)

    assert codes(kernel, 0) == ["out_of_range"]
