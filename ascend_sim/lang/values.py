"""Scalar's reads and writes of single elements."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import ScalarWork
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Node
from ascend_sim.isa.view import View
from ascend_sim.lang.recorder import active, fault, unsupported, where, wrong_core

if TYPE_CHECKING:
    from ascend_sim.numerics.formats import Array

POLLING_READS = 20_000
"""A loop that reads the same value this often, with nothing else changing, is waiting for another core."""


@dataclass
class _BetweenReads:
    """What a core recorded from one read to the next from the same place."""

    end: int
    nodes: list[Node] = field(default_factory=list)
    repeats: int = 0


class _LatestReads(dict[Where, _BetweenReads]):
    """A block's, by the place of the read."""


def _check_reach(view: View, call: str) -> None:
    if view.space not in (Space.GM, Space.UB):
        fault("no_path", f"{call} reaches global memory and UB, and this tensor is in {view.space.upper()}")
    if view.space is Space.UB and active().core.kind is CoreKind.CUBE:
        wrong_core("UB")
    if view.dtype.bits < 8:
        unsupported(f"{call} on {view.dtype}")


def read_values(view: View, call: str) -> list[Any]:
    """The values that this core's instructions so far leave in `view`. The run checks that it finds the same."""
    from ascend_sim.numerics.formats import decode

    core = active()
    _check_reach(view, call)
    if core.scope is not None or core.launch.preview is None:
        unsupported(f"{call} inside repeat or template")
    access = ScalarWork(Pipe.SCALAR, "access", where(), reads=view)
    codes = core.launch.preview.codes(core.stream, access)
    access = ScalarWork(Pipe.SCALAR, "access", access.where, reads=view, data=codes.tobytes())
    core.nodes.append(access)
    rounds = core.state(_LatestReads)
    last = rounds.get(access.where) or _BetweenReads(len(core.nodes))
    nodes = core.nodes[last.end :]
    rounds[access.where] = _BetweenReads(len(core.nodes), nodes, last.repeats + 1 if nodes == last.nodes else 0)
    if last.repeats == POLLING_READS:
        unsupported(f"polling memory with {call}")
    return list(decode(codes, view.dtype).ravel().tolist())


def peek_values(view: View, call: str) -> "Array | None":
    """What `view` will hold, with no access recorded. None inside a repeat or a template."""
    from ascend_sim.numerics.formats import decode

    core = active()
    if core.scope is not None or core.launch.preview is None:
        return None
    access = ScalarWork(Pipe.SCALAR, "access", where(), reads=view)
    return decode(core.launch.preview.codes(core.stream, access), view.dtype)


def write_value(view: View, value: float) -> None:
    """Have Scalar store one element."""
    import numpy as np

    from ascend_sim.numerics.formats import encode

    _check_reach(view, "set_value")
    data = encode(np.asarray([value]), view.dtype).tobytes()
    active().nodes.append(ScalarWork(Pipe.SCALAR, "access", where(), writes=view, data=data))
