"""What pyasc's compiler does for a kernel that asks: place its tensors in UB, and put in the flags between pipes."""

from collections import defaultdict
from collections.abc import Hashable
from enum import Enum

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType
from ascend_sim.hardware.units import Pipe, Space, ceil_div, round_up
from ascend_sim.isa.instructions import Barrier, Flag, FlagKind, SetFlag, WaitFlag, accesses
from ascend_sim.isa.program import Body, Call, Node, Repeat
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.queues import get_tpipe_ptr, reserved_bytes
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.tensors import LocalTensor, Origin, TPosition

_UB_PIPES = (Pipe.SCALAR, Pipe.MTE2, Pipe.VECTOR, Pipe.MTE3)

Hardware = Enum("Hardware", "GM UB L1 L0A L0B L0C BIAS FIXBUF")


class _Placed(dict[Hashable, int]):
    """The addresses that a block's automatic tensors have been given."""


def automatic_tensor(site: Hashable, dtype: DType, elements: int) -> LocalTensor:
    """A tensor in UB. Each `site`, a place in the source, gets one buffer, which every round of a loop uses again."""
    core, size = active(), round_up(dtype.bytes_of(elements), BLOCK_BYTES)
    placed, name = core.state(_Placed), f"LocalTensorAuto of line {where()[1]}"
    if (site, size) not in placed:
        (placed[site, size],) = get_tpipe_ptr().reserve(Space.UB, name, 1, size)
    tensor = LocalTensor(dtype, Space.UB, placed[site, size], elements)
    tensor.origin = Origin(TPosition.VECCALC, name, tensor.address + size)
    core.launch.wants_sync = True
    return tensor


class LocalMemAllocator:
    """Places tensors one after another from address 0, with no TPipe and no synchronisation."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self._address = 0

    def get_cur_addr(self) -> int:
        """Where the next tensor will start, in bytes."""
        return self._address

    def alloc(self, pos: TPosition, data_type: DType, tile_size: int) -> LocalTensor:
        """The next `tile_size` elements."""
        tensor = LocalTensor(data_type, pos, self._address, tile_size)
        self._address += reserved_bytes(tensor.space, tensor.size_bytes)
        return tensor


def _blocks(views: list[View]) -> int:
    """A bit for each block of UB between the views' ends."""
    bits = 0
    for view in views:
        if view.space is Space.UB and view.owner == OWN_CORE:
            first = max(0, view.address) // BLOCK_BYTES
            last = min(ceil_div(view.address + view.span_bytes, BLOCK_BYTES), 1 << 20)
            bits |= (1 << max(0, last - first)) - 1 << first
    return bits


def _touches_ub(nodes: list[Node]) -> bool:
    return any(
        _touches_ub(node.body.nodes) if isinstance(node, Call | Repeat) else any(map(_blocks, accesses(node)))
        for node in nodes
    )


def with_sync(nodes: list[Node]) -> list[Node]:
    """`nodes`, with a flag before each instruction that meets another pipe's earlier work in UB."""
    synced: list[Node] = []
    # What each pipe has read and written since another last waited for it.
    read: dict[tuple[Pipe, Pipe], int] = defaultdict(int)
    written: dict[tuple[Pipe, Pipe], int] = defaultdict(int)
    for node in nodes:
        if isinstance(node, Call | Repeat):
            if _touches_ub(node.body.nodes):
                drain = Barrier(Pipe.SCALAR, node.where)
                synced.append(drain)
                node = replace(node, body=Body([*with_sync(node.body.nodes), drain]))
            synced.append(node)
            continue
        reads, writes = map(_blocks, accesses(node))
        for other in _UB_PIPES if reads or writes else ():
            pair = other, node.pipe
            if other is node.pipe:
                if other is Pipe.MTE2 and written[pair] & writes:
                    synced.append(Barrier(other, node.where))
                    written[pair] = 0
            elif written[pair] & (reads | writes) or read[pair] & writes:
                flag = Flag(other, node.pipe, -1, FlagKind.QUEUE, "inserted flag")
                synced += SetFlag(other, flag, node.where), WaitFlag(node.pipe, flag, node.where)
                read[pair] = written[pair] = 0
            read[node.pipe, other] |= reads
            written[node.pipe, other] |= writes
        synced.append(node)
    return synced
