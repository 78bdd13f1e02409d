"""What a wait is for: its flag, and the cores, pipes and lines that set that flag."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.instructions import CrossSet, CrossWait, Flag, Instruction, Scope, SetFlag, WaitFlag
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Body, Call, Core, Node, Program, Repeat

_CrossCall = CrossSet | CrossWait


class Awaited(NamedTuple):
    flag: str
    pipe: str
    """The key of the pipe that sets it, or `all pipes`."""
    core: str
    """Whose pipe that is, if it is another core's."""
    lines: frozenset[Where]


def _whose(core: Core, wait: CrossWait) -> str:
    if wait.flag.partner:
        return str(Core(*wait.flag.partner))
    match wait.flag.scope:
        case Scope.EVERY:
            return "all cores"
        case Scope.SAME_KIND:
            return "all cores" if core.kind is CoreKind.COUPLED else f"all {core.kind} cores"
        case Scope.SIBLINGS:
            return "both vector cores"
    if core.kind is CoreKind.VECTOR:
        return "its cube core"
    return "its vector cores" if wait.flag.scope is Scope.GROUP else f"its vector core {wait.flag.sub}"


class Setters:
    """A flag inside a core gets every line that sets it. A cross-core wait gets only the sets that it takes."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._in_body: dict[Body, list[_CrossCall]] = {}
        self._of_core: dict[Core, list[_CrossCall]] = {}
        self._known: dict[tuple[CoreKind, Instruction], Awaited] = {}

    def awaited(self, core: Core, wait: Instruction) -> Awaited:
        """The first core of a kind to ask stands for the others."""
        if (known := self._known.get((core.kind, wait))) is None:
            known = self._known[core.kind, wait] = self._find(core, wait)
        return known

    def _find(self, core: Core, wait: Instruction) -> Awaited:
        if isinstance(wait, WaitFlag):
            lines = frozenset(each.where for each in self._sets[core.kind, wait.flag])
            return Awaited(str(wait.flag), wait.flag.source.key, "", lines)
        if not isinstance(wait, CrossWait):
            return Awaited(getattr(wait, "label", "") or "barrier", "all pipes", "", frozenset())
        senders = self._program.partners(core, wait.flag)
        sets = {each for kind in {sender.kind for sender in senders} for each in self._sets[kind, wait.flag.id]}
        if len({(each.pipe, each.where) for each in sets}) > 1:
            sets = sets & set(self._taken(core, wait, senders)) or sets
        pipes = {each.pipe.key for each in sets}
        pipe = pipes.pop() if len(pipes) == 1 else "all pipes"
        return Awaited(str(wait.flag), pipe, _whose(core, wait), frozenset(each.where for each in sets))

    @cached_property
    def _sets(self) -> defaultdict[tuple[CoreKind, Flag | int], set[SetFlag | CrossSet]]:
        sets: defaultdict[tuple[CoreKind, Flag | int], set[SetFlag | CrossSet]] = defaultdict(set)
        for kind in {core.kind for core in self._program.cores}:
            for each, _ in self._program.on(kind).census():
                if type(each) is SetFlag:
                    sets[kind, each.flag].add(each)
                elif type(each) is CrossSet:
                    sets[kind, each.flag.id].add(each)
        return sets

    def _taken(self, core: Core, wait: CrossWait, senders: list[Core]) -> Iterator[_CrossCall]:
        """Between two cores, the n-th wait for an id takes the n-th set."""
        for sender in {each.kind: each for each in senders}.values():
            waits = self._between(core, sender, CrossWait, wait.flag.id)
            sets = self._between(sender, core, CrossSet, wait.flag.id)
            yield from (taken for each, taken in zip(waits, sets) if each == wait)

    def _between(self, core: Core, other: Core, kind: type[_CrossCall], number: int) -> list[_CrossCall]:
        if (signals := self._of_core.get(core)) is None:
            nodes = [node for stream in self._program.streams if stream.core == core for node in stream.nodes]
            signals = self._of_core[core] = self._signals(nodes)
        flags = {each.flag for each in signals}
        joining = {flag for flag in flags if flag.id == number and other in self._program.partners(core, flag)}
        return [each for each in signals if type(each) is kind and each.flag in joining]

    def _signals(self, nodes: list[Node]) -> list[_CrossCall]:
        signals: list[_CrossCall] = []
        for node in nodes:
            if isinstance(node, Call | Repeat):
                if (inner := self._in_body.get(node.body)) is None:
                    inner = self._in_body[node.body] = self._signals(node.body.nodes)
                signals += inner * node.count
            elif isinstance(node, _CrossCall):
                signals.append(node)
        return signals
