"""Element-wise calls that the vendor has only for chips with vector registers. A truth value is a byte, 0 or 1."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, need_registers, sequence
from ascend_sim.adv.elementwise import Recipe, apply
from ascend_sim.adv.maths import xor_steps
from ascend_sim.adv.scratch import Scratch
from ascend_sim.adv.trigonometry import cos, sin
from ascend_sim.hardware.dtypes import BFLOAT16, DTYPES, UINT8
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "clamp", "fma", "hypot", "is_finite", "is_inf", "is_nan",
    "logical_and", "logical_not", "logical_or", "logical_xor", "rint", "sin_cos", "where",
]  # fmt: skip

_INTEGERS = tuple(dtype for dtype in DTYPES.values() if dtype.integer and dtype.bits >= 8)
_NUMBERS = (*FLOATS, BFLOAT16, *_INTEGERS)
_Source = Tensor | float


def _call(
    name: str, meaning: str, sources: int, work: Callable[[str, Tensor, Sequence[_Source], int], None]
) -> Callable[..., None]:
    def of_one(dst: Tensor, src: Tensor, count: int) -> None:
        need_registers(name)
        work(name, dst, [src], count)

    def of_two(dst: Tensor, src0: _Source, src1: _Source, count: int) -> None:
        need_registers(name)
        work(name, dst, [src0, src1], count)

    def of_three(dst: Tensor, src0: Tensor, src1: _Source, src2: _Source, count: int) -> None:
        need_registers(name)
        work(name, dst, [src0, src1, src2], count)

    call: Callable[..., None] = (of_one, of_two, of_three)[sources - 1]
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"""dst = {meaning}, for `count` elements."""
    return sequence(call)


def _arithmetic(name: str, meaning: str, sources: int, recipe: Recipe) -> Callable[..., None]:
    return _call(name, meaning, sources, lambda name, dst, given, count: apply(name, recipe, dst, given, count, None))


def _clamp(y: View, x: View, low: View, high: View, t: View) -> None:
    v.maximum(t, x, low)
    v.minimum(y, t, high)


def _fma(y: View, a: View, b: View, c: View, t: View) -> None:
    v.copy(t, c)
    v.step("mul_add_dst", t, a, b, t)
    v.copy(y, t)


def _hypot(y: View, a: View, b: View, large: View, small: View, t: View) -> None:
    """The larger times sqrt(1 + ratio^2), in which no square overflows."""
    v.absolute(t, a)
    v.absolute(small, b)
    v.maximum(large, t, small)
    v.minimum(small, t, small)
    v.maximum(t, large, 2.0**-126)
    v.div(small, small, t)
    v.mul(small, small, small)
    v.add(small, small, 1)
    v.sqrt(small, small)
    v.mul(y, large, small)


def _test(
    name: str, meaning: str, arity: int, test: Callable[[View, Sequence[View], View], View]
) -> Callable[..., None]:
    """`test` takes a place for its bits, the sources and a spare matrix of their type."""

    def work(name: str, dst: Tensor, sources: Sequence[_Source], count: int) -> None:
        given, dtype = CallTensors(name), next(each.dtype for each in (*sources, dst) if isinstance(each, Tensor))
        result = given.matrix("dst", dst, None, 1, count)
        inputs = [given.source(x, dtype, count) for x in sources]
        for tile, (bits, spare, *numbers) in Scratch(name, None).tiles(1, count, dtype, dtype, *[dtype] * len(inputs)):
            for number, x in zip(numbers, inputs, strict=True):
                if not isinstance(x, View):
                    v.fill(number, x)
            operands = [x.part(*tile) if isinstance(x, View) else t for x, t in zip(inputs, numbers, strict=True)]
            passed, y = test(bits, operands, spare), result.part(*tile)
            v.fill(y, 1)
            v.select(y, passed, y, 0)

    return _call(name, f"1 where {meaning}, and else 0", arity, work)


def _size_is(test: v.Test, bits: View, sources: Sequence[View], spare: View) -> View:
    v.absolute(spare, sources[0])
    return v.compare(bits, spare, test, inf)


def _joined(op: str, bits: View, sources: Sequence[View], spare: View) -> View:
    one, other = (v.compare(place, x, "ne", 0) for place, x in zip((bits, spare), sources, strict=True))
    v.step(op, one, one, other)
    return one


def _differ(bits: View, sources: Sequence[View], spare: View) -> View:
    """The bits of "or", less those of "and"."""
    either = _joined("bitwise_or", bits, sources, spare)
    rest = v.columns_of(v.reshaped(bits, 1, bits.size_bytes, UINT8), either.cols, either.cols)
    both = _joined("bitwise_and", rest, sources, spare)
    v.sub(either, either, both)
    return either


@sequence
def where(dst: Tensor, src0: _Source, src1: _Source, condition: Tensor, count: int) -> None:
    """dst = src0 where the byte of `condition` is set, and else src1, for `count` elements. Either may be a number."""
    need_registers("where")
    given = CallTensors("where")
    result, flags = (
        given.matrix("dst", dst, _NUMBERS, 1, count),
        given.matrix("condition", condition, (UINT8,), 1, count),
    )
    a, b = (given.source(x, dst.dtype, count) for x in (src0, src1))
    for tile, (spare, first) in Scratch("where", None).tiles(1, count, UINT8, dst.dtype):
        if not isinstance(a, View):
            v.fill(first, a)
        chosen, other = a.part(*tile) if isinstance(a, View) else first, b.part(*tile) if isinstance(b, View) else b
        v.select(result.part(*tile), v.compare(spare, flags.part(*tile), "ne", 0), chosen, other)


def sin_cos(sines: Tensor, cosines: Tensor, src: Tensor, count: int, temp_buffer: Tensor | None = None) -> None:
    """Both `sin` and `cos` of `count` elements."""
    need_registers("sin_cos")
    sin(sines, src, count, temp_buffer)
    cos(cosines, src, count, temp_buffer)


def _bitwise(op: str) -> Recipe:
    return Recipe(partial(v.step, op), types=_INTEGERS)


bitwise_and = _arithmetic("bitwise_and", "src0 & src1", 2, _bitwise("bitwise_and"))
bitwise_or = _arithmetic("bitwise_or", "src0 | src1", 2, _bitwise("bitwise_or"))
bitwise_not = _arithmetic("bitwise_not", "~src", 1, _bitwise("bitwise_not"))
bitwise_xor = _arithmetic("bitwise_xor", "src0 ^ src1", 2, Recipe(xor_steps, 1, in_place=False, types=_INTEGERS))
clamp = _arithmetic("clamp", "min(max(src0, src1), src2)", 3, Recipe(_clamp, 1, widens=False, types=_NUMBERS))
fma = _arithmetic("fma", "src0 * src1 + src2", 3, Recipe(_fma, 1, widens=False))
hypot = _arithmetic("hypot", "sqrt(src0^2 + src1^2)", 2, Recipe(_hypot, 3, types=(*FLOATS, BFLOAT16)))
rint = _arithmetic(
    "rint", "src rounded to a whole number, ties to even", 1, Recipe(partial(v.round_whole, mode="even"))
)
is_nan = _test("is_nan", "src is NaN", 1, lambda bits, sources, spare: v.compare(bits, sources[0], "ne", sources[0]))
is_inf = _test("is_inf", "src is infinite", 1, partial(_size_is, "eq"))
is_finite = _test("is_finite", "src is neither infinite nor NaN", 1, partial(_size_is, "lt"))
logical_not = _test("logical_not", "src is 0", 1, lambda bits, sources, spare: v.compare(bits, sources[0], "eq", 0))
logical_and = _test("logical_and", "neither source is 0", 2, partial(_joined, "bitwise_and"))
logical_or = _test("logical_or", "either source is not 0", 2, partial(_joined, "bitwise_or"))
logical_xor = _test("logical_xor", "just one source is 0", 2, _differ)
