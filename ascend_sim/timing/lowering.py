"""From instructions to ops, and from a stream to its jobs."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe, Space, ceil_div
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.location import place
from ascend_sim.isa.program import TOP_LEVEL, Bases, Body, Call, CoreStream, Node, Repeat
from ascend_sim.timing import costs, vector_costs

WORK, WAIT, SET, READ, WRITE, BARRIER, CROSS_SET, CROSS_WAIT, SET_AT_START, TRAIL_START, TRAIL_END = range(11)
"""Kinds of Op. The last three make up the unit flag: start once the other has, and do not end before it."""
WAITS = WAIT, TRAIL_START, CROSS_WAIT
OPS_PER_LOOP_JOB = 1000
"""A top-level loop is cut into jobs of about this length."""
MAX_LOOPED_INSTRUCTIONS = 5_000_000_000
"""In the top-level loops of all cores."""
MAX_UNROLLED_INSTRUCTIONS = 50_000_000
"""In a loop inside another, or inside a template."""
_CROSS_FLAGS = {isa.CrossSet, isa.CrossWait}


class Op:
    """Instructions of one source line that cost and show the same share one Op, so ops compare by identity."""

    __slots__ = ("flag", "instruction", "issue", "kind", "latency", "occupancy", "pipe", "shape")

    def __init__(
        self,
        kind: int,
        pipe: int,
        instruction: isa.Instruction,
        occupancy: float = 0,
        latency: float = 0,
        flag: int = 0,
        shape: "PricedShape | None" = None,
    ) -> None:
        self.kind = kind
        self.pipe = int(pipe)
        self.instruction = instruction
        # Whole cycles add up to the same sum in any order, which the replay relies on.
        self.occupancy = round(float(occupancy), 0)
        self.latency = round(float(latency), 0)
        self.issue = 0.0
        """Scalar's cycles to issue it, on top of the chip's `issue_cycles`."""
        self.flag = flag
        self.shape = shape
        """Of a transfer."""

    @property
    def waits(self) -> bool:
        return self.kind in WAITS

    @property
    def uses_flag(self) -> bool:
        return self.kind not in (WORK, READ, WRITE, BARRIER)


class PricedShape:
    """A transfer's shape, with its cost at each alignment that the program uses."""

    __slots__ = ("_chip", "_costs", "_period", "shape")

    def __init__(self, shape: costs.TransferShape, chip: Chip) -> None:
        self.shape = shape
        self._chip = chip
        self._period = costs.alignment_period(shape)
        self._costs: dict[int, costs.TransferCost] = {}

    def cost(self, address: int) -> costs.TransferCost:
        phase = address % self._period
        if (cost := self._costs.get(phase)) is None:
            cost = self._costs[phase] = costs.transfer_cost(self.shape, phase, self._chip)
        return cost

    @property
    def fewest_cycles(self) -> float:
        """The least that any of these transfers holds its pipe."""
        return min(cost.port for cost in self._costs.values())


class Routine:
    __slots__ = ("addresses", "chunks", "ops")

    def __init__(self, ops: tuple[Op, ...], addresses: tuple[tuple[Op, int, int], ...]) -> None:
        self.ops = ops
        self.addresses = addresses
        """Each transfer, with the number of its base and its offset from there."""
        self.chunks: list[tuple[Op, ...]] | None = None
        """`ops` as the replay cuts them, once it has."""

    def events(self) -> int:
        """What the replay's time goes with: transfers and cross-core flags."""
        return len(self.addresses) + sum([op.kind in (CROSS_SET, CROSS_WAIT) for op in self.ops])


class Job(NamedTuple):
    routine: Routine
    bases: Bases


class Request(NamedTuple):
    """Jobs that a core runs without turning to another stream."""

    opening: Op | None
    """The wait for the message that asks for them."""
    jobs: list[Job]
    where: isa.Where
    """Of its first instruction."""


def _check_length(loop: Call | Repeat, instructions: int, limit: int) -> None:
    if instructions > limit:
        raise SimError(
            f"{place(loop.where)}: its {loop.count:,} rounds make {instructions:,} instructions to time, past the limit"
            f" of {limit:,}; time fewer rounds"
        )


class Lowering:
    def __init__(self, chip: Chip, launch: costs.Launch) -> None:
        self._chip = chip
        self._launch = launch
        self._flags: dict[Hashable, int] = {}
        self._lowered: dict[isa.Instruction, tuple[Op, ...]] = {}
        self._ops: dict[Hashable, Op] = {}
        self._shapes: dict[costs.TransferShape, PricedShape] = {}
        self._templates: dict[Body, Routine] = {}
        self._flagged: dict[Hashable, Routine] = {}
        """By a folded body and the cross-core flags before it."""
        self._loops: dict[Hashable, Routine] = {}
        self._looped = 0
        self._routines: dict[Hashable, Routine] = {}

    def requests(self, stream: CoreStream) -> list[Request]:
        jobs: list[Job] = []
        requests = [Request(None, jobs, stream.nodes[0].where if stream.nodes else ("", 0))]
        loose: list[Node] = []

        def close() -> None:
            if loose:
                jobs.append(Job(self.routine(loose), TOP_LEVEL))
                loose.clear()

        for node in stream.nodes:
            if type(node) is Call and node.folded and 0 < len(loose) <= 2 and set(map(type, loose)) <= _CROSS_FLAGS:
                # Folding cuts at each cross-core flag, and a job of its own would cost as much as a long one.
                if (routine := self._flagged.get(key := (node.body, *loose))) is None:
                    routine = self._flagged[key] = self.routine(loose + node.body.nodes)
                jobs.append(Job(routine, node.offsets))
                loose.clear()
            elif type(node) is Call:
                close()
                jobs.append(Job(self._template(node.body), node.offsets))
            elif type(node) is Repeat:
                close()
                jobs += self._loop_jobs(node)
            else:
                if type(node) is isa.CrossWait and node.opens_request:
                    close()
                    jobs = []
                    requests.append(Request(self._lower(node)[0], jobs, node.where))
                loose.append(node)
        close()
        return requests

    def _loop_jobs(self, loop: Repeat) -> Iterator[Job]:
        self._looped += loop.count * loop.body.length
        _check_length(loop, self._looped, MAX_LOOPED_INSTRUCTIONS)
        at_once = ceil_div(OPS_PER_LOOP_JOB, loop.body.length or 1)
        own_bases, no_offsets = tuple(range(len(loop.strides))), (0,) * len(loop.strides)
        for first in range(0, loop.count, at_once):
            rounds = min(at_once, loop.count - first)
            if (routine := self._loops.get(key := (loop.body, loop.strides, rounds))) is None:
                part = replace(loop, parents=own_bases, offsets=no_offsets, count=rounds)
                routine = self._loops[key] = self.routine([part])
            yield Job(routine, tuple([start + first * stride for start, stride in zip(loop.offsets, loop.strides)]))

    def _template(self, body: Body) -> Routine:
        if (routine := self._templates.get(body)) is None:
            routine = self._templates[body] = self.routine(body.nodes)
        return routine

    def routine(self, nodes: list[Node]) -> Routine:
        ops: list[Op] = []
        addresses: list[tuple[Op, int, int]] = []
        for node in nodes:
            if type(node) is Call or type(node) is Repeat:
                _check_length(node, node.count * node.body.length, MAX_UNROLLED_INSTRUCTIONS)
                inner, parents = self._template(node.body), node.parents
                ops += inner.ops * node.count
                for offsets in node.rounds((0,) * (max(parents) + 1)) if inner.addresses else ():
                    addresses += [(op, parents[base], offsets[base] + at) for op, base, at in inner.addresses]
            elif type(node) is isa.Move and Space.GM in (node.src.space, node.dst.space):
                remote, step = (node.dst, node.dst_step) if node.dst.space is Space.GM else (node.src, node.src_step)
                for index in range(node.count):
                    ops.append(self._transfer(node, instructions=0 if index else node.pieces))
                    addresses.append((ops[-1], remote.base, remote.address + index * step))
            else:
                ops += self._lowered.get(node) or self._lower(node)  # type: ignore[arg-type]
        content = tuple(ops), tuple(addresses)
        return self._routines.setdefault(content, Routine(*content))

    def _transfer(self, move: isa.Move, instructions: int) -> Op:
        shape = costs.transfer_shape(move, self._chip, instructions)
        if (priced := self._shapes.get(shape)) is None:
            priced = self._shapes[shape] = PricedShape(shape, self._chip)
        if (op := self._ops.get(key := (priced, move.pipe, move.where, isa.describe(move)))) is None:
            kind = WRITE if shape.writes else READ
            op = self._ops[key] = Op(kind, move.pipe, move, latency=shape.path.latency_cycles, shape=priced)
        return op

    def _lower(self, instruction: isa.Instruction) -> tuple[Op, ...]:
        if (ops := self._lowered.get(instruction)) is None:
            ops = self._lowered[instruction] = self._ops_of(instruction)
        return ops

    def _work(self, instruction: isa.Instruction, occupancy: float, latency: float, issue: float = 0) -> tuple[Op, ...]:
        key = instruction.pipe, occupancy, latency, issue, instruction.where, isa.describe(instruction)
        if (op := self._ops.get(key)) is None:
            op = self._ops[key] = Op(WORK, instruction.pipe, instruction, occupancy, latency)
            op.issue = round(float(issue), 0)
        return (op,)

    def _flag(self, *identity: Hashable) -> int:
        return self._flags.setdefault(identity, len(self._flags))

    def _ops_of(self, instruction: isa.Instruction) -> tuple[Op, ...]:
        chip, pipe = self._chip, instruction.pipe
        match instruction:
            case isa.Move():
                return self._work(instruction, *costs.local_move_cost(instruction, chip))
            case isa.Mmad():
                return self._work(instruction, *costs.cube_cost(instruction, chip))
            case isa.Vector():
                occupancy, latency, _ = vector_costs.vector_cost(instruction, chip)
                return self._work(instruction, occupancy, latency, vector_costs.call_cycles(instruction, chip))
            case isa.ScalarWork():
                return self._work(instruction, costs.scalar_cycles(instruction, chip, self._launch), 0)
            case isa.SetFlag(flag=flag) | isa.WaitFlag(flag=flag):
                sets = isinstance(instruction, isa.SetFlag)
                if flag.kind is not isa.FlagKind.UNIT:
                    return (Op(SET if sets else WAIT, pipe, instruction, 0, chip.flag_cycles, self._flag(flag)),)
                kinds = (SET_AT_START, SET) if sets else (TRAIL_START, TRAIL_END)
                return tuple(Op(kind, pipe, instruction, flag=self._flag(flag, end)) for end, kind in enumerate(kinds))
            case isa.Barrier() if pipe is Pipe.SCALAR:
                others = [other for other in Pipe if other is not pipe]
                return (
                    *(Op(SET, other, instruction, 0, chip.flag_cycles, self._flag(other)) for other in others),
                    *(Op(WAIT, pipe, instruction, flag=self._flag(other)) for other in others),
                )
            case isa.Barrier():
                return (Op(BARRIER, pipe, instruction),)
            case isa.CrossSet(flag=flag):
                return (Op(CROSS_SET, pipe, instruction, latency=costs.cross_flag_cycles(flag, chip)),)
            case isa.CrossWait():
                return (Op(CROSS_WAIT, pipe, instruction),)
