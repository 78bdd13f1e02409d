"""Values for a kernel that is still being recorded, from running as much of it as they depend on.

Each stream is followed in program order. At a cross-core wait its partners are followed as far as their sets.
This is done twice over: quickly, to learn which tensors are stored to, and with numbers only where a read needs them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, cached_property, partial
from itertools import chain, repeat

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CACHE_LINE_BYTES, Pipe, Space
from ascend_sim.isa.hang import channels_of
from ascend_sim.isa.instructions import CrossSet, CrossWait, Instruction, Move, ScalarWork
from ascend_sim.isa.program import (
    TOP_LEVEL,
    Allocation,
    Bases,
    Body,
    Call,
    Channel,
    Core,
    CoreStream,
    Node,
    Program,
    Repeat,
    straight_runs,
)
from ascend_sim.isa.stores import StoredTensors
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.machine import Machine
from ascend_sim.numerics.memories import GlobalMemory, OutOfBounds
from ascend_sim.numerics.small_stores import (
    LARGEST_STORE_BYTES,
    Seen,
    SmallStore,
    SmallStores,
    StreamPlace,
    joined,
    raw_bytes,
)

_GM = Space.GM


class _Halt(Enum):
    END = auto()
    """Of what has been recorded."""
    SENT = auto()
    WAITING = auto()


@dataclass(eq=False)
class _Progress:
    """How far one stream has been followed."""

    stream: CoreStream
    node: int = 0
    inside: int = 0
    seen: Seen = field(default_factory=dict)
    last_store: int = 0
    cached: defaultdict[int, list[SmallStore]] = field(default_factory=lambda: defaultdict(list))
    """Scalar's stores that no clean has written back yet, by cache line."""
    steps: Iterator[_Halt] = field(init=False)
    running: bool = False


class _Follower:
    """Follows the cross-core flags, and notes the tensors that are stored to on the way."""

    def __init__(self, program: Program, all_cores: Program) -> None:
        self.stored: set[Allocation] = set()
        self.signals: dict[int, Seen] = {}
        """What a wait for each one through memory lets its core see, by id."""
        self.lenient = False
        """Pass over a wait that cannot be met and does not hold Scalar."""
        self._program = program
        self._stores = StoredTensors(program)
        self._channels = cache(partial(channels_of, all_cores))
        self._flags_of = cache(self._find_flags)
        self._progress: dict[CoreStream, _Progress] = {}
        self._sent: defaultdict[Channel, list[Seen]] = defaultdict(list)
        self._received: Counter[Channel] = Counter()

    def progress(self, stream: CoreStream) -> _Progress:
        if (found := self._progress.get(stream)) is None:
            found = self._progress[stream] = _Progress(stream)
            found.steps = self._steps(found)
        return found

    def follow(self, stream: CoreStream, until: Callable[[], object] | None = None) -> bool:
        """To the end of what is recorded, or to the set after which `until()` holds. False if it cannot get there."""
        progress = self.progress(stream)
        if progress.running:
            return False
        progress.running = True
        while (halt := next(progress.steps)) is _Halt.SENT and not (until and until()):
            pass
        progress.running = False
        return bool(until()) if until else halt is _Halt.END

    def _steps(self, progress: _Progress) -> Iterator[_Halt]:
        nodes = progress.stream.nodes
        while True:
            while progress.node == len(nodes):
                yield _Halt.END
            for flag in self._carry_out(progress, nodes[progress.node]):
                if type(flag) is CrossWait:
                    while not self._receive(progress, flag):
                        yield _Halt.WAITING
                elif type(flag) is CrossSet:
                    self._send(progress, flag)
                    yield _Halt.SENT
            progress.node += 1

    def _carry_out(self, progress: _Progress, node: Node) -> Iterable[Node]:
        """Do a node's work, and give its cross-core flags as it comes to them."""
        if type(node) is Move or type(node) is ScalarWork:
            if type(node) is Move or node.writes:  # type: ignore[union-attr]
                self.stored |= self._stores.of([node])
        elif type(node) is Call or type(node) is Repeat:
            self.stored |= self._stores.of([node])
        return self._flags(node)

    def _flags(self, node: Node) -> Iterable[Node]:
        if type(node) is Call or type(node) is Repeat:
            return chain.from_iterable(repeat(flags, node.count)) if (flags := self._flags_of(node.body)) else ()
        return (node,) if type(node) is CrossSet or type(node) is CrossWait else ()

    def _find_flags(self, body: Body) -> list[Node]:
        return [flag for node in body.nodes for flag in self._flags(node)]

    def _send(self, progress: _Progress, instruction: CrossSet) -> None:
        seen = progress.seen | {progress.stream: progress.last_store} if progress.last_store else progress.seen
        for channel in self._channels(progress.stream.core, instruction):
            self._sent[channel].append(seen)

    def _await(self, sender: Core, arrived: Callable[[], bool]) -> bool:
        return arrived() or any(self.follow(each, arrived) for each in self._program.streams if each.core == sender)

    def _has_arrived(self, channel: Channel) -> bool:
        return len(self._sent[channel]) > self._received[channel]

    def _receive(self, progress: _Progress, wait: CrossWait) -> bool:
        if wait.flag.partner:
            progress.seen = joined(progress.seen, self.signals[wait.flag.id])
            return True
        channels = self._channels(progress.stream.core, wait)
        if all(self._await(channel[0], partial(self._has_arrived, channel)) for channel in channels):
            for channel in channels:
                progress.seen = joined(progress.seen, self._sent[channel][self._received[channel]])
        elif not self.lenient or wait.pipe is Pipe.SCALAR:
            return False
        self._received.update(channels)
        return True


class _Computer(_Follower):
    """Also carries the instructions out, on one copy of global memory."""

    def __init__(self, program: Program, all_cores: Program, memory: GlobalMemory, machine: Machine) -> None:
        super().__init__(program, all_cores)
        self.small_stores = SmallStores(memory)
        self._memory = memory
        self._machine = machine
        self._twins = {(each.core, each.client): each for each in all_cores.streams}

    def _twin(self, stream: CoreStream) -> CoreStream:
        """The machine knows a core's buffers by a stream that is there before the core is recorded."""
        return self._twins.get((stream.core, stream.client), stream)

    def codes(self, stream: CoreStream, view: View) -> Array:
        if view.space is _GM and (hidden := self.unseen(stream, view, view.address)):
            with self._undone(hidden):
                return self._memory.codes(view, view.address)
        return self._machine.codes(self._twin(stream), view, TOP_LEVEL)

    def unseen(self, stream: CoreStream, view: View, address: int) -> list[SmallStore]:
        return self.small_stores.unseen(stream, self.progress(stream).seen, view, address)

    @contextmanager
    def _undone(self, hidden: list[SmallStore]) -> Iterator[None]:
        stretches = list(self.small_stores.without(hidden))
        for address, _, earlier in stretches:
            self._memory.write(raw_bytes(earlier.size), address, earlier)
        yield
        for address, now, _ in stretches:
            self._memory.write(raw_bytes(now.size), address, now)

    def _carry_out(self, progress: _Progress, node: Node) -> Iterable[Node]:
        if type(node) is Call or type(node) is Repeat:
            return self._unroll(progress, node)
        progress.inside = 1
        self._execute(progress, node, TOP_LEVEL)  # type: ignore[arg-type]
        return (node,)

    def _unroll(self, progress: _Progress, node: Call | Repeat) -> Iterator[Node]:
        progress.inside = 0
        for run, bases in straight_runs([node]):
            for instruction in run:
                progress.inside += 1
                self._execute(progress, instruction, bases)
                yield instruction

    def _execute(self, progress: _Progress, instruction: Instruction, bases: Bases) -> None:
        stream, hidden = progress.stream, None
        if type(instruction) is ScalarWork:
            if lines := instruction.cleans:
                self._clean(progress, instruction, None if lines == "all" else bases[lines.base] + lines.address)
            if not (view := instruction.writes):
                return
            if view.space is _GM:
                self._note(progress, instruction, view, bases)
        elif type(instruction) is Move and instruction.count == 1:
            if (view := instruction.src).space is _GM:
                hidden = self.unseen(stream, view, bases[view.base] + view.address)
            elif (view := instruction.dst).space is _GM and view.size_bytes <= LARGEST_STORE_BYTES:
                self._note(progress, instruction, view, bases)
        if hidden:
            with self._undone(hidden):
                self._machine.execute(self._twin(stream), instruction, bases)
        else:
            self._machine.execute(self._twin(stream), instruction, bases)

    def _note(self, progress: _Progress, store: Move | ScalarWork, view: View, bases: Bases) -> None:
        in_cache = type(store) is ScalarWork and store.via != "uncached"
        lands = None if in_cache else StreamPlace(progress.node, progress.inside, store.pipe, store.where)
        address, atomic = bases[view.base] + view.address, type(store) is Move and store.atomic is not None
        try:
            noted = self.small_stores.note(progress.stream, view, address, atomic, progress.seen, lands)
        except OutOfBounds:
            return  # carrying it out says so, for the whole store
        progress.last_store = self.small_stores.count
        if in_cache:
            progress.cached[address // CACHE_LINE_BYTES] += noted

    def _clean(self, progress: _Progress, clean: ScalarWork, address: int | None) -> None:
        for line in list(progress.cached) if address is None else [address // CACHE_LINE_BYTES]:
            for store in progress.cached.pop(line, ()):
                store.lands = StreamPlace(progress.node, progress.inside, clean.pipe, clean.where)


class Preview:
    """A core is given what its own instructions, and those that it has waited for, leave in memory.

    `all_cores` has an empty stream for each one that the launch will have. The real run confirms what was given out.
    """

    def __init__(
        self, program: Program, all_cores: Program, chip: Chip, memory: GlobalMemory, exact: bool, saturating: bool
    ) -> None:
        self._program, self._all_cores, self._inputs = program, all_cores, memory
        self._machine = partial(Machine, all_cores, chip, exact=exact, saturating=saturating)
        self._stores = StoredTensors(program)
        self._follower = _Follower(program, all_cores)

    @cached_property
    def _computer(self) -> _Computer:
        memory = self._inputs.fork()
        memory.may_overread = True  # the run itself reports it
        return _Computer(self._program, self._all_cores, memory, self._machine(memory))

    def _is_input(self, view: View) -> bool:
        stored = self._follower.stored
        return view.space is _GM and not (stored and self._program.allocation_at(view.address) in stored)

    def catch_up(self, stream: CoreStream, view: View | None, lenient: bool = False) -> bool:
        """Follow a stream to its end, far enough to know `view`. False if a set that it needs is not recorded yet."""
        if view is None or view.space is _GM:
            self._follower.lenient = lenient
            if not self._follower.follow(stream):
                return False
            if view is None or self._is_input(view):
                return True
        return self._compute(stream, lenient)

    def _compute(self, stream: CoreStream, lenient: bool = False) -> bool:
        self._computer.lenient = lenient
        with np.errstate(all="ignore"):
            return self._computer.follow(stream)

    def codes(self, stream: CoreStream, access: ScalarWork) -> Array:
        """What it reads, after `catch_up`."""
        view = access.reads
        assert view
        try:
            if self._is_input(view):
                return self._inputs.codes(view, view.address)
            return self._computer.codes(stream, view)
        except OutOfBounds as error:
            raise error.as_fault(stream, access) from None

    def unseen(self, stream: CoreStream, reads: list[tuple[View, int]]) -> list[SmallStore]:
        """What the other cores, as far as they are recorded, store into these views at these addresses."""
        tensors = {self._program.allocation_at(address) for _, address in reads}
        self._follower.lenient = False
        for each in self._program.streams:
            self._follower.follow(each)
        if tensors.isdisjoint(self._follower.stored) or not self._compute(stream):
            return []
        for each in self._program.streams:
            if not tensors.isdisjoint(self._stores.of(each.nodes[self._computer.progress(each).node :])):
                self._compute(each)
        found = {store for view, address in reads for store in self._computer.unseen(stream, view, address)}
        return sorted(found, key=lambda store: (store.number, store.start))

    def admit(self, signal_id: int, store: SmallStore) -> None:
        """A wait for this signal will stand for having seen `store`."""
        self._follower.signals[signal_id] = {}
        self._computer.signals[signal_id] = store.seen | {store.stream: store.number}

    def shorten(self, stream: CoreStream, length: int) -> None:
        """Drop the end of a stream that has been followed, and that holds no store and no cross-core flag."""
        del stream.nodes[length:]
        for follower in self._follower, self._computer:
            progress = follower.progress(stream)
            progress.node = min(progress.node, length)
