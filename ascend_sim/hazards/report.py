"""Turning many occurrences of one fault into one finding, at the user's line."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from os import sep
from pathlib import Path
from typing import Literal, NamedTuple

from ascend_sim.hazards.clocks import Lane
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Instruction, Where
from ascend_sim.isa.program import Call, Core, Node, Repeat

_PACKAGE = f"{Path(__file__).parents[1]}{sep}"


def place(where: Where) -> str:
    return f"{Path(where[0]).name}:{where[1]}"


def byte_range(start: int, end: int) -> str:
    return f"bytes {start:,} to {end:,}"


class Site(NamedTuple):
    """One run of an instruction, as its author knows it."""

    where: Where
    """The user's line, if there is one."""
    context: str
    """The line inside the built-in Matmul, or the call of the template that holds `where`."""
    round: int
    """How often its pipe ran that line before."""

    def __str__(self) -> str:
        return f"{place(self.where)} (round {self.round}{self.context})"


def _with_callers(nodes: list[Node], callers: tuple[Where, ...]) -> Iterator[tuple[Instruction, tuple[Where, ...]]]:
    for node in nodes:
        if isinstance(node, Call | Repeat):
            for _ in range(node.count):
                yield from _with_callers(node.body.nodes, (node.where, *callers) if isinstance(node, Call) else callers)
        else:
            yield node, callers


def site(lane: Lane, tick: int) -> Site:
    """Reads the stream again, so that a clean run pays nothing for keeping track."""
    rounds: dict[tuple[Where, type], int] = {}
    for instruction, callers in _with_callers(lane.stream.nodes, ()):
        if instruction.pipe is lane.pipe:
            inner = instruction.where
            key = inner, type(instruction)
            rounds[key] = rounds.get(key, -1) + 1
            if not (tick := tick - 1):
                own = [each for each in (inner, *callers) if not each[0].startswith(_PACKAGE)] or [inner]
                context = f", inside {place(inner)}" * (own[0] != inner)
                context += f", called from {place(own[-1])}" * (own[-1] != own[0])
                return Site(own[0], context, rounds[key])
    raise AssertionError("a tick beyond the end of its stream")


@dataclass
class _Fault:
    code: str
    severity: Literal["error", "warning"]
    where: Where
    message: str
    count: int = 0
    cores: set[Core] = field(default_factory=set)


class Tally:
    def __init__(self) -> None:
        self._faults: dict[tuple[str, Hashable], _Fault] = {}

    def add(
        self,
        code: str,
        key: Hashable,
        core: Core,
        explain: Callable[[], tuple[Where, str]],
        severity: Literal["error", "warning"] = "error",
    ) -> None:
        """Count one occurrence. Only the first with each code and key is explained."""
        if (fault := self._faults.get((code, key))) is None:
            fault = self._faults[code, key] = _Fault(code, severity, *explain())
        fault.count += 1
        fault.cores.add(core)

    def finding(self, code: str, key: Hashable) -> Finding:
        fault = self._faults[code, key]
        cores = f" on {len(fault.cores)} cores" if len(fault.cores) > 1 else ""
        count = f" ({fault.count:,} times{cores})" if fault.count > 1 else ""
        return Finding(code, fault.severity, fault.message + count, *fault.where)

    def findings(self) -> list[Finding]:
        return [self.finding(*key) for key in self._faults]
