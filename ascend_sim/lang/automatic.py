"""Tensors that are placed with no queue or TBuf: by pyasc's compiler, or one after another."""

from collections.abc import Hashable
from enum import Enum

from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.tensors import LocalTensor, Origin, TPosition
from ascend_sim.lang.tpipe import get_tpipe_ptr, reserved_bytes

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
