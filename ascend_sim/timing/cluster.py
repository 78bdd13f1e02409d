"""What the cores of one launch share: the clock, memory, cross-core flags and the order of requests."""

from collections import defaultdict, deque
from collections.abc import Iterator

from simpy import Environment, Event

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import TOP_LEVEL, Core, Program
from ascend_sim.isa.program import Channel as ChannelName
from ascend_sim.timing.lowering import Job, Lowering, Op, Request
from ascend_sim.timing.memory import Memory
from ascend_sim.timing.pipes import Channel
from ascend_sim.timing.records import Stamp


class Stuck(Exception):
    """SimPy ran out of events while a pipe still had work."""


class Lowered:
    """A program's jobs, by core and stream."""

    def __init__(self, program: Program, chip: Chip) -> None:
        self.program = program
        self.chip = chip
        lowering = Lowering(chip, cold=not any(tensor.warm for tensor in program.allocations))
        self.requests: dict[Core, list[list[Request]]] = defaultdict(list)
        for stream in program.streams:
            self.requests[stream.core].append(lowering.requests(stream))
        # Two clients' requests use the same L1 and L0, so the pipes drain between them.
        self.handover: Job = lowering.routine([isa.Barrier(Pipe.SCALAR, (__file__, 0))]), TOP_LEVEL

    def jobs(self) -> Iterator[Job]:
        for streams in self.requests.values():
            if len(streams) > 1:
                yield self.handover
            for requests in streams:
                for _, jobs in requests:
                    yield from jobs


class Cluster:
    def __init__(self, lowered: Lowered) -> None:
        self.lowered = lowered
        self.chip = lowered.chip
        self.env = Environment()
        self.memory = Memory(lowered.chip, lowered.program)
        self._channels: dict[ChannelName, Channel] = defaultdict(Channel)
        self._links: dict[tuple[Core, Op], list[Channel]] = {}

    def channels(self, core: Core, op: Op) -> list[Channel]:
        """Those that a cross-core set fills, or that a cross-core wait takes from."""
        if (links := self._links.get((core, op))) is None:
            instruction = op.instruction
            assert isinstance(instruction, isa.CrossSet | isa.CrossWait)
            flag, sends = instruction.flag, isinstance(instruction, isa.CrossSet)
            links = self._links[core, op] = [
                self._channels[(core, other, flag.id) if sends else (other, core, flag.id)]
                for other in self.lowered.program.partners(core, flag)
            ]
        return links

    def signal(self, core: Core, op: Op, stamp: Stamp) -> None:
        for channel in self.channels(core, op):
            channel.put(stamp)

    def turns(self, core: Core) -> Iterator[Job | Event]:
        """A core's jobs. With several streams it serves their requests in order of arrival."""
        streams = [deque(requests) for requests in self.lowered.requests[core]]
        served = None
        while streams := [stream for stream in streams if stream]:
            stream = streams[0]
            if len(streams) > 1:
                arrivals = [self._arrival(core, each[0][0]) for each in streams]
                first = min(arrivals)
                if first > self.env.now:
                    waits = [each[0][0] for each, arrival in zip(streams, arrivals) if arrival == float("inf")]
                    events = [link.arrival(self.env) for op in waits if op for link in self.channels(core, op)]
                    timeout = [self.env.timeout(first - self.env.now)] if len(waits) < len(streams) else []
                    yield self.env.any_of([*events, *timeout])
                    continue
                stream = streams[arrivals.index(first)]
            if served is not None and served is not stream:
                yield self.lowered.handover
            served = stream
            yield from stream.popleft()[1]

    def _arrival(self, core: Core, wait: Op | None) -> float:
        links = self.channels(core, wait) if wait else []
        return max((link[0][0] if link else float("inf") for link in links), default=0.0)
