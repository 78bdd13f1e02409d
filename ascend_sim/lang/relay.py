"""Copies into L1 that a vector core has no path for. It asks its cube core for them, in a Matmul message."""

from collections.abc import Callable
from typing import Protocol

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import active
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import GlobalTensor

_WORKSPACES = 4
"""A vector core takes them in turn, as the vendor's client does."""


class MessageSender(Protocol):
    """A Matmul object's connection to its cube core."""

    def workspace(self, operand: str) -> int: ...
    def send(self, work: Callable[[], None], reply: bool = True) -> None: ...
    def settle(self) -> None: ...


class CubeRelay:
    """A block's way to its cube core, which it has once it has made a Matmul object."""

    def __init__(self) -> None:
        self.client: MessageSender | None = None
        self._staged = 0

    def _connected(self) -> MessageSender:
        if self.client is None:
            message = f"on {active().chip.soc} this copy from UB to L1 goes through the workspace of a Matmul object"
            fault("no_path", f"{message}; call register_matmul before it")
        return self.client

    def workspace(self, dtype: DType) -> GlobalTensor:
        """Global memory to store a part of UB in, once the cube core is done with what it held."""
        client, (rounds, number) = self._connected(), divmod(self._staged, _WORKSPACES)
        self._staged += 1
        if rounds and not number:
            client.settle()
        order(Pipe.VECTOR, Pipe.MTE3)
        return GlobalTensor(client.workspace(f"TSCM {number}"), dtype)

    def ask(self, load: Callable[[], None]) -> None:
        """Have the cube core load L1, after its earlier products have read it and before its later ones do."""

        def work() -> None:
            order(Pipe.MTE1, Pipe.MTE2)
            load()
            order(Pipe.MTE2, Pipe.MTE1)

        self._connected().send(work, reply=False)
