"""Scalar's reads and writes of single elements, and its data cache."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import ScalarWork
from ascend_sim.isa.location import Where
from ascend_sim.isa.view import View
from ascend_sim.lang.polling import wait_for, watch_for_polling
from ascend_sim.lang.recorder import CoreRecorder, active, fault, unsupported, where, wrong_core
from ascend_sim.lang.turns import BlockTurns, Patience

if TYPE_CHECKING:
    from ascend_sim.numerics.formats import Array

AccessRoute = Literal["tensor", "pointer", "uncached"]
"""As `ScalarWork.via`."""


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


def read_values(view: View, call: str, via: AccessRoute = "tensor") -> list[Any]:
    """Have Scalar read `view`, as this core's instructions and those that it has waited for leave it."""
    core, line = active(), where()
    _check_reach(core, view, call)
    codes = _codes(core, view, line, call)
    core.nodes.append(read := ScalarWork(Pipe.SCALAR, "access", line, reads=view, data=codes.tobytes(), via=via))
    watch_for_polling(core, read, view.address)
    values: list[Any] = _formats().decode(codes, view.dtype).ravel().tolist()
    return values


def peek(view: View, call: str) -> "Array":
    """What `view` holds at this point, in any buffer, with no access recorded."""
    values: Array = _formats().decode(_codes(active(), view, where(), call), view.dtype)
    return values


def peek_values(view: View, call: str) -> "Array | None":
    """As `peek`, but None inside a repeat or a template."""
    core = active()
    return None if core.scope is not None or core.launch.preview is None else peek(view, call)


def _encoded(value: float, view: View) -> bytes:
    import numpy as np

    return bytes(_formats().encode(np.asarray([value]), view.dtype).tobytes())


def write_value(view: View, value: float, via: AccessRoute = "tensor") -> None:
    """Have Scalar store one element."""
    core = active()
    _check_reach(core, view, "set_value")
    core.nodes.append(ScalarWork(Pipe.SCALAR, "access", where(), writes=view, data=_encoded(value, view), via=via))


def update_value(view: View, change: Callable[[Any], Any], call: str) -> Any:
    """Replace an element of global memory by `change` of it, at one go, and return what it was.

    The blocks take turns at these, and each follows the one before it on the same element.
    """
    core, line = active(), where()
    catch_up(core, None, call)
    launch, preview = core.launch, core.launch.preview
    assert preview
    launch.state(BlockTurns).suspend(lambda: True, Patience.OPTIONAL)
    launch.program.polls |= {line}
    while unseen := preview.unseen(core.stream, [(view, view.address)]):
        wait_for(core, unseen[-1:], line)
    codes = _codes(core, view, line, call)
    old = _formats().decode(codes, view.dtype).item()
    core.nodes.append(read := ScalarWork(Pipe.SCALAR, "access", line, reads=view, data=codes.tobytes(), via="uncached"))
    if (data := _encoded(change(old), view)) == read.data:
        watch_for_polling(core, read, view.address)
    else:
        core.nodes.append(ScalarWork(Pipe.SCALAR, "access", line, writes=view, data=data, via="uncached"))
    return old


def clean_cache(lines: View | Literal["all"]) -> None:
    """Write back and drop the line of Scalar's data cache that holds the start of a view, or every line."""
    active().nodes.append(ScalarWork(Pipe.SCALAR, "access", where(), cleans=lines))
