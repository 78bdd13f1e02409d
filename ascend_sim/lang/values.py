"""Scalar's reads and writes of single elements, and its data cache."""

from collections.abc import Callable
from functools import cache
from struct import pack, unpack
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, cast

from ascend_sim.hardware.dtypes import FLOAT32, DType
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import ScalarWork
from ascend_sim.isa.location import Where
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault, unsupported, wrong_core
from ascend_sim.lang.polling import note_polling, wait_for, watch_for_polling
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.turns import BlockTurns, Patience

if TYPE_CHECKING:
    from ascend_sim.numerics.formats import Array

AccessRoute = Literal["tensor", "pointer", "uncached"]
"""As `ScalarWork.via`."""
_STRUCT_CODES = {
    "float16": "e", "float32": "f", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "int64": "q", "uint64": "Q",
}  # fmt: skip


class NeverSet(Exception):
    """A block needs a value from beyond a cross-core wait that nothing will meet."""


@cache
def _formats() -> ModuleType:
    """Imported once, and only when needed, since it loads NumPy."""
    from ascend_sim.numerics import formats

    return formats


def _check_reach(core: CoreRecorder, view: View, call: str) -> None:
    if view.space not in (Space.GM, Space.UB, Space.REGISTERS):
        fault("no_path", f"{call} reaches global memory and UB, and this tensor is in {view.space.upper()}")
    if view.space is not Space.GM and core.core.kind is CoreKind.CUBE:
        wrong_core("UB")
    if view.dtype.bits < 8:
        unsupported(f"{call} on {view.dtype}")


def catch_up(core: CoreRecorder, view: View | None, call: str) -> None:
    """Suspend the block until the sets that it has waited for are recorded, and `view` is known."""
    preview, stream = core.launch.preview, core.stream
    if core.scope is not None or preview is None:
        unsupported(f"{call} inside repeat or template")
    if preview.catch_up(stream, view):
        return
    turns = core.launch.state(BlockTurns)
    if turns.suspend(lambda: preview.catch_up(stream, view), Patience.OPTIONAL):
        return
    if not turns.suspend(lambda: preview.catch_up(stream, view, lenient=True), Patience.FLAG):
        raise NeverSet


def _codes(core: CoreRecorder, view: View, line: Where, call: str) -> "Array":
    catch_up(core, view, call)
    assert core.launch.preview
    return core.launch.preview.codes(core.stream, ScalarWork(Pipe.SCALAR, "access", line, reads=view))


def read_bytes(view: View, call: str, via: AccessRoute = "tensor", may_poll: bool = True) -> bytes:
    """Have Scalar read `view`, as this core's instructions and those that it has waited for leave it.

    Each row costs an access. A caller that does its own waiting turns `may_poll` off.
    """
    core, line = active(), where()
    _check_reach(core, view, call)
    data = _codes(core, view, line, call).tobytes()
    core.nodes.append(read := ScalarWork(Pipe.SCALAR, "access", line, view.rows, view, None, data, via))
    if may_poll:
        watch_for_polling(core, read, view.address)
    return data


def _decoded(data: bytes, dtype: DType) -> list[Any]:
    if code := _STRUCT_CODES.get(dtype.name):
        return list(unpack(code * (len(data) * 8 // dtype.bits), data))
    import numpy as np

    values: list[Any] = _formats().decode(np.frombuffer(data, _formats().storage(dtype)), dtype).tolist()
    return values


def read_values(view: View, call: str, via: AccessRoute = "tensor", may_poll: bool = True) -> list[Any]:
    """As `read_bytes`, but decoded."""
    return _decoded(read_bytes(view, call, via, may_poll), view.dtype)


def read_input(view: View, via: AccessRoute = "tensor", times: int = 1) -> None:
    """A read whose value the front end has already. It may be part of a repeat or a template."""
    active().nodes.append(ScalarWork(Pipe.SCALAR, "access", where(), times, reads=view, via=via))


def peek(view: View, call: str) -> "Array":
    """What `view` holds at this point, in any buffer, with no access recorded."""
    values: Array = _formats().decode(_codes(active(), view, where(), call), view.dtype)
    return values


def peek_bytes(view: View, call: str) -> bytes:
    """What Scalar would read in `view` at this point, with no access recorded."""
    _check_reach(core := active(), view, call)
    return _codes(core, view, where(), call).tobytes()


def _encoded(value: float, dtype: DType) -> bytes:
    if dtype.integer and isinstance(value, int):
        return (int(value) & (1 << dtype.bits) - 1).to_bytes(dtype.bytes_of(1), "little")
    if dtype is FLOAT32 and isinstance(value, float) and abs(value) < 3e38:
        return pack("f", value)
    import numpy as np

    return bytes(_formats().encode(np.asarray([value]), dtype).tobytes())


def write_bytes(view: View, data: bytes, via: AccessRoute = "tensor", times: int = 1) -> None:
    """Have Scalar store the codes of one row, in so many accesses."""
    core = active()
    _check_reach(core, view, "set_value")
    core.nodes.append(ScalarWork(Pipe.SCALAR, "access", where(), times, writes=view, data=data, via=via))


def write_value(view: View, value: float, via: AccessRoute = "tensor") -> None:
    """Have Scalar store one element."""
    write_bytes(view, _encoded(value, view.dtype), via)


def update_value(view: View, change: Callable[[Any], Any], call: str) -> Any:
    """Replace an element of global memory by `change` of it, at one go, and return what it was.

    The blocks take turns at these, and each follows the one before it on the same element.
    """
    core, line = active(), where()
    catch_up(core, None, call)
    launch, preview = core.launch, core.launch.preview
    assert preview
    launch.state(BlockTurns).suspend(lambda: True, Patience.OPTIONAL)
    note_polling(line)
    while unseen := preview.unseen(core.stream, [(view, view.address)]):
        wait_for(core, unseen[-1:], line)
    data = read_bytes(view, call, "uncached", may_poll=False)
    (old,) = _decoded(data, view.dtype)
    if (new := _encoded(change(old), view.dtype)) != data:
        write_bytes(view, new, "uncached")
    else:
        watch_for_polling(core, cast(ScalarWork, core.nodes[-1]), view.address)
    return old


def clean_cache(lines: View | Literal["all"]) -> None:
    """Write back and drop the line of Scalar's data cache that holds the start of a view, or every line."""
    active().nodes.append(ScalarWork(Pipe.SCALAR, "access", where(), cleans=lines))
