"""Vector clocks: what each pipe knows to have finished, on its own core and on the others."""

from collections import defaultdict, deque
from functools import cache, partial, reduce
from operator import is_

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.hang import channels_of
from ascend_sim.isa.instructions import CrossSet, CrossWait, Flag, SetFlag, WaitFlag
from ascend_sim.isa.program import Channel, CoreStream, Program

Ticks = NDArray[np.int64]
_SCALAR, _PIPES = Pipe.SCALAR, len(Pipe)


class Clock(Struct, frozen=True, gc=False):
    """How many instructions of each pipe have finished. Most joins stay within a core, so that part is kept apart."""

    own: tuple[int, ...] = (0,) * _PIPES
    others: Ticks | None = None
    """By lane number; None until the core has heard from another."""

    def joined(self, other: "Clock") -> "Clock":
        others = self.others
        if other.others is not others and other.others is not None:
            others = other.others if others is None else np.maximum(others, other.others)
        return Clock(tuple([mine if mine > theirs else theirs for mine, theirs in zip(self.own, other.own)]), others)

    def through(self, pipe: Pipe, tick: int) -> "Clock":
        own = list(self.own)
        own[pipe] = tick
        return Clock(tuple(own), self.others)


class PipeLane:
    """One pipe of one stream. It starts its instructions in order, but one may start before the last has ended."""

    __slots__ = ("clock", "held", "issuer", "number", "pipe", "stream", "tick")

    def __init__(self, stream: CoreStream, pipe: Pipe, number: int, clock: Clock) -> None:
        self.stream = stream
        self.pipe = pipe
        self.number = number
        self.tick = 0
        """The current instruction, counted from 1."""
        self.clock = clock
        self.issuer: Clock | None = clock
        """The last clock of Scalar's that `clock` includes."""
        self.held: deque[Clock] = deque()
        """Scalar's clock when it issued each instruction that the walk has not reached yet."""

    def follows(self, other: "PipeLane", tick: int, clock: Clock | None = None) -> bool:
        """Whether instruction `tick` of `other` has finished before the current one starts, however long each takes.

        Given the `clock` of an earlier instruction, it answers for that one.
        """
        clock = clock or self.clock
        if other.stream is self.stream:
            return tick <= clock.own[other.pipe]
        return clock.others is not None and tick <= clock.others.item(other.number)

    def drained(self) -> Clock:
        """What is known once the pipe has finished all it has been given."""
        return self.clock.through(self.pipe, self.tick)


class Clocks:
    """Every lane of a program, and the clocks in flight on its flags."""

    def __init__(self, program: Program) -> None:
        start = Clock()
        self.lanes = {
            stream: [PipeLane(stream, pipe, index * _PIPES + pipe, start) for pipe in Pipe]
            for index, stream in enumerate(program.streams)
        }
        self._channels = cache(partial(channels_of, program))
        self.flags: dict[CoreStream, dict[Flag, deque[Clock]]] = {stream: defaultdict(deque) for stream in self.lanes}
        """For each set that has not been waited for, its clock."""
        self.holds = 0
        self._messages: dict[Channel, deque[Ticks]] = defaultdict(deque)
        self._last_heard: tuple[list[Ticks], Ticks] = [], np.empty(0, np.int64)

    def hold(self, stream: CoreStream, pipe: Pipe) -> None:
        """An instruction is issued to a waiting pipe: it gains nothing from what Scalar learns from now on."""
        lanes = self.lanes[stream]
        self.holds += 1
        lanes[pipe].held.append(lanes[_SCALAR].clock)

    def advance(self, stream: CoreStream, pipe: Pipe) -> PipeLane:
        """Move a pipe on to its next instruction."""
        lanes = self.lanes[stream]
        lane = lanes[pipe]
        lane.tick += 1
        issuer = lane.held.popleft() if lane.held else lanes[_SCALAR].clock
        if issuer is not lane.issuer and pipe is not _SCALAR:
            lane.issuer = issuer
            lane.clock = lane.clock.joined(issuer)
        return lane

    def set_flag(self, lane: PipeLane, instruction: SetFlag) -> None:
        self.flags[lane.stream][instruction.flag].append(lane.drained())

    def wait_flag(self, lane: PipeLane, instruction: WaitFlag) -> None:
        lane.clock = lane.clock.joined(self.flags[lane.stream][instruction.flag].popleft())

    def barrier(self, lane: PipeLane) -> None:
        drained = self.lanes[lane.stream] if lane.pipe is _SCALAR else [lane]
        lane.clock = reduce(Clock.joined, [each.drained() for each in drained if each.tick])

    def send(self, lane: PipeLane, instruction: CrossSet) -> list[Channel]:
        clock, first = lane.drained(), lane.number - lane.pipe
        message = np.zeros(len(self.lanes) * _PIPES, np.int64) if clock.others is None else clock.others.copy()
        message[first : first + _PIPES] = clock.own
        message[first + _SCALAR] = self.lanes[lane.stream][_SCALAR].tick  # its accesses end before it issues more
        channels = self._channels(lane.stream.core, instruction)
        for channel in channels:
            self._messages[channel].append(message)
        return channels

    def receive(self, lane: PipeLane, instruction: CrossWait) -> list[Channel]:
        first, channels = lane.number - lane.pipe, self._channels(lane.stream.core, instruction)
        messages = [self._messages[channel].popleft() for channel in channels]
        # At a barrier over all cores, each hears the same messages.
        last, heard = self._last_heard
        if len(last) != len(messages) or not all(map(is_, last, messages)):
            heard = reduce(np.maximum, messages)
            self._last_heard = messages, heard
        lane.clock = lane.clock.joined(Clock(tuple(heard[first : first + _PIPES].tolist()), heard))
        if lane.pipe is _SCALAR:
            lane.clock = lane.drained()  # whatever is issued next follows this wait
        return channels
