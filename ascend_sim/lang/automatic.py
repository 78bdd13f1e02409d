"""What pyasc's compiler does for a kernel that asks: place its tensors in UB, and put in the flags between pipes."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from math import prod
from traceback import walk_stack

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType
from ascend_sim.hardware.units import Pipe, Space, ceil_div, round_up
from ascend_sim.isa.instructions import Barrier, Flag, FlagKind, SetFlag, WaitFlag, accesses
from ascend_sim.isa.program import Body, Call, Node, Repeat
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.queues import START_ALIGN_BYTES, get_tpipe_ptr
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.tensors import LocalTensor, Origin, TPosition

_UB_PIPES = (Pipe.SCALAR, Pipe.MTE2, Pipe.VECTOR, Pipe.MTE3)

Hardware = Enum("Hardware", "GM UB L1 L0A L0B L0C BIAS FIXBUF")


class LocalTensorAuto(LocalTensor):
    """Each place in the source gets one buffer, which every round of a loop uses again."""

    __slots__ = ()

    def __init__(self, dtype: DType, shape: int | Iterable[int]) -> None:
        core, elements = active(), prod(shape) if isinstance(shape, Iterable) else shape
        size = round_up(dtype.bytes_of(elements), BLOCK_BYTES)
        site = size, *((frame.f_code, frame.f_lasti) for frame, _ in walk_stack(sys._getframe(1)))
        name = f"LocalTensorAuto of line {where()[1]}"
        if site not in core.kept:
            (core.kept[site],) = get_tpipe_ptr().reserve(Space.UB, name, 1, size)
        super().__init__(dtype, Space.UB, core.kept[site], elements)
        self.origin = Origin(TPosition.VECCALC, name, self.address + size)
        core.launch.wants_sync = True


class LocalMemAllocator:
    """Places tensors one after another from address 0, with no TPipe and no synchronisation."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self._address = 0

    def get_cur_addr(self) -> int:
        return self._address

    def alloc(self, pos: TPosition, data_type: DType, tile_size: int) -> LocalTensor:
        tensor = LocalTensor(data_type, pos, self._address, tile_size)
        self._address += round_up(tensor.size_bytes, START_ALIGN_BYTES.get(tensor.space, BLOCK_BYTES))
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
