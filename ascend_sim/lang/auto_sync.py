"""The flags and barriers that the compilers put into a vector core's code.

`auto_sync` orders Scalar's get_value and set_value against Vector, MTE2 and MTE3, and Vector against itself.
pyasc's `insert_sync` orders every two pipes that work in UB. Both go by the blocks between an operand's two ends.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, permutations
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import CoreKind, Pipe, Space, ceil_div
from ascend_sim.isa.instructions import (
    Barrier,
    Flag,
    FlagKind,
    Instruction,
    ScalarWork,
    SetFlag,
    Vector,
    WaitFlag,
    accesses,
)
from ascend_sim.isa.program import Allocation, Node, Program
from ascend_sim.isa.stores import StoredTensors
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.rewriting import StreamPass, distinct_nodes

INSERTED_BARRIER = "inserted barrier"
_S, _V = Pipe.SCALAR, Pipe.VECTOR
_OTHERS = _V, Pipe.MTE2, Pipe.MTE3
_GLOBAL, _REGISTERS = 1, 2
"""In a set of blocks, the bits that stand for global memory and for Vector's registers. UB's blocks follow them."""
_ON_CHIP = ~_GLOBAL
_MAX_BLOCKS = 1 << 20


class _Rule(NamedTuple):
    """Where the two meet in `blocks`, `target` waits for `source`."""

    source: Pipe
    target: Pipe
    blocks: int


class _Unordered(NamedTuple):
    """For each rule, what its source has done that its target has not waited for."""

    read: tuple[int, ...]
    written: tuple[int, ...]
    covered: tuple[Flag | None, ...]
    """A flag of the kernel's own that was set after all of that."""


def insert_flags(program: Program, chip: Chip, auto_sync: bool, insert_sync: bool, scalar: bool = True) -> None:
    """Rewrite the streams of the cores that have a vector unit. Scalar gets its flags only with `scalar`."""
    streams = [stream for stream in program.streams if stream.core.kind is not CoreKind.CUBE]
    rules = []
    in_order = "vector_in_order" in chip.features  # the unit itself then holds a call until its operands are there
    if auto_sync or in_order:
        rules.append(_Rule(_V, _V, _ON_CHIP))
    if insert_sync:
        rules += [_Rule(*pair, _ON_CHIP) for pair in (*permutations(_OTHERS, 2), (Pipe.MTE2, Pipe.MTE2))]
    if scalar and (auto_sync or insert_sync) and (blocks := _scalars_blocks([stream.nodes for stream in streams])):
        # Leaving out what Scalar never touches keeps the states few.
        for pipe in _OTHERS:
            rules += _Rule(_S, pipe, blocks & _ON_CHIP), _Rule(pipe, _S, blocks)
    if rules := [rule for rule in rules if rule.blocks]:
        inserter, nothing = _Inserter(program, rules, in_order), (0,) * len(rules)
        for stream in streams:
            stream.nodes[:], _ = inserter.rewrite(stream.nodes, _Unordered(nothing, nothing, (None,) * len(rules)))


def _blocks(view: View) -> int:
    if view.space is Space.REGISTERS:
        return _REGISTERS
    if view.space is not Space.UB or view.owner != OWN_CORE:
        return 0
    first = min(max(0, view.address) // BLOCK_BYTES, _MAX_BLOCKS)
    last = min(ceil_div(view.address + view.span_bytes, BLOCK_BYTES), _MAX_BLOCKS)
    return (1 << max(0, last - first)) - 1 << first + 2


def _scalars_blocks(streams: list[list[Node]]) -> int:
    nodes = chain.from_iterable(distinct_nodes(streams))
    views = {node.reads or node.writes for node in nodes if type(node) is ScalarWork and node.via == "tensor"}
    blocks = 0
    for view in filter(None, views):
        blocks |= _GLOBAL if view.space is Space.GM else _blocks(view)
    return blocks


class _Inserter(StreamPass[_Unordered]):
    def __init__(self, program: Program, rules: list[_Rule], in_order: bool) -> None:
        super().__init__()
        self._program = program
        self._rules = rules
        self._in_order = in_order
        self._into = [[index for index, rule in enumerate(rules) if rule.target is pipe] for pipe in Pipe]
        self._out_of = [[index for index, rule in enumerate(rules) if rule.source is pipe] for pipe in Pipe]
        self._between = {(rule.source, rule.target): index for index, rule in enumerate(rules)}
        self._watched = [bool(into or out_of) for into, out_of in zip(self._into, self._out_of)]
        self._blocks = cache(_blocks)
        self._touched = cache(self._find_touched)

    @cached_property
    def _stored(self) -> set[Allocation]:
        return StoredTensors(self._program).anywhere()

    def _find_touched(self, instruction: Instruction) -> tuple[int, int]:
        """The blocks that it reads, and those that it writes."""
        read = written = 0
        if type(instruction) is ScalarWork and instruction.via != "tensor":
            return read, written
        sources, targets = accesses(instruction)
        for view in sources:
            if view.space is not Space.GM:
                read |= self._blocks(view)
            elif instruction.pipe is _S and (view.base or self._program.allocation_at(view.address) in self._stored):
                read |= _GLOBAL
        for view in targets:
            written |= _GLOBAL if view.space is Space.GM else self._blocks(view)
        return read, written

    def straight(self, instructions: list[Instruction], state: _Unordered) -> tuple[Sequence[Node], _Unordered]:
        read, written, covered = list(state.read), list(state.written), list(state.covered)
        rules, watched, between = self._rules, self._watched, self._between
        new: list[Node] = []
        for each in instructions:
            if type(each) is SetFlag or type(each) is WaitFlag:
                flag = each.flag
                if flag.kind is FlagKind.EVENT and flag.source is not flag.target:
                    if (rule := between.get((flag.source, flag.target))) is None:
                        pass
                    elif type(each) is SetFlag:
                        covered[rule] = flag
                    elif covered[rule] == flag:
                        read[rule], written[rule], covered[rule] = 0, 0, None
            elif type(each) is Barrier:
                for rule, (source, target, _) in enumerate(rules):
                    if each.pipe is _S or source is target is each.pipe:
                        read[rule] = written[rule] = 0
            elif watched[each.pipe]:
                reads, writes = self._touched(each)
                for rule in self._into[each.pipe]:
                    if written[rule] & reads or (written[rule] | read[rule]) & writes & _ON_CHIP:
                        if self._in_order and rules[rule].source is _V and type(each) is Vector and each.in_registers:
                            continue
                        new += _ordering(rules[rule].source, each)
                        read[rule] = written[rule] = 0
                for rule in self._out_of[each.pipe]:
                    if (reads | writes) & (blocks := rules[rule].blocks):
                        read[rule] |= reads & blocks
                        written[rule] |= writes & blocks
                        covered[rule] = None
            new.append(each)
        return new, _Unordered(tuple(read), tuple(written), tuple(covered))


def _ordering(source: Pipe, later: Instruction) -> list[Node]:
    if source is later.pipe:
        return [Barrier(source, later.where, label=INSERTED_BARRIER)]
    flag = Flag(source, later.pipe, -1, FlagKind.QUEUE, "inserted flag")
    return [SetFlag(source, flag, later.where), WaitFlag(later.pipe, flag, later.where)]
