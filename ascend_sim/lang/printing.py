"""What a kernel prints and dumps. It costs no cycles but for the drain of the pipes before a dump."""

import re
from collections.abc import Sequence
from math import prod
from typing import Any

from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import active
from ascend_sim.lang.shapes import ShapeInfo
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import peek
from ascend_sim.runner.result import TensorDump

__all__ = ["dump_acc_chk_point", "dump_tensor", "printf", "trap"]

_CONVERSION = re.compile(r"%([-+ #0-9.]*)(ll|l|z|hh|h)?([a-zA-Z%])")


class Dumps(list[TensorDump]):
    """Those of one launch."""


def formatted(pattern: str, values: Sequence[Any]) -> str:
    """As C's printf would have it."""
    left = iter(values)

    def convert(match: re.Match[str]) -> str:
        flags, length, kind = match.groups()
        if kind == "%":
            return "%"
        if (value := next(left, match)) is match:
            fault("out_of_range", f"printf has no value for {match[0]} in {pattern!r}; pass one for each conversion")
        shown: Any = getattr(value, "address", value)
        if kind == "p":
            return hex(shown or 0)
        if kind in "uxXo" and isinstance(shown, int) and shown < 0:
            shown %= 1 << (64 if length in ("l", "ll", "z") else 32)
        try:
            return f"%{flags}{kind}" % (shown,)
        except (TypeError, ValueError, OverflowError):
            return str(shown)

    return _CONVERSION.sub(convert, pattern)


def printf(desc: str, *params: Any) -> None:
    """Print as C does, once the launch has been recorded."""
    active().launch.printed.append(formatted(desc.replace("\\n", "\n"), params) if params else _plain(desc))


def _plain(text: str) -> str:
    return text.replace("\\n", "\n").replace("%%", "%")


def dump_tensor(tensor: Tensor, desc: int, dump_size: int, shape_info: ShapeInfo | None = None) -> None:
    """Drain the pipes, and print the first `dump_size` elements as they lie. The result's `dumps` keeps them.

    They take the shape of `shape_info`, if it has as many.
    """
    core = active()
    pipe_barrier(PipeID.PIPE_ALL)
    if dump_size <= 0:
        return
    values = peek(tensor.nd(1, dump_size), "dump_tensor")[0]
    if shape_info and prod(shape := shape_info.sizes) == dump_size:
        values = values.reshape(shape)
    position = tensor.space.upper()
    core.launch.state(Dumps).append(TensorDump(int(desc), str(core.core), position, values))
    core.launch.printed.append(f"dump {desc} on {core.core}, {position} {tensor.dtype}: {values.tolist()}\n")


def dump_acc_chk_point(tensor: Tensor, index: int, count_off: int, dump_size: int) -> None:
    """`dump_tensor` from element `count_off` on."""
    dump_tensor(tensor[count_off], index, dump_size)


def trap() -> None:
    """Stop the kernel with an error finding."""
    fault("trap", f"{active().core} called trap")
