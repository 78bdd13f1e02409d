"""The vector unit's result registers.

Filling them at every call would double its instructions. So a kernel that reads one has it filled just then, from
the operands of the last instruction that would have.
"""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import Instruction, Vector, accesses
from ascend_sim.isa.program import Call, Node, Repeat
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault, unsupported
from ascend_sim.lang.recorder import active
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import read_values
from ascend_sim.lang.vector_rules import need_vector_unit

COMPARE_MASK_BYTES = 16


def compare_mask(dtype: DType) -> Tensor:
    return Tensor(Space.REGISTERS, 0, dtype)


def result_register(dtype: DType) -> Tensor:
    return Tensor(Space.REGISTERS, 2 * COMPARE_MASK_BYTES, dtype)


def _backwards(nodes: Sequence[Node]) -> Iterator[Instruction]:
    for node in reversed(nodes):
        if isinstance(node, Call | Repeat):
            yield from _backwards(node.body.nodes)
        else:
            yield node


def last_of(ops: Container[str], call: str, after: str) -> tuple[Vector, list[View]]:
    """The core's last instruction among `ops`, and what has been written since."""
    need_vector_unit()
    core = active()
    if core.scope is not None:
        unsupported(f"{call} inside repeat or template")
    written: list[View] = []
    for each in _backwards(core.nodes):
        if type(each) is Vector and each.op in ops and each.dst.space is Space.UB:
            return each, written
        written += accesses(each)[1]
    fault("uninitialized", f"{call} reads a register that nothing has set; call it after {after}")


def check_intact(call: str, views: Sequence[View], written: Sequence[View]) -> None:
    if any(view.overlaps(other) for view in views for other in written):
        unsupported(f"{call} after the tensors of the call that it tells of were overwritten")


def read_result(view: View, call: str) -> list[Any]:
    """Scalar waits for the vector unit, and reads."""
    order(Pipe.VECTOR, Pipe.SCALAR)
    values = read_values(view, call)
    order(Pipe.SCALAR, Pipe.VECTOR)
    return values
