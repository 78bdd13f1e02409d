"""Copies to and from global memory: many short ones that could be one, and rows that are short or not aligned."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from msgspec import structs

from ascend_sim.hardware.chip import Chip, DataPath
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.isa.fold import with_global_address
from ascend_sim.isa.instructions import Move, ScalarWork
from ascend_sim.isa.location import Where, is_python, place
from ascend_sim.isa.program import TOP_LEVEL, Allocation, Bases, Body, Call, Node, Program, Repeat
from ascend_sim.isa.view import View
from ascend_sim.studies.explain.kernels import source
from ascend_sim.studies.explain.kernels.edits import KernelEdit, RecordedKernel, with_views
from ascend_sim.timing.costs import LARGEST_REQUEST_BYTES, transfer_shape

SHORT_COPIES, MISALIGNED = "short copies", "misaligned copies"
MAX_ROWS = 4095
"""Of one DataCopy."""
MIN_COPY_SHARE = 0.01


def _with_addresses(
    program: Program,
    change: Callable[[list[Node], Bases], list[Node]],
    alike: Callable[[Bases], Hashable] = lambda bases: None,
) -> Program:
    """`change` sees each body once, with the addresses of its first call. Calls that are not `alike` get copies."""
    known: dict[Hashable, Body] = {}

    def rewritten(nodes: list[Node], bases: Bases) -> list[Node]:
        new: list[Node] = []
        for node in nodes:
            if type(node) is Call or type(node) is Repeat:
                inner = next(node.rounds(bases))
                if (body := known.get(key := (node.body, alike(inner)))) is None:
                    own = rewritten(node.body.nodes, inner)
                    body = known[key] = node.body if own == node.body.nodes else Body(own)
                node = node if body is node.body else structs.replace(node, body=body)
            new.append(node)
        return change(new, bases)

    return replace(program, streams=[replace(each, nodes=rewritten(each.nodes, TOP_LEVEL)) for each in program.streams])


def _absolute(move: Move, bases: Bases) -> Move:
    view = move.global_view
    return with_global_address(move, bases[view.base] + view.address) if view else move


def _joined_view(first: View, step: int, times: int, across: bool) -> View | None:
    """`times` views that are `step` bytes apart, one below the other or side by side."""
    size = first.dtype.bytes_of
    if across:
        return structs.replace(first, cols=first.cols * times) if size(first.offset(0, first.cols)) == step else None
    if first.rows == 1 and not first.group and step >= first.size_bytes:
        return structs.replace(first, rows=times, row_stride=step * 8 // first.dtype.bits)
    return structs.replace(first, rows=first.rows * times) if size(first.offset(first.rows, 0)) == step else None


def _joined(moves: list[Move], bases: Bases) -> Move | None:
    """One copy of the same bytes."""
    first, *rest = (_absolute(each, bases) for each in moves)
    if not rest or first.count > 1 or first.padding or first.im2col or first.quant or first.transpose:
        return None
    steps = [getattr(rest[0], end).address - getattr(first, end).address for end in ("dst", "src")]
    for index, each in enumerate(rest, start=1):
        ends = zip((first.dst, first.src), steps)
        dst, src = (structs.replace(view, address=view.address + index * step) for view, step in ends)
        if each != structs.replace(first, dst=dst, src=src):
            return None
    for across in True, False:
        new, old = (
            _joined_view(view, step, len(moves), across) for view, step in zip((moves[0].dst, moves[0].src), steps)
        )
        if new and old and new.rows <= MAX_ROWS:
            return structs.replace(moves[0], dst=new, src=old)
    return None


def _merge_line(where: Where, merged: list[tuple[Move, int]], nodes: list[Node], bases: Bases) -> list[Node]:
    new: list[Node] = []
    for own, run in groupby(nodes, key=lambda each: each.where == where and type(each) in (Move, ScalarWork)):
        together = list(run)
        moves = [each for each in together if type(each) is Move] if own else []
        if moves and (one := _joined(moves, bases)):
            merged.append((one, len(moves)))
            together = [*together[: together.index(moves[0])], one]
        new += together
    return new


def _merged(program: Program, where: Where, merged: list[tuple[Move, int]] | None = None) -> Program:
    return _with_addresses(program, partial(_merge_line, where, [] if merged is None else merged))


def _parameters(move: Move) -> str:
    """Those of the one copy."""
    python, (src, dst) = is_python(move.where), (move.src, move.dst)
    size = src.dtype.bytes_of
    if src.group or dst.group:
        return f"for {src.rows} rows of {src.cols} elements"
    if src.rows == 1:
        return f"of {src.cols} elements"
    fields = [size(src.cols), size(src.row_stride - src.cols), size(dst.row_stride - dst.cols)]
    if any(each % BLOCK_BYTES for each in fields):
        return f"for {src.rows} rows of {size(src.cols)} B"
    numbers = ", ".join(str(each) for each in (src.rows, *(each // BLOCK_BYTES for each in fields)))
    return f"with asc.DataCopyParams({numbers})" if python else f"with AscendC::DataCopyParams{{{numbers}}}"


def costly_copies(kernel: RecordedKernel) -> list[Where]:
    """The lines whose loads and stores take a share of the run worth a trial, the longest first."""
    cycles: Counter[Where] = Counter()
    for each, spent in kernel.cycles.items():
        cycles[each.where] += spent if type(each) is Move and each.where in kernel.copies else 0
    least = MIN_COPY_SHARE * kernel.result.cycles * len(kernel.program.cores)
    return [where for where, spent in cycles.most_common() if spent >= least]


def merged_copies(kernel: RecordedKernel) -> Iterator[tuple[Where, KernelEdit]]:
    for where in costly_copies(kernel):
        merged: list[tuple[Move, int]] = []
        _merged(replace(kernel.program, streams=kernel.first_streams), where, merged)
        if merged and source.is_written(where, "copy"):
            one, times = max(merged, key=lambda each: each[1])
            line, *callers = source.frames(where)
            how = f"make its {times} copies in a row one copy, {_parameters(one)}"
            yield where, KernelEdit(SHORT_COPIES, line, how, partial(_merged, where=where), callers=tuple(callers))


def _relaid(program: Program, tensor: Allocation, origin: int, pitch: int, wider: int) -> Program:
    """With a tensor's rows `wider` bytes apart, where they were `pitch` apart from `origin`, in memory of its own."""
    end = max(each.address + each.size_bytes for each in (*program.allocations, *(one.tensor for one in program.l2)))
    size = (tensor.size_bytes // pitch + 2) * wider
    cached = tensor.warm or any(each.tensor.address == tensor.address for each in program.l2)
    new = structs.replace(tensor, address=round_up(end, 1 << 20) + (1 << 20), size_bytes=size, warm=cached)

    def holds(address: int) -> bool:
        return tensor.address <= address < tensor.address + tensor.size_bytes

    def moved(address: int) -> int:
        row, col = divmod(address - origin, pitch)
        return new.address + (row + 1) * wider + col if holds(address) else address

    def from_base(base: int, offset: int) -> int:
        return moved(base + offset) - moved(base)

    def change(nodes: list[Node], bases: Bases) -> list[Node]:
        def view_of(view: View) -> View:
            if view.space is not Space.GM or not holds(bases[view.base] + view.address):
                return view
            rows_apart = view.dtype.bytes_of(view.row_stride) == pitch and not view.group
            stride = wider * 8 // view.dtype.bits if rows_apart else view.row_stride
            return structs.replace(view, address=from_base(bases[view.base], view.address), row_stride=stride)

        def node_of(node: Node) -> Node:
            if not isinstance(node, Call | Repeat):
                return with_views(node, view_of) if type(node) is Move else node
            offsets = tuple([from_base(bases[parent], offset) for parent, offset in zip(node.parents, node.offsets)])
            if isinstance(node, Call):
                return structs.replace(node, offsets=offsets)
            strides = tuple(map(from_base, next(node.rounds(bases)), node.strides)) if node.count > 1 else node.strides
            return structs.replace(node, offsets=offsets, strides=strides)

        return list(map(node_of, nodes))

    changed = _with_addresses(program, change, lambda bases: tuple(map(holds, bases)))
    return replace(changed, allocations=[*program.allocations, new])


def aligned_rows(kernel: RecordedKernel) -> Iterator[KernelEdit]:
    """For each tensor whose costliest copy has rows, or pieces, that start off the boundary that memory likes."""
    seen = set()
    for where in costly_copies(kernel):
        (move, first), *later = kernel.copies[where]
        view, tensor = move.global_view, kernel.program.allocation_at(first)
        if tensor in seen or not view or view.group:
            continue
        seen.add(tensor)
        size, steps = view.dtype.bytes_of, [address - first for _, address in later[:1] if address > first]
        length = size(view.cols)
        pitch = size(view.row_stride) if view.rows > 1 else max([length, *steps]) if steps else length
        align = LARGEST_REQUEST_BYTES if length > LARGEST_REQUEST_BYTES // 2 else 1 << (length - 1).bit_length()
        wider, skew = round_up(pitch, max(align, BLOCK_BYTES)), 0
        if wider == pitch:
            skew = min(address % align for _, address in kernel.copies[where])
        if pitch < length or (wider == pitch and not skew):
            continue
        if skew:
            how = f"they start {skew} B past a multiple of {align} B; move the data in {tensor.name} by that much"
        else:
            what = "rows" if view.rows > 1 or pitch > length else "pieces"
            how = f"the {what} of {tensor.name} start {pitch:,} B apart; pad them to {wider:,} B"
            how += f" ({wider * 8 // view.dtype.bits:,} elements)"
        apply = partial(_relaid, tensor=tensor, origin=tensor.address + skew, pitch=pitch, wider=wider)
        line, *callers = source.frames(where)
        yield KernelEdit(MISALIGNED, line, how, apply, callers=tuple(callers))


def short_rows(kernel: RecordedKernel) -> Iterator[tuple[Where, str, DataPath]]:
    """Costly lines whose rows are short and apart, which no edit to one line mends: what to do, and their path."""
    for where in costly_copies(kernel):
        move, _ = kernel.copies[where][0]
        shape = transfer_shape(move, kernel.chip, move.pieces)
        if shape.runs > 1 and shape.length < LARGEST_REQUEST_BYTES // 2:
            does = f"{place(where)} {'stores' if shape.writes else 'loads'} rows of {shape.length} B"
            yield where, f"{does}; give it wider tiles, with rows of 512 B", shape.path


def with_free_rows(chip: Chip, path: DataPath) -> Chip:
    """On this path, rows cost no more than their bytes."""
    free = structs.replace(path, request_cycles=0, misaligned_row_cycles=0, misaligned_slowdown=0)
    return structs.replace(chip, paths={name: free if each is path else each for name, each in chip.paths.items()})
