"""A program made ready for timing: each core's jobs, and the cost and cache lines of every transfer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import TOP_LEVEL, Core, Program
from ascend_sim.timing.lines import LineGroup, Region, cut_into_groups
from ascend_sim.timing.lowering import READ, Job, Lowering, Op, PricedShape, Request, Routine
from ascend_sim.timing.memory import Memory, Target

PORTS_PER_CORE = 2 * len(Pipe)


def port_of(op: Op) -> int:
    """A port is the reads, or the writes, of one pipe. Writes have the lower numbers."""
    return op.pipe + len(Pipe) if op.kind == READ else op.pipe


class Operand(NamedTuple):
    """The transfers that a routine makes through one port, from one of its bases."""

    base: int
    transfers: list[tuple[Op, int]]
    """Each with its offset."""
    targets: dict[int, list[Target]]
    """By the base's address. A tile's operands recur with other partners, so each is worked out once."""


class PortUse(NamedTuple):
    """All the transfers that a routine makes through one port."""

    operands: list[Operand]
    interleave: Callable[[list[Target]], Sequence[Target]] | None
    """Puts the operands' targets, laid end to end, into program order."""

    def targets(self, bases: tuple[int, ...]) -> Sequence[Target]:
        joined: list[Target] = []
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
            Operand(base, [routine.addresses[index][::2] for index in indices], {}) for base, indices in by_base.items()
        ]
        joined = [index for indices in by_base.values() for index in indices]
        order = sorted(range(len(joined)), key=joined.__getitem__)
        uses[port] = PortUse(operands, itemgetter(*order) if len(operands) > 1 else None)
    return uses


class Workload:
    def __init__(self, program: Program, chip: Chip) -> None:
        self.program = program
        self.chip = chip
        lowering = Lowering(chip, cold_start=not any(tensor.warm for tensor in program.allocations))
        self.streams: dict[Core, list[list[Request]]] = {}
        for stream in program.streams:
            self.streams.setdefault(stream.core, []).append(lowering.requests(stream))
        # Two clients' requests use the same L1 and L0, so the pipes drain between them.
        self.change_of_client = Job(lowering.routine([isa.Barrier(Pipe.SCALAR, (__file__, 0))]), TOP_LEVEL)
        self.ports: dict[Routine, dict[int, PortUse]] = {self.change_of_client.routine: {}}
        self.issue_cycles = round(float(chip.issue_cycles), 0)
        self.first_rank = {core: index * PORTS_PER_CORE for index, core in enumerate(self.streams)}
        """Add a port's number for its rank. Transfers that start together are booked in order of rank."""
        self.ops = self.transfers = 0
        self._warm = self._find_targets()

    def jobs(self, core: Core) -> Iterator[Job]:
        return (job for requests in self.streams[core] for request in requests for job in request.jobs)

    def new_memory(self) -> Memory:
        """The one before it must have been cleared."""
        return Memory(self.chip, len(self.streams), self._warm)

    def _find_targets(self) -> list[LineGroup]:
        regions: dict[Region, list[LineGroup]] = {}

        def target(pipe: int, priced: PricedShape, address: int) -> Target:
            shape, cost = priced.shape, priced.cost(address)
            lines = [] if shape.bypass else regions.setdefault((address, shape.runs, shape.length, shape.pitch), [])
            return Target(
                lines, pipe, cost.port, cost.latency, cost.l2_cycles, cost.size_bytes, cost.bypassed_bytes, cost
            )

        operands: dict[Routine, list[Operand]] = {}
        for core in self.streams:
            for routine, bases in self.jobs(core):
                if routine not in operands:
                    self.ports[routine] = _port_uses(routine)
                    operands[routine] = [each for use in self.ports[routine].values() for each in use.operands]
                self.ops += len(routine.ops)
                self.transfers += len(routine.addresses)
                for base, transfers, targets in operands[routine]:
                    if (address := bases[base]) not in targets:
                        targets[address] = [target(op.pipe, op.shape, address + at) for op, at in transfers]  # type: ignore[arg-type]
        return cut_into_groups(self.program, regions, self.chip.l2_fill_bytes)
