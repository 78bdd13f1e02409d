"""The block of a launch whose body is being recorded, and what it can ask about its place."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.program import Core
from ascend_sim.lang.recorder import OUTSIDE_A_KERNEL, CoreRecorder, active

Mode = Literal["vector", "cube", "matmul_mix", "both"]
"""Where the body runs: on vector cores; on cube cores; on vector cores served by cube cores; on both kinds."""


class NeedsCube(Exception):
    """A vector core turns out to use Matmul, so the kernel is recorded again with cube cores to serve it."""


@dataclass
class KernelBlock:
    """One run of a kernel's body, on one core."""

    mode: Mode
    index: int
    count: int
    ratio: int = 1
    """Vector cores that each cube core has in this launch."""
    _server: CoreRecorder | None = None

    def server(self) -> CoreRecorder:
        """The core that carries out this block's Matmul calls: itself, or in MIX mode its cube core."""
        own = active()
        if own.core.kind is not CoreKind.VECTOR:
            return own
        if self.mode != "matmul_mix":
            raise NeedsCube
        if self._server is None:
            self._server = own.launch.next_block(Core(CoreKind.CUBE, own.core.group), client=own.core.sub)
        return self._server


current_block: ContextVar[KernelBlock] = ContextVar("block")


def _block() -> KernelBlock:
    if (block := current_block.get(None)) is None:
        raise SimError(OUTSIDE_A_KERNEL)
    return block


def get_block_idx() -> int:
    """This block's number, from 0. The vector cores of a MIX kernel count on through all their cube cores."""
    return _block().index


def get_block_num() -> int:
    """The number of blocks that the kernel was launched with."""
    return _block().count


def get_sub_block_idx() -> int:
    """In a MIX kernel, which of its cube core's vector cores this is; otherwise 0."""
    return 0 if _block().mode == "vector" else active().core.sub


def get_task_ratio() -> int:
    """On a vector core of a MIX kernel, how many such cores share a cube core; otherwise 1."""
    return _block().ratio if active().core.kind is CoreKind.VECTOR else 1


def ascend_is_aic() -> bool:
    """Whether this core has a cube unit."""
    return active().core.kind is not CoreKind.VECTOR


def ascend_is_aiv() -> bool:
    """Whether this core has a vector unit."""
    return active().core.kind is not CoreKind.CUBE
