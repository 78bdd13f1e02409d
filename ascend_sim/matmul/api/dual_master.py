"""MixDualMaster: both kinds of core run the kernel, and meet at flags in place of messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.blocks import current_block
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Tensor

_START = CrossFlag(9, Scope.GROUP)
"""The vendor's id, so a kernel that uses it too collides as on the chip."""


class _Objects:
    count = 0


class DualMaster:
    """One Matmul object's flags, on either kind of core."""

    def __init__(self) -> None:
        objects = active().state(_Objects)
        self._done = CrossFlag(objects.count, Scope.GROUP)
        objects.count += 1
        self.on_vector = active().core.kind is CoreKind.VECTOR

    @staticmethod
    def of_this_block() -> "DualMaster | None":
        """None unless both kinds of core run the kernel."""
        return DualMaster() if current_block.get().mode == "both" and not active().chip.coupled else None

    @contextmanager
    def product(self, target: Tensor, sync: bool, awaited: bool) -> Iterator[bool]:
        """Around an IterateAll. Yields whether this core is the one to multiply."""
        if target.space is not Space.GM:
            fault("unsupported", "enable_mix_dual_master with C in UB is not modelled; write C to GM")
        if self.on_vector:
            signal(_START, Pipe.MTE3)
            yield False
            if sync:
                self.await_product()
        else:
            await_signal(_START)
            yield True
            if sync or awaited:
                signal(self._done, Pipe.FIXPIPE)

    def await_product(self) -> None:
        if self.on_vector:
            await_signal(self._done)
