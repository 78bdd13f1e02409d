"""Turning many occurrences of one fault into one finding, at the user's line."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.hazards.clocks import PipeLane
from ascend_sim.isa.findings import Finding, Party
from ascend_sim.isa.location import Where, as_chain, place
from ascend_sim.isa.program import Body, Call, Core, Repeat, census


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
        called = f", called from {place(chain.callers[0])}" if chain.callers else ""
        return f"{place(self.where)} (round {self.round}{inside}{called})"


def site(lane: PipeLane, tick: int) -> Site:
    """Looks the instruction up in its stream, so that a clean run pays nothing for keeping track."""

    @cache
    def runs_in(body: Body) -> Counter[Hashable]:
        runs: Counter[Hashable] = Counter()
        for instruction, times in census(body.nodes):
            if instruction.pipe is lane.pipe:
                runs[instruction.where, type(instruction)] += times
        return runs

    rounds: Counter[Hashable] = Counter()
    passed: Counter[Body] = Counter()
    nodes = iter(lane.stream.nodes)
    while True:
        if isinstance(node := next(nodes), Call | Repeat):
            length = runs_in(node.body).total()
            whole = min(node.count, (tick - 1) // length) if length else node.count
            passed[node.body] += whole
            tick -= whole * length
            if whole < node.count:
                nodes = iter(node.body.nodes)
        elif node.pipe is lane.pipe:
            key = node.where, type(node)
            if not (tick := tick - 1):
                before = rounds[key] + sum(times * runs_in(body)[key] for body, times in passed.items())
                return Site(node.where, before)
            rounds[key] += 1


@dataclass(eq=False)
class Fault:
    code: str
    severity: Literal["error", "warning"]
    where: Where
    message: str
    parties: tuple[Party, ...] = ()
    counts: Counter[Core] = field(default_factory=Counter)
    doubt: bool = False
    """Only the data can tell whether it is a fault."""
    pipes: tuple[Pipe, Pipe] | None = None
    """Of a race within one core: the pipe that is to go first, and the one that is to wait."""

    def finding(self) -> Finding:
        total = self.counts.total()
        cores = f" on {len(self.counts)} cores" if len(self.counts) > 1 else ""
        count = f" ({total:,} times{cores})" if total > 1 else ""
        return Finding.at(self.where, self.code, self.severity, self.message + count, *self.parties)


@dataclass
class Tally:
    faults: dict[tuple[str, Hashable], Fault] = field(default_factory=dict)
    log: Counter[Fault] | None = None
    """If there is one, it counts each occurrence too."""

    def add(
        self,
        code: str,
        key: Hashable,
        core: Core,
        explain: Callable[[], tuple[Where, str] | tuple[Where, str, tuple[Party, ...]]],
        severity: Literal["error", "warning"] = "error",
    ) -> Fault:
        """Count one occurrence. Only the first with each code and key is explained."""
        if (fault := self.faults.get((code, key))) is None:
            fault = self.faults[code, key] = Fault(code, severity, *explain())
        fault.counts[core] += 1
        if self.log is not None:
            self.log[fault] += 1
        return fault
