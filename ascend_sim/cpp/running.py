"""The launches that a host has not waited for, which on the chip may still be running."""

from ascend_sim.isa.stores import StoredTensors
from ascend_sim.runner.result import Result


class RunningLaunches:
    """What a launch stores to is worked out once, and only if the host copies before it waits."""

    def __init__(self) -> None:
        self._unread: list[Result] = []
        self._stores: dict[int, tuple[Result, str]] = {}

    def add(self, result: Result) -> None:
        self._unread.append(result)

    def clear(self) -> None:
        self._unread.clear()
        self._stores.clear()

    def storing_to(self, address: int) -> tuple[Result, str] | None:
        """The latest that stores to the allocation at `address`, with its name for it."""
        for result in self._unread:
            self._stores |= {each.address: (result, each.name) for each in StoredTensors(result.program).anywhere()}
        self._unread.clear()
        return self._stores.get(address)
