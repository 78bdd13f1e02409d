"""Turning many occurrences of one fault into one finding, at the user's line."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal, NamedTuple

from ascend_sim.hazards.clocks import PipeLane
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Instruction
from ascend_sim.isa.location import Where, as_chain, called_from, place
from ascend_sim.isa.program import Call, Core, Node, Repeat


def byte_range(start: int, end: int) -> str:
    return f"bytes {start:,} to {end:,}"


class Site(NamedTuple):
    """One run of an instruction, as its author knows it."""

    where: Where
    round: int
    """How often its pipe ran it before."""

    def __str__(self) -> str:
        chain = as_chain(self.where)
        inside = f", inside {place(chain.inside[0])}" if chain.inside else ""
        called = f", called from {place(chain.callers[-1])}" if chain.callers else ""
        return f"{place(self.where)} (round {self.round}{inside}{called})"


def _with_calls(nodes: list[Node], calls: tuple[Where, ...]) -> Iterator[tuple[Instruction, tuple[Where, ...]]]:
    """Each instruction in turn, with the calls of the templates that hold it, outwards."""
    for node in nodes:
        if isinstance(node, Call | Repeat):
            inner = (node.where, *calls) if isinstance(node, Call) and not node.folded else calls
            for _ in range(node.count):
                yield from _with_calls(node.body.nodes, inner)
        else:
            yield node, calls


def site(lane: PipeLane, tick: int) -> Site:
    """Reads the stream again, so that a clean run pays nothing for keeping track."""
    rounds: Counter[tuple[Where, type]] = Counter()
    for instruction, calls in _with_calls(lane.stream.nodes, ()):
        if instruction.pipe is lane.pipe:
            key = instruction.where, type(instruction)
            if not (tick := tick - 1):
                return Site(reduce(called_from, calls, instruction.where), rounds[key])
            rounds[key] += 1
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
        return Finding.at(fault.where, code, fault.severity, fault.message + count)

    def findings(self) -> list[Finding]:
        return [self.finding(*key) for key in self._faults]
