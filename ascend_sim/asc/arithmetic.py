"""Arithmetic as in the C++ that pyasc emits. Constants keep Python's meaning among themselves.

The first operand that is known only at run time decides the type, and the other is converted to it.
"""

import builtins
import operator
from collections.abc import Callable, Iterable, Iterator
from math import copysign, inf, isfinite, nan
from struct import Struct
from typing import Any

from ascend_sim.hardware.dtypes import FLOAT32, INT32, INT64, DType
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import in_kernel
from ascend_sim.lang.typed_numbers import Typed, number_class

Operation = Callable[[Any, Any], Any]
Int32, Float32 = number_class(INT32), number_class(FLOAT32)
_FLOAT32, _SURELY_FLOAT32 = Struct("f"), 3e38


def _warn(message: str) -> None:
    if in_kernel():
        report("integer_arithmetic", message, "warning")


def number(value: float, dtype: DType) -> Any:
    """`value` as a run-time number of `dtype`, converted as C++ does."""
    kind = number_class(dtype)
    if dtype.integer:
        whole = int(value) if isinstance(value, int) or isfinite(value) else kind.lowest
        return kind((whole - kind.lowest) % (1 << dtype.bits) + kind.lowest)
    if dtype is FLOAT32 and -_SURELY_FLOAT32 < value < _SURELY_FLOAT32:
        return kind(_FLOAT32.unpack(_FLOAT32.pack(value))[0])
    if dtype.bits == 64:
        return kind(value)
    import numpy as np

    from ascend_sim.numerics.formats import decode, encode

    return kind(decode(encode(np.asarray([[float(value)]]), dtype), dtype).item())


def at_run_time(value: Any) -> Any:
    """A constant becomes an int32 or a float32. One that is too large for that becomes an int64, or stays as it is."""
    if (kind := type(value)) is int:
        if Int32.lowest <= value <= Int32.highest:
            return Int32(value)
        return number(value, INT64) if value.bit_length() < INT64.bits else value
    return number(value, FLOAT32) if kind is float else value


def returned(value: Any) -> Any:
    """What a jit function returns is known only at run time."""
    return tuple(map(at_run_time, value)) if type(value) is tuple else at_run_time(value)


def constant(value: Any) -> Any:
    """The value of a ConstExpr argument."""
    return value.plain(value) if isinstance(value, Typed) else value


def rounds(iterable: Iterable[Any]) -> Iterator[Any]:
    """The values of a loop's variable. pyasc tests it with "less than" whatever the step."""
    if type(iterable) is builtins.range:
        if iterable.step < 0 and iterable:
            _warn(f"pyasc's loop over {iterable} has no rounds; count upwards and subtract, or use static_range")
            return iter(())
        if Int32.lowest <= iterable.start and iterable.stop <= Int32.highest:
            return map(Int32, iterable)
    return map(at_run_time, iterable)


def _quotient(left: int, right: int) -> int:
    if not right:
        if not in_kernel():
            raise ZeroDivisionError("integer division by zero")
        fault("out_of_range", f"{left} is divided by 0; guard the division")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> int:
    return left - _quotient(left, right) * right


def _ratio(left: float, right: float) -> float:
    return left / right if right else copysign(inf, left) * copysign(1, right) if left and left == left else nan


def _converted(value: Any, kind: type[Typed]) -> Any:
    if type(value) is kind:
        return value
    result = number(value, kind.dtype)
    if kind.dtype.integer and result != value and (isinstance(value, float) or kind.lowest):
        _warn(
            f"{value} becomes {result} here, since the other operand is {kind.dtype} and decides the type;"
            " convert that one first with .cast"
        )
    return result


def _operation(symbol: str, python: Operation, on_integers: Operation, on_floats: Operation) -> Operation:
    def apply(left: Any, right: Any) -> Any:
        first, second = type(left), type(right)
        if (first is Int32 and (second is int or second is Int32)) or (first is int and second is Int32):
            if -0x80000000 <= (result := on_integers(left, right)) <= 0x7FFFFFFF:  # nearly all that a kernel computes
                return Int32(result)
        elif not isinstance(left, Typed) and not isinstance(right, Typed):
            return python(left, right)
        if not isinstance(left, int | float) or not isinstance(right, int | float):
            return python(left, right)
        kind: Any = first if isinstance(left, Typed) else second
        if symbol == "/" and kind.dtype.integer and float in (first, second) and right and left % right:
            _warn(f"{left} / {right} is a division of integers here; convert the integer first with .cast")
        left, right = _converted(left, kind), _converted(right, kind)
        if not kind.dtype.integer:
            return number(on_floats(left, right), kind.dtype)
        result = number(exact := on_integers(left, right), kind.dtype)
        if result != exact and kind.lowest and symbol != "<<":
            _warn(
                f"{left:,} {symbol} {right:,} does not fit {kind.dtype}, and wraps to {result:,};"
                " convert the first operand with .cast(asc.int64)"
            )
        return result

    return apply


_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "lshift": "<<"}
_SYMBOLS |= {"rshift": ">>", "and": "&", "or": "|", "xor": "^"}
_ON_INTEGERS: dict[str, Operation] = {"truediv": _quotient, "floordiv": _quotient, "mod": _remainder}
_ON_FLOATS: dict[str, Operation] = {"truediv": _ratio, "floordiv": _ratio}

OPERATIONS = {
    prefix + name: _operation(
        symbol,
        getattr(operator, f"__{prefix}{name}__"),
        _ON_INTEGERS.get(name, getattr(operator, f"__{name}__")),
        _ON_FLOATS.get(name, getattr(operator, f"__{name}__")),
    )
    for name, symbol in _SYMBOLS.items()
    for prefix in ("", "i")
}
"""By the name of Python's own method, such as `add` and `iadd`."""


def negative(value: Any) -> Any:
    """`-value`."""
    return OPERATIONS["mul"](value, -1) if isinstance(value, Typed) else -value


def ceildiv(x: int, y: int) -> int:
    """`x / y`, rounded up, as `(x + y - 1) // y`."""
    result: int = OPERATIONS["floordiv"](OPERATIONS["sub"](OPERATIONS["add"](x, y), 1), y)
    return result


METHODS: dict[str, Operation] = {
    "ceildiv": ceildiv,
    "cast": number,
    "logical_and": lambda left, right: bool(left and right),
    "logical_or": lambda left, right: bool(left or right),
}
"""Those that pyasc's numbers have and Python's lack."""
for _name, _method in METHODS.items():  # so that they also work in a helper whose source was not rewritten
    setattr(Typed, _name, _method)
