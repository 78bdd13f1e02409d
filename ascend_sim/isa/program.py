"""A recorded launch: one instruction stream per core, with its loops rolled."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import CrossFlag, Flag, Instruction, Move, Scope, Where
from ascend_sim.isa.view import CUBE_CORE, OWN_CORE

Bases = tuple[int, ...]
"""The global addresses that a body's views count from. Number 0 is always address 0."""
TOP_LEVEL: Bases = (0,)


class Body:
    """Instructions that are recorded once and run many times."""

    __slots__ = ("length", "nodes")

    def __init__(self, nodes: "list[Node]") -> None:
        self.nodes = nodes
        rolled = [node for node in nodes if type(node) is Call or type(node) is Repeat]
        self.length: int = len(nodes) + sum(node.count * node.body.length - 1 for node in rolled)
        """Instructions once unrolled."""


class Call(Struct, frozen=True, gc=False):
    """One run of a template. Base i of the body is the caller's base `parents[i]` plus `offsets[i]`."""

    body: Body
    parents: tuple[int, ...]
    offsets: tuple[int, ...]
    where: Where
    folded: bool = False
    """Folding made it, and no call in the source stands for it."""

    @property
    def count(self) -> int:
        return 1

    def rounds(self, bases: Bases) -> Iterator[Bases]:
        yield tuple([bases[parent] + offset for parent, offset in zip(self.parents, self.offsets)])


class Repeat(Struct, frozen=True, gc=False):
    """As a Call, `count` times, each base moving on by its stride."""

    body: Body
    parents: tuple[int, ...]
    offsets: tuple[int, ...]
    strides: tuple[int, ...]
    count: int
    where: Where

    def rounds(self, bases: Bases) -> Iterator[Bases]:
        first = [bases[parent] + offset for parent, offset in zip(self.parents, self.offsets)]
        for index in range(self.count):
            yield tuple([start + index * stride for start, stride in zip(first, self.strides)])


Node = Instruction | Call | Repeat


StraightRun = tuple[list[Instruction], Bases]
"""Instructions that follow each other and share their bases."""


def straight_runs(nodes: list[Node], bases: Bases = TOP_LEVEL) -> Iterator[StraightRun]:
    """`nodes` unrolled."""
    run: list[Instruction] = []
    for node in nodes:
        if type(node) is Call or type(node) is Repeat:
            if run:
                yield run, bases
                run = []
            for inner in node.rounds(bases):
                yield from straight_runs(node.body.nodes, inner)
        else:
            run.append(node)  # type: ignore[arg-type]
    if run:
        yield run, bases


def first_copies(nodes: list[Node], instructions: int) -> Iterator[tuple[Move, int]]:
    """The loads and stores among the first so many instructions, each with its address in global memory."""
    unrolled = ((each, bases) for run, bases in straight_runs(nodes) for each in run)
    for each, bases in islice(unrolled, instructions):
        if type(each) is Move and (view := each.global_view):
            yield each, bases[view.base] + view.address


def census(*streams: list[Node]) -> Iterator[tuple[Instruction, int]]:
    """Each recorded instruction with the number of times it runs, without unrolling."""
    level = Counter(map(Body, streams))
    while level:
        below: Counter[Body] = Counter()
        for body, times in level.items():
            for node in body.nodes:
                if isinstance(node, (Call, Repeat)):
                    below[node.body] += times * node.count
                else:
                    yield node, times
        level = below


class Allocation(Struct, frozen=True):
    """A tensor in global memory."""

    name: str
    address: int
    size_bytes: int
    dtype: DType
    warm: bool = False
    """It starts in L2, as far as it fits."""


class CachedLines(Struct, frozen=True):
    """Lines of a tensor that are in L2: `runs` of `length` bytes, `pitch` apart."""

    tensor: Allocation
    address: int
    runs: int
    length: int
    pitch: int
    dirty: bool


class Core(Struct, frozen=True, order=True, cache_hash=True):
    kind: CoreKind
    group: int
    """The cube core that it is or belongs to."""
    sub: int = 0

    def __str__(self) -> str:
        return f"vector {self.group}.{self.sub}" if self.kind is CoreKind.VECTOR else f"{self.kind} {self.group}"


class Placed(NamedTuple):
    """The buffers of one call of `init_buffer`."""

    space: Space
    name: str
    address: int
    buffers: int
    size_bytes: int
    where: Where

    @property
    def end(self) -> int:
        return self.address + self.buffers * self.size_bytes


@dataclass(eq=False)
class CoreStream:
    """What one core runs. In MIX mode a cube core has one stream per vector core that it serves.

    Those take turns in time, but have no order between them and keep their buffers apart.
    """

    core: Core
    nodes: list[Node] = field(default_factory=list)
    client: int = 0
    placed: dict[Placed, tuple[Flag, ...]] = field(default_factory=dict)
    """For a queue, the flag that frees its buffers in each block that the core runs."""

    def census(self) -> Iterator[tuple[Instruction, int]]:
        return census(self.nodes)


Channel = tuple[Core, Core, int]
"""Sender, receiver and id of a cross-core flag."""


class Reserved(NamedTuple):
    """The part of a local buffer that a queue or a TBuf holds."""

    space: str
    holder: str
    size_bytes: int


@dataclass(eq=False)
class Program:
    streams: list[CoreStream] = field(default_factory=list)
    allocations: list[Allocation] = field(default_factory=list)
    """Those that this launch may touch, in order of address."""
    l2: list[CachedLines] = field(default_factory=list)
    """What earlier launches left there, the least recently used first."""
    block_dim: int = 0
    """The blocks that are launched, where some have no work and so no stream. They still have to be started."""
    findings: list[Finding] = field(default_factory=list)
    """What was noticed while recording."""
    runs_despite: set[Finding] = field(default_factory=set)
    """Those of them after which the instructions still say what the chip does. Any other error stops the run."""
    buffer_use: dict[CoreKind, list[Reserved]] = field(default_factory=dict)
    """For the first core of each kind, from address 0 up."""
    auto_sync: bool = True
    """Dependent vector instructions keep their order with no barrier between them. Off, only a barrier orders them."""
    groups_apart: bool = False
    """Flags join only the cores of one group, which make their top-level calls together, the n-th with the n-th."""
    polls: frozenset[Where] = frozenset()
    """The lines at which cores poll global memory, or signal through it. What they do there races by design."""
    blank: frozenset[int] = frozenset()
    """The addresses of the tensors that neither the host nor an earlier launch has written any part of."""
    scratch: frozenset[int] = frozenset()
    """The addresses of the tensors that nothing reads once the launch has ended."""
    clears: frozenset[Where] = frozenset()
    """The lines at which a library call stores nothing but zeros. Cores may all clear the same bytes there."""
    granted: frozenset[Flag] = frozenset()
    """The event ids that the kernel has asked its TPipe for. On the chip those keep clear of the queues' ids."""

    @cached_property
    def cores(self) -> list[Core]:
        return list(dict.fromkeys(stream.core for stream in self.streams))

    @cached_property
    def length(self) -> int:
        return sum(Body(stream.nodes).length for stream in self.streams)

    def on(self, cores: Core | CoreKind) -> "Program":
        """Only the streams of one core, or of one kind of core, to be counted."""
        return Program([stream for stream in self.streams if cores in (stream.core, stream.core.kind)])

    def allocation_at(self, address: int) -> Allocation:
        """The tensor that starts last at or before `address`."""
        return self.allocations[max(0, bisect_right(self.allocations, address, key=lambda a: a.address) - 1)]

    def holder(self, stream: CoreStream, owner: int) -> CoreStream:
        """The stream whose local buffer a view with this `owner` lies in."""
        if owner == OWN_CORE:
            return stream
        kind, sub = (CoreKind.CUBE, 0) if owner == CUBE_CORE else (CoreKind.VECTOR, owner)
        streams = self._streams_of.get(Core(kind, stream.core.group, sub), [stream])
        return next((each for each in streams if each.client == stream.core.sub), streams[0])

    @cached_property
    def _streams_of(self) -> dict[Core, list[CoreStream]]:
        return {core: [stream for stream in self.streams if stream.core == core] for core in self.cores}

    def partners(self, core: Core, flag: CrossFlag) -> list[Core]:
        if flag.partner:
            return [Core(*flag.partner)]
        if flag.scope is Scope.EVERY:
            return self.cores
        if flag.scope is Scope.SAME_KIND:
            return [other for other in self.cores if other.kind is core.kind]
        group = [other for other in self.cores if other.group == core.group]
        if flag.scope is Scope.SIBLINGS:
            return [other for other in group if other.kind is core.kind]
        # A partner that runs nothing never answers, so it is named even when absent.
        if core.kind is CoreKind.VECTOR:
            return [Core(CoreKind.CUBE, core.group)]
        vectors = [other for other in group if other.kind is CoreKind.VECTOR]
        return vectors if vectors and flag.scope is Scope.GROUP else [Core(CoreKind.VECTOR, core.group, flag.sub)]

    def census(self) -> Iterator[tuple[Instruction, int]]:
        return census(*(stream.nodes for stream in self.streams))
