"""The bytes that the cores copy from and to each tensor, and over each path, counted without unrolling."""

from bisect import bisect_right
from collections import Counter
from functools import cache

import msgspec
from msgspec import Struct

from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Move
from ascend_sim.isa.program import Body, Call, Program, Repeat


class TensorTraffic(Struct, frozen=True):
    name: str
    size_bytes: int
    read_bytes: int
    """Over all cores, whether from L2 or from DRAM."""
    written_bytes: int


def traffic_by_tensor(program: Program) -> list[TensorTraffic]:
    """Those that are copied at all, the most bytes first. Tensors of one name, as workspaces may be, are one."""
    starts = [each.address for each in program.allocations]

    @cache
    def moved(body: Body) -> list[tuple[int, int, bool, int]]:
        """A base, an offset from it that lies in the tensor, whether they are written, and the bytes."""
        sizes: Counter[tuple[int, int, bool]] = Counter()
        offsets: dict[int, int] = {}

        def add(base: int, offset: int, writes: bool, size_bytes: int) -> None:
            # What counts from one base lies in one tensor, so any of its offsets will do.
            place = offsets.setdefault(base, offset) if base else starts[max(0, bisect_right(starts, offset) - 1)]
            sizes[base, place, writes] += size_bytes

        for node in body.nodes:
            if type(node) is Call or type(node) is Repeat:
                for base, offset, writes, size_bytes in moved(node.body):
                    add(node.parents[base], node.offsets[base] + offset, writes, size_bytes * node.count)
            elif type(node) is Move and (view := node.global_view):
                runs, length, _ = view.bursts()
                add(view.base, view.address, view is node.dst, node.count * runs * length)
        return [(*key, size_bytes) for key, size_bytes in sizes.items()]

    whole = Body([node for stream in program.streams for node in stream.nodes] if starts else [])
    sizes = Counter({(address, writes): size_bytes for _, address, writes, size_bytes in moved(whole)})
    rows: dict[str, list[int]] = {}
    for each in program.allocations:
        if any(copied := [sizes[each.address, False], sizes[each.address, True]]):
            rows[each.name] = [*map(sum, zip([each.size_bytes, *copied], rows.get(each.name, [0, 0, 0])))]
    tensors = [TensorTraffic(name, *row) for name, row in rows.items()]
    return sorted(tensors, key=lambda each: -each.read_bytes - each.written_bytes)


class PathTraffic(msgspec.Struct):
    transfers: int = 0
    size_bytes: int = 0


def traffic_by_path(program: Program) -> dict[tuple[Space, Space], PathTraffic]:
    moved: dict[tuple[Space, Space], PathTraffic] = {}
    for each, times in program.census():
        if isinstance(each, Move):
            total = moved.setdefault((each.src.space, each.dst.space), PathTraffic())
            total.transfers += times * each.pieces
            total.size_bytes += times * each.count * each.dst.dtype.bytes_of(each.src.rows * each.src.cols)
    return moved
