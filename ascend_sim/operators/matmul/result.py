"""What an operator's result has beyond a kernel's."""

from collections import Counter
from functools import cached_property
from typing import Any

import msgspec

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import Mmad
from ascend_sim.isa.program import Core, Program
from ascend_sim.runner.result import Result

_WORKSPACES = ("workspace", "slots", "repacked", "weights")


class CoreLoad(msgspec.Struct, frozen=True):
    core: int
    mmads: int = 0
    macs: int = 0
    cube_us: float = 0.0
    end_us: float = 0.0


class OperatorResult(Result):
    @property
    def workspace_size(self) -> int:
        """Bytes of global memory that the launch needs besides its inputs and C."""
        return sum(each.size_bytes for each in self.program.allocations if each.name in _WORKSPACES)

    @cached_property
    def core_load(self) -> list[CoreLoad]:
        """One for each cube core of the chip, idle ones included."""
        chip, runs = self.hardware, self.timeline.runs if self.timeline else {}
        mmads: Counter[Core] = Counter()
        macs: Counter[Core] = Counter()
        for stream in self.program.streams:
            for each, times in Program([stream]).census() if stream.core.kind is chip.cube_kind else ():
                if isinstance(each, Mmad):
                    mmads[stream.core] += times
                    macs[stream.core] += times * each.a.rows * each.b.rows * each.a.cols
        loads = [CoreLoad(index) for index in range(chip.cube_cores)]
        for core in mmads.keys() & runs.keys():
            spans = (round(chip.microseconds(cycles), 6) for cycles in (runs[core].busy[Pipe.CUBE], runs[core].end))
            loads[core.group] = CoreLoad(core.group, mmads[core], macs[core], *spans)
        return loads

    def as_dict(self) -> dict[str, Any]:
        loads = {"core_load": msgspec.to_builtins(self.core_load)} if self.scenario.groups else {}
        return super().as_dict() | {"workspace_size": self.workspace_size} | loads
