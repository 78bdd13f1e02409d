"""What passes between cores: cross-core flags, and the order in which a cube core serves its vector cores."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator

from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Channel, Core
from ascend_sim.timing.lowering import Job, Op
from ascend_sim.timing.records import FOREVER, Stamp, time_of
from ascend_sim.timing.workload import Workload


class Stuck(Exception):
    """Nothing more can happen, yet a pipe still has work."""


class Inbox(deque[Stamp]):
    """The sets of one flag that have arrived, and that no wait has taken yet."""

    watchers: tuple[Callable[[], object], ...] = ()
    """Each is called once, when the next set arrives."""

    def put(self, stamp: Stamp) -> None:
        self.append(stamp)
        if watchers := self.watchers:
            self.watchers = ()
            for wake in watchers:
                wake()


class Cluster:
    """A cross-core set must be put into its inboxes at the time that it arrives, and no sooner."""

    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._channels: dict[Channel, Inbox] = defaultdict(Inbox)
        self._inboxes: dict[tuple[Core, Op], list[Inbox]] = {}

    def inboxes(self, core: Core, op: Op) -> list[Inbox]:
        """Those that a cross-core set fills, or that a cross-core wait takes from."""
        if (inboxes := self._inboxes.get((core, op))) is None:
            instruction = op.instruction
            assert isinstance(instruction, isa.CrossSet | isa.CrossWait)
            flag, sends = instruction.flag, isinstance(instruction, isa.CrossSet)
            inboxes = self._inboxes[core, op] = [
                self._channels[(core, other, flag.id) if sends else (other, core, flag.id)]
                for other in self._workload.program.partners(core, flag)
            ]
        return inboxes

    def turns(self, core: Core) -> Iterator[Job | list[Inbox]]:
        """A core's jobs. With several streams it serves their requests in order of arrival.

        While none has arrived it yields the inboxes to watch.
        """
        streams = [deque(requests) for requests in self._workload.streams[core]]
        served = None
        while streams := [stream for stream in streams if stream]:
            stream = streams[0]
            if len(streams) > 1:
                awaited = [self.inboxes(core, each[0].opening) if each[0].opening else [] for each in streams]
                arrivals = [max([time_of(box[0]) if box else FOREVER for box in each], default=0.0) for each in awaited]
                if min(arrivals) == FOREVER:
                    yield [box for boxes in awaited for box in boxes if not box]
                    continue
                stream = streams[arrivals.index(min(arrivals))]
            if served is not None and served is not stream:
                yield self._workload.change_of_client[stream[0].where]
            served = stream
            yield from stream.popleft().jobs
