"""Instructions as the pipes see them: costs and flags, with local addresses projected away."""

from collections.abc import Hashable
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import TOP_LEVEL, Bases, Body, Call, Node, Repeat, Stream
from ascend_sim.timing import costs

WORK, WAIT, SET, READ, WRITE, BARRIER, CROSS_SET, CROSS_WAIT, SET_AT_START, TRAIL_START, TRAIL_END = range(11)
"""Kinds of Op. The last three make up the unit flag: start once the other has, and do not end before it."""


class Op:
    """Equal instructions of one source line share one Op, so sequences of them compare by identity."""

    __slots__ = ("flag", "instruction", "kind", "latency", "occupancy", "pipe")

    def __init__(
        self, kind: int, pipe: int, flag: int, occupancy: float, latency: float, instruction: isa.Instruction
    ) -> None:
        self.kind = kind
        self.pipe = int(pipe)
        self.flag = flag
        # Whole cycles keep sums exact, so that equal pipe states compare equal.
        self.occupancy = round(float(occupancy), 0)
        self.latency = round(float(latency), 0)
        self.instruction = instruction


class Box:
    """One transfer shape, with its cost at each alignment."""

    __slots__ = ("_chip", "_costs", "_period", "shape")

    def __init__(self, shape: costs.Shape, chip: Chip) -> None:
        self.shape = shape
        self._chip = chip
        self._period = costs.alignment_period(shape)
        self._costs: dict[int, costs.Transfer] = {}

    def cost(self, address: int) -> costs.Transfer:
        phase = address % self._period
        if (cost := self._costs.get(phase)) is None:
            cost = self._costs[phase] = costs.transfer_cost(self.shape, phase, self._chip)
        return cost


Access = tuple[int, int, Box]
"""Base number, offset from it, and shape."""


class Piece(NamedTuple):
    """The ops from one read of global memory, or one cross-core wait, up to the next."""

    ops: tuple[Op, ...]
    accesses: tuple[Access, ...]
    """One for each READ and WRITE, in order."""


class Routine:
    """A template or a stretch of top-level code, unrolled."""

    __slots__ = ("pieces", "reads")

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.reads = sum(piece.ops[0].kind == READ for piece in pieces)


Job = tuple[Routine, Bases]
Request = tuple[Op | None, list[Job]]
"""Jobs that a core runs without turning to another stream, and the wait for the message that opens them."""


class Lowering:
    def __init__(self, chip: Chip, cold: bool) -> None:
        self.chip = chip
        self._cold = cold
        self.flags: dict[Hashable, int] = {}
        self._ops: dict[Hashable, tuple[Op, ...]] = {}
        self._boxes: dict[costs.Shape, Box] = {}
        self._routines: dict[Body, Routine] = {}
        self._sequences: dict[tuple[Op, ...], tuple[Op, ...]] = {}

    def requests(self, stream: Stream) -> list[Request]:
        jobs: list[Job] = []
        requests: list[Request] = [(None, jobs)]
        loose: list[Node] = []

        def close() -> None:
            if loose:
                jobs.append((self.routine(loose), TOP_LEVEL))
                loose.clear()

        for node in stream.nodes:
            if type(node) is Call:
                close()
                jobs.append((self._template(node.body), node.offsets))
                continue
            if type(node) is isa.CrossWait and node.opens_request:
                close()
                jobs = []
                requests.append((self._lower(node)[0], jobs))
            loose.append(node)
        close()
        return requests

    def _template(self, body: Body) -> Routine:
        if (routine := self._routines.get(body)) is None:
            routine = self._routines[body] = self.routine(body.nodes)
        return routine

    def routine(self, nodes: list[Node]) -> Routine:
        pieces: list[Piece] = []
        ops: list[Op] = []
        accesses: list[Access] = []

        def cut() -> None:
            if ops:
                sequence = tuple(ops)
                pieces.append(Piece(self._sequences.setdefault(sequence, sequence), tuple(accesses)))
                ops.clear()
                accesses.clear()

        for node in nodes:
            if isinstance(node, (Call, Repeat)):
                inner, parents = self._template(node.body).pieces, node.parents
                for offsets in node.rounds((0,) * (max(parents) + 1)):
                    for piece in inner:
                        if piece.ops[0].kind in (READ, CROSS_WAIT):
                            cut()
                        ops += piece.ops
                        accesses += [(parents[base], offsets[base] + at, box) for base, at, box in piece.accesses]
            elif type(node) is isa.Move and Space.GM in (node.src.space, node.dst.space):
                for op, access in self._transfers(node):
                    if op.kind == READ:
                        cut()
                    ops.append(op)
                    accesses.append(access)
            else:
                if type(node) is isa.CrossWait:
                    cut()
                ops += self._lower(node)
        cut()
        return Routine(pieces)

    def _transfers(self, move: isa.Move) -> list[tuple[Op, Access]]:
        remote, step = (move.dst, move.dst_step) if move.dst.space is Space.GM else (move.src, move.src_step)
        transfers = []
        for index in range(move.count):
            shape = costs.transfer_shape(move, self.chip, 0 if index else move.pieces)
            if (box := self._boxes.get(shape)) is None:
                box = self._boxes[shape] = Box(shape, self.chip)
            if (ops := self._ops.get(key := (box, move.where))) is None:
                ops = self._ops[key] = (Op(WRITE if shape.writes else READ, move.pipe, 0, 0, 0, move),)
            transfers.append((ops[0], (remote.base, remote.address + index * step, box)))
        return transfers

    def _lower(self, instruction: isa.Instruction) -> tuple[Op, ...]:
        key: Hashable = instruction
        if type(instruction) is isa.Move:
            dst, src = instruction.dst, instruction.src
            key = (
                instruction.where, src.space, src.shares_bank, dst.space, dst.dtype, dst.rows, dst.cols, dst.group,
                instruction.transpose, instruction.count, instruction.pieces,
            )  # fmt: skip
        elif type(instruction) is isa.Mmad:
            a = instruction.a
            key = instruction.where, a.dtype, a.rows, a.cols, instruction.b.rows, instruction.hf32
        elif type(instruction) is isa.Vector:
            views = (instruction.dst, *instruction.sources)
            key = (
                instruction.where,
                instruction.op,
                instruction.repeats,
                *((view.dtype, view.rows, view.cols) for view in views),
            )
        if (ops := self._ops.get(key)) is None:
            ops = self._ops[key] = tuple(Op(*fields, instruction) for fields in self._fields(instruction))
        return ops

    def _flag(self, *identity: Hashable) -> int:
        return self.flags.setdefault(identity, len(self.flags))

    def _fields(self, instruction: isa.Instruction) -> list[tuple[int, int, int, float, float]]:
        """Kind, pipe, flag, occupancy and latency of the ops that make up an instruction."""
        chip, pipe = self.chip, instruction.pipe
        match instruction:
            case isa.Move():
                return [(WORK, pipe, 0, *costs.local_move_cost(instruction, chip))]
            case isa.Mmad():
                return [(WORK, pipe, 0, *costs.cube_cost(instruction, chip))]
            case isa.Vector():
                return [(WORK, pipe, 0, *costs.vector_cost(instruction, chip))]
            case isa.ScalarWork():
                return [(WORK, pipe, 0, costs.scalar_cycles(instruction, chip, self._cold), 0)]
            case isa.SetFlag(flag=flag) | isa.WaitFlag(flag=flag):
                sets = isinstance(instruction, isa.SetFlag)
                if flag.kind is not isa.FlagKind.UNIT:
                    return [(SET if sets else WAIT, pipe, self._flag(flag), 0, chip.flag_cycles)]
                first, second = (SET_AT_START, SET) if sets else (TRAIL_START, TRAIL_END)
                return [(first, pipe, self._flag(flag, 0), 0, 0), (second, pipe, self._flag(flag, 1), 0, 0)]
            case isa.Barrier() if pipe is Pipe.SCALAR:
                flags = [(other, self._flag(other)) for other in Pipe if other is not pipe]
                sets_all = [(SET, int(other), flag, 0.0, chip.flag_cycles) for other, flag in flags]
                return sets_all + [(WAIT, pipe, flag, 0, 0) for _, flag in flags]
            case isa.Barrier():
                return [(BARRIER, pipe, 0, 0, 0)]
            case isa.CrossSet(flag=flag):
                return [(CROSS_SET, pipe, 0, 0, costs.cross_flag_cycles(flag, chip))]
            case isa.CrossWait():
                return [(CROSS_WAIT, pipe, 0, 0, 0)]
