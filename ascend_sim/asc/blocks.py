"""The block of a launch whose body is being recorded."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.program import Core
from ascend_sim.lang.recorder import CoreRecorder, active

Mode = Literal["vector", "cube", "matmul_mix", "both"]
"""Where the body runs: on vector cores; on cube cores; on vector cores served by cube cores; on both kinds."""


class NeedsCube(Exception):
    """A kernel taken for vector-only turns out to use Matmul, and is recorded again."""


@dataclass
class KernelBlock:
    mode: Mode
    index: int
    count: int
    _server: CoreRecorder | None = None

    def server(self) -> CoreRecorder:
        """The core that carries out this block's Matmul calls: itself, or in MIX mode its cube core."""
        own = active()
        if own.core.kind is not CoreKind.VECTOR:
            return own
        if self.mode == "vector":
            raise NeedsCube
        if self._server is None:
            self._server = own.launch.start(Core(CoreKind.CUBE, own.core.group), client=own.core.sub)
        return self._server


current_block: ContextVar[KernelBlock] = ContextVar("block")


def get_block_idx() -> int:
    return current_block.get().index


def get_block_num() -> int:
    return current_block.get().count


def get_sub_block_idx() -> int:
    return active().core.sub


def ascend_is_aic() -> bool:
    return active().core.kind is not CoreKind.VECTOR


def ascend_is_aiv() -> bool:
    return active().core.kind is not CoreKind.CUBE
