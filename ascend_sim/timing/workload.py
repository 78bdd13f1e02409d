"""A program made ready for timing: each core's jobs, and the cost and cache lines of every transfer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from operator import itemgetter
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import TOP_LEVEL, Core, Program
from ascend_sim.timing.costs import Launch
from ascend_sim.timing.lines import Regions, cut_into_groups
from ascend_sim.timing.lowering import READ, WRITE, Job, Lowering, Op, Request, Routine
from ascend_sim.timing.memory import Memory, Traffic, TransferTarget

PORTS_PER_CORE = 2 * len(Pipe)
TURN = 2.0**-14
"""Transfers that start in the same cycle are booked this fraction of it apart, in order of their ports' ranks."""


def port_of(op: Op) -> int:
    """A port is the reads, or the writes, of one pipe. Writes have the lower numbers."""
    return op.pipe + len(Pipe) if op.kind == READ else op.pipe


class RoutineOperand(NamedTuple):
    """The transfers that a routine makes through one port, from one of its bases."""

    base: int
    transfers: list[tuple[Op, int]]
    """Each with its offset."""
    targets: dict[int, list[TransferTarget]]
    """By the base's address. A tile's operands recur with other partners, so each is worked out once."""


class PortUse(NamedTuple):
    """All the transfers that a routine makes through one port."""

    operands: list[RoutineOperand]
    interleave: Callable[[list[TransferTarget]], Sequence[TransferTarget]] | None
    """Puts the operands' targets, laid end to end, into program order."""

    def targets(self, bases: tuple[int, ...]) -> Sequence[TransferTarget]:
        joined: list[TransferTarget] = []
        for base, _, targets in self.operands:
            joined += targets[bases[base]]
        return self.interleave(joined) if self.interleave else joined


def _port_uses(routine: Routine) -> dict[int, PortUse]:
    by_port: defaultdict[int, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (op, base, _) in enumerate(routine.addresses):
        by_port[port_of(op)][base].append(index)
    uses = {}
    for port, by_base in by_port.items():
        operands = [
            RoutineOperand(base, [routine.addresses[index][::2] for index in indices], {})
            for base, indices in by_base.items()
        ]
        joined = [index for indices in by_base.values() for index in indices]
        order = sorted(range(len(joined)), key=joined.__getitem__)
        uses[port] = PortUse(operands, itemgetter(*order) if len(operands) > 1 else None)
    return uses


def _targets(transfers: list[tuple[Op, int]], base: int, regions: Regions) -> list[TransferTarget]:
    targets = []
    for op, offset in transfers:
        assert op.shape
        shape, cost = op.shape.shape, op.shape.cost(address := base + offset)
        lines = [] if shape.bypass else regions.setdefault((address, shape.runs, shape.length, shape.pitch), [])
        targets.append(
            TransferTarget(lines, op.pipe, cost.port, cost.latency, cost.l2_cycles, cost.bypassed_bytes, cost, address)
        )
    return targets


class Workload:
    def __init__(self, program: Program, chip: Chip) -> None:
        self.program = program
        self.chip = chip
        lowering = Lowering(chip, Launch.of(program, chip))
        self.streams: dict[Core, list[list[Request]]] = {}
        for stream in program.streams:
            self.streams.setdefault(stream.core, []).append(lowering.requests(stream))
        # Two clients' requests use the same L1 and L0, so the pipes drain between them.
        shared = [requests for streams in self.streams.values() if streams[1:] for requests in streams]
        self.change_of_client = {
            where: Job(lowering.routine([isa.Barrier(Pipe.SCALAR, where, label="a change of vector core")]), TOP_LEVEL)
            for where in {request.where for requests in shared for request in requests}
        }
        """By the line of the request that the core turns to."""
        self.issue_cycles = round(float(chip.issue_cycles), 0)
        self.first_rank = {core: index * PORTS_PER_CORE for index, core in enumerate(self.streams)}
        """Add a port's number for its rank. Transfers that start together are booked in order of rank."""
        runs = self._runs()
        self.ops = sum(len(routine.ops) * times for routine, times in runs.items())
        self.transfers = sum(len(routine.addresses) * times for routine, times in runs.items())
        changes = [job.routine for job in self.change_of_client.values()]
        self.ports = {routine: _port_uses(routine) for routine in (*runs, *changes)}
        self.operands = {
            routine: [each for use in uses.values() for each in use.operands] for routine, uses in self.ports.items()
        }

    def jobs(self, core: Core) -> list[Job]:
        return [job for requests in self.streams[core] for request in requests for job in request.jobs]

    def with_jobs(self, jobs: dict[Core, list[Job]]) -> "Workload":
        """The same run with only some of each core's jobs."""
        shorter = copy(self)
        shorter.streams = {core: [[streams[0][0]._replace(jobs=jobs[core])]] for core, streams in self.streams.items()}
        shorter.transfers = sum([len(job.routine.addresses) for own in jobs.values() for job in own])
        return shorter

    def events(self) -> int:
        return sum(routine.events() * times for routine, times in self._runs().items())

    def _runs(self) -> Counter[Routine]:
        return Counter([job.routine for core in self.streams for job in self.jobs(core)])

    def traffic(self) -> Traffic:
        """What the cores read and write. DRAM's part is left at 0."""
        traffic = Traffic()
        for routine, times in self._runs().items():
            for op, _, _ in routine.addresses:
                assert op.shape
                traffic.count(times * op.shape.shape.runs * op.shape.shape.length, writes=op.kind == WRITE)
        return traffic

    def new_memory(self, regions: Regions) -> Memory:
        """Also gives each of the regions its lines."""
        inherited, warm = cut_into_groups(self.program, regions, self.chip.l2_fill_bytes)
        memory = Memory(self.chip, len(self.streams))
        for lines, dirty in inherited:
            memory.hold(lines, dirty)
        memory.warm_up(warm)
        return memory

    def place(self, regions: Regions) -> Memory:
        """Before each run: find every transfer's target, in a new memory that also knows these further regions."""
        for operands in self.operands.values():
            for operand in operands:
                operand.targets.clear()
        for core in self.streams:
            for routine, bases in self.jobs(core):
                for base, transfers, targets in self.operands[routine]:
                    if (address := bases[base]) not in targets:
                        targets[address] = _targets(transfers, address, regions)
        memory = self.new_memory(regions)
        memory.traffic = self.traffic()
        return memory
