"""The instruction set. Timing, numerics and hazards all read these and nothing else."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.chip import ScalarTask
from ascend_sim.hardware.dtypes import HF32, DType
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.im2col import Im2Col
from ascend_sim.isa.location import Where as Where
from ascend_sim.isa.view import View

Atomic = Literal["add", "max", "min"]
Hf32Ties = Literal["even", "away"]
"""Which way a tie goes when float32 is rounded to HF32."""


class Quant(Struct, frozen=True, gc=False):
    """What happens to accumulators on their way out of L0C, besides the cast."""

    relu: bool = False
    word: int | None = None
    words: View | None = None
    """One word per column."""


class Padding(Struct, frozen=True, gc=False):
    """What fills the columns of a Move's `dst` that its source leaves open."""

    left: int
    """Columns before the source's."""
    fill: float | Literal["first", "garbage"]
    """A value, each row's first element, or nothing in particular."""


class Move(Struct, frozen=True, gc=False, cache_hash=True):
    """Any copy: `dst` gets the values of `src`, in its own layout and dtype.

    Columns of `dst` beyond those of `src` are filled with zeros, or as `padding` says.
    """

    pipe: Pipe
    dst: View
    src: View
    where: Where
    transpose: bool = False
    count: int = 1
    """Matrices moved; each starts `dst_step` and `src_step` bytes after the last."""
    dst_step: int = 0
    src_step: int = 0
    quant: Quant | None = None
    atomic: Atomic | None = None
    pieces: int = 1
    """Hardware instructions this stands for, where a field of one would overflow."""
    padding: Padding | None = None
    im2col: Im2Col | None = None
    """`src` is a feature map, and what moves is this matrix of its elements."""

    @property
    def global_view(self) -> View | None:
        """What a load reads or a store writes. None for a copy between local buffers."""
        return self.dst if self.dst.space is Space.GM else self.src if self.src.space is Space.GM else None

    def matrices(self) -> Iterator[tuple[View, View]]:
        """(dst, src) of each matrix."""
        yield self.dst, self.src
        for index in range(1, self.count):
            yield (
                replace(self.dst, address=self.dst.address + index * self.dst_step),
                replace(self.src, address=self.src.address + index * self.src_step),
            )


class Mmad(Struct, frozen=True, gc=False, cache_hash=True):
    """dst (m x n) = start + a (m x k) times the transpose of b (n x k)."""

    pipe: Pipe
    dst: View
    a: View
    b: View
    where: Where
    accumulate: bool = False
    bias: View | None = None
    a_scale: View | None = None
    b_scale: View | None = None
    hf32: Hf32Ties | None = None
    """How float32 operands are rounded to hf32, if they are."""
    b_index: View | None = None
    """Makes it sparse: `b` keeps two of every four along k, and each byte here has the places of four of its elements.

    They take two bits each, from the lowest. The first of a pair counts from 0 of its four, and the second from 1.
    """

    @property
    def dtype(self) -> DType:
        """The type that the cube multiplies in."""
        return HF32 if self.hf32 else self.a.dtype


class Vector(Struct, frozen=True, gc=False, cache_hash=True):
    pipe: Pipe
    op: str
    dst: View
    sources: tuple[View, ...]
    where: Where
    scalar: float | None = None
    mode: str = ""
    """A cast's rounding mode, a comparison, or what a reduction keeps."""
    mask: int | None = None
    """Bit c selects column c of `dst`; None selects all."""
    repeats: int = 0
    """In the mask and repeat form each row is a repeat: they run in turn, and a narrow one costs a whole one."""
    source_mask: int | None = None
    """As `mask`, for the columns that a reduction takes in."""
    saturates: bool | None = None
    """The overflow mode that the kernel has set. None leaves it to the launch."""
    in_registers: bool = False
    """It is one step of a loop over registers, on chips that have such loops."""


class ScalarWork(Struct, frozen=True, gc=False):
    """Address arithmetic and bookkeeping. The chip file says what a task costs."""

    pipe: Pipe
    task: ScalarTask
    where: Where
    times: int = 1
    reads: View | None = None
    writes: View | None = None
    data: bytes = b""
    """The codes it writes, or those that the kernel was given for its read while it was recorded."""
    via: Literal["tensor", "pointer", "uncached"] = "tensor"
    """By get_value or set_value; through a raw pointer, which the compiler gives no flag; or past the data cache."""
    cleans: View | Literal["all"] | None = None
    """The lines of Scalar's data cache that it writes back and drops."""

    @property
    def starts_block(self) -> bool:
        return self.task in ("kernel_start", "next_block")


class FlagKind(StrEnum):
    EVENT = "event"
    """One bit, set and waited for by hand."""
    QUEUE = "queue"
    """One direction of a TQue, standing for its buffers' event ids: the n-th wait meets the n-th set."""
    UNIT = "unit"
    """The unit flags of a piece of L0C: the waiter trails the setter's last instruction instead of following it."""


class Flag(Struct, frozen=True, gc=False, cache_hash=True):
    source: Pipe
    target: Pipe
    id: int
    kind: FlagKind = FlagKind.EVENT
    label: str = ""

    def __str__(self) -> str:
        event = f"{self.source.letter}_{self.target.letter}"
        return f"{self.label} ({event})" if self.label else f"{event} id {self.id}"


class SetFlag(Struct, frozen=True, gc=False, cache_hash=True):
    pipe: Pipe
    flag: Flag
    where: Where
    takes_id: bool = False
    """On the chip it takes the lowest free id of its event, and keeps that until its wait. A kernel's TQue does."""


class WaitFlag(Struct, frozen=True, gc=False, cache_hash=True):
    pipe: Pipe
    flag: Flag
    where: Where


class Barrier(Struct, frozen=True, gc=False, cache_hash=True):
    """Later instructions of `pipe` wait for its earlier ones. On Scalar it drains every pipe."""

    pipe: Pipe
    where: Where
    label: str = ""
    """What it stands for, where the kernel has no such call."""


class Scope(StrEnum):
    """Whom a cross-core flag joins. A set reaches each partner; a wait needs a set from each."""

    SAME_KIND = "all cores of its kind"
    SIBLINGS = "both vector cores of a cube core"
    GROUP = "a cube core and its vector cores"
    ONE = "a cube core and one vector core"
    EVERY = "all cores"
    MEMORY = "two cores, through global memory"


class CrossFlag(Struct, frozen=True, gc=False, cache_hash=True):
    id: int
    scope: Scope
    sub: int = 0
    """Which vector core a cube core means under Scope.ONE."""
    partner: tuple[CoreKind, int, int] | None = None
    """The other core under Scope.MEMORY: its kind, group and sub."""
    label: str = ""
    """For a flag that a library sets, whose id means nothing to the user."""

    def __str__(self) -> str:
        return "a signal in global memory" if self.partner else self.label or f"cross-core flag {self.id}"


class CrossSet(Struct, frozen=True, gc=False):
    pipe: Pipe
    flag: CrossFlag
    where: Where


class CrossWait(Struct, frozen=True, gc=False):
    pipe: Pipe
    flag: CrossFlag
    where: Where
    opens_request: bool = False
    """It receives a Matmul message: here a cube core may turn to its other vector core's list."""


Instruction = Move | Mmad | Vector | ScalarWork | SetFlag | WaitFlag | Barrier | CrossSet | CrossWait


def accesses(instruction: Instruction) -> tuple[list[View], list[View]]:
    """What an instruction reads, and what it writes."""
    if type(instruction) is ScalarWork:
        return [instruction.reads] if instruction.reads else [], [instruction.writes] if instruction.writes else []
    reads: list[View | None] = []
    writes: list[View] = []
    if isinstance(instruction, Move):
        for dst, src in instruction.matrices():
            reads.append(src)
            writes.append(dst)
        reads.append(instruction.quant.words if instruction.quant else None)
    elif isinstance(instruction, Mmad):
        reads = [instruction.a, instruction.b, instruction.bias, instruction.a_scale, instruction.b_scale]
        reads += instruction.b_index, instruction.dst if instruction.accumulate else None
        writes = [instruction.dst]
    elif isinstance(instruction, Vector):
        reads, writes = list(instruction.sources), [instruction.dst]
    return [view for view in reads if view is not None], writes


def describe(instruction: Instruction) -> tuple[str, str]:
    """A short name and a detail, for timelines and findings."""
    match instruction:
        case Move(dst=dst, src=src):
            times = f"{instruction.count} x " if instruction.count > 1 else ""
            shown = dst if instruction.im2col else src
            return f"{src.space.upper()} to {dst.space.upper()}", f"{times}{shown.rows}x{shown.cols} {dst.dtype}"
        case Mmad(a=a, b=b):
            return "Mmad", f"{a.rows}x{b.rows}x{a.cols} {a.dtype}"
        case Vector(dst=dst):
            return instruction.op, f"{dst.rows * dst.cols} {dst.dtype}"
        case ScalarWork():
            return instruction.task.replace("_", " "), ""
        case SetFlag() | CrossSet():
            return "set", str(instruction.flag)
        case WaitFlag() | CrossWait():
            return "wait", str(instruction.flag)
        case Barrier():
            return "barrier", "all pipes" if instruction.pipe is Pipe.SCALAR else instruction.pipe.label
